"""A project that is known not to run is not called ready, until the user has done the rest."""

import os
import time
from dataclasses import replace
from pathlib import Path

import pytest

from engine.compat.project.check import check_project
from engine.compat.project.plan import plan_project
from engine.model.machine import Python, Toolkit
from engine.model.workload import Target, Workload
from engine.project.reading import read_project
from engine.project_record import project_fields, project_from
from engine.setup.project.work import Work
from tests.paper.test_fit import GTX_1080, RTX_3090, RTX_5090, planned
from tests.paper.test_sources import plant
from tests.support.machines import UBUNTU, WINDOWS, machine

LEGACY = "import torch\nclass A(torch.autograd.Function):\n    def forward(self, x): ...\n"
LAZY = {"train.py": "import torch\ndef main():\n    import net", "net.py": "import flash_attn"}
SETUP = "from setuptools import setup\nsetup(ext_modules=[CUDAExtension('near', [], {})])"
KNN = {"knn/setup.py": SETUP.format("")}
HEADERS = {
    "setup.py": SETUP.format("include_dirs=['third_party/eigen-3']"),
    "a.cu": "#include <Eigen/Dense>",
}
OWN_HEADERS = {"setup.py": SETUP.format(""), "a.cu": "", "a.h": "#include <boost/any.hpp>"}
BY_NAME = {"train.py": "import torch\nimport_module('nets.' + name)", "nets/a.py": "import triton"}
FALLBACK = "try:\n    import flash_attn_interface\nexcept ImportError:\n    import flash_attn"
OPERATION = {
    "train.py": "import tensorflow as tf\ntf.load_op_library('ops/near.so')",
    "ops/make.sh": "g++ -shared near.cpp -o near.so",
}
IF_BUILT = {"train.py": "import tensorflow as tf\ntry:\n    tf.load_op_library('ops/near.so')"}
WHEEL = "torch==2.5.1 https://host/rare-1.0+torch2.5cu124-cp312-cp312-linux_x86_64.whl"
MISSING, SCRIPT = ["project-package-missing"], ["project-script-not-run"]
OUTDATED, CARD = ["project-outdated"], ["project-needs-newer-card"]
NO_TOOLKIT = ["cuda-runtime-library-not-found"]
FFI = {
    "train.py": "import ops.near, net",
    "net.py": "sys.path.append('ops')",
    "ops/near.py": "from _ext import near",
    "ops/_ext/near.py": "from torch.utils.ffi import _wrap_function",
}
CMAKE = {
    "train.py": "import torch\nfrom ops import _near",
    "ops/__init__.py": "",
    "src/a.cu": "",
    "CMakeLists.txt": "project(near CUDA)\npybind11_add_module(_near src/a.cu)",
}
GEMV, CUPY = "THCudaBlas_Sgemv(state);", "import cupy\n@cupy.util.memoize()\ndef f(): ...\nf()"
SPCONV_1, SPCONV_GIT = "import spconv\nspconv.SubMConv3d()", "git+https://host/spconv.git@v1.2.1"
FLASH = "load(torch_dtype=a if b else c, use_flash_attention_2=True)"
LOGGER = "import torch\nimport tensorflow as tf\ntf.summary.FileWriter('logs')"
BY_MAKE = {
    "train.py": "import lib.nms.nms",
    "lib/nms/nms.py": "",
    "lib/nms/a.cu": "",
    "lib/Makefile": "all:\n\tcd nms; python setup_linux.py build_ext --inplace",
}
BADGE = "https://img.shields.io/badge/"
COG = 'build:\n  python_version: "3.7"\n  python_packages:\n    - "torch==1.9.0"'
ON_CARD = "torch.set_default_tensor_type('torch.cuda.FloatTensor')\nDataLoader(a, shuffle=True{})"
OLD_PYTHON = {"environment.yml": "dependencies:\n- python=3.9"}
UNION = "def scale(\n    std: float | None = None,\n): ..."
BY_SETTING = {"train.py": "", "configs/a.yaml": "target: nets.a.Net", "nets/a.py": "import triton"}
WAN = {
    "train.py": "import torch\nfrom wan import fast\nfast()",
    "wan.py": "def fast():\n    assert FLASH_ATTN_2_AVAILABLE\ndef attention():\n    fast()",
}
FROZEN = " ".join(f"thing{n}==1.0" for n in range(20))


