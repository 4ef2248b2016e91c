"""Finds the needs that engine.project.demands describes."""

import re
from collections.abc import Iterator
from itertools import islice

from engine.facts.packages import kernels
from engine.host import files
from engine.model.project import Need, Package, Requirement, Submodule
from engine.model.versions import numbers
from engine.project.demands import (
    CARD,
    COMPAT,
    COMPILE,
    FOLDER,
    FOR_TORCH,
    HEADERS,
    IMPORT,
    PART,
    SCRIPT,
    Removed,
    removed,
)
from engine.project.reading import names, native, versions
from engine.project.reading.claims import Claims, Place, Rank, Use
from engine.project.reading.conditions import is_idle
from engine.project.reading.imports import Imports
from engine.project.reading.native import MOST_SOURCES, OTHERS, SOURCE
from engine.project.reading.tree import (
    Tree,
    base,
    is_aside,
    is_within,
    join,
    line_at,
    parent,
)
from engine.project.reading.weighing import Outcome

_ASKS_FOR_THE_RELEASE = re.compile(r"__version__|hasattr\((torch|jax)|except AttributeError")
_OTHERS_FOLDER = re.compile(rf"['\"]((?:{OTHERS.pattern})/[\w.-]+)")
_CAPABILITY = re.compile(
    r"compute capability[ of>=≥*]{1,8}(\d\d?\.\d)\** ?(\+|or (higher|later|newer|above|greater))",
    re.IGNORECASE,
)
_FOR_A_PART = re.compile(r"\bif\b|optional|recommend|viewer|faster|\bonly for", re.IGNORECASE)
_IF_BUILT = re.compile(r"(\btry|\b(isfile|exists)\(.*):\n.*\bload_op_library\(")
_ASSERTED = re.compile(r"""(?m)^assert (\w+)\.__version__ == ["']([\d.]+)["'] *(#|,|$)""")
_ONLY_TENSORFLOW_1 = re.compile(
    r"(?m)^import tensorflow as tf|\b(tf|tensorflow)(\.| import )contrib"
)
_WITH_CUDA = ("cub", "thrust", "pybind11")  # or with PyTorch
_CHECKOUT_SECONDS = 60


def of_imports(imports: Imports, absent: set[str], essential: list[str]) -> Iterator[Need]:
    """Those that need a certain card, and those whose package is known to be left out."""
    for module, place in imports.reached.items():
        is_absent = module in essential and names.provider(module) in absent
        if is_absent or module in kernels():
            yield Need(IMPORT + module, "", place.file, place.line)


def of_scripts(
    tree: Tree, imports: Imports, scripts: tuple[str, ...], loaders: dict[str, str]
) -> Iterator[Need]:
    """Those beside a module that some script imports, until the user has run them."""
    for script in (each for each in scripts if not each.endswith(".py")):
        folder = parent(script)
        users = (
            each
            for each in sorted(imports.files, key=lambda f: (not tree.named(parent(f), SOURCE), f))
            if is_within(each, folder) and base(each) != "__init__.py"
        )
        made = re.findall(r"(\w+)\.so\b|pybind11_add_module\((\w+)", tree.code(script))
        imported = (rf"\b(from|import) .*\b{''.join(name)}\b" for name in made)
        loads = re.compile("|".join((r"\.so\b", *imported))).search
        user = next((each for each in users if folder != "." or loads(tree.code(each))), "")
        user = user or loaders.get(script, "")
        if user and not (_IF_BUILT.search(tree.code(user)) or _is_built(tree, folder)):
            yield Need(SCRIPT + script, "", user, 1)


def of_folders(tree: Tree, built: list[Package], empty: list[Submodule]) -> Iterator[Need]:
    """Others' headers that the sources include, and that neither the folder nor git brings."""
    for package in (each for each in built if each.compiles):
        named = {found[1]: found for found in _OTHERS_FOLDER.finditer(tree.code(package.file))}
        for path, found in named.items():
            folder = join(package.folder, path)
            is_there = not tree.is_inside(folder) or files.names(tree.root / folder)
            if is_there or any(is_within(folder, each.folder) for each in empty):
                continue
            if _is_included(tree, package.folder, re.sub(r"-[\d.]+$", "", base(path))):
                yield Need(FOLDER + folder, "", package.file, line_at(found.string, found.start()))


def _is_included(tree: Tree, folder: str, library: str) -> bool:
    include = re.compile(rf'#include [<"]{re.escape(library)}/', re.IGNORECASE)
    sources = (file for each in tree.below(folder) for file in tree.named(each, SOURCE))
    texts = map(tree.code, islice(sources, MOST_SOURCES))
    return library not in _WITH_CUDA and any(map(include.search, texts))


def of_headers(tree: Tree, sources: native.Sources) -> Iterator[Need]:
    """A library that its authors had installed, and of which its build says nothing."""
    for package in (each for each in sources if each.kind == "setup"):
        said = f"{tree.code(package.file)} {tree.code('.gitmodules')}".lower()
        lacking = {k: name for k, name in names.headers().items() if name.lower() not in said}
        for file, source in sources[package].items():
            text = re.split(r"(?m)^# *if(?:def)? ", source, maxsplit=1)[0]
            for start, name in lacking.items():
                if (at := f"\n{text}".find(f"\n#include <{start}")) >= 0:
                    yield Need(HEADERS + name, "", file, line_at(text, at))
                    return


