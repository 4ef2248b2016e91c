"""From a folder to the project in it, with the user's own pins and its environment."""

import re
from dataclasses import replace
from pathlib import Path

from engine.compat.project.wishes import COMPILER, NVCC, framework_wish
from engine.facts.packages import kernels
from engine.facts.targets import TARGETS, is_framework
from engine.fetch.credentials import redact
from engine.host import files
from engine.host.processes import command_line
from engine.model.errors import BadInput
from engine.model.messages import _
from engine.model.project import Need, Project, Requirement
from engine.model.versions import numbers
from engine.model.workload import Target, Workload
from engine.project.demands import IMPORT
from engine.project.reading import read_project
from engine.setup.project.activation import program_of
from engine.setup.project.folders import can_start
from engine.setup.project.lock import read_lock
from engine.setup.project.record import LOCK, RECORD, VENV, WRITTEN_FOR, records
from engine.setup.project.work import is_made_for
from engine.targets.project.address import is_address
from engine.targets.protocol import AnyWorkload


def identify(workload: AnyWorkload) -> AnyWorkload:
    """A framework as the target overrules what the project asks of it."""
    if not workload.directory:
        raise BadInput(_("Name the project's folder with --dir."))
    folder = files.real(files.expanded(workload.directory))
    if workload.python and workload.python not in map(program_of, records(folder)):
        message = _("A project gets a Python of its own, so --python cannot go with it.")
        raise BadInput(message)
    if workload.project:
        return _with_environment(workload)
    if not files.is_folder(folder):
        raise _no_folder(workload.directory, folder)
    project, lock = read_project(folder), workload.lock or files.first([folder / LOCK])
    if lock:
        project = _locked(project, lock)
    if is_framework(workload.target):
        project = _pinned(project, workload.target, "--for")
    found = replace(workload, target=Target("project"), directory=folder, python=None)
    return _with_environment(replace(found, project=project, lock=lock and files.real(lock)))


def _locked(project: Project, path: Path) -> Project:
    """With that lock file's framework, Python and CUDA."""
    lock = read_lock(path)
    if project.framework not in ("", lock.framework):
        message = _("The lock file {path} is another project's: this one uses {name}.")
        raise BadInput(
            message.format(path=path, name=TARGETS[project.framework].title),
            fix=_("Get a new copy of it, or set the project up without it."),
        )
    project = _pinned(project, Target(lock.framework, lock.version), path.name)
    python = f"=={lock.python}.*"
    return replace(project, python=python, python_bounds=python, cuda=lock.cuda)


def _no_folder(typed: Path, folder: Path) -> BadInput:
    if not is_address(address := re.sub(r"^(\w+):/(?!/)", r"\1://", typed.as_posix())):
        return BadInput(_("There is no folder {folder}.").format(folder=folder))
    command = command_line(["git", "clone", redact(address)])
    message = _("That is an address, and a project's folder is needed. Download it first.")
    return BadInput(message, fix=_('Run "{command}".').format(command=command))


def environment_of(workload: Workload) -> Path | None:
    return next((f for f in records(workload.directory) if program_of(f) == workload.python), None)


def _with_environment(workload: AnyWorkload) -> AnyWorkload:
    project = workload.project
    assert project
    made = records(workload.directory)
    if kind := max((each.compiles for each in made.values()), default=""):
        need = Need(NVCC if kind == "cuda" else COMPILER, "", RECORD, 0)
        project = replace(project, needs=tuple(dict.fromkeys((*project.needs, need))))
    fitting = (
        folder
        for folder, record in made.items()
        if record.wheels and can_start(folder) and is_made_for(project, record)
    )
    folder = next(fitting, None)
    if folder:  # what setup cannot install, the user may have
        needs = (each for each in project.needs if not _is_supplied(each, folder))
        meant = made[folder].variables.get(WRITTEN_FOR, "").partition(" ")[2]
        project = replace(project, needs=tuple(needs), written_for=meant)
    unfinished = bool(folder and not made[folder].is_complete)
    python = folder and program_of(folder)
    return replace(workload, project=project, python=python, is_unfinished=unfinished)


def _is_supplied(need: Need, folder: Path) -> bool:
    module = need.what.removeprefix(IMPORT)
    if module in (need.what, *kernels()) or not module.isidentifier():
        return False
    sites = (
        *(folder / VENV).glob("lib/python*/site-packages"),
        folder / VENV / "Lib/site-packages",
    )
    own = re.compile(rf"(__editable__\.)?{module.replace('_', '[-_]')}\b", re.IGNORECASE)
    return any(own.match(name) for site in sites for name in files.names(site))


def _pinned(project: Project, target: Target, by: str) -> Project:
    row = TARGETS.get(target.name)
    if not row or row.kind != "framework":
        raise BadInput(_("The lock file {path} cannot be used.").format(path=by))
    version, _plus, build = (target.version or "").partition("+")
    wants = f"=={version}" + ".*" * (len(numbers(version)) < 3) if version else target.bounds
    if not wants:
        return replace(project, framework=row.name)
    if not re.fullmatch(r"[\d.]*", version):
        raise BadInput(_('"{text}" has no usable version after "==".').format(text=target))
    theirs = re.compile("|".join((row.packages, *row.companions)))
    agrees = version and project.framework == row.name and framework_wish(project).admits(version)
    needs = (
        replace(need, overruled_by=by)
        if theirs.fullmatch(need.what) and need.wants and not agrees
        else need
        for need in project.needs
    )
    kept = (replace(r, wants="") if theirs.fullmatch(r.name) else r for r in project.requirements)
    cuda = re.fullmatch(r"cu(\d+)(\d)", build)
    return replace(
        project,
        framework=row.name,
        cuda=f"{cuda[1]}.{cuda[2]}" if cuda else project.cuda,
        needs=(Need(row.module, wants, by, 0), *needs),
        requirements=(Requirement(row.module, wants), *kept),
    )
