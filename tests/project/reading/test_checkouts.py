import os
import shutil
import subprocess
from datetime import UTC, datetime

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")

COMMIT = "12" * 20
MODULES = """
    [submodule "a"]
    \tpath = submodules/simple-knn
    \turl = ../simple-knn.git
    [submodule "viewer"]
    \tpath = viewer
    \turl = https://example.org/viewer
"""


def git(folder, *words, day="2021-03-04"):
    settings = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_COMMITTER_DATE": f"{day}T12:00:00Z"}
    command = ["git", "-C", folder, "-c", "user.name=A", "-c", "user.email=a@example.org", *words]
    done = subprocess.run(command, env=os.environ | settings, check=True, capture_output=True)
    return done.stdout.decode()


@pytest.mark.parametrize("offsets", ["true", "false"])
def test_the_date_of_head_whether_loose_packed_or_a_delta(read, offsets):
    assert read({"train.py": ""}).date == ""
    git(read.folder, "init")
    days = ["2020-01-01", "2021-02-02", "2022-03-03"]
    for day in days:
        git(read.folder, "commit", "--allow-empty", "-m", str(list(range(300))), day=day)
    assert read({}).date == days[-1]
    git(read.folder, "-c", f"repack.useDeltaBaseOffset={offsets}", "gc", "--aggressive")
    (pack,) = read.folder.glob(".git/objects/pack/*.idx")
    assert "chain length" in git(read.folder, "verify-pack", "-v", pack)
    dates = [read({}).date]
    for _day in days[1:]:
        git(read.folder, "checkout", "HEAD~")
        dates.append(read({}).date)
    assert dates == days[::-1]
    pack.chmod(0o600)
    pack.write_bytes(b"broken")
    assert read({}).date == ""


def test_a_later_edit_of_the_readme_does_not_date_the_code(read):
    read({"train.py": ""})
    git(read.folder, "init")
    for year, file in enumerate(["train.py", "net/a.py", "README.md", "assets/a.png"], 2020):
        read({file: "1"})
        git(read.folder, "add", ".")
        git(read.folder, "commit", "-m", file, day=f"{year}-01-01")
    assert read({}).date == "2021-01-01"
    merge = ("commit-tree", "HEAD^{tree}", "-p", "HEAD", "-p", "HEAD~", "-m", "merge")
    git(read.folder, "reset", git(read.folder, *merge, day="2023-01-01").strip())
    assert read({}).date == "2021-01-01"
    shallow = read.folder.with_name("shallow")
    git(read.folder, "clone", "--depth=1", read.folder.as_uri(), shallow)
    read.folder = shallow
    assert read({}).date == "2023-01-01"


def test_an_archive_is_dated_by_its_files(read):
    read({"train.py": ""})
    then = datetime(2022, 5, 6, 12, tzinfo=UTC).timestamp()
    os.utime(read.folder / "train.py", (then, then))
    assert read({}).date == "2022-05-06"


def test_empty_submodules(read):
    files = {".gitmodules": MODULES, "submodules/simple-knn": None, "viewer": None}
    read({**files, "requirements.txt": "torch\nsubmodules/simple-knn"})
    git(read.folder, "init")
    git(read.folder, "remote", "add", "origin", "https://example.org/lab/paper.git")
    git(read.folder, "update-index", "--add", "--cacheinfo", f"160000,{COMMIT},viewer")
    project = read({})
    assert [(each.url, each.line, each.commit, each.is_needed) for each in project.submodules] == [
        ("https://example.org/lab/simple-knn.git", 1, "", True),
        ("https://example.org/viewer", 4, COMMIT, False),
    ]
    assert project.extensions == ("submodules/simple-knn",)
    assert project.packages[0].is_presumed

    project = read({"submodules/simple-knn/setup.py": "from setuptools import setup\nsetup()"})
    assert ([each.folder for each in project.submodules], project.extensions) == (["viewer"], ())


def test_a_submodule_that_was_fetched_without_its_own(read):
    inner = '[submodule "glm"]\npath = third_party/glm\nurl = https://example.org/glm'
    files = {
        "setup.py": "from setuptools import setup\nsetup(ext_modules=[CUDAExtension('a', [])])",
        ".gitmodules": inner,
        "third_party/glm": None,
    }
    folder = "submodules/simple-knn"
    read({".gitmodules": MODULES, **{f"{folder}/{name}": text for name, text in files.items()}})
    git(read.folder / folder, "init")
    git(
        read.folder / folder,
        "update-index",
        "--add",
        "--cacheinfo",
        f"160000,{COMMIT},third_party/glm",
    )
    found = read({}).submodules[0]
    assert (found.folder, found.commit, found.is_needed) == (
        f"{folder}/third_party/glm",
        COMMIT,
        True,
    )


def test_a_folder_inside_an_empty_submodule(read):
    project = read(
        {
            ".gitmodules": MODULES,
            "viewer": None,
            "install.sh": "cd viewer/cuda_part\npython setup.py install",
        }
    )
    assert project.extensions == ("viewer/cuda_part",)


def test_a_submodule_outside_the_folder_is_none(read):
    text = '[submodule "a"]\npath = ../elsewhere\nurl = https://example.org/a'
    assert read({".gitmodules": text}).submodules == ()
