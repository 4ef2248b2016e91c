"""`python -m tests.gpu` with as few packages as a bare GPU server has, on an emulated card."""

import json
import subprocess
import sys
import venv
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from tests.support import nvml
from tests.support.libcuda import emulated_gpu

pytestmark = pytest.mark.slow

PACKAGES = "numpy pytest psutil nvidia-ml-py rich jinja2 filelock requests packaging"
CARD = nvml.RTX_4090._replace(name="Emulated GPU")


def link_with_requirements(name, site):
    package = metadata.distribution(name)
    for top in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
        if not (site / top).exists():
            (site / top).symlink_to(package.locate_file(top))
    for needed in map(Requirement, package.requires or []):
        if not needed.marker or needed.marker.evaluate({"extra": ""}):
            link_with_requirements(needed.name, site)


@pytest.fixture
def run(tmp_path, pytestconfig):
    env = {
        **emulated_gpu(),
        **nvml.playing([CARD]),
        "PATH": str(tmp_path),
    }  # with no compiler on it
    env["LD_LIBRARY_PATH"] += f":{nvml.build(tmp_path).parent}"
    for name in ("GPUREADY_HOME", "PYTHONPATH", "CXX"):
        env.pop(name, None)
    venv.create(tmp_path / "bare", symlinks=True)
    (site,) = (tmp_path / "bare/lib").glob("python*/site-packages")
    for name in PACKAGES.split():
        link_with_requirements(name, site)
    python = tmp_path / "bare/bin" / Path(sys.executable).name
    return lambda *words: subprocess.run(
        [python, *words], env=env, cwd=pytestconfig.rootpath, capture_output=True, text=True
    )


def test_every_part_runs_after_a_failure_and_is_saved(run, tmp_path):
    assert "No module named" in run("-c", "import platformdirs").stderr
    folder = tmp_path / "results"
    chosen = "same_cards or (each_step and (driver or compiler)) or conv1_forward or cupy"
    done = run("-m", "tests.gpu", folder, "-k", chosen, "--iterations", "2", "--rounds", "1")
    assert done.returncode == 1, done.stderr
    summary = json.loads((folder / "summary.json").read_text())
    assert [summary[name]["outcome"] for name in ("suite", "benchmark", "frameworks")] == [
        "failed",  # for want of a compiler
        "failed",  # and of PyTorch
        "passed",
    ]
    results = list(map(json.loads, (folder / "suite.jsonl").read_text().splitlines()))
    assert [each["outcome"] for each in results] == ["passed", "passed", "failed", "passed"]
    assert "no usable C++ compiler" in results[2]["why"]
    assert json.loads((folder / "machine.log").read_text())["findings"]
    table = (folder / "benchmark.log").read_text()
    assert "2 iterations on Emulated GPU" in table and "not measured" in table
    assert "has no cupy" in (folder / "frameworks.jsonl").read_text()


def test_the_time_limit_holds(run, tmp_path):
    done = run("-m", "tests.gpu", tmp_path / "results", "--seconds", "0")
    assert (done.returncode, done.stdout.count("out of time")) == (1, 5)
