"""Has uv resolve a project's packages as of its own time, and gives way only where it must."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cache, partial

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from engine.model.events import Job
from engine.model.machine import OperatingSystem
from engine.model.messages import _
from engine.model.plan import Departure, Framework
from engine.model.project import Requirement
from engine.setup.project.days import Days
from engine.setup.project.giving_way import give_way, reasons
from engine.setup.project.refinement import Refinement
from engine.setup.project.releases import releases_of
from engine.setup.project.request import MOST_TRIES, Request
from engine.setup.python.repositories import Repositories
from engine.setup.python.resolver import Resolver, Unresolvable, Wheel


@dataclass
class Resolution:
    wheels: dict[str, Wheel] = field(default_factory=dict)
    archives: dict[str, Wheel] = field(default_factory=dict)  # of source, still to be built
    departures: list[Departure] = field(default_factory=list)


class Packages:
    def __init__(
        self,
        resolver: Resolver,
        repositories: Repositories,
        framework: Framework,
        place: tuple[OperatingSystem, str],
        day: date | None,
        job: Job,
    ) -> None:
        releases = cache(lambda name: releases_of(name, repositories, place, job))
        self._request = partial(Request, resolver, framework, *place, releases, Days(day))

    def resolve(
        self,
        requirements: Sequence[Requirement],
        provided: Iterable[str],
        versions: Mapping[str, str],
        installed: Mapping[str, Version],
        archives: Iterable[Wheel] = (),
    ) -> Resolution:
        """`archives` are known to be needed, which saves uv two runs for each."""
        request = self._request(set(provided), installed)
        request.want(requirements)
        why = _("The lock file holds it there. Without that file, the project's own line counts.")
        locked = {n: (request.limits[n], why) for n in versions if request.limits.get(n)}
        request.limits |= versions
        request.fix_days()
        request.archives = {
            each.project: each
            for each in archives
            if each.version in SpecifierSet(request.limits.get(each.project, ""), prereleases=True)
        }
        wheels = _settled(request)
        request.asked = locked | request.asked
        return Resolution(wheels, request.archives, list(request.departures(wheels)))


def _settled(request: Request) -> dict[str, Wheel]:
    refinement, failure = Refinement(request), None
    for _try in range(MOST_TRIES):
        try:
            wheels = request.attempt()
        except Unresolvable as error:
            failure = error
            if not give_way(request, reasons(error)):
                break
        else:
            if not refinement.narrows(wheels):
                for name in sorted(request.for_others & request.archives.keys()):
                    refinement.fit_archive(name, wheels)
                return wheels
    assert failure
    raise failure