def kernel(code, sources="['a.cu']", **others):
    return {"setup.py": SETUP.replace("[], {}", sources), "a.cu": code, **others}


def asks(folder, listed, files):
    files = {"train.py": files} if isinstance(files, str) else files
    plant(folder, **{"requirements.txt": listed.replace(" ", "\n"), **files})
    return read_project(folder)


def errors(plan):
    assert plan.feasible
    return [each.problem for each in plan.warnings if each.level == "error"]


@pytest.mark.parametrize(
    ("listed", "files", "card", "problems"),
    [
        ("torch==1.2.0", LEGACY + "A()(1)", GTX_1080, []),
        ("torch==1.2.0", LEGACY + "A()(1)", RTX_3090, OUTDATED),
        ("torch==1.2.0", LEGACY + "A.apply(1)", RTX_3090, []),
        ("tensorflow==2.2.0", "strategy.experimental_run_v2(step)", RTX_3090, OUTDATED),
        ("torch==2.5.1", WAN, GTX_1080, CARD),
        ("torch==2.5.1", WAN, RTX_3090, []),
        ("torch==2.5.1", WAN | {"train.py": "import torch, wan\nwan.attention()"}, GTX_1080, []),
        ("torch==2.4.1", "import torch, triton", GTX_1080, CARD),
        ("torch==2.4.1", "import torch, triton", RTX_3090, []),
        ("torch==2.4.1 flash-attn", LAZY, GTX_1080, CARD),
        ("torch==2.4.1 flash-attn", LAZY, RTX_3090, []),
        ("torch==2.4.1 kaolin", "import kaolin", RTX_3090, MISSING),
        ("torch==2.4.1", "import torch, rare", RTX_3090, MISSING),
        ("torch==2.4.1 scikit-seldom", "import torch, rare", RTX_3090, []),
        ("torch==2.4.1 scikit-seldom", "import torch, rare, seldom", RTX_3090, MISSING),
        ("torch==2.4.1 scikit-seldom", "import torch, rare, odd", RTX_3090, MISSING * 2),
        ("torch==2.4.1 git+https://host/seldom", "import torch, rare, odd", RTX_3090, []),
        (f"torch==2.4.1 {FROZEN}", "import torch, rare", RTX_3090, MISSING),
        (f"torch==2.4.1 {FROZEN} pyrarely==1.0", "import torch, Rare", RTX_3090, []),
        ("torch==2.4.1", {"net/__init__.py": "", "tools/label.py": "import rare"}, RTX_3090, []),
        ("torch", FFI, RTX_3090, OUTDATED),
        ("torch==2.4.1", CMAKE, RTX_3090, SCRIPT),
        ("torch==2.4.1", CMAKE | {"train.py": "import torch\ntorch.sort(x)"}, RTX_3090, []),
        ("torch", kernel(GEMV), RTX_3090, OUTDATED),
        ("torch", kernel("", "glob('*.cu')", **{"b.cu": GEMV}), RTX_3090, OUTDATED),
        ("torch", kernel('#include "a.h"', **{"a.h": GEMV}), RTX_3090, OUTDATED),
        ("torch", kernel("", **{"old.cu": GEMV}), RTX_3090, []),
        ("torch", kernel(f"// {GEMV}\n/*\n{GEMV} */"), RTX_3090, []),
        ("torch", kernel(f"#if TORCH_VERSION_MINOR < 6\n{GEMV}\n#endif"), RTX_3090, []),
        ("torch", kernel("#include <THC/THC.h>\nTHCudaMalloc(state, 1);"), RTX_5090, []),
        ("torch", kernel("void f(THCudaTensor *x);"), RTX_5090, OUTDATED),
        ("torch==1.2.0", CUPY, GTX_1080, NO_TOOLKIT),
        ("torch==1.9.0", CUPY, RTX_3090, OUTDATED),
        ("torch==1.2.0", CUPY, RTX_5090, OUTDATED),
        ("torch==1.9.0 spconv", SPCONV_1, RTX_3090, MISSING),
        ("torch==1.9.0", SPCONV_1, RTX_3090, MISSING),
        (f"torch==1.9.0 {SPCONV_GIT}", "import torch", RTX_3090, MISSING),
        (f"torch==1.9.0 {SPCONV_GIT} spconv-cu111", "import spconv.pytorch", RTX_3090, []),
        ("torch==2.4.1", FLASH, GTX_1080, CARD),
        ("torch==2.4.1", "load(attn_implementation='flash_attention_2' if a else b)", GTX_1080, []),
        ("torch==2.4.1+cu124 MinkowskiEngine", "import MinkowskiEngine", RTX_3090, OUTDATED),
        ("torch==2.4.1+cu118 MinkowskiEngine", "import MinkowskiEngine", RTX_3090, []),
        ("torch==1.9.0", "nn.Conv1d(a, b,\n    kernel_size=(1, k))", RTX_5090, OUTDATED),
        ("torch==1.9.0", "nn.Conv1d(a, b, kernel_size=(3,))", RTX_5090, []),
        ("torch==2.4.1", {"README.md": "You need Compute Capability 7.0+."}, GTX_1080, CARD),
        ("torch==2.4.1", {"README.md": "You need Compute Capability 7.0+."}, RTX_3090, []),
        ("torch==2.4.1", {"README.md": "Faster with compute capability 7.0+."}, GTX_1080, []),
        ("torch==2.4.1", HEADERS, RTX_3090, ["project-folder-missing"]),
        ("torch==2.4.1", HEADERS | {"third_party/eigen-3/a.h": ""}, RTX_3090, []),
        ("torch==2.4.1", KNN | {"train.py": "import knn.lib.python.near"}, RTX_3090, SCRIPT),
        ("torch==2.4.1", HEADERS | {"a.cu": ""}, RTX_3090, []),
        ("torch==2.4.1", KNN | {"train.py": "import knn.near"}, RTX_3090, []),
        ("torch==2.4.1 kaolin", "import torch", RTX_3090, []),
        ("torch==2.4.1", OWN_HEADERS, RTX_3090, ["project-folder-missing"]),
        ("torch==2.4.1", OWN_HEADERS | {"setup.py": SETUP.format("['boost']")}, RTX_3090, []),
        ("torch==2.4.1", OWN_HEADERS | {"a.h": "#ifdef A\n#include <boost/a>"}, RTX_3090, []),
        ("torch==2.4.1", BY_NAME, GTX_1080, CARD),
        ("torch==2.4.1", BY_NAME | {f"nets/m{n}.py": "" for n in range(9)}, GTX_1080, []),
        ("torch==2.4.1", {"train.py": "def f():\n import a", "a.py": FALLBACK}, GTX_1080, CARD),
        ("torch==2.4.1", "load(attn_implementation='flash_attention_2')", GTX_1080, CARD),
        ("torch==2.4.1 gsplat", "import gsplat", GTX_1080, CARD),
        ("torch==2.4.1 gsplat==0.1.11", "import gsplat", GTX_1080, []),
        ("torch==1.4.0", ON_CARD.format(""), RTX_3090, []),
        ("torch==1.4.0", ON_CARD.format(""), RTX_5090, OUTDATED),
        ("torch==1.4.0", ON_CARD.format(", generator=g"), RTX_5090, []),
        ("torch==2.4.1", {"predict.py": "from cog import Path", "show.py": ""}, RTX_3090, []),
        ("torch==2.4.1", BY_SETTING, GTX_1080, CARD),
        ("torch==1.4.0", LOGGER, RTX_3090, []),
        ("torch==1.4.0", LOGGER, RTX_5090, OUTDATED),
        ("torch==1.9.0", BY_MAKE, RTX_3090, SCRIPT),
        ("jax==0.2.20 flax", "from flax import optim", RTX_3090, OUTDATED),
        ("jax==0.2.20 flax", "from flax import linen as nn", RTX_3090, []),
        ("tensorflow==2.14.0", OPERATION, RTX_3090, SCRIPT),
        ("tensorflow==2.14.0", OPERATION | IF_BUILT, RTX_3090, []),
        (WHEEL, "import rare", RTX_3090, []),
        (WHEEL, "import rare", RTX_5090, MISSING),
        ("torch==1.9.0 MinkowskiEngine", "import MinkowskiEngine", RTX_5090, OUTDATED),
        (
            "torch==1.9.0 git+https://host/fork/MinkowskiEngine",
            "import MinkowskiEngine",
            RTX_5090,
            [],
        ),
    ],
)
def test_what_cannot_run_is_an_error_of_the_plan(tmp_path, listed, files, card, problems):
    project = asks(tmp_path, listed, files)
    assert errors(planned(project, card)) == problems
    if problems:  # a bundle keeps them
        assert errors(planned(project_from(project_fields(project)), card)) == problems
    for file in filter(Path.is_file, tmp_path.rglob("*")):
        file.write_bytes(b"\r\n".join(file.read_bytes().split(os.linesep.encode())))
    assert read_project(tmp_path).needs == project.needs


