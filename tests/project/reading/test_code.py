import os
import sys

import pytest

from engine.project.reading import looks_like_project

SETUP = """
    from setuptools import setup
    from torch.utils.cpp_extension import CppExtension, CUDAExtension
    NAME = "pkg"
    kind = CppExtension
    if has_card():
        kind = CUDAExtension
    setup(name=NAME, ext_modules=[kind(NAME + "._C", ["a.cu"])])
"""


def test_an_extension_in_any_subfolder_but_examples(read):
    project = read({"models/ops/setup.py": SETUP, "examples/x/setup.py": SETUP})
    (package,) = project.packages
    assert (package.file, package.line, package.modules) == ("models/ops/setup.py", 6, ("pkg._C",))
    assert (project.extensions, project.framework) == (("models/ops",), "pytorch")
    assert project.notes == ("These folders compile too, but nothing asks for them: examples/x.",)


@pytest.mark.parametrize(
    ("files", "compiles"),
    [
        ({"pyproject.toml": "[tool.black]", "lib/__init__.py": ""}, None),
        ({"pyproject.toml": "[project]\nname = 'lib'", "train.py": ""}, None),
        ({"setup.py": "import setuptools as s\ns.setup()", "lib/__init__.py": ""}, ""),
        ({"setup.py": "from setuptools import *\nsetup(ext_modules=[Extension('a', [])])"}, "c++"),
        ({"setup.py": SETUP}, "cuda"),
        ({"setup.py": SETUP.replace("[kind(", "[], x=[kind("), "lib/__init__.py": ""}, ""),
        (
            {
                "pyproject.toml": "project.name = 'a'\nbuild-system.requires = ['scikit-build']",
                "CMakeLists.txt": "project(a LANGUAGES CXX CUDA)",
            },
            "cuda",
        ),
    ],
)
def test_whether_the_project_itself_is_installed(read, files, compiles):
    assert [each.compiles for each in read(files).packages] == [compiles] * (compiles is not None)


def test_load_directly_and_through_a_wrapper(read):
    project = read(
        {
            "op/fused.py": """
                from torch.utils.cpp_extension import load
                here = os.path.dirname(__file__)
                fused = load("fused", sources=[os.path.join(here, "src", "f.cpp"), here + "/k.cu"])
                torch.load("weights.pt")
            """,
            "op/src/f.cpp": "",
            "op/k.cu": "",
            "utils/custom.py": """
                def get_plugin(module_name, sources):
                    torch.utils.cpp_extension.load(name=module_name, sources=sources)
            """,
            "utils/ops/bias.py": "s = ['b.cu']\ncustom.get_plugin(module_name='bias', sources=s)",
            "utils/ops/b.cu": "",
        }
    )
    assert [(each.kind, each.line, each.modules, each.sources) for each in project.packages] == [
        ("load", 3, ("fused",), ("op/src/f.cpp", "op/k.cu")),
        ("load", 2, ("bias",), ("utils/ops/b.cu",)),
    ]
    assert project.extensions == ("op", "utils/ops")


@pytest.mark.parametrize(
    ("text", "sources"),
    [
        ("from torch.utils.cpp_extension import load as jit\njit('x', ['k.cu'])", ("k.cu",)),
        ("import torch.utils.cpp_extension as e\ne.load('x', glob(here + '/*'))", ("k.cu",)),
        ("from torch.utils import cpp_extension\ncpp_extension.load('x', ['absent.cu'])", ()),
        ("from torch.utils.cpp_extension import *\nload_inline('x', '', cuda_sources=s)", ()),
    ],
)
def test_other_ways_to_load(read, text, sources):
    (package,) = read({"projects/a/ops.py": text, "projects/a/k.cu": ""}).packages
    assert (package.compiles, package.modules) == ("cuda", ("x",))
    assert package.sources == tuple(f"projects/a/{each}" for each in sources)


def test_load_as_a_fallback_is_not_built_twice(read):
    fallback = "from torch.utils.cpp_extension import load\nload('x', ['a.cu'])"
    project = read({"ops/setup.py": SETUP, "ops/backend.py": fallback, "ops/a.cu": ""})
    assert [each.kind for each in project.packages] == ["setup"]


def test_a_script_that_calls_nvcc(read):
    project = read({"tf_ops/k.cu": "", "tf_ops/compile.sh": "nvcc k.cu -c", "train.py": ""})
    assert project.own_builds == ("tf_ops/compile.sh",)


def test_imports_that_nothing_declares(read):
    project = read(
        {
            "requirements.txt": "opencv-python-headless",
            "train.py": '''
                """
                import pandas
                """
                import os, sys
                import cv2, torch
                sys.path.append("core")
                import datasets
                from nets import (
                    model,
                )
                try:
                    import wandb
                except ImportError:
                    pass
            ''',
            "core/datasets.py": "from PIL import Image",
            "nets/model.py": "from . import part\ndef f():\n    import h5py",
            "nets/part.py": "#\nimport mystery",
            "plot.py": "import matplotlib.pyplot as plt",
            "tests/test_all.py": "import pytest",
        }
    )
    assert set(read.wants) == {"opencv-python-headless", "torch", "pillow", "matplotlib"}
    assert read.requirement("pillow").is_guess
    assert read.needs("pillow") == [("", "core/datasets.py:1", "")]
    assert project.imports == ("cv2", "torch", "PIL", "mystery")
    assert project.notes[0].startswith("nets/part.py, line 2: mystery is imported")


