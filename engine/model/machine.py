"""A computer as plain data. The survey writes it; everything else only reads it.

These fields are the machine file's (docs/reference/machine-file.md). A detail that is None was not
looked at, and no rule may judge it.
"""

import re
from dataclasses import field
from typing import Literal

from engine.model.frozen import Frozen

FORMAT = 1

DriverFault = Literal[
    "not-loaded", "nouveau", "library-mismatch", "restart-pending", "secure-boot", "gpu-lost"
]
Origin = Literal["system", "conda", "wheel", "matlab", "gpuready"]


class OperatingSystem(Frozen):
    family: Literal["windows", "linux"]
    version: str = ""
    distribution: str | None = None
    architecture: str | None = None
    kernel: str | None = None
    glibc: str | None = None
    wsl: bool = False
    secure_boot: bool | None = None

    @property
    def is_arm(self) -> bool:
        return (self.architecture or "").lower() in ("aarch64", "arm64")


class Gpu(Frozen):
    name: str
    compute_capability: str | None = None
    pci_id: str | None = None  # four hex digits, under vendor 10DE
    bus_id: str | None = None
    uuid: str | None = None
    memory_bytes: int | None = None


class Driver(Frozen):
    version: str
    cuda: str | None = None  # the newest CUDA that it knows, not an installed toolkit
    at_least: bool = False  # it does not tell its version: this is the oldest that has its CUDA


class Compiler(Frozen):
    kind: Literal["msvc", "gcc", "clang"]
    version: str
    path: str | None = None  # the C++ compiler itself: cl.exe for x64, g++ or clang++
    toolset: str | None = None  # MSVC only, as are the rest: "14.39.33519"
    installation: str | None = None
    vcvars: str | None = None  # vcvarsall.bat
    windows_sdks: tuple[str, ...] | None = None
    cuda_integration: tuple[str, ...] | None = None  # releases whose .props files it has: "12.4"


class HeaderLimits(Frozen):
    """The host compilers that a toolkit's own host_config.h admits, both ends included."""

    msc_ver_min: int | None = None
    msc_ver_max: int | None = None
    gcc_max: str | None = None
    clang_max: str | None = None


MATH_LIBRARIES = ("curand", "cufft", "cusparse")


class Toolkit(Frozen):
    version: str
    path: str = ""
    origin: Origin = "system"
    nvcc: str | None = None
    include_folder: str | None = None
    library_folders: tuple[str, ...] | None = None  # those to link from and those to load from
    missing: tuple[str, ...] | None = None  # "nvcc", "headers", "cudart", "cublas", MATH_LIBRARIES
    limits: HeaderLimits | None = None
    active: bool | None = None  # its nvcc is the one that a new terminal runs
    aliases: tuple[str, ...] = ()  # links that lead to `path`, such as /usr/local/cuda


class Cudnn(Frozen):
    version: str
    cuda: str | None = None  # the CUDA that it was built for: "7.5" or "12"
    path: str = ""
    origin: Origin = "system"
    include_folder: str | None = None
    library: str | None = None  # libcudnn.so.9 or cudnn64_9.dll, in full
    import_library: str | None = None  # cudnn.lib
    missing: tuple[str, ...] | None = None  # of "headers", "library", "sublibraries", "zlibwapi"
    active: bool | None = None  # a program started from a new terminal loads this copy


class Cublas(Frozen):
    """A cuBLAS outside any toolkit, such as the one that cuDNN's wheel brings along."""

    version: str
    library: str
    include_folder: str | None = None


class Matlab(Frozen):
    release: str
    path: str = ""
    parallel_toolbox: bool | None = None


class Python(Frozen):
    path: str  # the program, with its links unresolved, which is what selects an environment
    version: str
    kind: str = "system"  # a plain one, fit to make a venv from; the others are in the docs
    packages: dict[str, str] = field(default_factory=dict)  # GPU-related ones, by pip's names
    managed: bool = False  # by the system or an administrator: nothing may be installed into it
    # What each framework and companion asks of GPU-related packages: {"torch": {"numpy": "<2"}}.
    requires: dict[str, dict[str, str]] = field(default_factory=dict)
    from_conda: tuple[str, ...] = ()  # of the frameworks and companions
    from_pip_and_conda: tuple[str, ...] = ()


def normal_name(package: str) -> str:
    """PEP 503."""
    return re.sub(r"[-_.]+", "-", package.strip()).lower()


class ProbeFailure(Frozen):
    component: str
    reason: str


class Machine(Frozen):
    os: OperatingSystem
    format: int = FORMAT
    gpus: tuple[Gpu, ...] = ()
    other_gpus: tuple[str, ...] = ()  # the names of other vendors' cards
    driver: Driver | None = None
    driver_fault: DriverFault | None = None
    compilers: tuple[Compiler, ...] = ()
    toolkits: tuple[Toolkit, ...] = ()
    cudnn: tuple[Cudnn, ...] = ()
    cublas: tuple[Cublas, ...] = ()
    matlab: tuple[Matlab, ...] = ()
    pythons: tuple[Python, ...] | None = None  # the one that the user is likeliest to mean is first
    gpus_borrowed: bool = False  # the cards and the driver are another computer's: --gpu-from
    environment: dict[str, str] | None = None  # the listed variables, as a new terminal gets them
    system_path: str | None = None  # Windows: the part of PATH that only an administrator can edit
    libraries_32_bit: tuple[str, ...] | None = None  # CUDA libraries found ahead of 64-bit ones
    can_elevate: bool | None = None
    memory_bytes: int | None = None
    free_disk_bytes: int | None = None
    probe_failures: tuple[ProbeFailure, ...] = ()