CAST = "with torch.autocast('cuda', dtype=torch.bfloat16): ..."
SETTING = {"train.py": "import torch", "configs/a.yaml": "trainer:\n  precision: 'bf16-mixed'"}
RTX_2080 = "RTX 2080 Ti"


@pytest.mark.parametrize(
    ("release", "files", "card", "levels"),
    [
        ("2.2.2", CAST, RTX_2080, ["error"]),
        ("2.2.2", SETTING, RTX_2080, ["error"]),
        ("2.2.2", "net.to(torch.bfloat16)", RTX_2080, ["warning"]),
        ("2.3.1", CAST, RTX_2080, ["warning"]),
        ("2.3.1", CAST, GTX_1080, ["warning"]),
        ("2.3.1", CAST, "GTX 980", ["error"]),
        ("2.3.1", CAST, RTX_3090, []),
        ("2.3.1", {"run.sh": "python train.py --bf16 True"}, GTX_1080, ["warning"]),
        ("2.3.1", f"if __name__ == '__main__':\n    {CAST}", GTX_1080, ["warning"]),
        ("2.3.1", f"def unused():\n    {CAST}", GTX_1080, []),
        ("2.3.1", {"tools/label.py": CAST}, GTX_1080, []),
        ("2.3.1", f"if args.half:\n    for x in y:\n        {CAST}", GTX_1080, []),
        ("2.3.1", "autocast(dtype=torch.bfloat16, enabled=args.amp)", GTX_1080, []),
        ("2.3.1", "autocast(\n    dtype=torch.bfloat16,\n    enabled=args.amp)", GTX_1080, []),
        ("2.3.1", "def f(\n    dtype=torch.bfloat16,\n): ...\nf(1)", GTX_1080, []),
        ("2.3.1", f"torch.cuda.is_bf16_supported()\n{CAST}", GTX_1080, []),
        (
            "2.2.2",
            {"train.py": f"import a\n{CAST}", "a.py": "is_bf16_supported()"},
            GTX_1080,
            ["error"],
        ),
        ("2.2.2", {"vla-scripts/finetune.py": CAST, "a/__init__.py": ""}, GTX_1080, ["error"]),
        ("2.3.1", SETTING | {"configs/b.yaml": "precision: 32"}, GTX_1080, []),
        ("2.3.1", {"configs/a.yaml": "bf16: false"}, GTX_1080, []),
    ],
)
def test_bfloat16_counts_where_there_is_no_choice(tmp_path, release, files, card, levels):
    plan = planned(asks(tmp_path, f"torch=={release}", files), card)
    assert [each.level for each in plan.warnings if "bfloat16" in each.message] == levels


