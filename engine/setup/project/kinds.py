"""Each kind of step, as it is for a project: with the same parts, and with no global variable."""

from collections.abc import Iterable
from dataclasses import replace

from engine.fetch.sources import Source
from engine.model.events import Job
from engine.model.plan import Step
from engine.model.results import Component, Proof
from engine.setup.project import build_tools, step
from engine.setup.step import Context, Download, PreparedStep, StepKind


def for_project(usual: StepKind) -> StepKind:
    name = usual.component
    if name == "libraries":
        return replace(usual, prepare=(step.prepare,), prove=step.prove, downloads=step.downloads)
    if name == "environment":
        return StepKind(name, usual.title, (), prove=lambda *_all: ())
    if name == "driver":
        return usual

    def prepare(planned: Step, context: Context, job: Job) -> PreparedStep:
        if build_tools.is_ours(name, context):
            return build_tools.prepare(planned, context, job)
        # It need not get ahead of the system's PATH, nor into Visual Studio.
        machine = replace(context.machine, system_path=None)
        return usual.prepare[0](planned, replace(context, machine=machine), job)

    def prove(component: Component, context: Context, job: Job) -> Iterable[Proof]:
        compiles = context.plan.stack.compiler and name != "cudnn"
        ours = compiles or build_tools.is_ours(name, context)
        if not ours and build_tools.is_ours("toolkit", context):
            return ()  # an installed cuDNN, which no nvcc is there to try
        return (build_tools.prove if ours else usual.prove)(component, context, job)

    def downloads(planned: Step, context: Context, source: Source, job: Job) -> Iterable[Download]:
        ours = build_tools.is_ours(name, context)
        return (build_tools.downloads if ours else usual.downloads)(planned, context, source, job)

    return StepKind(name, usual.title, (prepare,), prove, downloads)
