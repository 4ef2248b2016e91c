"""A project's compiler, toolkit and cuDNN from conda-forge. None of it reaches the user's PATH."""

import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from engine.compat.project.tools import is_from_conda, lacks_nvcc, tool_of
from engine.facts.build_tools import packages_of
from engine.fetch import vendor
from engine.fetch.conda import install_packages
from engine.fetch.package import Artifact
from engine.fetch.sources import Source, open_source
from engine.host import files, processes
from engine.host.folders import scratch_folder
from engine.journal.transaction import Journal
from engine.model.errors import Failure
from engine.model.events import Job
from engine.model.machine import Compiler, Machine
from engine.model.messages import _
from engine.model.plan import Step
from engine.model.results import Component, Finding, Proof
from engine.setup.project import cuda_libraries, folders
from engine.setup.step import Context, Download, PreparedStep
from engine.toolchain.environment import compiler_environment
from engine.toolchain.failures import describe_failure, failed_proof

_TRIPLE = "x86_64-conda-linux-gnu"
_SAMPLES = {
    "compiler": (
        "sample.cpp",
        "#include <string>\nint length(std::string s) { return s.size(); }\n",
    ),
    "toolkit": ("sample.cu", "#include <string>\n__global__ void twice(float* x) { *x *= 2; }\n"),
}


def compiler_in(folder: Path, gcc: Compiler) -> Compiler:
    return replace(gcc, path=str(folders.reachable(folder) / "bin" / f"{_TRIPLE}-g++"))


def is_ours(component: Component, context: Context) -> bool:
    return is_from_conda(getattr(context.plan.stack, component), context.machine)


def prepare(step: Step, context: Context, job: Job) -> PreparedStep:
    if step.action == "keep":
        return PreparedStep(step.component, stack=context.plan.stack)
    folder, source = Path(step.folder), open_source(context.choices.source)
    download = next(downloads(step, context, source, job))

    def perform(journal: Journal, job: Job) -> None:
        make_root(folder.parent, journal)
        journal.place_folder(folder, lambda staging: fill(download, folder, staging, job))

    change = _("Unpack {name} from conda-forge into {folder}.")
    return PreparedStep(
        step.component,
        (change.format(name=step.needed, folder=folder),),
        perform,
        licences=download.licences,
        download_bytes=download.size,
        stack=context.plan.stack,
    )


def downloads(step: Step, context: Context, source: Source, job: Job) -> Iterator[Download]:
    tool = tool_of(getattr(context.plan.stack, step.component))
    licences = () if step.component == "compiler" else (vendor.licence(step.component),)
    yield Download(step.needed, artifacts_of(tool, context.machine, source, job), licences)


def artifacts_of(tool: str, machine: Machine, source: Source, job: Job) -> tuple[Artifact, ...]:
    source, rows = source.for_pythons(job), packages_of(tool, machine.os)
    return tuple(source.conda_file(row.path, row.sha256, job, row.bytes) for row in rows)


def make_root(root: Path, journal: Journal) -> None:
    journal.make_prefix(root)
    if link := folders.link_to(root):
        journal.work_folder(link.parent)
        folders.make_link(root)


def fill(download: Download, folder: Path, staging: Path, job: Job) -> None:
    install_packages(download.title, download.artifacts, folders.reachable(folder), staging, job)
    # conda keeps these under targets/, and PyTorch looks for them directly in CUDA_HOME.
    for target in files.children(staging / "targets"):
        for name, inside in (("include", "include"), ("lib64", "lib")):
            if not files.exists(staging / name):
                (staging / name).symlink_to(Path("targets", target.name, inside))
    if files.exists(staging / "lib/libdevice.10.bc"):  # where XLA looks for it
        (staging / "nvvm").mkdir()
        (staging / "nvvm/libdevice").symlink_to("../lib")


def prove(component: Component, context: Context, job: Job) -> Iterable[Proof]:
    stack = context.plan.stack
    if component == "compiler" or (component == "toolkit" and not lacks_nvcc(stack.toolkit)):
        return _compiles(component, context, job)
    name = next(step.needed for step in context.plan.steps if step.component == component)
    return cuda_libraries.prove(component, name, stack, job)


def _compiles(component: Component, context: Context, job: Job) -> Iterator[Proof]:
    stack = context.plan.stack
    if not (stack.compiler and stack.compiler.path):
        return
    name, text = _SAMPLES[component]
    command = [stack.compiler.path, "-c", name]
    if component == "toolkit" and stack.toolkit:
        nvcc = stack.toolkit.nvcc or str(Path(stack.toolkit.path, "bin", "nvcc"))
        code = [each.replace("compute", "sm") for each in stack.architectures or ()][:1]
        command = [nvcc, "-ccbin", *command, *(f"-arch={each}" for each in code)]
    program = Path(command[0]).name.removeprefix(f"{_TRIPLE}-")
    with tempfile.TemporaryDirectory(dir=scratch_folder()) as folder:
        Path(folder, name).write_text(text, encoding="ascii")
        variables = compiler_environment(stack.compiler, job)
        finished = processes.run(command, timeout=600, job=job, env=variables, cwd=Path(folder))
    if finished.ok:
        message = _("{program} compiled a sample.").format(program=program)
        yield Proof(Finding(component, "ok", message), finished.transcript)
    else:
        failure = Failure(describe_failure(finished), details=finished.transcript)
        headline = _("{program} could not compile a sample.").format(program=program)
        yield failed_proof(component, headline, failure, "build-failed")
