"""Which framework, Python and compilers a project gets on which card."""

from dataclasses import replace

import pytest

from engine.compat.offers import Offers
from engine.compat.project.plan import plan_project
from engine.compat.project.wishes import asked_for
from engine.facts.tables import facts
from engine.model.machine import Toolkit
from engine.model.plan import Indexes
from engine.model.project import Need, Package, Project, Requirement
from engine.model.versions import numbers
from engine.model.workload import Target, Workload
from engine.setup.project.work import Work
from tests.support.machines import UBUNTU, WINDOWS, machine

GTX_1080, RTX_3090, RTX_4090, RTX_5090 = "GTX 1080 Ti", "RTX 3090", "RTX 4090", "RTX 5090"
KERNELS = (Package("ops", "setup", "ops/setup.py", compiles="cuda"),)
ONLY_PYPI = Offers(toolkit=lambda cuda: cuda.startswith("13"), indexes=Indexes(pytorch=""))


def project(torch="", python="", date="", *others, framework="pytorch", **fields):
    name = "torch" if framework == "pytorch" else framework
    wanted = torch if isinstance(torch, Requirement) else Requirement(name, torch)
    fields = {"python": python, "python_bounds": python, "date": date, **fields}
    return Project("paper", framework, requirements=(wanted, *others), **fields)


def planned(asks, card, *, system=UBUNTU, driver="580.95.05", borrowed=True, **options):
    computer = replace(machine(system, f"NVIDIA GeForce {card}", driver), gpus_borrowed=borrowed)
    return plan_project(computer, Workload(Target("project"), project=asks), **options)


def summary(plan):
    build, toolkit = plan.stack.framework, plan.stack.toolkit
    nvcc = f" nvcc {toolkit.version}" if toolkit else ""
    return f"{plan.stack.python.version} {build.version}+{build.build}{nvcc}"


PINNED = project("==1.12.1", "==3.7.*", "2023-07-04", cuda="11.6", packages=KERNELS)
TESTED = project(Requirement("torch", "==1.7.1", is_hint=True, bounds=">=1.4"), date="2021-01-01")


@pytest.mark.parametrize(
    ("asks", "card", "gets", "departs"),
    [
        (PINNED, GTX_1080, "3.7 1.12.1+cu116 nvcc 11.6", []),
        (PINNED, RTX_4090, "3.7 1.12.1+cu116 nvcc 11.6", []),
        (PINNED, RTX_5090, "3.9 2.7.1+cu128 nvcc 12.8", ["torch", "python", "cuda"]),
        (project("==1.6.0", "==3.7.*"), RTX_3090, "3.7 1.7.1+cu110", ["torch"]),
        (project("==2.0.0", "==3.9.*", cuda="11.8"), RTX_3090, "3.9 2.0.0+cu118", []),
        (project("==2.9.1", "==3.11.*", cuda="12.8"), GTX_1080, "3.11 2.9.1+cu126", ["cuda"]),
        (project(">=1.8", date="2023-06-01"), RTX_3090, "3.10 2.0.1+cu117", []),
        (project(">=1.8", date="2023-06-01"), RTX_5090, "3.10 2.7.1+cu128", []),
        (project("", "==3.7.*", "2024-06-01"), RTX_3090, "3.7 1.13.1+cu117", []),
        (project("", "", "2024-06-01", Requirement("torchvision", "==0.14.1")), RTX_3090,
         "3.10 1.13.1+cu117", []),
        (TESTED, GTX_1080, "3.8 1.7.1+cu102", []),
        (replace(TESTED, packages=KERNELS), GTX_1080, "3.8 1.7.1+cu110 nvcc 11.4", []),
        (replace(TESTED, needs=(Need("cuda", ">=11.0", "README.md", 3),)), GTX_1080,
         "3.8 1.7.1+cu110", []),
        (project("==2.4.1", "==3.10.*", "", Requirement("flash-attn", compiles=True)), RTX_3090,
         "3.10 2.4.1+cu121 nvcc 12.1", []),
        (project("", "==3.9.*", "2023-08-29", framework="jax"), RTX_3090,
         "3.9 0.4.23+jax[cuda12]", []),
    ],
)  # fmt: skip
def test_pins_stay_where_they_run_and_else_the_nearest_is_taken(asks, card, gets, departs):
    plan = planned(asks, card)
    assert (summary(plan), [each.what for each in plan.departures]) == (gets, departs)


