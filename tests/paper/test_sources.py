"""The copy that gets built, its mends, and the hook that joins it to the user's folder."""

import os
import subprocess
import sys
import zlib
from datetime import date
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

import pytest

from engine import RESOURCES
from engine.model.errors import BadInput
from engine.model.events import Job
from engine.setup.project import foreign, sources
from engine.setup.project.git import Origin, fetch
from engine.setup.project.mends import Mender
from engine.targets.project.address import is_address

AMPERE = ("sm_86", "compute_86")


def plant(root, **texts):
    for name, text in texts.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


@pytest.mark.parametrize(
    ("torch", "name", "before", "after"),
    [
        ("2.1.2", "setup.py", '"-gencode", "arch=compute_70,code=sm_70"',
         '"-gencode", "arch=compute_86,code=sm_86"'),
        ("2.1.2", "setup.py", 'f"arch=compute_{cc},code=sm_{cc}"', 'f"arch=compute_86,code=sm_86"'),
        ("2.1.2", "setup.py", "'-arch=sm_50'", "'-arch=sm_86'"),
        ("2.1.2", "setup.py", '"arch=compute_90a,code=sm_90a"', None),
        ("2.1.2", "a/setup.py", 'environ["TORCH_CUDA_ARCH_LIST"] = "3.7;7.5"',
         'environ["TORCH_CUDA_ARCH_LIST"] = "8.6+PTX"'),
        ("2.1.2", "setup.py", "a, b = torch.cuda.get_device_capability(0)", "a, b = (8, 6)"),
        ("2.1.2", "setup.py", "'/std:c++14'", "'/std:c++17'"),
        ("2.12.1", "setup.py", "'-std=c++17'", "'-std=c++20'"),
        ("1.13.1", "setup.py", "'-std=c++14'", None),
        ("2.1.2", "setup.py", "  # if torch.cuda.is_available():", None),
        ("2.1.2", "setup.py", "'>=3.5.*, !=3.6.*'", "'>=3.5, !=3.6.*'"),
        ("2.1.2", "train.py", "torch.cuda.is_available()", None),
        ("1.4.0", "a.cpp", "AT_CHECK(x)", None),
        ("1.5.1", "a.cpp", "// \xd6\xd0\r\nAT_CHECK(x)", "// \xd6\xd0\r\nTORCH_CHECK(x)"),
        ("1.10.2", "a.cu", "THCudaCheck(e);", None),
        ("2.7.1", "a.cu", 'AT_DISPATCH_FLOATING_TYPES(x.type(), "a"',
         'AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "a"'),
        ("2.7.1", "a.cu", "\xef\xbb\xbfFLT_MAX", "\xef\xbb\xbf#include <cfloat>\nFLT_MAX"),
        ("", "setup.py", "torch.cuda.is_available()", None),
    ],
)  # fmt: skip
def test_a_break_is_mended_only_where_it_is_one(torch, name, before, after):
    mender = Mender(torch, AMPERE)
    once = mender.mended(name, before.encode("latin-1"))
    assert once == (after or before).encode("latin-1") == mender.mended(name, once)


def test_data_and_earlier_builds_are_not_copied(tmp_path):
    wanted = ["ops/Dense", "ops/a.cu", "paper/__init__.py", "paper/words.gz", "setup.py"]
    others = ["data/1.png", "build/a.cpp", "paper/_C.cpython-38.so", "env/pyvenv.cfg", "env/a.py"]
    plant(tmp_path, **dict.fromkeys([*wanted, *others], ""))
    assert list(sources.listed(tmp_path)) == wanted


