"""Proves a project's environment: what was built loads and has code for the card, and its imports
resolve."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from engine.compat.situation import Card, cards_of
from engine.facts.targets import TARGETS
from engine.host import files, processes
from engine.model.errors import Failure
from engine.model.events import Job
from engine.model.machine import Machine
from engine.model.messages import _, joined, paragraph
from engine.model.project import Project
from engine.model.results import Finding, Proof
from engine.model.versions import numbers
from engine.problems.catalogue import finding
from engine.problems.key_line import last_exception
from engine.project.reading import names
from engine.setup.project import sources
from engine.setup.project.building import Builder
from engine.setup.project.record import DIFF, RECORD, Built, Record
from engine.toolchain.failures import describe_failure, failed_proof

_NEEDS_A_CARD = re.compile(r"libcuda\.so|nvcuda\.dll|NVIDIA driver|CUDA GPUs|compute capability")
_OF_THE_SYSTEM = re.compile(r"cannot open shared object|library not found|Cannot find \w+ library")
_MOST_FAULTS = 5


def prove_environment(
    project: Project, folder: Path, record: Record, machine: Machine, job: Job, known: str = ""
) -> Iterator[Proof]:
    """A line that the messages in `known` name is not told again."""
    binaries = [path for built in record.built.values() for path in built.binaries]
    order = {
        "action": "imports",
        "framework": TARGETS[record.framework].module,
        "modules": project.imports,
        "binaries": binaries,
        "directory": record.directory,
        "files": project.main_files,
        "standard": sorted(names.standard() - _own_names(project)),
    }
    errors, finished = Builder(folder, record, machine.memory_bytes, job).probe("", order)
    if not finished.ok:
        yield _stopped(finished, project, record)
        return
    for key, built in record.built.items():
        if built.failure:
            why = _("It is left out, since none of the project's code imports it.")
            yield Proof(Finding("libraries", "warning", paragraph(built.failure, why)))
        elif built.cuda or built.binaries:
            name = record.name if key == "." else key
            yield _about_build(name, built, errors, record, machine, job)
    failed = list(_about_imports(errors, project, record, machine))
    yield from failed
    told = {_exception_in(errors[name]) for name in project.imports if errors[name]}
    others = [each for each in errors["(faults)"] if _exception_in(each["error"]) not in told]
    others = [each for each in others if _at((each["file"], each["line"]), "") not in known]
    faults = list(_about_uses(others, record, machine))
    yield from faults
    if not failed and not any(each.finding.level == "error" for each in faults):
        text = _("{name} and the {count} modules that the project imports can be imported.")
        if len(project.imports) < 2:
            text = _("{name} can be imported, and so can all else that the project imports.")
        message = text.format(name=record.title, count=len(project.imports))
        yield Proof(Finding("libraries", "ok", message), finished.transcript)
    for name, reason in record.submodules.items():
        if reason:
            message = paragraph(_("The submodule {name} stays empty.").format(name=name), reason)
            yield Proof(finding("submodule-missing", message, level="warning"))
    if diff := files.text(folder / DIFF):
        message = _("A copy of the source was mended for this build, as {path} shows.")
        yield Proof(Finding("libraries", "ok", message.format(path=folder / DIFF)), diff)


def edited_since(project: Project, directory: Path, folder: Path) -> str:
    """A C++ or CUDA file that is newer than the environment's last build, if any."""
    built = files.modified(folder / RECORD)
    listed = sources.listed(directory) if any(each.compiles for each in project.packages) else ()
    native = filter(sources.NATIVE.search, listed)
    return next((name for name in native if files.modified(directory / name) > built), "")


def _own_names(project: Project) -> set[str]:
    return {part for file in project.main_files for part in file.removesuffix(".py").split("/")}


def _about_imports(
    errors: Mapping[str, str], project: Project, record: Record, machine: Machine
) -> Iterator[Proof]:
    """Each cause once, since one broken package takes others with it."""
    failed: dict[str, list[str]] = {}
    for name in filter(errors.get, project.imports):
        failed.setdefault(_exception_in(errors[name]), []).append(name)
    for modules in failed.values():
        place = _import_of(modules[0], project, record)
        yield _not_loaded(joined(_(", "), modules), errors[modules[0]], machine, place)


