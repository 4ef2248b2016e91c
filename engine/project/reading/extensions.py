"""What compiles: in a setup.py, through CMake, or by `load()` at the first import."""

import ast
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import islice

from engine.model.project import Package
from engine.project.reading.claims import Claims
from engine.project.reading.imports import Imports
from engine.project.reading.script import Script, last_name
from engine.project.reading.tree import (
    NATIVE,
    Tree,
    base,
    is_aside,
    is_within,
    join,
    line_at,
    parent,
)

CALLS_NVCC = re.compile(r"nvcc[\"']? |\$\(NVCC\)|\bsetup_\w+\.py build_ext")
_KINDS = {"CUDAExtension", "CppExtension", "Extension", "Pybind11Extension", "CMakeExtension"}
_CMAKE_CUDA = re.compile(
    r"(?:project|enable_language|find_package)\s*\([^()]{0,200}\bCUDA", re.IGNORECASE
)
_IMPORTS_LOAD = re.compile(r"cpp_extension import[\s\w,(]*(\bload|\*)")
_MOST_NEAR, _MOST_FAR = 2000, 500


def with_extensions(tree: Tree, package: Package, script: Script | None) -> Package:
    if script and not re.search(r"ext_modules\s*=\s*\[\s*\]\s*,", script.text):
        calls = [call for call in script.calls if script.called(call) & _KINDS]
        cuda = [call for call in calls if "CUDAExtension" in script.called(call)]
        lines = [call.lineno for call in cuda] + [
            node.lineno
            for node in script.nodes
            if isinstance(node, ast.Name | ast.Attribute) and last_name(node) == "CUDAExtension"
        ]
        by_hand = re.search(r"\.cu['\"]|nvcc", script.text) and any(
            tree.named(each, r".*\.cu") for each in tree.below(package.folder)
        )
        if cythonized := [call for call in script.calls if "cythonize" in script.called(call)]:
            package = replace(package, build_requires=(*package.build_requires, "cython"))
        if calls or lines or cythonized or (by_hand and "ext_modules" in script.text):
            package = replace(
                package,
                file=script.file,
                line=min(lines or [call.lineno for call in calls or cythonized], default=1),
                compiles="cuda" if lines or by_hand else "c++",
                modules=_modules(script, calls),
            )
    builders = " ".join((*package.build_requires, script.text if script else "")).lower()
    if package.compiles != "cuda" and re.search("cmake|scikit.build|skbuild", builders):
        text = tree.code(file := join(package.folder, "CMakeLists.txt"))
        if found := _CMAKE_CUDA.search(text):
            return replace(package, file=file, line=line_at(text, found.start()), compiles="cuda")
        if text:
            return replace(package, compiles="c++")
    return package


def _modules(script: Script, calls: list[ast.Call]) -> tuple[str, ...]:
    found = [script.string(script.argument(call, "name", 0)) for call in calls]
    # As in make_cuda_ext(name="nms_cuda", module="ops.nms", sources=...)
    for call in script.calls:
        parts = [script.string(script.argument(call, each)) for each in ("module", "name")]
        if all(parts) and script.argument(call, "sources"):
            found.append(".".join(parts))
    return tuple(dict.fromkeys(each for each in found if re.fullmatch(r"[\w.]+", each)))


def loaded_extensions(claims: Claims, imported: set[str], *, in_library: bool) -> list[Package]:
    """In a large project, only files near C++ sources are searched, and those that it imports."""
    tree = claims.tree
    native = [
        join(folder, name)
        for folder, listed in tree.folders.items()
        for name in listed
        if name.endswith(NATIVE)
    ]
    near = dict.fromkeys(map(parent, native))
    for _level in range(3):
        near |= dict.fromkeys(map(parent, near))

    def modules(folders: Iterable[str], most: int) -> Iterable[str]:
        inside = (each for each in folders if not is_aside(each, in_library=in_library))
        return islice((file for each in inside for file in tree.named(each, r".*\.py")), most)

    files = (*modules(near, _MOST_NEAR), *modules(tree.folders, _MOST_FAR), *sorted(imported))
    texts = {file: tree.code(file) for file in dict.fromkeys(files) if base(file) != "setup.py"}
    found, wrappers = list[Package](), set[str]()
    for file, text in texts.items():
        if "cpp_extension" in text and "load" in text:
            with claims.incidental():
                script = Script(tree, file)
                found += _loads(script, [c for c in script.calls if _is_load(script, c)], native)
                wrappers |= _wrappers(script)
    for file, text in texts.items():
        if any(f"{name}(" in text for name in wrappers) and re.search(r"\.(cu|cpp)['\"]", text):
            with claims.incidental():
                script = Script(tree, file)
                calls = [call for call in script.calls if last_name(call.func) in wrappers]
                found += _loads(
                    script, [call for call in calls if call.args or call.keywords], native
                )
    return list({(each.folder, each.modules, each.sources): each for each in found}.values())


