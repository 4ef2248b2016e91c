"""The compilers and CUDA libraries that a project can have from conda-forge, as fixed packages."""

from functools import cache
from typing import NamedTuple

from engine.facts.tables import read_table
from engine.model.machine import OperatingSystem
from engine.model.versions import major, numbers

# By CUDA's major version: well inside what every nvcc of that line and its PyTorch accept. Newer
# ones also break old code, which counts on headers that they no longer include by the way.
GCC_FOR_CUDA = {9: "7", 10: "7", 11: "9", 12: "11", 13: "12"}


class ToolPackage(NamedTuple):
    """tools/build_tool_packages.py writes the table."""

    platform: str
    tools: tuple[str, ...]  # "gcc-11", "nvcc-12.1", "cuda-11.8", "cudnn-8.9.7-cuda11"
    path: str  # inside the channel
    bytes: int
    sha256: str


def gcc_for(cuda: str) -> str:
    return GCC_FOR_CUDA.get(major(cuda), GCC_FOR_CUDA[max(GCC_FOR_CUDA)])


def packages_of(tool: str, system: OperatingSystem) -> list[ToolPackage]:
    return [row for row in _table(system) if tool in row.tools]


def nvcc_releases(system: OperatingSystem) -> list[str]:
    tools = {tool for row in _table(system) for tool in row.tools if tool.startswith("nvcc-")}
    return sorted((tool.removeprefix("nvcc-") for tool in tools), key=numbers)


@cache
def _table(system: OperatingSystem) -> list[ToolPackage]:
    platform = f"{system.family}-{'aarch64' if system.is_arm else '64'}"
    return [row for row in read_table("build_tools", ToolPackage) if row.platform == platform]
