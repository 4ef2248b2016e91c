"""Setup against publishers that lack what the tables promise. Both are served on loopback."""

import sys
from dataclasses import replace

import pytest

from engine.cli import main as cli
from engine.facts.targets import parse_target
from engine.fetch.package import NotOffered
from engine.fetch.sites import Vendors, mirror_path
from engine.fetch.sources import Source
from engine.model.events import Job
from engine.model.machine import Compiler, Driver, Gpu, Machine, Python
from engine.model.plan import Indexes
from engine.model.workload import Workload
from engine.setup import loop
from engine.setup.availability import first_proposal
from engine.setup.order import Order
from engine.setup.plans import plan_for
from engine.setup.proposal import STEPS
from engine.setup.step import PreparedStep
from engine.survey.system import operating_system
from engine.targets.project import identify
from tests.paper.test_sources import plant
from tests.support.mirror import tiny_mirror
from tests.support.server import serve
from tests.support.wheels import PYTHON, index  # noqa: F401

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the plans are those for Linux")

COMPUTER = Machine(
    operating_system(),
    gpus=(Gpu("NVIDIA GeForce RTX 4090", "8.9"),),
    driver=Driver("999.1"),
    compilers=(Compiler("gcc", "12.2.0"),),
    pythons=(Python(sys.executable, f"{PYTHON}.0", "system"),),
)


@pytest.fixture
def nvidia(tmp_path, monkeypatch):
    with serve(tmp_path) as server:

        def places(_site, url):
            return [f"{server.url}/{mirror_path(url)}" + "/" * url.endswith("/")]

        monkeypatch.setattr(Vendors, "places", places)
        yield server


@pytest.fixture
def pytorch(index, monkeypatch):  # noqa: F811
    monkeypatch.setattr(Source, "indexes", lambda *_all: Indexes(pytorch=index.server.url))
    index.add("numpy", "1.26.4")
    return index


def shown(target="builtin", computer=COMPUTER, **more):
    order, seen = Order(Workload(parse_target(target)), **more), []
    outcome = loop.run(order, computer, plan_for(order, computer, Job()), Job(), seen.append)
    assert outcome.status == "shown" and outcome.plan == seen[0].plan
    return seen[0]


def test_a_build_that_the_index_lacks_gives_way_to_one_that_it_has(pytorch):
    pytorch.add("torch", "2.4.1+cu124", at="cu124", tag="cp37-cp37m-win_amd64")
    pytorch.add("torchvision", "0.19.1+cu124", at="cu124")
    pytorch.add("torch", "2.4.1+cu118", at="cu118")  # but no torchvision
    pytorch.add("torch", "2.4.0+cu118", at="cu118")
    pytorch.add("torchvision", "0.19.0+cu118", at="cu118")
    proposal = shown("pytorch==2.4")
    assert proposal.replanned == (
        f"The source does not have PyTorch 2.4.1 (cu124) for Python {PYTHON} on this system.",
        "The plan now installs PyTorch 2.4.0 (cu118) in place of PyTorch 2.4.1 (cu124).",
    )
    assert "torch 2.4.0+cu118" in "".join(proposal.steps[-1].changes)


def test_a_plan_whose_files_are_there_stands(pytorch):
    pytorch.add("torch", "2.4.1+cu124", at="cu124")
    pytorch.add("torchvision", "0.19.1+cu124", at="cu124")
    proposal = shown("pytorch==2.4")
    assert (proposal.replanned, proposal.plan.stack.framework.build) == ((), "cu124")


def test_what_the_user_pinned_is_never_given_up(pytorch):
    pytorch.add("torch", "2.4.1+cu118", at="cu118")
    pytorch.add("torchvision", "0.19.1+cu118", at="cu118")
    with pytest.raises(NotOffered, match=r"\(cu124\).*no other version that fits"):
        shown("pytorch==2.4.1+cu124")


def test_a_toolkit_that_nvidia_lacks_in_part_gives_way(nvidia, monkeypatch, capsys):
    for cuda in ("13.4.0", "13.5.0"):
        tiny_mirror(nvidia.folder, cuda, "9.28.1.4", families=["linux"])
    next(nvidia.folder.rglob("cuda_nvcc*13.5.0*")).unlink()
    monkeypatch.setattr("engine.cli.commands.setup.survey_for", lambda *_all: COMPUTER)
    monkeypatch.setattr(cli, "_prepare_process", lambda: None)
    cli.main(["setup"])
    text = capsys.readouterr().out
    assert "cuda_nvcc" in text.splitlines()[0]
    assert "installs CUDA 13.4 in place of CUDA 13.5." in text
    assert "installs cuDNN 9.28" in text


def test_what_follows_an_installer_is_asked_for_before_it_runs(pytorch, nvidia, monkeypatch):
    """The index has the framework, but not what that needs."""
    installer = PreparedStep("toolkit", ("Run it.",), lambda *_all: pytest.fail("It ran."))
    kind = replace(STEPS["toolkit"], prepare=(lambda *_all: installer,), downloads=lambda *_all: ())
    monkeypatch.setitem(STEPS, "toolkit", kind)
    pytorch.add("cupy-cuda12x", "13.6.0", requires=["fastrlock"])
    with pytest.raises(NotOffered, match="fastrlock"):
        shown("cupy==13.6.0", cuda="12.9")


def test_a_project_gets_the_nearest_build_that_the_index_has(pytorch, tmp_path, monkeypatch):
    monkeypatch.setattr("engine.setup.project.step.python_packages", lambda *_all: [])
    pytorch.add("torch", "2.4.1+cu118", at="cu118")
    pytorch.add("torchvision", "0.19.1+cu118", at="cu118")
    for tool in ("pip", "setuptools", "wheel", "ninja", "packaging"):
        pytorch.add(tool, "1.0")
    plant(paper := tmp_path / "paper", **{"requirements.txt": "torch==2.4.1+cu124"})
    order = Order(identify(Workload(directory=paper)))
    proposal = first_proposal(order, COMPUTER, plan_for(order, COMPUTER, Job()), Job())
    assert "does not have PyTorch 2.4.1 (cu124)" in proposal.replanned[0]
    assert [(d.what, d.asked, d.chosen) for d in proposal.plan.departures] == [
        ("cuda", "12.4", "11.8")
    ]
