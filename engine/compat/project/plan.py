"""A project's plan: its framework's own, with the compilers, and with each departure explained."""

from collections.abc import Iterator
from dataclasses import replace

from engine.compat import planner
from engine.compat.architectures import architectures
from engine.compat.conflict import cpu_only
from engine.compat.offers import EVERYTHING, Offers
from engine.compat.project import variants, windows
from engine.compat.project.fits import Fit, Fitting, line_of
from engine.compat.project.obstacles import (
    NOT_COMPILED,
    not_run,
    obstacles,
    restored,
    without_optional,
)
from engine.compat.project.tools import PTXAS, lacks_nvcc
from engine.compat.project.variants import is_too_old
from engine.compat.project.wishes import compiled_elsewhere, python_wish
from engine.compat.wheels import framework_name, pip_line
from engine.facts.packages import kernels
from engine.facts.targets import TARGETS, TITLES
from engine.model.machine import Machine
from engine.model.messages import _, joined, paragraph
from engine.model.pins import NO_PINS, Pins
from engine.model.plan import Departure, Framework, Plan, Step
from engine.model.project import Project, Requirement
from engine.model.results import Finding
from engine.model.versions import begins_with, major, numbers, release
from engine.model.workload import Target, Workload
from engine.problems.catalogue import finding
from engine.project.demands import COMPILE, FLASH, PART


def plan_project(
    machine: Machine,
    workload: Workload,
    *,
    cuda: str | None = None,
    offers: Offers = EVERYTHING,
    pins: Pins = NO_PINS,
) -> Plan:
    project = workload.project
    if not project or not project.framework:
        text = _("{name} neither asks for nor imports PyTorch, TensorFlow or JAX.")
        way = _("If it needs one of them, name that beside the folder, as in --for pytorch.")
        return _refused(workload, text.format(name=project.name if project else ""), way)
    parts = [each.what.removeprefix(PART) for each in project.needs if each.what.startswith(PART)]
    if parts[1:]:
        text = _("{name} holds several projects, each with its own packages: {names}.")
        text = text.format(name=project.name, names=joined(_(", "), parts))
        return _refused(workload, text, _("Choose one of those folders."))
    made = next((p for p in machine.pythons or () if p.path == str(workload.python)), None)
    bare = replace(machine, pythons=())
    if not machine.gpus:
        usual = planner.plan(bare, Workload(Target(project.framework)), cuda=cuda, pins=pins)
        others = (way for way in usual.alternatives if way != cpu_only(usual.target))
        return replace(usual, workload=workload, alternatives=tuple(others))
    is_windows = machine.os.family == "windows"
    pin = cuda and ".".join(map(str, numbers(cuda)[:2]))
    project, for_card = variants.for_cards(project, machine)
    if for_card and FLASH in project.imports:
        text = _(
            "The project cannot start without flash-attn, which runs only on compute capability "
            "8.0 (RTX 30) or later."
        )
        way = _("If its code can do without, put that import into a try block.")
        return _refused(workload, text, way)
    project, of_unix = windows.without_unix(project) if is_windows else (project, [])
    fitting = Fitting(bare, project, pin, offers, pins, made)
    if not (fit := fitting.best()):
        return replace(_impossible(fitting), workload=workload)
    plan = _planned(fitting, fit)
    stack, framework = plan.stack, plan.stack.framework
    assert framework
    project, beside = _beside(framework, fitting, fit)
    # An old TensorFlow's toolkit serves CuPy too.
    if variants.has_cupy_wheels(cupy := variants.cupy_of(project), machine) and not stack.cudnn:
        stack = replace(stack, framework=variants.with_cupy_wheels(framework, cupy))
    after = replace(machine, toolkits=tuple(filter(None, (stack.toolkit, *machine.toolkits))))
    return replace(
        plan,
        workload=replace(workload, project=project),
        stack=stack,
        warnings=(*plan.warnings, *_about_the_code(project, after, fit.version)),
        departures=(*_departures(fitting, fit, framework), *for_card, *of_unix, *beside),
    )


def _beside(framework: Framework, fitting: Fitting, fit: Fit) -> tuple[Project, list[Departure]]:
    """The project with the other packages that go with this build."""
    machine, moved = fitting.machine, list[Departure]()
    project, swapped = variants.for_cuda(fitting.project, fit.selection.cuda or "")
    project, raised = variants.with_floors(project, machine, framework.cuda)
    project, unbuilt = without_optional(project, fit.version)
    if framework.name == "jax" and _is_later_than_meant(fitting, framework):
        project, moved = variants.for_jax(project, framework.version, framework.released)
    elif framework.name == "tensorflow":
        project, moved = variants.for_tensorflow(project, framework.version, _meant(fitting))
    elif machine.os.family == "windows":
        project, moved = windows.with_triton(project, framework.version)
    if framework.name != "tensorflow":
        project = replace(project, written_for=release(_meant(fitting)))
    return project, [*swapped, *raised, *unbuilt, *moved]


