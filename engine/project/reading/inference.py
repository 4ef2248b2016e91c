"""What no file declares, and the code or the other versions tell."""

import re
import tomllib
from dataclasses import replace
from itertools import islice, product

from engine import RESOURCES
from engine.facts.targets import made_for
from engine.model.messages import _
from engine.model.project import Need, Package, Requirement
from engine.project.demands import FLASH, IMPORT, OLD_SPCONV
from engine.project.reading import names, versions
from engine.project.reading.claims import Claim, Claims, Place, Rank, Use
from engine.project.reading.imports import Imports, is_main
from engine.project.reading.tree import is_within, line_at

_BUILT_ON = {
    "torch": ("torch", "torchvision", "torchaudio", "pytorch_lightning", "lightning", "timm"),
    "jax": ("jax", "jaxlib", "flax", "haiku", "optax", "equinox"),
    "tensorflow": ("tensorflow", "keras"),
}
_BROUGHT = ("google", "functorch", "caffe2")  # by a framework
_TOLD = RESOURCES / "project" / "told.toml"
_MODELS = {
    "torch": r"\((torch\.)?nn\.Module\):(?s:.{0,3000}?)def forward|\.backward\(|torch\.optim",
    "jax": r"\bjax\.(value_and_grad|grad|jit|pmap)\b|\b(flax|optax|haiku|equinox)\b",
    "tensorflow": r"GradientTape|keras\.(Model|Sequential|layers)|\btf\.(layers|variable_scope)\b",
}
_MOST_MIXED = 200
_PLAIN_SPCONV = re.compile(r"(?m)^import spconv$")
# In a signature, which is evaluated as the module is imported.
_UNION = re.compile(r"""(?m)^ *(def [^#"'\n]*\w\]? \| None|\w+: [\w.\[\], ]+ \| None( = \w+)?,$)""")
_LIMIT = re.compile(r"^([a-z]+)_(min|max)(?:imum_version)? = ['\"]([\w.]+)", re.I | re.M)


def framework_of(claims: Claims, imports: Imports, copies: list[str]) -> str:
    """By pip's name. Projects often load their data or write their logs with a second one, and the
    libraries in the folders `copies` may serve all three."""
    declared = {each.asked.name for each in claims.found if each.place.use == Use.INSTALL}
    mentioned = {each.asked.name for each in claims.found}
    files = {name: sum(imports.anywhere[each] for each in on) for name, on in _BUILT_ON.items()}
    is_mixed = sum(map(bool, files.values())) > 1
    texts = [claims.tree.code(file) for file in imports.main[:_MOST_MIXED]] if is_mixed else []

    def weight(name: str) -> tuple[bool, bool, int, bool, bool]:
        packages = set(map(names.normal, _BUILT_ON[name]))
        has_model = bool(files[name]) and any(re.search(_MODELS[name], text) for text in texts)
        first = (imports.needed[each].file for each in _BUILT_ON[name] if each in imports.needed)
        is_own = bool(copies) and not all(any(is_within(f, c) for c in copies) for f in first)
        return is_own, has_model, files[name], bool(declared & packages), name in mentioned

    best = max(_BUILT_ON, key=weight)
    return best if any(weight(best)) else ""


def infer_framework(claims: Claims, framework: str, imports: Imports, built: list[Package]) -> None:
    said = [each for each in claims.found if each.asked.name == framework]
    if (old := imports.old_tensorflow) and framework == "tensorflow":
        claims.add(old, framework, "<2")
    elif old and old.file in imports.main:  # and not only in a script that converts weights
        claims.add(replace(old, use=Use.VERSION_ONLY), "tensorflow", "<2")
    if framework == "torch" and not any(versions.is_pin(each.asked.wants) for each in said):
        for claim in [each for each in claims.found if each.asked.name in names.COMPANIONS]:
            if wants := made_for("pytorch", claim.asked.name, claim.asked.wants):
                claims.add(claim.place, framework, wants)
    _infer_from_pins(claims, framework)
    if framework and not any(each.place.use == Use.INSTALL for each in said):
        places = [each.place for each in said]
        places += [imports.needed[each] for each in _BUILT_ON[framework] if each in imports.needed]
        places += [Place(each.file, each.line, Rank.INFERRED) for each in built]
        places += [
            each.place
            for each in claims.found
            if each.asked.name in map(names.normal, _BUILT_ON[framework])
        ]
        for place in places[:1]:
            asked = Requirement(framework, said[0].asked.wants if said else "", is_guess=not said)
            claims.found.append(Claim(replace(place, use=Use.INSTALL), asked))


