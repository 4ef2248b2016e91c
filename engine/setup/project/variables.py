"""The variables of a project's environment, and the hook that gives them to its Python."""

import os
import zlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from engine import RESOURCES
from engine.host import disk, files, processes
from engine.model.events import Job
from engine.model.machine import Compiler
from engine.model.versions import major, numbers
from engine.setup.project import cuda_libraries
from engine.setup.project.folders import python_folder
from engine.setup.project.record import EXTENSIONS, LINKS, VENV, Record, python_in
from engine.setup.project.sources import NATIVE, homes_in, run_from
from engine.setup.project.work import Work
from engine.toolchain.environment import compiler_environment

_HOOK = "gpuready_project"
_SCRIPTS = [
    RESOURCES / "project" / f"gpuready_{name}.py"
    for name in ("old_python", "old_torch", "old_jax", "old_scipy", "windows_torch", "project")
]
_NOT_OF_VCVARS = ("TMP", "TEMP", "GPUREADY_", "LANGUAGE", "PROMPT")
# Python.h includes it up to 3.8, and uses nothing of it. conda-forge's g++ has none, nor its 3.7.
_CRYPT = "#if __has_include_next(<crypt.h>)\n#include_next <crypt.h>\n#endif\n"
_LISTS = ("PATH", "INCLUDE", "LIB", "LIBPATH")


def site_packages(folder: Path, python: str) -> Path:
    return folder / VENV / ("Lib" if files.WINDOWS else f"lib/python{python}") / "site-packages"


def variables_of(work: Work, folder: Path, job: Job) -> tuple[dict[str, str], dict[str, str]]:
    """Those that are set, and those that get entries put before their own."""
    stack, site = work.plan.stack, site_packages(folder, work.python)
    variables = {"GPUREADY_PROJECT": str(folder), "TORCH_EXTENSIONS_DIR": str(folder / EXTENSIONS)}
    paths: dict[str, list[object]] = {"PATH": [python_in(folder).parent]}
    variables |= work.switches
    if work.mender.arch_list:
        variables["TORCH_CUDA_ARCH_LIST"] = work.mender.arch_list
    if stack.toolkit:
        home = Path(stack.toolkit.path)
        variables |= dict.fromkeys(("CUDA_HOME", "CUDA_PATH"), str(home))
        paths["PATH"].append(home / "bin")
    if stack.compiler and stack.compiler.vcvars:
        for name, value in _of_vcvars(stack.compiler, job):
            if name in _LISTS:
                paths.setdefault(name, []).append(value)
            else:
                variables[name] = value
        variables["DISTUTILS_USE_SDK"] = "1"  # or setuptools takes the newest toolset
        if stack.toolkit and major(stack.toolkit.version) >= 13:
            variables["NVCC_APPEND_FLAGS"] = "-Xcompiler /Zc:preprocessor"
    elif stack.compiler and (cxx := stack.compiler.path):
        cc = "gcc".join(cxx.rsplit("g++", 1))
        variables |= {"CC": cc, "CXX": cxx, "CUDAHOSTCXX": cxx}
        paths["PATH"].append(Path(cxx).parent)
        paths["CPATH"] = [each for each in site.glob("nvidia/*/include") if _adds_to_nvcc(each)]
        paths["CPATH"] += [python_folder(folder, work.python) / "include", folder / LINKS]
        stubs = [Path(stack.toolkit.path, "lib64/stubs")] if stack.toolkit else []
        paths["LIBRARY_PATH"] = [_links(site, folder / LINKS), *stubs]
        if numbers(work.python) < (3, 8):  # it links with --sysroot=/, as for the system's g++
            roots = Path(cxx).parents[1].glob("*-conda-linux-gnu/sysroot")
            paths["LDFLAGS"] = [f"-Wl,--sysroot={root}" for root in roots]
    for name, entry in cuda_libraries.entries(stack, site):
        paths.setdefault(name, []).append(entry)
    return variables, {
        name: os.pathsep.join(map(str, each)) for name, each in paths.items() if each
    }


