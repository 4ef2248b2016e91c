"""A project's wheels: resolved for its Python, and installed through the cache that all share."""

import contextlib
import re
import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from packaging.utils import parse_wheel_filename

from engine.facts.pythons import fetched_patch
from engine.fetch.package import total_size
from engine.fetch.protection import require_protected
from engine.fetch.sources import Source
from engine.host import files
from engine.model.events import Job, Progress
from engine.model.messages import _, paragraph
from engine.model.project import Project
from engine.setup.project import folders
from engine.setup.project.days import own_day
from engine.setup.project.packages import Packages, Resolution
from engine.setup.project.record import Record
from engine.setup.project.work import Work
from engine.setup.python import any_python
from engine.setup.python.repositories import Repositories
from engine.setup.python.resolver import Resolver, Unresolvable, Wheel, platform_of
from engine.setup.python.uv import Uv, unpacked_uv, uv_wheel
from engine.setup.python.wheel_set import WheelSet
from engine.survey.system import operating_system

_UNPACKED_PER_BYTE = 2


class Wheels:
    def __init__(self, work: Work, source: Source) -> None:
        self._work, self._source = work, source
        self.repositories = Repositories(work.plan.indexes, work.framework.index, source)

    @contextlib.contextmanager
    def uv(self, job: Job) -> Iterator[Uv]:
        with unpacked_uv(uv_wheel(operating_system(), self.repositories, job), job) as uv:
            yield uv

    def resolve(self, record: Record, job: Job, known: Iterable[Wheel] = ()) -> Resolution:
        """It runs no package's code, and so may come before the user agrees."""
        work, system = self._work, self._work.system
        wanted = work.requirements(record)
        provided = [each.name for each in wanted if each.url]
        provided += [each.name for each in work.project.packages if each.name]
        provided += [built.distribution for built in record.built.values() if built.distribution]
        provided = [name for name in provided if name not in record.archives]
        day = None if work.lock else own_day(work.project.date, work.framework, work.python)
        installed = {name: parse_wheel_filename(file)[1] for name, file in record.wheels.items()}
        with self.uv(job) as uv:
            options = (
                *("--python", any_python(uv, work.python, self._source, job)),
                *("--python-version", fetched_patch(work.python, system)),
                *("--python-platform", platform_of(system)),
            )
            resolver = Resolver(uv, self.repositories, work.framework, options, job)
            place = system, work.python
            packages = Packages(resolver, self.repositories, work.framework, place, day, job)
            from_index = [each for each in wanted if each.name not in provided]
            try:
                found = packages.resolve(from_index, provided, work.versions, installed, known)
            except Unresolvable as failure:
                raise _blamed(failure, work.project) from None
        every = WheelSet.of(
            [*found.wheels.values(), *found.archives.values()], self.repositories, job
        )
        for each in every.wheels:
            require_protected(each.file)
        wheels = {each.project: each for each in every.wheels if each.file.name.endswith(".whl")}
        archives = {each.project: each for each in every.wheels if each.project not in wheels}
        return replace(found, wheels=wheels, archives=archives)

    def install(self, wheels: Sequence[Wheel], python: Path, cache: Path, uv: Uv, job: Job) -> None:
        """uv downloads, checks and unpacks them side by side, and skips what `cache` holds."""
        resolver = Resolver(uv, self.repositories, self._work.framework, (), job)
        with _Watch(wheels, cache, job) as watch:
            resolver.install(wheels, python, cache, job.also(watch.hear))


def _blamed(failure: Unresolvable, project: Project) -> Unresolvable:
    """On the lines of the project that uv's reasons name."""
    reason = " ".join(failure.details.partition("cause:")[2].partition("hint:")[0].split())
    named = set(re.findall(r"depends on ([a-z0-9-]+)", reason))
    needs = (need for need in project.needs if need.what in named and not need.overruled_by)
    if places := ", ".join(f"{need.what} ({need.file}:{need.line})" for need in needs):
        said = _('{program} said: "{line}".').format(program="uv", line=reason[:600].rstrip("."))
        headline = _("These cannot be installed here: {places}.").format(places=places)
        failure.message = paragraph(headline, said)
        failure.fix = _("Change or remove that line in the project's requirements.")
    return failure


class _Watch:
    """uv tells a pipe only which wheels are done, so the rest is guessed from its cache."""

    def __init__(self, wheels: Sequence[Wheel], cache: Path, job: Job) -> None:
        self._sizes = {each.project: each.file.size or 0 for each in wheels}
        self._cache, self._job = cache, job
        self._total = total_size(each.file for each in wheels)
        self._done, self._ended = 0, threading.Event()
        self._thread = threading.Thread(target=self._report, daemon=True)

    def __enter__(self) -> "_Watch":
        self._thread.start()
        return self

    def __exit__(self, *_error: object) -> None:
        self._ended.set()
        self._thread.join()

    def hear(self, event: object) -> None:
        if found := re.fullmatch(r"\s*Downloaded (\S+)", getattr(event, "text", "")):
            self._done += self._sizes.get(found[1], 0)

    def _report(self) -> None:
        label, shown = _("Downloading {name}").format(name=_("the packages")), 0
        while not self._ended.wait(2):
            arriving = sum(map(folders.size_of, files.children(self._cache, ".tmp")))
            shown = max(shown, min(self._done + arriving // _UNPACKED_PER_BYTE, self._total))
            self._job.emit(Progress(label, shown, self._total, "bytes"))
