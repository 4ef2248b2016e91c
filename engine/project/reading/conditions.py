"""Whether a line of the project's code runs, as far as its text tells."""

import re
from itertools import islice

from engine.project.reading.imports import is_main

_CONDITION = re.compile(r"(if(?! __name__)|elif|else|try|except|case)\b")
_MOST_CALLS, _MOST_DEPTH = 5, 3


def is_idle(file: str, use: re.Match[str], texts: dict[str, str]) -> bool:
    """In a function or class that nothing names."""
    owner = owner_of(use)
    if owner in ("__name__", "main"):  # a module's trial of itself
        return not is_main(file)
    if not owner:
        return False
    named = re.compile(rf"\b{owner}\b(?!\.apply)")
    return sum(len(named.findall(text)) for text in texts.values() if owner in text) < 2


def is_conditional(use: re.Match[str]) -> bool:
    """In a condition, a try block or a docstring, or an argument's default.

    The match starts where its line does.
    """
    above, depth = use.string[: use.start()], len(use[0]) - len(use[0].lstrip())
    if above.count('"""') % 2:
        return True
    for line in reversed(above.split("\n")):
        code = line.lstrip()
        if code[:1] not in ("", "#", ")") and len(line) - len(code) < depth:
            if _CONDITION.match(code):
                return True
            if code.startswith("def "):
                return line.rstrip().endswith(("(", ",")) and use[0].rstrip().endswith(",")
            depth = len(line) - len(code)
    return False


def always_runs(file: str, use: re.Match[str], texts: dict[str, str], depth: int = 0) -> bool:
    """A main script gets there through no condition, and past no `return`."""
    body = use.string[: use.start()].rpartition("def ")[2] if use[0][0].isspace() else ""
    owner = owner_of(use)
    if is_conditional(use) or (owner != "__name__" and re.search(r"(?m)^\s+return\b", body)):
        return False
    if owner in ("", "__name__"):
        return is_main(file) or not owner
    call = re.compile(rf"(?m)^(?!\s*(?:def|class) )[^#\n]*?(?:\b{owner}\(|spawn\(\s*{owner}\b)")
    calls = (
        (f, found) for f, text in texts.items() if owner in text for found in call.finditer(text)
    )
    return depth < _MOST_DEPTH and any(
        always_runs(*each, texts, depth + 1) for each in islice(calls, _MOST_CALLS)
    )


def owner_of(use: re.Match[str]) -> str:
    """The function, class or `if __name__` at the top of the module that holds it."""
    above = re.findall(r"(?m)^(?:(?:def|class|if(?= __name__)) (\w+)|\w)", use.string[: use.end()])
    return str(above[-1]) if above else ""
