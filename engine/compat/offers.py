"""What can be installed. Every list is in order of preference."""

from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING

from engine.facts.tables import Facts, facts
from engine.model.frozen import Frozen
from engine.model.machine import Compiler, Cudnn, OperatingSystem
from engine.model.versions import major, release

if TYPE_CHECKING:  # check has no use for it, and would lose 5 % of its time
    from engine.model.plan import Framework, Indexes

# From this release on, libraries keep their file names and interfaces through a major version.
FIRST_MINOR_COMPATIBLE = 11


class Offers(Frozen):
    """What a source has: of CUDA's releases ("12.9"), cuDNN's builds, and wheels for a Python."""

    toolkit: Callable[[str], bool] = lambda _release: True
    cudnn: Callable[[Cudnn], bool] = lambda _build: True
    wheels: Callable[["Framework", str], bool] = lambda _framework, _python: True
    indexes: "Indexes | None" = None  # None: the usual ones
    conda: Callable[[str], bool] = lambda _tool: True  # for projects, of build_tools.csv

    def __and__(self, other: "Offers") -> "Offers":
        """What both have, at this one's indexes."""
        if other == EVERYTHING:
            return self
        return Offers(
            lambda cuda: self.toolkit(cuda) and other.toolkit(cuda),
            lambda build: self.cudnn(build) and other.cudnn(build),
            lambda build, python: self.wheels(build, python) and other.wheels(build, python),
            self.indexes,
            self.conda,
        )


EVERYTHING = Offers()


def cuda_line(cuda: str) -> str:
    """What one cuDNN download serves: "12" for CUDA 12.4, but "10.1" for CUDA 10.1."""
    return str(major(cuda)) if major(cuda) >= FIRST_MINOR_COMPATIBLE else release(cuda)


def cudnn_builds(cuda: str) -> list[Cudnn]:
    return _cudnn_by_line(facts()).get(cuda_line(cuda), [])


@lru_cache(maxsize=1)
def _cudnn_by_line(known: Facts) -> dict[str, list[Cudnn]]:
    builds = defaultdict(list)
    for row in reversed(known.cudnn):
        earlier = dict(entry.partition("=")[::2] for entry in row.earlier_patches)
        for line in dict.fromkeys(map(cuda_line, row.cuda_versions)):
            builds[line].append(Cudnn(earlier.get(line, row.latest_patch), line))
    return dict(builds)


def compilers(os: OperatingSystem) -> list[Compiler]:
    if os.family == "windows":
        offered = (row for row in reversed(facts().msvc) if row.offered)
        return [Compiler("msvc", row.version, toolset=row.toolset) for row in offered]
    versions = [row.version for row in reversed(facts().gcc)]
    if (row := facts().distribution(os.distribution, os.version)) and row.gcc_default:
        versions = [row.gcc_default, *reversed(row.gcc_packages), *versions]
    return [Compiler("gcc", version) for version in dict.fromkeys(versions)]


def is_packaged(compiler: Compiler, os: OperatingSystem) -> bool:
    """False for a gcc that this Linux release is known not to have."""
    row = facts().distribution(os.distribution, os.version)
    return not row or not row.gcc_packages or compiler.version in row.gcc_packages


def newest_driver(family: str, last_branches: list[str]) -> str:
    """The newest driver in the tables that belongs to none of the branches after these."""
    last = min(map(major, filter(None, last_branches)), default=None)
    rows = [row for row in facts().cuda if last is None or major(row.driver_branch) <= last]
    return (rows[-1] if rows else facts().cuda[0]).newest_driver(family)
