"""A project's other packages that depend on the card, or that name a CUDA."""

import re
from dataclasses import replace

from engine.compat.situation import cards_of
from engine.model.machine import Machine
from engine.model.messages import _
from engine.model.plan import Departure
from engine.model.project import Project, Requirement
from engine.model.versions import numbers
from engine.project.reading.versions import agree

# "FlashAttention only supports Ampere GPUs or newer", says its second version.
_FLASH, _AMPERE = "flash-attn", (8, 0)
# Until 2.7.3 it says the same of any card after Hopper (its commit bbb21d65).
_BLACKWELL, _FLASH_FOR_BLACKWELL = (10, 0), (2, 7, 3)
# These use JAX's internals, and set no upper bound on it.
_ON_JAX = {
    "chex", "distrax", "dm-haiku", "equinox", "flax", "optax", "orbax", "orbax-checkpoint",
    "tensorflow-probability",
}  # fmt: skip
# Release 0.(N + 8) of these is for TensorFlow 2.N, which their metadata does not say. The last:
_ON_TENSORFLOW = {"tensorflow-addons": 23, "tensorflow-probability": 25}
KERAS, _WITH_KERAS_3 = "tf.keras", (2, 16)
_ON_NUMPY_2 = (2, 22)  # its metadata admits NumPy 1.26, with which it crashes
# PyPI's names, and the first CUDA that each is for.
_BUILDS = {
    "spconv-cu": {
        "102": (10, 2), "111": (11, 1), "113": (11, 3), "114": (11, 4), "116": (11, 6),
        "117": (11, 7), "118": (11, 8), "120": (12, 0), "121": (12, 1), "124": (12, 4),
        "126": (12, 6),
    },
    "cupy-cuda": {
        "80": (8, 0), "90": (9, 0), "92": (9, 2), "100": (10, 0), "101": (10, 1), "102": (10, 2),
        "110": (11, 0), "111": (11, 1), "11x": (11, 2), "12x": (12, 0), "13x": (13, 0),
    },
}  # fmt: skip
# The releases that PyPI has of each build of CuPy.
_CUPY = {
    "80": ">=4,<8", "90": ">=4,<9", "92": ">=4.2,<10", "100": ">=5.1,<10", "101": ">=5.4,<10",
    "102": ">=7.2,<13", "110": ">=7.8,<13", "111": ">=8.1,<13", "11x": ">=11,<14",
    "12x": ">=11.5", "13x": ">=13.6",
}  # fmt: skip
_PLAIN = {"spconv": "spconv-cu", "cupy": "cupy-cuda"}  # on PyPI, for the CPU and as source


def on_any_card(project: Project) -> Project:
    kept = (
        each
        for each in project.requirements
        if each.name != _FLASH or re.match(r"==[01]\.|<2", each.wants)
    )
    return replace(project, requirements=tuple(kept))


def for_cards(project: Project, machine: Machine) -> tuple[Project, list[Departure]]:
    """Hours of compiling would give code that none of the cards can run."""
    without = on_any_card(project)
    if without != project and not has_card_from(_AMPERE, machine):
        why = _("It is left out, since it runs only on compute capability 8.0 (RTX 30) or later.")
        return without, [Departure(_FLASH, _FLASH, _("nothing"), why)]
    flash = next((e for e in project.requirements if e.name == _FLASH and not e.url), None)
    if not (flash and has_card_from(_BLACKWELL, machine)):
        return project, []
    floors = re.findall(r"[=>~]=([\d.]*\d)", flash.wants)
    if any(numbers(each) >= _FLASH_FOR_BLACKWELL for each in floors):
        return project, []
    floor = ">=" + ".".join(map(str, _FLASH_FOR_BLACKWELL))
    why = _("Its earlier releases refuse this card.")
    asked = flash.wants.removeprefix("==") or _FLASH
    return _changed(project, {_FLASH: floor}), [Departure(_FLASH, asked, floor, why)]


