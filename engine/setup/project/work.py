"""What a project's environment should hold, and what of that it still lacks."""

import re
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property
from pathlib import Path, PurePosixPath

from packaging import requirements
from packaging.markers import Marker

from engine.compat.project.obstacles import NOT_COMPILED
from engine.compat.project.variants import FROZEN, KERAS
from engine.compat.project.wishes import asked_for, is_of_framework, is_pinned
from engine.facts.targets import TARGETS
from engine.fetch.credentials import redact
from engine.host import files
from engine.model.machine import OperatingSystem, normal_name
from engine.model.plan import Framework, Plan
from engine.model.project import Package, Project, Requirement, Submodule
from engine.project.reading import names
from engine.setup.project import sources
from engine.setup.project.days import own_day
from engine.setup.project.folders import can_start
from engine.setup.project.lock import Lock, read_lock
from engine.setup.project.mends import Mender
from engine.setup.project.record import WRITTEN_FOR, Record, digest

_FRAMEWORK_KNOWN = timedelta(days=180)


@dataclass(frozen=True)
class Work:
    plan: Plan
    system: OperatingSystem

    @property
    def project(self) -> Project:
        assert self.plan.workload.project
        return self.plan.workload.project

    @property
    def directory(self) -> Path:
        assert self.plan.workload.directory
        return self.plan.workload.directory

    @property
    def python(self) -> str:
        assert self.plan.stack.python
        return self.plan.stack.python.version

    @cached_property
    def framework(self) -> Framework:
        """With those of its companions that the project uses."""
        build = self.plan.stack.framework
        assert build
        has = {normal_name(requirements.Requirement(each).name) for each in build.requirements}
        named = {each.name for each in self.project.requirements} - has
        more = (name for name in TARGETS[build.name].companions if name in named)
        return replace(build, requirements=(*build.requirements, *more))

    @property
    def submodules(self) -> list[Submodule]:
        return [each for each in self.project.submodules if each.is_needed]

    def is_installed(self, submodule: Submodule) -> bool:
        folders = (PurePosixPath(each.folder) for each in self.project.packages)
        return any(folder.is_relative_to(submodule.folder) for folder in folders)

    @cached_property
    def versions(self) -> dict[str, str]:
        """Limits on packages, whoever asks for them: ours of a lock, or the project's own."""
        build, lock = self.framework, self.lock
        if lock:
            same = (lock.version, lock.cuda) == (build.version, build.cuda)
            pins = {name: f"=={version}" for name, version in lock.packages.items()}
            return {n: pin for n, pin in pins.items() if same or not is_of_framework(n, build.name)}
        if any(each.what != "cuda" for each in self.plan.departures):
            return {}  # they were resolved for another framework or Python
        named = {each.name for each in self.project.requirements}
        return {
            each.name: each.wants
            for each in self.project.constraints
            if each.name not in named and not is_of_framework(each.name, build.name)
        }

    @cached_property
    def lock(self) -> Lock | None:
        return read_lock(path) if (path := self.plan.workload.lock) else None

    @property
    def day_of_branches(self) -> date | None:
        """The project's own time, but late enough for others' code to know the framework."""
        if not (
            self.project.date and (day := own_day(self.project.date, self.framework, self.python))
        ):
            return None
        released = self.framework.released
        return max(day, date.fromisoformat(released) + _FRAMEWORK_KNOWN) if released else day

    @cached_property
    def mender(self) -> Mender:
        torch = self.framework.version if self.framework.name == "pytorch" else ""
        return Mender(torch, self.plan.stack.architectures or ())

    @property
    def switches(self) -> dict[str, str]:
        """Variables that turn off what the card cannot run, and bring back what the code needs."""
        return {name: value for name, value in self._switches.items() if value}

    @property
    def _switches(self) -> dict[str, str]:
        meant = self.project.written_for
        said = {e.problem for e in self.plan.warnings} | {e.what for e in self.plan.departures}
        return {
            "TORCHDYNAMO_DISABLE": "1" * (NOT_COMPILED in said),
            "TF_USE_LEGACY_KERAS": "1" * (KERAS in said),
            "FLAX_RETURN_FROZENDICT": "1" * (FROZEN in said),
            WRITTEN_FOR: meant and f"{self.project.framework} {meant}",
        }

    @cached_property
    def files(self) -> list[str]:
        return list(sources.listed(self.directory)) if self.project.packages else []

    def requirements(self, record: Record) -> list[Requirement]:
        """The project's own, then what its builds turned out to need. None is the framework's."""
        own = [each for each in self.project.requirements if self._applies(each)]
        building = (text for each in self.project.packages for text in each.build_requires)
        named = {each.name for each in own}
        more = [
            *(replace(each, wants="") for each in filter(None, map(parsed, building))),
            *filter(None, map(parsed, self._discovered(record))),
            *filter(None, map(parsed, self.lock.needed if self.lock else ())),
        ]
        more = [each for each in more if each.name not in named and not _is_a_strangers(each)]
        every = [*own, *filter(self._applies, dict.fromkeys(more))]
        return [each for each in every if not is_of_framework(each.name, self.framework.name)]

    def requirements_stamp(self, record: Record) -> str:
        commits = self.lock.commits if self.lock else {}
        return digest(
            self.framework.requirements, self.requirements(record), self.versions, commits
        )

    def pruned(self, record: Record) -> Record:
        """Without what was built for a line that is gone, and what only that needed."""
        wanted = {*map(key_of, self.project.packages), *record.archives}
        wanted |= {each.name for each in self.requirements(record) if each.url}
        built = {key: each for key, each in record.built.items() if key in wanted}
        builders = {key: each for key, each in record.builders.items() if key in wanted}
        gone = {*record.unwanted, *(each.distribution for each in record.built.values())}
        gone -= {"", *record.wheels, *(each.distribution for each in built.values())}
        fewer = replace(record, built=built, builders=builders, unwanted=tuple(sorted(gone)))
        return fewer if fewer == record else self.pruned(fewer)

    def lock_of(self, record: Record) -> Lock:
        build = self.framework
        versions = {n: file.split("-")[1].partition("+")[0] for n, file in record.wheels.items()}
        return Lock(
            *(build.name, build.version, build.cuda, self.python),
            packages=versions | record.archives,
            commits=record.fetched,
            needed=tuple(map(redact, self._discovered(record))),
        )

    def stamp(self, package: Package) -> str:
        others = {each.folder for each in self.project.packages if each.kind == "setup"}
        others |= {each.folder for each in self.project.packages if package.kind == "load"}
        total = sources.stamp(self.directory, self.files, package.folder, others - {package.folder})
        compiled = package.compiles or package.is_presumed
        commits = [(each.url, each.commit) for each in self.submodules if compiled]
        return digest(total, package.sources, commits, self.mender)

    def stale(self, record: Record) -> list[Package]:
        return [
            each
            for each in self.project.packages
            if key_of(each) not in record.built
            or record.built[key_of(each)].stamp != self.stamp(each)
            or not all(files.exists(Path(file)) for file in record.built[key_of(each)].binaries)
        ]

    def is_done(self, folder: Path, record: Record) -> bool:
        return (
            record.is_complete
            and can_start(folder)
            and is_made_for(self.project, record)
            and record.architectures == self.mender.architectures
            and all(record.variables.get(name, "") == own for name, own in self._switches.items())
            and record.requirements == self.requirements_stamp(record)
            and record.submodules == {each.folder: "" for each in self.submodules}
            and record.compiled == sources.compiled_stamp(self.project, self.directory)
            and record == self.pruned(record)
            and not self.stale(record)
        )

    def _discovered(self, record: Record) -> list[str]:
        """The requirements that came to light in builds, with those of the extras asked for."""
        found = {text for each in record.builders.values() for text in each}
        found |= {text for each in record.built.values() for text in each.requires}
        for asked in (each for each in self.project.requirements if each.name in record.built):
            for text in record.built[asked.name].requires:
                need = parsed(text)
                if need and need.marker and any(self._applies(need, e) for e in asked.extras):
                    found.add(text.rpartition(";")[0].strip())
        return sorted(found)

    def _applies(self, requirement: Requirement, extra: str = "") -> bool:
        windows = self.system.family == "windows"
        there = {
            "python_version": self.python,
            "python_full_version": f"{self.python}.20",
            "sys_platform": "win32" if windows else "linux",
            "platform_system": self.system.family.title(),
            "os_name": "nt" if windows else "posix",
            "extra": extra,
        }
        return not requirement.marker or Marker(requirement.marker).evaluate(there)


def is_chosen(project: Project, record: Record) -> bool:
    """A release that the user chose, by --for or a lock file, stays until they name another."""
    return record.is_pinned and not is_pinned(project)


def is_made_for(project: Project, record: Record) -> bool:
    return is_chosen(project, record) or record.asked == digest(asked_for(project))


def _is_a_strangers(requirement: Requirement) -> bool:
    """On PyPI, the name of a package that is published elsewhere may be anyone's."""
    name = requirement.name
    return not requirement.url and bool(names.is_elsewhere(name) or names.repository(name))


def key_of(package: Package) -> str:
    return package.folder if package.kind == "setup" else f"{package.file}:{package.line}"


def parsed(text: str) -> Requirement | None:
    try:
        found = requirements.Requirement(text)
    except requirements.InvalidRequirement:
        return None
    wants = re.sub(r"\+[\w.]+", "", str(found.specifier))
    extras, marker = tuple(sorted(found.extras)), str(found.marker or "")
    return Requirement(normal_name(found.name), wants, extras, marker, found.url or "")
