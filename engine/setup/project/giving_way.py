"""What a request gives up, one thing at a time, where uv finds no set of packages.

uv's hints name the package that stood in the way. Its release is fixed, so their wording is too.
"""

import re
from collections.abc import Iterable

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from engine.model.messages import _
from engine.setup.project.request import Request
from engine.setup.python.resolver import Unresolvable

NO_WHEELS = re.compile(r"[Ww]heels (?:are \w+ )?for `([^`]+)`")


def reasons(error: Unresolvable) -> str:
    return error.details.partition("cause:")[2]


def give_way(request: Request, said: str) -> bool:
    """Whether there was anything left to try."""
    if "upload date" in said and request.days.usual:  # a mirror that tells no dates
        request.days.usual = None
        return True
    filtered = re.findall(r"`([^`]+)` was filtered by `exclude-newer", said)
    absent = re.findall(r"(\S+) was not found in the|there are no versions of ([\w-]+)", said)
    missing = [name for name in map("".join, absent) if name not in filtered]
    if missing:
        return _leave_out(request, missing)
    unheard = re.findall(r"there is no version of ([\w-]+)==", said)  # as conda's cmake 3.14.0
    if any(_to_nearest(request, name, _("The source has no such release.")) for name in unheard):
        return True
    no_wheels = NO_WHEELS.findall(said)
    if any(without_wheels(request, name, said) for name in no_wheels):
        return True
    # No second framework of any time fits, so later releases of all that it needs won't help.
    is_spent = request.days.is_spent("torch")
    return (
        (is_spent and _loosen(request, said))
        or request.days.postpone(filtered)
        or _loosen(request, said)
        or any(from_source(request, name, said) for name in no_wheels)
        or _leave_out(request, no_wheels)
    )


def _leave_out(request: Request, names: Iterable[str]) -> bool:
    """Those that only an import or a frozen list names."""
    known = [request.wanted[name] for name in dict.fromkeys(names) if name in request.wanted]
    dropped = [request.wanted.pop(each.name) for each in known if each.is_guess or each.is_spare]
    request.left_out += dropped
    return bool(dropped)


def without_wheels(request: Request, name: str, said: str) -> bool:
    wanted = SpecifierSet(request.wanted_of(name, said))
    for_system, usable, is_pure = request.releases(name)
    if later := [each for each in usable if each in wanted]:
        return (is_pure and _of_its_time(request, name, said, later)) or _wait(
            request, name, wanted
        )
    if not any(each in wanted for each in for_system) or not usable:
        # Where its makers built no wheel for Windows, its source seldom compiles there.
        is_hard = request.system.family == "windows" and not is_pure
        why = _("It has no wheel for Windows.")
        return (is_hard and _to_nearest(request, name, why)) or from_source(request, name, said)
    if not (limit := request.limits.get(name)) or any(v in SpecifierSet(limit) for v in usable):
        return False  # another package pins it
    last = max(each for each in for_system if each in wanted)
    nearest = min((each for each in usable if each > last), default=max(usable))
    why = _("It has no wheel for Python {python}.").format(python=request.python)
    request.change(name, f"=={nearest}", why)
    return True


def _wait(request: Request, name: str, wanted: SpecifierSet) -> bool:
    """Until it has a wheel. Asked of it alone, uv answers many times sooner."""
    is_put_off = request.days.postpone([name])
    while (day := request.days.of(name)) and not request.resolver.newest(
        [f"{name}{wanted}"], "--only-binary=:all:", f"--exclude-newer={day}"
    ):
        request.days.postpone([name])
    return is_put_off


def _to_nearest(request: Request, name: str, why: str) -> bool:
    pin = re.fullmatch(r"==([\d.]*\d)", request.limits.get(name, ""))
    usable = request.releases(name).usable if pin else set()
    if not pin or Version(pin[1]) in usable:
        return False
    if nearest := min((each for each in usable if each > Version(pin[1])), default=None):
        request.change(name, f"=={nearest}", why)
    return bool(nearest)


def _of_its_time(request: Request, name: str, said: str, with_wheels: Iterable[Version]) -> bool:
    """As source, where only another major version has a wheel: moviepy 1 and 2."""
    if name in request.days.later or not (day := request.days.of(name)):
        return False
    wanted = name + request.wanted_of(name, said)
    own = request.resolver.source_archive(wanted, [f"--exclude-newer={day}"])
    if not own or any(v >= own.version and v.major == own.version.major for v in with_wheels):
        return False
    request.archives[name] = own
    return True


def from_source(request: Request, name: str, said: str) -> bool:
    wanted = name + request.wanted_of(name, said)
    if re.search("[<=~]=|<", wanted.removeprefix(name + request.limits.get(name, ""))):
        request.for_others.add(name)
    # Its own day first: it may have been put off only in the hope of a wheel.
    for day in dict.fromkeys(
        (request.days.fixed.get(name, request.days.usual), request.days.of(name), None)
    ):
        dates = [f"--exclude-newer={day}"] if day else []
        if archive := request.resolver.source_archive(wanted, dates):
            request.archives[name] = archive
            return True
    return False


def _loosen(request: Request, said: str) -> bool:
    """One limit at a time: first one that another package objects to."""
    named = re.findall(r"[a-z0-9][a-z0-9-]*(?=(?:\[\S*\]|\{.*?\})?[<>=!~])", said)
    objected = re.findall(r"(?<!plan) depends? on ([a-z0-9-]+)", said)
    if not (name := next((n for n in (*objected, *named) if request.limits.get(n)), None)):
        return False
    limit = request.limits[name]
    upwards = ",".join(f">={v}" for v in re.findall(r"(?:==|>=|~=)([\w.]*\w)", limit))
    why = _("It cannot be had together with the other packages.")
    request.change(name, request.tested.pop(name, "" if upwards == limit else upwards), why)
    request.loosened.add(name)
    request.days.later.clear()
    return True
