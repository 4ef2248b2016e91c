"""The C++ and CUDA sources of a project's extensions."""

import re
from itertools import islice

from engine.host import files
from engine.model.project import Package
from engine.project.reading.tree import NATIVE, Tree, base, is_aside, join, parent

Sources = dict[Package, dict[str, str]]

OTHERS = re.compile(r"third.?party|3rdparty|extern\w*|deps|vendor")
SOURCE, MOST_SOURCES = r".*\.(cu|cc|cpp)", 500
_HEADERS = (".h", ".cuh", ".hpp")
# Comments, and all that a condition on a version, or `#if 0`, may leave out.
_UNCOMPILED = re.compile(
    r"//.*|/\*(?s:.*?)(\*/|\Z)|^# *if(?: 0|.*(?:VERSION|HIP|ROCM))(?s:.*?)(^# *endif|\Z)", re.M
)


def read_sources(tree: Tree, built: list[Package]) -> Sources:
    return {
        package: {file: tree.code(file) for file in package.sources or _below(tree, package)}
        for package in built
        if package.compiles and (package.sources or package.kind == "setup")
    }


def _below(tree: Tree, package: Package) -> list[str]:
    found = (
        join(folder, name)
        for folder in tree.below(package.folder)
        if tree.named(folder, SOURCE) and not is_aside(folder)
        if not OTHERS.search(folder.removeprefix(package.folder))
        for name in sorted(files.names(tree.root / folder))
        if name.endswith((*NATIVE, *_HEADERS))
    )
    return list(islice(found, MOST_SOURCES))


def using_th(tree: Tree, sources: Sources) -> dict[str, str]:
    """Of those that a build takes in and that may use TH or THC, the code, with its lines kept."""
    found = {}
    for package, texts in sources.items():
        script = tree.code(package.file)
        taken = [file for file in texts if package.sources or _is_named(file, package, script)]
        included = {
            base(name) for file in taken for name in re.findall(r'#include "(.*?)"', texts[file])
        }
        for file in (*taken, *(each for each in texts if base(each) in included)):
            if re.search(r"\bTH[CAE/]", texts[file]):
                found[file] = _UNCOMPILED.sub(lambda m: "\n" * m[0].count("\n"), texts[file])
    return found


def _is_named(file: str, package: Package, script: str) -> bool:
    """Sources for an earlier PyTorch often lie unused beside those that took their place."""
    folder = parent(file)
    is_searched = folder == package.folder or re.search(rf"\b{re.escape(base(folder))}\b", script)
    is_matched = is_searched and "*." + file.rpartition(".")[2] in script
    return bool(is_matched or re.search(rf"""['"/]{re.escape(base(file))}['"]""", script))
