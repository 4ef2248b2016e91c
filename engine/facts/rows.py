"""One type for each table in resources/facts. docs/dev/adding-a-release.md explains the columns.

A blank cell means "no limit" or "not known". Versions stay text.
"""

from typing import NamedTuple

from engine.model.versions import numbers


class CudaRelease(NamedTuple):
    version: str
    latest_patch: str
    driver_branch: str
    driver_linux: str = ""
    driver_windows: str = ""
    update_driver_linux: str = ""
    update_driver_windows: str = ""
    compat_driver_linux: str = ""
    compat_driver_windows: str = ""
    installer_has_driver: tuple[str, ...] = ()
    archives: bool = False  # NVIDIA offers it as plain archives, which need no administrator
    sm_min: int = 0
    sm_max: int = 0
    msc_ver_min: int = 0
    msc_ver_max: int = 0
    gcc_min: str = ""
    gcc_max: str = ""
    gcc_trouble_from: str = ""
    clang_min: str = ""
    clang_max: str = ""
    glibc_min: str = ""
    glibc_max: str = ""
    windows_versions: tuple[str, ...] = ()  # only the first, the oldest, counts
    source: str = ""

    def paired_driver(self, family: str) -> str:
        """The oldest driver that has all of this release's features."""
        paired = self.driver_windows if family == "windows" else self.driver_linux
        return paired or self.driver_branch

    def lowest_driver(self, family: str) -> str:
        """The oldest driver that runs it at all, by minor-version compatibility."""
        lowest = self.compat_driver_windows if family == "windows" else self.compat_driver_linux
        return min(filter(None, (lowest, self.paired_driver(family))), key=numbers)

    def newest_driver(self, family: str) -> str:
        newest = self.update_driver_windows if family == "windows" else self.update_driver_linux
        return newest or self.paired_driver(family)


class CudaPatch(NamedTuple):
    """An early patch whose limits are lower than those of its release's last one."""

    version: str
    gcc_max: str
    clang_max: str
    source: str = ""


class CudnnRelease(NamedTuple):
    version: str
    latest_patch: str
    cuda_versions: tuple[str, ...]
    min_cc: str
    earlier_patches: tuple[str, ...] = ()
    windows_dll: str = ""
    linux_soname: str = ""
    cuda13_driver_linux: str = ""
    glibc_min: str = ""
    source: str = ""


class MsvcRelease(NamedTuple):
    msc_ver: int
    visual_studio: str
    toolset: str
    vs_version: tuple[str, ...] = ()
    platform_toolset: str = ""
    cuda_min_stl: str = ""
    offered: bool = False  # a plan may install it
    component: str = ""  # its id in the Visual Studio Installer
    source: str = ""

    @property
    def version(self) -> str:
        """As cl.exe prints it."""
        return f"{self.msc_ver // 100}.{self.msc_ver % 100:02}"


class GccRelease(NamedTuple):
    version: str
    source: str = ""


class Architecture(NamedTuple):
    compute_capability: str
    architecture: str
    first_cuda: str
    chips: tuple[str, ...] = ()
    embedded: bool = False
    builds_as: str = ""
    last_cuda: str = ""
    last_driver_branch: str = ""
    last_laptop_branch: str = ""  # on Windows, where that is an earlier one
    kernel_module: str = ""
    oldest_cudnn: str = ""  # older ones fail on it even through PTX
    first_cudnn: str = ""
    last_cudnn: str = ""  # "none" where there never was one
    source: str = ""


class KnownGpu(NamedTuple):
    name: str
    compute_capability: str
    pci_ids: tuple[str, ...] = ()
    source: str = ""


class PciDevice(NamedTuple):
    pci_id: str
    chip: str
    name: str


class NamePattern(NamedTuple):
    pattern: str
    compute_capability: str


class MatlabRelease(NamedTuple):
    release: str
    cuda: str
    cc_min: str = ""
    cc_max: str = ""
    cc_works: str = ""  # beyond cc_max, but known to work after a slow first start
    forward_compatibility: bool = False  # which has to be switched on
    vs_mex: tuple[str, ...] = ()
    gcc_mex: str = ""
    source: str = ""


