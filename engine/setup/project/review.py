"""The sentences that a user agrees to before a project's environment is made or changed."""

import re
from collections.abc import Iterator
from pathlib import Path

from engine.host import files
from engine.model.messages import _
from engine.setup.project import folders
from engine.setup.project.foreign import Foreign
from engine.setup.project.installing import lacking, making_way
from engine.setup.project.packages import Resolution
from engine.setup.project.record import LOCK, Record, has_venv, records
from engine.setup.project.variables import has_this_hook
from engine.setup.project.work import Work
from engine.setup.python.wheel_set import listed


def runs_its_code(name: str) -> str:
    return _(
        "Setup runs the code of {name}, and of the packages that it names, with your rights. "
        "Go on only if you trust it."
    ).format(name=name)


def changes(
    work: Work, folder: Path, record: Record, resolution: Resolution | None, fetched: list[Foreign]
) -> Iterator[str]:
    yield from _of_environment(work, folder)
    yield from _of_packages(work, record, resolution)
    yield from _of_source(work, record, fetched)
    yield _("Write the lock file {path}.").format(path=folder / LOCK)


def _of_environment(work: Work, folder: Path) -> Iterator[str]:
    if not has_venv(folder):
        text = _("Make a new environment in {folder}, with Python {version} from conda-forge.")
        yield text.format(folder=folder, version=work.python)
    elif not files.is_folder(python := folders.python_folder(folder, work.python)):
        text = _("Unpack {name} from conda-forge into {folder}.")
        yield text.format(name=f"Python {work.python}", folder=python)
    if has_venv(folder) and not has_this_hook(work, folder):
        text = _("Bring gpuready's start-up file in {folder} up to date.")
        yield text.format(folder=folder)
    if next(iter(records(work.directory)), folder) != folder:
        text = _("Use {folder} for this project from now on. Its other environments stay.")
        yield text.format(folder=folder)


def _of_packages(work: Work, record: Record, resolution: Resolution | None) -> Iterator[str]:
    unwanted = set((making_way(work, record, resolution) if resolution else record).unwanted)
    if gone := sorted(unwanted.difference(resolution.wheels if resolution else ())):
        text = _("Remove these packages, which the project no longer needs: {names}.")
        yield text.format(names=", ".join(gone))
    if resolution:
        if new := lacking(resolution, record):
            yield _("Install these packages into it:") + "".join(map(listed, new))
        unbuilt = (
            each
            for name, each in resolution.archives.items()
            if name not in record.built or record.archives.get(name) != str(each.version)
        )
        if built := [f"\n  {each.project} {each.version}" for each in unbuilt]:
            yield _("Build these from source, and install what they need:") + "".join(built)


def _may_move(code: Foreign) -> bool:
    return bool(code.origin and not re.fullmatch(r"[0-9a-f]{7,}|v?\d[\d.]*", code.origin.ref))


def _of_source(work: Work, record: Record, fetched: list[Foreign]) -> Iterator[str]:
    empty = {each.folder for each in work.submodules if not work.is_installed(each)}
    for each in fetched:
        text = _("Fetch {name} from {address}, and install it with what it needs.")
        if each.name in empty:
            text = _(
                "Fetch {name} from {address}. If it is Python code, put it into that empty folder "
                "of the project, and install what it needs."
            )
        yield text.format(name=each.name, address=each.address)
    if (day := work.day_of_branches) and not work.lock and any(map(_may_move, fetched)):
        yield _("Where no tag or commit is named, take that code as it was on {day}.").format(
            day=day
        )
    for package in (stale := work.stale(record)):
        text = _(
            "Build {name} in a copy, and install it. Its Python code stays live in your folder."
        )
        if package.kind == "load":
            text = _("Compile the extension that {name} loads.")
        yield text.format(
            name=work.directory / (package.file if package.kind == "load" else package.folder)
        )
    if stale and (diff := work.mender.diff(work.directory, work.files)):
        lines = "".join(f"\n  {line}" for line in diff.splitlines())
        yield _("Mend the copy as follows. Your own files stay as they are.") + lines
