"""Which of the project's folders are installed."""

import re
from dataclasses import replace

from engine.model.messages import _
from engine.model.project import Package, Submodule
from engine.project.reading import names
from engine.project.reading.claims import Claims, Place, Rank, listed
from engine.project.reading.extensions import CALLS_NVCC, with_extensions
from engine.project.reading.imports import Imports, Modules
from engine.project.reading.metadata import read_metadata
from engine.project.reading.opt_in import is_switched_off
from engine.project.reading.tree import Tree, base, is_aside, is_within, join, parent

_DESCRIBING = ("setup.py", "pyproject.toml")
_BUILDS = re.compile(r"Extension|ext_modules|scikit.build")


def read_packages(
    claims: Claims, home: str, modules: Modules, empty: list[Submodule]
) -> list[Package]:
    """The project itself, what its instructions name, and what compiles in any subfolder."""
    found = {home: _read(claims, home, Rank.METADATA)}
    own = found[home]
    if own and not (own.compiles or home in claims.folders or _is_library(claims, own, modules)):
        found[home] = None
    while waiting := [folder for folder in claims.folders if folder not in found]:
        for folder in waiting:
            found[folder] = _presumed(folder, empty) or _read(claims, folder, Rank.SUBPACKAGE)
    passed_over = []
    for folder, listing in claims.tree.folders.items():
        files = [join(folder, name) for name in _DESCRIBING if name in listing]
        if folder in found or not any(_BUILDS.search(claims.tree.code(file)) for file in files):
            continue
        outer = (each for each in found.values() if each and each.compiles)
        is_another = claims.folders and claims.tree.has_folder(f"{folder}/configs")  # project
        is_extra = is_another or is_aside(folder, in_library=bool(found[home]))
        if is_extra or any(is_within(folder, each.folder) for each in outer):
            passed_over.append(folder)
        else:
            with claims.incidental():
                found[folder] = _read(claims, folder, Rank.SUBPACKAGE)
    if passed_over:
        message = _("These folders compile too, but nothing asks for them: {folders}.")
        claims.notes.append(message.format(folders=listed(passed_over)))
    # The project itself may need the others to build.
    ordered = _without_copies([each for each in (*list(found.values())[1:], found[home]) if each])
    if any(each.compiles == "cuda" and not each.is_presumed for each in ordered):
        return [replace(each, compiles="cuda") if each.is_presumed else each for each in ordered]
    return ordered


def _without_copies(packages: list[Package]) -> list[Package]:
    """Of two copies of one extension, the second would only replace the first."""
    first: dict[object, Package] = {}
    for each in packages:
        first.setdefault((each.name, each.modules or each.folder), each)
    return list(first.values())


def _read(claims: Claims, folder: str, rank: Rank) -> Package | None:
    found = read_metadata(claims, folder, rank)
    if not found.is_buildable:
        return None
    builders = tuple(dict.fromkeys(found.build_requires))
    package = Package(folder, "setup", found.file, name=found.name, build_requires=builders)
    package = with_extensions(claims.tree, package, found.script)
    if package.compiles and _is_switched_off(claims.tree, package):
        return replace(package, compiles="", modules=())
    if package.compiles == "cuda" and _has_shed_its_kernels(claims.tree, package):
        message = _("Its kernels are not in the folder, so this package is not built.")
        claims.note(Place(package.file, package.line, rank), message)
        return None
    return None if package.compiles and _is_built_by_make(claims.tree, package) else package


def _is_built_by_make(tree: Tree, package: Package) -> bool:
    """Its setup.py only links what a Makefile or a script beside it has compiled."""
    script = tree.code(package.file)
    links = re.search(r"\b(libraries|extra_objects)\s*=", script) and not re.search(
        r"\.cu['\"]", script
    )
    others = (tree.code(file) for file in tree.named(package.folder, r".*\.sh|makefile"))
    return bool(links) and any(CALLS_NVCC.search(text) for text in others)


def _is_switched_off(tree: Tree, package: Package) -> bool:
    """Its authors never mention the switch, so they ran it without its kernels."""
    pages = (
        file for each in (".", package.folder) for file in tree.named(each, "(readme|install).*")
    )
    return is_switched_off(tree.code(package.file), " ".join(map(tree.code, pages)))


