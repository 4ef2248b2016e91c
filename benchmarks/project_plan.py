"""Times `plan --dir` on checkouts of 10,000 and 100,000 files: `python -m benchmarks.project_plan`.

A quarter of the files are Python modules of 8 KB that import one another, and the rest are a data
set. The peers are `plan --for pytorch`, which reads no project, and the obvious reader, which
parses every Python file. A plan is the best of five whole processes.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MACHINE = {
    "format": 1,
    "os": {"family": "linux", "version": "22.04", "distribution": "ubuntu"},
    "gpus": [{"name": "NVIDIA GeForce RTX 3090", "compute_capability": "8.6"}],
    "driver": {"version": "580.95"},
}
TOP = {
    "environment.yml": "dependencies:\n- python=3.8\n- pytorch=1.12.1\n- cudatoolkit=11.6\n",
    "README.md": "## Installation\n" + "Tested with PyTorch 1.12.1. `pip install tqdm`\n" * 200,
    "train.py": "import torch\nimport code0.m0\n",
    "ops/kernel.cu": "",
    "ops/setup.py": "from setuptools import setup\nsetup(ext_modules=[CUDAExtension('o', [])])",
}
BODY = "def layer(x, weight):\n    return torch.relu(x @ weight + x.mean(0))\n\n\n" * 115
OBVIOUS = "import ast, pathlib, sys\nfor f in pathlib.Path(sys.argv[1]).rglob('*.py'): ast.parse(f.read_text())"  # noqa: E501


def write_checkout(folder: Path, count: int) -> None:
    files, modules = dict(TOP), count // 4
    for n in range(modules):
        following = (n + 1) % modules
        imports = f"import torch\nimport code{following // 50}.m{following}\n"
        files[f"code{n // 50}/m{n}.py"] = imports + BODY
    files |= {f"data/class{n // 500}/{n}.jpg": "" for n in range(count - len(files))}
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def best(*arguments: object, rounds: int = 5) -> tuple[str, str]:
    times = []
    for _round in range(rounds):
        start, used = time.perf_counter(), sum(os.times()[2:4])
        done = subprocess.run(
            [sys.executable, *map(str, arguments)], capture_output=True, text=True
        )
        times.append((time.perf_counter() - start, sum(os.times()[2:4]) - used))
    wall, processor = map(min, zip(*times, strict=True))
    return f"{wall:.2f} s, {processor:.2f} s of it on the processor", done.stdout


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        machine = Path(scratch, "machine.json")
        machine.write_text(json.dumps(MACHINE))
        plan = ("-m", "wizard", "plan", "--gpu-from", machine, "--json")
        print(f"plan --for pytorch: {best(*plan, '--for', 'pytorch')[0]}")
        for count in (10_000, 100_000):
            write_checkout(folder := Path(scratch, str(count)), count)
            seconds, output = best(*plan, "--dir", folder)
            assert json.loads(output)["project"]["extensions"] == ["ops"], output
            print(f"plan --dir, {count:,} files: {seconds}")
        print(f"parsing 10,000 files: {best('-c', OBVIOUS, Path(scratch, '10000'), rounds=1)[0]}")


if __name__ == "__main__":
    main()
