"""How each problem shows in a log: the language of resources/problems/signs (see the explain page).

It has only fixed words and bounded gaps, so no pattern can make a search slower than linear.
"""

import re
import tomllib
from collections.abc import Iterator
from functools import cache
from typing import Any, Literal, NamedTuple, get_args

from engine import RESOURCES
from engine.problems.log import fold

Confidence = Literal["certain", "likely", "guess"]

SHORTEST_ANCHOR = 4  # bytes

_FOLDER = RESOURCES / "problems/signs"
_GAPS = {"*": 16, "..": 48, "...": 160}  # the most bytes that each skips, blanks not counted
_GAP = re.compile(r" (\*|\.{2,3}) ")
_NAME = re.compile(r"<([a-z ]+)>")
_TOKEN = re.compile(r"[{|}]|[^{|}]+")
_NON_ASCII = frozenset(bytes([first]) for first in range(0xC2, 0xF0))  # in UTF-8


class Part(NamedTuple):
    words: frozenset[bytes]  # folded; any one of them will do
    is_open: bool  # the log's word may go on
    is_anchor: bool  # its words are long enough for a search to start from them


class Phrase(NamedTuple):
    parts: tuple[Part, ...]
    gaps: tuple[int, ...]  # between each part and the next


class Pattern(NamedTuple):
    text: str
    confidence: Confidence
    phrase: Phrase
    needs: tuple[Phrase, ...]  # anywhere in the log
    forbids: tuple[Phrase, ...]


class Signs(NamedTuple):
    patterns: tuple[Pattern, ...]
    look_alikes: tuple[Pattern, ...]  # cancel a match that they overlap
    leads_to: tuple[str, ...]  # problems that are only follow-on errors of this one
    is_survivable: bool  # programs often mention it in passing, and go on
    is_last_resort: bool  # states a fact that any other cause would explain better
    dies_of: tuple[Phrase, ...]  # if any, the only failures that it can end in


@cache
def signs() -> dict[str, Signs]:
    """By the catalogue's id."""
    return {
        problem: Signs(
            tuple(_pattern(text, c) for c in get_args(Confidence) for text in table.get(c, ())),
            tuple(_pattern(text, "certain") for text in table.get("look_alikes", ())),
            tuple(table.get("leads_to", ())),
            table.get("is_survivable", False),
            table.get("is_last_resort", False),
            tuple(map(parse_phrase, table.get("dies_of", ()))),
        )
        for problem, table in _tables().items()
        if problem != "lists"
    }


def _pattern(text: str, confidence: Confidence) -> Pattern:
    first, *conditions = text.split(" && ")
    return Pattern(
        text,
        confidence,
        parse_phrase(first),
        tuple(parse_phrase(each) for each in conditions if not each.startswith("!")),
        tuple(parse_phrase(each[1:]) for each in conditions if each.startswith("!")),
    )


def parse_phrase(text: str) -> Phrase:
    pieces = _GAP.split(text)
    parts = tuple(map(_part, pieces[::2]))
    if not any(part.is_anchor for part in parts):
        raise ValueError(f"each part of {text!r} can be shorter than {SHORTEST_ANCHOR} bytes")
    return Phrase(parts, tuple(_GAPS[gap] for gap in pieces[1::2]))


@cache
def _part(text: str) -> Part:
    if text == "<non ascii>":
        return Part(_NON_ASCII, is_open=True, is_anchor=False)
    while _NAME.search(text):
        text = _NAME.sub(lambda name: "{" + "|".join(_tables()["lists"][name[1]]) + "}", text)
    spellings = _spell_out(iter(_TOKEN.findall(text.removesuffix("~"))))
    words = frozenset(fold("\1".join(spellings)).split(b"\1"))
    return Part(words, text.endswith("~"), min(map(len, words)) >= SHORTEST_ANCHOR)


def _spell_out(tokens: Iterator[str]) -> list[str]:
    """Every spelling of the tokens up to the brace that closes the present choice."""
    finished: list[str] = []
    growing = [""]
    for token in tokens:
        if token == "}":
            break
        if token == "|":
            finished, growing = finished + growing, [""]
        else:
            endings = _spell_out(tokens) if token == "{" else [token]
            growing = [start + ending for start in growing for ending in endings]
    return finished + growing


@cache
def _tables() -> dict[str, Any]:
    paths = sorted(_FOLDER.glob("*.toml"))
    return tomllib.loads("\n".join(path.read_text(encoding="utf-8") for path in paths))
