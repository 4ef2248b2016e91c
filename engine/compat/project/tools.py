"""A project's compiler and nvcc, and the CUDA libraries that its framework does not bring."""

from dataclasses import replace
from typing import NamedTuple

from engine.compat import steps
from engine.compat.needs import Needs
from engine.compat.offers import Offers
from engine.compat.search import Search, Selection
from engine.compat.situation import Situation
from engine.facts.build_tools import gcc_for, nvcc_releases, packages_of
from engine.facts.tables import facts
from engine.model.machine import Compiler, Cudnn, Machine, Toolkit
from engine.model.messages import _, paragraph
from engine.model.plan import Step
from engine.model.results import Component
from engine.model.versions import major, numbers, release

# TensorFlow's XLA stops without ptxas, which conda-forge's CUDA 11 lacks. Before 2.4 it lets the
# driver compile. The wheel has libdevice too.
PTXAS = {11: ("nvidia-cuda-nvcc-cu11==11.8.89",)}
_ONLY_LIBRARIES = ("nvcc", "headers")


class Tools(NamedTuple):
    compiler: Compiler | None = None
    toolkit: Toolkit | None = None
    steps: tuple[Step, ...] = ()
    cudnn: Cudnn | None = None


def tools_for(
    machine: Machine, framework: Selection, offers: Offers, *, with_nvcc: bool
) -> Tools | None:
    """None where no nvcc of the framework's CUDA can be had. PyTorch refuses another major."""
    cuda, system = framework.cuda or "", machine.os
    gcc = gcc_for(cuda)
    own_gcc = Compiler("gcc", gcc) if packages_of(f"gcc-{gcc}", system) else None
    tools = Tools()
    if own_gcc:
        why = _("The project compiles code of its own.")
        step = _from_conda("compiler", f"g++ {gcc}", own_gcc, why, machine)
        tools = Tools(own_gcc, steps=(step,))
        if not with_nvcc or framework.toolkit.part:
            return tools
        if same := [each for each in nvcc_releases(system) if major(each) == major(cuda)]:
            nvcc = Toolkit(min(same, key=lambda each: _distance(each, cuda)), origin="conda")
            why = _("Its kernels need an nvcc of the framework's own CUDA.")
            step = _from_conda("toolkit", f"nvcc {nvcc.version}", nvcc, why, machine)
            return Tools(own_gcc, nvcc, (*tools.steps, step))
    if not (found := _of_the_system(machine, framework, offers, own_gcc, with_nvcc=with_nvcc)):
        return None
    parts: list[Component] = [] if own_gcc else ["compiler"]
    parts += ["toolkit"] if with_nvcc else []
    return Tools(
        own_gcc or found.compiler.part,
        found.toolkit.part,
        (*tools.steps, *(steps.part_step(machine, found, part) for part in parts)),
    )


def conda_offers(machine: Machine, offers: Offers, *, with_nvcc: bool) -> Offers:
    """Its cuDNN needs no account. Its toolkits are libraries, without nvcc."""

    def has(part: Toolkit | Cudnn) -> bool:
        return bool(packages_of(tool_of(part), machine.os)) and offers.conda(tool_of(part))

    toolkit = offers.toolkit if with_nvcc else lambda cuda: has(_libraries(cuda))
    return replace(offers, toolkit=toolkit, cudnn=has)


def with_libraries(tools: Tools, machine: Machine, found: Selection, *, with_nvcc: bool) -> Tools:
    """`found` is among `conda_offers`."""
    why = _("The framework's wheels do not bring it along.")
    if found.toolkit.new and not with_nvcc:
        toolkit = _libraries(found.cuda or "")
        step = _from_conda("toolkit", f"CUDA {toolkit.version}", toolkit, why, machine)
        tools = tools._replace(toolkit=toolkit, steps=(*tools.steps, step))
    if found.cudnn.new and found.cudnn.part:
        cudnn = replace(found.cudnn.part, origin="conda")
        step = _from_conda("cudnn", f"cuDNN {cudnn.version}", cudnn, why, machine)
        tools = tools._replace(cudnn=cudnn, steps=(*tools.steps, step))
    return tools


