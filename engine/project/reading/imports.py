"""What the project imports, followed from its scripts and packages as Python would."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

from engine.project.demands import FLASH
from engine.project.reading import names
from engine.project.reading.claims import Place, Rank
from engine.project.reading.tree import Tree, base, is_aside, is_within, join, line_at, parent

MOST_FILES = 1000
_MOST_SETTINGS = 200
_FEW = 6  # modules to choose from by name: each of them is then likely to run

_IMPORT = re.compile(
    r"\n([ \t]*)(?:import ([\w., ]+)|from ([\w.]+) import (\([^()]*\)|[\w, ]*))", re.ASCII
)
_COMPILING = ("cpp_extension", "nvcc", ".cu'", '.cu"')
_MAIN = re.compile(
    r"(?!\w*_(?:utils?|options|opts|config|base|helpers?|args)\.)"
    r"(?:(?:pre)?train|fine[-_]?tun|main|run)[\w-]*\.py"
    r"|\w*(?:_train|_main|Train)\.py|__main__\.py"
)
_OTHER_FRAMEWORK = re.compile(r"(?i)(?<![a-z])(tensorflow|tf|keras|jax|mindspore|paddle)(?![a-z])")
_NO_ENTRY = re.compile(r"(setup|conftest|conf|hubconf|noxfile|test_\w+|\w+_test)\.py")
_FOR_COG = re.compile(r"(from|import) cog\b")  # runs only on Replicate's servers
_PATH = re.compile(r"sys\.path\.(?:append|insert|extend)\(.{0,200}")
_JOINED = re.compile(r"(?:path|osp)\.join\(.{0,200}")
_BY_NAME = re.compile(r"""['"](\w[\w.]*)\.['"{%]""")  # "models." + name
_COMMAND = re.compile(r"""= ?['"]?(\w+(?:\.\w+)+):\w+['"]?,?$""", re.M)  # train = "lib.cli:main"
_CLASS = re.compile(r"""(?m)^[ -]*(?:_?target_?|class_(?:name|path)): ['"]?(\w[\w.]*)\.\w+""")
_LAST_RESORT = re.compile(r"\nexcept\b.*:(\n[ \t]*(#.*)?)*$")
_OLD_TENSORFLOW = re.compile(
    r"tf\.(?:contrib\.|placeholder\(|Session\(|variable_scope\(|summary\.FileWriter\()"
)


@dataclass
class Imports:
    needed: dict[str, Place] = field(default_factory=dict)  # at the top of some script's modules
    essential: list[str] = field(default_factory=list)  # of those, by a main script or package
    reached: dict[str, Place] = field(default_factory=dict)  # by a main script, or its functions
    anywhere: Counter[str] = field(default_factory=Counter)  # also in functions; counts files
    files: set[str] = field(default_factory=set)
    main: list[str] = field(default_factory=list)  # of those, what a main script or package loads
    compiling: set[str] = field(default_factory=set)  # of those, the ones that may compile
    chosen: list[str] = field(default_factory=list)  # may be imported by a name in the settings
    loading: list[str] = field(default_factory=list)  # load TensorFlow's custom operations
    of_unix: dict[str, Place] = field(default_factory=dict)  # the tops of modules import these
    words: set[str] = field(default_factory=set)  # of the imported names and of sys.path's entries
    old_tensorflow: Place | None = None


