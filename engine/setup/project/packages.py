"""Has uv resolve a project's packages as of its own time, and gives way only where uv finds no set.

uv's hints name the package that stood in the way. Its release is fixed, so their wording is too.
"""

import re
import tomllib
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cache, partial

from packaging.requirements import Requirement as Release
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from engine import RESOURCES
from engine.model.events import Job
from engine.model.machine import OperatingSystem
from engine.model.messages import _
from engine.model.plan import Departure, Framework
from engine.model.project import Requirement
from engine.model.versions import major, numbers
from engine.setup.project.days import Days
from engine.setup.project.releases import releases_of
from engine.setup.project.rivals import overwritten
from engine.setup.python.repositories import Repositories
from engine.setup.python.resolver import Resolver, Unresolvable, Wheel

_FRAMEWORK_SETTLED = timedelta(days=90)
_FAR_BEHIND = timedelta(days=365)
_MOST_TRIES = 200
_CUDNN = "nvidia-cudnn-cu"
_NO_WHEELS = re.compile(r"[Ww]heels (?:are \w+ )?for `([^`]+)`")
_UNSAID = RESOURCES / "project" / "unsaid.toml"
# The framework takes any release of these, and the project's own code is apt to break on new ones.
_OF_THE_PROJECT = ("numpy", "pillow")
# PyTorch and many a setup.py import the last without declaring it.
_BUILDERS = ("pip", "setuptools", "wheel", "ninja", "packaging")


@dataclass
class Resolution:
    wheels: dict[str, Wheel] = field(default_factory=dict)
    archives: dict[str, Wheel] = field(default_factory=dict)  # of source, still to be built
    departures: list[Departure] = field(default_factory=list)


