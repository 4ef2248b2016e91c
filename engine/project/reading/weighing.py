"""From what each source claims to one list, in which every loser names its winner."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from itertools import product

from packaging.markers import InvalidMarker, Marker

from engine.model.messages import _
from engine.model.project import Need, Requirement
from engine.project.reading import names, versions
from engine.project.reading.claims import Claim, Claims, Place, Rank, Use, listed
from engine.project.reading.imports import Imports

_SYSTEMS = (
    {"sys_platform": "linux", "platform_system": "Linux", "os_name": "posix"},
    {"sys_platform": "win32", "platform_system": "Windows", "os_name": "nt"},
)
_MOST_RIVALS = 50


@dataclass
class Outcome:
    needs: list[Need] = field(default_factory=list)
    requirements: list[Requirement] = field(default_factory=list)
    constraints: list[Requirement] = field(default_factory=list)
    python: Requirement = field(default_factory=lambda: Requirement("python"))
    cuda: str = ""


def weigh(claims: Claims, framework: str, imports: Imports, date: str, own: set[str]) -> Outcome:
    """`own` are the packages that the folder holds."""
    uses = {names.provider(each): Use.IF_IMPORTED for each in imports.anywhere}
    uses |= dict.fromkeys(
        ("python", framework, *map(names.provider, imports.needed)), Use.IF_NEEDED
    )
    essential = set(map(names.provider, imports.essential))
    groups = defaultdict[tuple[str, str], list[Claim]](list)
    for claim in sorted(claims.found, key=lambda each: each.place.rank):
        name, marker = claim.asked.name, claim.asked.marker
        if name not in own and _can_apply(marker):
            is_single = name in (*names.FRAMEWORKS, *names.COMPANIONS)
            groups[names.family(name), "" if is_single else marker].append(claim)
    frozen = claims.frozen()
    outcome, left_out = Outcome(), claims.left_out
    cuda = groups.pop(("cuda", ""), [])
    for (name, _marker), group in groups.items():
        is_used = name in uses
        group = [each for each in group if is_used or not each.is_unknown] or group
        is_asked = any(
            each.place.use <= uses.get(name, Use.INSTALL)
            for each in group
            if name in essential or not _is_of_the_image(each)
        )
        if names.is_debris(group[0].asked.name) or (group[0].is_unknown and not is_used):
            left_out += [name] if name != "pip" and group[0].place.use == Use.INSTALL else []
            continue
        asked, needs = _settle(group[:_MOST_RIVALS])
        if name == "python":
            outcome.python = asked
        elif is_asked and (place := _off_pypi(asked, group)):
            message = _(
                "{name} is not installed: what PyPI has under that name may be a placeholder or a "
                "stranger's. Give its git address in requirements.txt, or install it afterwards."
            )
            claims.note(place, message.format(name=asked.name))
            claims.absent.add(name)
        elif is_asked:
            is_spare = not is_used and all(each.place.file in frozen for each in group)
            outcome.requirements.append(_located(replace(asked, is_spare=is_spare), date))
        elif asked.wants and group[0].place.rank <= Rank.EXPORT and name != "triton":
            outcome.constraints.append(asked)
        outcome.needs += needs if is_asked or name == "python" else ()
    _settle_cuda(outcome, cuda, framework)
    if left_out:
        message = _(
            "Left out, because they come with the framework, belong to conda or one system, "
            "or have no known name on PyPI: {names}."
        )
        claims.notes.append(message.format(names=listed(sorted(left_out, key=names.is_debris))))
    return outcome


def _is_of_the_image(claim: Claim) -> bool:
    """What a Dockerfile builds from git often needs the libraries of its base image."""
    return (
        claim.place.rank == Rank.DOCKER and claim.place.use != Use.INSTALL and bool(claim.asked.url)
    )


def _off_pypi(asked: Requirement, group: list[Claim]) -> Place | None:
    """Where it is asked for, if its name alone would fetch something else."""
    if asked.url:
        return None
    if names.is_elsewhere(asked.name):
        return group[0].place
    if names.is_known(names.family(asked.name)) or names.compiles(asked.name):
        return None
    return next((each.place for each in group if each.place.has_own_site), None)


def _can_apply(marker: str) -> bool:
    """On some computer with an NVIDIA card."""
    if "platform" not in marker or "python" in marker:
        return True
    try:
        return any(
            Marker(marker).evaluate({**system, "platform_machine": machine, "extra": ""})
            for system, machine in product(_SYSTEMS, ("x86_64", "AMD64", "aarch64"))
        )
    except (InvalidMarker, ValueError):
        return False


def _settle(group: list[Claim]) -> tuple[Requirement, list[Need]]:
    """All that agree hold together. Hints come last, and the first that fits is taken."""
    kept: list[Claim] = []
    needs = []
    for claim in sorted(map(_plain, group), key=lambda each: each.place.is_hint):
        wants = claim.asked.wants
        rival = None
        if wants and not versions.agree(wants, *(each.asked.wants for each in kept)):
            rivals = (each for each in kept if not versions.agree(wants, each.asked.wants))
            rival = next(rivals, kept[0] if kept else claim)
        if not rival:
            kept.append(claim)
        place = claim.place
        winner = str(rival.place) if rival else ""
        needs.append(Need(claim.asked.name, wants, place.file, place.line, winner, place.is_hint))
    bounds = versions.narrowest(*(each.asked.wants for each in kept if not each.place.is_hint))
    wants = versions.narrowest(*(each.asked.wants for each in kept))
    is_hint = wants != bounds and not versions.is_pin(bounds)
    wanted = [each for each in group if each.place.use == Use.INSTALL] or group
    url = next((each.asked.url for each in (group[0], *wanted) if each.asked.url), "")
    asked = replace(
        wanted[0].asked,
        wants="" if url else wants,
        extras=tuple(dict.fromkeys(extra for each in wanted for extra in each.asked.extras)),
        marker="" if len({each.asked.marker for each in group}) > 1 else group[0].asked.marker,
        url=url,
        is_hint=is_hint and not url,
        is_guess=all(each.asked.is_guess for each in group),
        bounds=bounds if is_hint else "",
        compiles=any(each.place.needs_framework for each in group)
        and not names.is_known(group[0].asked.name),
    )
    return asked, list(dict.fromkeys(needs))


def _plain(claim: Claim) -> Claim:
    if claim.asked.name == "triton" and versions.is_pin(claim.asked.wants):  # PyTorch pins its own
        return replace(claim, place=replace(claim.place, is_hint=True))
    if claim.asked.name != "python":
        return claim
    return replace(claim, asked=replace(claim.asked, wants=versions.of_python(claim.asked.wants)))


def _located(asked: Requirement, date: str) -> Requirement:
    """PyPI lacks some well-known packages, or has a stranger's under their name."""
    if not asked.url and (repository := names.repository(asked.name)):
        version = asked.wants[2:] if versions.is_pin(asked.wants) and "*" not in asked.wants else ""
        url = repository.format(tag=f"@v{version}" if version else "")
        asked = replace(asked, wants="", url=url, is_hint=False, bounds="")
    # From its second version on, mmcv is what mmcv-full was.
    is_second = versions.agree(asked.wants, ">=2.0.0a0") and not "" < date < "2023-04"
    is_full = asked.name == "mmcv" and (is_second or not versions.agree(asked.wants, "<2.0.0a0"))
    is_likely = asked.compiles or (
        asked.url.startswith("git+")
        and (names.sounds_compiled(asked.name) or "=csrc/" in asked.url)
    )
    return replace(asked, compiles=is_full or is_likely or names.compiles(asked.name))


def _settle_cuda(outcome: Outcome, group: list[Claim], framework: str) -> None:
    """The CUDA that stands with the framework's winning version goes first."""
    pins = [
        each for each in outcome.needs if each.what == framework and versions.is_pin(each.wants)
    ]
    winner = next((each for each in pins if not each.overruled_by), None)
    lost = {(each.file, each.line) for each in pins if each.overruled_by}

    def order(claim: Claim) -> tuple[bool, bool, bool]:
        place = claim.place
        is_beside = bool(winner and (winner.file, winner.line) == (place.file, place.line))
        is_range = not versions.is_pin(claim.asked.wants)
        return is_range, not is_beside, (place.file, place.line) in lost

    if group:
        ordered = sorted(group, key=order)[:_MOST_RIVALS]
        asked, needs = _settle(
            [replace(each, place=replace(each.place, is_hint=False)) for each in ordered]
        )
        outcome.needs += needs
        if versions.is_pin(asked.wants):
            outcome.cuda = asked.wants.split(",")[0][2:].removesuffix(".*")