def test_an_edit_changes_the_stamp_of_its_own_extension_alone(tmp_path):
    names = ["a/k.cu", "a/setup.py", "b/k.cu", "b/setup.py", "include/k.h", "a/m.py"]
    plant(tmp_path, **dict.fromkeys(names, "") | {"b/setup.py": '"../include"'})

    def stamps():
        return [sources.stamp(tmp_path, names, one, [other]) for one, other in ("ab", "ba")]

    for edited, changed in (("a/k.cu", "a"), ("include/k.h", "b"), ("a/m.py", "")):
        before = stamps()
        plant(tmp_path, **{edited: "edited"})
        differing = (n for n, old, new in zip("ab", before, stamps(), strict=True) if old != new)
        assert "".join(differing) == changed


@pytest.fixture
def hooked(tmp_path):
    """Runs a script in a Python that has the hook, with `paper` installed from the folder `own`."""
    hook = {each.name: each.read_text() for each in RESOURCES.glob("project/gpuready_*.py")}
    built = {"paper/__init__.py": "", "paper/net.py": "AGE = 'old'", "paper/version.py": "V = 1"}
    plant(tmp_path / "site", **built, **hook)
    plant(tmp_path / "own", **{"paper/__init__.py": "", "paper/net.py": "AGE = 'new'"})
    settings = {
        "built": [],
        "variables": {"GPUREADY_PROJECT": "x", "CC": "ours"},
        "paths": {"PATH": "first"},
        "homes": {"paper": str(tmp_path / "own")},
        "generated": ["paper/version.py"],
        "folder": str(tmp_path / "project"),
        "search": [],
        "preloads": {},
    }

    def run(script, **more):
        start = f"import gpuready_project, os; gpuready_project.start({settings | more!a});"
        command = [sys.executable, "-c", start + script]
        done = subprocess.run(command, cwd=tmp_path / "site", text=True, capture_output=True)
        return done.stdout + done.stderr

    return run


def test_python_comes_from_the_folder_and_what_was_generated_from_the_environment(hooked):
    said = hooked(
        "from paper import net, version;"
        "print(net.AGE, version.V, os.environ['CC'], os.environ['PATH'].split(os.pathsep)[0])"
    )
    assert said.split() == ["new", "1", "ours", "first"]


def test_a_new_package_is_found_and_a_deleted_module_is_gone(hooked, tmp_path):
    plant(tmp_path / "own", **{"later/__init__.py": "X = 2", "data/1.png": ""})
    (tmp_path / "own/paper/net.py").unlink()
    assert hooked("import later; print(later.X)") == "2\n"
    assert "'paper.net': it is no longer in" in hooked("import paper.net")
    assert "No module named 'data'" in hooked("import data")


def test_an_extension_is_found_where_a_build_in_place_would_leave_it(hooked, tmp_path):
    binary = "fast" + EXTENSION_SUFFIXES[-1]
    plant(tmp_path, **{f"site/{binary}": "", "project/models/ops/setup.py": ""})
    script = "from importlib.util import find_spec; print(find_spec('models.ops.{}'))"
    built = [str(tmp_path / "project/models/ops")]
    assert binary in hooked(script.format("fast"), built=built)
    assert hooked(script.format("fast")) == hooked(script.format("paper"), built=built) == "None\n"
    plant(tmp_path, **{f"site/ops/{binary}": ""})  # Cython names it after the setup.py's folder
    assert binary in hooked(script.format("ops.fast"), built=built)


def test_the_mended_copy_is_loaded_until_a_source_is_edited_whatever_its_date(hooked, tmp_path):
    plant(tmp_path, **{"own/k.cu": "AT_CHECK", "copy/k.cu": "TORCH_CHECK"})
    os.utime(kernel := tmp_path / "own/k.cu", (4e9, 4e9))  # from an archive of another time zone
    mended = {str(kernel.parent): (str(tmp_path / "copy"), {"k.cu": zlib.crc32(b"AT_CHECK")})}
    script = f"print(open(gpuready_project._mended({str(kernel)!a})).read())"
    assert hooked(script, mended=mended) == "TORCH_CHECK\n"
    kernel.write_text("mine")
    assert hooked(script, mended=mended).startswith("mine\ngpuready: a source was edited")


