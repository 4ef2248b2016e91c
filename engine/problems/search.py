"""Finds phrases in folded text."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from engine.problems.signs import SHORTEST_ANCHOR, Part, Phrase

Span = tuple[int, int]
Match = tuple[Span, ...]  # where each part of a phrase stands
Places = Mapping[bytes, Any]  # where each word that is present starts, as a list or an array

STRETCH = 1 << 20  # bytes searched at a time, which bounds the memory used
SMALL = 1 << 16  # a log below this is searched in less time than NumPy takes to load
_OVERLAP = 1 << 12  # longer than any phrase with its gaps
_LONGEST = 120  # bytes of one word
_TRIES = 500  # places of a phrase's rarest part, shared among the stretches
_FIRST, _LAST = 12, 4  # the matches of a phrase that are kept


def search(text: bytes, phrases: Sequence[Phrase]) -> dict[Phrase, list[Match]]:
    """The first and the last matches of each phrase that has any."""
    anchors = _anchors(tuple(phrases))
    sieve = None
    if len(text) >= SMALL:
        from engine.problems.sieve import Sieve

        sieve = Sieve(word for words in anchors.values() for word in words)
    found: dict[Phrase, list[Match]] = {}
    starts = range(0, len(text), STRETCH)
    for start in starts:
        piece = text[start : start + STRETCH + _OVERLAP]
        places = sieve.places(piece) if sieve else _present(piece, anchors)
        stretch = _Stretch(piece, places, max(_TRIES // len(starts), 8))
        for phrase in phrases:
            if len(found.get(phrase, ())) >= _FIRST and start not in starts[-2:]:
                continue
            if matches := sorted(stretch.matches(phrase)):
                kept = found.setdefault(phrase, [])
                kept += [tuple((start + a, start + b) for a, b in each) for each in matches]
                del kept[_FIRST:-_LAST]
    return found


@lru_cache(16)
def _anchors(phrases: tuple[Phrase, ...]) -> dict[bytes, list[bytes]]:
    """By their first bytes."""
    anchors = defaultdict[bytes, list[bytes]](list)
    for word in set[bytes]().union(*(p.words for e in phrases for p in e.parts if p.is_anchor)):
        anchors[word[:SHORTEST_ANCHOR]].append(word)
    return anchors


def _present(text: bytes, anchors: Mapping[bytes, list[bytes]]) -> Places:
    openings = {text[at : at + SHORTEST_ANCHOR] for at in range(len(text))} & anchors.keys()
    return {w: _places(text, w) for each in openings for w in anchors[each] if w in text}


def _places(text: bytes, word: bytes) -> list[int]:
    places = [text.find(word)]
    while places[-1] >= 0:
        places.append(text.find(word, places[-1] + 1))
    return places[:-1]


class _Stretch:
    def __init__(self, text: bytes, places: Places, tries: int) -> None:
        self._text, self._places, self._tries = text, places, tries
        self._present = frozenset(places)

    def matches(self, phrase: Phrase) -> Iterator[Match]:
        """Starts from the rarest part, and takes the nearest word of each other part."""
        parts = list(map(self._words_of, phrase.parts))
        if not all(parts):
            return
        rarest = min(
            (at for at, part in enumerate(phrase.parts) if part.is_anchor),
            key=lambda at: sum(len(self._places[word]) for word in parts[at]),
        )
        for span in self._first_and_last(parts[rarest]):
            spans = [span]
            for at in range(rarest + 1, len(parts)):
                spans += self._after(spans[-1][1], parts[at], phrase.gaps[at - 1])
            for at in range(rarest - 1, -1, -1):
                spans[:0] = self._before(spans[0][0], parts[at], phrase.gaps[at])
            if len(spans) == len(parts):
                yield tuple(spans)

    def _words_of(self, part: Part) -> frozenset[bytes]:
        return part.words & self._present if part.is_anchor else part.words

    def _first_and_last(self, words: frozenset[bytes]) -> set[Span]:
        ends = (slice(self._tries), slice(-self._tries, None))
        starts = ((int(at), w) for w in words for end in ends for at in self._places[w][end])
        spans = sorted({(at, at + len(word)) for at, word in starts})
        return {span for end in ends for span in spans[end]}

    def _after(self, end: int, words: frozenset[bytes], gap: int) -> list[Span]:
        near = self._text[end : end + gap + _LONGEST]
        found = ((near.find(word), -len(word)) for word in words if word in near)
        return [(end + at, end + at - less) for at, less in sorted(found)[:1] if at <= gap]

    def _before(self, start: int, words: frozenset[bytes], gap: int) -> list[Span]:
        near = self._text[max(start - gap - _LONGEST, 0) : start]
        found = ((len(near) - near.rfind(w) - len(w), -len(w)) for w in words if w in near)
        return [(start - by + less, start - by) for by, less in sorted(found)[:1] if by <= gap]