def test_the_framework_is_the_one_that_most_files_use(read):
    files = {"train.py": "import tensorflow, jax, net", "net.py": "import flax"}
    assert read({**files, "requirements.txt": "tensorflow\njax"}).framework == "jax"


def test_code_for_tensorflow_1(read):
    read({"run.py": "import tensorflow as tf\nx = tf.placeholder(tf.float32)"})
    assert read.needs("tensorflow")[0] == ("<2", "run.py:2", "")


def test_a_librarys_own_version_check(read):
    project = read(
        {
            "setup.py": "from setuptools import setup\nsetup(name='mmx')",
            "mmx/__init__.py": """
                import mmcv
                mmcv_minimum_version = '2.0.0'
                mmcv_maximum_version = '2.1.0'
                assert found < digit_version(mmcv_maximum_version)
            """,
        }
    )
    assert [(each.wants, each.compiles) for each in project.requirements] == [
        (">=2.0.0,<2.1.0", True)
    ]


def test_a_project_one_folder_down(read):
    read({"README.md": "", "code/requirements.txt": "six", "code/main.py": "import tqdm"})
    assert set(read.wants) == {"six", "tqdm"}
    assert looks_like_project(read.folder)


def test_what_is_no_project(read):
    read({"photos/a.jpg": b"", "notes.txt": ""})
    assert not looks_like_project(read.folder)
    assert not looks_like_project(read.folder / "absent")


@pytest.mark.skipif(sys.platform == "win32", reason="links and pipes")
def test_environments_loops_and_pipes_are_passed_over(read):
    read({"env/pyvenv.cfg": "", "env/src/ops/setup.py": SETUP, "train.py": "import pipe, six"})
    (read.folder / "loop").symlink_to(read.folder)
    for name in ("requirements.txt", "pipe.py", "README.md"):
        os.mkfifo(read.folder / name)
    assert read({}).packages == ()
    assert read.wants == {"six": ""}


def test_cython_needs_a_compiler(read):
    script = "from setuptools import setup\nsetup(ext_modules=cythonize('core.pyx'))"
    [package] = read({"train.py": "import torch", "align/setup.py": script}).packages
    assert (package.compiles, package.build_requires, package.modules) == ("c++", ("cython",), ())


def test_a_fork_that_deleted_its_kernels_compiles_nothing(read):
    script = """
        from setuptools import setup
        modules = [] if "--no_cuda_ext" in sys.argv else [CUDAExtension("dcn", ["src/dcn.cu"])]
        setup(ext_modules=modules)
    """
    project = read({"setup.py": script, "lib/__init__.py": "import torch"})
    assert not project.packages and "kernels are not in the folder" in project.notes[0]
    assert read({"src/dcn.cu": ""}).extensions == (".",)


def test_kernels_behind_a_switch_are_built_only_if_the_authors_name_it(read):
    script = """
        from setuptools import setup
        wanted = os.getenv("NET_EXT") == "True"
        setup(name="net", ext_modules=[CUDAExtension("dcn", ["net/dcn.cu"])] if wanted else [])
    """
    files = {"setup.py": script, "net/__init__.py": "import torch", "net/dcn.cu": ""}
    assert [(each.name, each.compiles) for each in read(files).packages] == [("net", "")]
    assert read({"README.md": "NET_EXT=True python setup.py develop"}).extensions == (".",)


def test_of_two_copies_of_an_extension_the_first_is_built(read):
    script = (
        "from setuptools import setup\nsetup(name='scan', ext_modules=[CUDAExtension('{}', [])])"
    )
    files = {
        "scan/setup.py": script.format("scan_cuda"),
        "old/setup.py": script.format("scan_cuda"),
    }
    files |= {"knn/setup.py": script.format("knn_cuda"), "requirements.txt": "./scan"}
    assert read(files).extensions == ("scan", "knn")


def test_a_module_that_extends_the_path_does_so_for_the_next_import(read):
    paths = "import sys\nlib = os.path.join(here, 'lib')\nsys.path.insert(0, lib)"
    files = {"main.py": "import _init_paths\nimport nets", "lib/nets.py": "import einops"}
    assert read({"_init_paths.py": paths, **files}).imports == ("einops",)


def test_a_viewer_is_not_built(read):
    page = "## Install the viewer\n```\npip install ./MapViewer\n```"
    assert not read({"README.md": page, "MapViewer/setup.py": SETUP, "train.py": ""}).packages


