"""Sentences such as "tested with PyTorch 1.7.1 and CUDA 11.0", in English and Chinese."""

import re
from dataclasses import replace
from urllib.parse import unquote

from engine.project.reading import names, versions
from engine.project.reading.claims import Claims, Place, Rank, Use

_PLAUSIBLE = {
    "python": r"(2\.7|3\.\d\d?)(\.\d+)?",
    "cuda": r"([7-9]|1\d)(\.\d(\.\d+)?)?",
    "torch": r"[012]\.\d\d?(\.\d)?|[12]",
    "tensorflow": r"[012]\.\d\d?(\.\d)?|[12]",
    "torchvision": r"0\.\d\d?(\.\d)?",
    "jax": r"0\.\d\d?(\.\d+)?",
}
_NUMBER = r"v?\d+(?:\.\d+){0,2}(?:\.[x*])?"
_MENTION = re.compile(
    r"(?<![a-z/_-])(?P<name>python|py-?torch|torchvision|torch|tensorflow(?:-gpu)?|tf|jax|cuda)"
    r"(?:[ -]?(?:toolkit|sdk))?(?:[\s:：(（|,]|versions?|版本[为是]?|is|of|should be|must be){0,8}"
    r"(?P<operator>>=|<=|==|[=><≥≤]|at least|不低于|大于等于)?\s*"
    rf"(?P<version>{_NUMBER})(?![\d.]*\d|[a-z%])(?P<build> ?\+ ?cu\d+)?"
    rf"(?:\s*(?:-|–|~|to|至|到)\s*(?P<top>{_NUMBER})"
    rf"|(?P<others>(?:\s*(?:[,/~或、]|or|and)\s*v?\d+[.,]\d+(?:\.\d+)?)+))?"
    r"(?P<later>\+(?! ?cu)|[\s(（,]*(?:(?:or|and) (?:later|newer|higher|above|greater|up)"
    r"|[及或]?以上|或更[高新]))?"
)
_TELLS = re.compile(
    r"test|requir|\buse[ds]?\b|using|develop|implement|based on|built|environment|depend|\brun"
    r"|train|experiment|need|recommend|written|code is in\b"
    r"|测试|环境|依赖|要求|需要|使用|基于|版本"
)
_DOUBTS = re.compile(
    r"\bnot\b|n't|\bissues?\b|\bbugs?\b|error|fail|\bif\b|example|e\.g\b|deprecat|no longer"
    r"|\balso\b|不支持|不兼容|如果|例如|报错"
)
_REFUSES = re.compile(r"(is|are) (not|un|also)|(not|n't) work|has (a )?bug")
_ITEM = re.compile(
    r"\s*(?:[-*+]|\d+\.)?\s*([a-z][\w.-]*)\s*\(?(?:(>=|==|=|≥|)\s*v?(\d+\.[\d.]*\d))?\)?"
)
_RANGE = re.compile(r"[\s*+-]*([a-z][\w.-]*) ?((?:>=? ?[\d.]+, ?)?<=? ?[\d.]+)")
_BADGE = re.compile(r"shields\.io/badge/-?([A-Za-z]+)[-_]([^-\s]{1,40})-")
_PIN = re.compile(r"(?<![\w./-])([a-z][\w-]{0,40})==(\d+\.[\d.]{0,20}\d)")


def read_pins(claims: Claims, place: Place, line: str) -> None:
    """In the middle of a sentence, as in "This repo is based on timm==0.3.2"."""
    line = re.sub(r"https?://[^\s)]+", "", line) if "==" in line else ""
    for found in _PIN.finditer(line):
        name = names.corrected(found[1])
        is_said = any(each.asked.name == name and each.asked.wants for each in claims.found)
        if names.is_known(name) and not (name in _PLAUSIBLE or is_said or _DOUBTS.search(line)):
            hint = replace(place, rank=Rank.REMARK, use=Use.VERSION_ONLY, is_hint=True)
            claims.add(hint, name, versions.valid(f"=={found[2]}") or "")


def read_badges(claims: Claims, place: Place, line: str) -> None:
    for name, version in _BADGE.findall(line):
        read_sentences(claims, place, unquote(f"{name} {version}"), is_about_installing=False)


