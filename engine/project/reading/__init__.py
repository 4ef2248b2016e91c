"""Reads what a project's folder asks for: offline, and without running any of it."""

import re
from datetime import UTC, datetime
from pathlib import Path

from engine.host import files
from engine.model.errors import BadInput
from engine.model.messages import _
from engine.model.project import Package, Project
from engine.project.reading import (
    demands,
    extensions,
    inference,
    names,
    native,
    packages,
    precision,
    sources,
    systems,
)
from engine.project.reading.claims import Claims, listed
from engine.project.reading.git import Git
from engine.project.reading.imports import Imports, Modules
from engine.project.reading.tree import Tree, base, is_within, parent
from engine.project.reading.weighing import weigh


def looks_like_project(folder: Path) -> bool:
    """Whether it, or a folder in it, has Python code or a list of Python packages."""
    matches = re.compile(rf"{sources.MANIFESTS}|.*\.(py|ipynb)", re.IGNORECASE).fullmatch
    top = files.names(folder)
    inner = (name for each in sorted(top)[:100] for name in files.names(folder / each))
    has_readme = any(name.lower().startswith(("readme", "dockerfile")) for name in top)
    return any(map(matches, top)) or (has_readme and any(map(matches, inner)))


def read_project(folder: Path) -> Project:
    if not files.is_folder(folder):
        raise BadInput(_("{path} is not a folder.").format(path=folder))
    tree = Tree(folder)
    claims, git, modules, home = Claims(tree), Git(tree.root), Modules(tree), sources.home_of(tree)
    empty = git.empty_submodules(tree)
    own = {names.of_repository(re.sub("-(main|master)$", "", tree.root.name))}
    own |= {names.of_repository(git.origin)} if git.origin else set()
    sources.read_instructions(claims, home)
    sources.read_manifests(claims, home)
    sources.read_docker(claims, home)
    is_silent = home == "." and not claims.found and not tree.named(".", r".*\.py")
    in_notebooks = sources.read_notebooks(claims, home)
    inference.settle_clones(claims, own)
    built = packages.read_packages(claims, home, modules, empty)
    libraries = [
        f"{each}/__init__.py"
        for package in built
        if package.folder == home
        for each in packages.top_packages(package, modules)
        if names.normal(base(each)) in package.name
    ]
    imports = modules.follow(
        sources.code_of(claims, home), (each.folder for each in built), libraries
    )
    if not imports.needed:
        modules.follow_lines(in_notebooks, imports)
    if others := [
        folder
        for folder in modules.side_projects(home)
        if not any(is_within(file, folder) for file in imports.files)
    ]:
        message = _("These are projects of their own, to be set up separately: {folders}.")
        claims.notes.append(message.format(folders=listed(others)))
    built = packages.imported_packages(claims, built, imports, empty) + built
    # Of a copy of Transformers or the like, a paper uses a small part.
    copies = [e.folder for e in built if e.folder != home and names.is_plain(e.name)]
    built += _loaded(claims, imports, built, copies)

    framework = inference.framework_of(claims, imports, copies)
    if framework != "torch" and any("cpp_extension" in tree.code(each.file) for each in built):
        framework = "torch"
    inference.infer_framework(claims, framework, imports, built)
    inference.infer_limits(claims, libraries)
    made = {module.partition(".")[0] for each in built for module in each.modules}
    made |= {each.name.replace("-", "_") for each in built}
    made |= {part for each in empty for part in each.folder.split("/")}
    essential = inference.infer_imports(claims, imports, made, modules.names)
    itself = {
        each.asked.name for each in claims.found if names.of_repository(each.asked.url) in own
    }
    date = git.date() or _date_of_files(tree)
    texts = {file: tree.code(file) for file in imports.main}
    inference.infer_python(claims, texts)
    inference.infer_geometric(claims, imports, date)
    demands.infer_bounds(claims, texts, framework, date)
    precise = list(precision.of_precision(tree, texts)) if framework == "torch" else []
    inference.infer_flash(claims, precise)
    old_spconv = inference.leave_out_spconv(claims, texts if "spconv" in essential else {})
    essential += ["spconv"] if old_spconv and "spconv" not in essential else []
    outcome = weigh(claims, framework, imports, date, itself | {each.name for each in built})
    loaders = extensions.operation_scripts(tree, imports)
    own_builds = tuple(dict.fromkeys((*extensions.own_builds(tree, imports, built), *loaders)))
    scripts = list(demands.of_scripts(tree, imports, own_builds, loaders))
    builders = [file for each in scripts for file in tree.named(parent(each.file), r"build.*\.py")]
    texts |= {file: tree.code(file) for file in builders}
    in_c = native.read_sources(tree, built)
    outcome.needs += (
        *scripts,
        *(demands.of_subprojects(tree) if is_silent else ()),
        *demands.of_imports(imports, claims.absent, essential),
        *demands.of_folders(tree, built, empty),
        *demands.of_headers(tree, in_c),
        *demands.of_places(tree, texts, built),
        *demands.of_wheels(outcome.needs, outcome.requirements),
        *demands.of_card(tree),
        *demands.of_compat(texts),
        *demands.of_framework(texts, native.using_th(tree, in_c), framework, outcome, date),
        *systems.of_unix(imports, texts, in_c),
        *precise,
        *old_spconv,
    )
    return Project(
        name=tree.root.name,
        framework=names.FRAMEWORKS.get(framework, ""),
        python=outcome.python.wants,
        python_bounds=outcome.python.bounds if outcome.python.is_hint else outcome.python.wants,
        cuda=outcome.cuda,
        date=date,
        needs=tuple(outcome.needs),
        requirements=tuple(outcome.requirements),
        constraints=tuple(outcome.constraints),
        packages=tuple(packages.with_options(tree, built, imports)),
        submodules=packages.with_uses(claims, empty, built, imports),
        imports=tuple(essential),
        own_builds=own_builds,
        main_files=tuple(imports.main),
        notes=tuple(dict.fromkeys(claims.notes)),
    )


def _loaded(
    claims: Claims, imports: Imports, built: list[Package], copies: list[str]
) -> list[Package]:
    """In a package that compiles as it is installed, `load()` is only the fallback."""
    compiled = [each.folder for each in built if each.compiles == "cuda"]
    in_library = any(each.folder == "." for each in built)
    return [
        each
        for each in extensions.loaded_extensions(claims, imports.compiling, in_library=in_library)
        if not any(is_within(each.folder, folder) for folder in compiled)
        if each.file in imports.files or not any(is_within(each.folder, one) for one in copies)
    ]


def _date_of_files(tree: Tree) -> str:
    """An archive keeps the commit's time. A plain copy does not, and is passed over."""
    times = []
    for file in [f"{folder}/{inside[0]}" for folder, inside in tree.folders.items()][:50]:
        if tree.has(file) and (stat := (tree.root / file).stat()).st_mtime < stat.st_ctime - 86400:
            times.append(stat.st_mtime)
    middle = sorted(times)[(len(times) - 1) // 2] if times else 0
    is_told = middle > datetime(2015, 1, 1, tzinfo=UTC).timestamp()
    return datetime.fromtimestamp(middle, UTC).date().isoformat() if is_told else ""
