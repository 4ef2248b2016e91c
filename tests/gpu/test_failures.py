"""Makes the frameworks and CUDA programs fail on a real card, and explains what they print."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from engine.compat.builds import build_in
from engine.survey.machine import survey
from engine.survey.pythons import named_python

pytestmark = pytest.mark.gpu

PYTHON = os.environ.get("GPUREADY_TEST_PYTHON", sys.executable)
IMPORTS = {
    "pytorch": "import torch",
    "jax": "import jax, jax.numpy as jnp",
    "cupy": "import cupy",
}
HIDDEN = {"CUDA_VISIBLE_DEVICES": ""}
NO_COMPILER = {"PATH": "/nowhere", "CC": None}
ONES = "torch.ones(8, 8, device='cuda')"
FILLED = "full = torch.empty(torch.cuda.mem_get_info()[0] - 2**23, dtype=torch.int8, device='cuda')"
LAUNCH = """
#include <cstdio>
__global__ void kernel() {}
int main() {
    kernel<<<1, 1>>>();
    cudaError_t error = cudaGetLastError();
    std::printf("%s\\n", cudaGetErrorString(error));
    return error != cudaSuccess;
}
"""

FAILURES = {
    "too large a tensor": ("pytorch", "torch.empty(2**42, device='cuda')", {}, "out-of-memory"),
    "no room for cuBLAS": ("pytorch", f"a = {ONES}; {FILLED}; a @ a", {}, "out-of-memory"),
    "no room for cuDNN": (
        "pytorch",
        f"a = {ONES}[None, None]; {FILLED}; torch.conv2d(a, a)",
        {},
        "out-of-memory",
    ),
    "too large an array": ("cupy", "cupy.empty(2**42)", {}, "out-of-memory"),
    "too large for XLA": ("jax", "jnp.ones((2**20, 2**18)).item(0)", {}, "out-of-memory"),
    "a card that is not there": ("pytorch", "torch.ones(1).cuda(99)", {}, "wrong-device-number"),
    "CuPy's missing card": ("cupy", "cupy.cuda.Device(99).use()", {}, "wrong-device-number"),
    "hidden from PyTorch": ("pytorch", ONES, HIDDEN, "gpu-hidden"),
    "hidden from CuPy": ("cupy", "cupy.ones(1)", HIDDEN, "gpu-hidden"),
    "hidden from JAX": ("jax", "jax.devices('gpu')", HIDDEN, "gpu-hidden"),
    "hidden from a build": (
        "pytorch",
        "import torch.utils.cpp_extension as tools; tools._get_cuda_arch_flags()",
        {**HIDDEN, "TORCH_CUDA_ARCH_LIST": None},
        "build-sees-no-gpu",
    ),
    "no compiler for Triton": (
        "pytorch",
        f"torch.compile(lambda a: a.sin() + 1)({ONES})",
        NO_COMPILER,
        "compiler-missing",
    ),
    "an index out of range": (
        "pytorch",
        f"{ONES}[torch.tensor([9]).cuda()].sum().item()",
        {},
        None,
    ),
    "tensors on two devices": ("pytorch", f"{ONES} + torch.ones(8)", {}, None),
    "shapes that differ": ("jax", "jnp.ones(2) @ jnp.ones(3)", {}, None),
    "a mistake in a kernel": ("cupy", "cupy.RawKernel('void k( {', 'k').compile()", {}, None),
}


@pytest.fixture
def explained(gpuready):
    def run(command, variables):
        env = {name: value for name, value in (os.environ | variables).items() if value is not None}
        done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=200)
        print(log := done.stdout + done.stderr)
        assert done.returncode != 0
        causes = gpuready("explain", "-", "--json", stdin=log, env=variables).json["causes"]
        return causes[0]["problem"] if causes else None

    return run


@pytest.mark.parametrize("case", FAILURES)
def test_a_framework_fails(explained, case):
    name, program, variables, problem = FAILURES[case]
    build = build_in(named_python(Path(PYTHON)), name)
    if not (build and build.cuda):
        pytest.skip(f"{PYTHON} has no {name} for CUDA")
    assert explained([PYTHON, "-c", f"{IMPORTS[name]}\n{program}"], variables) == problem


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
def test_a_program_holds_code_only_for_another_card(explained, tmp_path):
    (source := tmp_path / "launch.cu").write_text(LAUNCH)
    known = subprocess.check_output(["nvcc", "--list-gpu-code"], text=True).split()
    generations = {gpu.compute_capability.partition(".")[0] for gpu in survey().gpus}
    other = next(each[3:] for each in known if each[3:-1] not in generations)
    flag = f"-gencode=arch=compute_{other},code=sm_{other}"
    subprocess.run(["nvcc", flag, source, "-o", tmp_path / "launch"], check=True)
    assert explained([tmp_path / "launch"], {}) == "no-kernel-image"
