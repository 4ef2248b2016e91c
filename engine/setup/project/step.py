"""A project's Python step: what it shows first, and what an offline folder needs for it."""

import tarfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from engine.compat.project.obstacles import NOT_INSTALLED
from engine.compat.project.wishes import asked_for, is_pinned
from engine.compat.wheels import framework_name
from engine.fetch.cache import private_downloads_folder
from engine.fetch.conda import python_packages
from engine.fetch.meter import require_space
from engine.fetch.package import Artifact, total_size
from engine.fetch.sites import mirror_path
from engine.fetch.sources import Source, open_source
from engine.fetch.transfer import checksum_of
from engine.host import disk, files
from engine.journal import places
from engine.journal.transaction import Journal
from engine.model.events import Job
from engine.model.machine import Machine
from engine.model.messages import _
from engine.model.plan import Plan, Step
from engine.model.results import Component, Proof
from engine.project.reading import read_project
from engine.setup.project import folders, foreign, git, review
from engine.setup.project.build_tools import make_root
from engine.setup.project.making import Making
from engine.setup.project.packages import Resolution
from engine.setup.project.proofs import prove_environment
from engine.setup.project.record import (
    PARTS,
    Built,
    Ledger,
    Record,
    digest,
    has_venv,
    read_record,
    records,
)
from engine.setup.project.variables import tool_folders
from engine.setup.project.wheels import Wheels
from engine.setup.project.work import Work, is_chosen
from engine.setup.python.uv import uv_wheel
from engine.setup.step import Context, Download, PreparedStep

_GROWTH = 1.6


def prepare(step: Step, context: Context, job: Job) -> PreparedStep:
    if step.action == "keep":
        return PreparedStep("libraries")
    work, folder, scope = (
        Work(context.plan, context.machine.os),
        Path(step.folder),
        context.choices.scope,
    )
    source, record = open_source(context.choices.source), _record(work, folder)
    fetched = _to_fetch(work, record)
    if any(each.origin and not foreign.packed_in(source, each, job) for each in fetched):
        git.require_git()
    resolution = None
    if record.requirements != work.requirements_stamp(record):
        resolution = Wheels(work, source).resolve(record, job)
    new = _new_files(resolution, folder, record) if resolution else []
    if not files.is_folder(folders.python_folder(folder, work.python)):
        new += python_packages(work.python, work.system, source, job)
    require_space(folder, int(total_size(new) * _GROWTH))

    def perform(journal: Journal, job: Job) -> None:
        make_root(folder.parent, journal)
        journal.work_folder(folder.parent / folders.CACHE)
        journal.write_file(places.installed_list(scope), places.installed_list_with(folder, scope))
        journal.work_folder(folder, PARTS, cache=str(folder.parent / folders.CACHE))
        Making(work, Ledger(folder, record), context.machine, source, job).run(resolution, journal)

    return PreparedStep(
        "libraries",
        tuple(review.changes(work, folder, record, resolution, fetched)),
        perform,
        warning=review.runs_its_code(work.project.name),
        download_bytes=total_size(new) or None,
        cautions=tuple(each.text for each in resolution.departures) if resolution else (),
    )


def _record(work: Work, folder: Path) -> Record:
    project, stack = work.project, work.plan.stack
    record = Record(str(work.directory), project.name, project.framework)
    if earlier := read_record(folder):
        apart = {name: getattr(earlier, name) for name in ("compiles", "fetched", "filled")}
        record = earlier if has_venv(folder) else replace(record, **apart)
    assert stack.framework
    record = work.pruned(record)
    # Only a resolution tells where source archives are, should they have to be built again.
    unbuilt = any(not record.built.get(name, Built("")).stamp for name in record.archives)
    is_resolved = record.architectures == work.mender.architectures and not unbuilt
    return replace(
        record,
        asked=record.asked if is_chosen(project, record) else digest(asked_for(project)),
        is_pinned=record.is_pinned or is_pinned(project),
        lock=str(work.plan.workload.lock or ""),
        title=str(framework_name(stack.framework)),
        shared=(*tool_folders(work), str(folders.python_folder(folder, work.python))),
        architectures=work.mender.architectures,
        requirements=record.requirements if is_resolved else "",
    )