def test_a_package_that_is_installed_without_build_isolation_compiles(read):
    page = "## Install\n```\npip install --no-build-isolation {}\n```"
    read({"README.md": page.format("fused-thing"), "train.py": "import torch"})
    assert read.requirement("fused-thing").compiles
    read({"README.md": page.format("pycocotools")})
    assert not read.requirement("pycocotools").compiles


def test_a_setup_py_that_links_what_make_compiles_is_left_to_make(read):
    script = SETUP.replace('["a.cu"]', '["bind.cpp"], libraries=["made"]')
    project = read({"ops/setup.py": script, "ops/Makefile": "$(NVCC) -c a.cu", "ops/src/a.cu": ""})
    assert (project.packages, project.own_builds) == ((), ("ops/Makefile",))


def test_kernels_that_a_variable_would_turn_on_may_be_gone_too(read):
    script = SETUP + "    os.getenv('LIB_EXT')"
    assert not read({"setup.py": script, "pkg/__init__.py": "import torch"}).packages


def test_code_is_found_where_only_the_list_of_packages_has_a_folder(read):
    listed = "dependencies:\n- pytorch=1.6.0"
    project = read({"environment/a_env.yaml": listed, "scripts/train.py": "import torch, einops"})
    assert (project.imports, read.wants["torch"]) == (("torch", "einops"), "==1.6.0")


def test_a_helper_with_a_main_scripts_name_does_not_hide_the_scripts(read):
    project = read({"train_utils.py": "import torch", "fit.py": "import einops"})
    assert "einops" in project.imports


def test_a_version_that_the_code_asserts_is_a_pin(read):
    read({"main.py": "import torch, timm\nassert timm.__version__ == '0.3.2'  # check"})
    assert read.wants["timm"] == "==0.3.2"


def test_a_script_may_name_its_python_in_a_remark(read):
    project = read({"install.sh": "# conda create -n a python=3.8.1\npip install torch"})
    assert (project.python, project.python_bounds) == ("==3.8.*", "")


def test_a_library_with_an_empty_init_is_its_modules(read):
    script = "from setuptools import setup\nsetup(name='lib')"
    project = read({"setup.py": script, "lib/__init__.py": "", "lib/cache.py": "import torch"})
    assert project.imports == ("torch",)
    assert not read({"lib/__init__.py": "def load():\n    from . import cache"}).imports


def test_without_a_main_script_the_commands_that_it_installs_are_the_main_code(read):
    files = {
        "pyproject.toml": '[project]\nname = "lib"\n[project.scripts]\nsay = "lib.infer.cli:main"',
        "src/lib/infer/cli.py": "import torch",
        "src/lib/client.py": "import unheard_of",
    }
    assert read(files).imports == ("torch",)


@pytest.mark.parametrize(("module", "compiles"), [("bert", False), ("rare", True)])
def test_a_copy_of_a_library_compiles_only_what_is_imported(read, module, compiles):
    files = {
        "setup.py": "from setuptools import setup\nsetup(name='transformers')",
        "transformers/__init__.py": "",
        "transformers/bert.py": "import jax, flax",
        "transformers/rare.py": "from torch.utils.cpp_extension import load\nload('k', ['k.cu'])",
        "transformers/k.cu": "",
    }
    own = {"train.py": f"import torch, transformers.{module}", "requirements.txt": "-e ./copy"}
    project = read(own | {f"copy/{name}": text for name, text in files.items()})
    assert (project.framework, bool(project.extensions)) == ("pytorch", compiles)


def test_a_side_project_is_named_and_not_installed(read):
    side = {"det/README.md": "", "det/configs/a.py": "", "det/train.py": "import mmcv"}
    project = read({"train_test.py": "import torch", **side})
    assert [each.name for each in project.requirements] == ["torch"]
    assert any("separately: det" in each for each in project.notes)


def test_lightnings_command_line_brings_its_parser(read):
    project = read({"train.py": "from pytorch_lightning.cli import LightningCLI"})
    assert {"jsonargparse", "typeshed-client"} <= {each.name for each in project.requirements}


def test_a_pip_command_pasted_into_a_list_is_read(read):
    project = read({"requirements.txt": "torch==1.7.1+cu110 timm==0.6.11 -f https://x.org/a.html"})
    assert {each.name: each.wants for each in project.requirements}["timm"] == "==0.6.11"
    assert (project.cuda, project.python) == ("11.0", "<3.11")


def test_a_port_to_another_framework_is_a_side_project(read):
    project = read({"pytorch_code/main.py": "import torch", "tf_code/main.py": "import tensorflow"})
    assert [each.name for each in project.requirements] == ["torch"]


@pytest.mark.parametrize(("line", "names"), [("recx==1.0.0", ["recx"]), ("- recx 1.0", [])])
def test_an_unknown_package_is_installed_if_the_readme_pins_it_as_pip_would(read, line, names):
    page = f"# Paper\n## Requirements\n{line}\nunused==2.0"
    project = read({"README.md": page, "main.py": "import recx"})
    assert [each.name for each in project.requirements] == names
