"""Runs in a project's environment, on any Python from 3.6 on. The engine judges what it reports."""

import ast
import importlib
import importlib.util
import json
import os
import sys
import traceback

from gpuready_uses import apply_patches, faults_in, logged_error


def main(order_file):
    with open(order_file, encoding="utf-8") as file:
        order = json.load(file)
    report = {}
    try:
        ACTIONS[order["action"]](order, report)
    finally:
        with open(order_file, "w", encoding="utf-8") as file:
            json.dump(report, file)


def attempt(report, key, work, *arguments):
    try:
        work(*arguments)
        report[key] = ""
    except BaseException:  # a script may call sys.exit while it is imported
        report[key] = logged_error()


def imports(order, report):
    framework = importlib.import_module(order["framework"])
    if order["framework"] == "torch" and importlib.util.find_spec("numpy"):
        framework.zeros(1).numpy()  # with a NumPy that does not fit, the import only warns
    if order["framework"] == "tensorflow" and framework.__version__ >= "2":
        framework.constant(importlib.import_module("numpy").zeros(1)).numpy()
    for file in order["files"]:
        apply_patches(order["directory"], file, {*order["standard"], *order["modules"]})
    for module in order["modules"]:
        print("gpuready imports " + module, flush=True)  # all that is left after a crash
        attempt(report, module, importlib.import_module, module)
    print("gpuready has tried the imports", flush=True)
    if order["framework"] == "jax":
        jax_cudnn()
    for path in order["binaries"]:
        attempt(report, path, load_binary, path)
    modules = {*order["standard"], *(each for each in order["modules"] if not report[each])}
    paths = [file.split("/") for file in order["files"]]
    roots = {os.path.join(order["directory"], *p[:end]) for p in paths for end in range(len(p))}
    found = (faults_in(order["directory"], file, modules, roots) for file in order["files"])
    report["(faults)"] = [fault for faults in found for fault in faults]


def jax_cudnn():
    """After the imports, since PyTorch may load another of the same name. It needs no card.
    XLA insists on the major version that it was built with, and at least the minor one."""
    for cuda in ("cuda12", "cuda13"):
        if importlib.util.find_spec(f"jax_{cuda}_plugin"):
            plugin = importlib.import_module(f"jax_plugins.xla_{cuda}")
            getattr(plugin, "_load_nvidia_libraries", lambda: None)()
            versions = importlib.import_module(f"jax_{cuda}_plugin._versions")
            loaded, built = versions.cudnn_get_version(), versions.cudnn_build_version()
            if loaded // 100 < built // 100 or loaded // 10000 != built // 10000:
                raise ImportError(f"JAX was built for cuDNN {built}, but finds {loaded}")


def load_binary(path):
    """By itself, since the package around it may want a card."""
    name = os.path.basename(path).partition(".")[0]
    if any(getattr(module, "__file__", None) == path for module in list(sys.modules.values())):
        return
    try:
        spec = importlib.util.spec_from_file_location(name, path)
        spec.loader.exec_module(importlib.util.module_from_spec(spec))
    except ImportError as error:
        if "module export function" not in str(error):  # it loaded, and only registers operators
            raise


def first_import(order, report):
    """Compiles what a load() call would, and reports the files that it made."""
    from torch.utils import cpp_extension

    load, made = cpp_extension.load, report.setdefault("binaries", [])

    def noting(name, *others, **options):
        folder = options.get("build_directory") or cpp_extension._get_build_directory(name, False)
        if os.path.realpath(folder).startswith(order["directory"] + os.sep):
            folder = options["build_directory"] = cpp_extension._get_build_directory(name, False)
        if os.path.exists(os.path.join(folder, "lock")):  # of a build that was stopped
            os.remove(os.path.join(folder, "lock"))
        loaded = load(name, *others, **options)
        made.extend(
            os.path.join(folder, n) for n in os.listdir(folder) if n.endswith((".so", ".pyd"))
        )
        return loaded

    cpp_extension.load = noting
    sys.path[:0] = [order["directory"], os.path.dirname(order["file"])]
    statements = up_to_the_call(order["file"], order["line"])
    if statements:
        names = {"__name__": "gpuready_first_import", "__file__": order["file"]}
        try:
            exec(compile(statements, order["file"], "exec"), names)
        except (ImportError, OSError):  # it needs its package, or a card
            traceback.print_exc()
    if not made and order["sources"]:
        noting(order["name"], order["sources"])


def up_to_the_call(path, line):
    """None where the call is inside a function. What follows it may be a whole training."""
    with open(path, "rb") as file:
        tree = ast.parse(file.read())
    tree.body = [each for each in tree.body if each.lineno <= line]
    inside = not tree.body or isinstance(tree.body[-1], (ast.FunctionDef, ast.ClassDef))
    return None if inside else tree


ACTIONS = {"imports": imports, "first import": first_import}
