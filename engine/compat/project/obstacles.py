"""What keeps a project from running although its environment can be made, and what to do."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from engine.compat.project import windows
from engine.compat.project.variants import cupy_of, has_cupy_wheels, is_too_old
from engine.compat.project.wishes import Wish
from engine.facts.packages import kernels, package_builds
from engine.facts.targets import TITLES
from engine.model.machine import Machine
from engine.model.messages import _, joined, paragraph
from engine.model.plan import Departure
from engine.model.project import Need, Project
from engine.model.results import Finding
from engine.model.versions import begins_with, numbers
from engine.problems.catalogue import finding
from engine.project.demands import (
    AUTOCAST,
    BFLOAT16,
    CARD,
    FOLDER,
    FOR_TORCH,
    HEADERS,
    IMPORT,
    OLD_CUPY,
    SCRIPT,
    removed,
)
from engine.project.reading.tree import is_within
from engine.project.reading.versions import agree

NOT_INSTALLED, NOT_COMPILED = "project-package-missing", "project-compile-off"
_NOT_LOADED, _TOO_OLD = "cuda-runtime-library-not-found", "project-needs-newer-card"


def obstacles(project: Project, machine: Machine, version: str) -> Iterator[Finding]:
    """`version` is the framework's."""
    for need in (each for each in gone_from(project, version) if not is_restored(each)):
        text = _("It uses {name}, which works only before {title} {version}.")
        title, gone = TITLES[project.framework], removed()[need.what].gone
        yield _outdated(need, text.format(name=need.what, title=title, version=gone))
    yield from _about_imports(project, machine)
    for need in project.needs:
        least = need.wants.removeprefix(">=")
        if need.what == CARD and is_too_old(machine, least):
            text = _("Its authors ask for compute capability {least} or later.")
            fix = _("Use a newer card. The environment is made all the same, so that you can try.")
            yield _error(_TOO_OLD, need, text.format(least=least), fix)
        elif need.what.startswith(FOLDER):
            text = _("Its build needs the folder {folder}, which setup does not download.")
            message = text.format(folder=need.what.removeprefix(FOLDER))
            yield _error("project-folder-missing", need, message)
        elif need.what.startswith(HEADERS):
            text = _("Its build needs the headers of {name}, which setup does not install.")
            fix = _("Install them, and add their folder to include_dirs in its setup.py.")
            message = text.format(name=need.what.removeprefix(HEADERS))
            yield _error("project-folder-missing", need, message, fix)
    for need, text, fix in (
        windows.lacks(project, version) if machine.os.family == "windows" else ()
    ):
        yield _error("project-needs-linux", need, text, fix)
    yield from _about_cupy(project, machine, version)
    yield from _about_bfloat16(project, machine, version)
    yield from _about_wheels(project, version)
    if scripts := [each for each in project.needs if each.what.startswith(SCRIPT)]:
        files = (each.what.removeprefix(SCRIPT) for each in scripts)
        yield _error("project-script-not-run", scripts[0], not_run(files))


def not_run(scripts: Iterable[str]) -> str:
    text = _("Setup does not run the project's own build scripts: {files}.")
    return text.format(files=joined(_(", "), scripts))


def _about_imports(project: Project, machine: Machine) -> Iterator[Finding]:
    for need in (each for each in project.needs if each.what.startswith(IMPORT)):
        name = need.what.removeprefix(IMPORT)
        row, wants = kernels().get(name), (e.wants for e in project.requirements if e.name == name)
        if not row:
            text = _("It imports {name}, which setup does not install.")
            fix = need.wants and _("Build it in the project's environment, or use a later release.")
            yield _error(NOT_INSTALLED, need, text.format(name=name + need.wants), fix)
        elif is_too_old(machine, row.capability) and agree(next(wants, ""), row.releases):
            text = _("It imports {name}, whose kernels need compute capability {least} or later.")
            yield _error(_TOO_OLD, need, text.format(name=name, least=row.capability))


