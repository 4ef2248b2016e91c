"""The line of a log that matters most, where no known problem points to one."""

import re

from engine.problems.log import LONGEST_QUOTE, Line

_END = 1 << 18  # characters that are looked at: what stopped the work is near the end

_EXCEPTION = re.compile(
    r"(?:^|[\s\]:|│])[\w.]{0,120}(?:Error|Exception)(?:: ?\S|:? *$)"
    r"|^(?:[a-z_]\w{0,30}\.){1,6}[A-Z][a-z]\w{0,60}: |^(?:KeyboardInterrupt|StopIteration)$"
    r"|Exception (?:during processing ?!!!|Message:)"  # ComfyUI's
)
_CMAKE_ERROR = re.compile("CMake Error")
_BAD_COMMAND = re.compile(
    r"\.py: error: |can't open file|command not found|is not recognized as|不是内部或外部命令"
)
_TRACEBACK = re.compile(r"Traceback \(most recent call last\)")
_COMPILER = re.compile(
    r"[\d)] ?: (?:fatal |catastrophic )?(?:error|错误)\b|\berror [A-Z]{1,3}\d{4}\b"
    r"|undefined reference|\b(?:nvcc|ptxas|nvlink) (?:fatal|error)|\bld: cannot"
    r"|CMake Error|Check failed"
)
_ERROR = re.compile(r"(?i)\b(?:error|fatal|critical)\]? ?[:!\]]|(?-i:\bERROR\b|^Error )|错误")
_COMPLAINT = re.compile(
    r"(?i)\b(?:error|failed|failure|cannot|could not|unable to|not found|not recognized"
    r"|no such file|denied|segmentation fault|killed|aborted|illegal instruction)\b"
    r"|失败|无法|找不到"
)
# These only pass on that something below them failed.
_RELAY = re.compile(
    r"subprocess-exited-with-error|CalledProcessError|Error compiling objects|ChildFailedError"
    r"|Error building extension|originates from a subprocess|ld returned|MSB3721|MSB8066"
    r"|make(?:\[\d+\])?: \*\*\*.* Error \d|command .* failed with exit|Failed (?:to )?build"
)
_NOTICE = re.compile(r"(?i)\bwarn|Warning\b|警告|(?-i:\bINFO\b|(?:^|: )[IW](?:\d{4})? )|^\s*raise ")


def key_line(text: str) -> Line | None:
    """A compiler's first error, else the last exception, else the first or last complaint."""
    lines = [line for line in _end_of(text) if not _NOTICE.search(line.text[:200])]
    telling = [line for line in lines if not _RELAY.search(line.text)]
    searches = (
        (_COMPILER, telling),
        (_EXCEPTION, telling[::-1]),
        (_ERROR, telling),
        (_COMPLAINT, telling[::-1]),
        (_RELAY, lines),
    )
    return next((line for kind, pool in searches for line in pool if kind.search(line.text)), None)


def last_exception(text: str) -> Line | None:
    return _last(_EXCEPTION, _end_of(text), 1)


def last_failure(text: str) -> Line | None:
    """The last exception, else CMake's error, a mistyped command, or a cut-off traceback."""
    lines = _end_of(text)
    kinds = ((_EXCEPTION, 1), (_CMAKE_ERROR, 4), (_BAD_COMMAND, 1), (_TRACEBACK, 100))
    return next(filter(None, (_last(kind, lines, length) for kind, length in kinds)), None)


def is_cut_off(failure: Line) -> bool:
    """A traceback that ends before it names its error."""
    return bool(_TRACEBACK.search(failure.text[:200])) and not _EXCEPTION.search(failure.text)


def _last(kind: re.Pattern[str], lines: list[Line], length: int) -> Line | None:
    """As one line: that many, from the last one of this kind. A relay is the last resort."""
    places = [
        at
        for at, (_number, line) in enumerate(lines)
        if kind.search(line) and not _NOTICE.search(line[:200])
    ]
    if not places:
        return None
    at = max(places, key=lambda at: (not _RELAY.search(lines[at].text), at))
    return Line(lines[at].number, " ".join(each.text for each in lines[at : at + length]))


def _end_of(text: str) -> list[Line]:
    start = max(len(text) - _END, 0)
    lines = enumerate(text[start:].split("\n"), text.count("\n", 0, start) + 1)
    shown = ((number, line.strip().rpartition("\r")[2]) for number, line in lines)
    return [Line(number, line[:LONGEST_QUOTE]) for number, line in shown if line]
