"""The files that a build may need, and a copy of them, since builds litter and mends edit."""

import os
import re
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import islice
from pathlib import Path, PurePosixPath

from engine.host import disk, files
from engine.model.project import Project

NATIVE = re.compile(r"\.(cu|cuh|c|cc|cpp|cxx|h|hh|hpp|hxx|inl|inc|pyx|pxd|cmake)$|CMakeLists\.txt$")
_BUILD_FILES = re.compile(r"(^|/)(setup\.(py|cfg)|pyproject\.toml|MANIFEST\.in)$")
_TEXT = re.compile(r"(?i)\.(py|pyi|toml|cfg|in|md|rst)$|^(requirements|readme|licen[cs]e|version)")
_BUILT = re.compile(r"\.(o|obj|pyc|pyd)$|\.(cpython-.*|abi3)\.so$")
_SKIPPED = re.compile(r"\..*|__pycache__|build|dist|node_modules|.*\.egg-info")
_LARGEST = 20_000_000
_MOST_OTHER_FILES = 200  # in one folder. More are a data set


def listed(root: Path, inside: str = "", *, in_package: bool = False) -> Iterator[str]:
    """Relative, with "/". Of other files than code, only those of an importable package."""
    try:
        with os.scandir(root / inside) as listing:
            first = list(islice(listing, _MOST_OTHER_FILES + 1))
            if inside and _is_data(root / inside, first):
                return
            entries = {entry.name: entry for entry in (*first, *listing)}
    except OSError:
        return
    if inside and {"pyvenv.cfg", "conda-meta"} & entries.keys():
        return
    in_package = in_package or "__init__.py" in entries
    takes_others = in_package and len(entries) <= _MOST_OTHER_FILES
    for name, entry in sorted(entries.items()):
        if entry.is_dir(follow_symlinks=False):
            if not _SKIPPED.fullmatch(name) or (root / inside / name / "__init__.py").exists():
                yield from listed(root, f"{inside}{name}/", in_package=in_package)
        elif _is_wanted(name, takes_others, len(entries)) and _is_small_file(entry):
            yield inside + name


def _is_data(folder: Path, first: list[os.DirEntry[str]]) -> bool:
    has_code = any(NATIVE.search(each.name) or each.name.endswith(".py") for each in first)
    return len(first) > _MOST_OTHER_FILES and not (has_code or (folder / "__init__.py").exists())


def _is_small_file(entry: os.DirEntry[str]) -> bool:
    return entry.is_file() and entry.stat().st_size <= _LARGEST


def _is_wanted(name: str, takes_others: bool, beside: int) -> bool:
    if NATIVE.search(name) or _TEXT.search(name):
        return True
    plain = beside <= _MOST_OTHER_FILES and ("." not in name or name.endswith(".txt"))
    return (takes_others or plain) and not _BUILT.search(name)  # Eigen's headers have no suffix


def stamp(root: Path, names: Iterable[str], folder: str, others: Collection[str]) -> int:
    """Of what compiling `folder` reads. `others` are the folders that are built apart from it."""
    setup = files.text(root / folder / "setup.py")
    reaches_out = re.search(r"""["']\.\.[/"']|dirname\(\s*[\w.]*dirname|\.parent\.parent""", setup)
    total = 0
    for name in names:
        if NATIVE.search(name) or _BUILD_FILES.search(name):
            owners = [
                each for each in (folder, *others) if PurePosixPath(name).is_relative_to(each)
            ]
            owner = max(owners, key=lambda each: len(PurePosixPath(each).parts), default=None)
            if owner == folder or (reaches_out and owner in (None, ".")):
                total = zlib.crc32(os.fsencode(name) + (root / name).read_bytes(), total)
    return total


def compiled_stamp(project: Project, root: Path) -> int:
    """Of all its C++ and CUDA files, whose dates tell less: git and archives set them anew."""
    compiles = any(each.compiles for each in project.packages)
    return stamp(root, listed(root), ".", ()) if compiles else 0


def run_from(folder: Path) -> Path:
    """The folder above, for a setup.py inside its own package: `python basicsr/setup.py`."""
    names_itself = re.search(
        rf"""["'](\./)?{re.escape(folder.name)}/""", files.text(folder / "setup.py")
    )
    is_inside = files.exists(folder / "__init__.py") and not files.exists(folder / folder.name)
    is_free = not files.exists(folder.parent / "setup.py")
    return folder.parent if names_itself and is_inside and is_free else folder


def homes_in(folder: Path) -> list[Path]:
    """Where a package's folder may hold its top-level modules."""
    return [folder / each for each in ("", "src", "python", "lib")]


def copy(root: Path, names: Iterable[str], to: Path, mend: Callable[[str, bytes], bytes]) -> None:
    """What is the same keeps its time, so that ninja compiles only what changed."""
    for name in names:
        content, path = mend(name, (root / name).read_bytes()), to / name
        if not (path.is_file() and path.read_bytes() == content):
            path.parent.mkdir(parents=True, exist_ok=True)
            disk.remove_file(path)
            path.write_bytes(content)
            path.chmod((root / name).stat().st_mode & 0o755 | 0o600)


def drop_others(folder: Path, is_kept: Callable[[str], bool]) -> None:
    """A source that the user deleted would otherwise go on being compiled."""
    for name in list(listed(folder)):
        if not is_kept(name) and (NATIVE.search(name) or name.endswith(".py")):
            disk.remove_file(folder / name)
