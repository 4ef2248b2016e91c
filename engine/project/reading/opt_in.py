"""Whether a setup.py compiles only on request. Plain pip installs such a one without a compiler."""

import ast
import contextlib
import re
from collections.abc import Iterator, Sequence

_COMPILING = re.compile(r"(?!Build)\w*Extension|cythonize")
_SWITCH = re.compile(r"""getenv\(["'](?!\w*(?:NO|SKIP|DISABLE)_)(\w+_EXT)["']\)""")
_GETTERS = ("os.getenv", "os.environ.get", "getenv", "environ.get")


def is_switched_off(script: str, instructions: str) -> bool:
    """A variable or option that `instructions` names may be set. All others have their defaults."""
    with contextlib.suppress(SyntaxError, ValueError, RecursionError):
        tree = ast.parse(script)
        everywhere = any(_COMPILING.fullmatch(_name(node)) for node in ast.walk(tree))
        return everywhere and not any(map(_COMPILING.fullmatch, _Run(tree, instructions).names()))
    return False


def switches(script: str) -> list[str]:
    """The variables that a setup.py wants set to True before it compiles, as BasicSR's does."""
    return _SWITCH.findall(script) if re.search("== [\"']True[\"']", script) else []


def _name(node: ast.AST) -> str:
    return node.id if isinstance(node, ast.Name) else getattr(node, "attr", "")


class _Run:
    def __init__(self, tree: ast.Module, instructions: str) -> None:
        self._tree, self._instructions = tree, f"{instructions} FORCE_CUDA"
        self._functions = {f.name: f for f in tree.body if isinstance(f, ast.FunctionDef)}
        nodes = list(ast.walk(tree))
        stored = [_name(n) for n in nodes if isinstance(getattr(n, "ctx", None), ast.Store)]
        self._values = {
            name: node.value
            for node in nodes
            if isinstance(node, ast.Assign) and stored.count(name := _name(node.targets[0])) == 1
        }
        for node in nodes:  # the script may set a variable itself
            if isinstance(node, ast.Subscript) or (
                isinstance(node, ast.Call) and _name(node.func) in ("setdefault", "putenv")
            ):
                self._instructions += ast.unparse(node)

    def names(self) -> Iterator[str]:
        """Those in the code that can be reached."""
        return self._in([each for each in self._tree.body if not isinstance(each, ast.FunctionDef)])

    def _in(self, nodes: Sequence[ast.AST]) -> Iterator[str]:
        for node in nodes:
            if (
                isinstance(node, ast.If | ast.IfExp)
                and (holds := self._holds(node.test)) is not None
            ):
                branch = node.body if holds else node.orelse
                taken: Sequence[ast.AST] = branch if isinstance(branch, list) else [branch]
                yield from self._in(taken)
                if taken and isinstance(taken[-1], ast.Return):
                    return
                continue
            yield _name(node)
            if function := self._functions.pop(_name(node), None):
                yield from self._in(function.body)
            for _field, value in ast.iter_fields(node):
                inner = value if isinstance(value, list) else [value]
                yield from self._in([each for each in inner if isinstance(each, ast.AST)])

    def _holds(self, test: ast.expr) -> bool | None:
        match self._values.get(_name(test), test):
            case ast.Compare(ast.Constant(str(flag)), [ast.In()], [ast.Attribute(_, "argv")]):
                return None if flag in self._instructions or flag[:2] != "--" else False
            case ast.Compare(left, [ast.Eq() | ast.NotEq() as sign], [ast.Constant(wanted)]):
                match self._values.get(_name(left), left):
                    case ast.Call(getter, [ast.Constant(str(variable)), *default], []) if (
                        ast.unparse(getter) in _GETTERS
                        and variable not in self._instructions
                        and all(isinstance(each, ast.Constant) for each in default)
                    ):
                        value = ast.literal_eval(default[0]) if default else None
                        return (value == wanted) == isinstance(sign, ast.Eq)
        return None