def _infer_from_pins(claims: Claims, framework: str) -> None:
    told = tomllib.loads(_TOLD.read_text(encoding="utf-8"))
    for library, firsts in told.pop("wheels").items():
        rows = {f"<{first}": f"<3.{8 + firsts.index(first)}" for first in firsts}
        told["hints"]["python"][library] = rows
    pins = [each for each in claims.found if versions.is_pin(each.asked.wants)]
    free = {framework, "python"} - {each.asked.name for each in pins}
    for (kind, tables), name, pin in product(told.items(), sorted(free), pins):
        rows = tables.get(name, {}).get(pin.asked.name, {})
        for key in islice((key for key in rows if versions.agree(pin.asked.wants, key)), 1):
            at = pin.place
            place = Place(at.file, at.line, Rank.INFERRED, Use.VERSION_ONLY, kind == "hints")
            claims.add(place, name, rows[key])


def infer_python(claims: Claims, texts: dict[str, str]) -> None:
    """Code is edited for years after its instructions were written."""
    for file, text in texts.items():
        if " | None" in text and "import annotations" not in text:
            uses = (u for u in _UNION.finditer(text) if text.count('"""', 0, u.start()) % 2 == 0)
            for use in islice(uses, 1):
                place = Place(file, line_at(text, use.start()), Rank.SYNTAX, Use.VERSION_ONLY)
                said = [each.asked.wants for each in claims.found if each.asked.name == "python"]
                is_earlier = said and not any(versions.agree(each, ">=3.10") for each in said)
                claims.add(place, "python", "==3.10.*" if is_earlier else ">=3.10")
                return


def infer_limits(claims: Claims, libraries: list[str]) -> None:
    """OpenMMLab's libraries and their forks refuse to be imported beside other versions."""
    for file in libraries:
        text = claims.tree.code(file)
        limits: dict[str, str] = {}
        for found in _LIMIT.finditer(text):
            name, end, version = found[1].lower(), found[2].lower(), found[3]
            is_open = f"< digit_version({found[1]}_" in text
            operator = ">=" if end == "min" else "<" if is_open else "<="
            limits[name] = f"{limits.get(name, '')},{operator}{version}".lstrip(",")
            if end == "max" and (wants := versions.valid(limits[name])) and names.is_known(name):
                place = Place(file, line_at(text, found.start()), Rank.METADATA, Use.IF_IMPORTED)
                claims.add(place, name, wants)


def infer_imports(claims: Claims, imports: Imports, own: set[str], anywhere: set[str]) -> list[str]:
    """Returns the modules that the project cannot start without.

    `own` are the modules that it builds, and `anywhere` the names of all its files and folders.
    """
    declared = {
        names.family(each.asked.name) for each in claims.found if each.place.use != Use.VERSION_ONLY
    }
    installed = {each.asked.name for each in claims.found if each.place.use == Use.INSTALL}
    foreign, unexplained = [], []
    for module, place in imports.needed.items():
        name = names.of_module(module)
        is_declared = names.family(name or names.normal(module)) in declared
        if module in own or (
            module in anywhere and not is_declared and not names.is_telling(module)
        ):
            continue
        foreign.append(module)
        is_essential = module in imports.essential
        is_heavy = names.compiles(name) or names.repository(name) or name in names.FRAMEWORKS
        if is_declared or _is_like(module, installed):
            continue
        if name and (is_essential or not is_heavy):
            claims.found.append(Claim(place, Requirement(name, is_guess=True)))
        else:
            message = _("{module} is imported, but nothing declares it. It is not installed.")
            claims.note(place, message.format(module=module))
            is_a_tool = place.file.startswith("tools/") and not is_main(place.file)
            is_needed = is_essential and not (is_a_tool or module in _BROUGHT)
            unexplained += [module] if is_needed else []
    claims.absent |= set(map(names.provider, _in_no_package(claims, imports, unexplained)))
    return [module for module in foreign if module in imports.essential]