def _about_cupy(project: Project, machine: Machine, version: str) -> Iterator[Finding]:
    """Its wheels link to the libraries of the CUDA that they are named for, and bring none."""
    build, old = cupy_of(project), next((n for n in project.needs if n.what == OLD_CUPY), None)
    if old and not any(row.name == build and agree(row.releases, "<8") for row in package_builds()):
        if old not in gone_from(project, version):
            yield _outdated(old, _("It uses cupy.util, which the CuPy for this CUDA lacks."))
        return
    tag = build.removeprefix("cupy-cuda")
    cuda = f"{tag[:-1]}.{tag[-1:]}".removesuffix(".x")
    is_shared = project.framework == "tensorflow" and numbers(version) < (2, 14)  # it has a toolkit
    has_toolkit = is_shared or any(begins_with(kit.version, cuda) for kit in machine.toolkits)
    if not build or has_toolkit or has_cupy_wheels(build, machine):
        return
    text = _("{name} needs the CUDA Toolkit {cuda}, which setup does not install for it.")
    text, fix = text.format(name=build, cuda=cuda), _("Install that toolkit, then run setup again.")
    found = finding(_NOT_LOADED, text, component="libraries", level="warning", fix=fix)
    # On Windows and Arm, the framework's own libraries may serve, if it is imported first.
    may_serve = tag.endswith("x") or machine.os.family == "windows"
    is_sure = old or ("cupy" in project.imports and not may_serve)
    yield replace(found, level="error", message=_not_ready(text)) if is_sure else found


def _about_bfloat16(project: Project, machine: Machine, version: str) -> Iterator[Finding]:
    """Before 8.0 it is emulated, which autocast accepts from PyTorch 2.3 on (is_bf16_supported).
    PyTorch tests cuBLAS's batched products from 5.3 on (test_matmul_cuda.py). They fail on an M40
    (MinerU#1508), and failed on a P100 with CUDA 11.3 (pytorch#57773)."""
    needs = [each for each in project.needs if each.what in (AUTOCAST, BFLOAT16)]
    if not (needs and is_too_old(machine, "8.0")):
        return
    refused = [each for each in needs if each.what == AUTOCAST and numbers(version) < (2, 3)]
    fix = _("Use float32 there, which takes more of the card's memory.")
    if refused or is_too_old(machine, "5.3"):
        text = _("It computes in bfloat16, which this PyTorch cannot do on this card.")
        yield _error(_TOO_OLD, (refused or needs)[0], text, fix)
        return
    text = _("It computes in bfloat16, which this card only emulates, slowly.")
    if is_too_old(machine, "7.0"):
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


def is_restored(need: Need) -> bool:
    return removed()[need.what].restored


def restored(project: Project, version: str) -> Iterator[Finding]:
    """No obstacle, but a sign that the code is older than this release."""
    if needs := list(filter(is_restored, gone_from(project, version))):
        text = _("{title} {version} no longer has what these need: {names}.")
        names = joined(_(", "), (f"{each.what} ({each.place})" for each in needs))
        back = _("The environment puts that back, and your files stay as they are.")
        fix = _("Nothing, unless the code stops at another old call.")
        text = text.format(title=TITLES[project.framework], version=version, names=names)
        yield finding("project-outdated", paragraph(text, back), level="warning", fix=fix)


def without_optional(project: Project, version: str) -> tuple[Project, list[Departure]]:
    """Extensions that cannot be built for this release, and that its code does without."""
    gone, departures = gone_from(project, version), []
    for package in (each for each in project.packages if each.is_optional):
        if own := [n for n in gone if is_within(n.file, package.folder) and not is_restored(n)]:
            why = _("It uses {name}, which this PyTorch lacks, and the project can do without it.")
            why = why.format(name=own[0].what)
            departures.append(Departure(package.folder, package.folder, _("nothing"), why))
            project = replace(
                project,
                packages=tuple(each for each in project.packages if each != package),
                needs=tuple(each for each in project.needs if each not in own),
            )
    return project, departures


def _outdated(need: Need, message: str) -> Finding:
    fix = _("Rewrite that code with {instead}.").format(instead=removed()[need.what].instead)
    return _error("project-outdated", need, message, fix)


def _error(problem: str, need: Need, message: str, fix: str = "") -> Finding:
    return finding(problem, _not_ready(_at(need, message)), fix=fix)


def _not_ready(message: str) -> str:
    return paragraph(_("The project is not ready to run."), message)


def _at(need: Need, message: str) -> str:
    text = _("{path}, line {line}: {message}")
    return text.format(path=need.file, line=need.line, message=message)
