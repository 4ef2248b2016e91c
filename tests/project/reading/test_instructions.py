import json

import pytest

README = """
    # Paper
    ## News
    - Now works with PyTorch 2.3.
    ## Installation
    ```bash
    git clone https://github.com/someone/paper.git && cd paper
    conda create -n paper python=3.8 -y
    # without a card
    conda install pytorch==1.9.0 cpuonly -c pytorch
    $ pip install torch==1.10.1+cu111 \\
        "torchvision>=0.11" -f https://download.pytorch.org/whl/torch_stable.html
    pip install -r req/run.txt -i https://pypi.tuna.tsinghua.edu.cn/simple
    git clone -b v2 https://example.org/other/helper.git
    cd helper; pip install -e .; cd ..
    # (optional) for the viewer
    pip install viser
    ```
    pip install the rest yourself
    ### Data
    Run `pip install gdown`.
    ## Contributing
    `pip install pre-commit`
"""


def test_the_install_section_of_a_readme(read):
    project = read({"README.md": README, "req/run.txt": "tqdm"})
    assert (project.python, project.cuda) == ("==3.8.*", "11.1")
    assert read.wants == {
        "tqdm": "",
        "torch": "==1.10.1",
        "torchvision": ">=0.11",
        "helper": "git+https://example.org/other/helper.git@v2",
    }
    assert read.needs("torch") == [("==1.10.1", "README.md:10", "")]


@pytest.mark.parametrize(
    ("text", "python", "torch", "cuda"),
    [
        ("We tested with Python 3.7, PyTorch 1.7.1 and CUDA 11.0.", "==3.7.*", "==1.7.1", "11.0"),
        ("- **Python** ≥ 3.8\n- [PyTorch](https://x.org/1.2) 1.9 or later", ">=3.8", ">=1.9", ""),
        ("**Python version**: This code is in Python3.6", "==3.6.*", "", ""),
        ("Requires Python 3.6+ and torch 2.1.1 + cu118", ">=3.6", "==2.1.1", "11.8"),
        ("Tested on PyTorch 1.4, 1.5 and 1.10 (CUDA 10.2)", "", "==1.10.*", "10.2"),
        ("本代码在Python3.8、PyTorch版本为1.12.1、CUDA11.3下测试", "==3.8.*", "==1.12.1", "11.3"),
        ("环境要求：python 3.7及以上，pytorch 1.6或更高版本", ">=3.7", ">=1.6", ""),
        ("| Python | 3.9 |\n| PyTorch | 1.13 |", "==3.9.*", "==1.13.*", ""),
        ("![Python 3.6](https://x.org/a.svg)\n## Setup\n`python3.9 -m venv v`", "==3.9.*", "", ""),
        ("We use PyTorch 1.8. PyTorch 2.0 is not supported.", "", "==1.8.*", ""),
        ("If you use PyTorch 1.1, expect trouble. Python 2.7 does not work.", "", "", ""),
        ("- [ ] use PyTorch 2.0\nWe use pytorch-lightning 1.5 and pytorch3d 0.7", "", "", ""),
    ],
)
def test_sentences(read, text, python, torch, cuda):
    project = read({"README.md": text, "train.py": "import torch"})
    assert (project.python, read.wants["torch"], project.cuda) == (python, torch, cuda)


def test_what_was_tested_is_a_hint_within_what_is_required(read):
    project = read(
        {
            "requirements.txt": "torch>=1.4\npython>=3.6",
            "README.rst": "Setup\n-----\n\nTested with ``Python 3.7`` and ``PyTorch 1.5``.",
        }
    )
    torch = read.requirement("torch")
    assert (torch.wants, torch.is_hint, torch.bounds) == ("==1.5.*", True, ">=1.4")
    assert (project.python, project.python_bounds) == ("==3.7.*", ">=3.6")


def test_an_example_gives_way_to_an_instruction(read):
    page = """
        For example, with CUDA 9.2:

            conda install pytorch=1.3.1 cudatoolkit=9.2

        The whole script:

            conda install pytorch=1.6.0 cudatoolkit=10.1
    """
    assert read({"docs/INSTALL.md": page}).cuda == "10.1"
    assert read.wants == {"torch": "==1.6.0"}


def test_a_dockerfile_alone(read):
    dockerfile = """
        ARG TORCH="1.6.0"
        FROM pytorch/pytorch:${TORCH}-cuda10.1-cudnn7-devel
        RUN apt-get install -y git && \\
            # a remark
            python3 -m pip install --no-cache-dir lmdb==1.0.0 > /dev/null
    """
    assert read({"docker/Dockerfile": dockerfile}).cuda == "10.1"
    assert read.wants == {"torch": "==1.6.0", "lmdb": "==1.0.0"}
    assert read.requirement("torch").is_hint
    read({"requirements.txt": "torch==1.7.1"})
    assert read.wants == {"torch": "==1.7.1"}