@pytest.mark.parametrize(
    ("listed", "files", "gets"),
    [
        ("torch-geometric==2.2.0", "import torch_geometric", {"torch-scatter", "torch-sparse"}),
        ("torch-geometric==2.3.0", "from torch_geometric.nn import knn", {"torch-cluster"}),
        ("", FLASH, {"flash-attn"}),
        ("spconv", "import spconv", {"spconv-cu118"}),
        ("git+https://host/spconv.git", "import spconv", {"spconv"}),
        ("", BY_NAME | {"nets/a.py": "import cupy", "nets/b.py": ""}, {"cupy-cuda11x"}),
    ],
)
def test_what_a_library_needs_to_use_the_card_is_planned(tmp_path, listed, files, gets):
    plan = planned(asks(tmp_path, f"torch==2.0.1+cu118 {listed}", files), RTX_3090)
    names = {each.name for each in plan.workload.project.requirements}
    assert names - {"torch", "torch-geometric"} == gets


@pytest.mark.parametrize(("also", "torch"), [("", "1.12.1"), ("-f environment.yml", "1.11.0")])
def test_a_conda_file_that_the_instructions_pass_over_gives_way(tmp_path, also, torch):
    steps = f"conda create -n a python=3.8\npip install torch==1.12.1\nconda env update {also}"
    files = {"README.md": steps, "environment.yml": "dependencies:\n- pytorch=1.11.0"}
    assert planned(asks(tmp_path, "", files), RTX_3090).stack.framework.version == torch