def _about_uses(faults: list[dict[str, Any]], record: Record, machine: Machine) -> Iterator[Proof]:
    """Each cause once, at its first place. A line in a function may never run, so it only warns."""
    first: dict[str, dict[str, Any]] = {}
    for fault in sorted(faults, key=lambda each: not each["is_sure"]):
        first.setdefault(_exception_in(fault["error"]), fault)
    for line, fault in list(first.items())[:_MOST_FAULTS]:
        where = _at((fault["file"], fault["line"]), _said(line))
        if _is_for_the_card(line, machine):
            yield Proof(Finding("libraries", "unchecked", where), fault["error"])
        elif fault["is_sure"]:
            headline = _("The project is not ready to run.")
            fix = _("Correct that line.") if re.match("(Syntax|Indentation|Tab)Error", line) else ""
            if fault.get("is_annotation"):
                fix = _('Put "from __future__ import annotations" first in that file.')
            if fault.get("is_own"):
                fix = _("That module belongs in the project. Its README may say where to get it.")
            failure = Failure(where, fix=fix, details=fault["error"])
            is_gone = re.search(
                rf"(from|named|module) '{TARGETS[record.framework].module}['.]", line
            )
            problem = "project-outdated" if is_gone else "project-import-fails"
            yield _failed(headline, failure, problem)
        else:
            message = paragraph(where, _("The project stops if it comes to that line."))
            fix = _("If it does, rewrite the line, or pin a release that has that name.")
            found = finding("project-outdated", message, level="warning", fix=fix)
            yield Proof(found, fault["error"])


def _exception_in(traceback: str) -> str:
    """Its last line is often only the end of a long advice."""
    found = last_exception(traceback)
    last = found.text if found else traceback.strip().rpartition("\n")[2]
    return re.sub(r" \([^()]*\.py\)$", "", last)[:300].rstrip(". ")


def _is_for_the_card(error: str, machine: Machine) -> bool:
    return bool((machine.gpus_borrowed or not machine.gpus) and _NEEDS_A_CARD.search(error))


def _said(line: str) -> str:
    return _('{program} said: "{line}".').format(program="python", line=line)


def _at(place: tuple[str, int] | None, message: str) -> str:
    text = _("{path}, line {line}: {message}")
    return text.format(path=place[0], line=place[1], message=message) if place else message


def _import_of(module: str, project: Project, record: Record) -> tuple[str, int] | None:
    """The file and line. PyTorch's `torch.utils.tensorboard` counts for `tensorboard`."""
    name = re.escape(module)
    for start in (rf"from {name}\b|import ([\w. ]+, *)*{name}\b", rf"(from|import) .*\b{name}\b"):
        for file in project.main_files:
            text = files.text(Path(record.directory, file))
            if found := re.search(rf"(?m)^(?:{start})", text):
                return file, text.count("\n", 0, found.start()) + 1
    return None


def _stopped(finished: processes.Finished, project: Project, record: Record) -> Proof:
    """The framework failed, or a module crashed Python."""
    output = finished.output
    last = ["", *re.findall(r"(?m)^gpuready (?:imports (\S+)|has tried the imports)", output)][-1]
    if last:
        headline = _("{name} cannot be imported.").format(name=last)
        output = output.rpartition(f"gpuready imports {last}")[2]
    else:
        text = _("{name} could not be loaded, with what the project imports.")
        headline = text.format(name=record.title)
        output = output.rpartition("gpuready has tried the imports")[2]
    said = describe_failure(replace(finished, output=output))
    if last_exception(output):
        said = _said(_exception_in(output))
    place = _import_of(last or TARGETS[record.framework].module, project, record)
    failure = Failure(_at(place, said), details=replace(finished, output=output).transcript)
    return _failed(headline, failure)


