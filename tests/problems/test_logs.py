"""Every labelled log, as it is and as consoles and editors would have saved it."""

import io
import json
import textwrap
import tomllib
from pathlib import Path

import pytest

from engine.problems.diagnosis import diagnose, findings
from engine.problems.log import Log
from engine.problems.log_file import read_stream
from engine.problems.search import search
from engine.problems.signs import signs
from engine.problems.wrappers import unwrapped

LOGS = [
    log
    for path in sorted((Path(__file__).parent / "logs").glob("*.toml"))
    for log in tomllib.loads(path.read_text(encoding="utf-8"))["log"]
]
ONE_OF_EACH = list({log["problem"]: log for log in reversed(LOGS)}.values())
SAMPLES = tomllib.loads((Path(__file__).parent / "logs/samples.toml").read_text("utf-8"))["log"]
NOT_ASCII = [log for log in LOGS if not log["text"].isascii()]


def root_cause(text):
    causes = diagnose(text)
    return causes[0].problem if causes else "none"


def answers(log):
    return (log["problem"], *log.get("also_right", ()))


def misses(logs, change):
    given = ((log, root_cause(change(log["text"]))) for log in logs)
    return [
        (log["source"], log["problem"], said) for log, said in given if said not in answers(log)
    ]


def each_line(change):
    return lambda text: "\n".join(map(change, text.splitlines()))


def cut(line, width):
    return "\n".join(line[start : start + width].rstrip() for start in range(0, len(line), width))


SHAPES = {
    "cut by a console": each_line(lambda line: cut(line, 37)),
    "wrapped and indented": each_line(lambda line: textwrap.fill(line, 50, subsequent_indent="  ")),
    "wrapped, then numbered by MSBuild": each_line(
        lambda line: textwrap.indent(textwrap.fill(line, 50), "12>  ")
    ),
    "coloured": lambda text: text.replace(" ", "\x1b[0m \x1b[01;31m\x1b[K"),
    "on one line": lambda text: text.replace("\n", " "),
}


def test_each_log_gets_its_root_cause():
    assert misses(LOGS, str) == []


def test_an_error_that_tells_no_reason_gets_only_guesses():
    vague = [log for log in LOGS if "guess" in log]
    guessed = ((log, [each.problem for each in findings(Log(log["text"]))]) for log in vague)
    assert (
        vague and [(log["source"], said) for log, said in guessed if log["guess"] not in said] == []
    )


@pytest.mark.parametrize("shape", SHAPES)
def test_the_shape_of_the_lines_does_not_matter(shape):
    assert misses(ONE_OF_EACH, SHAPES[shape]) == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
def test_the_encoding_does_not_matter(encoding):
    def saved(text):
        return read_stream(io.BytesIO(text.replace("\n", "\r\n").encode(encoding)), "log")

    assert misses(NOT_ASCII, saved) == []


def notebook(text):
    """With code and notes that name other problems, and a coloured traceback."""
    error = {
        "output_type": "error",
        "ename": "Error",
        "evalue": "",
        "traceback": [line.replace(" ", "\x1b[0m \x1b[0;31m") for line in text.splitlines()],
    }
    cells = [
        {"cell_type": "markdown", "source": ["On CUDA out of memory, lower the batch size"]},
        {"cell_type": "code", "source": ["# no kernel image"], "outputs": [error]},
    ]
    return json.dumps({"cells": cells, "nbformat": 4}, indent=1)


def docker(text):
    """Docker escapes < and >, and cuts a long line into several records."""
    pieces = (text[start : start + 50] for start in range(0, len(text), 50))
    records = (json.dumps({"log": each, "stream": "stderr", "time": "2026"}) for each in pieces)
    return "\n".join(records).replace("<", "\\u003c").replace(">", "\\u003e") + '\n{"log":"cut o'


@pytest.mark.parametrize("wrap", [notebook, docker])
def test_a_notebook_and_a_docker_log_give_the_cause_of_their_text(wrap):
    assert misses(SAMPLES, lambda text: unwrapped(wrap(text))) == []


@pytest.mark.parametrize("powershell_first", [True, False])
@pytest.mark.parametrize("line_end", ["\r\n", "\n"])
def test_a_log_that_powershell_and_cmd_both_wrote_keeps_its_english(powershell_first, line_end):
    def appended(text):
        lines = text.replace("\n", line_end).splitlines(keepends=True)
        first, second = "".join(lines[: len(lines) // 2]), "".join(lines[len(lines) // 2 :])
        kinds = ("utf-16", "gbk") if powershell_first else ("gbk", "utf-16-le")
        content = first.encode(kinds[0], "replace") + second.encode(kinds[1], "replace")
        return read_stream(io.BytesIO(content), "log")

    assert misses([log for log in SAMPLES if log["text"].isascii()], appended) == []


def test_each_pattern_has_a_log_that_shows_it():
    def folded(problem):
        texts = (log["text"] for log in LOGS if problem in (None, *answers(log)))
        return Log("\n".join(texts)).folded

    unsupported = []
    for is_guess, problem in [(True, None), *((False, each) for each in signs())]:
        patterns = [
            pattern
            for name, each in signs().items()
            for pattern in each.patterns
            if problem in (name, None) and (pattern.confidence == "guess") == is_guess
        ]
        found = search(folded(problem), [pattern.phrase for pattern in patterns])
        unsupported += [pattern.text for pattern in patterns if pattern.phrase not in found]
    assert unsupported == []