@pytest.mark.parametrize(
    ("code", "extensions", "problems"),
    [
        ("try:\n    import dcn\nexcept ImportError: ...", (), []),
        ("import dcn", ("x/DCN",), OUTDATED),
    ],
)
def test_an_outdated_extension_is_left_out_if_it_can_be(tmp_path, code, extensions, problems):
    files = {f"x/DCN/{name}": text for name, text in kernel(GEMV, **{"dcn.py": ""}).items()}
    plan = planned(asks(tmp_path, "torch==1.4.0", {"train.py": code, **files}), RTX_3090)
    assert (plan.workload.project.extensions, errors(plan)) == (extensions, problems)


@pytest.mark.parametrize(("also", "moves"), [("", True), ("tf.contrib.layers", False)])
def test_tensorflow_1_under_its_later_name_moves_on(tmp_path, also, moves):
    project = asks(tmp_path, "tensorflow==1.15.4", f"import tensorflow.compat.v1 as tf\n{also}")
    assert planned(project, GTX_1080).stack.framework.version == "1.15.4"
    assert planned(project, RTX_3090).feasible == moves


@pytest.mark.parametrize(
    ("listed", "card", "gets"),
    [
        ("torch==2.0.1 bitsandbytes==0.40.0", RTX_3090, "==0.40.0"),
        ("torch==2.0.1 bitsandbytes==0.40.0", RTX_5090, ">=0.45.3"),
        ("torch==2.7.1 bitsandbytes<0.46", RTX_5090, "<0.46,>=0.45.3"),
    ],
)
def test_bitsandbytes_has_a_library_for_the_cuda(tmp_path, listed, card, gets):
    assert planned(asks(tmp_path, listed, ""), card).workload.project.requirements[-1].wants == gets


@pytest.mark.parametrize(
    ("listed", "files", "python", "torch"),
    [
        ("torch xformers==0.0.22.post7", {}, "3.11", "2.1.0"),
        ("torch xformers==0.0.22", {}, "3.11", "2.0.1"),
        ("torch vllm==0.6.3.post1", {}, "3.12", "2.4.0"),
        ("torch==2.5.1 vllm==0.6.3", {}, "3.12", "2.5.1"),
        ("torch==2.0.1 open3d==0.13.0", {}, "3.8", "2.0.1"),
        ("torch==1.13.1 numpy==1.16.4 scipy==1.7.0", {}, "3.7", "1.13.1"),
        (
            "torch",
            {"README.md": f"![]({BADGE}python-v3.7.4-red) ![]({BADGE}PyTorch-1.8.1-red)"},
            "3.7",
            "1.8.1",
        ),
        ("torch==2.0.1", OLD_PYTHON | {"train.py": UNION}, "3.10", "2.0.1"),
        (
            "torch==2.0.1",
            OLD_PYTHON | {"train.py": f"from __future__ import annotations\n{UNION}"},
            "3.9",
            "2.0.1",
        ),
        ("conda: python==3.7 torch==1.9.0 pip: tqdm", {}, "3.7", "1.9.0"),
        (
            "torch",
            {"README.md": "Use python=3.7, then pip install -r requirements.txt"},
            "3.7",
            "1.13.1",
        ),
        ("torch", {"cog.yaml": COG}, "3.7", "1.9.0"),
    ],
)
def test_what_is_unpinned_is_told_by_the_rest(tmp_path, listed, files, python, torch):
    stack = planned(asks(tmp_path, listed, files), RTX_3090).stack
    assert (stack.python.version, stack.framework.version) == (python, torch)


@pytest.mark.parametrize(("file", "python"), [("train.py", "3.7"), ("convert.py", "3.10")])
def test_tensorflow_1_beside_pytorch_holds_python_only_in_the_main_code(tmp_path, file, python):
    files = {"train.py": "import torch", file: f"{LOGGER}\nloss.backward()"}
    plan = planned(asks(tmp_path, "torch==1.13.1 tensorflow", files), RTX_3090)
    assert plan.stack.python.version == python


def test_a_papers_kernels_get_cuda_12_where_there_is_a_choice(tmp_path):
    assert planned(asks(tmp_path, "torch==2.11.0", ""), RTX_3090).stack.framework.cuda[:2] == "13"
    assert planned(asks(tmp_path, "torch==2.11.0", KNN), RTX_3090).stack.framework.cuda[:2] == "12"


