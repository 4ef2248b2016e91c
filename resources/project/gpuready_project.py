"""Lives in a project's environment, where a .pth file starts it with every Python from 3.6 on.

It makes that Python behave as after `pip install -e`, although nothing was built in the project's
folder: Python code comes from the folder, and compiled code from the environment.
"""

import os
import re
import sys
import zlib
from importlib.machinery import ModuleSpec, PathFinder

import gpuready_old_python

SITE = os.path.dirname(os.path.abspath(__file__))
BUILDER = "torch.utils.cpp_extension"
WRITTEN_FOR = "GPUREADY_WRITTEN_FOR"
# After the import of each key, restore(module, written_for) of gpuready_<value>.py runs.
RESTORERS = {
    "torch": "old_torch",
    "torchvision": "old_torch",
    "jax": "old_jax",
    "scipy.misc": "old_scipy",
    **dict.fromkeys(gpuready_old_python.FORMER, "old_python"),
}
if os.name == "nt":
    RESTORERS["torch.distributed"] = "windows_torch"
SETTINGS = {}


def start(settings):
    if SETTINGS:  # a venv reads its .pth files twice
        return
    SETTINGS.update(settings)
    # Also under an editor, which starts this Python without `gpuready run`.
    if os.environ.get("GPUREADY_PROJECT") != settings["variables"]["GPUREADY_PROJECT"]:
        os.environ.update(settings["variables"])
        for name, first in settings["paths"].items():
            between = " " if name.endswith("FLAGS") else os.pathsep
            os.environ[name] = between.join(filter(None, (first, os.environ.get(name))))
    for name in gpuready_old_python.FORMER.keys() & sys.modules.keys():
        _restore(sys.modules[name])
    sys.path.extend(settings["search"])
    sys.meta_path.insert(0, Finder)
    if "GPUREADY_BUILDING" not in os.environ:
        sys.meta_path.append(Added)
        sys.path.append(settings["folder"])  # the PYTHONPATH=. that scripts in tools/ count on
    elif settings["search"]:
        sys.dont_write_bytecode = True  # a build leaves nothing in the project's folder


class Finder:
    @staticmethod
    def find_spec(name, path=None, _target=None):
        if name == "torch" and os.environ.get("GPUREADY_BUILDING") == "without torch":
            raise ModuleNotFoundError("No module named 'torch'", name=name)
        for library in SETTINGS["preloads"].pop(name, ()):
            _preload(library)
        if name == BUILDER:
            return _followed_by(_mend_load, PathFinder.find_spec(name, path))
        if name in RESTORERS:
            return _followed_by(_restore, PathFinder.find_spec(name, path))
        parts = name.split(".")
        home = SETTINGS["homes"].get(parts[0])
        if home is None or "GPUREADY_BUILDING" in os.environ:
            return None
        own, built = (os.path.join(root, *parts[:-1]) for root in (home, SITE))
        spec = PathFinder.find_spec(name, [built])
        if spec and (spec.origin or "").endswith((".so", ".pyd")):
            return spec  # and not what an earlier try left in the folder
        spec = PathFinder.find_spec(name, [own, built])
        if spec and (spec.origin or "").startswith(SITE + os.sep):
            file = os.path.relpath(spec.origin, SITE).replace(os.sep, "/")
            if file.endswith(".py") and file not in SETTINGS["generated"]:
                text = f"No module named {name!r}: it is no longer in {own}"
                raise ModuleNotFoundError(text, name=name)  # rather than run a copy of old
        return spec


def _preload(library):
    """Whoever then asks for it by name gets this copy, where the system has an older or none."""
    import ctypes

    try:
        ctypes.CDLL(library)
    except OSError as error:  # the framework may do without
        sys.stderr.write(f"gpuready: {error}\n")


class Added:
    """Asked last, for a top-level module that came into the project's folder after its setup, and
    for an extension that `build_ext --inplace` would have left there."""

    @staticmethod
    def find_spec(name, path=None, _target=None):
        if path is not None:
            return _in_place(name, path)
        homes = sorted(set(SETTINGS["homes"].values()))
        spec = PathFinder.find_spec(name, homes)
        return spec if spec and spec.has_location else None  # and not any folder of data


def _in_place(name, path):
    for entry in map(os.path.realpath, path):
        for folder in SETTINGS["built"]:
            if (entry + os.sep).startswith(folder + os.sep):
                there, last = SITE + entry[len(folder) :], name.rpartition(".")[2]
                spec = PathFinder.find_spec(name, [there])
                if spec and (spec.origin or "").endswith((".so", ".pyd")):
                    return spec
                inner = os.path.join(there, last)
                if spec and not spec.has_location and _holds_a_binary(inner):
                    spec = ModuleSpec(name, None, is_package=True)  # the folder that it would make
                    spec.submodule_search_locations.append(inner)
                    return spec
    return None


def _holds_a_binary(folder):
    return any(name.endswith((".so", ".pyd")) for name in os.listdir(folder))


def _followed_by(change, spec):
    if spec is None or not spec.has_location:
        return spec
    execute = spec.loader.exec_module

    def exec_module(module):
        execute(module)
        change(module)

    spec.loader.exec_module = exec_module
    return spec


def _restore(module):
    restorer = __import__("gpuready_" + RESTORERS[module.__name__])
    restorer.restore(module, SETTINGS["variables"].get(WRITTEN_FOR, ""))


def _mend_load(module):
    load = module.load

    def mended_load(name, sources, *others, **options):
        sources = [sources] if isinstance(sources, (str, os.PathLike)) else sources
        for key in ("extra_cflags", "extra_cuda_cflags"):
            options.update({key: _flags(options[key])} if options.get(key) else {})
        return load(name, [_mended(each) for each in sources], *others, **options)

    module.load = mended_load


def _flags(flags):
    """PyTorch then gives its own C++ standard, and the card of TORCH_CUDA_ARCH_LIST."""
    own = r"[-/]std[=:]c\+\+1[147]$|-+gencode|-+generate-code|-+arch|-+code|arch=compute_|sm_\d+$"
    return [flag for flag in flags if not re.match(own, flag)]


def _mended(source):
    """The copy, where its folder has mends and the user has edited nothing there since."""
    folder, name = os.path.split(os.path.realpath(source))
    copy, stamps = SETTINGS["mended"].get(folder, ("", {}))
    if name not in stamps or not os.path.exists(os.path.join(copy, name)):
        return source
    if any(_stamp(os.path.join(folder, each)) != stamps[each] for each in stamps):
        sys.stderr.write('gpuready: a source was edited; "gpuready setup --dir" mends it anew.\n')
        return source
    return os.path.join(copy, name)


def _stamp(path):
    if not os.path.exists(path):
        return None
    with open(path, "rb") as file:
        return zlib.crc32(file.read())