@pytest.mark.parametrize(
    ("asks", "second", "card", "python"),
    [
        (project("==1.13.1"), Requirement("tensorflow"), RTX_3090, "3.10"),
        (project("==1.13.1"), Requirement("tensorflow", "==2.4.1"), RTX_3090, "3.8"),
        (project("==1.13.1", ">=3.6"), Requirement("tensorflow", "<2"), RTX_3090, "3.7"),
        (project("==1.13.1", "==3.10.*"), Requirement("tensorflow", "<2"), RTX_3090, "3.10"),
        (project("==1.13.1"), Requirement("tensorflow", "==2.4.1"), RTX_5090, "3.9"),
        (project("==1.13.1"), Requirement("tensorflow", "<2", marker="python_version<'3.8'"),
         RTX_3090, "3.10"),
        (project("==1.13.1"), Requirement("jax", "==0.3.25"), RTX_3090, "3.10"),
        (project("==2.1.2"), Requirement("jax", "==0.7.0"), RTX_3090, "3.11"),
        (project("==0.4.26", framework="jax"), Requirement("torch", "==1.11.0"), RTX_3090, "3.10"),
    ],
)  # fmt: skip
def test_an_open_python_is_one_that_a_second_frameworks_pin_exists_for(asks, second, card, python):
    both = replace(asks, requirements=(*asks.requirements, second), date="2024-06-01")
    assert planned(both, card).stack.python.version == python


def test_a_departure_names_the_card_and_the_nearest_release():
    [torch] = planned(project("==1.6.0"), RTX_3090).departures
    assert (torch.asked, torch.chosen) == ("1.6.0", "1.7.1")
    assert "no code that runs on NVIDIA GeForce RTX 3090" in torch.why


def test_a_card_that_the_framework_does_not_know_gets_the_code_of_its_generation():
    assert planned(PINNED, RTX_4090).stack.architectures == ("sm_86", "compute_86")


def test_without_nvcc_11_the_first_build_for_cuda_12_is_taken_and_the_source_is_blamed():
    plan = planned(replace(project("==1.13.1"), packages=KERNELS), RTX_3090, offers=ONLY_PYPI)
    assert summary(plan).endswith("2.1.2+cu121 nvcc 12.1")
    assert "only with nvcc 11" in plan.departures[0].why
    assert not any(step.needs_administrator for step in plan.steps)
    assert "1.13.1+cu117" in summary(planned(project("==1.13.1"), RTX_3090, offers=ONLY_PYPI))


@pytest.mark.parametrize(("has", "gets"), [("11.8", "11.8"), ("11.2", "11.2"), ("11.0", "11.6")])
def test_an_installed_nvcc_of_that_major_version_is_kept_if_it_knows_the_card(has, gets):
    kit = Toolkit(has, "/opt/cuda", nvcc="/opt/cuda/bin/nvcc")
    computer = machine(UBUNTU, f"NVIDIA GeForce {RTX_3090}", "580.95.05", toolkits=(kit,))
    plan = plan_project(computer, Workload(Target("project"), project=PINNED))
    assert (plan.stack.toolkit.version, plan.installs("toolkit")) == (gets, gets != has)


def test_a_pin_is_worth_a_new_driver_and_an_open_choice_is_not():
    old = {"driver": "470.82.01", "borrowed": False}
    assert planned(project("==2.9.1"), RTX_3090, **old).installs("driver")
    assert not planned(project(">=2", date="2026-01-01"), RTX_3090, **old).installs("driver")
    held = planned(project("==2.9.1"), RTX_3090, driver="470.82.01")
    assert held.stack.framework.build == "cu118" and held.departures[0].what == "torch"


def test_windows_gets_msvc_and_no_global_variable():
    plan = planned(PINNED, RTX_3090, system=WINDOWS, driver="580.88")
    assert (plan.stack.compiler.kind, plan.stack.toolkit.version) == ("msvc", "11.6")
    assert plan.stack.compiler.version < "19.40"  # which nvcc 11.6 refuses
    assert [step.action for step in plan.steps if step.component == "environment"] == ["keep"]


def test_tensorflow_1_is_never_traded_for_2():
    asks = project("==1.15.0", framework="tensorflow")
    assert planned(asks, GTX_1080).feasible
    plan = planned(asks, RTX_3090)
    assert not plan.feasible and "TensorFlow 2" in plan.conflict[-1]
    assert not any("TensorFlow 2" in way for way in plan.alternatives)
    assert "source" in planned(asks, GTX_1080, system=WINDOWS, offers=ONLY_PYPI).conflict[0]


def test_a_pin_that_must_go_is_not_traded_for_an_old_release_on_ptx():
    build = planned(project("==2.1.0", framework="tensorflow"), RTX_5090).stack.framework
    assert numbers(build.version) >= (2, 21)


@pytest.mark.parametrize(
    ("pin", "card", "gets"),
    [
        ("==0.9.0", GTX_1080, ["==0.9.0"]),
        ("", GTX_1080, ["==0.9.*"]),
        ("==0.9.0", RTX_5090, ["==0.25.*", "numpy", "tf-keras"]),
    ],
)
def test_tensorflows_libraries_follow_it_and_keras_stays_at_2(pin, card, gets):
    library = Requirement("tensorflow-probability", pin)
    plan = planned(project("==2.1.0", "", "", library, framework="tensorflow"), card)
    _tensorflow, library, *added = plan.workload.project.requirements
    assert [library.wants, *(each.name for each in added)] == gets
    assert ("TF_USE_LEGACY_KERAS" in Work(plan, UBUNTU).switches) == ("tf-keras" in gets)


def test_a_folder_without_a_framework_has_no_plan():
    assert not planned(Project("notes"), RTX_3090).feasible