def read_sentences(claims: Claims, place: Place, line: str, *, is_about_installing: bool) -> None:
    if "[ ]" in line:  # a to-do
        return
    line = re.sub(
        r"\]\([^()]*\)|<?https?://\S+|</?[a-z][^<>]*>|[`*_\[\]{}$]{1,3}", _kept, line.lower()
    )
    if is_about_installing and _read_item(claims, place, line):
        return
    is_item = len(line) < 60 and bool(_MENTION.match(line.lstrip("!-+|• \t0123456789.")))
    if not (is_about_installing or is_item or _TELLS.search(line)):
        return
    # "Install python -- this repository is tested with 3.6, 3.7"
    line = re.sub(
        r"\b(python|pytorch|tensorflow)\b[^.\d]{1,60}tested (with|on) (?=\d)", r"\1 ", line
    )
    # "Install pytorch first. The tested versions are 1.13.1+cu117 and ..."
    line = re.sub(r"\b(pytorch|torch)\b\D{1,60}?(?=[12]\.\d+\.\d\+cu)", r"\1 ", line)
    for sentence in re.split(r"\.\s|[。;；]|\bbut\b|但", line):
        doubt = _DOUBTS.search(sentence)
        if _REFUSES.search(sentence):
            continue
        for mention in _MENTION.finditer(sentence, 0, doubt.start() if doubt else len(sentence)):
            _read_mention(claims, place, mention)


def _kept(markup: re.Match[str]) -> str:
    """An underscore within a name is no emphasis."""
    around = markup.string[max(markup.start() - 1, 0) : markup.end() + 1]
    return "_" if re.fullmatch(r"[a-z\d]_[a-z\d]", around) else ""


def _read_item(claims: Claims, place: Place, line: str) -> bool:
    """Of a list of packages, such as "- numpy 1.19"."""
    line = line.replace("'", "").replace('"', "").rstrip()
    ranged = _RANGE.fullmatch(line) if len(line) < 80 else None
    if ranged and names.is_known(name := names.corrected(ranged[1])) and name not in _PLAUSIBLE:
        claims.add(replace(place, use=Use.IF_IMPORTED), name, versions.valid(ranged[2]) or "")
        return True
    item = _ITEM.fullmatch(line) if len(line) < 80 else None
    name = names.corrected(item[1]) if item else ""
    # In pip's own spelling, it is as good as a line of requirements.txt.
    if not item or name in _PLAUSIBLE or not (names.is_known(name) or item[2] == "=="):
        return False
    is_floor = item[2] in (">=", "≥")
    wants = (f">={item[3]}" if is_floor else versions.series(item[3])) if item[3] else ""
    where = replace(place, use=Use.IF_IMPORTED, is_hint=not is_floor)
    claims.add(where, name, versions.valid(wants) or "")
    return True


def _read_mention(claims: Claims, place: Place, mention: re.Match[str]) -> None:
    name = {"tf": "tensorflow", "py-torch": "torch"}.get(mention["name"], mention["name"])
    name = names.corrected(name)
    version, operator = _number(mention["version"]), mention["operator"] or "="
    others = re.findall(r"[\d.]+", mention["others"] or "")
    if not re.fullmatch(_PLAUSIBLE[name], version):
        return
    others = [e for e in others if re.fullmatch(_PLAUSIBLE[name], e) and not mention["build"]]
    if name == "cuda":
        version = ".".join(version.split(".")[:2])
    hint = replace(place, is_hint=True)
    if operator in ("<", "<=", "≤"):
        claims.add(place, name, f"<{version}" if operator == "<" else f"<={version}.99")
    elif mention["later"] or operator not in ("=", "=="):
        claims.add(place, name, f">={version}")
    elif mention["top"] and re.fullmatch(_PLAUSIBLE[name], top := _number(mention["top"])):
        claims.add(hint, name, versions.series(top))
    else:  # of several that were tested, the last is the newest
        claims.add(hint, name, versions.series(others[-1] if others else version))
    versions.read_build(claims, hint, mention["build"] or "")


def _number(text: str) -> str:
    return text.removeprefix("v").rstrip(".x*")
