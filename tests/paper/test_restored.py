"""What a framework removed is put back. PyTorch's calls give the results that they gave then."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from engine import RESOURCES
from engine.setup.project.work import Work
from tests.paper.test_fit import GTX_1080, RTX_3090, RTX_5090, planned
from tests.paper.test_obstacles import asks
from tests.support.machines import UBUNTU

OLD_CALLS = Path(__file__).with_name("old_calls.py")
OLD_RESULTS = json.loads(OLD_CALLS.with_suffix(".json").read_bytes())
RUN_OLD_CALLS = f"import runpy; runpy.run_path({str(OLD_CALLS)!a}, run_name='__main__')"
DETR = "if float(torchvision.__version__[:3]) < 0.7:\n    from torchvision.ops import _new"
LAUNCHED = """
import argparse, torch
parser = argparse.ArgumentParser()
parser.add_argument("--local_rank", type=int)
print(parser.parse_args().local_rank, hasattr(torch, "rfft"), torch._six.PY3)
"""
SCRIPTED = """
import torch
@torch.jit.script
def f(x):
    x = x.masked_fill(x.eq(0), 1).clamp_(0, 4)
    packed = torch.nn.utils.rnn.pack_padded_sequence(x, torch.tensor([2, 1]))
    return packed.data, torch.stft(x.flatten(), 4, return_complex=True)