def _has_shed_its_kernels(tree: Tree, package: Package) -> bool:
    """Forks of a library delete them, and leave a setup.py that has a switch for them."""
    has_switch = re.search(
        r"[\"']--(no|without)[-_](cuda|ext)|getenv\([\"']\w+_EXT[\"']", tree.code(package.file)
    )
    kernels = (tree.named(folder, r".*\.cu") for folder in tree.folders)
    return bool(has_switch) and not tree.has(".gitmodules") and not any(kernels)


def _is_library(claims: Claims, package: Package, modules: Modules) -> bool:
    """A folder of scripts may have a pyproject.toml for its dependencies alone."""
    inside = top_packages(package, modules)
    if base(package.file) != "pyproject.toml":
        return bool(inside) or "py_modules" in claims.tree.code(package.file)
    return bool(package.build_requires) and any(
        names.normal(base(each)) in package.name or base(parent(each)) == "src" for each in inside
    )


def top_packages(package: Package, modules: Modules) -> list[str]:
    homes = (package.folder, join(package.folder, "src"), join(package.folder, "python"))
    return sorted(
        folder
        for folder in modules.folders
        if parent(folder) in homes
        and f"{folder}/__init__.py" in modules.files
        and not is_aside(base(folder))
    )


def _presumed(folder: str, empty: list[Submodule]) -> Package | None:
    """What an empty submodule compiles can only be told from its name."""
    module = next((each for each in empty if is_within(folder, each.folder)), None)
    if not module:
        return None
    name = names.of_repository(folder)
    is_cuda = names.compiles(name) or names.sounds_compiled(f"{folder} {base(module.url)}")
    package = Package(folder, "setup", ".gitmodules", module.line, name, is_presumed=True)
    return replace(package, compiles="cuda") if is_cuda else package


def imported_packages(
    claims: Claims, packages: list[Package], imports: Imports, empty: list[Submodule]
) -> list[Package]:
    """Folders that no instruction names, but whose module the project imports."""
    wanted = set(map(names.normal, imports.needed))
    taken = {name for each in packages for name in (each.folder, each.name)}
    found: list[Package | None] = []
    for folder in (*claims.tree.folders, *(each.folder for each in empty)):
        name = names.of_repository(folder)
        # One at the top is imported as it stands.
        if name in wanted and "/" in folder and not taken & {folder, name}:
            with claims.incidental():
                found.append(_presumed(folder, empty) or _read(claims, folder, Rank.SUBPACKAGE))
    return [each for each in found if each]


def with_options(tree: Tree, packages: list[Package], imports: Imports) -> list[Package]:
    """Marks those that are imported, but never at the top of a module."""

    def is_optional(package: Package) -> bool:
        own = {base(file).removesuffix(".py") for file in tree.named(package.folder, r".*\.py")}
        own |= {module.partition(".")[0] for module in package.modules}
        is_entered = any(is_within(file, package.folder) for file in imports.main)
        return not (is_entered or own & imports.reached.keys()) and bool(own & imports.words)

    return [
        replace(each, is_optional=bool(each.compiles) and is_optional(each)) for each in packages
    ]


def with_uses(
    claims: Claims, empty: list[Submodule], packages: list[Package], imports: Imports
) -> tuple[Submodule, ...]:
    """A viewer or a data set among the submodules need not be fetched."""
    compiled = [each.folder for each in packages if each.compiles and not each.is_presumed]
    scripts = " ".join(claims.tree.code(each.file) for each in packages if not each.is_presumed)
    words = set(map(names.normal, imports.words))

    def is_needed(folder: str) -> bool:
        return (
            any(is_within(each.folder, folder) for each in packages)
            or any(is_within(folder, each) for each in compiled)
            or (bool(compiled) and base(folder) in scripts)
            or (
                names.normal(base(folder)) in words
                and names.normal(base(parent(folder))) in words | {"-"}
            )
            or names.normal(base(folder)) in map(names.normal, imports.anywhere)
        )

    return tuple(replace(each, is_needed=is_needed(each.folder)) for each in empty)
