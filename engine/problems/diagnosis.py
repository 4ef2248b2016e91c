"""Reads a log against the signs, and tells the root causes from what follows from them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, get_args

from engine.model.results import Component
from engine.model.workload import Workload
from engine.problems.catalogue import finding
from engine.problems.log import Line as Line
from engine.problems.log import Log
from engine.problems.search import Match, Span, search
from engine.problems.signs import Confidence, Pattern, Phrase, parse_phrase, signs

MOST_MATCHES = 3  # that are quoted for one cause
_AROUND = 400  # bytes on each side of a match, in which a look-alike can stand
_LOOK_BACK = 2000  # characters before a match, in which a failure can have begun

# A name goes on in "nvcc_flags", "nvcc-old", "nvcc/" and "nvcc.log". The end of an escape does not.
_GOES_ON = re.compile(r"[\w%]|[-/\\]\w(?<!\\[nr])|\.[a-z]", re.ASCII)
_BEGAN_EARLIER = re.compile(r"\w(?<!\\[nrt])(?<!\dm)-?\Z", re.ASCII)
_DATA_FILE = re.compile(r"[\w.-]*\.(?:ya?ml|json|csv|txt|log|py|pth?|npy|pkl|ckpt|png|jpg)\b")
# Source code, as tracebacks and people quote it: its sentences were not said.
_QUOTED_CODE = re.compile(
    r"""^[\s│]*\d+ [\s│]*(?:f?["']|#|(?:raise|assert|if|return) |[\w.]+(?:\(| \+?= ))[^)]*\Z"""
    r"""|\b(?:print|warn|warning|info)\(f?["'][^)]*\Z|^[\s>]*(?:el)?if [^:]*\Z"""
)
_WARNING = re.compile(
    r"(?i:warn)|警告|(?:^|[\s\[])[IW](?:\d{4} |[ :\]])|\bINFO\b"
    r"|failed call to (?:cuInit|\Z)"  # TensorFlow calls this an error, and goes on without the card
)
# An error that a library's C++ logs, where Python has raised nothing.
_LOGGED = re.compile(r"(?!.*\wError: )(?:.*\s)?(?:\[E:|EP Error|E(?:\d{4})? )")
_FALLS_BACK = re.compile(r"(?i)[^\n]{0,80}\bfall(?:ing)? back\b")
_FAILED = re.compile(r"Traceback|(?i:\berror\b|\bfatal\b)|[a-z]Error\b|Exception")
_ABOUT_THE_CARD = re.compile(
    r"(?i)cuda|gpu|cublas|nvidia|nvcc|device|driver|dnn|kernel(?! size)"
    r"|returned nullptr|Error:?$"
)
# An environment may be named "tf-gpu", a missing attribute "DeviceArray", and a file "kernel.npy".
_NAMES = re.compile(
    r"(?<!\S)\S*[/\\](?!device)|ipykernel"
    r"|(?:attribute|argument|module|named?|KeyError:|directory:) '.*"
)
_SUCCESS, _CARD_RAN = "<all is well>", "<card ran>"


@dataclass(frozen=True)
class Cause:
    problem: str  # a catalogue id
    message: str
    fix: str
    lines: tuple[str, ...]  # the text of the log's lines that show it
    line_numbers: tuple[int, ...]  # of the same lines, from 1
    confidence: Confidence
    # Where setup can mend it; engine.report.explanation fills these in.
    command: str | None = None
    setup: Component | None = None  # that command's --only
    cuda: str | None = None  # its --cuda
    workload: Workload | None = None  # the rest of it, where this is the computer to run it on


class _Hit(NamedTuple):
    """Sorts by weight: errors before warnings, and sure signs before doubtful ones."""

    is_warning: bool
    doubt: int  # the place of its Confidence
    span: Span
    is_remark: bool  # a warning, or said in passing


_CONFIDENCES: tuple[Confidence, ...] = get_args(Confidence)
_CERTAIN, _LIKELY, _GUESS = range(3)


def diagnose(text: str) -> tuple[Cause, ...]:
    """The root cause first. Empty if nothing is known, or only guessed."""
    return tuple(each for each in findings(Log(text)) if each.confidence != "guess")


def findings(log: Log) -> tuple[Cause, ...]:
    """The causes, or where there is none, the guesses."""
    sightings = _sight(log)
    seen = (n for n, each in signs().items() if any(p.phrase in sightings for p in each.patterns))
    hits = {name: found for name in seen if (found := sorted(_hits(name, sightings, log)))}
    if any(found[0].is_remark for found in hits.values()):
        hits = _without_bystanders(hits, log, sightings)
    hits = {name: found for name, found in hits.items() if found[0].doubt < _GUESS} or hits
    hits = {name: hits[name] for name in hits if not signs()[name].is_last_resort} or hits
    follow_ons = {other for name in hits for other in signs()[name].leads_to}
    roots = sorted(hits.keys() - follow_ons, key=lambda name: (hits[name][0], name))
    return tuple(
        _cause(name, hits[name], log)
        for name in roots
        if hits[name][0].doubt == _CERTAIN or hits[name][0][:2] == hits[roots[0]][0][:2]
    )


def telling_words(text: str) -> Iterator[Span]:
    """Where the text has the signs' own words, in phrases that a diagnosis rests on."""
    log = Log(text)
    look_alikes = [p.phrase for each in signs().values() for p in each.look_alikes]
    for matches in (_sight(log) | search(log.folded, look_alikes)).values():
        for start, end in (span for match in matches for span in match):
            if end - start > 1:  # one byte is no word, but any letter outside ASCII
                first = log.index(start)
                follows_escape = log.text.endswith(("\\n", "\\r", "\\t"), 0, first)
                yield first - 1 if follows_escape else first, log.index(end - 1) + 1


def _sight(log: Log) -> dict[Phrase, list[Match]]:
    return search(log.folded, _phrases())


@cache
def _phrases() -> list[Phrase]:
    patterns = (pattern for each in signs().values() for pattern in each.patterns)
    phrases = {p for each in patterns for p in (each.phrase, *each.needs, *each.forbids)}
    look_alikes = (pattern for each in signs().values() for pattern in each.look_alikes)
    phrases |= {p for each in look_alikes for p in (*each.needs, *each.forbids)}
    phrases |= {phrase for each in signs().values() for phrase in each.dies_of}
    return [*phrases | set(map(parse_phrase, (_SUCCESS, _CARD_RAN)))]


def _hits(problem: str, sightings: dict[Phrase, list[Match]], log: Log) -> Iterator[_Hit]:
    successes = sightings.get(parse_phrase(_SUCCESS), [((0, 0),)])
    look_alikes = [each.phrase for each in signs()[problem].look_alikes if _holds(each, sightings)]
    for pattern in signs()[problem].patterns:
        for match in sightings.get(pattern.phrase, ()) if _holds(pattern, sightings) else ():
            start, end = match[0][0], match[-1][1]
            if pattern.confidence != "certain" and start < successes[-1][0][0]:
                continue
            if _overlaps(look_alikes, start, end, log) or not _is_whole(pattern, match, log):
                continue
            if not _QUOTED_CODE.search(before := log.before(start)):
                is_warning = bool(_WARNING.search(before.rpartition("Error: ")[2]))
                is_remark = is_warning or _is_in_passing(problem, pattern, (start, end), log)
                doubt = _CONFIDENCES.index(pattern.confidence)
                yield _Hit(is_warning, doubt, (start, end), is_remark)


def _holds(pattern: Pattern, sightings: dict[Phrase, list[Match]]) -> bool:
    seen = sightings.__contains__
    return all(map(seen, pattern.needs)) and not any(map(seen, pattern.forbids))


def _overlaps(phrases: list[Phrase], start: int, end: int, log: Log) -> bool:
    base = max(start - _AROUND, 0)
    found = search(log.folded[base : end + _AROUND], phrases)
    spans = ((each[0][0], each[-1][1]) for matches in found.values() for each in matches)
    return any(base + first < end and start < base + last for first, last in spans)


def _is_whole(pattern: Pattern, match: Match, log: Log) -> bool:
    """Folding has dropped the blanks, so the log's own text must tell where its words end."""
    for part, (start, end) in zip(pattern.phrase.parts, match, strict=True):
        word = log.folded[start:end]
        if word[:1].isalnum() and _BEGAN_EARLIER.search(log.before(start)[-4:]):
            return False
        rest = _DATA_FILE if part.is_open else _GOES_ON if word[-1:].isalnum() else None
        if rest and rest.match(log.after(end)):
            return False
    return True


def _is_in_passing(problem: str, pattern: Pattern, span: Span, log: Log) -> bool:
    """Only logged, or said before anything had failed and not as an error."""
    if signs()[problem].dies_of:
        return True
    if not signs()[problem].is_survivable:
        return False
    if _is_logged(span, log):
        return True
    if pattern.needs:
        return False
    if pattern.confidence == "certain" and not _FALLS_BACK.match(log.after(span[1])):
        return False
    index = log.index(span[1] - 1) + 2
    return not _FAILED.search(log.text, max(index - _LOOK_BACK, 0), index)


def _is_logged(span: Span, log: Log) -> bool:
    return bool(_LOGGED.match(next(log.lines(*span)).text))


def _without_bystanders(
    hits: dict[str, list[_Hit]], log: Log, sightings: dict[Phrase, list[Match]]
) -> dict[str, list[_Hit]]:
    """A remark is only a guess if the program went on, and died of something else."""
    from engine.problems.key_line import is_cut_off, last_exception, last_failure

    card_ran = parse_phrase(_CARD_RAN) in sightings
    errors = {
        name
        for name in hits
        for hit in hits[name]
        if not hit.is_remark and hit.doubt < _GUESS and not signs()[name].is_last_resort
    }

    def is_bystander(problem: str, found: list[_Hit]) -> bool:
        if not all(hit.is_remark for hit in found):
            return False
        own = signs()[problem]
        death = (last_failure if own.is_survivable else last_exception)(log.text)
        if not death or max(log.lines(*found[-1].span)).number >= death.number:
            return False
        if own.dies_of:
            return not any(phrase in sightings for phrase in own.dies_of)
        has_led_on = not errors.isdisjoint(own.leads_to)
        if has_led_on and not own.is_survivable:
            return False
        if own.is_survivable and (card_ran or (errors and not has_led_on)):
            return True
        if is_cut_off(death) and any(_is_logged(h.span, log) and not h.is_warning for h in found):
            return False
        return not _ABOUT_THE_CARD.search(_NAMES.sub("", death.text))

    return {
        name: [hit._replace(doubt=_GUESS) for hit in found] if is_bystander(name, found) else found
        for name, found in hits.items()
    }


def _cause(problem: str, hits: list[_Hit], log: Log) -> Cause:
    lines: dict[int, str] = {}
    matches = 0
    for hit in hits:
        new = {number: line for number, line in log.lines(*hit.span) if number not in lines}
        if matches < MOST_MATCHES and not set(new.values()) <= set(lines.values()):
            lines |= new
            matches += 1
    numbers, texts = zip(*sorted(lines.items()), strict=True)
    words = finding(problem)
    return Cause(problem, words.message, words.fix, texts, numbers, _CONFIDENCES[hits[0].doubt])
