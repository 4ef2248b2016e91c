"""A project's plan for this computer: with what its source has, and what is there already."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from engine.compat.check import placed
from engine.compat.offers import Offers
from engine.compat.project.plan import plan_project
from engine.compat.project.tools import is_from_conda, tool_of
from engine.fetch.package import NotOffered
from engine.fetch.sources import open_source
from engine.host import files
from engine.model.events import Job
from engine.model.machine import Machine
from engine.model.messages import _
from engine.model.plan import Plan, Step
from engine.model.versions import major
from engine.setup.order import Order
from engine.setup.project import build_tools, folders
from engine.setup.project.record import digest, python_in, read_record, records
from engine.setup.project.variables import is_current
from engine.setup.project.work import Work

_FIRST_NVCC_IN_WHEELS = 13


def plan_of_project(order: Order, machine: Machine, job: Job | None, *, here: bool) -> Plan:
    offers = (_offers(order, machine, job, here=here) if job else Offers()) & order.offers
    plan = plan_project(machine, order.workload, cuda=order.cuda, offers=offers, pins=order.pins)
    return _placed(order, machine, plan) if here and plan.feasible else plan


def _offers(order: Order, machine: Machine, job: Job, *, here: bool) -> Offers:
    source, project = open_source(order.choices.source), order.workload.project
    if not (project and project.framework):
        return Offers()
    releases = cache(lambda: source.toolkit_releases(job))

    def has_toolkit(cuda: str) -> bool:
        if source.text == "wheels":
            return major(cuda) >= _FIRST_NVCC_IN_WHEELS
        return source.text.startswith("nvidia") or cuda in releases()

    @cache
    def has_tool(tool: str) -> bool:
        """An offline folder may hold NVIDIA's files in its place."""
        if order.choices.cudnn_file or order.choices.cudnn_into_toolkit:
            return False
        try:
            return bool(build_tools.artifacts_of(tool, machine, source, job))
        except NotOffered:
            root = folders.root_for(order.choices.prefix, order.choices.scope)
            return here and files.is_folder(root / tool)

    offers = Offers(has_toolkit, indexes=source.indexes(project.framework, job), conda=has_tool)
    if offers.indexes and offers.indexes.folder:
        return replace(
            offers, wheels=lambda build, python: source.has_build(build, python, machine.os, job)
        )
    return offers


def _placed(order: Order, machine: Machine, plan: Plan) -> Plan:
    stack, workload = plan.stack, plan.workload
    assert stack.python and stack.framework and workload.project
    build = stack.framework.version, stack.framework.build, stack.python.version
    name = (
        f"{folders.plain_name(workload.project.name)}-{digest(str(workload.directory), build)[:6]}"
    )
    known = (each for each in records(workload.directory) if each.name == name)
    folder = folders.root_for(order.choices.prefix, order.choices.scope) / name
    folder = folder if order.choices.prefix else next(known, folder)
    stack = replace(
        stack, python=replace(stack.python, path=str(python_in(folders.reachable(folder))))
    )
    places: dict[str, Path] = {"libraries": folder}
    if stack.compiler and is_from_conda(stack.compiler, machine):
        places["compiler"] = folder.parent / tool_of(stack.compiler)
        stack = replace(stack, compiler=build_tools.compiler_in(places["compiler"], stack.compiler))
    for component in ("toolkit", "cudnn"):
        if is_from_conda(part := getattr(stack, component), machine):
            places[component] = folder.parent / tool_of(part)
            there = replace(part, path=str(folders.reachable(places[component])))
            stack = replace(stack, **{component: there})
    steps = (replace(step, folder=str(places.get(step.component, ""))) for step in plan.steps)
    plan = replace(plan, stack=stack, steps=tuple(steps))
    work = Work(plan, machine.os)
    return replace(plan, steps=tuple(_kept(s, work) if s.folder else s for s in plan.steps))


def _kept(step: Step, work: Work) -> Step:
    """If its folder already has all that it would bring."""
    folder = Path(step.folder)
    if step.component != "libraries":
        is_there = files.is_folder(folder)
    elif record := read_record(folder):
        is_in_use = next(iter(records(work.directory)), None) == folder  # by `run` and `verify`
        is_there = is_in_use and work.is_done(folder, record) and is_current(work, folder, record)
        step = replace(step, download_bytes=None) if record.wheels else step
    else:
        is_there = False
    if not is_there:
        return step
    now = placed(step.needed, str(folder))
    return Step(step.component, "keep", _("It fits."), now, step.needed, folder=str(folder))
