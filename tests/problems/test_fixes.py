import os
import venv
from dataclasses import replace

import pytest

from engine.model.machine import (
    Compiler,
    Cudnn,
    Driver,
    Gpu,
    Machine,
    OperatingSystem,
    Python,
    Toolkit,
)
from engine.problems.diagnosis import diagnose
from engine.report.explanation.answer import explain

WINDOWS = OperatingSystem("windows", "10.0.19045")
LINUX = OperatingSystem("linux", "24.04", "ubuntu")
MSVC_TOO_NEW = (
    r"C:\CUDA\v11.8\include\crt/host_config.h(153): fatal error C1189: #error:  -- unsupported"
    " Microsoft Visual Studio version!"
)
GCC_TOO_NEW = "#error -- unsupported GNU version! gcc versions later than 11 are not supported!"
NO_CUDART = "error while loading shared libraries: libcudart.so.11.0: cannot open shared object"
NO_CUDNN = "Could not locate cudnn_ops_infer64_8.dll. Please make sure it is in your library path!"
MISMATCH = "Installed CUDA version 12.4 does not match the version torch was compiled with 11.8,"
TOOLKITS = (Toolkit("12.4", "/opt/cuda-12.4", active=True), Toolkit("11.8", "/opt/cuda-11.8"))
PASCAL = (
    "NVIDIA GeForce GTX 1080 with CUDA capability sm_61 is not compatible with the current PyTorch"
    " installation."
)
CPU_ONLY = "AssertionError: Torch not compiled with CUDA enabled"
NO_KERNEL = "RuntimeError: CUDA error: no kernel image is available for execution on the device"
FRAME = '  File "/env/lib/python3.11/site-packages/torch/cuda/__init__.py", line 3, in a\n'
SYMPTOM = "torch.cuda.is_available() returns False"


def fitted(log, machine):
    return explain(log, machine, recorded=True).causes[0]


def with_torch(card, torch, driver="580.95.05", **more):
    python = Python("/env/bin/python", "3.11.2", "venv", {"torch": torch})
    driver = driver and Driver(driver)
    return Machine(LINUX, gpus=(Gpu(card),), driver=driver, pythons=(python,), **more)


def compilers(kind, *versions):
    return tuple(Compiler(kind, version) for version in versions)


@pytest.mark.parametrize(
    ("log", "machine", "advice"),
    [
        (
            MSVC_TOO_NEW,
            Machine(WINDOWS, compilers=compilers("msvc", "19.29", "19.44", "19.39.33523")),
            "toolset 14.39 is installed and fits CUDA 11.8",
        ),
        (
            MSVC_TOO_NEW.replace("11.8", "7.5"),
            Machine(WINDOWS, compilers=compilers("msvc", "19.00", "18.00")),
            "Visual Studio 2013 is installed",
        ),
        (
            "error STL1002: Unexpected compiler version, expected CUDA 12.4 or newer.",
            Machine(WINDOWS, compilers=compilers("msvc", "19.44", "19.39"), toolkits=TOOLKITS[1:]),
            "-vcvars_ver=14.39",
        ),
        (
            GCC_TOO_NEW,
            Machine(LINUX, compilers=compilers("gcc", "9.5.0", "13.2.0", "11.4.0", "12.3.0")),
            "-ccbin g++-11",
        ),
        (NO_CUDART, Machine(LINUX, toolkits=TOOLKITS), "/opt/cuda-11.8: add the folder"),
        (MISMATCH, Machine(LINUX, toolkits=TOOLKITS), "CUDA 11.8 is installed in /opt/cuda-11.8"),
        ("nvcc: command not found", Machine(LINUX, toolkits=TOOLKITS), "/opt/cuda-12.4"),
        (
            NO_CUDNN,
            Machine(WINDOWS, cudnn=(Cudnn("9.5.1", path="D:/9"), Cudnn("8.9.7", path="D:/8"))),
            "cuDNN 8.9.7 is installed in D:/8: add the folder of its libraries to PATH",
        ),
        (
            "error MSB8036: The Windows SDK version 8.1 was not found.",
            Machine(WINDOWS, compilers=(Compiler("msvc", "19.29", windows_sdks=("10.0.19041",)),)),
            "Windows SDK 10.0.19041 is installed",
        ),
    ],
)
def test_what_is_installed_is_the_one_fix(log, machine, advice):
    cause = fitted(log, machine)
    assert advice in cause.fix
    assert diagnose(log)[0].fix not in cause.fix
    assert cause.command is None


