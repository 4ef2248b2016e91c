"""A package that imports well may still lack what the project takes from it."""

import os
import sys
from pathlib import Path

import pytest

from engine.model.events import Job
from engine.project.reading import read_project
from engine.project_record import project_fields
from engine.report.transcript import Transcript
from engine.setup.project import building
from engine.setup.project.proofs import prove_environment
from engine.setup.project.record import Record
from tests.paper.test_sources import plant
from tests.support.machines import UBUNTU, machine

OWN = {"parser.py": "", "lib/b.py": "", "lib/inner/a.py": "from .. import b\nfrom ..b import c"}
SITE = {
    "jax.py": "",
    "einops/__init__.py": "new = __version__ = 1",
    "einops/layers.py": "x = 1",
    "einops/cuda.py": "raise OSError('libcuda.so.1: cannot open shared object file')",
    "einops/broken.py": "raise TypeError('Descriptors are stale.\\nMore information: there')",
    "einops/sound.py": "raise OSError('PortAudio library not found')",
    "addict.py": "from collections import Mapping",
    "timm.py": "import wandb",
    "wandb.py": "raise TypeError('Descriptors cannot be created directly.\\nSee there')",
    "triton.py": "import einops.cuda",
    "albumentations.py": "import os; os.environ['NO_ALBUMENTATIONS_UPDATE']",
    "cv2.py": "import os; os._exit(3)",
}


@pytest.fixture
def proved(tmp_path, monkeypatch):
    plant(site := tmp_path / "site", **SITE)
    monkeypatch.setattr(building, "program_of", lambda _folder: Path(sys.executable))
    monkeypatch.setattr(building, "inside", lambda *_: {**os.environ, "PYTHONPATH": str(site)})

    def prove(code, *listeners, known=""):
        train = "import jax, net\nopen(__file__ + '.ran', 'w')"
        plant(paper := tmp_path / "paper", **{"train.py": train, "net.py": code}, **OWN)
        record, here = Record(str(paper), "paper", "jax"), machine(UBUNTU, None, None)
        proofs = list(
            prove_environment(read_project(paper), tmp_path, record, here, Job(*listeners), known)
        )
        assert not (paper / "train.py.ran").exists()
        return [each.finding for each in proofs if each.finding.level != "ok"]

    return prove


@pytest.mark.parametrize(
    ("code", "level"),
    [
        ("\nfrom einops import old", "error"),
        ("\nimport einops.gone", "error"),
        ("\nfrom collections import Iterable", "error"),
        ("\nprint 'x'", "error"),
        ("import einops\nclass State: index: einops.Old", "error"),
        ("import einops\nassert einops.__version__ == 2", "error"),
        ("\nfrom lib.unpublished import x", "error"),
        ("import einops as e\ndef f(a=e.old): ...", "error"),
        ("class A:\n def f(self, a: int | 'A'): ...", "error"),
        ("import einops as e\ndef f(): e.old()", "warning"),
        ("\nimport einops.cuda", "unchecked"),
    ],
)
def test_what_is_lacking_is_told_once_with_its_line(proved, code, level):
    [found] = proved(code)
    assert found.level == level and "net.py, line 2" in found.message


@pytest.mark.parametrize(
    "code",
    [
        "import einops\neinops.layers.x, einops.new.real",
        "import einops\ntry: einops.old\nexcept AttributeError: pass",
        "import einops\nif hasattr(einops, 'old'): einops.old",
        "import einops\neinops.old = 1\neinops.old",
        "import einops\ndef f(einops): einops.old",
        "from parser import parse",
        "import albumentations",
        "from __future__ import annotations\nimport einops\nindex: einops.Old",
        "import lib.inner.a, lib.inner",
        "from lib.b import A\ndef f(a: A[int], b: list[int] | None): c: int[int]",
    ],
)
def test_what_works_passes(proved, code):
    assert proved(code) == []


def test_the_error_is_quoted_and_not_the_end_of_its_advice(proved):
    assert "TypeError: Descriptors are stale" in proved("import einops.broken")[0].message


def test_a_failed_import_is_told_with_its_line_and_cause_and_logged_in_full(proved):
    log = Transcript()
    [found] = proved("# import timm\nimport os, timm\nimport wandb", log)
    assert "timm, wandb cannot be imported. net.py, line 2: " in found.message
    assert "TypeError: Descriptors" in found.message and "protobuf" in found.problem
    assert 'wandb.py", line 1' in log.text()


def test_an_import_that_needs_the_card_hides_no_other_fault(proved):
    found = proved("import triton\nfrom einops import old")
    assert [each.level for each in found] == ["unchecked", "error"]