def test_an_open_choice_falls_on_a_release_that_has_what_the_code_uses(tmp_path):
    plan = planned(asks(tmp_path, "torch", "from torch._six import inf"), RTX_3090)
    assert (plan.stack.framework.version, errors(plan)) == ("1.13.1", [])


@pytest.mark.parametrize(
    ("listed", "files", "gets"),
    [
        ("torch", kernel(GEMV), "pytorch 1.5.1"),
        ("torch", kernel(f"extern THCState *state;\n{GEMV}"), "pytorch 1.4.0"),
        ("torch triton==2.2.0", "import torch", "pytorch 2.2.2"),
        ("torch==2.4.1 triton==2.2.0", "import torch", "pytorch 2.4.1"),
        ("jax==0.4.26", "import torch, torchvision, timm, jax\njax.grad(f)", "jax 0.4.26"),
        ("jax==0.4.26", "import tensorflow, keras, jax\njax.grad(f)", "jax 0.4.26"),
        ("torch==2.4.1", "import torch, jax, jaxlib\nloss.backward()", "pytorch 2.4.1"),
        (
            "jax==0.4.26",
            {"a/__init__.py": "import torch", "a/b_main.py": "import flax"},
            "jax 0.4.26",
        ),
    ],
)
def test_the_code_and_other_pins_tell_the_framework(tmp_path, listed, files, gets):
    plan = planned(asks(tmp_path, listed, files), GTX_1080)
    assert (f"{plan.stack.framework.name} {plan.stack.framework.version}", errors(plan)) == (
        gets,
        [],
    )


@pytest.mark.parametrize(("librosa", "python"), [("0.7.2", "3.8"), ("0.8.0", "3.9")])
def test_an_old_library_tells_the_python(tmp_path, librosa, python):
    project = asks(tmp_path, f"torch==1.8.1 librosa=={librosa}", "import torch")
    assert planned(replace(project, date="2022-02-21"), RTX_3090).stack.python.version == python


def test_a_pin_from_before_the_tables_gets_a_python_of_their_first_days(tmp_path):
    project = replace(asks(tmp_path, "jax==0.4.19", "import jax"), date="2025-06-01")
    assert planned(project, RTX_3090).stack.python.version == "3.11"


@pytest.mark.parametrize(
    ("listed", "code", "gets", "departs"),
    [
        ("torch==1.9.0", CUPY, "cupy-cuda102<8", False),
        ("torch==1.2.0 cupy==6.2.0", CUPY, "cupy-cuda100==6.2.0", False),
        ("torch==1.9.0 cupy-cuda92<9", "import cupy", "cupy-cuda102<9", True),
        ("torch==2.4.1 cupy", "import cupy", "cupy-cuda12x", False),
        ("torch==2.4.1 cupy==6.2.0", "import cupy", "cupy-cuda12x", True),
    ],
)
def test_cupy_keeps_the_bounds_that_its_build_can_meet(tmp_path, listed, code, gets, departs):
    plan = planned(asks(tmp_path, listed, code), GTX_1080)
    [cupy] = (each for each in plan.workload.project.requirements if "cupy" in each.name)
    assert (cupy.name + cupy.wants, bool(plan.departures)) == (gets, departs)


@pytest.mark.parametrize(
    ("torch", "code", "card", "toolkit", "problems"),
    [
        ("1.2.0", CUPY, GTX_1080, "10.0", []),
        ("1.2.0", CUPY, GTX_1080, "10.2", NO_TOOLKIT),
        ("1.2.0", CUPY, RTX_3090, "10.0", NO_TOOLKIT),
        ("1.2.0", CUPY, RTX_3090, "11.0", []),
        ("1.9.0", CUPY, RTX_3090, "11.0", OUTDATED),
        ("1.9.0", "import cupy", RTX_3090, "11.0", NO_TOOLKIT),
        ("1.9.0", "import cupy", RTX_3090, "11.1", []),
        ("2.1.2", "import cupy", RTX_3090, "10.0", []),
    ],
)
def test_plan_and_check_ask_for_the_toolkit_that_cupys_build_is_named_for(
    tmp_path, torch, code, card, toolkit, problems
):
    project, path = asks(tmp_path, f"torch=={torch}", code), tmp_path / "python"
    computer = machine(UBUNTU, f"NVIDIA GeForce {card}", "580.95.05", toolkits=(Toolkit(toolkit),))
    workload = Workload(Target("project"), path, tmp_path, project=project)
    plan = plan_project(computer, workload)
    assert errors(plan) == problems
    [cupy] = (each.name for each in plan.workload.project.requirements if "cupy" in each.name)
    has = {"torch": f"{plan.stack.framework.version}+{plan.stack.framework.build}", cupy: "7.8.0"}
    python = Python(str(path), plan.stack.python.version, "venv", has)
    found = check_project(replace(computer, pythons=(python,)), workload)
    assert [each.problem for each in found if each.level == "error"] == problems


