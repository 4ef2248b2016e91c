"""A project of 2020 on an RTX 3090, with real PyTorch and conda-forge's Python, nvcc and g++."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from tests.paper.test_restored import OLD_CALLS, old_results_in
from tests.paper.test_sources import plant
from tests.setup.test_real_pytorch import RTX_3090
from tests.support.snapshots import snapshot

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="PyPI's torch")]

WITHOUT_ITS_KERNELS = """
import os
from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CppExtension, CUDAExtension

extension = CppExtension("quiet", ["quiet.cpp"])
if os.environ.get("QUIET_WITH_CUDA"):
    extension = CUDAExtension("quiet", ["quiet.cpp", "kernel.cu"])
setup(name="quiet", ext_modules=[extension], cmdclass={"build_ext": BuildExtension})
"""


def test_it_is_built_proved_run_and_undone(gpuready, home, tmp_path, request):
    request.addfinalizer(lambda: shutil.rmtree(home / "gpuready", ignore_errors=True))  # gigabytes
    shutil.copytree(Path(__file__).with_name("sample"), paper := tmp_path / "我的 paper")
    (card := tmp_path / "card.json").write_text(json.dumps(RTX_3090))
    options, before = ("--source", "wheels", "--gpu-from", card, "--json"), snapshot(paper)
    planned = gpuready("plan", "--dir", paper, *options).json
    stack, build = planned["stack"], {"name": "pytorch", "version": "2.1.2", "build": "cu121"}
    assert (stack["python"], stack["framework"], stack["cuda"]) == ("3.8", build, "12.1")
    assert planned["project"]["extensions"] == ["ops", "jit"]

    made = gpuready("setup", "--dir", paper, *options, "--yes")
    assert (made.returncode, made.json["python"]) == (0, planned["python"]["path"]), made.stderr
    proved = [each for each in made.json["findings"] if "RTX 3090 (sm_86" in each["message"]]
    assert [each["level"] for each in proved] == ["ok", "ok"] and snapshot(paper) == before
    ran = gpuready("run", "--dir", paper, "--", "python", "-B", paper / "train.py")
    assert ran.stdout == "doubling 42 4 [1.] {'a': 1}\n", ran.stderr
    assert "sampler" in old_results_in(
        gpuready("run", "--dir", paper, "--", "python", OLD_CALLS).stdout
    )
    assert not gpuready("setup", "--dir", paper, *options, "--yes").json["changed"]
    (run,) = gpuready("verify", "--dir", paper, "--backend", "cpu", "--json").json["runs"]
    assert run["accuracy"] >= 0.96

    environment = Path(made.json["python"]).parents[2]
    binaries = [next(environment.glob(each)) for each in ("venv/**/doubling/*.so", "jit/**/*.so")]
    times = [each.stat().st_mtime_ns for each in binaries]
    (paper / "jit/half.cu").write_text((paper / "jit/half.cu").read_text().replace("2;", "4;"))
    assert gpuready("build", "--dir", paper, "--gpu-from", card, "--json").json["ok"]
    assert [b.stat().st_mtime_ns > t for b, t in zip(binaries, times, strict=True)] == [False, True]

    texts = {"setup.py": WITHOUT_ITS_KERNELS, "quiet.cpp": "int quiet;", "kernel.cu": ""}
    asks = {"requirements.txt": "torch==2.1.2", ".python-version": "3.8"}
    plant(second := tmp_path / "second", **texts, **asks)
    other = gpuready("setup", "--dir", second, *options, "--yes")
    errors = [each["problem"] for each in other.json["findings"] if each["level"] == "error"]
    assert (other.returncode, errors) == (1, ["extension-without-cuda"])
    torches = (
        Path(each.json["python"]).parents[1].glob("**/torch/version.py") for each in (made, other)
    )
    assert Path.samefile(*map(next, torches))
    verified = gpuready("verify", "--dir", second, "--backend", "cpu", "--iterations", 150)
    assert verified.returncode == 1 and "The project is not ready" in verified.stdout
    assert sum(step["download_bytes"] or 0 for step in other.json["steps"]) < 100e6

    for _setup in ("second", "first"):
        assert gpuready("undo", "--yes", "--json").json["kept"] == []
    assert {path.parent.name for path in home.glob("gpuready/**/*") if not path.is_dir()} == {
        "activity"
    }