def _refused(workload: Workload, why: str, way: str) -> Plan:
    return Plan(workload, False, conflict=(why,), alternatives=(way,))


def _meant(fitting: Fitting) -> str:
    """The authors' release, also where --for or a lock file, which have no line, overrule it."""
    project, module = fitting.project, TARGETS[fitting.project.framework].module
    if not (by := next((n for n in project.needs if n.what == module and not n.line), None)):
        return fitting.intended
    own = (n for n in project.needs if n.what == by.what and n.overruled_by in ("", by.file))
    wants = next((n.wants for n in own if n.line and n.wants), "")
    theirs = replace(project, requirements=(Requirement(by.what, wants),))
    return replace(fitting, project=theirs).intended


def _is_later_than_meant(fitting: Fitting, framework: Framework) -> bool:
    if fitting.wish.admits(framework.version):
        return "" < fitting.project.date < framework.released
    return numbers(framework.version) > numbers(fitting.wish.named[0])


def _of_framework(fitting: Fitting, version: str, cuda: str | None, offers: Offers) -> Plan:
    workload = Workload(Target(fitting.project.framework, version))
    return planner.plan(fitting.machine, workload, cuda=cuda, offers=offers, pins=fitting.pins)


def _planned(fitting: Fitting, fit: Fit) -> Plan:
    found, tools = fit.selection, fit.tools
    row = found.situation.needs.framework
    assert row
    offers = replace(
        fitting.question(fit.version).offers,
        wheels=lambda build, python: (build.build, python) == (row.build, fit.python),
    )
    plan = _of_framework(fitting, fit.version, found.cuda, offers)
    stack = plan.stack
    assert stack.framework and stack.python
    if tools.toolkit and lacks_nvcc(tools.toolkit):
        wheels = (*stack.framework.requirements, *PTXAS.get(major(tools.toolkit.version), ()))
        stack = replace(stack, framework=replace(stack.framework, requirements=wheels))
    toolkit, cudnn = tools.toolkit or stack.toolkit, tools.cudnn or stack.cudnn
    stack = replace(stack, compiler=tools.compiler, toolkit=toolkit, cudnn=cudnn)
    if tools.compiler and stack.toolkit:  # the framework must know the card's number too
        known_to_both = min(row.cuda, release(stack.toolkit.version), key=numbers)
        code = architectures(found.situation, known_to_both, found.driver.part)
        stack = replace(stack, architectures=code)
    own = {step.component: step for step in tools.steps}
    why = _("Nothing outside the project's own environment is changed.")
    own["environment"] = Step("environment", "keep", why)
    own["libraries"] = _python_step(fitting, fit, plan)
    return replace(plan, stack=stack, steps=tuple(own.get(s.component, s) for s in plan.steps))


def _python_step(fitting: Fitting, fit: Fit, plan: Plan) -> Step:
    project, framework = fitting.project, plan.stack.framework
    assert framework
    needed = _("Python {python} with {framework}, for {name}").format(
        python=fit.python, framework=framework_name(framework), name=project.name
    )
    why = [_("The project gets an environment of its own, outside its folder.")]
    if fitting.wish.admits(fit.version) and line_of(fit.version) != line_of(fitting.intended):
        why.append(_why_not_intended(fitting, fit))
    if framework.name == "pytorch" and numbers(release(fit.version)) > numbers(_meant(fitting)):
        text = _("What PyTorch has removed since {version} is put back, where that is possible.")
        why.append(text.format(version=release(_meant(fitting))))
    if project.date:
        text = _("What it leaves unpinned is chosen as of its own time, {date}, where that fits.")
        why.append(text.format(date=project.date))
    if built := [*project.extensions, *compiled_elsewhere(project)]:
        names = joined(_(", "), (project.name if n == "." else n for n in dict.fromkeys(built)))
        why.append(_("These are compiled for this card: {names}.").format(names=names))
    text = _("The framework alone, with pip: {command}")
    why.append(text.format(command=pip_line(framework, plan.indexes)))
    return replace(plan.steps[-1], why=paragraph(*why), now=_("None"), needed=needed)


def _departures(fitting: Fitting, fit: Fit, framework: Framework) -> Iterator[Departure]:
    project, wish = fitting.project, fitting.wish
    row, name = TARGETS[framework.name], framework_name(framework)
    if not wish.admits(fit.version):
        yield Departure(row.module, str(wish), fit.version, _why_not_intended(fitting, fit))
        for each in project.requirements:
            if each.name in row.companions and each.is_capped:
                yield variants.made_for(each, name, fit.version)
    if not (python := python_wish(project)).admits_line(fit.python):
        why = _("{name} cannot be had for that Python here; {python} is the nearest.")
        yield Departure("python", str(python), fit.python, why.format(name=name, python=fit.python))
    depth = 2 if row.tagged else 1  # the others' wheels take any release of one CUDA
    if project.cuda and not begins_with(framework.cuda, ".".join(project.cuda.split(".")[:depth])):
        gets = fit.selection.cuda if fit.selection.toolkit.part else None
        why = _("{title} has no build for CUDA {cuda} that fits here.")
        why = why.format(title=f"{row.title} {framework.version}", cuda=project.cuda)
        yield Departure("cuda", project.cuda, gets or framework.cuda, why)


