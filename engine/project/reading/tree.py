"""The files of a project, listed once. Nothing outside its folder is read."""

import json
import os
import posixpath
import re
from contextlib import suppress
from itertools import islice
from pathlib import Path
from stat import S_ISREG

from engine.host import files
from engine.model.errors import BadInput
from engine.model.messages import _

MOST_KB = 256
MOST_LINES = 5000
NATIVE = (".cu", ".cpp", ".cc", ".cxx", ".c")

_WANTED = (
    *NATIVE, ".py", ".pyx", ".toml", ".cfg", ".yml", ".yaml", ".md", ".rst", ".sh", ".bat", ".ps1",
    ".lock", ".in", ".ipynb", "dockerfile", "readme", "install", "cmakelists.txt", "makefile",
    ".so", ".pyd", ".dll",
)  # fmt: skip
_NAMED = ("req", "readme", "install", "dockerfile", "env", "pip", "dep")
_SKIPPED = {"__pycache__", "node_modules", "site-packages", "conda-meta", "mlruns"}
_LOOKED_AT = 1000  # entries of a folder without one of code, before it counts as a data set
_MOST_FOLDERS = 200  # in a folder without code
_ASIDE = re.compile(
    r"(?:^|/)(?:tests?|testing|docs?|examples?|samples?|demos?|benchmarks?|tutorials?|notebooks?"
    r"|dev|ci|legacy|deprecated|deploy\w*|analy[sz](?:e|is)|\w*viewers?)(?:/|$)",
    re.IGNORECASE,
)


class Tree:
    """Paths are relative, with "/". The top folder is "."."""

    def __init__(self, root: Path) -> None:
        self.root = files.real(root)
        self.folders: dict[str, list[str]] = {}  # the names of their files of code and of set-up
        self._code: dict[str, str] = {}
        waiting = ["."]
        for folder in waiting:  # shallow ones first
            names, children = self._entries(folder)
            if names:
                self.folders[folder] = names
            waiting += (child if folder == "." else f"{folder}/{child}" for child in children)

    def _entries(self, folder: str) -> tuple[list[str], list[str]]:
        try:
            with os.scandir(f"{self.root}/{folder}") as listing:
                entries = list(islice(listing, _LOOKED_AT))
                if len(entries) == _LOOKED_AT and folder != "." and self._is_data(folder, entries):
                    return [], []
                entries += listing
            children = [each.name for each in entries if each.is_dir(follow_symlinks=False)]
        except OSError:
            return [], []
        everything = {each.name for each in entries}
        if folder != "." and everything & {"pyvenv.cfg", "conda-meta", "CMakeCache.txt"}:
            return [], []
        names = sorted(filter(_is_wanted, everything.difference(children)))
        if len(children) > _MOST_FOLDERS and folder != "." and self._is_data(folder, entries):
            return [], []
        skipped = _SKIPPED | ({"build", "dist"} if "setup.py" in everything else set())
        return names, sorted(
            name
            for name in children
            if name not in skipped and name[0] != "." and not name.endswith(".egg-info")
        )

    def _is_data(self, folder: str, entries: list[os.DirEntry[str]]) -> bool:
        return not any(each.name.endswith((".py", *NATIVE)) for each in entries) and not any(
            self.has(join(folder, name)) for name in ("__init__.py", "setup.py")
        )

    def named(self, folder: str, pattern: str) -> list[str]:
        """The folder's files whose whole name matches, in any letter case."""
        matches = re.compile(pattern, re.IGNORECASE).fullmatch
        return [join(folder, name) for name in self.folders.get(folder, ()) if matches(name)]

    def below(self, folder: str) -> list[str]:
        return [each for each in self.folders if is_within(each, folder)]

    def has(self, file: str) -> bool:
        return os.path.isfile(self.root / file) and self.is_inside(file)  # noqa: PTH113

    def has_folder(self, folder: str) -> bool:
        return files.is_folder(self.root / folder) and self.is_inside(folder)

    def is_in_empty(self, path: str) -> bool:
        """As a folder of a submodule that was not fetched."""
        above = (parent(path), parent(parent(path)))
        return any(self.has_folder(each) and not files.names(self.root / each) for each in above)

    def is_inside(self, path: str) -> bool:
        return files.real(self.root / path).is_relative_to(self.root)

    def text(self, file: str, most_kb: int = MOST_KB) -> str:
        """Blank where there is no such file."""
        if not self.has(file):
            return ""
        try:
            with (self.root / file).open("rb") as opened:
                content = opened.read((most_kb << 10) + 1)
        except OSError as error:
            message = _("Cannot read {path}: {reason}.")
            raise BadInput(message.format(path=file, reason=error.strerror)) from None
        if len(content) > most_kb << 10:
            message = _("The file passes {most} KB here, which is more than is read.")
            raise mistake(file, content.count(b"\n") + 1, message.format(most=most_kb))
        text = content.decode(json.detect_encoding(content), "replace")
        return text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")

    def lines(self, file: str, most_kb: int = MOST_KB) -> list[tuple[int, str]]:
        """Those that are not blank, by number. One that ends in a backslash takes in the next."""
        found, parts, start = [], list[str](), 0
        for number, line in enumerate(f"{self.text(file, most_kb)}\n".split("\n"), 1):
            line, start = line.rstrip(), start if parts else number
            is_remark = line.lstrip().startswith("#")
            if line.endswith((" ^", "\\")) and not is_remark:
                parts.append(line[:-1])
            elif (line or parts) and not (parts and is_remark):
                found.append((start, " ".join((*parts, line))))
                parts = []
                check_length(file, number, len(found))
        return found

    def code(self, file: str) -> str:
        """The start of a listed file, quickly, for searching thousands."""
        if file not in self._code:
            self._code[file] = (
                self._start(file).decode("utf-8-sig", "replace").replace("\r\n", "\n")
            )
        return self._code[file]

    def _start(self, file: str) -> bytes:
        path = f"{self.root}/{file}"
        with suppress(OSError, ValueError):
            if S_ISREG(os.lstat(path).st_mode) or self.has(file):
                with open(path, "rb", buffering=0) as opened:  # noqa: PTH123
                    return opened.read(min(os.fstat(opened.fileno()).st_size, MOST_KB << 10))
        return b""


def _is_wanted(name: str) -> bool:
    name = name.lower()
    return name[0] != "." and (name.endswith(_WANTED) or name.startswith(_NAMED))


def join(folder: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(folder, path.replace("\\", "/")))


def parent(path: str) -> str:
    return path.rpartition("/")[0] or "."


def base(path: str) -> str:
    return path.rpartition("/")[2]


def is_within(path: str, folder: str) -> bool:
    return folder in (".", path) or path.startswith(f"{folder}/")


def is_aside(folder: str, *, in_library: bool = True) -> bool:
    """Tests, examples and the like. A paper may keep its own code in a library's projects/."""
    is_others = in_library and folder.startswith(("projects/", "contrib/"))
    return is_others or bool(_ASIDE.search(folder))


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, max(offset, 0)) + 1


def check_length(file: str, line: int, count: int) -> None:
    if count > MOST_LINES:
        message = _("The file passes {most} entries here, which is more than is read.")
        raise mistake(file, line, message.format(most=MOST_LINES))


def mistake(file: str, line: int, message: str, fix: str = "") -> BadInput:
    text = _("{path}, line {line}: {message}")
    return BadInput(text.format(path=file, line=line, message=message), fix=fix)
