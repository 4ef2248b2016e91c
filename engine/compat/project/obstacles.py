"""What keeps a project from running although its environment can be made, and what to do."""

from collections.abc import Iterator

from engine.compat.project.variants import has_card_from
from engine.compat.project.wishes import Wish
from engine.facts.targets import TITLES
from engine.model.machine import Machine
from engine.model.messages import _, joined, paragraph
from engine.model.project import Need, Project
from engine.model.results import Finding
from engine.model.versions import numbers
from engine.problems.catalogue import finding
from engine.project.demands import (
    AUTOCAST,
    BFLOAT16,
    CARD,
    FLASH,
    FOLDER,
    FOR_TORCH,
    HEADERS,
    IMPORT,
    OLD_CUPY,
    OLD_SPCONV,
    ON_TRITON,
    SCRIPT,
    removed,
)

NOT_INSTALLED, NOT_COMPILED = "project-package-missing", "project-compile-off"
_FIRST_CARD = {**dict.fromkeys(ON_TRITON, "7.0"), FLASH: "8.0"}


def obstacles(project: Project, machine: Machine, version: str) -> Iterator[Finding]:
    """`version` is the framework's."""
    for need in gone_from(project, version):
        text = _("It uses {name}, which works only before {title} {version}.")
        row, title = removed()[need.what], TITLES[project.framework]
        fix = _("Rewrite that code with {instead}.").format(instead=row.instead)
        message = text.format(name=need.what, title=title, version=row.gone)
        yield _error("project-outdated", need, message, fix)
    yield from _about_imports(project, machine)
    for need in project.needs:
        least = need.wants.removeprefix(">=")
        if need.what == CARD and machine.gpus and not has_card_from(numbers(least), machine):
            text = _("Its authors ask for compute capability {least} or later.")
            fix = _("Use a newer card. The environment is made all the same, so that you can try.")
            yield _error("project-needs-newer-card", need, text.format(least=least), fix)
        elif need.what.startswith(FOLDER):
            text = _("Its build needs the folder {folder}, which setup does not download.")
            yield _error(
                "project-folder-missing", need, text.format(folder=need.what.removeprefix(FOLDER))
            )
        elif need.what.startswith(HEADERS):
            text = _("Its build needs the headers of {name}, which setup does not install.")
            fix = _("Install them, and add their folder to include_dirs in its setup.py.")
            message = text.format(name=need.what.removeprefix(HEADERS))
            yield _error("project-folder-missing", need, message, fix)
    yield from _about_cupy(project, machine, version)
    yield from _about_bfloat16(project, machine, version)
    yield from _about_wheels(project, version)
    if scripts := [each for each in project.needs if each.what.startswith(SCRIPT)]:
        text = _("Setup does not run the project's own build scripts: {files}.")
        files = joined(_(", "), (each.what.removeprefix(SCRIPT) for each in scripts))
        yield _error("project-script-not-run", scripts[0], text.format(files=files))


def _about_imports(project: Project, machine: Machine) -> Iterator[Finding]:
    for need in (each for each in project.needs if each.what.startswith(IMPORT)):
        name = need.what.removeprefix(IMPORT)
        if (need.what, need.wants) == OLD_SPCONV:
            text = _("It needs spconv 1, which is built with Boost. Setup installs neither.")
            fix = _("Build it in the project's environment, or move the project to spconv 2.")
            yield _error(NOT_INSTALLED, need, text, fix)
        elif name not in _FIRST_CARD:
            text = _("It imports {name}, which setup does not install.")
            yield _error(NOT_INSTALLED, need, text.format(name=name))
        elif machine.gpus and not has_card_from(numbers(_FIRST_CARD[name]), machine):
            text = _("It imports {name}, whose kernels need compute capability {least} or later.")
            message = text.format(name=name, least=_FIRST_CARD[name])
            yield _error("project-needs-newer-card", need, message)


def _about_cupy(project: Project, machine: Machine, version: str) -> Iterator[Finding]:
    """CuPy 7 links to a toolkit's libraries, at the latest 11.0's, and setup brings it none."""
    least = (11, 0) if has_card_from((8, 0), machine) else ()
    has_toolkit = any(least <= numbers(kit.version)[:2] <= (11, 0) for kit in machine.toolkits)
    for need in (each for each in project.needs if each.what == OLD_CUPY):
        if not has_toolkit and need not in gone_from(project, version):
            text = _(
                "It uses cupy.util, which CuPy 8 removed. CuPy 7 needs a CUDA Toolkit up to 11.0, "
                "which setup does not install for it."
            )
            fix = _("Rewrite that code with {instead}.").format(instead=removed()[OLD_CUPY].instead)
            yield _error("project-outdated", need, text, fix)


def _about_bfloat16(project: Project, machine: Machine, version: str) -> Iterator[Finding]:
    """Before 8.0 it is emulated, which autocast accepts from PyTorch 2.3 on (is_bf16_supported).
    PyTorch tests cuBLAS's batched products from 5.3 on (test_matmul_cuda.py). They fail on an M40
    (MinerU#1508), and failed on a P100 with CUDA 11.3 (pytorch#57773)."""
    needs = [each for each in project.needs if each.what in (AUTOCAST, BFLOAT16)]
    if not (needs and machine.gpus) or has_card_from((8, 0), machine):
        return
    refused = [each for each in needs if each.what == AUTOCAST and numbers(version) < (2, 3)]
    fix = _("Use float32 there, which takes more of the card's memory.")
    if refused or not has_card_from((5, 3), machine):
        text = _("It computes in bfloat16, which this PyTorch cannot do on this card.")
        yield _error("project-needs-newer-card", (refused or needs)[0], text, fix)
        return
    text = _("It computes in bfloat16, which this card only emulates, slowly.")
    if not has_card_from((7, 0), machine):
        doubt = _("It may also stop: cuBLAS has refused bfloat16 on some cards of this age.")
        text = paragraph(text, doubt)
    yield finding("gpu-too-old-for-feature", _at(needs[0], text), level="warning", fix=fix)


def _about_wheels(project: Project, version: str) -> Iterator[Finding]:
    """PyTorch's C++ interface changes with each release."""
    for need in (each for each in project.needs if each.what.endswith(FOR_TORCH)):
        if not Wish(need.wants).admits(version):
            text = _("Its wheel of {name} was built for another PyTorch than {version}.")
            fix = _("Give the address of a wheel for this one, or of its source.")
            name = need.what.removesuffix(FOR_TORCH)
            yield _error(NOT_INSTALLED, need, text.format(name=name, version=version), fix)


def gone_from(project: Project, version: str) -> list[Need]:
    used = (each for each in project.needs if each.what in removed())
    return [each for each in used if numbers(version) >= numbers(removed()[each.what].gone)]


def _error(problem: str, need: Need, message: str, fix: str = "") -> Finding:
    return finding(
        problem, paragraph(_("The project is not ready to run."), _at(need, message)), fix=fix
    )


def _at(need: Need, message: str) -> str:
    text = _("{path}, line {line}: {message}")
    return text.format(path=need.file, line=need.line, message=message)
