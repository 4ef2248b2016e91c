"""Setup with conda-forge's Python and real uv, pip and git, around a made-up PyTorch."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from engine.fetch.conda import python_packages
from engine.fetch.offline_folder import fill_folder
from engine.fetch.sources import open_source
from engine.model.events import Job
from engine.model.plan import Indexes
from engine.setup.python.repositories import Repositories
from engine.setup.python.uv import uv_wheel
from tests.paper.test_sources import plant
from tests.setup.test_real_pytorch import RTX_3090
from tests.support.machines import WINDOWS
from tests.support.snapshots import snapshot
from tests.support.wheels import make_wheel
from tests.support.wine import wine  # noqa: F401

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="PyPI's torch")]

SETUP = "from setuptools import setup; setup(name='helper', py_modules=['helper'], {})"
TRAIN = "import helper, torch, six\nfrom vendor import tool\nprint(helper.AGE, tool.NAME)"


def repository(folder, **texts):
    plant(folder, **texts)
    git = ["git", "-C", folder, "-c", "user.name=t", "-c", "user.email=t@example.invalid"]
    for words in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "x"]):
        subprocess.run([*git, *words], check=True)
    return folder.as_uri()


def made_up_pytorch(folder, build="", release=("2.1.2", "0.16.2")):
    texts = {
        "torch/version.py": f"__version__ = '{release[0]}+cu121'\ncuda = '12.1'\n",
        "torch/__init__.py": "from .version import __version__\nclass zeros(int): numpy = int",
    }
    make_wheel(folder, "torch", release[0] + build, files=texts)
    make_wheel(folder, "torchvision", release[1] + build)


@pytest.fixture
def paper(tmp_path, monkeypatch):
    made_up_pytorch(tmp_path / "wheels")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path / "wheels"))
    (tmp_path / "card.json").write_text(json.dumps(RTX_3090))
    setup = SETUP.format("install_requires=['iniconfig', 'kaolin']")  # not PyPI's kaolin
    helper = repository(tmp_path / "helper", **{"setup.py": setup, "helper.py": "AGE = 'first'"})
    vendor = repository(tmp_path / "vendor", **{"tool.py": "NAME = 'tool'"})
    texts = {
        "requirements.txt": f"torch==2.1.2\nsix\ndocopt==0.6.2\nhelper @ git+{helper}\n",
        ".gitmodules": f'[submodule "vendor"]\n\tpath = vendor\n\turl = {vendor}\n',
        "train.py": TRAIN,
    }
    plant(folder := tmp_path / "我的 paper", **texts)
    (folder / "vendor").mkdir()
    return folder


def test_a_colleague_gets_the_same_environment_offline(gpuready, paper, tmp_path, home):
    card, before = ("--gpu-from", tmp_path / "card.json"), snapshot(paper)
    shutil.copytree(paper, theirs := tmp_path / "theirs")
    made = gpuready("setup", "--dir", paper, "--source", "wheels", *card, "--yes", "--json")
    assert made.returncode == 0, made.stdout + made.stderr
    assert made.stderr.index("only if you trust it") < made.stderr.index("Libraries")
    assert {each.name for each in paper.iterdir()} == {each.name for each in theirs.iterdir()}
    train = ("--", "python", "-B")
    assert gpuready("run", "--dir", paper, *train, paper / "train.py").stdout == "first tool\n"
    assert not gpuready("setup", "--dir", paper, *card, "--yes", "--json").json["changed"]

    [listed] = gpuready("environments", "--json").json["environments"]
    shutil.copy(listed["lock"], theirs)
    locked = json.loads(Path(listed["lock"]).read_bytes())
    assert {"iniconfig", "docopt", "six"} <= locked["packages"].keys() and listed["bytes"] > 1e6
    assert "kaolin" not in locked["packages"]
    repository(tmp_path / "helper", **{"helper.py": "AGE = 'second'"})
    machine = ("--machine", tmp_path / "card.json", "--source", "wheels")
    filled = gpuready("download", "--dir", theirs, *machine, "--output", tmp_path / "usb", "--yes")
    assert filled.returncode == 0, filled.stderr
    for gone in ("helper", "vendor", "wheels"):
        shutil.rmtree(tmp_path / gone)
    offline = {"GPUREADY_HOME": tmp_path / "other", "PIP_CONFIG_FILE": os.devnull}
    offline |= dict.fromkeys(("HTTPS_PROXY", "https_proxy"), "http://127.0.0.1:9")
    order = ("--dir", theirs, "--source", tmp_path / "usb", *card, "--yes", "--json")
    again = gpuready("setup", *order, env=offline)
    assert again.returncode == 0, again.stdout + again.stderr
    ran = gpuready("run", "--dir", theirs, *train, "-c", "import train", env=offline)
    [other] = gpuready("environments", "--json", env=offline).json["environments"]
    assert (ran.stdout, json.loads(Path(other["lock"]).read_bytes())) == ("first tool\n", locked)

    (Path(other["folder"]) / "results.txt").write_text("mine")
    removed = gpuready("environments", "--remove", theirs, "--yes", "--json", env=offline)
    assert removed.json["kept"] == ["results.txt"]
    assert [each.name for each in Path(other["folder"]).parent.iterdir()] == [other["name"]]

    assert gpuready("undo", "--yes", "--json").json["kept"] == []
    assert snapshot(paper) == before
    assert {path.parent.name for path in home.glob("gpuready/**/*") if not path.is_dir()} <= {
        "activity"
    }


def test_the_environment_follows_the_projects_edits(gpuready, paper, tmp_path):
    card = ("--dir", paper, "--gpu-from", tmp_path / "card.json")
    helper = (tmp_path / "helper").as_uri()
    subprocess.run(["git", "-C", tmp_path / "helper", "tag", "v1"], check=True)
    extras = SETUP.format("extras_require={'more': ['idna'], 'other': ['mdurl']}")
    repository(tmp_path / "helper", **{"helper.py": "AGE = 'second'", "setup.py": extras})
    (tmp_path / "vendor").rename(tmp_path / "away")

    def setup(*more, requirements=""):
        plant(paper, **{"requirements.txt": requirements} if requirements else {})
        done = gpuready("setup", *card, "--source", "wheels", "--yes", *more)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def python(*words):
        return gpuready("run", "--dir", paper, "--", "python", "-B", *words).stdout

    first = f"torch==2.1.2\nsix\nmdurl\nhelper @ git+{helper}@v1\n"
    assert "vendor stays empty" in setup(requirements=first)
    (tmp_path / "away").rename(tmp_path / "vendor")
    repository(tmp_path / "vendor", **{"tool.py": "import tqdm\nNAME = 'tool'"})
    [listed] = gpuready("environments", "--json").json["environments"]
    shutil.rmtree(Path(listed["folder"]).with_name("python-3.11"))
    assert "is not whole" in gpuready("run", "--dir", paper, "--", "python").stderr

    second = f"torch==2.1.2\nsix==1.15.0\nhelper[more] @ git+{helper}\n"
    said = setup(requirements=second)
    assert "the 4 modules that the project imports" in said  # with the submodule's
    assert "Fetch helper" in said and "no longer needs: mdurl" in said and "Make a new" not in said
    frozen = python("-m", "pip", "list", "--format=freeze")
    assert "six==1.15.0" in frozen and "idna" in frozen
    assert "mdurl" not in frozen and "iniconfig" not in frozen
    assert python(paper / "train.py") == "second tool\n"
    locked = json.loads(Path(listed["lock"]).read_bytes())
    assert locked["commits"].keys() == {helper, (tmp_path / "vendor").as_uri()}
    hook = next(Path(listed["folder"]).glob("venv/**/gpuready_project.py"))
    hook.write_text("def start(settings): pass")  # as another release left it
    assert "start-up file" in setup() and "class Finder" in hook.read_text()
    assert "Nothing needed changing" in setup()

    plant(paper, **{"requirements.txt": "torch>=2.1.2,<2.2\nsix==1.15.0\nhelper==9\n"})
    assert gpuready("build", *card).returncode == 1  # it installs nothing unasked
    make_wheel(tmp_path / "wheels", "helper", "9", files={"helper/__init__.py": "AGE = 'released'"})
    site = Path(listed["folder"], "venv/lib/python3.11/site-packages")
    plant(site, **{"helper-9.dist-info/METADATA": "Name: helper\nVersion: 9\n"})  # as a kill leaves
    setup()
    assert python(paper / "train.py") == "released tool\n"
    assert "no environment yet" not in gpuready("check", *card).stdout


def test_a_chosen_release_stays_until_another_is_named(gpuready, paper, tmp_path):
    made_up_pytorch(tmp_path / "wheels", release=("2.1.1", "0.16.1"))
    (paper / ".gitmodules").unlink()
    order = ("--dir", paper, "--gpu-from", tmp_path / "card.json", "--source", "wheels", "--yes")

    def after_setup(*options):
        assert gpuready("setup", *order, *options).returncode == 0
        script = "from torch import version; print(version.__version__[:5])"
        return gpuready("run", "--dir", paper, "--", "python", "-c", script).stdout.strip()

    plant(paper, **{"requirements.txt": "torch==2.1.2", "train.py": "import torch"})
    assert after_setup("--for", "pytorch==2.1.1") == "2.1.1"
    plant(paper, **{"requirements.txt": "torch==2.1.2\nsix"})
    assert after_setup() == "2.1.1"
    assert after_setup("--for", "pytorch==2.1.2") == "2.1.2"
    assert after_setup("--for", "pytorch==2.1.1") == "2.1.1"


def test_on_windows_its_own_package_is_live_in_its_folder(wine, tmp_path):  # noqa: F811
    job, source, stick = Job(), open_source("wheels"), tmp_path / "stick"
    index = Repositories(Indexes(), "", source)
    tools = {"pip": "24.0", "setuptools": "69.2.0", "wheel": "0.43.0"}
    files = [uv_wheel(WINDOWS, index, job), *python_packages("3.10", WINDOWS, source, job)]
    for name, version in tools.items():
        wheels = (each for each in index.wheels(name, job) if f"-{version}-" in each.name)
        files.append(index.complete(next(wheels), job))
    fill_folder(stick, files, {}, job)
    made_up_pytorch(stick / "wheels", "+cu121")
    for name in ("ninja", "numpy", "packaging"):
        make_wheel(stick / "wheels", name, "1.26.0")
    paper = r"C:\我的 paper"
    wine.write(rf"{paper}\requirements.txt", "torch==2.1.2\r\n-e .\r\n")
    wine.write(rf"{paper}\.python-version", "3.10")
    wine.write(rf"{paper}\setup.py", SETUP.format(""))
    wine.write(rf"{paper}\helper.py", "AGE = 'first'")
    wine.write(r"C:\card.json", json.dumps(RTX_3090))
    options = ("--source", wine.windows_path(stick), "--gpu-from", r"C:\card.json")
    made = wine.gpuready("setup", "--dir", paper, *options, "--yes", "--json")
    assert made.returncode == 0, made.stdout + made.stderr
    wine.write(rf"{paper}\helper.py", "AGE = 'second'")
    says = "import helper, sys; print(helper.AGE, sys.version[:4])"
    ran = wine.gpuready("run", "--dir", paper, "--", "python", "-B", "-c", says)
    assert ran.stdout.split() == ["second", "3.10"], ran.stderr
    assert wine.gpuready("undo", "--yes", "--json").json["kept"] == []
    assert not wine.path(made.json["python"]).parents[3].exists()


def test_setup_and_verify_fail_until_the_user_has_done_the_rest(gpuready, paper, tmp_path):
    order = ("--dir", paper, "--gpu-from", tmp_path / "card.json", "--source", "wheels", "--yes")
    texts = {"train.py": "import torch, kaolin", "requirements.txt": "torch==2.1.2\nkaolin"}
    plant(paper, **texts, **{"README.md": "It needs compute capability 9.0 or higher."})
    made = gpuready("setup", *order, "--json")
    assert made.returncode == 1 and "project-needs-newer-card" in made.stdout
    assert gpuready("plan", *order[:4]).stdout.endswith("The project is not ready to run.\n")
    assert "project-package-missing" in gpuready("verify", "--dir", paper, "--json").stdout
    [listed] = gpuready("environments", "--json").json["environments"]
    [site] = Path(listed["folder"]).glob("venv/lib/python*/site-packages")
    plant(site, **{"kaolin/__init__.py": ""})
    (paper / "README.md").unlink()
    assert gpuready("setup", *order).returncode == 0
    assert "project-package" not in gpuready("verify", "--dir", paper, "--json").stdout


def test_a_repository_that_is_gone_stops_setup_before_the_wheels(gpuready, paper, tmp_path, home):
    shutil.rmtree(tmp_path / "helper")
    order = ("--dir", paper, "--gpu-from", tmp_path / "card.json", "--source", "wheels", "--yes")
    assert "could not be fetched" in gpuready("setup", *order).stderr
    assert not any(home.glob("gpuready/stacks/projects/*/venv"))


def test_a_setup_py_inside_its_own_package_is_run_from_above(gpuready, paper, tmp_path):
    (paper / ".gitmodules").unlink()
    setup = "import setuptools\nopen('./lib/version.py', 'w').write('V = 7')\n"
    texts = {
        "README.md": "```\npython lib/setup.py develop\n```",
        "requirements.txt": "torch==2.1.2",
        "train.py": "import torch, lib\nprint(lib.V)",
        "lib/__init__.py": "from .version import V",
        "lib/setup.py": setup + "setuptools.setup(name='lib', packages=['lib'])",
    }
    plant(paper, **texts)
    order = ("--dir", paper, "--gpu-from", tmp_path / "card.json", "--source", "wheels", "--yes")
    made = gpuready("setup", *order)
    assert made.returncode == 0, made.stdout + made.stderr
    assert gpuready("run", "--dir", paper, "--", "python", paper / "train.py").stdout == "7\n"
    assert not (paper / "setup.py").exists()


def test_an_archive_that_lacks_its_parts_for_pytorch_is_built_without(gpuready, paper, tmp_path):
    said = "ninja: error: 'a.cpp', needed by 'a.o', missing and no known rule to make it"
    setup = f"try: import torch\nexcept ImportError: pass\nelse: exit({said!r})\n"
    setup += SETUP.format("version='1.0'")
    plant(tmp_path / "helper-1.0", **{"setup.py": setup, "PKG-INFO": "", "helper.py": ""})
    shutil.make_archive(tmp_path / "wheels/helper-1.0", "gztar", tmp_path, "helper-1.0")
    plant(paper, **{"requirements.txt": "torch==2.1.2\nhelper==1.0", "train.py": "import helper"})
    card = ("--gpu-from", tmp_path / "card.json")
    made = gpuready("setup", "--dir", paper, "--source", "wheels", *card, "--yes")
    assert made.returncode == 0, made.stdout + made.stderr


def test_junk_in_a_frozen_list_may_fail_to_build(gpuready, paper, tmp_path):
    plant(tmp_path / "cairo-1.0", **{"setup.py": "raise OSError('pkg-config is not found')"})
    shutil.make_archive(tmp_path / "wheels/cairo-1.0", "gztar", tmp_path, "cairo-1.0")
    pins = ["torch==2.1.2", "cairo==1.0"]
    for number in range(20):
        make_wheel(tmp_path / "wheels", f"plain{number}", "1.0")
        pins.append(f"plain{number}==1.0")
    plant(paper, **{"requirements.txt": "\n".join(pins), "train.py": "import torch"})
    card = ("--gpu-from", tmp_path / "card.json")
    made = gpuready("setup", "--dir", paper, "--source", "wheels", *card, "--yes")
    assert made.returncode == 0, made.stdout + made.stderr
    assert "pkg-config is not found" in made.stdout and "left out" in made.stdout