def own_builds(tree: Tree, imports: Imports, built: list[Package]) -> tuple[str, ...]:
    """Modules and build scripts that call nvcc, as those with TensorFlow's custom operations do."""
    kernels = [
        folder
        for folder, listed in tree.folders.items()
        if any(name.endswith((".cu", ".cu.cc")) for name in listed)
        and not is_aside(folder)
        and not any(is_within(folder, each.folder) for each in built if each.compiles)
    ]
    if any(each.compiles == "cuda" for each in built):  # then only what the project imports counts
        folders = set(map(parent, imports.files))
        kernels = [each for each in kernels if (folders - {"."}) & set(_above(each))]
    if not kernels:
        return ()
    near = dict.fromkeys(folder for each in kernels for folder in _above(each))
    scripts = [file for folder in near for file in tree.named(folder, r".*\.sh|makefile")]
    files = (*sorted(imports.compiling), *scripts)
    lists = (file for folder in near for file in tree.named(folder, r"cmakelists\.txt"))
    return (
        *(file for file in files if CALLS_NVCC.search(tree.code(file))),
        *(file for file in lists if _is_for_python(tree.code(file))),
    )


def _is_for_python(cmake: str) -> bool:
    """And not for a program of its own, such as a viewer."""
    return bool(_CMAKE_CUDA.search(cmake) and re.search("(?i)python|pybind11|torch", cmake))


def operation_scripts(tree: Tree, imports: Imports) -> dict[str, str]:
    """Those that build a library of TensorFlow's operations, and the module that loads it."""
    loaded = {
        name: file for file in imports.loading for name in re.findall(r"\w+\.so\b", tree.code(file))
    }
    folders = tree.folders if loaded else ()
    scripts = [file for each in folders for file in tree.named(each, r".*\.sh|makefile")]
    return {
        script: loaded[name]
        for script in scripts[:_MOST_FAR]
        for name in re.findall(r"-o \S*?(\w+\.so)\b", tree.code(script))
        if name in loaded
    }


def _above(folder: str) -> tuple[str, ...]:
    return folder, parent(folder), parent(parent(folder))


def _is_load(script: Script, call: ast.AST) -> bool:
    if not isinstance(call, ast.Call) or not script.called(call) & {"load", "load_inline"}:
        return False
    if isinstance(call.func, ast.Attribute):
        return "cpp_extension" in script.names(call.func.value)
    return bool(_IMPORTS_LOAD.search(script.text))


def _wrappers(script: Script) -> set[str]:
    return {
        node.name
        for node in script.nodes
        if isinstance(node, ast.FunctionDef)
        and node.name != "load"
        and any(_is_load(script, inner) for inner in ast.walk(node))
    }


def _loads(script: Script, calls: list[ast.Call], native: list[str]) -> Iterator[Package]:
    folder = parent(script.file)
    for call in calls:
        name = script.string(
            script.argument(call, "name") or script.argument(call, "module_name", 0)
        )
        patterns = [
            base(each)
            for each in script.strings_behind(call, into_functions=False)
            if each.endswith(NATIVE)
        ]
        is_inline = "load_inline" in script.called(call)
        if not (name or patterns or is_inline):  # in a wrapper
            continue
        sources = () if is_inline else _sources(folder, patterns or ["*"], native)
        is_cuda = any(each.endswith(".cu") for each in (*sources, *patterns)) or any(
            script.argument(call, each) for each in ("cuda_sources", "with_cuda")
        )
        package = Package(folder, "load", script.file, call.lineno, compiles="c++", sources=sources)
        package = replace(package, modules=(name,) if name else ())
        yield replace(package, compiles="cuda") if is_cuda else package


def _sources(folder: str, patterns: list[str], native: list[str]) -> tuple[str, ...]:
    """Paths are put together in many ways, so each name is sought nearest to the folder."""
    found: list[str] = []
    for pattern in dict.fromkeys(f"*{each}" if each in NATIVE else each for each in patterns):
        matches = [file for file in native if fnmatchcase(base(file), pattern)]
        places = (folder, parent(folder), *(() if "*" in pattern else (".",)))
        within = ([file for file in matches if is_within(file, place)] for place in places)
        found += next(filter(None, within), [])[: None if "*" in pattern else 1]
    return tuple(dict.fromkeys(found))
