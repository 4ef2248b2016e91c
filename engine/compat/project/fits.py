"""The builds of its framework that a project could run on, and which of them is nearest to it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import NamedTuple

from engine.compat.audit import installed_target
from engine.compat.needs import beyond
from engine.compat.offers import Offers
from engine.compat.project.obstacles import gone_from
from engine.compat.project.tools import (
    Tools,
    conda_offers,
    needs_installer,
    tools_for,
    with_libraries,
)
from engine.compat.project.windows import lacks_gloo
from engine.compat.project.wishes import (
    Wish,
    compiles,
    cuda_wish,
    framework_wish,
    is_pinned,
    python_wish,
)
from engine.compat.question import Question
from engine.compat.search import Selection
from engine.compat.situation import cards_of
from engine.compat.wheels import wheels_of
from engine.facts.pythons import fetchable_pythons
from engine.facts.ranges import within
from engine.facts.rows import FrameworkBuild
from engine.facts.tables import facts
from engine.model.machine import Machine, Python
from engine.model.pins import Pins
from engine.model.plan import Indexes
from engine.model.project import Project
from engine.model.versions import begins_with, major, numbers, release
from engine.model.workload import Target, Workload
from engine.project.demands import COMPAT

# Before 3.8 today's tools work only by luck, and after 3.12 many a paper's pins have no wheel.
_UNASKED_PYTHONS = (8, 12)


class Fit(NamedTuple):
    version: str
    selection: Selection
    python: str
    tools: Tools


@dataclass(frozen=True)
class Fitting:
    machine: Machine  # without Pythons: a project always gets its own
    project: Project
    cuda: str | None
    offers: Offers
    pins: Pins
    made: Python | None  # the environment that an earlier setup made for it

    @cached_property
    def wish(self) -> Wish:
        return framework_wish(self.project)

    @cached_property
    def _rows(self) -> list[FrameworkBuild]:
        return [row for row in facts().frameworks if row.framework == self.project.framework]

    @cached_property
    def versions(self) -> list[str]:
        """Oldest first: the last patch of each release, and the very ones that are named."""
        last = {line_of(row.version): row.version for row in self._rows}
        named = (".".join(map(str, (*numbers(each), 0, 0)[:3])) for each in self.wish.named)
        lines = {line_of(each) for each in last.values() if self.wish.admits(each)}
        only = [each for each in named if self.wish.admits(each) and line_of(each) not in lines]
        return sorted({*last.values(), *only, *self._made[:1]}, key=numbers)

    @cached_property
    def intended(self) -> str:
        """What its authors used: of the releases that it admits, the last of its own time."""
        admitted = [each for each in self.versions if self.wish.admits(each)]
        if not admitted and self.wish.named:  # a release candidate, or a nightly
            later = (v for v in self.versions if numbers(v) >= numbers(self.wish.named[0]))
            return next(later, self.versions[-1])
        admitted = admitted or self.versions
        admitted = [each for each in admitted if not gone_from(self.project, each)] or admitted
        day = self.project.date or date.max.isoformat()
        then = [each for each in admitted if self._released(each) <= day] or admitted[:1]
        with_its_cuda = {row.version for row in self._rows if row.cuda == self.project.cuda}
        return ([each for each in then if each in with_its_cuda] or then)[-1]

    def best(self) -> Fit | None:
        # TensorFlow 2 keeps the interface of TensorFlow 1 only under another name.
        is_first = major(self.intended) < 2
        can_move = is_first and any(need.what == COMPAT for need in self.project.needs)
        stays = self.project.framework == "tensorflow" and not can_move
        versions = (v for v in self.versions if not stays or (major(v) < 2) == is_first)
        versions = (v for v in versions if not self.is_unknown(v))
        best: Fit | None = None
        for version in sorted(versions, key=self._cost):
            if best and self._cost(best.version, best) <= self._cost(version):
                break
            fits = filter(None, (best, *self.fits_of(version)))
            best = min(fits, key=lambda fit: self._cost(fit.version, fit), default=None)
        return best

    def fits_of(self, version: str) -> Iterator[Fit]:
        kind, question = compiles(self.project), self.question(version)
        machine, nvcc = self.machine, kind == "cuda"
        for found in question.selections():
            tools = tools_for(machine, found, self.offers, with_nvcc=nvcc) if kind else Tools()
            if tools and question.offers is not self.offers:
                tools = with_libraries(tools, machine, found, with_nvcc=nvcc)
            if tools and (python := self._python(found)):
                yield Fit(version, found, python, tools)

    def question(self, version: str) -> Question:
        """TensorFlow gets the CUDA and cuDNN that it lacks from conda-forge, if those will do."""
        workload = Workload(Target(self.project.framework, version))
        cards = cards_of(self.machine)
        usual = Question(self.machine, workload, cards, self.cuda, self.offers, pins=self.pins)
        if self.project.framework != "tensorflow":
            return usual
        with_nvcc = compiles(self.project) == "cuda"
        own = replace(usual, offers=conda_offers(self.machine, self.offers, with_nvcc=with_nvcc))
        if not (drivers := {found.driver.new for found in own.selections()}):
            return usual
        spares_driver = all(drivers) and not all(found.driver.new for found in usual.selections())
        return usual if spares_driver else own

    @cached_property
    def _indexes(self) -> Indexes:
        return self.offers.indexes or Indexes()

    def is_unknown(self, version: str) -> bool:
        """Outside the tables, nothing tells its builds and Pythons. Only the user may try that."""
        if version in self._made[:1] or is_pinned(self.project):
            return False
        return beyond(self._rows, version) is not None

    def _is_made(self, fit: Fit) -> bool:
        row = fit.selection.situation.needs.framework
        assert row
        return self._made in [(fit.version, build, fit.python) for build in (row.build, "")]

    def _cost(self, version: str, fit: Fit | None = None) -> tuple[object, ...]:
        """Lowest is best. Without `fit`, the least that any build of that release can cost.

        A pin is worth a new driver; a release that was merely tested is not.
        """
        wish, python, lines = self.wish, python_wish(self.project), self._lines
        off, place = not wish.admits(version), lines.index(line_of(version))
        gap = place - lines.index(line_of(self.intended))
        steps = fit.tools.steps if fit else ()
        picks = fit.selection.picks().values() if fit else ()
        on_ptx = any(e.problem == "slow-first-start" for pick in picks for e in pick.objections)
        return (
            not (self._is_made(fit) if fit else version in self._made[:1]),
            not wish.firm.admits(version),
            bool(fit and fit.selection.driver.new),
            bool(fit and not python.firm.admits_line(fit.python)),
            lacks_gloo(self.project, self.machine, version),
            len(gone_from(self.project, version)),
            off,
            # Where the choice is free, none that is known to have trouble with the card.
            bool(fit and "==" not in wish.wants and fit.selection.target.objections),
            # Of other releases that reach the card only through PTX, the newest is the safest.
            len(lines) - place if off and on_ptx else 0,
            any(step.needs_administrator for step in steps if step.component == "toolkit"),
            bool(fit and not python.admits_line(fit.python)),
            abs(gap),
            gap < 0,
            version != self.intended,
            *(self._cost_of_build(fit) if fit else ()),
        )

    def _cost_of_build(self, fit: Fit) -> tuple[object, ...]:
        found, cuda = fit.selection, fit.selection.cuda or ""
        build = wheels_of(found.situation, self._indexes)
        return (
            found.toolkit.new + found.cudnn.new,
            not cuda_wish(self.project).admits(cuda),
            not begins_with(cuda, self.project.cuda or cuda),
            needs_installer(fit.tools.toolkit),
            found.objections,
            major(cuda) != major(self.project.cuda or cuda),
            # CUDA 13 dropped interfaces and cards that most papers' kernels still name.
            compiles(self.project) == "cuda" and major(cuda) > major(self.project.cuda or "12"),
            bool(build and build.index),
            [-number for number in numbers(cuda)],
        )

    @cached_property
    def _lines(self) -> list[str]:
        return list(dict.fromkeys(map(line_of, self.versions)))

    @cached_property
    def _made(self) -> tuple[str, ...]:
        found = self.made and installed_target(self.made, self.project.framework)
        if not (self.made and found and found.version):
            return ()
        return *found.version.partition("+")[::2], release(self.made.version)

    def _released(self, version: str) -> str:
        """One that is outside the tables takes after the release before it, or else the first."""
        before = [row for row in self._rows if numbers(row.version) <= numbers(version)]
        return (before or self._rows[:1])[-1].released

    @cached_property
    def _second_pythons(self) -> list[set[int]]:
        """For each other framework that it limits, the minor versions that such a one runs on."""
        plain = tuple(each for each in self.project.requirements if "python" not in each.marker)
        every = []
        for name in {"pytorch", "tensorflow", "jax"} - {self.project.framework}:
            wish = framework_wish(replace(self.project, framework=name, requirements=plain))
            rows = (row for row in facts().frameworks if wish.wants and row.framework == name)
            runs = (self._pythons_of(row) for row in rows if wish.admits(row.version))
            every.append({numbers(each)[1] for pythons in runs for each in pythons})
        return list(filter(None, every))

    def _pythons_of(self, row: FrameworkBuild) -> list[str]:
        span = f"{row.python_min}-{row.python_max or 3}"
        return [each for each in fetchable_pythons(self.machine.os) if within(each, span)]

    def _python(self, found: Selection) -> str:
        row, wish = found.situation.needs.framework, python_wish(self.project)
        build = wheels_of(found.situation, self._indexes)
        assert row and build
        possible = [each for each in self._pythons_of(row) if self.offers.wheels(build, each)]
        meant = self._released(self.intended)  # its other pins are of that time too
        usual = min(_usual_python(self.project.date), _usual_python(meant, 1))
        named = [numbers(each)[1] for each in wish.named if each.startswith("3.")]

        def cost(version: str) -> tuple[object, ...]:
            minor, admitted = numbers(version)[1], wish.admits_line(version)
            aim = usual if admitted or not named else min(named, key=lambda n: abs(n - minor))
            firm, is_new = wish.firm.admits_line(version), version not in self._made[2:]
            away = sum(min(abs(minor - n) for n in each) for each in self._second_pythons)
            return not firm, not admitted, is_new, away, abs(minor - aim), -minor

        return min(possible, key=cost, default="")


def line_of(version: str) -> str:
    """The release without its patch. JAX, still at 0, changes with its third number."""
    return release(version) if major(version) else version


def _usual_python(day: str, years_later: int = 0) -> int:
    """The minor version that had been out for over a year: 3.N comes in October of 2011 + N."""
    oldest, newest = _UNASKED_PYTHONS
    return min(max(int(day[:4]) + years_later - 2013, oldest), newest) if day else newest