def _of_vcvars(compiler: Compiler, job: Job) -> Iterator[tuple[str, str]]:
    own = {name.upper(): value for name, value in processes.own_environment().items()}
    for name, value in compiler_environment(compiler, job).items():
        if value != own.get(name) and not name.startswith(_NOT_OF_VCVARS):
            before = own.get(name, "").split(os.pathsep) if name in _LISTS else []
            yield name, os.pathsep.join(e for e in value.split(os.pathsep) if e not in before)


def _adds_to_nvcc(include: Path) -> bool:
    """The runtime's headers must be nvcc's own, and some wheels have them without crt/."""
    return include.parent.name not in ("cuda_runtime", "cuda_nvcc")


def _links(site: Path, folder: Path) -> Path:
    """NVIDIA's wheels have libcublas.so.12, but not the name that -lcublas looks for."""
    disk.remove_tree(folder)
    folder.mkdir()
    (folder / "crypt.h").write_text(_CRYPT, encoding="ascii")
    libraries = {each.name.partition(".so")[0]: each for each in site.glob("nvidia/*/lib/*.so.*")}
    for name, library in libraries.items():
        (folder / f"{name}.so").symlink_to(library)
    return folder


def install_hook(work: Work, folder: Path, record: Record, mended: Mapping[Path, Path]) -> None:
    """`mended` are the copies of the project's folders that have mends, by their originals."""
    site, compiler = site_packages(folder, work.python), work.plan.stack.compiler
    runtime = (
        Path(compiler.path).parents[1] / "lib/libstdc++.so.6"
        if compiler and compiler.path
        else None
    )
    settings = {
        "variables": record.variables,
        "paths": record.paths,
        "folder": str(work.directory),
        "search": list(_only_editable(work, record)),
        "homes": dict(_homes(work, record)),
        "built": [str(work.directory / key) for key, each in record.built.items() if each.binaries],
        "generated": [name for each in record.built.values() for name in each.generated],
        "preloads": {
            "torch": [str(runtime)] if runtime and runtime.exists() else [],
            "tensorflow": cuda_libraries.libraries_of(work.plan.stack),
            "cupy": cuda_libraries.for_cupy(work.plan.stack, site),
        },
        "mended": {str(own): (str(copy), _stamps(own)) for own, copy in mended.items()},
    }
    (site / f"{_HOOK}.pth").unlink(missing_ok=True)  # its settings may be another release's
    for script in _SCRIPTS:
        disk.write_durably(site / script.name, script.read_bytes())
    line = f"import {_HOOK}; {_HOOK}.start({settings!a})\n"
    # Not by way of a hidden draft: where the mark outlasts the rename, Python skips the file.
    (site / f"{_HOOK}.pth").write_text(line, encoding="ascii")


def tool_folders(work: Work) -> list[str]:
    return [
        step.folder for step in work.plan.steps if step.folder and step.component != "libraries"
    ]


def has_this_hook(work: Work, folder: Path) -> bool:
    """And not that of another release of gpuready."""
    site = site_packages(folder, work.python)
    return all(files.text(site / script.name) == files.text(script) for script in _SCRIPTS)


def is_current(work: Work, folder: Path, record: Record) -> bool:
    return has_this_hook(work, folder) and set(tool_folders(work)) <= set(record.shared)


def _stamps(folder: Path) -> dict[str, int]:
    native = (each for each in files.children(folder) if NATIVE.search(each.name))
    return {each.name: zlib.crc32(each.read_bytes()) for each in native if each.is_file()}


def _only_editable(work: Work, record: Record) -> Iterator[str]:
    """Without __init__.py files a setup.py installs nothing, and works only by `pip install -e`."""
    for key, built in record.built.items():
        if built.source and not built.modules:
            own = files.exists(work.directory / key / "setup.py")
            yield str(work.directory / key) if own else built.source


def _homes(work: Work, record: Record) -> Iterable[tuple[str, str]]:
    """For each module that was installed from the project's folder, where it lies there."""
    for package in work.project.packages:
        built = record.built.get(package.folder) if package.kind == "setup" else None
        folder = work.directory / package.folder
        homes = homes_in(folder if package.folder == "." else run_from(folder))
        for module in built.modules if built else ():
            own = (each / name for each in homes for name in (module, f"{module}.py"))
            if found := files.first(own):
                yield module, str(found.parent)
