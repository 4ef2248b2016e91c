"""Folders: empty ones made on the way to a file, and whole ones put in place at once."""

import hashlib
import json
import os
import shutil
from pathlib import Path

from engine.host import disk, files, ownership
from engine.journal.changes import spares
from engine.journal.changes.change import Change, Unsettled
from engine.journal.changes.inventory import (
    Inventory,
    Remains,
    remove_listed,
    take_inventory,
    was_moved_to,
)
from engine.model.errors import Failure
from engine.model.messages import _
from engine.model.records import from_json

_NAMED_AT_MOST = 3


class NewFolder(Change):
    path: str
    readers: str = ""  # "owner" or "all" for an access list of its own; empty to inherit one

    def make(self, store: Path) -> None:
        path = Path(self.path)
        if not self.readers:
            path.mkdir(exist_ok=True)
        elif not path.is_dir():
            ownership.make_folder(path, readable_by_all=self.readers == "all")

    def reverse(self, store: Path) -> str | None:
        disk.remove_empty_folders([self.path])
        return None


class AccessList(Change):
    """Who may change a folder on Windows, as SDDL text."""

    path: str
    before: str
    after: str

    def make(self, store: Path) -> None:
        ownership.set_access_list(Path(self.path), self.after)

    def reverse(self, store: Path) -> str | None:
        if Path(self.path).is_dir():
            ownership.set_access_list(Path(self.path), self.before)
        return None

    def describe_reversal(self) -> str:
        return _("Give other users their rights to {path} back.").format(path=self.path)


class PlacedFolder(Change):
    """Filled under the name `staging`, then renamed, so that half of it is never found."""

    path: str
    replaced: str | None = None  # where the folder that was there before waits
    volume: str | None = None  # where the disk that holds it was mounted
    source: str | None = None  # where the files wait, if an administrator is to copy them
    was_empty: bool = False  # an empty folder was there, which needs no place to wait

    @property
    def staging(self) -> Path:
        path = Path(self.path)
        return path.with_name(f".{path.name}.partial")

    def make(self, store: Path) -> None:
        path = Path(self.path)
        if self.source:
            disk.remove_tree(self.staging)
            shutil.copytree(self.source, self.staging)
        inventory = take_inventory(self.staging)  # slow, so not while neither folder is in place
        if self.replaced and not Path(self.replaced).exists():
            disk.move(path, Path(self.replaced))
        elif path.is_dir() and (listed := self._listed(store)):  # by an earlier try of this setup
            remove_listed(path, listed)
        if self.was_empty:
            disk.remove_empty_folders([path])
        if path.exists():
            message = _("{folder} holds files that gpuready did not install.").format(folder=path)
            raise Failure(message, problem="install-folder-taken")
        spares.write(self.inventory(store), json.dumps(inventory).encode())
        disk.move(self.staging, path)

    def reverse(self, store: Path) -> str | None:
        path, remains = Path(self.path), Remains()
        _require_connected(path, self.volume)
        set_aside = self.replaced and Path(self.replaced).exists()
        # Otherwise what is at `path` is the earlier folder: still, or again.
        placed = set_aside or not self.replaced or spares.exists(self.inventory(store))
        if self.staging.exists():
            spares.remove(self.inventory(store))
        elif placed and path.is_dir():
            remains = self._empty(path, store)
        disk.remove_tree(self.staging)
        if self.replaced and set_aside:
            if os.path.lexists(path):
                message = _("{path} was changed since. What was there before is in {earlier}.")
                raise Unsettled(message.format(path=path, earlier=self.replaced))
            spares.remove(self.inventory(store))  # first: it would match the earlier files too
            disk.move(Path(self.replaced), path)
        if self.was_empty and path.parent.is_dir() and not os.path.lexists(path):
            path.mkdir()
        if remains.doubtful:
            message = _("In {path}, these files have new dates, and may have been changed: {names}")
            raise Unsettled(message.format(path=path, names=_some(remains.doubtful)))
        return _kept_for(path, remains.users)

    def describe_reversal(self) -> str:
        if self.was_empty:
            return _("Remove what gpuready put into {path}.").format(path=self.path)
        if self.replaced:
            return _("Put back the earlier {path}.").format(path=self.path)
        return _("Remove {path}, which gpuready created.").format(path=self.path)

    def inventory(self, store: Path) -> Path:
        return store / f"folder-{hashlib.sha256(os.fsencode(self.path)).hexdigest()[:16]}.json"

    def _listed(self, store: Path) -> Inventory | None:
        return spares.read(
            self.inventory(store), lambda text: from_json(Inventory, json.loads(text))
        )

    def _empty(self, path: Path, store: Path) -> Remains:
        listed = self._listed(store)
        if listed is None and any(path.iterdir()):
            message = _(
                "The list of what was installed in {path} is damaged or gone. "
                "Move your own files out of that folder, and delete it."
            )
            raise Failure(message.format(path=path), problem="journal-damaged")
        if not disk.is_link(path.lstat()):
            return remove_listed(path, listed or {})
        target = Path(os.path.realpath(path))
        if not was_moved_to(target, listed or {}):
            message = _("{path} is now a link to {target}, which gpuready may not have installed.")
            raise Unsettled(message.format(path=path, target=target))
        remains = remove_listed(target, listed or {})
        if not path.exists():
            disk.remove_file(path)
        return remains