def test_a_line_that_the_plan_has_named_is_not_told_again(proved):
    assert proved("from einops import old", known="net.py, line 1: It uses old.") == []


def test_a_crash_is_put_down_to_its_import(proved):
    [found] = proved("import timm\nimport cv2")
    assert "cv2 cannot be imported. net.py, line 2: " in found.message
    assert "TypeError" not in found.message


@pytest.mark.parametrize(
    ("listed", "code", "name", "wants"),
    [
        ("numpy", "import numpy as np\nnp.zeros(1, np.float)", "numpy", "<1.24"),
        ("numpy", "import numpy as np\nnp.zeros(1, np.float32)", "numpy", ""),
        ("numpy==1.26.0", "import numpy as np\nnp.int(1)", "numpy", "==1.26.0"),
        ("pyyaml", "import yaml\nyaml.load(open(a, 'r'))", "pyyaml", "<6"),
        ("pyyaml", "import yaml\nyaml.load(open(a), Loader=b)", "pyyaml", ""),
    ],
)
def test_an_unpinned_package_keeps_what_the_code_uses(tmp_path, listed, code, name, wants):
    plant(tmp_path, **{"requirements.txt": f"torch==1.9.0\n{listed}", "train.py": code})
    assert {each.name: each.wants for each in read_project(tmp_path).requirements}[name] == wants


@pytest.mark.parametrize(
    ("jax", "flax", "wants"),
    [
        ("jax", "0.7.4", "<=0.4.23"),
        ("jax", "0.9.0", "<=0.4.35"),
        ("jax==0.4.26", "0.7.4", "==0.4.26"),
    ],
)
def test_a_pinned_flax_tells_of_jax_and_tensorflow_for_the_cpu_is_enough(
    tmp_path, jax, flax, wants
):
    listed, code = f"{jax}\nflax=={flax}\ntensorflow-cpu", "import jax, flax, tensorflow"
    plant(tmp_path, **{"requirements.txt": listed, "train.py": code})
    asked = {each.name: each.wants for each in read_project(tmp_path).requirements}
    assert asked == {"jax": wants, "flax": f"=={flax}", "tensorflow-cpu": ""}


def test_without_any_script_the_modules_near_the_top_are_proved(tmp_path):
    plant(tmp_path, **{"requirements.txt": "jax", "paper/inference.py": "import jax, einops"})
    assert (project := read_project(tmp_path)).imports == ("jax", "einops")
    assert project.main_files and not project_fields(project).get("main_files")


def test_pytorchs_writer_brings_tensorboard(tmp_path):
    plant(tmp_path, **{"train.py": "from torch.utils.tensorboard import SummaryWriter"})
    assert "tensorboard" in [each.name for each in read_project(tmp_path).requirements]


@pytest.mark.parametrize(
    ("files", "wants"),
    [
        (
            {"README.md": "This repo is based on [`timm==0.3.2`](https://a/issues)."},
            {"timm": "==0.3.2"},
        ),
        ({"requirements.txt": "timm==0.3.2"}, {"torch": "<1.9"}),
        ({"README.md": "## Requirements\ntimm, pip install timm==0.3.4"}, {"timm": "==0.3.4"}),
        ({"README.md": "It does not work with timm==0.4.5."}, {"timm": ""}),
        ({"requirements.txt": "sklearn==0.0"}, {"scikit-learn": ""}),
        ({"src/paper/__main__.py": "import einops"}, {"einops": ""}),
    ],
)
def test_versions_and_packages_in_odd_places(tmp_path, files, wants):
    plant(tmp_path, **{"train.py": "import torch, timm"}, **files)
    asked = {each.name: each.wants for each in read_project(tmp_path).requirements}
    assert wants.items() <= asked.items()


def test_a_syntax_error_is_not_blamed_on_a_package(proved):
    assert [each.fix for each in proved("x = (")] == ["Correct that line."]


@pytest.mark.parametrize(("module", "fix"), [("lib.norm", "README"), ("einops.sound", "system")])
def test_what_no_package_holds_is_not_sought_in_one(proved, module, fix):
    [found] = proved(f"import {module}")
    assert fix in found.fix and "requirements.txt" not in found.fix


@pytest.mark.parametrize(
    "patch",
    [
        "collections.Mapping = abc.Mapping",
        "if abc:\n  for name in abc.__all__: setattr(collections, name, getattr(abc, name))",
    ],
)
def test_an_old_package_gets_the_projects_own_patch_first(proved, patch):
    assert not proved(f"import collections\nfrom collections import abc\n{patch}\nimport addict")
