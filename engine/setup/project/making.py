"""Brings a project's environment up to its plan. Each part is noted when done, so it can resume."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from engine.compat.project.tools import lacks_nvcc
from engine.compat.project.wishes import COMPILER, NVCC
from engine.fetch.sources import Source
from engine.host import disk
from engine.journal.transaction import Journal
from engine.model.errors import Failure
from engine.model.events import Job
from engine.model.machine import Machine
from engine.model.messages import _, paragraph
from engine.model.project import Need
from engine.setup.project import folders, sources
from engine.setup.project.building import Builder, Tree
from engine.setup.project.installing import Installer
from engine.setup.project.packages import Resolution
from engine.setup.project.record import LOCK, RECORD, Built, Ledger
from engine.setup.project.trees import Trees
from engine.setup.project.variables import install_hook, site_packages, variables_of
from engine.setup.project.work import Work, key_of
from engine.setup.step import LateNeed

_MOST_ROUNDS = 12  # a package that is built may need another, and so on
# The words of setuptools and CMake, for a package that showed no sign of compiling.
_NO_COMPILER = re.compile(
    r"(?:cc|\+\+)'(?: failed: No such file|: No such file)|Visual C\+\+ [\d.]+ or greater is req"
    r"|No CMAKE_C(?:XX)?_COMPILER could be found"
)


class Making:
    def __init__(
        self, work: Work, ledger: Ledger, machine: Machine, source: Source, job: Job
    ) -> None:
        self._work, self._ledger, self._machine = work, ledger, machine
        self._source, self._job = source, job
        self._folder = folders.reachable(ledger.folder)
        self._trees = Trees(ledger, source, job)
        self._failures: dict[str, Failure] = {}

    def run(self, resolution: Resolution | None, journal: Journal) -> None:
        ledger, reviewed = self._ledger, self._stamp()
        ledger.save(is_complete=False)
        # First: these are the likeliest to fail, and small.
        work = self._work = self._trees.fetch_submodules(self._work, journal)
        self._trees.fetch_requirements(work)
        self._trees.copy_project(work)
        installer = Installer(work, ledger, self._source, self._job)
        installer.make_environment(journal)
        resolution = resolution if reviewed == self._stamp() else None
        for _round in range(_MOST_ROUNDS):
            if resolution or self._lacks_packages():
                installer.install(resolution)
                self._failures.clear()  # it may have what they lacked
            resolution, trees = None, self._trees.to_build(work, installer.archives)
            if not self._lacks_packages():
                self._build(trees)
            if not self._lacks_packages():
                break
        else:
            raise Failure(_("The packages that are built from source keep asking for others."))
        installer.remove_unwanted()
        self._compile_first_imports()
        self._finish()

    def _stamp(self) -> str:
        return self._work.requirements_stamp(self._ledger.record)

    def _lacks_packages(self) -> bool:
        return self._stamp() != self._ledger.record.requirements

    def _build(self, trees: list[Tree]) -> None:
        self._activate()
        site = site_packages(self._folder, self._work.python)
        for tree in trees:
            self._attempt(tree.key, tree.compiles, partial(self._builder().install, tree, site))

    def _compile_first_imports(self) -> None:
        self._activate()
        work = self._work
        for each in work.stale(self._ledger.record):
            if each.kind == "load":
                load = partial(self._builder().first_import, each, work.directory, work.stamp(each))
                self._attempt(key_of(each), each.compiles, load)

    def _attempt(self, key: str, compiles: str, build: Callable[[], Built]) -> None:
        """One that fails does not stop the others, so that the user learns of all at once."""
        ledger = self._ledger
        self._require_tools(key, compiles)
        if earlier := ledger.record.built.get(key):
            ledger.save(built={**ledger.record.built, key: replace(earlier, stamp="")})
        try:
            ledger.save(built={**ledger.record.built, key: build()})
        except Failure as failure:
            self._job.raise_if_cancelled()
            if _NO_COMPILER.search(failure.details) and not self._work.plan.stack.compiler:
                raise self._wanting_tools(key, "c++") from failure
            if any(each.is_spare and each.name == key for each in self._work.project.requirements):
                ledger.save(built={**ledger.record.built, key: Built("", failure=str(failure))})
            else:
                self._failures[key] = failure

    def _require_tools(self, key: str, kind: str) -> None:
        stack = self._work.plan.stack
        has_tools = stack.compiler or self._machine.compilers
        has_nvcc = stack.compiler and not lacks_nvcc(stack.toolkit)
        if kind and not (has_nvcc if kind == "cuda" else has_tools):
            raise self._wanting_tools(key, kind)

    def _wanting_tools(self, key: str, kind: str) -> Failure:
        self._ledger.save(compiles=kind)
        message = _("{name} turned out to need a compiler that the plan did not have.")
        name = self._ledger.record.name if key == "." else key
        late = LateNeed(message.format(name=name), fix=_("Start the setup again, for a new plan."))
        need, project = (
            Need(NVCC if kind == "cuda" else COMPILER, "", RECORD, 0),
            self._work.project,
        )
        late.project = replace(project, needs=tuple(dict.fromkeys((*project.needs, need))))
        return late

    def _builder(self) -> Builder:
        ledger = self._ledger
        return Builder(ledger.folder, ledger.record, self._machine.memory_bytes, self._job)

    def _activate(self) -> None:
        variables, paths = variables_of(self._work, self._folder, self._job)
        self._ledger.save(variables=variables, paths=paths)
        install_hook(self._work, self._folder, self._ledger.record, self._trees.mended_folders)

    def _finish(self) -> None:
        work, ledger = self._work, self._ledger
        self._trees.settle(work)
        if self._failures:
            first, *others = self._failures.values()
            first.message = paragraph(first.message, *(each.message for each in others))
            raise first
        disk.write_durably(ledger.folder / LOCK, work.lock_of(ledger.record).content())
        ledger.save(is_complete=True, compiled=sources.compiled_stamp(work.project, work.directory))
