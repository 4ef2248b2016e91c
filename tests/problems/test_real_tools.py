"""Breaks real compilers, linkers, loaders and frameworks on purpose, and explains their output."""

import gzip
import importlib.metadata
import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from engine.problems.diagnosis import diagnose
from tests.support.tools import tool

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="drives Linux's tools")

KERNEL = "__global__ void kernel() {}\nint main() { kernel<<<1, 1>>>(); }\n"
CUBLAS = 'extern "C" int cublasCreate_v2(void *);\nint main() { return cublasCreate_v2(0); }\n'
IMREAD = "namespace cv { int imread(const char *, int); }\nint main() { cv::imread(0, 1); }\n"
EMPTY = "int main() {}\n"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def output_of(*command, **variables):
    if not shutil.which(str(command[0])):
        pytest.skip(f"{command[0]} is not installed")
    done = subprocess.run(
        list(map(str, command)),
        env={**os.environ, **variables},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=300,
    )
    assert done.stdout
    return done.stdout


def causes_of(*command, **variables):
    return [cause.problem for cause in diagnose(output_of(*command, **variables))]


def source(text, name="main.cpp"):
    Path(name).write_text(text)
    return name


@pytest.fixture(params=["nvcc", pytest.param("cuda12", marks=pytest.mark.slow)])
def nvcc(request):
    return "nvcc" if request.param == "nvcc" else tool("cuda12") / "env/bin/nvcc"


@pytest.mark.parametrize(
    ("header", "problems"),
    [
        ("cudnn.h", ["cudnn-not-found"]),
        ("cuda_runtime.h", ["cuda-home-unset"]),
        ("hdf5.h", ["caffe-hdf5-not-found"]),
        ("gpu/mxGPUArray.h", ["mxgpuarray-header-missing"]),
        ("my_cuda_helpers.h", []),
    ],
)
def test_gcc_misses_a_header(header, problems):
    assert causes_of("g++", "-nostdinc", "-I.", "-c", source(f"#include <{header}>\n")) == problems


@pytest.mark.parametrize(
    ("text", "flags", "problems"),
    [
        (CUBLAS, [], ["cuda-library-not-linked"]),
        (IMREAD, [], ["caffe-opencv-imgcodecs"]),
        (EMPTY, ["-lcurand_absent"], ["cuda-library-not-linked"]),
        (EMPTY, ["-lcudnn_absent"], ["cudnn-not-found"]),
        (EMPTY, ["-lhdf5_absent"], ["caffe-hdf5-not-found"]),
        ("int helper();\nint main() { return helper(); }\n", [], []),
    ],
)
def test_the_linker_misses_a_library(text, flags, problems):
    assert causes_of("g++", source(text), *flags) == problems


@pytest.mark.parametrize(
    ("library", "problems"),
    [
        ("libcudart.so.4", ["cuda-runtime-library-not-found"]),
        ("libcudnn.so.4", ["cudnn-not-found"]),
        ("libcudnn_ops_infer.so.4", ["cudnn-sublibrary-not-found"]),
        ("libcuda.so.4", ["driver-missing"]),
        ("libnvinfer.so.4", ["tensorrt-not-found"]),
        ("libpng.so.4", []),
    ],
)
def test_the_loader_misses_a_library(library, problems):
    subprocess.run(["g++", "-shared", source(""), "-o", library], check=True)
    subprocess.run(["g++", source(EMPTY), "-L.", "-Wl,--no-as-needed", f"-l:{library}"], check=True)
    assert causes_of("./a.out", LD_LIBRARY_PATH="/nowhere") == problems


def test_a_download_is_cut_short():
    Path("cudnn.tgz").write_bytes(gzip.compress(os.urandom(9000))[:4000])
    source(f"{'0' * 32}  cudnn.tgz\n", "sums")
    assert causes_of("tar", "xzf", "cudnn.tgz") == ["download-corrupt"]
    assert causes_of("md5sum", "-c", "sums") == ["download-corrupt"]


@pytest.mark.parametrize("flag", ["-arch=sm_20", "-gencode=arch=compute_990,code=sm_990"])
def test_nvcc_is_given_an_unknown_architecture(nvcc, flag):
    assert causes_of(nvcc, flag, source(KERNEL, "main.cu")) == ["unsupported-gpu-architecture"]