CARD = {"gpus": (Gpu("GeForce RTX 3060"),), "driver": Driver("580.95.05")}


@pytest.mark.parametrize(
    ("log", "machine", "options"),
    [
        (MSVC_TOO_NEW, None, "--only compiler --cuda 11.8"),
        (
            MSVC_TOO_NEW,
            Machine(WINDOWS, compilers=compilers("msvc", "19.44", "19.40"), **CARD),
            "--only compiler --cuda 11.8",
        ),
        (NO_CUDART, Machine(LINUX, toolkits=TOOLKITS[:1], **CARD), "--only toolkit --cuda 11.8"),
        (MISMATCH, Machine(LINUX, **CARD), "--only toolkit --cuda 11.8"),
        (NO_CUDNN.replace("_infer64_8", "64_9"), Machine(WINDOWS, **CARD), "--only cudnn"),
        (NO_CUDNN, Machine(WINDOWS, **CARD), None),  # it would bring cuDNN 9
        ("Found no NVIDIA driver", Machine(LINUX, gpus=CARD["gpus"]), "--only driver"),
        ("Found no NVIDIA driver", Machine(LINUX), None),
        ("RuntimeError: CUDA out of memory.", Machine(LINUX), None),
    ],
)
def test_setup_is_named_only_where_it_would_bring_what_is_missing(log, machine, options):
    assert fitted(log, machine).command == (options and f"gpuready setup {options}")


@pytest.mark.parametrize(
    ("log", "machine", "words", "options"),
    [
        (f"torch 2.8.0+cu128\n{PASCAL}", None, "PyTorch 2.8.0 (cu126)", "--for pytorch==2.8.0"),
        (
            PASCAL,
            with_torch("GTX 1080", "2.8.0+cu128"),
            "PyTorch 2.8.0 (cu126) fits the GTX 1080",
            "--for pytorch==2.8.0 --python /env/bin/python",
        ),
        (
            FRAME + NO_KERNEL,
            with_torch("RTX 5090", "2.4.1+cu121"),
            "PyTorch 2.7.1 (cu128)",
            "--for pytorch==2.7 --python /env/bin/python",
        ),
        (FRAME + NO_KERNEL, with_torch("RTX 3090", "2.4.1+cu121"), "ARCH_LIST=8.6", None),
        (
            CPU_ONLY,
            with_torch("RTX 3060", "2.4.1+cpu"),
            "whl/cu124",
            "--for pytorch==2.4.1 --python /env/bin/python",
        ),
        (
            NO_KERNEL,
            with_torch("GTX 1080", "2.8.0+cu128"),
            "whl/cu126",
            "--for pytorch==2.8.0 --python /env/bin/python",
        ),
        (f"torch 2.4.1\n{NO_KERNEL}", None, "a build of PyTorch", "--for pytorch"),
        (CPU_ONLY, None, "Uninstall PyTorch", "--for pytorch"),
        ("a CUDA-enabled jaxlib is not installed", None, "Uninstall JAX", "--for jax"),
        (FRAME + "RuntimeError: Not compiled with GPU support", None, "rebuild", None),
        (
            "No matching distribution found for torch==2.4.1+cu121",
            None,
            "https://download.pytorch.org/whl/cu121",
            "--for pytorch==2.4.1+cu121",
        ),
        (
            "No matching distribution found for tensorflow==2.10.0",
            None,
            "Python 3.7 to 3.10",
            "--for tensorflow==2.10.0",
        ),
        ("No module named 'torch'", with_torch("RTX 3060", "2.8.0+cu128"), "/env/bin/python", None),
        ("nvcc fatal : Unsupported gpu architecture 'compute_120'", None, "needs CUDA 12.8", None),
        ("nvcc fatal : Unsupported gpu architecture 'compute_61'", None, "12.9 was the last", None),
    ],
)
def test_the_fix_is_for_this_library_and_this_card(log, machine, words, options):
    cause = fitted(log, machine)
    assert words in cause.fix
    assert (cause.command or "").replace("\\", "/") == (
        f"gpuready setup {options}" if options else ""
    )
    assert "TensorFlow" not in cause.fix or "tensorflow" in log
    assert cause.workload is None  # a recorded machine is not this computer