def test_a_release_that_setup_cannot_install_is_named(tmp_path):
    [error] = planned(asks(tmp_path, "torch==1.9.0", SPCONV_1), RTX_3090).warnings
    assert "It imports spconv<2, which" in error.message and "later release" in error.fix


def test_a_build_script_is_an_error_until_it_has_been_run(tmp_path):
    files = {"train.py": "import ops.knn", "ops/knn.py": "", "ops/k.cu": "", "ops/k.so": ""}
    project = asks(tmp_path, "torch==2.4.1", files | {"ops/make.sh": "nvcc k.cu"})
    assert errors(planned(project, RTX_3090)) == SCRIPT
    os.utime(tmp_path / "ops/k.so", (time.time() + 600,) * 2)
    assert not errors(planned(read_project(tmp_path), RTX_3090))


def test_check_and_so_verify_say_the_same_of_the_environment(tmp_path):
    project = asks(tmp_path, "torch==1.9.0", "\nnn.Conv1d(a, b, kernel_size=(1, k))")
    python = Python(str(tmp_path / "python"), "3.9.20", "venv", {"torch": "2.7.1+cu128"})
    computer = replace(machine(UBUNTU, "NVIDIA GeForce RTX 5090", "580.95.05"), pythons=(python,))
    workload = Workload(Target("project"), tmp_path / "python", tmp_path, project=project)
    [error] = (each for each in check_project(computer, workload) if each.level == "error")
    assert error.component == "libraries" and "train.py, line 2" in error.message


@pytest.mark.parametrize(("written_for", "problems"), [("1.9", []), ("", ["framework-missing"])])
@pytest.mark.parametrize("code", ["torch.symeig(x)", "init_process_group('nccl')"])
def test_an_environment_that_supplies_nothing_needs_a_setup(tmp_path, code, written_for, problems):
    project = replace(asks(tmp_path, "torch==1.9.0", code), written_for=written_for)
    python = Python(str(tmp_path / "python"), "3.9.20", "venv", {"torch": "2.7.1+cu128"})
    computer = replace(machine(WINDOWS, "NVIDIA GeForce RTX 5090", "581.57"), pythons=(python,))
    workload = Workload(Target("project"), tmp_path / "python", tmp_path, project=project)
    found = check_project(computer, workload)
    assert [each.problem for each in found if each.level == "error"] == problems


@pytest.mark.parametrize(("card", "is_off"), [(GTX_1080, True), (RTX_3090, False)])
def test_torch_compile_is_turned_off_for_a_card_that_lacks_it(tmp_path, card, is_off):
    plan = planned(asks(tmp_path, "torch==2.4.1", "net = torch.compile(net)"), card)
    assert not errors(plan)
    assert ("TORCHDYNAMO_DISABLE" in Work(plan, UBUNTU).switches) == is_off


def test_of_several_projects_in_a_folder_the_user_names_one(tmp_path):
    for name in ("asr", "tts"):
        asks(tmp_path / name, "torch==1.9.0", {"README.md": "", "train.py": "import torch"})
    plan = planned(read_project(tmp_path), RTX_3090)
    assert not plan.feasible and "asr, tts" in plan.conflict[0]
    plant(tmp_path, **{"README.md": "pip install -r tts/requirements.txt"})
    assert planned(read_project(tmp_path), RTX_3090).feasible


@pytest.mark.parametrize(
    ("code", "torch"),
    [("from torchvision.io import write_video", "2.10"), ("import torchaudio.sox_effects", "2.8")],
)
def test_an_open_choice_stops_before_what_a_companion_removed(tmp_path, code, torch):
    project = replace(asks(tmp_path, "torch>=2.4", code), date="2026-06-01")
    assert planned(project, RTX_3090).stack.framework.version.startswith(torch + ".")
