"""What the toolkit's and cuDNN's steps share: one package goes into one folder of its own."""

import json
import os
import shutil
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from engine.fetch.cache import private_downloads_folder
from engine.fetch.install import install_package
from engine.fetch.package import Package
from engine.host import disk, elevation, files
from engine.host.ownership import require_unswappable
from engine.journal import places
from engine.journal.places import Scope
from engine.journal.transaction import Journal
from engine.json_file import read_json, require_format
from engine.model.errors import BadInput
from engine.model.events import Job
from engine.model.messages import _
from engine.setup.step import Manual, PreparedStep

RECEIPT = "gpuready-receipt.json"
_RECEIPT_FORMAT = 1


def prepare_folder(package: Package, folder: Path, scope: Scope) -> PreparedStep:
    complete = _holds(folder, package)
    listed = folder in places.installed_folders(scope)
    is_trusted = complete or any(_users_own(folder, package))
    if is_trusted and scope == "machine":  # any user could have put it there, with its receipt
        require_unswappable(folder)
    changes = []
    if not complete:
        changes = [*places.describe_closing(folder.parent, scope), *_unpacking(package, folder)]
    if not listed:
        changes.append(places.describe_listing(scope))

    def fill(staging: Path, job: Job) -> None:
        install_package(package, staging, job)
        _write_receipt(staging, package)
        for name, is_edited in _users_own(folder, package) if is_trusted else ():
            if is_edited or not os.path.lexists(staging / name):
                (staging / name).parent.mkdir(parents=True, exist_ok=True)
                disk.remove_file(staging / name)
                shutil.copy2(folder / name, staging / name, follow_symlinks=False)

    def perform(journal: Journal, job: Job) -> None:
        place(folder, None if complete else lambda staging: fill(staging, job), journal)

    step = PreparedStep(package.component, tuple(changes), perform if changes else None)
    if places.is_protected(folder) and not complete:
        step = replace(step, needs_administrator=True, manual=by_hand())
    return step if complete else with_download(step, package)


def place(folder: Path, fill: Callable[[Path], object] | None, journal: Journal) -> None:
    with journal.all_or_nothing():
        if not fill:
            journal.list_installed(folder)
        elif places.is_protected(folder):
            journal.list_installed(folder)
            unpacked = private_downloads_folder() / folder.name
            disk.remove_tree(unpacked)
            unpacked.mkdir()
            with elevation.own_code_held():  # refused before the download
                fill(unpacked)
            journal.copy_folder_as_administrator(unpacked, folder)
            disk.remove_tree(unpacked)
        else:
            journal.install_folder(folder, fill)


def by_hand() -> Manual:
    """For a user who declines to have a part put into Program Files."""
    other = _(
        "Choose a folder of your own to install into, which needs no administrator. New terminals "
        "then go on finding the copy on the system's PATH first."
    )
    return Manual("", (other,))


def with_download(step: PreparedStep, package: Package) -> PreparedStep:
    return replace(
        step,
        licences=package.licences,
        download_bytes=package.size or None,
        cautions=(*step.cautions, *package.notes),
    )


def describe_download(package: Package) -> str:
    names = "".join(f"\n  {artifact.name}" for artifact in package.artifacts)
    return _("Get {package}, as these files:").format(package=package.title) + names


def _unpacking(package: Package, folder: Path) -> list[str]:
    lines = [describe_download(package), _("Unpack it into {folder}").format(folder=folder)]
    if (folder / RECEIPT).exists():
        lines.append(_("Set aside what is in that folder now, so that undo can bring it back."))
        if any(_users_own(folder, package)):
            lines.append(_("Keep the files that were added to it since, such as cuDNN's."))
    elif folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise places.taken(folder)
    return lines


def _write_receipt(folder: Path, package: Package) -> None:
    receipt = {
        "format": _RECEIPT_FORMAT,
        "archives": [artifact.name for artifact in package.artifacts],
        "files": sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*")),
    }
    (folder / RECEIPT).write_text(json.dumps(receipt, indent=1), encoding="utf-8")


def _receipt(folder: Path) -> tuple[set[str], set[str]]:
    """The archives and the files that were installed there."""
    try:
        receipt = read_json(folder / RECEIPT)
    except BadInput:
        return set(), set()
    require_format(receipt, _RECEIPT_FORMAT)
    return set(receipt.get("archives", ())), set(receipt.get("files", ()))


def _holds(folder: Path, package: Package) -> bool:
    """Whether this very package was installed there, and none of its files is gone."""
    archives, ours = _receipt(folder)
    same = {artifact.name for artifact in package.artifacts} <= archives
    return same and all((folder / name).exists() for name in ours)


def _users_own(folder: Path, package: Package) -> Iterator[tuple[str, bool]]:
    """Files that were added, and (True) those that were edited. A repair or another release
    replaces the edited ones."""
    archives, ours = _receipt(folder)
    only_adds = archives < {artifact.name for artifact in package.artifacts}
    installed = files.modified(folder / RECEIPT)
    waiting = files.children(folder) if ours else []
    for path in waiting:
        name, status = path.relative_to(folder).as_posix(), path.lstat()
        if path.is_dir() and not path.is_symlink():
            waiting += [] if disk.is_link(status) else files.children(path)
        elif name not in ours and name != RECEIPT:
            yield name, False
        elif only_adds and status.st_mtime > installed and not path.is_symlink():
            yield name, True
