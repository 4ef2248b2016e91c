"""What a project's needs come to: its framework's releases, its Python, and what it compiles."""

import re
from dataclasses import dataclass
from typing import Literal

from packaging.specifiers import SpecifierSet

from engine.compat.project.variants import on_any_card
from engine.facts.targets import TARGETS, made_for
from engine.model.project import Project
from engine.project.demands import OLD_CUPY

TOOLS = (NVCC, COMPILER) = ("(nvcc)", "(compiler)")  # needs that an earlier setup came upon
# A framework pins these itself, so a project's own pins of them can only get in the way.
_BROUGHT = re.compile(r"nvidia-(cu|nccl|nvjitlink|nvshmem|nvtx)[a-z0-9-]*|(pytorch-)?triton")
_LAST_PATCH = 30


@dataclass(frozen=True)
class Wish:
    wants: str = ""
    bounds: str | None = None  # where `wants` is only what was tested: what the project insists on

    @property
    def firm(self) -> "Wish":
        return self if self.bounds is None else Wish(self.bounds)

    def admits(self, version: str) -> bool:
        return SpecifierSet(self.wants).contains(version, prereleases=True)

    def admits_line(self, line: str) -> bool:
        """Any patch of it: Python 3.7.13 is met by the last 3.7."""
        return any(self.admits(f"{line}.{patch}") for patch in range(_LAST_PATCH))

    @property
    def named(self) -> list[str]:
        return re.findall(r"\d+(?:\.\d+)*", self.wants)

    def __str__(self) -> str:
        return self.wants.removeprefix("==").removesuffix(".*")


def is_of_framework(name: str, framework: str) -> bool:
    """Whether the plan, and not the project, chooses its release."""
    row = TARGETS[framework]
    brought = _BROUGHT.fullmatch(name)
    return bool(brought or name in row.companions or re.fullmatch(row.packages, name))


def framework_wish(project: Project) -> Wish:
    """Without a pin of its own, a pinned companion tells the release."""
    row = TARGETS[project.framework]
    own = [each for each in project.requirements if re.fullmatch(row.packages, each.name)]
    wanted = [(each, each.wants) for each in sorted(own, key=lambda each: len(each.name))]
    wanted += [
        (each, made_for(project.framework, each.name, each.wants)) for each in project.requirements
    ]
    wishes = (Wish(wants, each.bounds if each.is_hint else None) for each, wants in wanted if wants)
    return min(
        wishes, key=lambda w: ("==" not in w.firm.wants, "==" not in w.wants), default=Wish()
    )


def python_wish(project: Project) -> Wish:
    return Wish(project.python, project.python_bounds)


def cuda_wish(project: Project) -> Wish:
    """Only a range, such as "11.1 or later". One release is merely what the authors had."""
    ranges = (n.wants for n in project.needs if n.what == "cuda" and not n.overruled_by)
    for_cupy = ("<11" for each in project.needs if each.what == OLD_CUPY)
    return Wish(",".join((*(each for each in ranges if each.startswith(">")), *for_cupy)))


def compiles(project: Project) -> Literal["", "c++", "cuda"]:
    kinds = {package.compiles for package in project.packages}
    kinds |= {"cuda" if n.what == NVCC else "c++" for n in project.needs if n.what in TOOLS}
    if "cuda" in kinds or project.own_builds or compiled_elsewhere(project):
        return "cuda"
    return "c++" if "c++" in kinds else ""


def asked_for(project: Project) -> tuple[object, ...]:
    """All that decides which framework, Python and compilers it gets, whatever the card."""
    wish = project.framework and framework_wish(project)
    return project.framework, wish, project.python, project.cuda, compiles(on_any_card(project))


def is_pinned(project: Project) -> bool:
    """Whether the user overruled it, with --for or a lock file, whose needs have no line."""
    return any(not need.line and need.what not in TOOLS for need in project.needs)


def compiled_elsewhere(project: Project) -> list[str]:
    """What is taken to compile CUDA code, although its source is not in the folder yet."""
    return [
        *(each.folder for each in project.packages if each.is_presumed),
        *(each.name for each in project.requirements if each.compiles),
    ]
