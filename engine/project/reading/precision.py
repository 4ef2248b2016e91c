"""Where PyTorch code, or its settings, leave no choice but bfloat16 or FlashAttention."""

import re
from collections.abc import Iterator
from itertools import islice

from engine.model.project import Need
from engine.project.demands import AUTOCAST, BFLOAT16, FLASH, IMPORT
from engine.project.reading.conditions import is_conditional, is_idle, owner_of
from engine.project.reading.imports import is_main
from engine.project.reading.tree import Tree, base, line_at, parent

_IN_CODE = re.compile(
    r"(?m)^[^#\n]*?(?:(?:dtype ?= ?|\.to\((?:[\w.]+, ?)?)torch\.bfloat16\b|\.bfloat16\(\)"
    r"""|(?<=[ (])(?:mixed_)?precision=["']bf16"""
    r"""|attn_implementation=["']flash_attention_2|use_flash_attention_2=True).*"""
    r"(?:(?<=,)\n.*enabled.*)?"
)
_ASSERTS_FLASH = re.compile(r"(?m)^ +assert FLASH\w*AVAILABLE\b")
_A_CHOICE = re.compile(r"\b(if|else|def|cpu)\b|enabled ?= ?(?!True)|^\s*>>>")
_OTHER_ARGUMENT = re.compile(r"\b\w+=(?![^,()]*flash)[^,()]* if [^,()]*")
_ASKS_THE_CARD = re.compile(r"bf16_(gpu_)?(supported|available)|get_device_capability")
_SETTINGS = re.compile(r"\.$|(conf|cfg|script|arg|option|recipe)\w*(/|$)", re.IGNORECASE)
_SETTING = re.compile(
    r"""(?im)^[^#\n]*?(?<![\w.])([\w.]*(?:precision|dtype|bf16))(?:: *|=| +)["']?"""
    r"(?:\$\{\w+:-)?(\w+)"
)
_MOST_SETTINGS, _MOST_USES = 200, 20


def of_precision(tree: Tree, texts: dict[str, str]) -> Iterator[Need]:
    """`texts` are the main files. Each kind of need is told once."""
    using = {file: text for file, text in texts.items() if _mentions(text) and not _is_a_tool(file)}
    found = list(_in_code({f: t for f, t in using.items() if not _ASKS_THE_CARD.search(t)}, texts))
    found += _asserted(texts)
    if (settings := list(_in_settings(tree))) and not any(
        map(_ASKS_THE_CARD.search, texts.values())
    ):
        found += settings
    yield from {each.what: each for each in reversed(found)}.values()


def _is_a_tool(file: str) -> bool:
    return base(parent(file)) in ("scripts", "tools") and not is_main(file)


def _mentions(text: str) -> bool:
    return "bfloat16" in text or "bf16" in text or "flash_attention_2" in text


def _in_code(using: dict[str, str], texts: dict[str, str]) -> Iterator[Need]:
    for file, text in using.items():
        for use in islice(_IN_CODE.finditer(text), _MOST_USES):
            if not (_is_a_choice(use) or is_idle(file, use, texts)):
                kind = AUTOCAST if re.search("autocast|precision=", use[0]) else BFLOAT16
                kind = IMPORT + FLASH if "flash_attention_2" in use[0] else kind
                yield Need(kind, "", file, line_at(text, use.start()))


def _asserted(texts: dict[str, str]) -> Iterator[Need]:
    """A function that insists on FlashAttention, as Wan's does, and that another file calls."""
    for file, text in texts.items():
        if "assert FLASH" in text and (use := _ASSERTS_FLASH.search(text)):
            call = re.compile(rf"(?m)^[^#\n]*?(?<![\w.])(?<!def ){(name := owner_of(use))}\(")
            calls = (
                c for f, t in texts.items() if f != file and name in t for c in call.finditer(t)
            )
            if name and not all(map(is_conditional, islice(calls, _MOST_USES))):
                yield Need(IMPORT + FLASH, "", file, line_at(text, use.start()))


def _is_a_choice(use: re.Match[str]) -> bool:
    own = _OTHER_ARGUMENT.sub("", use[0]) if "flash_attention_2" in use[0] else use[0]
    return bool(_A_CHOICE.search(own)) or is_conditional(use)


def _in_settings(tree: Tree) -> Iterator[Need]:
    """A setting that is bfloat16 in every file that has it."""
    folders = filter(_SETTINGS.match, tree.folders)
    listed = (file for each in folders for file in tree.named(each, r".*\.(ya?ml|sh)"))
    texts = {file: tree.code(file) for file in islice(listed, _MOST_SETTINGS)}
    if not any(map(_mentions, texts.values())):
        return
    fixed, free = dict[str, Need](), set[str]()
    for file, text in texts.items():
        for found in _SETTING.finditer(text):
            key, value = found[1].lower().rpartition(".")[2], found[2].lower()
            if value in ("bf16", "bfloat16") or (key.endswith("bf16") and value == "true"):
                kind = BFLOAT16 if key.endswith("dtype") else AUTOCAST
                fixed.setdefault(key, Need(kind, "", file, line_at(text, found.start())))
            else:
                free.add(key)
    yield from (need for key, need in fixed.items() if key not in free)
