"""Tries what a project's files take from other packages or add to them, and runs nothing else.

A package may import well and still lack a name that the project asks it for.
"""

import ast
import builtins
import importlib
import importlib.util
import os
import sys
import traceback
from contextlib import suppress
from types import ModuleType

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
PATCHING = {"setattr", "getattr", "hasattr", "print"}


def apply_patches(directory, file, modules):
    """Such as `collections.Mapping = collections.abc.Mapping`, which an old package needs first."""
    path = os.path.join(directory, file)
    with suppress(Exception), open(path, "rb") as source:
        imports = []
        for statement in ast.parse(source.read(), file).body:
            nodes = list(ast.walk(statement))
            tops = {each.partition(".")[0] for node in nodes for each in imported_by(node)}
            if not all(top in modules and not is_beside(path, top) for top in tops):
                continue
            if imported_by(statement):
                imports.append(statement)
            elif is_patch(nodes):
                used, names = {each.id for each in nodes if isinstance(each, ast.Name)}, {}
                with suppress(Exception):  # it needs more of the file
                    for each in (*(i for i in imports if used & bound_by(i)), statement):
                        run(each, file, names)


def is_patch(nodes):
    calls = {getattr(each.func, "id", "") for each in nodes if isinstance(each, ast.Call)}
    stores = (isinstance(n, ast.Attribute) and isinstance(n.ctx, ast.Store) for n in nodes)
    is_plain = not any(isinstance(n, (*FUNCTIONS, ast.ClassDef, ast.While)) for n in nodes)
    return is_plain and calls <= PATCHING and ("setattr" in calls or any(stores))


def bound_by(statement):
    return {each.asname or each.name.partition(".")[0] for each in statement.names}


def run(statement, file, names):
    exec(compile(ast.Module(body=[statement], type_ignores=[]), file, "exec"), names)


def faults_in(directory, file, modules, roots):
    """Each has its line, its traceback, and whether importing the file is sure to come to it.

    `modules` are others', and `roots` the folders from which the project's own may be imported.
    """
    path = os.path.join(directory, file)
    try:
        with open(path, "rb") as source:
            tree = ast.parse(source.read(), file)
    except SyntaxError as error:
        yield fault(file, error.lineno or 1, True)
        return
    except (OSError, ValueError, RecursionError):
        return
    names = {}
    for statement in tree.body:
        tops = [each.partition(".")[0] for each in imported_by(statement)]
        is_own = not all(top in modules and not is_beside(path, top) for top in tops)
        try:
            if tops and not is_own:
                run(statement, file, names)
            elif tops:
                names.update((each.asname or each.name, None) for each in statement.names)
                require_own(statement, path, roots)
        except BaseException:
            yield dict(fault(file, statement.lineno, True), is_own=is_own)
    yield from refusals_in(tree, file, names)
    yield from lacking_in(tree, file, names)


def refusals_in(tree, file, names):
    """As in `assert timm.__version__ == "0.3.2"`."""
    for statement in tree.body:
        if isinstance(statement, ast.Assert) and "__version__" in ast.dump(statement.test):
            try:
                run(statement, file, names)
            except AssertionError as error:
                error.args = error.args or ("the installed release is refused",)
                yield fault(file, statement.lineno, True)
            except Exception:  # it needs more of the file
                continue


def lacking_in(tree, file, names):
    known = dict(vars(builtins), **names)
    for name in rebound_in(tree):
        names.pop(name, None)
        known.pop(name, None)
    is_lazy = any(imported_by(each) == ["__future__"] for each in tree.body)
    if not is_lazy:
        yield from too_new_in(tree, file, known)
    for node, is_sure in attributes_in(tree, True, ("annotation", "returns") if is_lazy else ()):
        try:
            look_up(node, names)
        except AttributeError:
            yield fault(file, node.lineno, is_sure)
        except Exception:  # a lazy module that wants a card or an extra
            continue


def too_new_in(tree, file, known):
    """Annotations such as `int | None` parse in any Python, and fail when the module is loaded."""
    for node in annotations_in(tree):
        parts = list(ast.walk(node))
        is_known = all(known.get(n.id) is not None for n in parts if isinstance(n, ast.Name))
        if is_known and not any(isinstance(each, ast.Call) for each in parts):
            try:
                eval(compile(ast.Expression(node), file, "eval"), dict(known))
            except TypeError:
                yield dict(fault(file, node.lineno, True), is_annotation=True)
                return
            except Exception:  # a lacking name is told by itself
                continue