def is_rebuild(plan: Plan, machine: Machine, folder: Path) -> bool:
    """Whether the environment in `folder` meets the plan without any package or code of others."""
    if not any(step.folder == str(folder) for step in plan.steps):
        return False
    if any(step.component in ("compiler", "toolkit", "cudnn") for step in plan.changes):
        return False
    work, record = Work(plan, machine.os), records()[folder]
    new = (each for each in _to_fetch(work, record) if each.name not in record.submodules)
    return record.requirements == work.requirements_stamp(work.pruned(record)) and not any(new)


def _to_fetch(work: Work, record: Record) -> list[foreign.Foreign]:
    def is_there(code: foreign.Foreign) -> bool:
        is_used = code.name in record.built or record.submodules.get(code.name) == ""
        return is_used and (code.address in record.fetched or not code.origin)

    return [each for each in foreign.named(work, record) if not is_there(each)]


def _new_files(resolution: Resolution, folder: Path, record: Record) -> list[Artifact]:
    beside = (each for path, each in records().items() if path.parent == folder.parent)
    cached = {name for each in beside for name in each.wheels.values()}
    archives = (
        w for n, w in resolution.archives.items() if record.archives.get(n) != str(w.version)
    )
    every = (*resolution.wheels.values(), *archives)
    return [each.file for each in every if each.file.name not in cached]


def prove(_component: Component, context: Context, job: Job) -> Iterator[Proof]:
    project = context.plan.workload.project
    folder = next(Path(s.folder) for s in context.plan.steps if s.component == "libraries")
    if project and (record := read_record(folder)):
        if project.submodules and record.filled:  # which the plan was made without
            whole = read_project(Path(record.directory))
            project = replace(project, imports=whole.imports, main_files=whole.main_files)
        errors = [
            each
            for each in context.plan.warnings
            if (each.level, each.component) == ("error", "libraries")
            and each.problem != NOT_INSTALLED  # the imports are tried
        ]
        known = " ".join(each.message for each in errors)
        yield from prove_environment(project, folder, record, context.machine, job, known)
        yield from map(Proof, errors)


def downloads(_step: Step, context: Context, source: Source, job: Job) -> Iterator[Download]:
    """What packages built from source need is known only from a lock file."""
    work = Work(context.plan, context.machine.os)
    record, wheels = Record("", "", ""), Wheels(work, source)
    resolution = wheels.resolve(record, job)
    every = (*resolution.wheels.values(), *resolution.archives.values())
    artifacts = [
        uv_wheel(work.system, wheels.repositories, job),
        *python_packages(work.python, work.system, source, job),
        *(each.file for each in every),
        *(_packed(each, work, source, job) for each in foreign.named(work, record)),
    ]
    note = _(
        "Some packages are built from source, and may need more. Set the project up once, and "
        "name its lock file with --lock."
    )
    unsure = not work.lock and (resolution.archives or foreign.named(work, record))
    yield Download(work.project.name, tuple(artifacts), notes=(note,) if unsure else ())


def _packed(code: foreign.Foreign, work: Work, source: Source, job: Job) -> Artifact:
    def without_history(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
        return None if ".git" in Path(member.name).parts else member

    folder = private_downloads_folder() / digest(code.address)
    foreign.bring(code, folder, work, source, job)
    archive = folder.with_suffix(".tar.gz")
    with tarfile.open(archive, "w:gz") as packed:
        packed.add(folder, "source", filter=without_history)
    disk.remove_tree(folder)
    size, checksum = archive.stat().st_size, checksum_of(archive, job)
    return Artifact(archive.as_uri(), archive.name, size, checksum, mirror_path(code.packed_url))
