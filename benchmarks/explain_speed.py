"""The time and memory of `gpuready explain`, on one line and on large logs. For Linux.

The peer is the plain way to do the job: one regular expression for each sign. It is given only the
sign's first words, and only the first megabyte, so its time is scaled up and flatters it.
Run: python benchmarks/explain_speed.py [ANOTHER CHECKOUT, to measure beside this one]
"""

import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

from engine.problems.signs import signs  # noqa: E402

MEGABYTE = 10**6
SIZE = 50
ERROR = "nvcc fatal   : Unsupported gpu architecture 'compute_20'\n"
LINES = {
    "unknown": "KeyError: 'label'",
    "known": "RuntimeError: CUDA out of memory.",
    "with survey and planner": "AssertionError: Torch not compiled with CUDA enabled",
}
TIMER = """import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:])
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss)"""


def phrases() -> list[list[list[bytes]]]:
    """The words of each part of each pattern."""
    patterns = (pattern for each in signs().values() for pattern in each.patterns)
    return [[sorted(part.words) for part in pattern.phrase.parts] for pattern in patterns]


def near_matches(chance: random.Random) -> str:
    """Every sign's words, each time with the last letter wrong."""
    spellings = phrases()
    picks = (map(chance.choice, chance.choice(spellings)) for _ in range(40_000))
    return "".join(b" ".join(words).decode(errors="ignore")[:-1] + "~\n" for words in picks)


def logs() -> Iterator[tuple[str, str, str]]:
    """Each kind's name, the text that is repeated to fill it, and its encoding."""
    line = "{0}>[{0}/9000] Building CUDA object src/caffe/layers/conv_{0}.cu.o -I/usr/local/cuda\n"
    build = "".join(map(line.format, range(9000)))
    chinese = build.replace("Building", "正在生成项目，请稍候")
    yield "build log", build, "utf-8"
    yield "build log, GBK", chinese, "gbk"
    yield "build log, UTF-16", chinese, "utf-16-le"
    yield "one line", build.replace("\n", " "), "utf-8"
    yield "empty lines", "\n" * 1000, "utf-8"
    yield "one near-match", "C1083 could not load ", "utf-8"
    yield "all near-matches", near_matches(random.Random(0)), "utf-8"
    yield "the error, repeated", ERROR, "utf-8"


def measure(content: bytes, checkout: Path) -> tuple[float, float, float]:
    """Seconds, CPU seconds and peak megabytes. TIMER starts it, as a child inherits our peak."""
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "log.txt"
        log.write_bytes(content)
        command = [sys.executable, "-m", "wizard", "explain", "--json", str(log)]
        environment = {**os.environ, "PYTHONPATH": str(checkout)}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed program has its bytecode
        answer = subprocess.check_output(
            [sys.executable, "-c", TIMER, *command], cwd=checkout, env=environment
        )
        assert b'"causes"' in answer
        assert ERROR.encode() not in content or b"unsupported-gpu-architecture" in answer
        seconds, cpu, kilobytes = answer.split()[-3:]
        return float(seconds), float(cpu), int(kilobytes) / 1000


def row(name: str, content: bytes, checkouts: list[Path], runs: int) -> None:
    rounds = [[measure(content, each) for each in checkouts] for _run in range(runs)]
    best = (map(min, zip(*each, strict=True)) for each in zip(*rounds, strict=True))
    print(f"{name:34}" + "".join("{:9.2f} s {:5.2f} CPU {:4.0f} MB".format(*each) for each in best))


def peer_seconds_per_megabyte(text: str) -> float:
    sample = (text * (MEGABYTE // len(text) + 1))[:MEGABYTE].lower().encode()
    patterns = [re.compile(b"|".join(map(re.escape, parts[0]))) for parts in phrases()]
    start = time.perf_counter()
    for pattern in patterns:
        pattern.search(sample)
    return time.perf_counter() - start


def main() -> None:
    checkouts = [ROOT, *map(Path, sys.argv[1:])]
    for name, line in LINES.items():
        row(f"one line, {name}", line.encode(), checkouts, runs=9)
    for name, text, encoding in logs():
        unit = text.encode(encoding)
        content = unit * round(SIZE * MEGABYTE / len(unit)) + ERROR.encode(encoding)
        row(f"{SIZE} MB, {name}", content, checkouts, runs=2)
    print(f"{'peer, build log':34}{peer_seconds_per_megabyte(next(logs())[1]) * SIZE:7.2f} s")


if __name__ == "__main__":
    main()
