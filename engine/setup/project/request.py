"""What uv is asked for a project's packages. It changes until uv finds a set."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from functools import cached_property

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from engine.model.machine import OperatingSystem
from engine.model.messages import _
from engine.model.plan import Departure, Framework
from engine.model.project import Requirement
from engine.setup.project.days import Days
from engine.setup.project.releases import Releases
from engine.setup.python.resolver import Resolver, Wheel

MOST_TRIES = 200
_FRAMEWORK_SETTLED = timedelta(days=90)
# The framework takes any release of these, and the project's own code is apt to break on new ones.
_OF_THE_PROJECT = ("numpy", "pillow")
# PyTorch and many a setup.py import the last without declaring it.
BUILDERS = ("pip", "setuptools", "wheel", "ninja", "packaging")


@dataclass
class Request:
    resolver: Resolver
    framework: Framework
    system: OperatingSystem
    python: str
    releases: Callable[[str], Releases]
    days: Days
    provided: set[str]  # built from folders and repositories
    installed: Mapping[str, Version]
    wanted: dict[str, Requirement] = field(default_factory=dict)
    limits: dict[str, str] = field(default_factory=dict)
    tested: dict[str, str] = field(default_factory=dict)  # of limits that are hints, the firm ones
    asked: dict[str, tuple[str, str]] = field(default_factory=dict)  # what gave way, and why
    loosened: set[str] = field(default_factory=set)  # for which uv takes the newest release
    barred: list[str] = field(default_factory=list)
    archives: dict[str, Wheel] = field(default_factory=dict)
    for_others: set[str] = field(default_factory=set)  # archives that another's bound has chosen
    replaced: dict[str, str] = field(default_factory=dict)  # by a package with the same files
    unpinned: dict[str, date | None] = field(default_factory=dict)  # fixed days, but for the pins'
    left_out: list[Requirement] = field(default_factory=list)

    @cached_property
    def of_framework(self) -> frozenset[str]:
        """The framework, and all that it needs."""
        return frozenset(self.resolver.resolve())

    def want(self, requirements: Iterable[Requirement]) -> None:
        self.wanted = {name: Requirement(name) for name in BUILDERS}
        for each in requirements:
            known = self.wanted.get(each.name, each)
            extras = tuple(dict.fromkeys((*known.extras, *each.extras)))
            self.wanted[each.name] = replace(known, extras=extras)
            both = filter(None, (self.limits.get(each.name), each.wants))
            self.limits[each.name] = ",".join(both)
            self.tested |= {each.name: each.bounds} if each.is_hint else {}

    def attempt(self) -> dict[str, Wheel]:
        return self.resolver.resolve(
            [n + f"[{','.join(e.extras)}]" * bool(e.extras) for n, e in self.wanted.items()],
            [*(name + limit for name, limit in self.limits.items() if limit), *self.barred],
            self.installed,
            dates=self.days.options(),
            without=[*self.provided, *self.archives, *self.replaced],
        )

    def wanted_of(self, name: str, said: str) -> str:
        clause = r"(?:[<>=!~]=?[\w.*+!]*[\w*],?)+"
        theirs = re.findall(rf"(?<!plan) depends? on {re.escape(name)}({clause})", said)[:1]
        return ",".join(filter(None, (self.limits.get(name), *(t.rstrip(",") for t in theirs))))

    def change(self, name: str, limit: str, why: str) -> None:
        self.asked.setdefault(name, (self.limits.get(name, ""), why))
        self.limits[name] = limit
        self.days.fixed.pop(name, None)
        self.days.fixed |= {name: self.unpinned[name]} if name in self.unpinned else {}
        self.days.fixed |= {name: None} if is_exact(limit) else {}

    def departures(self, wheels: Mapping[str, Wheel]) -> Iterator[Departure]:
        for name, (asked, why) in self.asked.items():
            chosen = wheels.get(name) or self.archives.get(name)
            if chosen and chosen.version not in SpecifierSet(asked):
                yield Departure(name, asked.removeprefix("=="), str(chosen.version), why)
        for name, other in self.replaced.items():
            if name in self.wanted and (limit := self.limits.get(name)):
                why = _("The two would overwrite each other's files.")
                yield Departure(name, limit.removeprefix("=="), other, why)
        for each in self.left_out:
            why = _("It cannot be installed here, and none of the project's code imports it.")
            if each.is_guess:
                why = _("It cannot be installed here. Code that imports it will stop.")
            yield Departure(each.name, each.name, _("nothing"), why)

    def fix_days(self) -> None:
        """What the framework itself needs is of the framework's time, and a pin is of any."""
        self.days.fixed = dict.fromkeys(self.installed)
        if self.days.usual and self.framework.released:
            settled = date.fromisoformat(self.framework.released) + _FRAMEWORK_SETTLED
            own = self.of_framework.difference(_OF_THE_PROJECT) if settled > self.days.usual else ()
            self.days.fixed |= dict.fromkeys({*own, *BUILDERS} - {*self.installed}, settled)
        self.days.fixed["pip"] = None  # before 21.3 it builds in a copy of the folder alone
        self.unpinned = dict(self.days.fixed)
        self.days.fixed |= {n: None for n, limit in self.limits.items() if is_exact(limit)}


def is_exact(limit: str) -> bool:
    return bool(re.search(r"==[^,*]+(,|$)", limit))