def _libraries(cuda: str) -> Toolkit:
    return Toolkit(cuda, origin="conda", missing=_ONLY_LIBRARIES)


def lacks_nvcc(toolkit: Toolkit | None) -> bool:
    return not toolkit or "nvcc" in (toolkit.missing or ())


def tool_of(part: Compiler | Toolkit | Cudnn) -> str:
    """Its name in resources/facts/build_tools.csv, and that of its folder."""
    if isinstance(part, Cudnn):
        return f"cudnn-{part.version}-cuda{part.cuda}"
    if isinstance(part, Toolkit):
        return f"{'cuda' if lacks_nvcc(part) else 'nvcc'}-{part.version}"
    return f"gcc-{part.version}"


def needs_installer(toolkit: Toolkit | None) -> bool:
    """NVIDIA's installer is gigabytes, where its archives are a fraction of that."""
    if not toolkit or toolkit.path or toolkit.origin == "conda":
        return False
    row = facts().cuda_release(release(toolkit.version))
    return not (row and row.archives)


def is_from_conda(part: Compiler | Toolkit | Cudnn | None, machine: Machine) -> bool:
    """Of a project's plan: whether that part is one of resources/facts/build_tools.csv."""
    if isinstance(part, Toolkit | Cudnn):  # the user's own conda environments are surveyed too
        return part.origin == "conda" and part not in (*machine.toolkits, *machine.cudnn)
    return bool(part and packages_of(tool_of(part), machine.os))


def _from_conda(
    component: Component, name: str, part: Compiler | Toolkit | Cudnn, reason: str, machine: Machine
) -> Step:
    where = _("It comes from conda-forge, for projects only: your PATH stays as it is.")
    size = sum(row.bytes for row in packages_of(tool_of(part), machine.os))
    return Step(component, "install", paragraph(reason, where), _("None"), name, size)


def _of_the_system(
    machine: Machine, framework: Selection, offers: Offers, gcc: Compiler | None, *, with_nvcc: bool
) -> Selection | None:
    """The cards are left out: the framework has settled what is compiled for them."""
    cuda, needs = framework.cuda or "", framework.situation.needs
    span, cards = f"{major(cuda)}.0-{major(cuda)}.x", framework.situation.cards
    situation = Situation(
        machine.os, (), Needs(needs.target, needs.title, True, with_nvcc, False, span)
    )
    # PyTorch adds CUDA_HOME/include, and /usr/include must not come before the compiler's own.
    usable = (kit for kit in machine.toolkits if kit.nvcc and not (gcc and kit.path == "/usr"))
    view = replace(
        machine,
        driver=framework.driver.part,
        gpus_borrowed=True,  # so that no other driver is tried
        toolkits=tuple(usable),
        compilers=(gcc,) if gcc else machine.compilers,
    )

    def cost(found: Selection) -> tuple[object, ...]:
        kit, nvcc = found.toolkit.part, found.cuda or cuda
        # One from conda or wheels may lack the headers that PyTorch's include.
        is_kept = bool(kit and kit.path and kit.origin in ("system", "gpuready"))
        is_kept &= all(card.is_known_to(nvcc) for card in cards if card.is_known_to(cuda))
        return not is_kept, needs_installer(kit), _distance(nvcc, cuda), found.toolkit.new

    every = Search(view, situation, offers).selections()
    return min((each for each in every if not (gcc and each.compiler.new)), key=cost, default=None)


def _distance(nvcc: str, cuda: str) -> tuple[bool, int]:
    """An older one may not know the card."""
    gap = numbers(release(nvcc))[1] - numbers(release(cuda))[1]
    return gap < 0, abs(gap)