def _not_loaded(
    name: str, error: str, machine: Machine, place: tuple[str, int] | None = None
) -> Proof:
    last = _exception_in(error)
    if _is_for_the_card(last + error.strip().rpartition("\n")[2], machine):
        message = _("{name} can be imported only where the card is.").format(name=name)
        return Proof(Finding("libraries", "unchecked", message), error)
    headline = _("{name} cannot be imported.").format(name=name)
    return _failed(headline, Failure(_at(place, _said(last)), details=error))


def _failed(headline: str, failure: Failure, problem: str = "project-import-fails") -> Proof:
    """No line in requirements.txt brings libGL, PortAudio or the old MuJoCo."""
    proof = failed_proof("libraries", headline, failure, problem)
    if proof.finding.problem == problem and _OF_THE_SYSTEM.search(failure.message):
        fix = _("Install that library from your system's packages or from its makers.")
        return replace(proof, finding=replace(proof.finding, fix=fix))
    return proof


def _about_build(
    name: str, built: Built, errors: Mapping[str, str], record: Record, machine: Machine, job: Job
) -> Proof:
    if not built.binaries and not built.distribution:
        message = _("{name} compiles its kernels when they are first used, so they were not tried.")
        return Proof(Finding("libraries", "unchecked", message.format(name=name)))
    unloaded = [_not_loaded(name, errors[path], machine) for path in built.binaries if errors[path]]
    if broken := next((each for each in unloaded if each.finding.level == "error"), None):
        return broken
    if not built.cuda:
        message = _("{name} is built, and can be imported.").format(name=name)
        return unloaded[0] if unloaded else Proof(Finding("libraries", "ok", message))
    lister = Path(
        record.variables.get("CUDA_HOME", ""), "bin", "cuobjdump" + ".exe" * files.WINDOWS
    )
    if not files.is_program(lister):
        message = _("Without cuobjdump, nothing tells which cards {name} has code for.")
        return Proof(Finding("libraries", "unchecked", message.format(name=name)))
    listings = [_code_in(lister, path, job) for path in built.binaries]
    return _about_code(name, [each for each in listings if each], machine, unloaded)


def _code_in(lister: Path, binary: str, job: Job) -> set[tuple[str, int]]:
    listed = processes.run([lister, "--list-elf", "--list-ptx", binary], timeout=600, job=job)
    found = re.findall(r"\.sm_(\d+)[af]?\.(cubin|ptx)", listed.output)
    return {(kind, int(number)) for number, kind in found}


def _about_code(
    name: str, listings: list[set[tuple[str, int]]], machine: Machine, unloaded: list[Proof]
) -> Proof:
    if not listings:
        message = _("{name} was built without its CUDA code, so it cannot use any GPU.")
        return Proof(finding("extension-without-cuda", message.format(name=name)))
    every = sorted({each for listing in listings for each in listing})
    code = ", ".join(f"{'sm' if kind == 'cubin' else 'compute'}_{number}" for kind, number in every)
    cards = cards_of(machine)
    for card in cards:
        if not all(any(_runs(*each, card) for each in listing) for listing in listings):
            text = _("{name} holds code only for {code}, which {card} cannot run.")
            message = text.format(name=name, code=code, card=card.name)
            return Proof(finding("no-kernel-image", message, component="libraries"))
    values = {"name": name, "code": code, "cards": joined(_(", "), (card.name for card in cards))}
    text = _("{name} holds code for {cards} ({code}).") if cards else _("{name} holds {code}.")
    if unloaded:
        message = paragraph(text.format(**values), unloaded[0].finding.message)
        return Proof(Finding("libraries", "unchecked", message), unloaded[0].transcript)
    message = paragraph(text.format(**values), _("It can be imported."))
    return Proof(Finding("libraries", "ok", message))


def _runs(kind: str, number: int, card: Card) -> bool:
    """Machine code runs within its generation, and PTX on any later card."""
    own = numbers(card.capability)[:2]
    return divmod(number, 10) <= own and (kind == "ptx" or number // 10 == own[0])
