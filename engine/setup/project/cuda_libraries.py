"""The CUDA and cuDNN that TensorFlow before 2.14 and CuPy take from outside their wheels.

They open each by its bare name, such as libcudnn.so.8 (dso_loader.cc). The system then searches
LD_LIBRARY_PATH as it was when Python started, but takes any library of that name that is loaded.
"""

import ctypes
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from engine.host import child, files
from engine.model.errors import Failure
from engine.model.events import Job
from engine.model.messages import _
from engine.model.plan import Stack
from engine.model.results import Component, Finding, Proof
from engine.toolchain.failures import failed_proof

# Each after those that it needs. cuDNN opens NVRTC, and TensorFlow's profiler CUPTI.
_OF_CUDA = (
    "cudart", "cublasLt", "cublas", "cufft", "curand", "cusparse", "cusolver", "nvrtc", "cupti",
)  # fmt: skip
_OF_CUPY = ("nvJitLink", "nvrtc-builtins", *_OF_CUDA[:-1])
_PARTS_OF_CUDNN = tuple(
    f"cudnn_{part}_{use}" for use in ("infer", "train") for part in ("ops", "cnn", "adv")
)


def entries(stack: Stack, site: Path) -> Iterator[tuple[str, object]]:
    """What goes at the front of which variable."""
    if not (stack.toolkit and stack.cudnn):
        return
    yield from (("PATH" if files.WINDOWS else "LD_LIBRARY_PATH", each) for each in _folders(stack))
    if files.exists((wheel := site / "nvidia/cuda_nvcc") / "bin/ptxas"):
        yield "PATH", wheel / "bin"
    # XLA reads no CUDA_HOME (nvptx_helper.cc). The quotes are by parse_flags_from_env.cc.
    if found := files.first(each / "nvvm/libdevice" for each in (wheel, Path(stack.toolkit.path))):
        yield "XLA_FLAGS", f"--xla_gpu_cuda_data_dir='{found.parents[1]}'"


def _folders(stack: Stack) -> list[Path]:
    """conda-forge's come first: an installed toolkit may hold another cuDNN, and the reverse."""
    parts = [part for part in (stack.toolkit, stack.cudnn) if part and stack.cudnn]
    parts.sort(key=lambda part: part.origin != "conda")
    names = ("bin", "bin/x64") if files.WINDOWS else ("lib64", "lib")
    return list(filter(files.is_folder, (Path(p.path, name) for p in parts for name in names)))


def libraries_of(stack: Stack, names: Sequence[str] = (*_OF_CUDA, "cudnn")) -> list[str]:
    """None on Windows, which searches PATH as it is now."""
    return _first_copies(_folders(stack), names)


def _first_copies(folders: Sequence[Path], names: Sequence[str]) -> list[str]:
    copies = ([p for f in folders for p in sorted(f.glob(f"lib{name}.so.*"))] for name in names)
    return [str(each[0]) for each in copies if each]


def for_cupy(stack: Stack, site: Path) -> list[str]:
    """NVIDIA's wheels lie where only the framework looks, and it loads just some of them."""
    wheels = sorted(site.glob("nvidia/*/lib"))
    return libraries_of(stack, _OF_CUPY) or _first_copies(wheels, _OF_CUPY)


def prove(component: Component, name: str, stack: Stack, job: Job) -> Iterator[Proof]:
    """Nothing can be compiled against them, for want of nvcc."""
    own = ("cudnn", *_PARTS_OF_CUDNN) if component == "cudnn" else ()
    paths = libraries_of(stack, (*_OF_CUDA, *own))
    main = "libcudnn." if own else "libcudart."
    try:
        if not any(Path(each).name.startswith(main) for each in paths):
            raise Failure(_("{name} is not in {source}.").format(name=f"{main}so", source=name))
        child.call(f"{__name__}:load", {"paths": paths}, timeout=600, job=job)
    except Failure as failure:
        headline = _("The libraries of {name} cannot be loaded.").format(name=name)
        yield failed_proof(component, headline, failure, "toolkit-incomplete")
    else:
        message = _("The libraries of {name} can be loaded.").format(name=name)
        yield Proof(Finding(component, "ok", message), "\n".join(paths))


def load(arguments: Mapping[str, Any], _send: child.Send) -> None:
    for path in arguments["paths"]:
        try:
            ctypes.CDLL(path)
        except OSError as error:
            raise Failure(_('It said: "{text}".').format(text=error)) from error
