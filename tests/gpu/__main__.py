"""Runs the GPU suite, the frameworks' GPU proofs and the benchmark, and saves every result.

A part that fails or runs out of time does not stop the next. Nothing is downloaded or installed.
"""

import argparse
import json
import os
import sys
import tempfile
import time
from pathlib import Path

from engine.host import processes
from engine.model.events import Job, LogLine

ROOT = Path(__file__).resolve().parents[2]
PYTEST = ["-m", "pytest", "-m", "gpu", "-v", "-p", "no:cacheprovider"]
# Each part's share of the time. What one leaves unused goes to those after it.
SHARES = {"machine": 1, "suite": 9, "benchmark": 6, "frameworks": 5, "failures": 3}


def commands(options):
    chosen = [*PYTEST, "-k", options.k]
    return {
        "machine": ["-m", "engine", "check", "--json"],
        "suite": [*chosen, "tests/gpu/test_real_gpu.py"],
        "benchmark": [
            *("-m", "benchmarks.lenet", "gpu", "--rounds", options.rounds),
            *("--iterations", options.iterations),
        ],
        "frameworks": [*chosen, "tests/gpu/test_frameworks.py"],
        "failures": [*chosen, "tests/gpu/test_failures.py"],
    }


def run_part(name, arguments, seconds, folder, builds):
    results = folder / f"{name}.jsonl"
    results.unlink(missing_ok=True)
    env = {
        **os.environ,
        "GPUREADY_HOME": builds,
        "GPUREADY_TEST_BUILDS": builds,
        "GPUREADY_TEST_RESULTS": str(results),
        "PYTHONUNBUFFERED": "1",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }
    started = time.monotonic()
    with (folder / f"{name}.log").open("w", encoding="utf-8", buffering=1) as log:

        def save(event):
            if isinstance(event, LogLine):
                print(event.text, file=log)

        finished = processes.run(
            [sys.executable, *arguments], timeout=seconds, job=Job(save), env=env, cwd=ROOT
        )
    print(f"\n== {name}", *finished.output.splitlines()[-12:], sep="\n", flush=True)
    outcome = {0: "passed", None: "out of time"}.get(finished.status, "failed")
    return {"outcome": outcome, "seconds": round(time.monotonic() - started, 1)}


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.gpu", description=__doc__)
    parser.add_argument("folder", type=Path, help="where the results go")
    parser.add_argument("--seconds", type=float, default=570, help="for all parts together")
    parser.add_argument("--iterations", default="10000", help="of the benchmark")
    parser.add_argument("--rounds", default="2", help="of the benchmark")
    parser.add_argument("-k", default="", help="only the tests that match, as in pytest")
    options = parser.parse_args()
    folder = options.folder.absolute()
    folder.mkdir(parents=True, exist_ok=True)
    deadline, summary = time.monotonic() + options.seconds, {}
    with tempfile.TemporaryDirectory(prefix="gpuready-", ignore_cleanup_errors=True) as builds:
        for name, arguments in commands(options).items():
            waiting = sum(share for part, share in SHARES.items() if part not in summary)
            seconds = (deadline - time.monotonic()) * SHARES[name] / waiting
            summary[name] = run_part(name, arguments, seconds, folder, builds)
            (folder / "summary.json").write_text(json.dumps(summary, indent=2), encoding="utf-8")
    print()
    for name, part in summary.items():
        print(f"{name:11} {part['outcome']:12} {part['seconds']:6.1f} s")
    return any(part["outcome"] != "passed" for part in summary.values())


sys.exit(main())