data, spectrum = f(torch.tensor([[5.0, 0], [3, 0]]))
print(data.tolist(), len(spectrum))
"""
OLD_PYTHON = """
from fractions import Fraction, gcd
from collections import Mapping
import base64, time
sixth = gcd(Fraction(1, 2), Fraction(1, 3))
text = base64.decodestring(base64.encodestring(b"a"))
print(gcd(8, 12), gcd(8, -12), sixth, text, isinstance({}, Mapping), time.clock() > 0)
"""
OLD_JAX = """
from jax.config import config
import jax, jax.numpy as jnp
from jax import linear_util
from jax.experimental import optimizers
from jax.experimental.stax import Dense
config.update("jax_enable_x64", True)
x = jax.ops.index_add(jax.ops.index_update(jnp.zeros(3), jax.ops.index[1:], 2), 2, 5)
start, step, parameters = optimizers.sgd(0.5)
x = parameters(step(0, jnp.ones(3), start(x)))
print(jax.tree_multimap(jnp.add, [x], [x])[0].tolist(), x.dtype, isinstance(x, jnp.DeviceArray))
print(jax.tree_leaves({"a": 1}), isinstance(jax.random.PRNGKey(0), jax.random.KeyArray))
"""


def hooked(written_for, script):
    """Python's arguments, to run `script` as a project's environment would."""
    variables = {"GPUREADY_PROJECT": "x", "GPUREADY_WRITTEN_FOR": written_for}
    settings = {name: {} for name in ("paths", "search", "preloads", "homes", "built")}
    settings |= {"variables": variables, "folder": str(RESOURCES / "project")}
    start = f"import sys; sys.path.append({settings['folder']!a}); import gpuready_project"
    return "-B", "-c", f"{start}; gpuready_project.start({settings!a})\n{script}"


def old_results_in(printed):
    """Their names, if all are right."""
    results = json.loads(printed)
    for name, values in results.items():
        assert values == pytest.approx(OLD_RESULTS[name], abs=1e-5), name
    return results.keys()


@pytest.mark.parametrize(
    ("listed", "code", "named"),
    [
        ("torch==1.9.0", "from torch._six import inf", "torch._six (train.py:1)"),
        ("torch==1.9.0", "def f(x):\n    torch.symeig(x)\nf(1)", "torch.symeig (train.py:2)"),
        ("torch==1.9.0", "torch.stft(x,\n    512)", "torch.stft"),
        ("torch==1.4.0", "if torch._six.PY3:\n    pass", "torch._six.PY3"),
        ("torch==1.7.1", DETR, "torchvision.__version__"),
        ("torch==1.7.1", "assert timm.__version__ == '0.3.2'", "timm 0.3"),
        ("torch==1.9.0 basicsr", "import basicsr", "basicsr"),
        ("torch==1.9.0", "try:\n    from torch._six import inf\nexcept: ...", ""),
        ("torch==1.9.0", "def unused(x):\n    torch.symeig(x)", ""),
        ("torch==1.9.0", "# torch.symeig(x)", ""),
        ("torch==1.9.0", "if torch.__version__ < '1.8':\n    torch.eig(x)", ""),
        ("torch==2.1.0", "torch.symeig(x)", ""),
        ("torch==1.9.0", "torch.stft(x,\n    return_complex=True)", ""),
        (
            "torch==1.9.0",
            {"train.py": "import a", "a.py": "if __name__ == '__main__':\n    torch.eig(x)"},
            "",
        ),
        ("torch==1.9.0", {"train.py": "import basicsr", "basicsr/__init__.py": ""}, ""),
    ],
)
def test_the_plan_names_what_is_put_back(tmp_path, listed, code, named):
    project = asks(tmp_path, listed, code)
    plan = planned(project, RTX_5090)
    said = [each for each in plan.warnings if each.problem == "project-outdated"]
    assert [(each.level, named in each.message) for each in said] == [("warning", True)] * bool(
        named
    )
    assert Work(plan, UBUNTU).switches["GPUREADY_WRITTEN_FOR"] == f"pytorch {listed[7:10]}"
    assert all(each.problem != "project-outdated" for each in planned(project, RTX_3090).warnings)


@pytest.mark.parametrize("card", [RTX_3090, RTX_5090])
def test_what_no_release_for_an_rtx_3090_has_is_put_back_there_too(tmp_path, card):
    plan = planned(asks(tmp_path, "torch==1.4.0", "right = correct[:k].view(-1).sum()"), card)
    [said] = (each for each in plan.warnings if each.problem == "project-outdated")
    assert said.level == "warning" and "correct[:k].view" in said.message
    assert Work(plan, UBUNTU).switches["GPUREADY_WRITTEN_FOR"] == "pytorch 1.4"


@pytest.mark.parametrize(
    ("torch", "card", "is_said"),
    [("1.4.0", RTX_3090, True), ("1.4.0", GTX_1080, False), ("1.6.0", RTX_3090, False)],
)
def test_the_plan_warns_of_what_changed_its_meaning(tmp_path, torch, card, is_said):
    plan = planned(asks(tmp_path, f"torch=={torch}", "a / b"), card)
    assert any("// in place of /" in each.fix for each in plan.warnings) == is_said


def test_code_without_a_pin_is_written_for_a_release_that_has_its_calls(tmp_path):
    plan = planned(asks(tmp_path, "torch", "torch.rfft(x, 2)"), RTX_5090)
    assert plan.workload.project.written_for == "1.7"
    assert "removed since 1.7 is put back" in plan.steps[-1].why


@pytest.mark.slow
def test_old_calls_give_their_old_results():
    pytest.importorskip("torch")
    done = subprocess.run(
        [sys.executable, *hooked("pytorch 1.1", RUN_OLD_CALLS)], capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()
    assert {"sampler", "accuracy"} <= old_results_in(done.stdout)


@pytest.mark.slow
def test_torchscript_still_compiles_what_is_wrapped(tmp_path):
    pytest.importorskip("torch")
    (tmp_path / "net.py").write_text(SCRIPTED)
    command = [sys.executable, *hooked("pytorch 1.1", "import net")]
    assert subprocess.check_output(command, text=True, cwd=tmp_path) == "[4.0, 1.0, 3.0] 3\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("written_for", "rank"), [("pytorch 1.13", "--local-rank"), ("jax 0.4", "--local_rank")]
)
def test_a_project_gets_only_what_its_own_pytorch_had(written_for, rank):
    pytest.importorskip("torch")
    command = [sys.executable, *hooked(written_for, LAUNCHED), f"{rank}=3"]
    assert subprocess.check_output(command, text=True).split() == ["3", "False", "True"]


@pytest.mark.parametrize(
    ("flax", "day", "is_frozen"),
    [
        ("flax", "2022-01-23", True),
        ("flax==0.6.4", "2024-05-01", True),
        ("flax", "2023-10-01", False),
    ],
)
def test_old_jax_code_gets_its_names_and_its_frozen_parameters(tmp_path, flax, day, is_frozen):
    project = asks(tmp_path, f"jax==0.3.1 {flax}", "import jax\njax.tree_multimap(f, a, b)")
    plan = planned(replace(project, date=day), RTX_3090)
    assert [e.level for e in plan.warnings if "jax.tree_multimap" in e.message] == ["warning"]
    switches = Work(plan, UBUNTU).switches
    assert switches["GPUREADY_WRITTEN_FOR"] == "jax 0.3"
    assert ("FLAX_RETURN_FROZENDICT" in switches) == is_frozen


@pytest.mark.slow
def test_jax_answers_to_its_old_names():
    pytest.importorskip("jax")
    printed = subprocess.check_output([sys.executable, *hooked("jax 0.4", OLD_JAX)], text=True)
    assert printed.splitlines() == ["[-1.0, 3.0, 13.0] float64 True", "[1] True"]


def test_python_answers_to_its_old_names():
    printed = subprocess.check_output([sys.executable, *hooked("", OLD_PYTHON)], text=True)
    assert printed == "4 -4 1/6 b'a' True True\n"


def test_a_projects_own_module_of_such_a_name_is_left_alone(tmp_path):
    (tmp_path / "base64.py").write_text("MINE = 1")
    command = [sys.executable, "-S", *hooked("", "import base64; print(base64.MINE)")]
    assert subprocess.check_output(command, text=True, cwd=tmp_path) == "1\n"


@pytest.mark.slow
def test_scipy_reads_resizes_and_saves_pictures_as_it_did():
    pytest.importorskip("scipy")
    pytest.importorskip("PIL")
    script = OLD_CALLS.with_name("old_pictures.py")
    printed = subprocess.check_output([sys.executable, *hooked("", script.read_text())], text=True)
    assert printed == script.with_suffix(".txt").read_text()
