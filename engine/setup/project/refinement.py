"""What is wrong with a set of packages although uv accepts it, and how the request is narrowed."""

import re
import tomllib
from bisect import bisect_left
from collections.abc import Iterable, Mapping
from contextlib import suppress
from copy import deepcopy
from datetime import timedelta

from packaging.requirements import Requirement as Release
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from engine import RESOURCES
from engine.model.messages import _
from engine.model.project import Requirement
from engine.model.versions import major, numbers
from engine.setup.project.days import Days, first_wheels
from engine.setup.project.giving_way import NO_WHEELS, from_source, reasons, without_wheels
from engine.setup.project.request import BUILDERS, MOST_TRIES, Request, is_exact
from engine.setup.project.rivals import overwritten
from engine.setup.python.resolver import Unresolvable, Wheel

_FAR_BEHIND = timedelta(days=365)
_FEW_PINS, _PINS_OUTLIVED = 3, timedelta(days=180)
_CUDNN = "nvidia-cudnn-cu"
_UNSAID = RESOURCES / "project" / "unsaid.toml"


class Refinement:
    def __init__(self, request: Request) -> None:
        self._request = request
        self._compared: set[str] = set()  # with the releases of the project's time
        self._has_gone_back = False
        self._unsaid = tomllib.loads(_UNSAID.read_text(encoding="utf-8"))

    def narrows(self, wheels: Mapping[str, Wheel]) -> bool:
        """Whether uv has to be asked again."""
        return (
            self._bar_other_cudas(wheels)
            or self._drop_rivals(wheels)
            or self._come_nearer(wheels)
            or self._shun_previews(wheels)
            or self._catch_up(wheels)
            or self._keep_unsaid({**wheels, **self._request.archives})
            or self._back_to_the_pins(wheels)
        )

    def fit_archive(self, name: str, wheels: Mapping[str, Wheel]) -> None:
        """uv ignores every bound on an archive, and so may have gone on to a release that needs
        another: OmegaConf 2.1 needs ANTLR 4.8, and 2.2 needs 4.9."""
        request = self._request
        limits, own = request.limits, request.archives.pop(name)
        request.limits = limits | {each.project: f"=={each.version}" for each in wheels.values()}
        try:
            request.attempt()
        except Unresolvable as error:
            said = reasons(error)
            if own.version not in SpecifierSet(request.wanted_of(name, said), prereleases=True):
                from_source(request, name, said)
        request.limits = limits
        request.archives.setdefault(name, own)

    def _bar_other_cudas(self, wheels: Iterable[str]) -> bool:
        """Whether a second framework brought one. NVIDIA's wheels for different CUDAs write the
        same files, such as nvidia/cudnn/lib/libcudnn.so.9, and the last to be unpacked wins."""
        request = self._request
        own, every = f"{_CUDNN}{major(request.framework.cuda)}", set(wheels)
        others = sorted(name for name in every - {own} if name.startswith(_CUDNN) and own in every)
        request.barred += [f"{name}<0" for name in others]
        return bool(others)

    def _drop_rivals(self, wheels: Mapping[str, Wheel]) -> bool:
        request = self._request
        losers = overwritten(wheels, {n: request.limits.get(n, "") for n in request.wanted})
        request.replaced |= losers
        return bool(losers)

    def _shun_previews(self, wheels: Mapping[str, Wheel]) -> bool:
        """Whether anything changed. uv takes Hydra 1.4.0.dev1, since 1.3 needs a source archive."""
        request = self._request
        named = sorted((request.wanted.keys() & wheels) - request.asked.keys() - self._compared)
        if not (name := next((n for n in named if wheels[n].version.is_prerelease), None)):
            return False
        self._compared.add(name)
        own = request.resolver.newest(
            [name + request.limits.get(name, "")], *request.days.options()
        )
        if name in own and not own[name].is_prerelease:
            self._reach(name, f"=={own[name]}")
        return True

    def _catch_up(self, wheels: Mapping[str, Wheel]) -> bool:
        """Whether anything changed. Rather than fail for want of one wheel, uv silently goes back
        by years: gradio 1.2 in 2023, since later ones need ffmpy, which came only as source."""
        request = self._request
        if not request.days.usual:
            return False
        long_before = request.days.usual - _FAR_BEHIND
        free = sorted((request.wanted.keys() & wheels) - request.days.fixed.keys() - self._compared)
        if not (old := [n for n in free if (wheels[n].day or long_before) < long_before]):
            return False
        self._compared.update(old)
        asked = (name + request.limits.get(name, "") for name in old)
        newest = request.resolver.newest(asked, f"--exclude-newer={long_before}")
        behind = (name for name in old if name in newest and newest[name] > wheels[name].version)
        return sum(self._reach(name, f">={newest[name]}") for name in behind) > 0

    def _back_to_the_pins(self, wheels: Mapping[str, Wheel]) -> bool:
        """Whether what the pins bring is now of their time. A typo may be mended years after they
        were written, and datasets 1.15 does not work with the huggingface-hub of that day."""
        request, days = self._request, self._request.days
        named = (request.wanted.keys() & wheels) - {*BUILDERS}
        own = (name for name in named if name not in request.asked)
        pins = [wheels[name].day for name in own if is_exact(request.limits.get(name, ""))]
        if self._has_gone_back or not days.usual or len(pins) < max(_FEW_PINS, len(named) / 2):
            return False
        self._has_gone_back = True
        last = max(day or days.usual for day in pins)
        then = max(last + _PINS_OUTLIVED, first_wheels(request.python))
        if then > days.usual - _FAR_BEHIND:
            return False
        kept = (*days.fixed, *days.later, *request.wanted, *request.of_framework)
        request.days = Days(then, {name: days.of(name) for name in kept})
        with suppress(Unresolvable):
            earlier = request.attempt()
            if all(n in earlier and earlier[n].version == wheels[n].version for n in named):
                return True
        request.days = days
        return False

    def _reach(self, name: str, bound: str) -> bool:
        """By later wheels and by source archives, but at the cost of no pin."""
        request = self._request
        before = deepcopy((request.limits, request.asked, request.days)), dict(request.archives)
        limit = request.limits.get(name, "")
        request.limits[name] = f"{limit},{bound}".lstrip(",")
        for _try in range(MOST_TRIES):
            try:
                request.attempt()
            except Unresolvable as error:
                said, asked = reasons(error), len(request.asked)
                gave_way = any(without_wheels(request, n, said) for n in NO_WHEELS.findall(said))
                if not gave_way or len(request.asked) > asked:
                    break
            else:
                request.limits[name] = limit
                request.barred.append(name + bound)  # or uv may go back again
                return True
        (request.limits, request.asked, request.days), request.archives = before
        return False

    def _come_nearer(self, wheels: Mapping[str, Wheel]) -> bool:
        """Whether a pin that gave way is now held to the first later release that fits."""
        request = self._request
        if not (name := min(request.loosened & wheels.keys(), default="")):
            return False
        request.loosened.remove(name)
        limit, got = request.limits[name], wheels[name].version
        pin = numbers("".join(re.findall(r"[=~]=([\d.]+)", request.asked[name][0])[:1]))
        between = sorted(
            v for v in request.releases(name).usable if pin and pin < v.release and v < got
        )

        def fits(last: Version) -> bool:
            request.limits[name] = f"{limit},>={between[0]},<={last}".lstrip(",")
            try:
                request.attempt()
            except Unresolvable:
                return False
            return True

        nearest = between[bisect_left(between, True, key=fits) :][:1]
        request.limits[name] = ",".join(filter(None, (limit, *(f"<={v}" for v in nearest))))
        return True

    def _keep_unsaid(self, chosen: Mapping[str, Wheel]) -> bool:
        """Whether a bound was broken. If it cannot hold, the releases that need it move on."""
        request = self._request

        def is_met(text: str) -> bool:
            each = Release(text)
            return each.name in chosen and chosen[each.name].version in each.specifier

        for bound, releases in self._unsaid.items():
            name, _less, version = bound.partition("<")
            limit, old = request.limits.get(name, ""), list(filter(is_met, releases))
            is_source = any(Release(each).name in request.archives for each in old)
            if is_source and name not in chosen and name not in request.wanted:
                request.wanted[name] = Requirement(name)  # only its build would tell of it
                return True
            is_pinned = is_exact(limit) and name not in request.asked
            if name not in chosen or is_met(bound) or not old or is_pinned:
                continue
            self._unsaid[bound] = [each for each in releases if each not in old]
            request.limits[name] = f"{limit},<{version}".lstrip(",")
            try:
                request.attempt()
            except Unresolvable:
                request.limits[name] = limit
                self._move_on(old, f"{name} {chosen[name].version}")
            return True
        return False

    def _move_on(self, releases: Iterable[str], beside: str) -> None:
        request = self._request
        why = _("Its earlier releases do not work with {name}.").format(name=beside)
        for found in filter(None, (re.fullmatch(r"(.+)<([\d.]+)", each) for each in releases)):
            request.archives.pop(found[1], None)
            request.change(found[1], f"=={found[2]}.*", why)
            request.days.fixed[found[1]] = None
