"""What the sources say, gathered before it is weighed."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from enum import IntEnum

from engine.model.errors import BadInput
from engine.model.messages import _, paragraph
from engine.model.project import Requirement
from engine.project.reading.tree import Tree

_FROZEN = 20


class Rank(IntEnum):
    """Where two disagree, the first wins."""

    SYNTAX = 0  # the code is not valid in another Python
    LOCK = 1
    ENVIRONMENT = 2
    REQUIREMENTS = 3
    METADATA = 4
    EXPORT = 5
    COMMAND = 6
    SUBPACKAGE = 7
    PROSE = 8
    DOCKER = 9
    REMARK = 10  # a sentence or a command outside the instructions
    INFERRED = 11


class Use(IntEnum):
    INSTALL = 1
    IF_IMPORTED = 2
    IF_NEEDED = 3  # if it is imported outside functions and try blocks
    VERSION_ONLY = 4  # holds if something else asks for the package


@dataclass(frozen=True)
class Place:
    file: str
    line: int
    rank: Rank
    use: Use = Use.INSTALL
    is_hint: bool = False
    has_own_site: bool = False  # the line takes its packages from another place than PyPI
    needs_framework: bool = False  # to build: the line has --no-build-isolation

    def at(self, line: int) -> "Place":
        return replace(self, line=line)

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


@dataclass(frozen=True)
class Claim:
    place: Place
    asked: Requirement  # also of "python" and "cuda"
    is_unknown: bool = False  # conda's name, which may be a stranger's on PyPI


@dataclass
class Claims:
    tree: Tree
    found: list[Claim] = field(default_factory=list)
    folders: dict[str, Place] = field(default_factory=dict)  # to be installed, in this order
    extras: dict[str, tuple[str, ...]] = field(default_factory=dict)  # of those folders
    files: dict[str, Place] = field(default_factory=dict)  # that the instructions install from
    retired: set[str] = field(default_factory=set)  # that withdrawn instructions install from
    clones: list[Claim] = field(default_factory=list)  # cloned by a command, and then installed
    first_clone: str = ""  # often the project itself, under the name that it was published with
    done: set[str] = field(default_factory=set)  # files, each read once
    left_out: list[str] = field(default_factory=list)  # packages that pip is not to install
    absent: set[str] = field(default_factory=set)  # packages that nothing will have installed
    notes: list[str] = field(default_factory=list)

    def add(self, place: Place, name: str, wants: str = "") -> None:
        self.found.append(Claim(place, Requirement(name, wants)))

    def frozen(self) -> set[str]:
        """The files with more pins than anyone types: pip freeze lists whatever was installed."""
        pins = Counter(each.place.file for each in self.found if "==" in each.asked.wants)
        return {file for file, count in pins.items() if count >= _FROZEN}

    def is_new(self, file: str) -> bool:
        new = file not in self.done
        self.done.add(file)
        return new

    def note(self, place: Place, message: str) -> None:
        text = _("{path}, line {line}: {message}")
        self.notes.append(text.format(path=place.file, line=place.line, message=message))

    @contextmanager
    def incidental(self) -> Iterator[None]:
        """For a file that the project can do without."""
        try:
            yield
        except BadInput as error:
            self.notes.append(paragraph(error.message, _("It was passed over.")))


def listed(names: Iterable[str], most: int = 12) -> str:
    ordered = list(dict.fromkeys(names))
    return ", ".join(ordered[:most]) + (", …" if len(ordered) > most else "")
