"""The toolkit against the cards, the system, the target and MATLAB."""

from engine.compat.names import generation, span_name
from engine.compat.rules import python
from engine.compat.rules.objection import Objections, error, not_in_tables, warning
from engine.compat.situation import Card, Situation
from engine.facts.ranges import at_least, within
from engine.facts.tables import facts
from engine.model.machine import MATH_LIBRARIES, Toolkit
from engine.model.messages import N_
from engine.model.versions import release


def complete(situation: Situation, toolkit: Toolkit) -> Objections:
    wanted = ("nvcc", "headers", "cudart") if situation.needs.compiler else ("cudart",)
    more = () if situation.needs.target.name in ("builtin", "matconvnet") else MATH_LIBRARIES
    lacking = [part for part in toolkit.missing or () if part in (*wanted, "cublas", *more)]
    if lacking:
        text = N_("CUDA {version} in {path} is incomplete. It lacks: {parts}.")
        # The built-in library's own kernels do without cuBLAS.
        harmless = lacking == ["cublas"] and situation.needs.target.name == "builtin"
        yield (warning if harmless else error)(
            "toolkit-incomplete",
            text,
            N_("Add cuBLAS to it if other projects need it.") if harmless else "",
            version=toolkit.version,
            path=toolkit.path,
            parts=", ".join(lacking),
        )


def known_version(_situation: Situation, toolkit: Toolkit) -> Objections:
    if not facts().cuda_release(toolkit.version):
        name, newest = f"CUDA {toolkit.version}", facts().cuda[-1].version
        yield not_in_tables(name, newest, is_newer=at_least(toolkit.version, newest))


def with_cards(situation: Situation, toolkit: Toolkit) -> Objections:
    for card in situation.cards:
        if card.is_dropped_by(toolkit.version):
            text = N_(
                "CUDA {version} no longer supports {card} (compute capability {capability}). The "
                "last that does is CUDA {last}."
            )
            fix = N_("Install CUDA {last} or an older one beside it.")
            yield error(
                "unsupported-gpu-architecture",
                text,
                fix,
                version=release(toolkit.version),
                card=card.name,
                capability=card.capability,
                last=card.row.last_cuda,
            )
        elif card.is_known_to(toolkit.version):
            continue
        elif card in situation.held_back or (
            situation.needs.framework and _same_generation(card, toolkit.version)
        ):
            yield from through_ptx(card, toolkit.version)
        else:
            text = N_(
                "CUDA {version} is older than {card} (compute capability {capability}), which "
                "needs CUDA {first} or newer."
            )
            fix = N_("Install CUDA {first} or a newer one beside it.")
            yield error(
                "toolkit-too-old-for-gpu",
                text,
                fix,
                version=release(toolkit.version),
                card=card.name,
                capability=card.capability,
                first=card.row.first_cuda,
            )


def through_ptx(card: Card, cuda: str) -> Objections:
    if not _same_generation(card, cuda):
        text = N_(
            "{card} is newer than CUDA {version}. It runs through PTX, so the first start is slow."
        )
        yield warning("slow-first-start", text, card=card.name, version=release(cuda))


def _same_generation(card: Card, cuda: str) -> bool:
    first = facts().architecture(f"{generation(card.capability)}.0")
    return at_least(cuda, first.first_cuda)


def with_system(situation: Situation, toolkit: Toolkit) -> Objections:
    row = facts().cuda_release(toolkit.version)
    windows, oldest = situation.windows, "".join(row.windows_versions[:1]) if row else ""
    if windows and not at_least(windows, oldest):
        text = N_("CUDA {version} needs Windows {oldest} or newer, and this is Windows {windows}.")
        values = {"version": release(toolkit.version), "oldest": oldest, "windows": windows}
        yield error("toolkit-unsupported-os", text, **values)
    if row and (glibc := situation.glibc) and not at_least(glibc, row.glibc_min):
        text = N_(
            "CUDA {version} is made for systems with glibc {lowest} or newer, and this one has "
            "{glibc}."
        )
        yield warning(
            "toolkit-unsupported-os",
            text,
            version=row.version,
            lowest=row.glibc_min,
            glibc=glibc,
        )


def with_target(situation: Situation, toolkit: Toolkit) -> Objections:
    needs = situation.needs
    if within(toolkit.version, needs.cuda_span):
        return
    newest = facts().cuda[-1].version
    if needs.library and within(newest, needs.cuda_span) and at_least(toolkit.version, newest):
        return  # newer than the tables, which has a warning of its own
    text = N_("{title} needs CUDA {span}, not CUDA {version}.")
    fix = N_("Install CUDA {span} beside it.")
    yield error(
        "toolkit-framework-mismatch",
        text,
        fix,
        title=needs.title,
        span=span_name(needs.cuda_span),
        version=release(toolkit.version),
    )


def with_matlab(situation: Situation, toolkit: Toolkit) -> Objections:
    matlab, version = situation.needs.matlab_release, release(toolkit.version)
    if not matlab or version == matlab.cuda:
        return
    values = {"release": matlab.release, "own": matlab.cuda, "version": version}
    if within(version, situation.near_matlab):
        text = N_(
            "MATLAB {release} was built with CUDA {own}, not {version}. Mixing them works on some "
            "computers and fails on others."
        )
        yield warning("matlab-toolkit-mismatch", text, **values)
    else:
        text = N_(
            "MATLAB {release} was built with CUDA {own}, and CUDA {version} is too far from it."
        )
        yield error("matlab-toolkit-mismatch", text, **values)


RULES = (python.finds, with_target, with_matlab, with_cards, with_system, known_version, complete)