class Modules:
    """The project's own."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.files = {
            name if folder == "." else f"{folder}/{name}"
            for folder, listed in tree.folders.items()
            for name in listed
            if name.endswith(".py")
        }
        self.folders: set[str] = set()
        for folder in {parent(file) for file in self.files}:
            while folder != "." and folder not in self.folders:
                self.folders.add(folder)
                folder = parent(folder)
        self.names = {base(each).removesuffix(".py") for each in (*self.files, *self.folders)}

    def side_projects(self, home: str) -> list[str]:
        """Such as detection/ beside a backbone's training, with its own page and settings, or
        tensorflow_code/ beside pytorch_code/."""
        tree = self.tree
        inner = sorted(each for each in self.folders if parent(each) == home)
        if not any(map(is_main, tree.named(home, r".*\.py"))):
            has_torch = any("torch" in base(each).lower() for each in inner)
            return [each for each in inner if has_torch and _OTHER_FRAMEWORK.search(base(each))]
        return [e for e in inner if tree.has_folder(f"{e}/configs") and tree.named(e, "readme.*")]

    def entries(self, home: str) -> list[str]:
        """The scripts near the top, and the packages there. Tests and examples are none."""
        top = 0 if home == "." else home.count("/") + 1
        others = self.side_projects(home)
        near = [
            file
            for folder in self.tree.below(home)
            if folder.count("/") <= top + 1 and not is_aside(folder.removeprefix(home))
            for file in self.tree.named(folder, r".*\.py")
            if not any(is_within(folder, each) for each in others)
            if is_main(file) or not _NO_ENTRY.fullmatch(base(file))
            if base(file) != "predict.py" or not _FOR_COG.search(self.tree.code(file))
        ]
        chosen = [
            file
            for file in near
            if parent(file) == home
            or parent(file).endswith("scripts")
            or base(parent(file)) in ("tools", "src")
            or is_main(file)
            or base(file) == "__init__.py"
        ]
        return chosen or near

    def follow(self, home: str, packages: Iterable[str], libraries: list[str]) -> Imports:
        """`libraries` are the __init__.py of what is installed."""
        entries, found = self.entries(home), Imports()
        roots = [each for folder in (home, ".", *packages) for each in (folder, f"{folder}/src")]
        main, usual = [file for file in entries if is_main(file)], len(roots)
        depth = min((file.count("/") for file in main), default=0)
        main = [file for file in main if file.count("/") == depth]
        main = [*libraries, *(main or self._commands(home, roots))]
        main = main or [each for each in entries if parent(each) == home] or entries
        later = self._follow(main, roots, found)
        # A folder may come onto sys.path in a module that was read after the one that needs it.
        late = (self._resolve(at.file, roots[usual:], top, []) for top, at in found.needed.items())
        if any(each is not None for each in late):
            later = self._follow(main, roots, found := Imports())
        if libraries and not found.needed:  # an empty __init__.py
            inner = [each for each in entries if parent(parent(each)) in map(parent, libraries)]
            self._follow(inner, roots, found)
        if not found.needed:  # one that imports its modules lazily may do without some
            empty = (parent(file) for file in libraries if "import" not in self.tree.code(file))
            own = [file for folder in empty for file in self.tree.named(folder, r".*\.py")]
            self._follow(own, roots, found)
        found.essential, found.main = list(found.needed), sorted(found.files)
        found.chosen += (named := self._in_settings(roots))
        later += named if len(named) <= _FEW else ()
        beyond = Imports(needed=dict(found.needed), files=set(found.files))
        self._follow(later, list(roots), beyond)
        found.reached = beyond.needed
        self._follow(entries, roots, found)
        self._follow(list(found.chosen), roots, found)
        return found

    def _in_settings(self, roots: list[str]) -> list[str]:
        """The modules of the classes that settings name."""
        folders = (each for each in self.tree.folders if each.startswith(("conf", "cfg")))
        listed = (file for each in folders for file in self.tree.named(each, r".*\.ya?ml"))
        named = {
            m for f in islice(listed, _MOST_SETTINGS) for m in _CLASS.findall(self.tree.code(f))
        }
        return [
            f for each in sorted(named) for f in (self._resolve("", roots, each, []) or [])[-1:]
        ]

    def _commands(self, home: str, roots: list[str]) -> Iterator[str]:
        """The modules behind the commands that the project installs."""
        for file in self.tree.named(home, r"pyproject\.toml|setup\.(py|cfg)"):
            for module in _COMMAND.findall(self.tree.code(file))[:20]:
                yield from self._resolve(file, roots, module, []) or ()

    def follow_lines(self, lines: list[tuple[Place, str]], found: Imports) -> None:
        """Statements that stand in no module."""
        for place, line in lines:
            for _offset, _is_top, module, members in _statements(f"\n{line}"):
                top = module.partition(".")[0]
                own = self._resolve(place.file, [parent(place.file), "."], module, members)
                if own is None and not names.is_standard(top) and top != "google":  # Colab's
                    found.needed.setdefault(top, Place(place.file, place.line, Rank.INFERRED))
                    found.anywhere[top] += 1

    def _follow(self, entries: list[str], roots: list[str], found: Imports) -> list[str]:
        """Returns the modules that the entries import only in functions and conditions."""
        waiting, later = [(file, parent(file)) for file in entries], list[str]()
        for file, start in waiting:
            if file in found.files or len(found.files) >= MOST_FILES:
                continue
            found.files.add(file)
            text = "\n" + self.tree.code(file)
            found.compiling.update(file for word in _COMPILING if word in text)
            seen = set()
            roots += (each for each in self._added(file, text, found) if each not in roots)
            is_script = f"{start}/__init__.py" not in self.files or is_main(file)
            for offset, is_top, module, members in _statements(text):
                own = self._resolve(file, [start, *roots] if is_script else roots, module, members)
                if own and "path" in module:  # as _init_paths, for the imports that follow
                    roots += self._added(own[-1], self.tree.code(own[-1]), found)
                top = module.partition(".")[0]
                found.words.update(module.split("."))
                if is_top and own is None and top in names.of_unix():
                    found.of_unix.setdefault(top, Place(file, line_at(text, offset), Rank.INFERRED))
                if own is not None:
                    waiting += ((each, start) for each in own if is_top)
                    if not is_top and file in entries and not text.endswith("try:", 0, offset):
                        later += own
                elif not names.is_standard(top):
                    seen.add(top)
                    is_sure = is_top or (top == FLASH and _is_last_resort(text, offset))
                    if is_sure and top not in found.needed:
                        found.needed[top] = Place(file, line_at(text, offset), Rank.INFERRED)
            _count(file, text, seen, found)
            choices = list(self._by_name(text, [start, *roots]))
            found.chosen += (each for choice in choices for each in choice)
            waiting += ((choice[0], start) for choice in choices if len(choice) == 1)
            later += (each for choice in choices if len(choice) <= _FEW for each in choice)
        return later

    def _by_name(self, text: str, roots: list[str]) -> Iterator[list[str]]:
        """The modules of each folder from which a setting chooses one to import."""
        named = _BY_NAME.findall(text)[:20] if "import_module(" in text else ()
        for package in dict.fromkeys(named):
            folders = (join(root, package.replace(".", "/")) for root in roots)
            for folder in islice((each for each in folders if each in self.folders), 1):
                below = self.tree.below(folder)
                yield [f for each in below for f in self.tree.named(each, r"(?!__).*\.py")]

    def _added(self, file: str, text: str, found: Imports) -> Iterator[str]:
        """The folders that the file puts on sys.path."""
        for call in _PATH.findall(text)[:20]:
            path = _path_in(call)
            # Without one it is a variable, which some other line has put together.
            for each in [path] if path else map(_path_in, _JOINED.findall(text)[:20]):
                found.words.update(each.split("/"))
                folders = (join(parent(file), each), join(".", each))
                yield from (folder for folder in folders if each and folder in self.folders)

    def _resolve(
        self, file: str, starts: list[str], module: str, members: list[str]
    ) -> list[str] | None:
        """The files that the import runs, or None for a module that is not the project's."""
        parts = module.lstrip(".").split(".")
        if dots := len(module) - len(module.lstrip(".")):
            starts = ["/".join(file.split("/")[:-dots]) or "."]
        elif parts[0] not in self.names:
            return None
        for start in starts:
            path = f"{start}/{parts[0]}".removeprefix("./").rstrip("/")
            is_regular = f"{path}.py" in self.files or f"{path}/__init__.py" in self.files
            # A bare folder gives way to an installed package of its name, unless it has the module.
            inner = [f"{path}/{each}" for each in parts[1:2] or members]
            is_bare = path in self.folders and (
                not names.of_module(parts[0])
                or any(f"{each}.py" in self.files or each in self.folders for each in inner)
            )
            if dots or is_regular or is_bare:
                paths = ["/".join((path, *parts[1:end])) for end in range(1, len(parts) + 1)]
                paths += [f"{paths[-1]}/{member}".removeprefix("/") for member in members]
                options = (f"{each}{end}" for each in paths for end in (".py", "/__init__.py"))
                return [each for each in options if each in self.files]
        return None