@pytest.mark.parametrize(
    ("machine", "problem"),
    [
        (with_torch("RTX 3060", "2.4.1+cpu"), "cpu-only-build"),
        (with_torch("RTX 3060", "2.8.0+cu128", "470.82.01"), "driver-too-old"),
        (with_torch("RTX 3060", "2.8.0+cu128", None), "driver-missing"),
        (
            with_torch("RTX 3060", "2.8.0+cu128", environment={"CUDA_VISIBLE_DEVICES": "-1"}),
            "gpu-hidden",
        ),
        (with_torch("RTX 3060", "2.8.0+cu128"), "framework-sees-no-gpu"),
        (Machine(LINUX, pythons=(), **CARD), "framework-sees-no-gpu"),
    ],
)
def test_a_symptom_is_answered_by_checking_the_python(machine, problem):
    assert fitted(SYMPTOM, machine).problem == problem
    no_device = f"{FRAME}RuntimeError: CUDA error: no CUDA-capable device is detected"
    assert fitted(no_device, machine).problem == problem  # and not always the driver


def test_a_driver_that_works_here_says_nothing_of_another_computers():
    log = "RuntimeError: Found no NVIDIA driver on your system."
    assert explain(log, with_torch("RTX 3060", "2.8.0+cu128")).causes[0].problem == "driver-missing"


@pytest.mark.parametrize(
    ("log", "command"),
    [
        ("No GPU/TPU found, falling back to CPU.", "gpuready check --for jax"),
        ("Exception: No GPU found, please run without --cuda", "gpuready check"),
    ],
)
def test_a_programs_notice_is_not_blamed_on_the_computer_that_reads_it(log, command):
    cause = explain(log, Machine(HERE)).causes[0]
    assert (cause.problem, cause.command) == ("framework-sees-no-gpu", command)


HERE = WINDOWS if os.name == "nt" else LINUX


@pytest.mark.parametrize(
    "elsewhere",
    [
        "/usr/bin/make" if os.name == "nt" else r"C:\src\build.bat",
        FRAME.replace("/env", "/no/such/env"),
        "make: Entering directory '/home/nobody-at-all/src'",
        "NVIDIA GeForce GTX 1080",
    ],
)
def test_a_log_from_elsewhere_is_not_given_this_computers_folders(elsewhere):
    machine, error = Machine(HERE, toolkits=TOOLKITS, **CARD), "nvcc: command not found"
    assert "/opt/cuda-12.4" in explain(error, machine).causes[0].fix
    (cause,) = explain(f"{elsewhere}\n{error}", machine).causes
    assert "/opt/cuda" not in cause.fix
    assert cause.workload is None


def test_the_python_of_the_traceback_is_read_and_offered_for_mending(tmp_path):
    folder = tmp_path / "我的 env"
    venv.create(folder)
    site = next(folder.glob("[Ll]ib/**/site-packages"))
    (site / "torch").mkdir()
    (site / "torch-2.8.0+cpu.dist-info").mkdir()
    (site / "torch-2.8.0+cpu.dist-info/METADATA").write_text("Name: torch\nVersion: 2.8.0+cpu\n")
    machine = replace(with_torch("GTX 1080", "2.4.1+cpu", "570.86.10"), os=HERE)
    (cause,) = explain(f'  File "{site / "torch" / "a.py"}", line 1\n{CPU_ONLY}', machine).causes
    assert str(cause.workload.target) == "pytorch==2.8.0"
    assert cause.workload.python.parent.parent == folder
    assert "cu126" in cause.fix


@pytest.mark.parametrize(
    ("version", "problem"),
    [
        ("1.15.0", "no-such-release"),
        ("2.1.3+cu118", "no-such-release"),
        ("1.12.0", "no-wheel-for-this-python"),
        ("0.4.1", "no-wheel-for-this-python"),
        ("9.0.0", "no-wheel-for-this-python"),
    ],
)
def test_a_release_that_never_was_is_not_blamed_on_the_python(version, problem):
    log = f"ERROR: No matching distribution found for torch=={version}"
    assert fitted(log, Machine(LINUX)).problem == problem