def _in_no_package(claims: Claims, imports: Imports, modules: list[str]) -> list[str]:
    """A package that the table lacks may hold one module of any name, and a repository many.
    A frozen list is full of such packages, which others brought, so there the name must be like."""
    used = set(map(names.provider, imports.anywhere)) | {"python", "cuda", "pip"}
    unknown = [
        each
        for each in claims.found
        if each.place.use == Use.INSTALL and not each.is_unknown
        if (name := names.family(each.asked.name)) not in used and not names.is_known(name)
    ]
    if not modules or claims.tree.has(".gitmodules") or any(each.asked.url for each in unknown):
        return []
    every, frozen = {each.asked.name for each in unknown}, claims.frozen()
    free = {each.asked.name for each in unknown if each.place.file not in frozen}
    free -= {name for name in free for module in imports.anywhere if _resembles(module, name)}
    left = [module for module in modules if not any(_resembles(module, name) for name in every)]
    return left if len(left) > len(free) else []


def _resembles(module: str, package: str) -> bool:
    """As Crypto does pycryptodome, and skopt scikit-optimize."""
    stem = re.sub("^(py|sk)(?=...)", "", names.normal(module).partition("-")[0])
    return stem[:5] in package.replace("-", "")


def infer_flash(claims: Claims, needs: list[Need]) -> None:
    """Transformers refuses flash_attention_2 without the package, and does not ask for it."""
    for need in (each for each in needs if each.what == IMPORT + FLASH):
        place = Place(need.file, need.line, Rank.INFERRED)
        claims.found.append(Claim(place, Requirement(names.of_module(FLASH), is_guess=True)))


def leave_out_spconv(claims: Claims, texts: dict[str, str]) -> list[Need]:
    """Its first version is not on PyPI, and its source includes Boost (include/spconv/nms.h)."""
    asked = [each for each in claims.found if each.asked.name.startswith("spconv")]
    layers = (file for file, text in texts.items() if re.search(r"spconv\.(Sparse|SubM)", text))
    uses = ((file, _PLAIN_SPCONV.search(texts[file])) for file in layers)
    places = [(file, line_at(use.string, use.start())) for file, use in uses if use]
    first = [each for each in asked if re.search(r"spconv-?1|@v?1\.", each.asked.url)]
    installed = [each for each in asked if each.place.use == Use.INSTALL]
    if all(each in first for each in installed):
        places += [(each.place.file, each.place.line) for each in installed]
    claims.found[:] = (each for each in claims.found if each not in (asked if places else first))
    claims.absent -= {"spconv"} if places else set()
    return [Need(*OLD_SPCONV, file, line) for file, line in places[:1]]


def infer_geometric(claims: Claims, imports: Imports, date: str) -> None:
    """Before 2.3, torch-geometric imports two packages that it does not ask for."""
    said = (each.asked.wants for each in claims.found if each.asked.name == "torch-geometric")
    pin = next(filter(versions.is_pin, said), "")
    is_old = versions.agree(pin, "<2.3") if pin else "" < date < "2023-03-23"
    if is_old and (place := imports.needed.get("torch_geometric")):
        for name in ("torch-scatter", "torch-sparse"):
            claims.found.append(Claim(place, Requirement(name, is_guess=True)))


def _is_like(module: str, declared: set[str]) -> bool:
    """As taming is in taming-transformers."""
    name = names.normal(module)
    return not names.of_module(module) and any(
        name in (each.replace("-", ""), *each.split("-"), each.removeprefix("py"))
        for each in declared
    )


def settle_clones(claims: Claims, own: set[str]) -> None:
    """A clone that the instructions install is another's package, or else the project itself."""
    for claim in claims.clones:
        asked, name = claim.asked, claim.asked.name
        repository, _hash, folder = asked.url.partition("#subdirectory=")
        origin = names.of_repository(repository)
        may_be_own = origin == claims.first_clone and not names.is_known(name)
        is_here = claims.tree.named(folder or ".", r"setup\.py|pyproject\.toml")
        if origin in own or (may_be_own and is_here):
            if claim.place.use == Use.INSTALL and claims.tree.has_folder(folder or "."):
                claims.folders.setdefault(folder or ".", claim.place)
                claims.extras.setdefault(folder or ".", asked.extras)
        elif not any(names.family(each.asked.name) == name for each in claims.found):
            claims.found.append(claim)