def test_a_script_with_a_branch_for_each_version(read):
    script = """
        T=2.4.0
        conda install pytorch==$T pytorch-cuda=11.8 -c pytorch
        case $VERSION in
            2.1.0) pip install xformers==0.0.22 ;;
            2.4.0) pip install xformers==0.0.27 ;;
        esac
        git clone https://github.com/NVlabs/nvdiffrast.git /tmp/x/nvdiffrast
        pip install /tmp/x/nvdiffrast
    """
    read({"install.sh": script})
    assert read.wants == {
        "torch": "==2.4.0",
        "xformers": "==0.0.27",
        "nvdiffrast": "git+https://github.com/NVlabs/nvdiffrast.git",
    }
    assert read.requirement("nvdiffrast").compiles


@pytest.mark.parametrize(
    ("text", "wants"),
    [
        ("torchvision==0.13.1", "==1.12.*"),
        ("torchvision==0.16.0", "==2.1.*"),
        ("-f https://data.pyg.org/whl/torch-1.11.0+cu113.html\ntorch", "==1.11.*"),
        ("# torch==2.6.0\ntimm", "==2.6.0"),
    ],
)
def test_other_lines_tell_the_pytorch(read, text, wants):
    read({"requirements.txt": text})
    assert read.wants["torch"] == wants


def test_a_huge_readme_is_only_noted(read):
    project = read({"README.md": "\n" + "x\n" + "x" * (3 << 20), "requirements.txt": "six"})
    assert read.wants == {"six": ""}
    assert project.notes[0].startswith("README.md, line 2: The file passes 256 KB")


@pytest.mark.parametrize(
    ("command", "revision"),
    [
        ("git checkout v0.17.1 # Other versions may not work.", "@v0.17.1"),
        ("git checkout tags/v1.0 -b mine", "@v1.0"),
        ("git reset --hard 0a1b2c3", "@0a1b2c3"),
        ("git checkout -b mine", ""),
        ("git checkout -- setup.py", ""),
        ("git checkout $TAG", ""),
    ],
)
def test_a_clone_keeps_its_revision(read, command, revision):
    url = "https://github.com/open-mmlab/mmdetection3d.git"
    steps = f"git clone {url}\ncd mmdetection3d\n{command}\npython setup.py install"
    project = read({"INSTALL.md": f"```\n{steps}\n```", "train.py": "import mmdet3d"})
    assert (read.wants, project.notes) == ({"mmdet3d": f"git+{url}{revision}"}, ())


@pytest.mark.parametrize(
    "old",
    [
        "<!-- ### With conda\n```\nconda env create -f env.yml\npip install evo\n```\n-->",
        "<!-- conda env create -f env.yml -->",
        "### Deprecated installation\n`conda env create -f env.yml`\n`pip install evo`",
    ],
)
def test_withdrawn_instructions_do_not_count(read, old):
    read(
        {
            "README.md": f"## Install\n`pip install -r requirements.txt`\n{old}\n"
            "### Then\n`pip install tqdm`",
            "requirements.txt": "torch",
            "env.yml": "dependencies:\n- pytorch=1.10",
        }
    )
    assert read.wants == {"torch": "", "tqdm": ""}


@pytest.mark.parametrize(
    ("heading", "counts"),
    [
        ("Setup with a M1 Mac", False),
        ("在Mac上", False),
        ("Linux and macOS", True),
        ("Machine", True),
    ],
)
def test_a_section_for_another_computer_alone_does_not_count(read, heading, counts):
    read({"README.md": f"## Install\n### {heading}\n`pip install tqdm`"})
    assert ("tqdm" in read.wants) == counts


def test_a_listed_package_keeps_its_upper_bound(read):
    page = "## Installation\nInstall these:\n\n    'trimesh>=2.35,<2.36'\n    'networkx<2.3'"
    read({"README.md": page, "train.py": "import trimesh"})
    assert read.wants == {"trimesh": ">=2.35,<2.36"}


@pytest.mark.parametrize(
    ("words", "installed", "noted"),
    [
        ("kaolin==0.15.0 cuml-cu11 simple_knn", [], ["kaolin", "cuml-cu11", "simple-knn"]),
        ("git+https://github.com/NVIDIAGameWorks/kaolin.git", ["kaolin"], []),
        ("labtool numpy -f https://example.org/wheels.html", ["numpy"], ["labtool"]),
        ("labtool --extra-index-url https://example.org/pypi", [], ["labtool"]),
        ("labtool -i https://pypi.tuna.tsinghua.edu.cn/simple", ["labtool"], []),
        ("mmcv-full -f https://download.openmmlab.com/mmcv/dist/index.html", ["mmcv-full"], []),
    ],
)
def test_pypi_does_not_stand_in_for_another_site(read, words, installed, noted):
    project = read({"README.md": f"## Install\n`pip install {words}`"})
    assert list(read.wants) == installed
    assert [note.split()[3] for note in project.notes if "placeholder" in note] == noted


def test_a_comment_does_not_end_an_optional_step(read):
    page = "## Install\n3. Optional, compile it.\n```\n# for speed\npip install numba\n```\n"
    read({"README.md": page + "4. Then\n```\npip install tqdm\n```"})
    assert read.wants == {"tqdm": ""}