class WorkFolder(Change):
    """Filled in place, by other programs and over several runs, so it has no inventory."""

    path: str
    parts: tuple[str, ...] = ()  # the names in it that are ours; all of them, if empty
    cache: str = ""  # uv's, where its packages are linked from one that others share
    volume: str | None = None

    def make(self, store: Path) -> None:
        Path(self.path).mkdir(exist_ok=True)

    def reverse(self, store: Path) -> str | None:
        path = Path(self.path)
        _require_connected(path, self.volume)
        if os.path.lexists(path) and disk.is_link(path.lstat()):
            disk.remove_file(path)
        elif path.is_dir():
            for part in [path / name for name in self.parts] or [path]:
                disk.remove_tree(part)
            disk.remove_empty_folders([path])
        if self.cache:
            drop_unused_wheels(Path(self.cache))
        return _kept_for(path, sorted(files.names(path)))

    def describe_reversal(self) -> str:
        return _("Remove {path}, with all that was installed into it.").format(path=self.path)


def drop_unused_wheels(cache: Path) -> None:
    """A wheel that uv unpacked is in use while an environment has links to its files."""
    for archive in files.children(cache, "archive-"):
        for wheel in files.children(archive):
            if all(file.stat().st_nlink == 1 for file in wheel.glob("*.dist-info/METADATA")):
                disk.remove_tree(wheel)
    # uv trusts its note of a wheel from a local folder, and fails where the files are gone.
    kept = [os.fsencode(each.name) for each in cache.glob("archive-*/*")]
    for note in cache.glob("wheels-*/**/*.rev"):
        if not any(map(files.data(note).__contains__, kept)):
            disk.remove_file(note)


def volume_of(path: Path) -> str | None:
    return next((str(part) for part in path.parents if os.path.ismount(part)), None)


def _require_connected(path: Path, volume: str | None) -> None:
    if volume and not (path.parent.exists() or (os.path.ismount(volume) and Path(volume).exists())):
        raise Unsettled(_("{path} is on a disk that is not connected now.").format(path=path))


def _kept_for(path: Path, names: list[str]) -> str | None:
    message = _("{path} was kept for the files that were added or changed since: {names}")
    return message.format(path=path, names=_some(names)) if names else None


def _some(names: list[str]) -> str:
    return ", ".join(names[:_NAMED_AT_MOST]) + (", ..." if names[_NAMED_AT_MOST:] else "")
