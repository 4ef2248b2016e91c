"""A checkout's date and its submodules, from git's files. git could run the folder's hooks."""

import mmap
import re
import struct
import zlib
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from engine.host import files
from engine.model.project import Submodule
from engine.project.reading.tree import Tree, join

_GITLINK = (0o160000).to_bytes(4)
_MOST_OBJECT = 1 << 20
_MOST_COMMITS = 50
_PAGES = re.compile(
    rb"(readme|licen[cs]e|citation).*|.*\.(md|png|jpe?g|gif|pdf)|\.git(hub|ignore)|docs?"
    rb"|assets|fig(ure)?s|im(age|g)s",
    re.IGNORECASE,
)


class Git:
    def __init__(self, root: Path) -> None:
        self.own = root / ".git"
        if link := re.match(r"gitdir: (.+)", _text(self.own)):  # a submodule or a worktree
            self.own = root / link[1].strip()
        self.common = self.own / _text(self.own / "commondir").strip()
        origin = re.search(
            r'\[remote "origin"\][^[]*?url\s*=\s*(\S+)', _text(self.common / "config")
        )
        self.origin = origin[1] if origin else ""

    def date(self) -> str:
        """Of the last commit that changed more than the pages about the project."""
        head = _text(self.own / "HEAD").strip()
        if head.startswith("ref: "):
            packed = _text(self.common / "packed-refs").partition(f" {head[5:]}\n")
            head = _text(self.common / head[5:]).strip() or packed[0][-40:]
        try:
            found = re.search(rb"\ncommitter .*> (\d+) ", self._last_of_the_code(head))
            return datetime.fromtimestamp(int(found[1]), UTC).date().isoformat() if found else ""
        except (OSError, ValueError, LookupError, OverflowError, struct.error, zlib.error):
            return ""

    def _last_of_the_code(self, head: str) -> bytes:
        commit = self._object(bytes.fromhex(head))
        for _step in range(_MOST_COMMITS):
            parent = re.match(rb"tree \w+\nparent (\w+)", commit)
            before = self._object(bytes.fromhex(parent[1].decode())) if parent else b""
            changed = self._top(commit) ^ self._top(before) if before else set()
            is_merge = before and commit.count(b"\nparent ") > 1  # which may bring nothing new
            if not (changed or is_merge) or not all(_PAGES.fullmatch(n) for n, _id in changed):
                break
            commit = before
        return commit

    def _top(self, commit: bytes) -> set[tuple[bytes, bytes]]:
        tree = self._object(bytes.fromhex(commit[5:45].decode()))
        return set(re.findall(rb"\d+ ([^\0]+)\0(.{20})", tree, re.DOTALL))

    def _object(self, name: bytes, depth: int = 0) -> bytes:
        own = self.common / "objects"
        for store in (own, *(own / each for each in _text(own / "info/alternates").splitlines())):
            if loose := _data(store / name[:1].hex() / name[1:].hex()):
                return _inflated(loose).partition(b"\0")[2]
            for index in files.children(store / "pack"):
                if index.suffix == ".idx" and index.is_file() and (offset := _offset(index, name)):
                    return self._packed(index.with_suffix(".pack"), offset, depth)
        return b""

    def _packed(self, pack: Path, offset: int, depth: int) -> bytes:
        """See gitformat-pack(5)."""
        if depth > 100 or not pack.is_file():
            return b""
        with pack.open("rb") as opened:
            opened.seek(offset)
            data = opened.read(_MOST_OBJECT // 16)
        kind, at = data[0] >> 4 & 7, _after_number(data, 0)
        if kind == 7:
            return _patched(self._object(data[at : at + 20], depth + 1), _inflated(data[at + 20 :]))
        if kind != 6:
            return _inflated(data[at:])
        end, back = _after_number(data, at), -1
        for byte in data[at:end]:
            back = (back + 1) << 7 | byte & 127
        return _patched(self._packed(pack, offset - back, depth + 1), _inflated(data[end:]))

    def empty_submodules(self, tree: Tree, home: str = ".") -> list[Submodule]:
        """Also those inside a submodule that was fetched without --recursive."""
        found = []
        index = b""
        for line, fields in _sections(tree.text(join(home, ".gitmodules"), 64)):
            path, url = join(".", fields.get("path", ".")), fields.get("url", "")
            folder = join(home, path)
            if not (url and "\0" not in folder and tree.is_inside(folder)):
                continue
            if not set(files.names(tree.root / folder)) - {".git"}:
                index = index or _data(self.own / "index", 64 << 20)
                commit = _gitlink(index, path)
                if commit or index[:8] != b"DIRC\0\0\0\2" or tree.has_folder(folder):  # else stale
                    url = self._absolute(url)
                    found.append(Submodule(folder, url, line, commit, fields.get("branch", "")))
            elif home == "." != folder:
                inner = Git(tree.root / folder).empty_submodules(tree, folder)
                found += (replace(each, line=line) for each in inner)
        return found

    def _absolute(self, url: str) -> str:
        if not url.startswith(("./", "../")) or not self.origin:
            return url
        above = self.origin.rstrip("/").rsplit("/", url.count("../"))[0]
        return f"{above}/{re.sub(r'^([.]+/)+', '', url)}"


def _data(file: Path, most: int = 16 << 20) -> bytes:
    return files.data(file, most) if files.exists(file) and file.is_file() else b""


def _text(file: Path) -> str:
    return _data(file).decode("utf-8", "replace")


def _inflated(data: bytes) -> bytes:
    return zlib.decompressobj().decompress(data, _MOST_OBJECT)


def _offset(index: Path, name: bytes) -> int:
    with index.open("rb") as opened, mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) as data:
        counts = (0, *struct.unpack_from(">256I", data, 8))
        at = data.find(name, 1032 + 20 * counts[name[0]], 1032 + 20 * counts[name[0] + 1])
        if at < 0:
            return 0
        offsets = 1032 + 24 * counts[-1]
        offset = int(struct.unpack_from(">I", data, offsets + (at - 1032) // 5)[0])
        if offset >> 31:
            large = offsets + 4 * counts[-1] + 8 * (offset - (1 << 31))
            return int(struct.unpack_from(">Q", data, large)[0])
        return offset


def _after_number(data: bytes, at: int) -> int:
    while data[at] & 128:
        at += 1
    return at + 1


def _patched(original: bytes, delta: bytes) -> bytes:
    result, at = bytearray(), _after_number(delta, _after_number(delta, 0))
    while at < len(delta) and len(result) < _MOST_OBJECT:
        command, at = delta[at], at + 1
        if command < 128:
            result += delta[at : at + command]
            at += command
            continue
        fields = bytearray(7)
        for bit in (bit for bit in range(7) if command >> bit & 1):
            fields[bit], at = delta[at], at + 1
        start = int.from_bytes(fields[:4], "little")
        result += original[start : start + (int.from_bytes(fields[4:], "little") or 1 << 16)]
    return bytes(result)


def _gitlink(index: bytes, folder: str) -> str:
    """An entry's mode is 38 bytes before its path, and its object 22. See gitformat-index(5)."""
    for found in re.finditer(re.escape(folder.encode(errors="replace")) + b"\0", index):
        if index[found.start() - 38 : found.start() - 34] == _GITLINK:
            return index[found.start() - 22 : found.start() - 2].hex()
    return ""


def _sections(text: str) -> list[tuple[int, dict[str, str]]]:
    sections: list[tuple[int, dict[str, str]]] = []
    for number, line in enumerate(text.split("\n"), 1):
        key, equals, value = line.strip().partition("=")
        if key.startswith("["):
            sections.append((number, {}))
        elif equals and sections:
            sections[-1][1][key.strip().lower()] = value.strip().strip('"')
    return sections