@pytest.mark.parametrize(("script", "counts"), [("tools/export.py", False), ("run.py", True)])
def test_what_an_image_builds_from_git_is_only_for_a_main_script(read, script, counts):
    image = "FROM ubuntu\nRUN pip install git+https://example.org/a/converter.git"
    files = {"requirements.txt": "torch", "train.py": "import torch", "Dockerfile": image}
    read({**files, script: "import converter"})
    assert ("converter" in read.wants) == counts


def test_a_submodule_that_a_variable_puts_on_the_path_is_needed(read):
    modules = '[submodule "{0}"]\npath = {0}\nurl = https://example.org/{0}\n'
    code = "import sys\nBASE = os.path.join(HERE, '../base')\nsys.path.insert(0, BASE)"
    project = read({".gitmodules": modules.format("base") + modules.format("web"), "run.py": code})
    assert [(each.folder, each.is_needed) for each in project.submodules] == [
        ("base", True),
        ("web", False),
    ]


def test_a_comment_of_two_lines_is_one_remark(read):
    page = "## Install\n```\npip install torch\n# (optional)\n# It is slow.\npip install viser"
    read({"README.md": page + "\n# Logs\npip install wandb\n```"})
    assert list(read.wants) == ["torch", "wandb"]


def test_an_example_in_brackets_leaves_the_next_commands_firm(read):
    page = """
        ## Install
        Make an environment (e.g. `conda create -n a python=3.9`), and run:

            pip install torch==1.12.1
    """
    project = read({"README.md": page, "Dockerfile": "RUN pip install torch==1.13.1"})
    assert (project.python, read.wants["torch"]) == ("==3.9.*", "==1.12.1")


def test_kernels_in_a_subdirectory_do_not_replace_their_library(read):
    url = "git+https://example.org/lab/flash-attention.git#subdirectory=csrc/norm"
    read({"README.md": f"## Install\n`pip install flash-attn==2.3.5`\n`pip install {url}`"})
    assert read.wants == {"flash-attn": "==2.3.5", "norm": url}
    assert read.requirement("norm").compiles


def test_a_cuda_build_from_a_conda_channel_is_named_as_missing(read):
    project = read(
        {"environment.yml": "dependencies:\n- graphs-cuda11.3", "train.py": "import graphs"}
    )
    assert not read.wants
    assert "line 2: graphs is not installed" in project.notes[0]


def test_a_notebook_counts_where_nothing_else_lists_packages(read):
    cells = [
        {"cell_type": "markdown", "source": ["!pip install prose"]},
        {"cell_type": "code", "source": ["!pip install -q timm==0.9.2 \\\n", "  einops\n"]},
        {
            "cell_type": "code",
            "source": "%pip install lpips\nimport os, torch\nimport google.colab",
        },
        {"cell_type": "code", "source": None},
    ]
    project = read({"a.ipynb": json.dumps({"cells": cells}, indent=1), "broken.ipynb": "{"})
    assert read.wants == {"timm": "==0.9.2", "einops": "", "lpips": "", "torch": ""}
    assert (project.framework, read.needs("timm")) == ("pytorch", [("==0.9.2", "a.ipynb:12", "")])
    assert ["broken.ipynb" in note for note in project.notes] == [True]
    read({"requirements.txt": "torch"})
    assert read.wants == {"torch": ""}


def test_mim_installs_without_a_version_too(read):
    read({"README.md": "## Install\n```\nmim install mmcv-full\n```", "train.py": "import mmcv"})
    assert read.requirement("mmcv-full").compiles


def test_a_build_tells_whose_version_a_later_sentence_gives(read):
    page = "## Install\nGet PyTorch first. We tested `1.13.1+cu117` and `2.5.0+cu124`."
    project = read({"README.md": page, "train.py": "import torch"})
    assert (read.wants["torch"], project.cuda) == ("==1.13.1", "11.7")


def test_the_name_of_an_environment_after_joined_options_is_no_package(read):
    project = read({"README.md": "## Install\n```\nconda create -yn paper python=3.8\n```"})
    assert (project.python, project.notes) == ("==3.8.*", ())


def test_commands_inside_a_quotation(read):
    page = "> ```sh\n>conda create -n a python=3.10\n> pip install einops\n>```"
    page += "\n# Data\npip install gdown"
    assert read({"README.md": page}).python == "==3.10.*" and read.wants == {"einops": ""}


@pytest.mark.parametrize(("listed", "python"), [({}, "==3.6.*"), ({"requirements.txt": "six"}, "")])
def test_an_environment_named_under_any_heading_counts_if_nothing_else_does(read, listed, python):
    files = {
        "README.md": "# Paper\n## Instructions\nThen `conda env create -f docker/environment.yml`.",
        "docker/environment.yml": "dependencies:\n- python=3.6",
        "train.py": "import torch, __main__",
    }
    project = read(files | listed)
    assert project.python == python and not any("__main__" in each for each in project.notes)
