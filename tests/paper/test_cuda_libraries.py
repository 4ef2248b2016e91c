"""The CUDA and cuDNN of a TensorFlow whose wheels bring none."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from engine.compat.offers import Offers
from engine.compat.project.plan import plan_project
from engine.compat.project.tools import is_from_conda
from engine.fetch import vendor
from engine.fetch.sources import open_source
from engine.model.events import Job
from engine.model.machine import Cudnn, Toolkit
from engine.model.plan import Stack
from engine.model.workload import Target, Workload
from engine.setup.offline import Downloads, _add_step
from engine.setup.order import Order
from engine.setup.plans import plan_for
from engine.setup.project import cuda_libraries
from engine.setup.step import Choices, Context
from tests.paper.test_fit import GTX_1080, KERNELS, ONLY_PYPI, RTX_3090, RTX_4090, project
from tests.paper.test_sources import hooked, plant  # noqa: F401
from tests.support.machines import UBUNTU, WINDOWS, machine
from tests.support.wheels import make_wheel

PTXAS = "nvidia-cuda-nvcc-cu11==11.8.89"
GCC = shutil.which("gcc")
with_gcc = pytest.mark.skipif(sys.platform != "linux" or not GCC, reason="needs Linux's gcc")


def workload(version, **fields):
    asks = project(f"=={version}", framework="tensorflow", **fields)
    return Workload(Target("project"), project=asks, directory=Path("paper"))


def computer(card=RTX_3090, system=UBUNTU, driver="580.95.05", **parts):
    return machine(system, f"NVIDIA GeForce {card}", driver, **parts)


def from_conda(plan, pc):
    parts = (plan.stack.toolkit, plan.stack.cudnn)
    return [each.version for each in parts if is_from_conda(each, pc)]


@pytest.mark.parametrize(
    ("version", "pc", "gets"),
    [
        ("1.15.0", computer(GTX_1080), ["10.0", "7.6.5"]),
        ("2.3.1", computer(GTX_1080), ["10.1", "7.6.5"]),
        ("2.4.1", computer(), ["11.0", "8.9.7"]),
        ("2.6.2", computer(RTX_4090), ["11.8", "8.9.7"]),
        ("2.13.0", computer(), ["11.8", "8.9.7"]),
        ("2.6.2", computer("GTX 780", driver="470.256.02"), ["11.8", "8.4.1"]),
    ],
)
def test_the_pin_stays_with_no_administrator_and_no_file_of_nvidias_own(version, pc, gets):
    plan = plan_project(pc, workload(version), offers=ONLY_PYPI)
    assert (plan.stack.framework.version, from_conda(plan, pc)) == (version, gets)
    assert [step.component for step in plan.changes] == ["toolkit", "cudnn", "libraries"]
    assert not any(step.needs_administrator for step in plan.steps)
    assert (PTXAS in plan.stack.framework.requirements) == gets[0].startswith("11")


@pytest.mark.parametrize(
    ("parts", "toolkit", "gets"),
    [
        ({"cuda": "11.4", "cudnn": "8.2.4/11"}, "11.4", []),
        ({"cuda": "11.4"}, "11.4", ["8.9.7"]),
        ({"cuda": "12.4", "cudnn": "9.1.1/12"}, "11.8", ["11.8", "8.9.7"]),
    ],
)
def test_what_is_installed_and_fits_is_kept(parts, toolkit, gets):
    plan = plan_project(pc := computer(**parts), workload("2.6.2", cuda="11.8"))
    assert (plan.stack.toolkit.version, from_conda(plan, pc)) == (toolkit, gets)


def test_a_departure_names_the_cuda_that_is_installed():
    plan = plan_project(computer(), workload("2.6.2", cuda="10.1"))
    assert [(each.what, each.chosen) for each in plan.departures] == [("cuda", "11.8")]


def test_the_users_own_conda_environment_is_not_taken_for_ours():
    theirs = Toolkit("11.2", "/home/me/conda", "conda", missing=("nvcc", "headers"))
    plan = plan_project(pc := computer(toolkits=(theirs,)), workload("2.6.2"))
    assert (plan.stack.toolkit, from_conda(plan, pc)) == (theirs, ["8.9.7"])


@pytest.mark.parametrize(
    ("pc", "fields", "options", "gets"),
    [
        (computer(), {"packages": KERNELS}, {}, ["8.9.7"]),  # its operations need nvcc
        (computer(system=WINDOWS, driver="580.88"), {}, {}, []),
        (computer(), {}, {"cuda": "11.2"}, []),
        (computer(), {}, {"offers": Offers(conda=lambda _tool: False)}, []),
    ],
)
def test_otherwise_they_are_nvidias(pc, fields, options, gets):
    plan = plan_project(pc, workload("2.6.2", **fields), **options)
    assert plan.installs("toolkit") and plan.installs("cudnn") and from_conda(plan, pc) == gets
    assert PTXAS not in plan.stack.framework.requirements


def test_an_offline_folder_gets_both_with_their_licences():
    order = Order(workload("1.15.0"), choices=Choices("wheels"))
    plan, needs = plan_for(order, pc := computer(GTX_1080), Job(), here=False), Downloads()
    for step in plan.changes[:2]:
        _add_step(needs, "pc", step, Context(pc, plan), open_source("wheels"), Job())
    assert [each.name.split(".")[0] for each in needs.artifacts] == ["cudatoolkit-10", "cudnn-7"]
    assert needs.size == sum(step.download_bytes for step in plan.changes[:2])
    assert needs.licences == [vendor.licence("toolkit"), vendor.licence("cudnn")]


def test_a_folder_without_them_is_not_asked_for_them(tmp_path):
    make_wheel(tmp_path / "wheels", "tensorflow", "2.6.2")
    order = Order(workload("2.6.2"), choices=Choices(str(tmp_path)))
    plan = plan_for(order, pc := computer(cuda="11.2"), Job(), here=False)
    assert plan.installs("cudnn") and not from_conda(plan, pc)


def library(folder, name, answer):
    (folder / "lib").mkdir(parents=True, exist_ok=True)
    command = [GCC, "-shared", "-xc", "-", f"-Wl,-soname,{name}", "-o", folder / "lib" / name]
    text = f"int version() {{ return {answer}; }}"
    subprocess.run(command, input=text, text=True, check=True, env={"PATH": os.defpath})


@pytest.fixture
def stack(tmp_path):
    """An installed toolkit into which another cuDNN was once copied."""
    library(tmp_path / "cuda", "libcudart.so.99", 1)
    library(tmp_path / "cuda", "libcudnn.so.99", 2)
    library(tmp_path / "cudnn", "libcudnn.so.99", 3)
    cudnn = Cudnn("8.9.7", "11", str(tmp_path / "cudnn"), "conda")
    return Stack(toolkit=Toolkit("11.4", str(tmp_path / "cuda")), cudnn=cudnn)


@with_gcc
def test_under_an_editor_tensorflow_finds_them_by_name(stack, hooked, tmp_path):  # noqa: F811
    opens = (
        "import ctypes\nprint([ctypes.CDLL(f'libcu{n}.so.99').version() for n in ('dart', 'dnn')])"
    )
    plant(tmp_path / "site", **{"tensorflow.py": opens})
    preloads = {"tensorflow": cuda_libraries.libraries_of(stack)}
    assert hooked("import tensorflow", preloads=preloads) == "[1, 3]\n"
    assert "cannot open shared object" in hooked("import tensorflow")


@with_gcc
def test_a_damaged_or_missing_library_fails_the_proof(stack, tmp_path):
    def level(component):
        [proof] = cuda_libraries.prove(component, "it", stack, Job())
        return proof.finding.level

    assert level("cudnn") == "ok"
    plant(tmp_path / "cudnn", **{"lib/libcudnn_cnn_train.so.99": "cut off"})
    assert (level("toolkit"), level("cudnn")) == ("ok", "error")
    (tmp_path / "cuda/lib/libcudart.so.99").unlink()
    assert level("toolkit") == "error"


@with_gcc
def test_xla_is_told_of_libdevice_before_the_users_flags(stack, hooked, tmp_path, monkeypatch):  # noqa: F811
    def flag():
        return dict(cuda_libraries.entries(stack, tmp_path / "site"))["XLA_FLAGS"]

    (tmp_path / "cuda/nvvm/libdevice").mkdir(parents=True)
    assert flag() == f"--xla_gpu_cuda_data_dir='{tmp_path}/cuda'"
    (tmp_path / "site/nvidia/cuda_nvcc/nvvm/libdevice").mkdir(parents=True)
    monkeypatch.setenv("XLA_FLAGS", "--mine")
    said = hooked("print(os.environ['XLA_FLAGS'])", paths={"XLA_FLAGS": flag()})
    assert said == f"--xla_gpu_cuda_data_dir='{tmp_path}/site/nvidia/cuda_nvcc' --mine\n"
    assert not list(cuda_libraries.entries(replace(stack, cudnn=None), tmp_path / "site"))