def _why_not_intended(fitting: Fitting, fit: Fit) -> str:
    nearest, indexes = _("{version} is the nearest release that fits."), fitting.offers.indexes
    if indexes and (indexes.folder or not indexes.pytorch):
        nearest = _("Of the releases that this source has, {version} is the nearest that fits.")
    why = _("I know of no such release.")
    if fitting.wish.admits(fitting.intended) or fit.version != fitting.intended:
        why = _obstacle(fitting, fitting.intended)
    return paragraph(why, nearest.format(version=fit.version))


def _obstacle(fitting: Fitting, version: str) -> str:
    title = f"{TITLES[fitting.project.framework]} {version}"
    if fitting.is_unknown(version):
        return _("I know of no build of {title} that can be installed.").format(title=title)
    offers = fitting.question(version).offers
    if not (plan := _of_framework(fitting, version, fitting.cuda, offers)).feasible:
        if _of_framework(fitting, version, fitting.cuda, EVERYTHING).feasible:
            text = _("The chosen source has no build of {title} that runs on this card.")
            return text.format(title=title)
        return paragraph(*plan.conflict)
    if windows.lacks_gloo(fitting.project, fitting.machine, version):
        return windows.no_gloo(version)
    fits = list(fitting.fits_of(version))
    if not fits:
        text = _("{title} compiles only with nvcc {major}, which cannot be had from this source.")
        cuda = plan.stack.framework.cuda if plan.stack.framework else ""
        return text.format(title=title, major=major(cuda))
    if all(each.selection.driver.new for each in fits):
        return _("{title} would need another driver.").format(title=title)
    if not any(python_wish(fitting.project).admits_line(each.python) for each in fits):
        return _("{title} does not exist for the project's Python.").format(title=title)
    if all(each.selection.target.objections for each in fits):
        return fits[0].selection.target.objections[0].message
    if fitting.made:
        return _("The environment that is there is kept.")
    return _("The nvcc for {title} would need an administrator.").format(title=title)


def _about_the_code(project: Project, machine: Machine, version: str) -> Iterator[Finding]:
    yield from (errors := list(obstacles(project, machine, version)))
    yield from restored(project, version)
    yield from windows.with_gloo(project, machine, version)
    said = {each.problem for each in errors}
    scripts = [each for each in project.own_builds if not each.endswith(".py")]
    if scripts and "project-script-not-run" not in said:
        yield finding("project-script-not-run", not_run(scripts), level="warning")
    if is_old := is_too_old(machine, kernels()["triton"].capability):
        names = {each.name for each in project.requirements} | {e.name for e in project.packages}
        if "mamba-ssm" in names and "project-needs-newer-card" not in said:
            text = _("The project has Triton kernels, which need compute capability 7.0 or later.")
            yield finding("gpu-too-old-for-feature", text, level="warning")
    uses_compile = any(each.what == COMPILE for each in project.needs)
    if uses_compile and (is_old or machine.os.family == "windows"):
        yield finding(NOT_COMPILED, level="warning")
    if project.framework == "pytorch":
        yield from _changed_meanings(numbers(project.written_for), numbers(version))


def _changed_meanings(meant: tuple[int, ...], planned: tuple[int, ...]) -> Iterator[Finding]:
    """By PyTorch's release notes. Putting these back could change a result, or be unsafe."""
    if meant < (1, 6) <= planned:
        text = _(
            "The project is older than PyTorch 1.6. Since then, dividing two tensors of integers "
            "no longer gives an integer."
        )
        fix = _("Where the code computes an index that way, write // in place of /.")
        yield finding("framework-other-version", text, level="warning", fix=fix)
    if meant < (2, 6) <= planned:
        text = _(
            "The project is older than PyTorch 2.6, from which on torch.load refuses a checkpoint "
            "that holds more than tensors."
        )
        fix = _("If it refuses a file that you trust, add weights_only=False to that call.")
        yield finding("framework-other-version", text, level="warning", fix=fix)


def _impossible(fitting: Fitting) -> Plan:
    project, version = fitting.project, fitting.intended
    plan = _of_framework(fitting, version, fitting.cuda, fitting.offers)
    other = _("Download from another source, such as NVIDIA's and PyTorch's own servers.")
    if plan.feasible or _of_framework(fitting, version, fitting.cuda, EVERYTHING).feasible:
        return _refused(plan.workload, _obstacle(fitting, version), other)
    if project.framework == "tensorflow" and major(version) < 2:
        why = _("Code for TensorFlow 1 does not run on TensorFlow 2 unless it is rewritten.")
        ways = tuple(way for way in plan.alternatives if "tensorflow==2" not in way)
        return replace(plan, conflict=(*plan.conflict, why), alternatives=ways)
    return plan
