"""Every CUDA Toolkit, with what it lacks."""

import re
from collections.abc import Sequence
from pathlib import Path

from engine.host import files
from engine.model.errors import Failure
from engine.model.machine import MATH_LIBRARIES, Toolkit
from engine.model.versions import numbers
from engine.survey import host_config, layout
from engine.survey.places import Places, Root
from engine.survey.probes import Probing

_CUDART = re.compile(r"libcudart(_static\.a|\.so[\d.]*)|cudart(64_\d+\.dll|(_static)?\.lib)")
_CUBLAS = re.compile(r"libcublas\.so[\d.]*|cublas64_\d+\.dll")


def find(roots: Sequence[Root], places: Places, probing: Probing) -> tuple[Toolkit, ...]:
    """The active toolkit comes first, and then the newest."""
    on_path = places.first_on_path(layout.NVCC)
    active = on_path and layout.behind_wrappers(on_path, places.terminal)
    likely = [root for root in roots if _is_toolkit(root, places)]
    found = probing.each("toolkit", lambda root: _examine(root, active, places, probing), likely)
    return tuple(sorted(found, key=lambda one: (one.active, numbers(one.version)), reverse=True))


def _is_toolkit(root: Root, places: Places) -> bool:
    if _nvcc(root.path, places) or _include_folder(root.path):
        return True
    # Many programs bring a copy of the runtime, and that makes none of them a toolkit.
    packaged = root.origin in ("conda", "gpuready") or root.path.parent.name == "nvidia"
    named = re.search(r"cuda[-/]?v?[\d.]*$", root.path.as_posix().lower())
    if not packaged and not named:
        return False
    return bool(_declared_version(root.path) or _libraries(root.path, _CUDART, places))


def _examine(root: Root, active: Path | None, places: Places, probing: Probing) -> Toolkit | None:
    nvcc, include = _nvcc(root.path, places), _include_folder(root.path)
    cudart, cublas = (_libraries(root.path, kind, places) for kind in (_CUDART, _CUBLAS))
    version = (
        _declared_version(root.path)
        or (nvcc and _nvcc_version(nvcc, places, probing))
        or _header_version(include)
        or _runtime_version(root.path, cudart)
    )
    if not version:
        return None
    present = {
        "nvcc": nvcc,
        "headers": include and host_config.locate(include),
        "cudart": cudart,
        "cublas": cublas and (not include or files.exists(include / "cublas_v2.h")),
    }
    if include and root.origin == "gpuready":  # setup leaves these out where they are not needed
        present |= {name: files.exists(include / f"{name}.h") for name in MATH_LIBRARIES}
    return Toolkit(
        version,
        str(root.path),
        root.origin,
        nvcc=str(nvcc) if nvcc else None,
        include_folder=str(include) if include else None,
        library_folders=tuple(dict.fromkeys(str(file.parent) for file in cudart + cublas)),
        missing=tuple(part for part, found in present.items() if not found),
        limits=host_config.limits(include) if include else None,
        active=nvcc is not None and layout.behind_wrappers(nvcc, places.terminal) == active,
        aliases=tuple(map(str, root.aliases)),
    )


def _nvcc(root: Path, places: Places) -> Path | None:
    nvcc = root / "bin" / layout.NVCC
    if not files.is_program(nvcc):
        return None
    owner = layout.root_of(layout.behind_wrappers(nvcc, places.terminal).parent)
    return nvcc if owner == root else None


def _include_folder(root: Path) -> Path | None:
    headers = (
        folder / name
        for folder in layout.include_folders(root)[:-1]
        for name in ("cuda_runtime.h", "cuda_runtime_api.h")
    )
    header = files.first(headers)
    # A header that is a link into another toolkit belongs to that one.
    return header.parent if header and files.real(header).is_relative_to(root) else None


def _libraries(root: Path, kind: re.Pattern[str], places: Places) -> list[Path]:
    found = (file for folder in layout.library_folders(root) for file in places.libraries(folder))
    return [file for file in found if kind.fullmatch(file.name.lower())]


def _declared_version(root: Path) -> str | None:
    entry = files.json_object(root / "version.json").get("cuda")
    declared = str(entry.get("version")) if isinstance(entry, dict) else ""
    # Some releases put a build date where the third number belongs.
    found = re.match(r"(\d+\.\d+(?:\.\d{1,3}\b)?)", declared) or re.search(
        r"CUDA Version (\d+\.\d+(?:\.\d+)?)", files.text(root / "version.txt", 256)
    )
    return found[1] if found else None


def _nvcc_version(nvcc: Path, places: Places, probing: Probing) -> str | None:
    try:
        output = probing.output_of([nvcc, "--version"], places.terminal)
    except Failure as failure:
        probing.fail("toolkit", failure.message)
        return None
    found = re.search(r"release (\d+\.\d+)(?:, V\1(\.\d+))?", output)
    return found[1] + (found[2] or "") if found else None


def _header_version(include: Path | None) -> str | None:
    for name, macro in (("cuda_runtime_api.h", "CUDART_VERSION"), ("cuda.h", "CUDA_VERSION")):
        for number in layout.defined(include / name, macro) if include else ():
            return f"{number // 1000}.{number % 1000 // 10}"
    return None


def _runtime_version(root: Path, cudart: Sequence[Path]) -> str | None:
    records = layout.conda_records(root)
    names = [
        *(files.names(records) if records else ()),
        *(files.real(file).name for file in cudart),
        root.name,
    ]
    pattern = r"(?:cudatoolkit-|cuda-cudart-|libcudart\.so\.|cuda-|v)(\d+\.\d+(?:\.\d+)?)"
    return next((found[1] for name in names if (found := re.match(pattern, name))), None)
