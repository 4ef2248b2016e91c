"""What changes on Windows for a project that was written on Linux."""

from collections.abc import Iterator
from dataclasses import replace

from engine.model.machine import Machine
from engine.model.messages import _
from engine.model.plan import Departure
from engine.model.project import Need, Project, Requirement
from engine.model.results import Finding
from engine.model.versions import numbers
from engine.problems.catalogue import finding
from engine.project.demands import IMPORT, LONG, NCCL, UNIX
from engine.project.reading import names

_TRITON = "triton"
_FIRST_GLOO = (1, 8)  # by torch.distributed's documentation
# The Triton of each PyTorch from this one on, by torch's metadata. triton-windows begins at 3.1.
_TRITON_FROM = {
    (2, 4): "3.1", (2, 6): "3.2", (2, 7): "3.3", (2, 8): "3.4", (2, 9): "3.5", (2, 10): "3.6",
    (2, 12): "3.7", (2, 14): "3.8",
}  # fmt: skip


def without_unix(project: Project) -> tuple[Project, list[Departure]]:
    """Their builds would fail, and take the whole setup with them."""
    lacking = set(map(names.provider, names.of_unix()))
    lacking |= set() if "deepspeed" in project.imports else {"deepspeed"}
    gone = [each.name for each in project.requirements if each.name in lacking and not each.marker]
    kept = tuple(each for each in project.requirements if each.name not in gone)
    why = _("It is left out, since it is made for Linux.")
    return replace(project, requirements=kept), [Departure(n, n, _("nothing"), why) for n in gone]


def with_triton(project: Project, version: str) -> tuple[Project, list[Departure]]:
    """PyTorch brings Triton only on Linux. Its makers publish the port under another name."""
    if not (_uses_of_triton(project) and (line := _triton_for(project, version))):
        return project, []
    port = Requirement("triton-windows", f"=={line}.*", is_guess=True)
    why = _("That is its build for Windows.")
    changed = replace(project, requirements=(*project.requirements, port))
    return changed, [Departure(_TRITON, _TRITON, port.name, why)]


def lacks(project: Project, version: str) -> Iterator[tuple[Need, str, str]]:
    """Each with what is wrong, and the way out that is particular to it."""
    for need in project.needs:
        if need.what.startswith(UNIX):
            text = _("It imports {name}, which Windows does not have.")
            yield need, text.format(name=need.what.removeprefix(UNIX)), ""
        elif need.what == NCCL and not _has_gloo(version):
            fix = _("Ask for torch=={version} in its requirements.")
            nearest = "1.8.1" if numbers(version) < _FIRST_GLOO else "2.7.1"
            yield need, no_gloo(version), fix.format(version=nearest)
        elif need.what == LONG:
            text = _("It reads a tensor as long, which has 32 bits on Windows and will not link.")
            yield need, text, _("Write int64_t in place of long in that extension.")
    for need in () if _triton_for(project, version) else _uses_of_triton(project)[:1]:
        text = _("It imports Triton, which exists for Windows only from PyTorch 2.4 on.")
        yield need, text, _("Ask for torch==2.4.1 or a later one in its requirements.")


def lacks_gloo(project: Project, machine: Machine, version: str) -> bool:
    return bool(_starts_of_nccl(project, machine)) and not _has_gloo(version)


def no_gloo(version: str) -> str:
    text = _("The project starts NCCL. PyTorch {version} for Windows has neither that nor Gloo.")
    return text.format(version=version)


def with_gloo(project: Project, machine: Machine, version: str) -> Iterator[Finding]:
    """resources/project/gpuready_windows_torch.py makes the change."""
    for need in _starts_of_nccl(project, machine) if _has_gloo(version) else ():
        text = _("{place} starts NCCL, which Windows lacks. The environment uses Gloo instead.")
        fix = _("Nothing, unless Gloo refuses an operation. Then use WSL 2 or Linux.")
        message = text.format(place=need.place)
        yield finding("project-needs-linux", message, level="warning", fix=fix)


def _starts_of_nccl(project: Project, machine: Machine) -> list[Need]:
    return [each for each in project.needs if each.what == NCCL and machine.os.family == "windows"]


def _has_gloo(version: str) -> bool:
    """The wheels of 2.8 to 2.10 answer "unsupported gloo device" (GPT-SoVITS#2626)."""
    return numbers(version) >= _FIRST_GLOO and not (2, 8) <= numbers(version) < (2, 11)


def _uses_of_triton(project: Project) -> list[Need]:
    return [each for each in project.needs if each.what == IMPORT + _TRITON]


def _triton_for(project: Project, version: str) -> str:
    lines = [line for first, line in _TRITON_FROM.items() if first <= numbers(version)]
    return lines[-1] if lines and project.framework == "pytorch" else ""