@pytest.mark.parametrize(
    ("framework", "pin", "gets"),
    [("tensorflow", "==2.1.0rc1", "2.1."), ("pytorch", "==2.1.0.dev20230501", "2.1.")],
)
def test_a_prerelease_gives_way_to_its_own_release(framework, pin, gets):
    plan = planned(project(pin, "", "2024-09-01", framework=framework), GTX_1080)
    assert plan.stack.framework.version.startswith(gets)
    assert plan.departures[0].asked == pin[2:]


@pytest.mark.parametrize(
    ("framework", "pin"),
    [
        ("pytorch", "==0.3.*"),
        ("tensorflow", "==0.12.1"),
        ("tensorflow", "==3.0.0"),
        ("jax", "==0.99.0"),
    ],
)
def test_a_pin_outside_the_tables_gives_way_to_a_release_in_them(framework, pin):
    plan = planned(project(pin, framework=framework), GTX_1080)
    known = {row.version for row in facts().frameworks if row.framework == framework}
    assert plan.stack.framework.version in known and "no build" in plan.departures[0].why


def test_jax_must_be_as_new_as_a_blackwell_card():
    asks = project("==0.4.26", "==3.11.*", framework="jax")
    assert planned(asks, RTX_4090).stack.framework.version == "0.4.26"
    [jax] = planned(asks, RTX_5090).departures
    assert jax.chosen == "0.5.1" and "RTX 5090" in jax.why


def test_flash_attention_is_not_compiled_for_a_card_that_cannot_run_it():
    asks = project("==2.4.1", "==3.10.*", "", Requirement("flash-attn", compiles=True))
    plan = planned(asks, GTX_1080)
    assert summary(plan) == "3.10 2.4.1+cu121"
    assert [each.name for each in plan.workload.project.requirements] == ["torch"]
    assert [each.what for each in plan.departures] == ["flash-attn"]
    assert asked_for(plan.workload.project) == asked_for(asks)  # so its environment is found again
    assert not planned(replace(asks, imports=("flash_attn",)), GTX_1080).feasible


@pytest.mark.parametrize(
    ("asked", "card", "gets"),
    [
        ("==2.3.5", RTX_4090, "==2.3.5"),
        ("==2.3.5", RTX_5090, ">=2.7.3"),
        ("", RTX_5090, ">=2.7.3"),
        ("==2.7.4.post1", RTX_5090, "==2.7.4.post1"),
    ],
)
def test_flash_attention_must_know_a_blackwell_card(asked, card, gets):
    flash = Requirement("flash-attn", asked, compiles=True)
    plan = planned(project("==2.7.1", "", "", flash, imports=("flash_attn",)), card)
    assert plan.workload.project.requirements[-1].wants == gets
    assert len(plan.departures) == (asked not in ("", gets))


@pytest.mark.parametrize(
    ("jax", "card", "flax", "day"),
    [
        ("==0.4.26", RTX_3090, "==0.8.2", "2024-05-01"),
        ("==0.4.26", RTX_5090, "", "2025-02-24"),
        ("==0.4.3", RTX_3090, "", "2024-05-01"),
    ],
)
def test_libraries_on_jax_move_with_it(jax, card, flax, day):
    asks = project(jax, "", "2024-05-01", Requirement("flax", "==0.8.2"), framework="jax")
    plan = planned(asks, card)
    assert (plan.workload.project.requirements[-1].wants, plan.workload.project.date) == (flax, day)
    assert ("flax" in [each.what for each in plan.departures]) == (not flax)


@pytest.mark.parametrize(
    ("fields", "card", "problems"),
    [
        ({"packages": (Package("m", "setup", "m/setup.py", name="mamba-ssm"),)}, GTX_1080,
         ["gpu-too-old-for-feature"]),
        ({"own_builds": ("ops/make.sh",)}, RTX_3090, ["project-script-not-run"]),
        ({"own_builds": ("ops/at_import.py",)}, RTX_3090, []),
    ],
)  # fmt: skip
def test_what_setup_cannot_make_run_is_warned_of(fields, card, problems):
    plan = planned(project("==2.4.1", **fields), card)
    assert [each.problem for each in plan.warnings] == problems


@pytest.mark.parametrize(
    ("name", "card", "gets"),
    [
        ("spconv-cu102", GTX_1080, Requirement("spconv-cu102", "==2.1")),
        ("spconv-cu102", RTX_3090, Requirement("spconv-cu111")),
        ("spconv-cu118", RTX_5090, Requirement("spconv-cu126")),
        ("cupy-cuda92", RTX_3090, Requirement("cupy-cuda110")),
        ("cupy-cuda11x", RTX_5090, Requirement("cupy-cuda12x")),
    ],
)
def test_a_package_that_names_a_cuda_follows_the_framework(name, card, gets):
    plan = planned(project("==1.6.0", "", "", Requirement(name, "==2.1")), card)
    assert plan.workload.project.requirements[-1] == gets
    assert any(each.asked == name for each in plan.departures) == (gets.name != name)
