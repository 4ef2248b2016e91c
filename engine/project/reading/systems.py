"""What a project's main code uses that Windows lacks."""

import re
from collections.abc import Iterator
from itertools import islice

from engine.model.project import Need
from engine.project.demands import LONG, NCCL, UNIX
from engine.project.reading import native
from engine.project.reading.conditions import always_runs
from engine.project.reading.imports import Imports, is_main
from engine.project.reading.tree import base, line_at

_NCCL = re.compile(
    r"""(?m)^[^#\n]*?\binit_process_group\(\s*(?:backend ?= ?)?["']nccl["'](?! if\b)"""
)
_FOR_SEVERAL = re.compile(r"multi|dist|ddp")
_LONG = re.compile(r"\bdata(?:_ptr)?<long>")
_MOST_USES = 5


def of_unix(imports: Imports, texts: dict[str, str], sources: native.Sources) -> Iterator[Need]:
    """`texts` are the main files."""
    for module, place in imports.of_unix.items():
        if place.file in texts:
            yield Need(UNIX + module, "", place.file, place.line)
    scripts = set(filter(is_main, texts))
    for_several = {file for file in scripts if _FOR_SEVERAL.search(base(file))}
    spare = for_several if scripts - for_several else set()  # beside a script for one card
    starts = (
        Need(NCCL, "", file, line_at(text, use.start()))
        for file, text in texts.items()
        if "nccl" in text and file not in spare
        for use in islice(_NCCL.finditer(text), _MOST_USES)
        if always_runs(file, use, texts)
    )
    yield from islice(starts, 1)
    longs = (
        Need(LONG, "", file, line_at(text, use.start()))
        for package in sources.values()
        for file, text in package.items()
        if (use := _LONG.search(text))
    )
    yield from islice(longs, 1)