def has_card_from(capability: tuple[int, ...], machine: Machine) -> bool:
    return any(numbers(card.capability) >= capability for card in cards_of(machine))


def for_jax(project: Project, version: str, released: str) -> tuple[Project, list[Departure]]:
    """For a project whose JAX had to be a later one."""
    pinned = [e for e in project.requirements if e.name in _ON_JAX and e.is_capped]
    why = _("It has to be the one that was made for {name}.").format(name=f"JAX {version}")
    chosen = _("the one for {version}").format(version=version)
    project = replace(
        _changed(project, {each.name: "" for each in pinned}),
        constraints=tuple(each for each in project.constraints if each.name not in _ON_JAX),
        date=project.date and max(project.date, released),
    )
    return project, [Departure(e.name, e.wants.removeprefix("=="), chosen, why) for e in pinned]


def for_tensorflow(project: Project, version: str, meant: str) -> tuple[Project, list[Departure]]:
    """`meant` is its authors' release, for which their pins hold."""
    line, departures = numbers(version)[:2], list[Departure]()
    if line < (2, 1):
        return project, []
    why = _("It has to be the one that was made for {name}.").format(name=f"TensorFlow {version}")
    for each in project.requirements:
        is_free = not (each.wants or each.url)
        if each.name in _ON_TENSORFLOW and (is_free or line != numbers(meant)[:2]):
            # tensorflow-probability made none for 2.17.
            own = f"0.{min(line[1] + 8 - (line == (2, 17)), _ON_TENSORFLOW[each.name])}"
            project = _changed(project, {each.name: f"=={own}.*"})
            if each.is_capped and not each.wants.startswith(f"=={own}"):
                departures.append(Departure(each.name, each.wants.removeprefix("=="), own, why))
    if line >= _ON_NUMPY_2:
        needed = (*project.requirements, Requirement("numpy", ">=2"))
        project = replace(project, requirements=needed)
    if numbers(meant) < _WITH_KERAS_3 <= line:
        why = _("The project was written for Keras 2, which TensorFlow no longer brings.")
        departures.append(Departure(KERAS, "Keras 3", "tf-keras", why))
        legacy = Requirement("tf-keras", f"==2.{line[1]}.*")
        project = replace(project, requirements=(*project.requirements, legacy))
    return project, departures


def _changed(project: Project, wants: dict[str, str]) -> Project:
    requirements = (
        replace(each, wants=wants[each.name], bounds="", is_hint=False)
        if each.name in wants
        else each
        for each in project.requirements
    )
    return replace(project, requirements=tuple(requirements))


def for_cuda(project: Project, cuda: str) -> tuple[Project, list[Departure]]:
    """The build for another major version imports, and then fails on the card."""
    requirements, departures, has = [], [], numbers(cuda)[:2]
    for each in project.requirements:
        named = re.fullmatch(r"(spconv-cu|cupy-cuda)(\d+)[\dx]", each.name)
        stem = named[1] if named and (int(named[2]),) != has[:1] else _PLAIN.get(each.name, "")
        builds = _BUILDS[stem] if stem and not each.url else {}
        if not (same := [tag for tag, first in builds.items() if first[:1] == has[:1]]):
            requirements.append(each)
            continue
        tag = ([tag for tag in same if builds[tag] <= has] or same[:1])[-1]
        limits = (each.wants, each.bounds) if stem == "cupy-cuda" else ()
        wants = next((limit for limit in limits if agree(limit, _CUPY[tag])), "")
        swapped = replace(each, name=stem + tag)
        if wants != each.wants:
            swapped = replace(swapped, wants=wants, bounds="", is_hint=False)
        requirements.append(swapped)
        if named or (each.is_capped and wants != each.wants):
            why = _("It has to be built for the framework's CUDA, which is {cuda}.")
            asked, chosen = each.name + ("" if named else each.wants), swapped.name + wants
            departures.append(
                Departure(stem.partition("-")[0], asked, chosen, why.format(cuda=cuda))
            )
    return replace(project, requirements=tuple(requirements)), departures
