"""Which of a project's files say how to install it."""

import re
from dataclasses import replace

from engine.project.reading import (
    commands,
    conda_specs,
    docker,
    environment,
    locks,
    metadata,
    notebooks,
    readme,
    versions,
)
from engine.project.reading.claims import Claims, Place, Rank, Use
from engine.project.reading.requirements import is_for_development, read_requirements
from engine.project.reading.tree import Tree, base, is_aside, join, parent

MANIFESTS = (
    r"(.*[-_.])?(env|environment|conda)([-_.].*)?\.ya?ml|.*requirements?.*\.(txt|in)"
    rf"|(pyproject|pixi)\.toml|setup\.py|{locks.NAMES}"
)

_PAGE = r"(\.(md|rst|txt|markdown))?"
_OTHER_COMPUTERS = re.compile(
    r"(?<![a-z])(cpu|mac(os)?|osx|m1|mps|rocm|amd|tpu|xpu|npu|jetson|arm)(?![a-z])"
)
_MOST_SCRIPTS = 20


def home_of(tree: Tree) -> str:
    """The top folder, unless it has no code and one folder in it has the project."""
    if tree.named(".", rf"{MANIFESTS}|.*\.py"):
        return "."
    homes = [
        folder
        for folder in tree.folders
        if "/" not in folder and not is_aside(folder) and tree.named(folder, MANIFESTS)
    ]
    return homes[0] if len(homes) == 1 else "."


def code_of(claims: Claims, home: str) -> str:
    """Where the top has no code, it is beside the requirements that the instructions install."""
    lists = [parent(file) for file in claims.files if file.endswith((".txt", "ml"))]
    folders = (each for each in (home, *lists) if claims.tree.named(each, r".*\.py"))
    has_code = any(claims.tree.named(each, r".*\.py") for each in claims.tree.below(home))
    return next(folders, home if has_code else ".")


def read_instructions(claims: Claims, home: str) -> None:
    tree = claims.tree
    for folder in dict.fromkeys((home, ".")):
        pages = tree.named(folder, rf"readme([-_.]?(en|zh|cn|zh.cn))?{_PAGE}")
        for file in sorted(pages, key=len)[:1]:
            with claims.incidental():
                readme.read_page(claims, file, is_about_installing=False)
    folders = [
        home,
        *(each for each in tree.folders if re.match(r"(docs?|readme)(/(en|source))?$", each)),
    ]
    for pattern in (r"install(ation)?", r"(get(ting)?.started|setup|environment|安装.*)"):
        pages = [file for folder in folders for file in tree.named(folder, pattern + _PAGE)]
        for file in pages[:1]:
            with claims.incidental():
                readme.read_page(claims, file, is_about_installing=pattern.startswith("install"))
    name = r"(install|setup|(create|make|build|prepare|conda)[-_]?env|env)\w*\.(sh|bat|ps1)"
    usual = _best(
        [file for each in (home, join(home, "scripts")) for file in tree.named(each, name)]
    )
    named = [file for file, place in claims.files.items() if place.use == Use.INSTALL]
    scripts = [file for file in named if file.endswith(".sh")]
    is_named = any(re.search("instal|setup|env", file) for file in scripts)
    for file in (scripts + ([] if is_named else usual[:1]))[:_MOST_SCRIPTS]:
        with claims.incidental():
            commands.read_script(claims, file, Place(file, 1, Rank.COMMAND))


