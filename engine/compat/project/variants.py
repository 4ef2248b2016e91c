"""A project's other packages that depend on the card, or that name a CUDA."""

import re
from dataclasses import replace

from engine.compat.situation import cards_of
from engine.facts.packages import kernels, package_builds, package_floors
from engine.model.machine import Machine
from engine.model.messages import _
from engine.model.plan import Departure, Framework
from engine.model.project import Project, Requirement
from engine.model.versions import major, numbers, release
from engine.project.demands import FLASH
from engine.project.reading.versions import agree, narrowest

_FLASH = "flash-attn"
# These use JAX's internals, and set no upper bound on it.
_ON_JAX = {
    "chex", "distrax", "dm-haiku", "equinox", "flax", "optax", "orbax", "orbax-checkpoint",
    "tensorflow-probability",
}  # fmt: skip
FROZEN, _THAWED = "flax.linen.Module.init", "2023-07-19"  # google/flax, discussion 3191
# Release 0.(N + 8) of these is for TensorFlow 2.N, which their metadata does not say. The last:
_ON_TENSORFLOW = {"tensorflow-addons": 23, "tensorflow-probability": 25}
KERAS, _WITH_KERAS_3 = "tf.keras", (2, 16)
_ON_NUMPY_2 = (2, 22)  # its metadata admits NumPy 1.26, with which it crashes
# For these builds of CuPy, NVIDIA has the libraries as wheels, whose names end so.
_CUPY_WHEELS = {"cupy-cuda11x": "-cu11", "cupy-cuda12x": "-cu12", "cupy-cuda13x": ""}
_FIRST_WHEELS = "11.7"
_LIBRARIES = ("cublas", "cufft", "curand", "cusolver", "cusparse")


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
    if without != project and is_too_old(machine, kernels()[FLASH].capability):
        why = _("It is left out, since it runs only on compute capability 8.0 (RTX 30) or later.")
        return without, [Departure(_FLASH, _FLASH, _("nothing"), why)]
    return project, []


def with_floors(project: Project, machine: Machine, cuda: str) -> tuple[Project, list[Departure]]:
    """Releases that are older than the card, the framework's CUDA, or their port to Windows."""
    rows = (
        row
        for row in package_floors()
        if row.os in ("", machine.os.family) and numbers(row.cuda) <= numbers(cuda)
        if not is_too_old(machine, row.capability)
    )
    floors = {row.package: row.least for row in sorted(rows, key=lambda row: numbers(row.least))}
    wants, departures = {}, []
    for each in (e for e in project.requirements if e.name in floors and not e.url):
        floor = f">={floors[each.name]}"
        if not agree(each.wants, floor):
            wants[each.name], why = floor, _("Its earlier releases do not work here.")
            departures.append(Departure(each.name, each.wants.removeprefix("=="), floor, why))
        elif agree(each.wants, f"<{floors[each.name]}"):
            wants[each.name] = narrowest(each.wants, floor)
    return _changed(project, wants), departures


def is_too_old(machine: Machine, least: str) -> bool:
    """Whether it has cards, and all are of an earlier compute capability."""
    has_one = any(numbers(card.capability) >= numbers(least) for card in cards_of(machine))
    return bool(machine.gpus) and not has_one


def made_for(pin: Requirement, name: str, version: str, chosen: str = "") -> Departure:
    why = _("It has to be the one that was made for {name}.").format(name=name)
    chosen = chosen or _("the one for {version}").format(version=version)
    return Departure(pin.name, pin.wants.removeprefix("==").removesuffix(".*"), chosen, why)


def for_jax(project: Project, version: str, released: str) -> tuple[Project, list[Departure]]:
    """For a project whose JAX had to be a later one."""
    pinned = [e for e in project.requirements if e.name in _ON_JAX and e.is_capped]
    departures = [made_for(each, f"JAX {version}", version) for each in pinned]
    flax = next((each for each in project.requirements if each.name == "flax"), None)
    if flax and (agree(flax.wants, "<0.7.1") if flax.is_capped else "" < project.date < _THAWED):
        why = _("The project was written for a Flax before 0.7.1, which returned that.")
        departures.append(Departure(FROZEN, "dict", "FrozenDict", why))
    project = replace(
        _changed(project, {each.name: "" for each in pinned}),
        constraints=tuple(each for each in project.constraints if each.name not in _ON_JAX),
        date=project.date and max(project.date, released),
    )
    return project, departures


def for_tensorflow(project: Project, version: str, meant: str) -> tuple[Project, list[Departure]]:
    """`meant` is its authors' release, for which their pins hold."""
    line, departures = numbers(version)[:2], list[Departure]()
    if line < (2, 1):
        return project, []
    for each in project.requirements:
        is_free = not (each.wants or each.url)
        if each.name in _ON_TENSORFLOW and (is_free or line != numbers(meant)[:2]):
            # tensorflow-probability made none for 2.17.
            own = f"0.{min(line[1] + 8 - (line == (2, 17)), _ON_TENSORFLOW[each.name])}"
            project = _changed(project, {each.name: f"=={own}.*"})
            if each.is_capped and not each.wants.startswith(f"=={own}"):
                departures.append(made_for(each, f"TensorFlow {version}", version, own))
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
        named = re.fullmatch(r"(spconv|cupy)-cu(?:da)?(\d+)[\dx]", each.name)
        package = named[1] if named and int(named[2]) != major(cuda) else each.name
        same = [r for r in package_builds() if (r.package, major(r.cuda)) == (package, major(cuda))]
        if each.url or not same:
            requirements.append(each)
            continue
        row = ([row for row in same if numbers(row.cuda) <= has] or same[:1])[-1]
        limits = (each.wants, each.bounds) if row.releases else ()
        wants = next((limit for limit in limits if agree(limit, row.releases)), "")
        swapped = replace(each, name=row.name)
        if wants != each.wants:
            swapped = replace(swapped, wants=wants, bounds="", is_hint=False)
        requirements.append(swapped)
        if named or (each.is_capped and wants != each.wants):
            why = _("It has to be built for the framework's CUDA, which is {cuda}.")
            asked, chosen = each.name + ("" if named else each.wants), swapped.name + wants
            departures.append(Departure(package, asked, chosen, why.format(cuda=cuda)))
    return replace(project, requirements=tuple(requirements)), departures


def cupy_of(project: Project) -> str:
    """The name of its build, once `for_cuda` has chosen that."""
    return next((e.name for e in project.requirements if re.match(r"cupy-cuda\d", e.name)), "")


def has_cupy_wheels(build: str, machine: Machine) -> bool:
    return build in _CUPY_WHEELS and machine.os.family != "windows" and not machine.os.is_arm


def with_cupy_wheels(framework: Framework, build: str) -> Framework:
    """CuPy takes the runtime's headers only from the release that NVRTC is of."""
    cuda, suffix = max(release(framework.cuda), _FIRST_WHEELS, key=numbers), _CUPY_WHEELS[build]
    line = f"=={cuda}.*" if framework.name == "pytorch" else ""
    wheels = [f"nvidia-cuda-{name}{suffix}{line}" for name in ("nvrtc", "runtime")]
    wheels += [f"nvidia-{name}{suffix}" for name in _LIBRARIES]
    return replace(framework, requirements=(*framework.requirements, *wheels))