def of_places(tree: Tree, texts: dict[str, str], built: list[Package]) -> Iterator[Need]:
    """An extension that is imported from a subfolder, as `setup.py install --home` makes one."""
    for package in (each for each in built if each.compiles and each.folder != "."):
        name = re.escape(base(package.folder))
        for file, text in texts.items() if package.modules else ():
            found = f"{base(package.folder)}." in text and re.search(
                rf"(?m)^(?:from|import) (?:\S*\.)?{name}\.(\w+)(?:\.\w+)*\.(\w+)", text
            )
            if found and found[2] in package.modules:
                inner = join(package.folder, found[1])
                if not (tree.has_folder(inner) or tree.has(f"{inner}.py")):
                    yield Need(SCRIPT + package.file, "", file, line_at(text, found.start()))
                break


def of_wheels(needs: list[Need], asked: list[Requirement]) -> Iterator[Need]:
    """Those at an address whose name tells the PyTorch that they were built for."""
    for each in asked:
        if made_for := re.search(r"torch-?([12]\.\d+)[^/]*\.whl", each.url):
            for need in islice((n for n in needs if n.what == each.name), 1):
                yield Need(each.name + FOR_TORCH, f"=={made_for[1]}.*", need.file, need.line)


def of_compat(texts: dict[str, str]) -> Iterator[Need]:
    """TensorFlow 1's interface under the name that TensorFlow 2 keeps for it, throughout."""
    using = [file for file, text in texts.items() if f"import {COMPAT} as tf" in text]
    if using and not any(map(_ONLY_TENSORFLOW_1.search, texts.values())):
        yield Need(COMPAT, "", using[0], line_at(texts[using[0]], texts[using[0]].index(COMPAT)))


def of_card(tree: Tree) -> Iterator[Need]:
    for file in tree.named(".", r"readme\.md"):
        text = tree.code(file)
        for found in _CAPABILITY.finditer(text):
            number = line_at(text, found.start())
            if not _FOR_A_PART.search(text.split("\n")[number - 1]):
                yield Need(CARD, f">={found[1]}", file, number)
                return


def of_subprojects(tree: Tree) -> Iterator[Need]:
    """For a folder that says nothing itself, and in which each has its own page and list."""
    for folder in (each for each in tree.folders if "/" not in each and not is_aside(each)):
        if tree.named(folder, r"readme.*"):
            lists = tree.named(folder, r"requirements\.txt|environment\.ya?ml")
            yield from (Need(PART + folder, "", file, 1) for file in lists[:1])


def _is_built(tree: Tree, folder: str) -> bool:
    """A library that is as old as the sources came with them, from the authors' computer."""
    below = tree.below(folder)
    sources = (file for each in below for file in tree.named(each, SOURCE))
    checkout = min((files.modified(tree.root / file) for file in sources), default=0)
    return any(
        files.modified(tree.root / file) > checkout + _CHECKOUT_SECONDS
        for each in below
        for file in tree.named(each, r".*\.(so|pyd|dll)")
    )


def of_framework(
    texts: dict[str, str], compiled: dict[str, str], framework: str, outcome: Outcome, date: str
) -> Iterator[Need]:
    """What was gone from the authors' own release can only stand in code that never runs."""
    for file in [file for file, text in texts.items() if f"{COMPILE}(" in text][:1]:
        yield Need(COMPILE, "", file, line_at(texts[file], texts[file].index(f"{COMPILE}(")))
    wants = next((each.wants for each in outcome.requirements if each.name == framework), "")
    origins = "\n".join(f"{each.name} {each.url}" for each in outcome.requirements)
    for name, row in _possible(removed(), texts):
        is_late = not versions.is_pin(wants) and int(date[:4] or 0) > row.year + 1
        applies = (row.of or name).startswith(framework) and re.search(row.package, origins)
        is_patched = row.cuda and numbers(outcome.cuda) >= numbers(row.cuda)
        if not (applies and (is_patched or versions.agree(wants, f"<{row.gone}"))):
            continue
        for file, line in islice(_uses(row, compiled if row.native else texts, is_late), 1):
            yield Need(name, f"<{row.gone}", file, line)


def infer_bounds(claims: Claims, texts: dict[str, str], framework: str, date: str) -> None:
    """A project's last commit is often years younger than its code."""
    said = (each.asked.wants for each in claims.found if each.asked.name == framework)
    is_old = any(versions.is_pin(wants) and versions.agree(wants, "<2.2") for wants in said)
    for name, row in _possible(removed("outgrown.toml"), texts):
        is_late = not is_old and int(date[:4] or 0) > row.year + 2
        for file, line in islice(_uses(row, texts, is_late), 1):
            place = Place(file, line, Rank.INFERRED, Use.IF_IMPORTED)
            claims.add(place, name.split()[0], f"<{row.gone}")
    for file, text in texts.items():
        for found in _ASSERTED.finditer(text) if "__version__ ==" in text else ():
            place = Place(file, line_at(text, found.start()), Rank.METADATA, Use.VERSION_ONLY)
            claims.add(place, names.provider(found[1]), versions.valid(f"=={found[2]}") or "")


def _possible(rows: dict[str, Removed], texts: dict[str, str]) -> Iterator[tuple[str, Removed]]:
    """Half of the rows are about imports, which spares searching the rest of each file."""
    heads = "".join(text[: text.rfind("import ") + 200] for text in texts.values())
    for name, row in rows.items():
        if row.word in heads or not row.find.startswith(("from", "(from")):
            yield name, row


def _uses(row: Removed, texts: dict[str, str], is_late: bool) -> Iterator[tuple[str, int]]:
    for file, text in texts.items():
        for found in re.finditer(f"(?m)^{row.find}", text) if row.word in text else ():
            is_sure = row.sure or row.native or found[0].startswith(("from ", "import "))
            is_guarded = not is_sure and _ASKS_FOR_THE_RELEASE.search(text)
            if is_sure or not (is_late or is_guarded or is_idle(file, found, texts)):
                yield file, line_at(text, found.start())
