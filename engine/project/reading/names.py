"""What conda's packages and Python's modules are called on PyPI."""

import re
import sys
import tomllib
from functools import cache
from typing import Any

from packaging.utils import canonicalize_name

from engine import RESOURCES

FRAMEWORKS = {"torch": "pytorch", "jax": "jax", "tensorflow": "tensorflow"}
COMPANIONS = ("torchvision", "torchaudio", "jaxlib")

# The framework's build brings these, or they are conda's own or one platform's.
_DEBRIS = re.compile(
    r"nvidia-(cu(blas|da|dnn|fft|file|rand|solver|sparse)|nccl|nvjitlink|nvtx|nvshmem).*"
    r"|jax-cuda\d+-.*|pytorch-triton.*|mkl(-.*)?|intel-.*|(ana)?conda(-.*)?|pip|pkg-resources"
    r"|pywin32.*|pypiwin32|(py)?winpty|win-?(inet-pton|certstore|32-setctime)|pyreadline3?|menuinst"
    r"|appnope|pyobjc.*|python-apt|ubuntu-.*|distro-info|dbus-python|pygobject|systemd-python"
    r"|command-not-found|unattended-upgrades|tensorflow-(gpu-estimator|base|intel|macos|metal)"
)


@cache
def _table() -> dict[str, Any]:
    return tomllib.loads((RESOURCES / "project" / "names.toml").read_text(encoding="utf-8"))


@cache
def _modules() -> dict[str, str]:
    alike = {name.replace("-", "_"): name for name in _table()["alike"].split()}
    return alike | dict(_table()["modules"])


@cache
def _known() -> frozenset[str]:
    return frozenset((*_modules().values(), *_table()["conda"].values(), *_table()["git"]))


def normal(name: str) -> str:
    return str(canonicalize_name(name.strip().replace(" ", "-")))


def corrected(name: str) -> str:
    """The package that people mean by a name such as "pytorch" or "sklearn"."""
    return str(_table()["meant"].get(normal(name), normal(name)))


def from_conda(name: str) -> str:
    return str(_table()["conda"].get(normal(name)) or corrected(name))


def is_program(name: str) -> bool:
    """In conda, though Python has a module or a package of that name."""
    return name in _table()["programs"]


def of_module(module: str) -> str:
    """Blank for an unknown module: its name on PyPI may be anyone's."""
    return _modules().get(module, "")


def family(name: str) -> str:
    """One name for packages that hold the same module."""
    return str(_table()["variants"].get(name) or re.sub(r"-cu(da)?\d+x?$", "", name))


def is_telling(module: str) -> bool:
    """Whether it means the well-known package, even in a project with a file of that name."""
    return bool(of_module(module)) and module not in _table()["common_words"]


def provider(module: str) -> str:
    """To compare with what is declared, and never to install."""
    return family(of_module(module) or normal(module))


def brought_by(statement: str) -> list[str]:
    rows = _table()["brings"].items() if "torch" in statement or ".cli " in statement else ()
    return [
        module for pattern, modules in rows if re.search(pattern, statement) for module in modules
    ]


def headers() -> dict[str, str]:
    return dict(_table()["headers"])


def is_known(name: str) -> bool:
    return name in _known()


def is_plain(name: str) -> bool:
    """Known, and not for its kernels."""
    return is_known(name) and not (compiles(name) or repository(name))


def is_debris(name: str) -> bool:
    return bool(_DEBRIS.fullmatch(name))


def is_elsewhere(name: str) -> bool:
    return re.sub(r"-cu\d+$", "", name) in _table()["elsewhere"]


@cache
def standard() -> frozenset[str]:
    return frozenset(("__main__", *sys.stdlib_module_names, *_table()["once_standard"]))


def is_standard(module: str) -> bool:
    return module in standard()


@cache
def of_unix() -> frozenset[str]:
    return frozenset(_table()["unix"])


def compiles(name: str) -> bool:
    return name in _table()["compiled"]


def sounds_compiled(name: str) -> bool:
    """All there is to go by, before a repository is fetched."""
    words = r"cuda|rast|knn|(?<![a-z])ops?(?![a-z])|kernel|encoder|chamfer|splat"
    return bool(re.search(words, name.lower()))


def repository(name: str) -> str:
    """Where a package that PyPI lacks is to be had."""
    return str(_table()["git"].get(name, ""))


def of_repository(address: str) -> str:
    """The package in a repository, as far as its address tells."""
    address, _hash, inside = address.partition("#")
    path = re.sub(r"(\.git)?/?(@[^:]*)?$|/(archive|zipball|tarball)/.*", "", address)
    name, inner = normal(base_name(path)), normal(base_name(inside.partition("subdirectory=")[2]))
    is_apart = compiles(inner) or "=csrc/" in inside  # kernels with a setup.py of their own
    return inner if is_apart else str(_table()["repositories"].get(name, name))


def base_name(address: str) -> str:
    return re.split("[/:]", address.rstrip("/"))[-1].removesuffix(".git")