def annotations_in(scope):
    for each in scope.body:
        if isinstance(each, ast.ClassDef):
            yield from annotations_in(each)
        elif isinstance(each, (ast.FunctionDef, ast.AsyncFunctionDef)):
            arguments = (n.annotation for n in ast.walk(each.args) if isinstance(n, ast.arg))
            yield from filter(None, (*arguments, each.returns))
        elif isinstance(each, ast.AnnAssign):
            yield each.annotation


def fault(file, line, is_sure):
    return {"file": file, "line": line, "is_sure": is_sure, "error": logged_error()}


def logged_error():
    text = traceback.format_exc()
    print(text, file=sys.stderr, flush=True)
    return text


def imported_by(statement):
    if isinstance(statement, ast.ImportFrom):
        return ["." * statement.level + (statement.module or "")]
    return [each.name for each in statement.names] if isinstance(statement, ast.Import) else []


def require_own(statement, path, roots):
    """A module that the authors forgot to publish, or an extension that was built elsewhere."""
    for module in imported_by(statement):
        top, *parts = module.lstrip(".").split(".")
        if module.startswith("."):
            up = [".."] * (statement.level - 1)
            homes, parts = [os.path.join(os.path.dirname(path), *up)], [top, *parts] if top else []
        else:
            homes = [os.path.join(root, top) for root in roots]
            homes = [home for home in homes if os.path.isdir(home)]
            installed = homes and importlib.util.find_spec(top)
            if installed and installed.submodule_search_locations:
                homes += installed.submodule_search_locations
        homes = [os.path.realpath(home) for home in homes]
        tries = (is_found(name, home, parts) for home in homes for name in names_of(home))
        if homes and not any(tries):
            raise ModuleNotFoundError(f"No module named {module!r}")


def names_of(folder):
    """All that the package may be called, which the environment's own finder goes by."""
    parts = folder.split(os.sep)
    return [".".join(parts[start:]) for start in range(len(parts) - 1, 0, -1)]


def is_found(name, home, parts):
    """As an import would look for it, but without running the packages on the way."""
    path = [home]
    for part in parts:
        inner = [os.path.join(each, part) for each in path]
        path = [each for each in inner if os.path.isdir(each)] or by_finders(name, part, path)
        if not path:
            return path is not None
        name += "." + part
    return True


def by_finders(package, part, path):
    """A package's folders, none for a plain module, and None for one that is nowhere."""
    stand_in = ModuleType(package)  # the finders ask for it
    stand_in.__path__ = path
    sys.modules.setdefault(package, stand_in)
    try:
        finders = (each for each in sys.meta_path if hasattr(each, "find_spec"))
        specs = (each.find_spec(package + "." + part, path) for each in finders)
        spec = next(filter(None, specs), None)
        return spec and list(spec.submodule_search_locations or ())
    finally:
        if sys.modules[package] is stand_in:
            del sys.modules[package]


def is_beside(path, module):
    own = os.path.join(os.path.dirname(path), module)
    return os.path.exists(own + ".py") or os.path.exists(os.path.join(own, "__init__.py"))


def rebound_in(tree):
    """Names that may mean something else somewhere, and modules that the file adds to."""
    for node in ast.walk(tree):
        if isinstance(getattr(node, "ctx", None), ast.Store):
            while isinstance(node, ast.Attribute):
                node = node.value
            yield getattr(node, "id", "")
        elif isinstance(node, ast.arg):
            yield node.arg
        elif isinstance(node, (ast.FunctionDef, ast.ClassDef)):
            yield node.name
        elif isinstance(node, (ast.Import, ast.ImportFrom)) and node not in tree.body:
            yield from (each.asname or each.name for each in node.names)


def attributes_in(node, is_sure, skipped):
    """Not those beside a way round them: in a try block, or after a look at the version."""
    if isinstance(node, ast.Attribute):
        yield node, is_sure
    if isinstance(node, ast.Try):
        return
    if isinstance(node, (ast.If, ast.IfExp)):
        test = ast.dump(node.test).lower()
        if "version" in test or "hasattr" in test:
            return
        is_sure = False
    for field, value in ast.iter_fields(node):
        is_later = field == "body" and isinstance(node, FUNCTIONS)
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, ast.AST) and field not in skipped:
                yield from attributes_in(child, is_sure and not is_later, skipped)


def look_up(node, names):
    """Only in modules. None for whatever else the name may be."""
    if not isinstance(node, ast.Attribute):
        return names.get(getattr(node, "id", ""))
    module = look_up(node.value, names)
    if not isinstance(module, ModuleType):
        return None
    if not hasattr(module, node.attr):
        try:  # another file may have imported it
            return importlib.import_module(module.__name__ + "." + node.attr)
        except ImportError:
            pass
    return getattr(module, node.attr)
