"""Projects are written on Linux. On Windows they get its builds, or are told what it lacks."""

from dataclasses import replace

import pytest

from tests.paper.test_fit import RTX_3090, planned
from tests.paper.test_obstacles import asks, errors, kernel
from tests.paper.test_restored import hooked
from tests.support.machines import WINDOWS
from tests.support.tools import tool
from tests.support.wine import ROOT, wine  # noqa: F401

START = "dist.init_process_group(backend='nccl')"
FOR_NCCL = """
import torch, torch.distributed as dist
dist.init_process_group("nccl", "tcp://127.0.0.1:0?use_libuv=1", rank=0, world_size=1)
net = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(2, 1))
net(torch.ones(2)).sum().backward()
dist.all_reduce(net.module.bias.grad, group=dist.new_group(backend=dist.Backend.NCCL))
dist.barrier(device_ids=[0])
print(dist.get_backend(), net.module.bias.grad.item())
"""
HELPER = {"train.py": "import utils\nif __name__ == '__main__':\n    utils.start()"}
IN_HELPER = HELPER | {"utils.py": f"def start():\n    {START}"}


@pytest.mark.parametrize(
    ("release", "files", "is_stopped"),
    [
        ("2.8.0", START, True),
        ("2.8.0", IN_HELPER, True),
        ("2.8.0", f"def work(rank):\n    {START}\nmp.spawn(work)", True),
        ("2.8.0", f"if args.distributed:\n    {START}", False),
        ("2.8.0", f"def unused():\n    {START}", False),
        ("2.8.0", f"def start():\n    {START}\nif args.distributed:\n    start()", False),
        ("2.8.0", HELPER | {"utils.py": f"def start():\n  if a:\n    return\n  {START}"}, False),
        ("2.8.0", "dist.init_process_group('nccl' if posix else 'gloo')", False),
        ("2.8.0", {"train.py": "", "train_ddp.py": START}, False),
        ("2.8.0", {"train_ddp.py": START}, True),
        ("1.7.1", START, True),
        ("2.7.1", START, False),
        ("2.4.1", "import fcntl", True),
        ("2.4.1", "import os, SharedArray as shared", True),
        ("2.4.1 vllm", "from vllm import LLM", True),
        ("2.4.1", "if os.name == 'posix':\n    import resource", False),
        ("2.4.1", {"train.py": "import resource", "resource.py": ""}, False),
        ("2.4.1", {"train.py": "", "watch.py": "import curses"}, False),
        ("2.4.1", kernel("long *keep = out.data_ptr<long>();"), True),
        ("2.4.1", kernel("int64_t *keep = out.data_ptr<int64_t>();"), False),
        ("2.3.1", "import triton", True),
        ("2.4.1", "import triton", False),
    ],
)
def test_what_windows_lacks_is_an_error_only_there(tmp_path, release, files, is_stopped):
    project = asks(tmp_path, f"torch=={release}", files)
    assert (
        errors(planned(project, RTX_3090, system=WINDOWS)) == ["project-needs-linux"] * is_stopped
    )
    assert errors(planned(project, RTX_3090)) == []


@pytest.mark.parametrize(
    ("listed", "code", "gets"),
    [
        ("torch==2.4.1 uvloop deepspeed tqdm", "", {"tqdm": ""}),
        ("torch==2.4.1 deepspeed==0.9.5", "import deepspeed", {"deepspeed": ">=0.16.3"}),
        ("torch==2.0.1 bitsandbytes==0.40.0", "", {"bitsandbytes": ">=0.43.0"}),
        ("torch==2.5.1", "import triton", {"triton-windows": "==3.1.*"}),
        ("torch==2.8.0 triton==3.4.0", "import triton", {"triton-windows": "==3.4.*"}),
    ],
)
def test_packages_are_those_that_exist_for_windows(tmp_path, listed, code, gets):
    plan = planned(asks(tmp_path, listed, code), RTX_3090, system=WINDOWS)
    others = (e for e in plan.workload.project.requirements if e.name not in ("torch", "triton"))
    assert {each.name: each.wants for each in others} == gets
    assert plan.departures


def test_torch_compile_is_turned_off(tmp_path):
    project = asks(tmp_path, "torch==2.5.1", "net = torch.compile(net)")
    said = [each.problem for each in planned(project, RTX_3090, system=WINDOWS).warnings]
    assert said == ["project-compile-off"]
    assert planned(project, RTX_3090).warnings == ()


@pytest.mark.parametrize(("day", "release"), [("2025-08-20", "2.7.1"), ("2024-06-20", "2.3.1")])
def test_code_for_nccl_gets_a_release_with_gloo(tmp_path, day, release):
    project = replace(asks(tmp_path, "torch", START), date=day)
    plan = planned(project, RTX_3090, system=WINDOWS)
    [said] = (each for each in plan.warnings if each.problem == "project-needs-linux")
    assert (plan.stack.framework.version, said.level) == (release, "warning")
    assert ("neither that nor Gloo" in plan.steps[-1].why) == (release == "2.7.1")
    assert all("Gloo" not in each.message for each in planned(project, RTX_3090).warnings)


@pytest.mark.slow
def test_code_for_nccl_trains_with_pytorch_for_windows(wine):  # noqa: F811
    *options, script = hooked("pytorch 2.14", FOR_NCCL)
    script = script.replace(str(ROOT), "Z:" + str(ROOT))
    # Wine lacks the call with which OpenMP binds its threads.
    env = {"PYTHONPATH": wine.windows_path(tool("windows-torch")), "KMP_AFFINITY": "disabled"}
    done = wine.python(*options, script, env=env)
    assert done.stdout == "gloo 1.0\n", done.stderr
