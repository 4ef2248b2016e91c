"""Asks uv which wheels the planned build needs."""

import contextlib
import json
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename
from packaging.version import Version

from engine.facts.targets import TARGETS
from engine.fetch import credentials
from engine.fetch.listings import best_checksum
from engine.fetch.locations import file_name, local_path
from engine.fetch.package import Artifact, NotOffered
from engine.host.processes import Finished
from engine.model.events import Job, Progress
from engine.model.frozen import Frozen
from engine.model.machine import OperatingSystem
from engine.model.messages import _, paragraph
from engine.model.plan import Framework
from engine.model.versions import numbers, release
from engine.setup.python.repositories import BUILD, Repositories, index_table
from engine.setup.python.source_archives import source_archives, write_wheel
from engine.setup.python.uv import Uv, failure_of, processor

_GLIBCS = (17, 28, *range(31, 41))  # those that uv's --python-platform can name
_LONGEST_QUOTE = 600
_OF_ITS_TIME = timedelta(days=90)
_USUAL_GLIBC = "2.28"


class Wheel(Frozen):
    project: str
    version: Version
    file: Artifact
    day: date | None = None  # of its upload


class Unresolvable(NotOffered):
    """No set of wheels meets the requirements."""


class Resolver:
    """`options` tell uv the Python and the platform. `installed` is a folder of wheels that stand
    for what an environment has, which no index needs to have."""

    def __init__(
        self,
        uv: Uv,
        repositories: Repositories,
        framework: Framework,
        options: Sequence[str | Path],
        job: Job,
    ) -> None:
        self.installed = uv.folder / "installed"
        self.installed.mkdir(exist_ok=True)
        for row in source_archives().values() if framework.name == "tensorflow" else ():
            write_wheel(self.installed, row.project, row.version, row.requires)
        (uv.folder / "indexes.toml").write_text(
            index_table("installed", self.installed.as_uri(), flat=True)
            + repositories.tables(uv.folder, job)
            + "default = true\n",  # the last takes PyPI's place
            encoding="utf-8",
        )
        self._uv, self._repositories, self._framework = uv, repositories, framework
        self._options, self._job = options, job
        self._variables = repositories.variables(uv.folder)

    def resolve(
        self,
        also: Sequence[str] = (),
        constraints: Iterable[str] = (),
        preferred: Mapping[str, Version] | None = None,
        *,
        dates: Sequence[str] | None = None,
        without: Iterable[str] = (),
    ) -> dict[str, Wheel]:
        """`dates` are uv's options, in place of the framework's own time."""
        self._job.emit(Progress(_("Working out which packages are needed"), 0, None))
        folder, requirements = self._uv.folder, [*self._framework.requirements, *also]
        named = map(project_of, requirements)
        built = [name for name in dict.fromkeys(named) if name in built_together(self._framework)]
        limits = [*constraints, *_made_for(self._framework)]
        limits += [each for name in built for each in self._other_builds(name)]
        (folder / "limits.txt").write_text("\n".join(limits), encoding="utf-8")
        (folder / "pyproject.toml").write_text(self._project(requirements, built), "utf-8")
        lock = folder / "pylock.toml"
        lock.write_text(lock_text((name, v, "") for name, v in (preferred or {}).items()), "utf-8")
        (folder / "without.txt").write_text("\n".join(without), encoding="utf-8")
        undated = [f"--exclude-newer-package={name}=false" for name in built]
        for dated in self._dates(built) if dates is None else [(*dates, *undated)]:
            finished = self._compile(
                *("pyproject.toml", "--constraints", "limits.txt", "--excludes", "without.txt"),
                *("--only-binary", ":all:", *dated),
            )
            if "No solution found" not in finished.output:
                break
        if not finished.ok and "No solution found" in finished.output:
            raise _unresolvable(requirements, finished)
        if not finished.ok:
            raise failure_of(finished)
        packages = tomllib.loads(lock.read_text(encoding="utf-8")).get("packages", ())
        wheels = {each["name"]: _wheel(each, folder) for each in packages}
        if self._framework.index and not self._repositories.build_index:
            for wheel in (wheels[name] for name in built if not wheels[name].version.local):
                message = _("The source has {name}, which is not the build {build}.")
                raise Unresolvable(
                    message.format(name=wheel.file.name, build=self._framework.build)
                )
        return wheels

    def source_archive(self, requirement: str, dates: Sequence[str]) -> Wheel | None:
        """Without its dependencies, uv runs none of it."""
        for package in self._alone([requirement], ("--no-binary", ":all:", *dates)):
            file = _artifact(package["sdist"], self._uv.folder)
            return Wheel(package["name"], Version(package["version"]), file)
        return None

    def newest(self, requirements: Iterable[str], *options: str) -> dict[str, Version]:
        """Each by itself, and also as source. Without its dependencies, uv runs none of it."""
        return {
            each["name"]: Version(each["version"]) for each in self._alone(requirements, options)
        }

    def _alone(self, requirements: Iterable[str], options: Sequence[str]) -> list[dict[str, Any]]:
        lock = self._uv.folder / "pylock.toml"
        lock.unlink(missing_ok=True)
        (self._uv.folder / "alone.txt").write_text("\n".join(requirements), encoding="utf-8")
        if not self._compile("alone.txt", "--no-deps", *options).ok:
            return []
        return list(tomllib.loads(lock.read_text(encoding="utf-8")).get("packages", ()))

    def install(self, wheels: Sequence[Wheel], python: Path, cache: Path, job: Job) -> None:
        """Straight from their addresses, through a cache that stays."""
        # Online, uv downloads a cached wheel again unless its server says that it may be kept.
        cached = [each for each in wheels if _is_cached(each, cache)]
        done = self._from_cache(cached, python, cache, job)
        wheels = [each for each in wheels if each not in done]
        if not (finished := self._install(wheels, python, cache, job)).ok:
            raise failure_of(replace(finished, output=finished.output.partition("error: ")[2]))

    def _from_cache(self, wheels: list[Wheel], python: Path, cache: Path, job: Job) -> list[Wheel]:
        """By halves, so that one which uv cannot take from there costs no other's download."""
        if not wheels or self._install(wheels, python, cache, job, "--offline").ok:
            return wheels
        halves = (wheels[: len(wheels) // 2], wheels[len(wheels) // 2 :]) if wheels[1:] else ()
        return [each for half in halves for each in self._from_cache(half, python, cache, job)]

    def _install(
        self, wheels: Sequence[Wheel], python: Path, cache: Path, job: Job, *options: str
    ) -> Finished:
        def row(file: Artifact) -> str:
            hashes = '{} = "{}"'.format(*file.checksum.split(":")) if file.checksum else ""
            return f"wheels = [{{ url = {json.dumps(file.location)}, hashes = {{{hashes}}} }}]"

        text = lock_text((each.project, each.version, row(each.file)) for each in wheels)
        (self._uv.folder / "pylock.toml").write_text(text, encoding="utf-8")
        return self._uv.attempt(
            *("pip", "install", "--requirements", "pylock.toml", "--no-build", "--python", python),
            *("--cache-dir", cache, "--link-mode", "hardlink", "--config-file", "indexes.toml"),
            *options,
            job=job,
            variables=self._variables,
            quiet=False,
        )

    def _compile(self, *arguments: str) -> Finished:
        return self._uv.attempt(
            *("pip", "compile", *arguments, "--output-file", "pylock.toml"),
            *("--index-strategy", "unsafe-best-match", *self._options),  # as pip chooses
            *("--config-file", "indexes.toml"),
            job=self._job,
            variables=self._variables,
        )

    def _dates(self, built: Sequence[str]) -> Iterator[Sequence[str]]:
        """uv's options: first for the packages of the release's own time, then for any. A mirror
        may tell no dates, and some packages got their first wheel years later."""
        if self._framework.released:
            last = date.fromisoformat(self._framework.released) + _OF_ITS_TIME
            exempt = (f"--exclude-newer-package={name}=false" for name in ("pip", *built))
            yield f"--exclude-newer={last}", *exempt
        yield ()

    def _project(self, requirements: Sequence[str], built: Sequence[str]) -> str:
        text = (
            f'[project]\nname = "plan"\nversion = "0"\ndependencies = {json.dumps(requirements)}\n'
        )
        if own := self._repositories.build_index:  # for these packages, and for no others
            text += "".join(f'[tool.uv.sources.{name}]\nindex = "{BUILD}"\n' for name in built)
            text += index_table(BUILD, own, flat=False, within="tool.uv.") + "explicit = true\n"
        return text

    def _other_builds(self, project: str) -> list[str]:
        """Constraints that rule them out: torch==2.13.0 alone admits 2.13.0+cpu."""
        others = set()
        for wheel in self._repositories.wheels(project, self._job, of_the_build=True):
            with contextlib.suppress(InvalidWheelFilename):
                name, version, _build, _tags = parse_wheel_filename(wheel.name)
                if name == project and version.local not in (None, self._framework.build):
                    others.add(f"{project}!={version}")
        return sorted(others)


def _is_cached(wheel: Wheel, cache: Path) -> bool:
    """A note outlasts its files, which go with the last environment that uses them."""
    notes = cache.glob(f"wheels-*/*/*/{wheel.project}/*.http")
    notes = (note for note in notes if note.with_suffix("").exists())
    return any(wheel.file.location.encode() in note.read_bytes() for note in notes)


def _unresolvable(requirements: Sequence[str], finished: Finished) -> Unresolvable:
    reason, fix = " ".join(finished.output.partition("cause:")[2].split()), ""
    message = _("The source has no set of wheels for {packages} that fits this Python.")
    said = _('{program} said: "{line}".').format(program="uv", line=reason[:_LONGEST_QUOTE])
    if source_only := re.search(r"(\S+==\S+) has no usable wheels", reason):
        said = _("It needs {package}, which exists only as source code.")
        said = said.format(package=source_only[1])
        fix = _("Setup builds no package. Choose a newer release, or install this one with pip.")
    packages = " ".join(requirements)
    failure = Unresolvable(paragraph(message.format(packages=packages), said), fix=fix)
    failure.details = finished.transcript
    return failure


def _made_for(framework: Framework) -> Iterator[str]:
    """Constraints on its companions. torchaudio 2.11.0 and the first torchvisions name no release
    of torch, and so would pass beside any."""
    first, second = numbers(release(framework.version))
    for name, lines in TARGETS[framework.name].companion_lines.items():
        for line in lines:
            start, made_for = numbers(line.first), numbers(line.made_for)
            own = (start[0], start[1] + second - made_for[1])
            if first == made_for[0] and start[:2] <= own <= numbers(line.last)[:2]:
                yield f"{name}=={own[0]}.{own[1]}.*"
                break
        else:
            yield f"{name}>={lines[-1].last}"


def project_of(requirement: str) -> str:
    return canonicalize_name(Requirement(requirement).name)


def main_project(framework: Framework) -> str:
    return project_of(framework.requirements[0])


def built_together(framework: Framework) -> tuple[str, ...]:
    return main_project(framework), *TARGETS[framework.name].companions


def platform_of(system: OperatingSystem) -> str:
    if system.family == "windows":
        return f"{processor(system)}-pc-windows-msvc"
    has = numbers(system.glibc or _USUAL_GLIBC)
    glibc = max((minor for minor in _GLIBCS if (2, minor) <= has), default=_GLIBCS[0])
    return f"{processor(system)}-manylinux_2_{glibc}"


def lock_text(packages: Iterable[tuple[str, Version, str]]) -> str:
    """A pylock.toml (PEP 751), from each package's name, version and any further lines."""
    rows = "".join(
        f'[[packages]]\nname = "{name}"\nversion = "{version}"\n{more}\n'
        for name, version, more in packages
    )
    return 'lock-version = "1.0"\ncreated-by = "gpuready"\n' + (rows or "packages = []")


def _wheel(package: Mapping[str, Any], folder: Path) -> Wheel:
    """uv lists every wheel of the release that would run."""
    files = (_artifact(row, folder) for row in package["wheels"])
    days = (row["upload-time"].date() for row in package["wheels"] if "upload-time" in row)
    file = max(files, key=_specificity)
    return Wheel(package["name"], Version(package["version"]), file, min(days, default=None))


def _artifact(row: Mapping[str, Any], folder: Path) -> Artifact:
    url = row.get("url") or (folder / row["path"]).resolve().as_uri()
    url = url if local_path(url) else credentials.adopt(url)
    return Artifact(url, file_name(url), row.get("size"), best_checksum(row.get("hashes", {})))


def _specificity(wheel: Artifact) -> tuple[bool, bool, tuple[int, ...]]:
    abi, platform = wheel.name.removesuffix(".whl").split("-")[-2:]
    glibcs = map(numbers, re.findall(r"manylinux_(\d+_\d+)", platform))
    return platform != "any", abi.startswith("cp"), min(glibcs, default=())
