"""The main job, with real PyTorch from the package index: plan, set up, train, run and undo."""

import json
import shutil
import sys

import pytest

from tests.paper.test_restored import OLD_RESULTS, RUN_OLD_CALLS, hooked, old_results_in

RTX_3090 = {
    "format": 1,
    "os": {"family": "linux"},
    "gpus": [{"name": "NVIDIA GeForce RTX 3090", "compute_capability": "8.6"}],
    "driver": {"version": "580.82.07", "cuda": "13.0"},
}
SAYS = "import torch; print(torch.__version__, torch._C._cuda_getArchFlags())"


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="PyPI has CUDA builds only for Linux")
def test_pytorch_is_installed_as_planned_trains_and_is_undone(gpuready, home, tmp_path, request):
    request.addfinalizer(lambda: shutil.rmtree(home / "gpuready", ignore_errors=True))  # gigabytes
    card = tmp_path / "rtx 3090.json"
    card.write_text(json.dumps(RTX_3090))
    order = ("--for", "pytorch", "--source", "wheels", "--gpu-from", card, "--json")
    planned = gpuready("plan", *order).json
    framework = planned["stack"]["framework"]

    made = gpuready("setup", *order, "--yes")
    assert (made.returncode, made.json["python"]) == (0, planned["python"]["path"]), made.stderr
    said = gpuready("run", "--for", "pytorch", "--", "python", "-c", SAYS).stdout.split()
    assert said[0] == "{version}+{build}".format(**framework) and "sm_86" in said
    old = gpuready("run", "--for", "pytorch", "--", "python", *hooked("pytorch 1.1", RUN_OLD_CALLS))
    assert old_results_in(old.stdout) == OLD_RESULTS.keys()  # only here is there a torchvision
    assert gpuready("check", *order[:2], *order[4:]).json["ready"]
    assert not gpuready("setup", *order, "--yes").json["changed"]

    trained = gpuready("verify", "--for", "pytorch", "--backend", "cpu", "--json")
    (run,) = trained.json["runs"]
    assert trained.returncode == 0 and run["accuracy"] >= 0.96 and not trained.json["gpu_ready"]
    messages = [found["message"] for found in trained.json["findings"]]
    assert "An operator of torchvision loaded and ran." in messages

    assert gpuready("undo", "--yes", "--json").json["kept"] == []
    left = {path.parent.name for path in home.rglob("*") if not path.is_dir()}
    assert left == {"activity"}  # the verdict, which is the user's record
