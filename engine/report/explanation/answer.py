"""The one way from a log to what is said about it."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from engine.model.machine import Machine
from engine.model.results import Component
from engine.model.workload import BUILTIN, Target
from engine.problems.catalogue import finding
from engine.problems.diagnosis import Cause, findings
from engine.problems.log import Line, Log
from engine.problems.log_file import read_log
from engine.problems.wrappers import unwrapped

if TYPE_CHECKING:
    from engine.report.explanation.origin import Origin

_EXCERPT = 100_000  # characters

# The planner is slow to load, so only these problems bring it in.
_SYMPTOM = "framework-sees-no-gpu"
_OF_A_LIBRARY = (
    *("cpu-only-build", "no-kernel-image", "driver-too-old", "tensorflow-native-windows"),
    *("framework-missing", "framework-broken", "framework-installed-twice", "companion-mismatch"),
    *("numpy-too-new", "nvidia-wheels-missing", "no-wheel-for-this-python"),
    *("gpu-build-not-on-index", "cuda-runtime-library-not-found", "cudnn-not-found"),
    "toolkit-missing",
)
_OF_A_PART: dict[Component, tuple[str, ...]] = {
    "driver": ("driver-missing", "driver-too-old", "ptx-newer-than-driver"),
    "compiler": (
        *("cl-not-found", "compiler-missing", "windows-sdk-missing"),
        *("host-compiler-too-new", "msvc-stl-needs-newer-cuda", "gcc-too-new"),
    ),
    "toolkit": (
        *("cuda-home-unset", "cuda-runtime-library-not-found", "toolkit-framework-mismatch"),
        *("matlab-nvcc-not-found", "vs-integration-missing"),
    ),
    "cudnn": ("cudnn-not-found", "cudnn-sublibrary-not-found"),
    "environment": ("non-ascii-temp-path",),
}
_PARTS = {problem: part for part, problems in _OF_A_PART.items() for problem in problems}
_FITTED = {_SYMPTOM, *_OF_A_LIBRARY, *_PARTS, "unsupported-gpu-architecture"}


@dataclass(frozen=True)
class Explanation:
    causes: tuple[Cause, ...] = ()  # the root cause first
    guesses: tuple[Cause, ...] = ()  # only where there is no cause
    line: Line | None = None  # the one that matters most; None if nothing seems to have failed
    excerpt: str = ""  # as much of the log as a bundle holds
    is_mixed: bool = False  # part is UTF-16 and part is not, so that only its English was read

    @property
    def target(self) -> Target:
        """The library that the log is about."""
        from engine.problems.evidence import library_in

        return Target(name) if (name := library_in(self.excerpt)) else BUILTIN.target


def explain(
    log: str | Path, machine: Machine | None = None, *, recorded: bool = False
) -> Explanation:
    """`machine` is this computer's survey, or with `recorded` the one that the log is from.

    Without one, this computer is surveyed if that could improve a fix.
    """
    text = read_log(log) if isinstance(log, Path) else log
    read = Log(unwrapped(text))
    found = findings(read)
    causes = [each for each in found if each.confidence != "guess"]
    excerpt = _excerpt(read.text, causes)
    if not causes:
        from engine.problems.key_line import key_line

        return Explanation((), found, key_line(read.text), excerpt, "\0\n\0" in text)
    if any(each.problem in _FITTED for each in causes):
        from engine.report.explanation.origin import Origin

        causes = _fitted(causes, Origin(excerpt, machine, recorded))
    return Explanation(
        tuple(causes), (), Line(causes[0].line_numbers[-1], causes[0].lines[-1]), excerpt
    )


def _fitted(causes: list[Cause], origin: "Origin") -> list[Cause]:
    if causes[0].problem == "driver-missing" and _has_a_driver(causes[0], origin):
        said = finding(_SYMPTOM).message
        causes[0] = replace(causes[0], problem=_SYMPTOM, message=said, confidence="likely")
    if causes[0].problem == _SYMPTOM:
        from engine.report.explanation.symptom import behind

        causes = [*behind(causes[0], origin), *causes[1:]]
    fitted = [_fit(each, origin) for each in causes]
    first = fitted[0]
    return [
        first,
        *(each for each in fitted[1:] if not first.command or each.command != first.command),
    ]


def _has_a_driver(cause: Cause, origin: "Origin") -> bool:
    """CUDA also finds no device where the card is hidden from it, or its library is."""
    machine = origin.machine
    is_about_it = origin.is_proven or cause.confidence != "certain"
    return bool(machine and machine.gpus and machine.driver and is_about_it)


def _fit(cause: Cause, origin: "Origin") -> Cause:
    if cause.problem not in _FITTED or cause.problem == _SYMPTOM:
        return cause
    from engine.report.explanation import library_fixes, part_fixes

    if cause.problem in _OF_A_LIBRARY and (fitted := library_fixes.fit_to_library(cause, origin)):
        return fitted
    if cause.problem == "unsupported-gpu-architecture":
        return part_fixes.fit_to_architecture(cause)
    part = _PARTS.get(cause.problem)
    return part_fixes.fit_to_parts(cause, origin, part) if part else cause


def _excerpt(text: str, causes: list[Cause]) -> str:
    """Whole lines from both ends, and between them those that show the causes."""
    if len(text) <= _EXCERPT:
        return text
    start = text[: _EXCERPT // 4].rpartition("\n")[0]
    end = text[-_EXCERPT // 2 :].partition("\n")[2]
    shown = [line for each in causes for line in each.lines if line not in start + end]
    return "\n".join([start, "[...]", *shown, "[...]", end])
