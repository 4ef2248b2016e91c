"""A README or an installation page: its commands, and its sentences about versions."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise

from engine.project.reading import prose
from engine.project.reading.claims import Claims, Place, Rank, Use
from engine.project.reading.commands import Shell

_ABOUT_INSTALLING = re.compile(
    r"instal|environment|\benvs?\b|requirement|requisite|dependenc|安装|环境|依赖|要求",
    re.IGNORECASE,
)
_ABOUT_USING = re.compile(r"data|download|evaluat|demo|visuali|数据|下载|评估", re.IGNORECASE)
_ABOUT_STARTING = re.compile(r"set[ -]?up|start|prepar|build|compil|配置|准备|开始", re.IGNORECASE)
_BESIDE_THE_POINT = re.compile(
    r"optional|troubleshoot|faq|issues|contribut|develop(ment|er|ing)|news|updates?\b|change ?log"
    r"|what's new|colab|viewer|acknowledg|可选|常见问题|更新|贡献"
    # Unless it is for ours too, as "Linux and macOS" is.
    r"|^(?!.*(linux|ubuntu|windows|nvidia)).*"
    r"(\bmac(\b| ?os)|\bm1\b|apple silicon|\bamd\b|rocm|\btpus?\b|cpu[ -]only)",
    re.IGNORECASE | re.ASCII,
)
_WITHDRAWN = re.compile(
    r"^(?=.*(deprecated|obsolete|outdated|弃用|废弃|过时))"
    r".*(instal|set ?up|conda|environment|安装|环境)",
    re.IGNORECASE,
)
_OPTIONAL = re.compile(r"optional|if you (want|wish|need|would|plan)|可选|如果需要", re.IGNORECASE)
_OPTIONAL_STEP = re.compile(r"[\W\d_]*(optional|可选)", re.IGNORECASE)
_EXAMPLE = re.compile(r"for example|\be\.g\.|例如|比如", re.IGNORECASE)
_BRACKETED_COMMAND = re.compile(r"[(（][^()（）`]*`[^()（）]*[)）]")  # is its own example
_COMMAND = re.compile(r"(pip3?|conda|mamba) (install|create)")
_PROMPT = re.compile(r"^\s*(?:[-*+] |\d+\. |> )?(?:\([\w-]+\) ?)?(?:\S*\$ |[$!%]|>+ )?\s*")
_QUOTED = re.compile(r"^ {0,3}> ?(?![=>])")
_MOST_LENGTH = 4000


@dataclass(frozen=True)
class _Line:
    number: int
    text: str
    is_code: bool
    is_fenced: bool
    headings: tuple[str, ...]
    is_hidden: bool = False  # in an HTML comment


def read_page(claims: Claims, file: str, *, is_about_installing: bool) -> None:
    if not claims.is_new(file):
        return
    shell, remark, above, is_comment = Shell(claims), "", "", False
    withdrawn = Shell(Claims(claims.tree))
    for line in _lines(claims.tree.lines(file)):
        if line.is_hidden or any(map(_WITHDRAWN.search, line.headings)):
            _read_commands(withdrawn, Place(file, line.number, Rank.COMMAND), line)
            continue
        # "Optional:" and "For example," hold for the commands that follow, up to the next remark.
        follows_comment, is_comment = is_comment, line.is_code and line.text.lstrip()[:1] == "#"
        if is_comment and follows_comment:
            remark = remark[:_MOST_LENGTH] + line.text
        elif not line.is_code or is_comment or _EXAMPLE.search(line.text):
            remark = line.text
        above = above if line.is_code else line.text  # a comment in the block does not end it
        is_aside, is_install = _subject(line.headings, is_about_installing)
        is_optional = _OPTIONAL.search(remark + line.text) or _OPTIONAL_STEP.match(above)
        is_example = bool(_EXAMPLE.search(_BRACKETED_COMMAND.sub("", remark)))
        place = Place(file, line.number, Rank.COMMAND)
        if is_aside:
            place = Place(file, line.number, Rank.INFERRED, Use.VERSION_ONLY, is_hint=True)
        elif (line.headings and not is_install) or is_optional:
            place = replace(place, use=Use.IF_NEEDED, is_hint=True)
        elif is_example:  # its packages are meant, and its versions are one choice of many
            place = replace(place, rank=Rank.REMARK, is_hint=True)
        _read_commands(shell, place, line)
        if not (is_aside or (is_example and line.is_code)):
            rank = Rank.PROSE if is_install or "test" in line.text else Rank.REMARK
            where = Place(file, line.number, rank, Use.VERSION_ONLY)
            before = _COMMAND.split(line.text, 1)[0]
            prose.read_sentences(claims, where, before, is_about_installing=is_install)
        prose.read_badges(
            claims, Place(file, line.number, Rank.REMARK, Use.VERSION_ONLY), line.text
        )
        prose.read_pins(claims, place, "" if is_aside or is_optional or line.is_code else line.text)
    claims.retired.update(withdrawn.claims.files)


def _read_commands(shell: Shell, place: Place, line: _Line) -> None:
    spans = [] if line.is_fenced else re.findall(r"`+([^`]+)`+|<code>([^<]*)<", line.text)
    for command in ["".join(span) for span in spans] or [line.text]:
        shell.read(place, _PROMPT.sub("", command))


@lru_cache(64)
def _subject(headings: tuple[str, ...], is_about_installing: bool) -> tuple[bool, bool]:
    """Whether a section is beside the point, and whether it says how to install."""
    if any(map(_BESIDE_THE_POINT.search, headings)):
        return True, False
    for heading in reversed(headings):
        if _ABOUT_INSTALLING.search(heading):
            return False, True
        if _ABOUT_USING.search(heading):
            return False, False
    return False, is_about_installing or any(map(_ABOUT_STARTING.search, headings))


def _lines(lines: list[tuple[int, str]]) -> Iterator[_Line]:
    headings: dict[int, str] = {}
    is_fenced, is_first, is_hidden = False, True, False
    for (number, line), (following, below) in pairwise([*lines, (0, "")]):
        if is_hidden or (not is_fenced and line.lstrip().startswith("<!--")):
            hidden, end, line = line.replace("<!--", "").partition("-->")
            is_hidden = not end
            yield _Line(number, hidden[:_MOST_LENGTH], True, False, (), is_hidden=True)
            if not line:
                continue
        line = _QUOTED.sub("", line)
        if line.lstrip().startswith(("```", "~~~ ")) and line.count("```") < 2:
            is_fenced = not is_fenced
            continue
        if len(line) > _MOST_LENGTH:
            continue
        if not is_fenced and (heading := _heading(line, below if following == number + 1 else "")):
            level, title = heading
            headings = {at: each for at, each in headings.items() if at < level}
            # The title names the project, whatever words it has.
            if not is_first or level > 1 or len(title) < 16:
                headings[level] = title
            is_first = False
        is_code = is_fenced or line.startswith(("    ", "\t"))
        line = line if is_fenced else html.unescape(line)
        yield _Line(number, line, is_code, is_fenced, (*headings.values(),))


def _heading(line: str, below: str) -> tuple[int, str] | None:
    if marked := re.match(r"(#{1,6})(.*)", line):
        return len(marked[1]), marked[2]
    if tagged := re.search(r"<(?:h([1-6])|summary)\b[^>]*>(.*)", line):
        return int(tagged[1] or 7), tagged[2]
    if underlined := re.fullmatch(r"([=~^-])\1{2,}", below):
        return "=-~^".index(underlined[1]) + 1, line
    return (8, line) if re.fullmatch(r"\*\*[^*]{1,40}\*\*:?", line) else None