def test_nvcc_meets_a_gcc_from_the_future(nvcc):
    flags = ["-E", "-Xcompiler=-U__GNUC__,-D__GNUC__=99", "-o", "main.ii"]
    assert causes_of(nvcc, *flags, source(KERNEL, "main.cu")) == ["gcc-too-new"]


def test_nvcc_is_asked_for_32_bits(nvcc):
    assert causes_of(nvcc, "-m32", source(KERNEL, "main.cu")) == ["target-32-bit"]


def test_the_shell_has_no_nvcc():
    assert causes_of("/bin/sh", "-c", "nvcc main.cu", PATH="/nowhere") == ["cuda-home-unset"]


@pytest.mark.slow
def test_a_mistake_in_a_kernel_is_not_ours_to_explain(nvcc):
    assert causes_of(nvcc, "-c", source(KERNEL.replace("{}", "{ cudaFoo(); }"), "main.cu")) == []


@pytest.mark.slow
def test_ptx_is_newer_than_its_reader():
    ptx = source(".version 9.9\n.target sm_75\n.address_size 64\n", "kernel.ptx")
    ptxas = tool("cuda12") / "env/bin/ptxas"
    assert causes_of(ptxas, "-arch=sm_75", ptx) == ["ptxas-too-old"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cudnn", "statement", "problem"),
    [
        ("cudnn8", "cudnnConvolutionFwdPreference_t choice;", "cudnn-too-new-for-project"),
        ("cudnn8", "cudnnGetConvolutionForwardAlgorithm();", "cudnn-too-new-for-project"),
        ("cudnn9", "cudnnSetRNNDescriptor_v6();", "cudnn-too-new-for-project"),
        (
            "cudnn7",
            "cudnnSetConvolution2dDescriptor(0, 0, 0, 1, 1, 1, 1, CUDNN_CONVOLUTION);",
            "cudnn-too-new-for-project",
        ),
        ("cudnn7", "cudnnBackendDescriptor_t graph;", "cudnn-too-old-for-project"),
        ("cudnn7", "int type = CUDNN_DATA_BFLOAT16;", "cudnn-too-old-for-project"),
        ("cudnn7", "cudnnSetRNNDescriptor_v8();", "cudnn-too-old-for-project"),
    ],
)
def test_code_meets_another_cudnn(cudnn, statement, problem):
    headers = [next(tool(cudnn).rglob("cudnn.h")), next(tool("cuda12").rglob("cuda_runtime.h"))]
    flags = [f"-I{header.parent}" for header in headers]
    text = f"#include <cudnn.h>\nint main() {{ {statement} }}\n"
    assert causes_of("g++", "-c", *flags, source(text)) == [problem]
    nvcc = tool("cuda12") / "env/bin/nvcc"
    assert causes_of(nvcc, "-c", *flags, source(text, "conv_cudnn.cu")) == [problem]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("package", "problem"),
    [
        ("CUDA", "cuda-home-unset"),
        ("CUDAToolkit", "cuda-home-unset"),
        ("HDF5", "caffe-hdf5-not-found"),
    ],
)
def test_cmake_misses_a_package(package, problem):
    project = "cmake_minimum_required(VERSION 3.18)\nproject(demo C)\n"
    source(f"{project}find_package({package} REQUIRED)\n", "CMakeLists.txt")
    hidden = [f"-DCMAKE_FIND_ROOT_PATH_MODE_{kind}=ONLY" for kind in ("INCLUDE", "LIBRARY")]
    hidden.append("-DHDF5_C_COMPILER_EXECUTABLE=/bin/false")  # or an installed h5cc tells the way
    assert causes_of("cmake", "-DCMAKE_FIND_ROOT_PATH=/nowhere", *hidden, ".") == [problem]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("program", "problems"),
    [
        ("torch.zeros(1).cuda()", ["cpu-only-build"]),
        ("torch.cuda.set_device(0)", ["cpu-only-build"]),
        ("from torch.utils.cpp_extension import *; CUDAExtension('a', [])", ["cuda-home-unset"]),
        ("torch.zeros(2) @ torch.zeros(3)", []),
        ("torch.empty(2**50)", []),
    ],
)
def test_pytorch_for_the_processor(program, problems):
    if not importlib.util.find_spec("torch") or "+cpu" not in importlib.metadata.version("torch"):
        pytest.skip("needs PyTorch's CPU build")
    assert causes_of(sys.executable, "-c", f"import torch; {program}") == problems
