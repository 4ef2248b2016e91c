"""What `check` says of a project: that of the framework in its environment."""

from dataclasses import replace

from engine.compat.audit import installed_target
from engine.compat.check import check
from engine.compat.project.obstacles import obstacles, restored
from engine.compat.project.windows import with_gloo
from engine.host.processes import command_line
from engine.model.machine import Machine
from engine.model.messages import _
from engine.model.project import Project, Requirement
from engine.model.results import Finding
from engine.model.workload import Target, Workload
from engine.problems.catalogue import finding

_OF_THE_ENVIRONMENT = ("compiler", "toolkit", "cudnn", "environment")


def check_project(machine: Machine, workload: Workload) -> tuple[Finding, ...]:
    project = workload.project or Project("")
    name = project.framework or "pytorch"
    made = tuple(each for each in machine.pythons or () if each.path == str(workload.python))
    framework = Workload(Target(name), workload.python if made else None)
    found = check(replace(machine, pythons=made), framework)
    found = tuple(each for each in found if each.component not in _OF_THE_ENVIRONMENT)
    if made and not workload.is_unfinished:
        installed = installed_target(made[0], name)
        version = ((installed and installed.version) or "").partition("+")[0]
        # The build of CuPy that is there counts, not the one that the project names.
        there = (Requirement(each) for each in made[0].packages if each.startswith("cupy"))
        project = replace(project, requirements=(*there, *project.requirements))
        supplied = (*restored(project, version), *with_gloo(project, machine, version))
        if supplied and not project.written_for:  # by a start-up file that this one lacks
            found = (*found, not_set_up(workload))
        return (*found, *obstacles(project, machine, version))
    return (*(each for each in found if each.component != "libraries"), not_set_up(workload))


def not_set_up(workload: Workload) -> Finding:
    text = _("{folder} has no environment yet for what it now asks for.")
    if workload.is_unfinished:
        text = _("The setup of {folder} did not finish.")
    command = command_line(["gpuready", "setup", "--dir", str(workload.directory)])
    fix = _('"{command}" sets the project up.').format(command=command)
    return finding("framework-missing", text.format(folder=workload.directory), fix=fix)
