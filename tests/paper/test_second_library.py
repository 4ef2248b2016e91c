"""CuPy beside a framework, and PyTorch beside JAX: each needs CUDA libraries that it can load."""

from dataclasses import replace
from datetime import date
from pathlib import Path
from types import SimpleNamespace

import pytest
from packaging.version import Version

from engine.compat.project.plan import plan_project
from engine.model.events import Job
from engine.model.machine import Toolkit
from engine.model.plan import Framework, Stack
from engine.model.project import Requirement
from engine.model.workload import Target, Workload
from engine.setup.project import cuda_libraries
from engine.setup.project.packages import Packages
from engine.setup.python.resolver import Unresolvable, Wheel
from tests.paper.test_cuda_libraries import computer, library, with_gcc
from tests.paper.test_fit import GTX_1080, RTX_3090, planned, project
from tests.paper.test_sources import hooked, plant  # noqa: F401
from tests.paper.test_uses import proved  # noqa: F401
from tests.support.machines import UBUNTU, WINDOWS


def with_cupy(torch):
    return project(f"=={torch}", "", "", Requirement("cupy"), imports=("torch", "cupy"))


def resolved(asked, **resolver):
    jax = Framework("jax", "0.6.2", "cuda12", "12.1", ("jax[cuda12]==0.6.2",))
    index = SimpleNamespace(wheels=lambda name, _job: [Path(f"{name}-2-py3-none-any.whl")])
    place, day = (UBUNTU, "3.10"), date(2021, 6, 1)
    packages = Packages(SimpleNamespace(**resolver), index, jax, place, day, Job())
    return packages.resolve([asked], (), {}, {})


def levels(plan):
    return [each.level for each in plan.warnings if "cupy-cuda" in each.message]


@pytest.mark.parametrize(("torch", "cuda"), [("1.13.1", "11.7"), ("2.1.2", "12.1")])
def test_cupy_gets_the_wheels_of_the_frameworks_cuda(torch, cuda):
    plan, suffix = planned(with_cupy(torch), RTX_3090, cuda=cuda), f"cu{cuda[:2]}"
    wanted = {f"nvidia-cuda-nvrtc-{suffix}=={cuda}.*", f"nvidia-curand-{suffix}"}
    assert wanted < set(plan.stack.framework.requirements) and not levels(plan)


def test_without_such_wheels_cupy_needs_an_installed_toolkit():
    def told(**parts):
        workload = Workload(Target("project"), project=with_cupy("1.10.2"))
        return levels(plan_project(replace(computer(GTX_1080), **parts), workload, cuda="10.2"))

    assert told() == told(toolkits=(Toolkit("11.8"),)) == ["error"]
    assert not told(toolkits=(Toolkit("10.2.89"),))
    assert levels(planned(with_cupy("2.1.2"), RTX_3090, system=WINDOWS)) == ["warning"]


@with_gcc
def test_cupy_finds_them_by_name_before_any_framework_is_imported(hooked, tmp_path):  # noqa: F811
    library((site := tmp_path / "site") / "nvidia/cuda_nvrtc", "libnvrtc.so.99", 7)
    plant(site, **{"cupy.py": "import ctypes\nprint(ctypes.CDLL('libnvrtc.so.99').version())"})
    preloads = {"cupy": cuda_libraries.for_cupy(Stack(), site)}
    assert hooked("import cupy", preloads=preloads) == "7\n"


def test_pytorch_beside_jax_brings_no_other_cudas_libraries():
    def resolve(_wanted, limits, *_others, **_options):
        torch, cuda = ("2.10", 12) if "nvidia-cudnn-cu13<0" in limits else ("2.12", 13)
        chosen = {"torch": torch, "nvidia-cudnn-cu12": "9", f"nvidia-cudnn-cu{cuda}": "9"}
        return {name: Wheel(name, Version(version), None) for name, version in chosen.items()}

    assert resolved(Requirement("torch"), resolve=resolve).wheels["torch"].version.minor == 10


def test_a_source_archive_is_of_the_projects_time_although_a_later_wheel_was_tried():
    def resolve(*_wanted, without, **_options):
        if "axial" in without:
            return {}
        error = Unresolvable("")
        error.details = "cause: Wheels are required for `axial`"
        raise error

    def source_archive(name, dates):
        return Wheel(name, Version("1" if dates == ["--exclude-newer=2021-06-01"] else "2"), None)

    found = resolved(Requirement("reformer"), resolve=resolve, source_archive=source_archive)
    assert found.archives["axial"].version == Version("1")


@pytest.mark.parametrize(("loaded", "levels"), [(91002, []), (90100, ["error"])])
def test_a_jax_that_finds_too_old_a_cudnn_is_not_ready(proved, tmp_path, loaded, levels):  # noqa: F811
    versions = f"cudnn_build_version = lambda: 90800\ncudnn_get_version = lambda: {loaded}"
    files = {"jax_cuda12_plugin/_versions.py": versions, "jax_plugins/xla_cuda12.py": ""}
    plant(tmp_path / "site", **files)
    assert [each.level for each in proved("")] == levels