@pytest.mark.parametrize(
    ("text", "origin"),
    [
        ("git+https://h.org/a/b.git", Origin("https://h.org/a/b.git")),
        ("git+https://u:p@h/b@v/1#egg=b&subdirectory=c", Origin("https://u:p@h/b", "v/1", "c")),
        ("git+ssh://git@h.org/a/b.git@abc", Origin("ssh://git@h.org/a/b.git", "abc")),
    ],
)  # fmt: skip
def test_a_git_requirement_is_taken_apart_as_pip_does(text, origin):
    assert Origin.of_requirement(text) == origin and ":p@" not in str(origin)


def test_a_git_requirement_stays_inside_its_repository():
    with pytest.raises(BadInput, match="outside"):
        Origin.of_requirement("git+https://h.org/a#subdirectory=../..")


def test_an_address_is_told_from_a_path():
    assert all(map(is_address, ["https://gitee.com/a/b.git", " git@h.org:a/b\n"]))
    assert not any(map(is_address, [r"C:\a\b", os.fspath(Path.home()), "ext::sh -c x", "-u x"]))


OPT_IN = "def ops(): return [CUDAExtension()]\non = os.getenv('OPS')\nif on == 'True': ops()"
EARLY = "def ops():\n if os.getenv('OPS', '{}') == '0': return []\n return [CUDAExtension()]\nops()"


@pytest.mark.parametrize(
    ("setup", "readme", "kind"),
    [
        (OPT_IN, "pip install ops", ""),
        (OPT_IN, "OPS=True pip install ops", "cuda"),
        ("os.environ['OPS'] = 'True'\n" + OPT_IN, "", "cuda"),
        ("if '--ops' in sys.argv: CUDAExtension()", "", ""),
        ("if '--no-ops' in sys.argv: pass\nelse: CUDAExtension()", "", "cuda"),
        (EARLY.format(0), "", ""),
        (EARLY.format(1), "", "cuda"),
        ("if os.getenv('FORCE_CUDA', '0') == '1': CUDAExtension()", "", "cuda"),
        ("if card() or os.getenv('OPS') == '1': CUDAExtension()", "", "cuda"),
    ],
)
def test_kernels_behind_a_switch_are_built_only_if_it_is_on(tmp_path, setup, readme, kind):
    plant(tmp_path, **{"ops/setup.py": setup, "ops/a.cu": "", "paper/README.md": readme})
    assert foreign.compiles(tmp_path / "ops", tmp_path / "paper") == kind


@pytest.mark.parametrize("code", [b"#define AT_CHECK TORCH_CHECK", b"#define TORCH_CHECK AT_CHECK"])
def test_the_authors_own_stand_in_for_a_macro_stays(code):
    assert Mender("2.1.2", AMPERE).mended("compat.h", code) == code


@pytest.mark.slow
@pytest.mark.parametrize(
    ("ref", "year", "gets"),
    [
        ("", 2022, 2021),
        ("main", 2022, 2021),
        ("new", 2022, 2024),
        ("", 2019, 2024),
        ("", 2025, 2024),
    ],
)
def test_a_branch_is_fetched_as_of_the_projects_time(tmp_path, ref, year, gets):
    def run(*words, **variables):
        who = ("-c", "user.name=t", "-c", "user.email=t@example.invalid")
        subprocess.run(["git", "-C", theirs, *who, *words], check=True, env=os.environ | variables)

    (theirs := tmp_path / "theirs").mkdir()
    run("init", "-qb", "main")
    run("config", "uploadpack.allowFilter", "true")
    for each in (2020, 2021, 2024):
        plant(theirs, year=str(each))
        run("add", "-A")
        run("commit", "-qm", "x", GIT_COMMITTER_DATE=f"{each}-06-01T00:00:00Z")
    run("tag", "new")
    fetch(Origin(theirs.as_uri(), ref), tmp_path / "ours", Job(), date(year, 1, 1))
    assert (tmp_path / "ours/year").read_text() == str(gets)