def is_main(file: str) -> bool:
    return bool(_MAIN.fullmatch(base(file)))


def _count(file: str, text: str, modules: set[str], found: Imports) -> None:
    found.anywhere.update(modules)
    if "tensorflow" in modules:
        found.old_tensorflow = found.old_tensorflow or _old_tensorflow(file, text)
        found.loading += [file] if "load_op_library(" in text else ()


def _is_last_resort(text: str, offset: int) -> bool:
    """As the second FlashAttention stands in for the third."""
    return bool(_LAST_RESORT.search(text, max(offset - 300, 0), offset))


def _old_tensorflow(file: str, text: str) -> Place | None:
    old = "compat.v1" not in text and _OLD_TENSORFLOW.search(text)
    return Place(file, line_at(text, old.start()) - 1, Rank.INFERRED) if old else None


def _path_in(call: str) -> str:
    return "/".join(re.findall(r"['\"]/?([^'\"]+)['\"]", call))


def _statements(text: str) -> Iterator[tuple[int, bool, str, list[str]]]:
    """An indented import stands in a try block, a condition or a function."""
    quotes, last = 0, 0
    text = text[: text.rfind("import ") + 2000]
    for found in islice(_IMPORT.finditer(text), 500):
        quotes += text.count('"""', last, found.start()) + text.count("'''", last, found.start())
        last = found.start()
        if quotes % 2:
            continue
        yield from ((found.start(), not found[1], each, []) for each in names.brought_by(found[0]))
        if found[3]:
            yield found.start(), not found[1], found[3], re.findall(r"\w+", found[4])
        for each in filter(str.strip, (found[2] or "").split(",")):
            yield found.start(), not found[1], each.split()[0], []