class Packages:
    """`provided` are those that are built from folders and repositories."""

    def __init__(
        self,
        resolver: Resolver,
        repositories: Repositories,
        framework: Framework,
        place: tuple[OperatingSystem, str],
        day: date | None,
        job: Job,
    ) -> None:
        self._resolver, self._framework, self._days = resolver, framework, Days(day)
        self._system, self._python = place
        self._releases = cache(lambda name: releases_of(name, repositories, place, job))
        self._limits: dict[str, str] = {}
        self._tested: dict[str, str] = {}  # of limits that are hints, the firm ones
        self._asked: dict[str, tuple[str, str]] = {}  # the limits that gave way, and why
        self._wanted: dict[str, Requirement] = {}
        self._archives: dict[str, Wheel] = {}
        self._for_others: set[str] = set()  # archives that another package's bound has chosen
        self._left_out: list[Requirement] = []
        self._barred: list[str] = []
        self._compared: set[str] = set()  # with the releases of the project's time
        self._replaced: dict[str, str] = {}  # by a package with the same files
        self._loosened: set[str] = set()  # for which uv takes the newest release
        self._unsaid = tomllib.loads(_UNSAID.read_text(encoding="utf-8"))

    def resolve(
        self,
        requirements: Sequence[Requirement],
        provided: Iterable[str],
        versions: Mapping[str, str],
        installed: Mapping[str, Version],
        archives: Iterable[Wheel] = (),
    ) -> Resolution:
        """`archives` are known to be needed, which saves uv two runs for each."""
        self._wanted = {name: Requirement(name) for name in _BUILDERS}
        for each in requirements:
            known = self._wanted.get(each.name, each)
            self._wanted[each.name] = Requirement(
                each.name,
                extras=(*known.extras, *each.extras),
                is_guess=known.is_guess,
                is_spare=known.is_spare,
            )
            both = filter(None, (self._limits.get(each.name), each.wants))
            self._limits[each.name] = ",".join(both)
            self._tested |= {each.name: each.bounds} if each.is_hint else {}
        why = _("The lock file holds it there. Without that file, the project's own line counts.")
        locked = {name: (self._limits[name], why) for name in versions if self._limits.get(name)}
        self._limits |= versions
        self._fix_days(installed)
        self._archives = {
            each.project: each
            for each in archives
            if each.version in SpecifierSet(self._limits.get(each.project, ""), prereleases=True)
        }
        attempt, failure = partial(self._attempt, set(provided), installed), None
        for _try in range(_MOST_TRIES):
            try:
                wheels = attempt()
            except Unresolvable as error:
                failure = error
                if not self._give_way(error.details.partition("cause:")[2]):
                    break
            else:
                chosen = {**wheels, **self._archives}
                if (
                    self._bar_other_cudas(wheels)
                    or self._drop_rivals(wheels)
                    or self._come_nearer(wheels, attempt)
                    or self._shun_previews(wheels, attempt)
                    or self._catch_up(wheels, attempt)
                    or self._keep_unsaid(chosen, attempt)
                ):
                    continue
                for name in sorted(self._for_others & self._archives.keys()):
                    self._fit_archive(name, wheels, attempt)
                self._asked = locked | self._asked
                return Resolution(wheels, self._archives, list(self._departures(wheels)))
        assert failure
        raise failure

    def _attempt(
        self, provided: Iterable[str], installed: Mapping[str, Version]
    ) -> dict[str, Wheel]:
        return self._resolver.resolve(
            [_text(each) for each in self._wanted.values()],
            [*(name + limit for name, limit in self._limits.items() if limit), *self._barred],
            installed,
            dates=self._days.options(),
            without=[*provided, *self._archives, *self._replaced],
        )

    def _fit_archive(
        self, name: str, wheels: Mapping[str, Wheel], attempt: Callable[[], object]
    ) -> None:
        """uv ignores every bound on an archive, and so may have gone on to a release that needs
        another: OmegaConf 2.1 needs ANTLR 4.8, and 2.2 needs 4.9."""
        limits, own = self._limits, self._archives.pop(name)
        self._limits = limits | {each.project: f"=={each.version}" for each in wheels.values()}
        try:
            attempt()
        except Unresolvable as error:
            said = error.details.partition("cause:")[2]
            if own.version not in SpecifierSet(self._wanted_of(name, said), prereleases=True):
                self._from_source(name, said)
        self._limits = limits
        self._archives.setdefault(name, own)

    def _bar_other_cudas(self, wheels: Iterable[str]) -> bool:
        """Whether a second framework brought one. NVIDIA's wheels for different CUDAs write the
        same files, such as nvidia/cudnn/lib/libcudnn.so.9, and the last to be unpacked wins."""
        own, every = f"{_CUDNN}{major(self._framework.cuda)}", set(wheels)
        others = sorted(name for name in every - {own} if name.startswith(_CUDNN) and own in every)
        self._barred += [f"{name}<0" for name in others]
        return bool(others)

    def _drop_rivals(self, wheels: Mapping[str, Wheel]) -> bool:
        losers = overwritten(wheels, {n: self._limits.get(n, "") for n in self._wanted})
        self._replaced |= losers
        return bool(losers)

    def _shun_previews(self, wheels: Mapping[str, Wheel], attempt: Callable[[], object]) -> bool:
        """Whether anything changed. uv takes Hydra 1.4.0.dev1, since 1.3 needs a source archive."""
        named = sorted((self._wanted.keys() & wheels) - self._asked.keys() - self._compared)
        if not (name := next((n for n in named if wheels[n].version.is_prerelease), None)):
            return False
        self._compared.add(name)
        own = self._resolver.newest([name + self._limits.get(name, "")], *self._days.options())
        if name in own and not own[name].is_prerelease:
            self._reach(name, f"=={own[name]}", attempt)
        return True

    def _catch_up(self, wheels: Mapping[str, Wheel], attempt: Callable[[], object]) -> bool:
        """Whether anything changed. Rather than fail for want of one wheel, uv silently goes back
        by years: gradio 1.2 in 2023, since later ones need ffmpy, which came only as source."""
        if not self._days.usual:
            return False
        long_before = self._days.usual - _FAR_BEHIND
        free = sorted((self._wanted.keys() & wheels) - self._days.fixed.keys() - self._compared)
        if not (old := [n for n in free if (wheels[n].day or long_before) < long_before]):
            return False
        self._compared.update(old)
        asked = (name + self._limits.get(name, "") for name in old)
        newest = self._resolver.newest(asked, f"--exclude-newer={long_before}")
        behind = (name for name in old if name in newest and newest[name] > wheels[name].version)
        return sum(self._reach(name, f">={newest[name]}", attempt) for name in behind) > 0

    def _reach(self, name: str, bound: str, attempt: Callable[[], object]) -> bool:
        """By later wheels and by source archives, but at the cost of no pin."""
        before = deepcopy((self._limits, self._asked, self._days)), dict(self._archives)
        limit = self._limits.get(name, "")
        self._limits[name] = f"{limit},{bound}".lstrip(",")
        for _try in range(_MOST_TRIES):
            try:
                attempt()
            except Unresolvable as error:
                said, asked = error.details.partition("cause:")[2], len(self._asked)
                gave_way = any(self._without_wheels(n, said) for n in _NO_WHEELS.findall(said))
                if not gave_way or len(self._asked) > asked:
                    break
            else:
                self._limits[name] = limit
                self._barred.append(name + bound)  # or uv may go back again
                return True
        (self._limits, self._asked, self._days), self._archives = before
        return False

    def _come_nearer(self, wheels: Mapping[str, Wheel], attempt: Callable[[], object]) -> bool:
        """Whether a pin that gave way is now held to the first later release that fits."""
        if not (name := min(self._loosened & wheels.keys(), default="")):
            return False
        self._loosened.remove(name)
        limit, got = self._limits[name], wheels[name].version
        pin = numbers("".join(re.findall(r"[=~]=([\d.]+)", self._asked[name][0])[:1]))
        between = sorted(
            v for v in self._releases(name).usable if pin and pin < v.release and v < got
        )

        def fits(last: Version) -> bool:
            self._limits[name] = f"{limit},>={between[0]},<={last}".lstrip(",")
            try:
                attempt()
            except Unresolvable:
                return False
            return True

        nearest = between[bisect_left(between, True, key=fits) :][:1]
        self._limits[name] = ",".join(filter(None, (limit, *(f"<={v}" for v in nearest))))
        return True

    def _keep_unsaid(self, chosen: Mapping[str, Wheel], attempt: Callable[[], object]) -> bool:
        """Whether a bound was broken. If it cannot hold, the releases that need it move on."""

        def is_met(text: str) -> bool:
            each = Release(text)
            return each.name in chosen and chosen[each.name].version in each.specifier

        for bound, releases in self._unsaid.items():
            name, _less, version = bound.partition("<")
            limit, old = self._limits.get(name, ""), list(filter(is_met, releases))
            is_source = any(Release(each).name in self._archives for each in old)
            if is_source and name not in chosen and name not in self._wanted:
                self._wanted[name] = Requirement(name)  # only its build would tell that it needs it
                return True
            is_pinned = _is_exact(limit) and name not in self._asked
            if name not in chosen or is_met(bound) or not old or is_pinned:
                continue
            self._unsaid[bound] = [each for each in releases if each not in old]
            self._limits[name] = f"{limit},<{version}".lstrip(",")
            try:
                attempt()
            except Unresolvable:
                self._limits[name] = limit
                self._move_on(old, f"{name} {chosen[name].version}")
            return True
        return False

    def _move_on(self, releases: Iterable[str], beside: str) -> None:
        why = _("Its earlier releases do not work with {name}.").format(name=beside)
        for found in filter(None, (re.fullmatch(r"(.+)<([\d.]+)", each) for each in releases)):
            self._archives.pop(found[1], None)
            self._change(found[1], f"=={found[2]}.*", why)
            self._days.fixed[found[1]] = None

    def _fix_days(self, installed: Iterable[str]) -> None:
        """What the framework itself needs is of the framework's time, and a pin is of any."""
        self._days.fixed = dict.fromkeys(installed)
        if self._days.usual and self._framework.released:
            settled = date.fromisoformat(self._framework.released) + _FRAMEWORK_SETTLED
            own = (
                self._resolver.resolve().keys() - _OF_THE_PROJECT
                if settled > self._days.usual
                else ()
            )
            self._days.fixed |= dict.fromkeys({*own, *_BUILDERS} - {*installed}, settled)
        self._days.fixed["pip"] = None  # before 21.3 it builds in a copy of the folder alone
        self._days.fixed |= {n: None for n, limit in self._limits.items() if _is_exact(limit)}

    def _give_way(self, said: str) -> bool:
        """Whether there was anything left to try."""
        if "upload date" in said and self._days.usual:  # a mirror that tells no dates
            self._days.usual = None
            return True
        filtered = re.findall(r"`([^`]+)` was filtered by `exclude-newer", said)
        absent = re.findall(r"(\S+) was not found in the|there are no versions of ([\w-]+)", said)
        missing = [name for name in map("".join, absent) if name not in filtered]
        if missing:
            return self._leave_out(missing)
        unheard = re.findall(r"there is no version of ([\w-]+)==", said)  # as conda's cmake 3.14.0
        if any(self._to_nearest(name, _("The source has no such release.")) for name in unheard):
            return True
        no_wheels = _NO_WHEELS.findall(said)
        if any(self._without_wheels(name, said) for name in no_wheels):
            return True
        # No second framework of any time fits, so later releases of all that it needs won't help.
        is_spent = self._days.is_spent("torch")
        return (
            (is_spent and self._loosen(said))
            or self._days.postpone(filtered)
            or self._loosen(said)
            or any(self._from_source(name, said) for name in no_wheels)
            or self._leave_out(no_wheels)
        )

    def _leave_out(self, names: Iterable[str]) -> bool:
        """Those that only an import or a frozen list names."""
        known = [self._wanted[name] for name in dict.fromkeys(names) if name in self._wanted]
        dropped = [self._wanted.pop(each.name) for each in known if each.is_guess or each.is_spare]
        self._left_out += dropped
        return bool(dropped)

    def _without_wheels(self, name: str, said: str) -> bool:
        wanted = SpecifierSet(self._wanted_of(name, said))
        for_system, usable, is_pure = self._releases(name)
        if later := [each for each in usable if each in wanted]:
            return (is_pure and self._of_its_time(name, said, later)) or self._wait(name, wanted)
        if not any(each in wanted for each in for_system) or not usable:
            # Where its makers built no wheel for Windows, its source seldom compiles there.
            is_hard = self._system.family == "windows" and not is_pure
            why = _("It has no wheel for Windows.")
            return (is_hard and self._to_nearest(name, why)) or self._from_source(name, said)
        if not (limit := self._limits.get(name)) or any(v in SpecifierSet(limit) for v in usable):
            return False  # another package pins it
        last = max(each for each in for_system if each in wanted)
        nearest = min((each for each in usable if each > last), default=max(usable))
        why = _("It has no wheel for Python {python}.").format(python=self._python)
        self._change(name, f"=={nearest}", why)
        return True

    def _wait(self, name: str, wanted: SpecifierSet) -> bool:
        """Until it has a wheel. Asked of it alone, uv answers many times sooner."""
        is_put_off = self._days.postpone([name])
        while (day := self._days.of(name)) and not self._resolver.newest(
            [f"{name}{wanted}"], "--only-binary=:all:", f"--exclude-newer={day}"
        ):
            self._days.postpone([name])
        return is_put_off

    def _to_nearest(self, name: str, why: str) -> bool:
        pin = re.fullmatch(r"==([\d.]*\d)", self._limits.get(name, ""))
        usable = self._releases(name).usable if pin else set()
        if not pin or Version(pin[1]) in usable:
            return False
        if nearest := min((each for each in usable if each > Version(pin[1])), default=None):
            self._change(name, f"=={nearest}", why)
        return bool(nearest)

    def _of_its_time(self, name: str, said: str, with_wheels: Iterable[Version]) -> bool:
        """As source, where only another major version has a wheel: moviepy 1 and 2."""
        if name in self._days.later or not (day := self._days.of(name)):
            return False
        wanted = name + self._wanted_of(name, said)
        own = self._resolver.source_archive(wanted, [f"--exclude-newer={day}"])
        if not own or any(v >= own.version and v.major == own.version.major for v in with_wheels):
            return False
        self._archives[name] = own
        return True

    def _wanted_of(self, name: str, said: str) -> str:
        clause = r"(?:[<>=!~]=?[\w.*+!]*[\w*],?)+"
        theirs = re.findall(rf"(?<!plan) depends? on {re.escape(name)}({clause})", said)[:1]
        return ",".join(filter(None, (self._limits.get(name), *(t.rstrip(",") for t in theirs))))

    def _from_source(self, name: str, said: str) -> bool:
        wanted = name + self._wanted_of(name, said)
        if re.search("[<=~]=|<", wanted.removeprefix(name + self._limits.get(name, ""))):
            self._for_others.add(name)
        # Its own day first: it may have been put off only in the hope of a wheel.
        for day in dict.fromkeys(
            (self._days.fixed.get(name, self._days.usual), self._days.of(name), None)
        ):
            dates = [f"--exclude-newer={day}"] if day else []
            if archive := self._resolver.source_archive(wanted, dates):
                self._archives[name] = archive
                return True
        return False

    def _loosen(self, said: str) -> bool:
        """One limit at a time: first one that another package objects to."""
        named = re.findall(r"[a-z0-9][a-z0-9-]*(?=(?:\[\S*\]|\{.*?\})?[<>=!~])", said)
        objected = re.findall(r"(?<!plan) depends? on ([a-z0-9-]+)", said)
        if not (name := next((n for n in (*objected, *named) if self._limits.get(n)), None)):
            return False
        limit = self._limits[name]
        upwards = ",".join(f">={v}" for v in re.findall(r"(?:==|>=|~=)([\w.]*\w)", limit))
        why = _("It cannot be had together with the other packages.")
        self._change(name, self._tested.pop(name, "" if upwards == limit else upwards), why)
        self._loosened.add(name)
        self._days.later.clear()
        return True

    def _change(self, name: str, limit: str, why: str) -> None:
        self._asked.setdefault(name, (self._limits.get(name, ""), why))
        self._limits[name] = limit
        self._days.fixed.pop(name, None)
        self._days.fixed |= {name: None} if _is_exact(limit) else {}

    def _departures(self, wheels: Mapping[str, Wheel]) -> Iterator[Departure]:
        for name, (asked, why) in self._asked.items():
            chosen = wheels.get(name) or self._archives.get(name)
            if chosen and chosen.version not in SpecifierSet(asked):
                yield Departure(name, asked.removeprefix("=="), str(chosen.version), why)
        for name, other in self._replaced.items():
            if name in self._wanted and (limit := self._limits.get(name)):
                why = _("The two would overwrite each other's files.")
                yield Departure(name, limit.removeprefix("=="), other, why)
        for each in self._left_out:
            why = _("It cannot be installed here, and none of the project's code imports it.")
            if each.is_guess:
                why = _("It cannot be installed here. Code that imports it will stop.")
            yield Departure(each.name, each.name, _("nothing"), why)


def _text(requirement: Requirement) -> str:
    extras = ",".join(dict.fromkeys(requirement.extras))
    return requirement.name + (f"[{extras}]" if extras else "")


def _is_exact(limit: str) -> bool:
    return bool(re.search(r"==[^,*]+(,|$)", limit))