def read_manifests(claims: Claims, home: str) -> None:
    tree = claims.tree
    named = _suitable([file for file, place in claims.files.items() if place.use == Use.INSTALL])
    for file in tree.named(home, locks.NAMES)[-1:]:
        locks.read_lock(claims, file)
    if pinned := tree.text(file := join(home, ".python-version")).split():
        conda_specs.read_spec(claims, Place(file, 1, Rank.ENVIRONMENT), f"python={pinned[0]}")
    metadata.read_pixi(claims, home)
    folders = [
        join(home, each) for each in (".", "env", "envs", "conda", "environment", "requirements")
    ]
    yamls = _best([file for folder in folders for file in tree.named(folder, r".*\.ya?ml")])
    # Failing those, one that the README creates under a heading that does not speak of installing.
    if not (named or _usual_lists(tree, home)):
        mentioned = (file for file, place in claims.files.items() if place.use == Use.IF_NEEDED)
        yamls += _best([file for file in mentioned if file.endswith("ml")])
    if named and any(file.endswith("ml") for file in claims.retired):
        yamls = []  # the instructions have moved on from conda
    for file in (*(each for each in named if each.endswith("ml")), *yamls[:50]):
        is_usual = re.fullmatch(r"environment\.ya?ml", base(file), re.IGNORECASE)
        if is_usual or environment.is_environment(tree.code(file)):
            environment.read_environment(claims, file, is_left_over=_is_left_over(claims, file))
            break
    lists = [file for file in named if not file.endswith(("ml", ".sh"))]
    if not any(parent(file) == home for file in lists):
        lists += _usual_lists(tree, home)
    for file in lists:
        read_requirements(claims, file, Place(file, 1, Rank.REQUIREMENTS))


def _is_left_over(claims: Claims, file: str) -> bool:
    """From the project that it was forked from: the instructions choose Python and PyTorch anew."""
    typed = (c for c in claims.found if (c.place.rank, c.place.use) == (Rank.COMMAND, Use.INSTALL))
    pinned = {each.asked.name for each in typed if versions.is_pin(each.asked.wants)}
    return file not in claims.files and {"python", "torch"} <= pinned


def _usual_lists(tree: Tree, home: str) -> list[str]:
    found = _best(tree.named(home, r".*requirements?.*\.(txt|in)|reqs\.txt"))
    usual = [join(home, f"requirements/{name}.txt") for name in ("requirements", "runtime", "base")]
    return (found or [file for file in usual if tree.has(file)])[:1]


def read_docker(claims: Claims, home: str) -> None:
    folders = (home, join(home, "docker"), join(home, "utils/docker"))
    found = _best([file for each in folders for file in claims.tree.named(each, ".*dockerfile.*")])
    is_alone = not any(each.place.use == Use.INSTALL for each in claims.found)
    before = set(claims.files)
    for file in found[:1]:
        with claims.incidental():
            docker.read_dockerfile(claims, file, Use.INSTALL if is_alone else Use.IF_NEEDED)
            for each, place in list(claims.files.items()):
                if is_alone and each not in before and each.endswith(".txt"):
                    read_requirements(claims, each, replace(place, is_hint=False))
    for file in claims.tree.named(home, r"cog\.yaml"):
        with claims.incidental():
            environment.read_cog(claims, file)


def read_notebooks(claims: Claims, home: str) -> list[tuple[Place, str]]:
    """Only where nothing else lists packages. Returns their import statements."""
    is_said = any(c.place.use == Use.INSTALL and c.asked.name != "python" for c in claims.found)
    if is_said or claims.tree.named(home, MANIFESTS):
        return []
    return notebooks.read_notebooks(claims, home)


def _suitable(files: list[str]) -> list[str]:
    return [
        file
        for file in files
        if not is_for_development(file) and not _OTHER_COMPUTERS.search(file.lower())
    ]


def _best(files: list[str]) -> list[str]:
    """The plainest name first, and then one for the card."""

    def order(file: str) -> tuple[bool, bool, bool, int, bool]:
        stem = base(file).lower().partition(".")[0]
        is_plain = stem in ("environment", "requirements", "install", "dockerfile")
        is_for_card = bool(re.search(r"gpu|cu(da|\d)", file.lower()))
        return not is_plain, not is_for_card, file.endswith(".in"), len(file), parent(file) != "."

    return sorted(_suitable(files), key=order)