class FrameworkBuild(NamedTuple):
    """One build of one release. tools/framework_facts writes the table."""

    framework: str
    version: str
    build: str  # PyTorch's wheel index ("cu126"); for the others, what pip is asked for
    runtime: str  # "bundled", "extra-or-system" or "system"
    cuda: str
    os: tuple[str, ...]
    pypi: tuple[str, ...] = ()  # the systems on which PyPI itself has this very build, for x86-64
    released: str = ""  # the day
    cuda_accepts: str = ""
    cudnn: str = ""
    python_min: str = ""
    python_max: str = ""
    sm_min: str = ""
    sm_max: str = ""
    arm: str = ""  # the span of cards that PyTorch's build for ARM has code for, if there is one
    fails_from: str = ""  # the first card on which its PTX does not load
    glibc_min: str = ""
    numpy_max: str = ""  # "1" for a release that was compiled before NumPy 2
    companions: tuple[str, ...] = ()  # pins of the packages that go with this build
    source: str = ""


class PublishedWheels(NamedTuple):
    """What PyPI has of one release for one platform. tools/framework_facts writes the table."""

    project: str
    version: str  # for JAX's plugin, the release of jax that asks for it
    platform: str  # "linux-x86_64", "linux-aarch64" or "windows-x86_64"
    date: str
    python_min: str
    python_max: str = ""
    bytes: int = 0
    glibc_min: str = ""
    cuda: str = ""  # "none" without CUDA code. Only "12", or blank, where the files say no more
    cudnn: str = ""
    code: tuple[str, ...] = ()  # "sm_86" for machine code, "compute_90" for PTX
    extras: tuple[str, ...] = ()  # those that bring NVIDIA's wheels
    runtime: str = ""  # what it asks of NVIDIA's wheel of the CUDA runtime: "==12.1.105"
    made_for: str = ""  # what a companion asks of torch
    numpy_min: str = ""
    numpy_max: str = ""
    bounds: tuple[str, ...] = ()  # on what it needs, against later releases that break it


class PackageBuild(NamedTuple):
    package: str  # under this name, PyPI has it only for the CPU or as source
    name: str
    cuda: str  # the first that it is for
    releases: str = ""  # those that it has, in pip's words. Blank: no pin is carried over
    source: str = ""


class PackageFloor(NamedTuple):
    """Where all that is filled in holds, releases before `least` do not work."""

    package: str
    least: str
    os: str = ""
    capability: str = ""  # of some card, or later
    cuda: str = ""  # of the framework, or later
    source: str = ""


class Kernels(NamedTuple):
    module: str
    capability: str  # the first that they run on
    releases: str = ""  # those of which that is true, in pip's words
    source: str = ""


class SourceArchive(NamedTuple):
    """A pure-Python package that an old framework needs, and that PyPI has no wheel of."""

    project: str
    version: str
    module: str  # the file or folder inside it that gets installed
    sha256: str
    requires: tuple[str, ...] = ()


class LibraryRelease(NamedTuple):
    """A release or flavour of a library that is compiled on the user's machine."""

    library: str
    version: str
    os: tuple[str, ...]
    aliases: tuple[str, ...] = ()
    cuda: str = ""
    cudnn: str = ""
    cudnn_unpatched: str = ""  # the newest that it builds with, without gpuready's changes
    msc_ver_min: int = 0
    msc_ver_max: int = 0
    gcc_min: str = ""
    matlab_max: str = ""
    source: str = ""


class Installer(NamedTuple):
    cuda: str
    version: str
    os: str
    url: str
    checksum_type: str = ""
    checksum: str = ""
    source: str = ""


class Distribution(NamedTuple):
    distribution: str
    version: str = ""
    glibc: str = ""
    gcc_default: str = ""
    gcc_packages: tuple[str, ...] = ()
    source: str = ""


class CondaPackage(NamedTuple):
    """A file of conda-forge's. tools/python_packages.py writes the table."""

    platform: str
    pythons: tuple[str, ...]  # those that need it there
    path: str  # in the channel
    bytes: int
    sha256: str


class DownloadSize(NamedTuple):
    """The size of one release, which stands for the others of its major version (0 for any)."""

    component: str
    major: int
    cuda_major: int
    os: str
    bytes: int
    source: str = ""
    estimate: bool = False  # it is shown, and decides nothing
