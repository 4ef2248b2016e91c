"""What a project's environment holds, as written in its own folder."""

import hashlib
import json
import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from engine.host import disk, files
from engine.journal import places
from engine.json_file import read_json, require_format
from engine.model.errors import BadInput
from engine.model.records import from_json, to_json

FORMAT = 1
RECORD, LOCK, DIFF = "environment.json", "gpuready.lock", "mends.diff"
VENV, SOURCES, EXTENSIONS, LINKS = "venv", "src", "jit", "links"
WRITTEN_FOR = "GPUREADY_WRITTEN_FOR"  # the variable that tells which old calls to put back
PARTS = (VENV, SOURCES, EXTENSIONS, LINKS, LOCK, DIFF, RECORD)


@dataclass(frozen=True)
class Built:
    """A package that was installed from its source, or an extension that its first import makes."""

    stamp: str  # of all that it was made from; blank from the start of a rebuild
    distribution: str = ""
    cuda: bool = False  # its source has kernels, so what was built must have some
    binaries: tuple[str, ...] = ()
    requires: tuple[str, ...] = ()
    source: str = ""  # the folder that it was built in
    modules: tuple[str, ...] = ()  # its top-level ones
    generated: tuple[str, ...] = ()  # its Python files that the project's folder does not have
    failure: str = ""  # of one that the project can do without


@dataclass(frozen=True)
class Record:
    directory: str
    name: str
    framework: str  # the target's name
    asked: str = ""  # a digest of the framework, the Python and the CUDA that the project asked for
    is_pinned: bool = False  # by --for or a lock file, and not by the project
    lock: str = ""  # the lock file that it was made from
    title: str = ""
    format: int = FORMAT
    shared: tuple[str, ...] = ()  # the folders that it has in common with other projects
    variables: dict[str, str] = field(default_factory=dict)
    paths: dict[str, str] = field(default_factory=dict)  # these go before a variable's own value
    architectures: tuple[str, ...] = ()
    requirements: str = ""  # a digest of those that `wheels` meets
    wheels: dict[str, str] = field(default_factory=dict)  # the files' names, by package
    archives: dict[str, str] = field(default_factory=dict)  # releases that come only as source
    fetched: dict[str, str] = field(default_factory=dict)  # commits, by address
    submodules: dict[str, str] = field(default_factory=dict)  # why it is not there, if it is not
    filled: tuple[str, ...] = ()  # the addresses of those that went into the project's folder
    builders: dict[str, tuple[str, ...]] = field(default_factory=dict)  # what each build takes
    unwanted: tuple[str, ...] = ()  # packages that setup installed, and is yet to remove
    compiled: int = 0  # a stamp of the project's C++ and CUDA files at the last build
    compiles: str = ""  # "c++" or "cuda", if fetched code did so against the plan's expectation
    built: dict[str, Built] = field(default_factory=dict)
    is_complete: bool = False


@dataclass
class Ledger:
    """The record of an environment that is being changed."""

    folder: Path
    record: Record

    def save(self, **changes: Any) -> None:
        self.record = replace(self.record, **changes)
        write_record(self.folder, self.record)


def digest(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:16]


def python_in(folder: Path) -> Path:
    return folder / VENV / ("Scripts/python.exe" if files.WINDOWS else "bin/python")


def has_venv(folder: Path) -> bool:
    """Even if the Python that it was made from is gone, which setup puts back."""
    return files.exists(folder / VENV / "pyvenv.cfg") and os.path.lexists(python_in(folder))


def read_record(folder: Path) -> Record | None:
    """One that is damaged counts as none, and the next setup writes it anew."""
    try:
        fields = read_json(folder / RECORD) if files.exists(folder / RECORD) else {}
    except BadInput:
        return None
    if not fields:
        return None
    require_format(fields, FORMAT)
    try:
        return from_json(Record, fields)
    except BadInput:
        return None


def write_record(folder: Path, record: Record) -> None:
    disk.write_durably(folder / RECORD, json.dumps(to_json(record), indent=1).encode())


def records(directory: Path | None = None) -> dict[Path, Record]:
    """By their folders, the last that was set up first; of one project, or of all."""
    listed = [*places.installed_folders("user"), *places.installed_folders("machine")]
    listed.sort(key=lambda folder: -files.modified(folder / RECORD))
    found = {folder: record for folder in listed if (record := read_record(folder))}
    wanted = directory and str(files.real(files.expanded(directory)))
    return {folder: each for folder, each in found.items() if wanted in (None, each.directory)}
