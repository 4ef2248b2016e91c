"""The CUDA libraries that CuPy's wheels link to, and do not bring."""

import re
from dataclasses import replace

from engine.model.machine import Machine
from engine.model.messages import _, paragraph
from engine.model.plan import Plan
from engine.model.project import Project
from engine.model.versions import major, numbers, release
from engine.problems.catalogue import finding
from engine.project.demands import OLD_CUPY

_SUFFIXES = {"11x": "-cu11", "12x": "-cu12", "13x": ""}
_PROBLEM = "cuda-runtime-library-not-found"
_FIRST_WHEELS = "11.7"
_LIBRARIES = ("cublas", "cufft", "curand", "cusolver", "cusparse")


def with_cupy(plan: Plan, project: Project, machine: Machine) -> Plan:
    """`project` already names the build for the framework's CUDA."""
    builds = (re.fullmatch(r"cupy-cuda(\d+x?)", each.name) for each in project.requirements)
    build, framework = next(filter(None, builds), None), plan.stack.framework
    if not (build and framework) or plan.stack.cudnn:  # an old TensorFlow's toolkit serves both
        return plan
    if build[1] in _SUFFIXES and machine.os.family != "windows" and not machine.os.is_arm:
        # CuPy takes the runtime's headers only from the release that NVRTC is of.
        cuda = max(release(framework.cuda), _FIRST_WHEELS, key=numbers)
        line, suffix = f"=={cuda}.*" if framework.name == "pytorch" else "", _SUFFIXES[build[1]]
        wheels = [f"nvidia-cuda-{name}{suffix}{line}" for name in ("nvrtc", "runtime")]
        wheels += [f"nvidia-{name}{suffix}" for name in _LIBRARIES]
        framework = replace(framework, requirements=(*framework.requirements, *wheels))
        return replace(plan, stack=replace(plan.stack, framework=framework))
    is_any_minor = build[1].endswith("x")
    cuda = str(major(framework.cuda)) if is_any_minor else f"{build[1][:-1]}.{build[1][-1]}"
    kits = filter(None, (plan.stack.toolkit, *machine.toolkits))
    has_toolkit = any(f"{kit.version}.".startswith(f"{cuda}.") for kit in kits)
    if has_toolkit or any(each.what == OLD_CUPY for each in project.needs):
        return plan
    text = _("{name} needs the CUDA Toolkit {cuda}, which setup does not install for it.")
    message = text.format(name=build[0], cuda=cuda)
    fix = _("Install that toolkit, then run setup again.")
    # On Windows and Arm, the framework's own libraries may serve, if it is imported first.
    if is_any_minor or machine.os.family == "windows" or "cupy" not in project.imports:
        found = finding(_PROBLEM, message, component="libraries", level="warning", fix=fix)
    else:
        message = paragraph(_("The project is not ready to run."), message)
        found = finding(_PROBLEM, message, component="libraries", fix=fix)
    return replace(plan, warnings=(*plan.warnings, found))
