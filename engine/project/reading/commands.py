"""Shell commands, read for what they install. None is run."""

import re
import shlex
from dataclasses import dataclass, field, replace
from itertools import takewhile

from engine.model.project import Requirement
from engine.project.reading import conda_specs, names, requirements, versions
from engine.project.reading.claims import Claim, Claims, Place, Use
from engine.project.reading.tree import base, join, parent

_OF_INTEREST = re.compile(r"pip|conda|mamba|cd |pushd|popd|git |setup\.py|\.sh\b|=|uv |mim ")
_PROGRAM = re.compile(r"(pip|python|conda|mamba|micromamba|mim|uv)[\d.]*(?:\.exe)?")
_PYTHON = re.compile(r"python(3\.\d+)")
_PIP_VALUES = {
    "-r", "--requirement", "-c", "--constraint", "-e", "--editable", "-f", "--find-links", "-i",
    "--index-url", "--extra-index-url", "--trusted-host", "-t", "--target", "--prefix", "--root",
    "--config-settings", "-C", "--global-option", "--install-option", "--no-binary", "--timeout",
    "--only-binary", "--python", "-p", "--upgrade-strategy", "--cache-dir", "--default-timeout",
    "--progress-bar", "--proxy", "--src", "--index-strategy", "--torch-backend", "--extra",
    "--group", "--index", "--retries", "--use-feature", "--use-deprecated",
}  # fmt: skip
_CONDA_VALUES = {"-n", "--name", "-p", "--prefix", "-c", "--channel", "-f", "--file", "--clone"}
_CLONE_VALUES = {"-b", "--branch", "--depth", "-j", "--jobs"}
# A sentence may begin with "pip install", and PyPI has packages under most words.
_NO_PACKAGES = {
    "the", "all", "and", "or", "with", "to", "for", "from", "in", "of", "on", "if", "is", "it",
    "as", "your", "these", "those", "them", "any", "will", "should", "xxx", "package", "packages",
    "package_name", "package-name", "requirements", "dependencies", "command", "fails",
}  # fmt: skip
_MOST_LENGTH = 4000


@dataclass
class Shell:
    """Follows `cd`, variables and `git clone` from one line to the next."""

    claims: Claims
    folder: str = "."
    variables: dict[str, str] = field(default_factory=dict)
    _clones: dict[str, str] = field(default_factory=dict)  # addresses, by the folder's name
    _before: str = "."

    def read(self, place: Place, line: str) -> None:
        if len(line) > _MOST_LENGTH or not _OF_INTEREST.search(line):
            return
        line = re.sub(r"(?<=[\w.])\\(?=[\w.])", "/", self.expanded(line))
        line = re.split(r"(?:^|\s)#", line)[0]
        for command in re.findall(r"""(?:"[^"]*"|'[^']*'|&(?=\w+=)|[^;&|()])+""", line):
            try:
                words = shlex.split(re.sub(r"\s\d?>+\s.*|\s\d?>+/.*", "", command))
            except ValueError:
                continue
            self._run(place, words)

    def expanded(self, text: str) -> str:
        def value(found: re.Match[str]) -> str:
            return self.variables.get(found[1] or found[3]) or found[2] or found[0]

        return re.sub(r"\$\{(\w+)(?::-([^}]*))?\}|\$(\w+)", value, text)[:_MOST_LENGTH]

    def _run(self, place: Place, words: list[str]) -> None:
        while words and re.fullmatch(r"\w+=.*|sudo|export|then|do|call|time|--?\w.*", words[0]):
            name, _equals, value = words.pop(0).partition("=")
            self.variables[name] = value
        if not words:
            return
        program = _PROGRAM.fullmatch(base(words[0]))
        if {"venv", "virtualenv"} & set(words) and (named := _PYTHON.search(" ".join(words))):
            self.claims.add(replace(place, is_hint=True), "python", versions.series(named[1]))
        match program[1] if program else words[0], words[1:]:
            case ("python", ["-m", *rest]) | ("uv", ["pip", *_] as rest):
                self._run(place, rest)
            case ("pip" | "mim", ["install", *rest]) | ("uv", ["add", *rest]):
                self._pip(place, rest)
            case "uv", ["venv" | "sync", *rest]:
                self._uv(place, rest)
            case "conda" | "mamba" | "micromamba", [*rest]:
                self._conda(place, rest)
            case "python", [script, *rest] if base(script) == "setup.py" and rest:
                self._install(place, parent(script))
            case _:
                self._move(place, words)

    def _move(self, place: Place, words: list[str]) -> None:
        match words:
            case ["cd", "-"] | ["popd"]:
                self.folder = self._before
            case ["cd" | "pushd", path]:
                self._before, self.folder = self.folder, self._entered(path)
            case ["git", "clone", *rest]:
                options, (url, *into) = _split(rest, _CLONE_VALUES, at_least="")
                branch = dict(options).get("-b") or dict(options).get("--branch")
                name = base(into[0].rstrip("/")) if into else names.base_name(url)
                self.claims.first_clone = self.claims.first_clone or names.of_repository(url)
                self._clones[name] = f"git+{url}" + (f"@{branch}" if branch else "")
            case ["git", "checkout" | "switch" | "reset", *rest] if "--" not in rest:
                self._check_out(rest)
            case ["bash" | "sh" | "source" | ".", script, *_] | [script, *_] if ".sh" in script:
                self._refer(place, script)

    def _check_out(self, words: list[str]) -> None:
        revision = _split(words, {"-b", "-c"}, at_least="")[1][0]  # those name a new branch
        revision = re.sub("^(tags|origin)/", "", revision)
        if (name := base(self.folder)) in self._clones and re.fullmatch(r"\w[\w./-]*", revision):
            self._clones[name] = re.sub(r"@[^:]*$", "", self._clones[name]) + f"@{revision}"

    def _entered(self, path: str) -> str:
        """Instructions seldom say where they start, and often name the checkout itself."""
        if base(path.rstrip("/")) in self._clones:
            return self._found(path, whole=True) or base(path.rstrip("/"))
        inside = join(self.folder, path)
        if inside.split("/")[0] in self._clones:
            return self._found(path, whole=True) or inside
        return self._found(path) or "."

    def _found(self, path: str, *, whole: bool = False) -> str:
        parts = path.split("/")
        tails = ["/".join(parts[at:]) or "." for at in range(1 if whole else min(len(parts), 4))]
        tree = self.claims.tree
        paths = (join(self.folder, path), *(join(".", tail) for tail in tails))
        kinds = (tree.has, tree.has_folder, tree.is_in_empty)
        return next((each for each in paths if any(holds(each) for holds in kinds)), "")

    def _refer(self, place: Place, path: str) -> None:
        if self.claims.tree.has(file := self._found(path)):
            known = self.claims.files.get(file, place)
            self.claims.files[file] = min(known, place, key=lambda each: each.use)

    def _install(self, place: Place, path: str) -> None:
        path, bracket, extras = path.partition("[")
        parts = join(self.folder, path).split("/")
        at = next((at for at, part in enumerate(parts) if part in self._clones), None)
        is_own = self._found(path, whole=True) not in ("", ".")
        if at is None or (is_own and self.claims.tree.has(f"{self._found(path)}/setup.py")):
            text = join(".", self._found(path) or path) + f"/{bracket}{extras}"
            requirements.read_requirement(self.claims, place, text, ".")
            return
        url = requirements.reachable(self._clones[parts[at]])
        url += f"#subdirectory={'/'.join(parts[at + 1 :])}" if parts[at + 1 :] else ""
        asked = Requirement(
            names.of_repository(url), url=url, extras=requirements.extras_in(extras)
        )
        self.claims.clones.append(Claim(place, asked))

    def _pip(self, place: Place, words: list[str]) -> None:
        options, packages = _split(words, _PIP_VALUES)
        if versions.is_other_device(" ".join(re.findall(r"(?:whl/|\+|jax\[)\w+", " ".join(words)))):
            return
        for option, value in options:
            if option in ("-r", "--requirement"):
                self._refer(place, value)
            elif option in ("-e", "--editable"):
                packages.append(value if "/" in value else f"./{re.split('[<>=]', value)[0]}")
            elif "index" in option or option in ("-f", "-i", "--find-links", "--torch-backend"):
                requirements.read_index(self.claims, place, value)
        # Beside an extra index, most of a longer list is meant to come from PyPI.
        only = ("-f", "--find-links", "-i", "--index-url")
        sites = [value for option, value in options if option in only]
        sites += [v for option, v in options if option == "--extra-index-url" and not packages[1:]]
        place = replace(place, has_own_site=any(map(requirements.own_site, sites)))
        place = replace(place, needs_framework="--no-build-isolation" in words and not packages[1:])
        for text in takewhile(lambda each: each.lower() not in _NO_PACKAGES, packages):
            if text.endswith(".txt"):  # the -r is often forgotten
                self._refer(place, text)
            elif re.match(r"\.{1,2}($|[/\[])|[\w.-]*/[\w./-]*(\[.*\])?$", text):
                self._install(place, text)
            elif text.isascii() and not re.search(r"^[$<{]|\.\.\.|^@$", text):
                named = re.sub(r"[=<>]=?[^=]*[$<{].*", "", text)  # a version to be filled in
                requirements.read_requirement(self.claims, place, named, self.folder)

    def _uv(self, place: Place, words: list[str]) -> None:
        for option, value in _split(words, _PIP_VALUES)[0]:
            if option in ("-p", "--python"):
                conda_specs.read_spec(self.claims, place, f"python={value.removeprefix('python')}")
            elif option == "--extra" and place.use == Use.INSTALL:
                self.claims.extras["."] = (*self.claims.extras.get(".", ()), value)

    def _conda(self, place: Place, words: list[str]) -> None:
        options, packages = _split(words, _CONDA_VALUES)
        packages = packages[1:] if packages[:1] == ["env"] else packages
        if packages[:1] not in (["install"], ["create"], ["update"]) or "cpuonly" in packages:
            return
        for text in packages[1:]:
            conda_specs.read_spec(self.claims, place, text)
        for option, value in options:
            if option in ("-f", "--file"):
                self._refer(place, value)
            elif "label/cuda-" in value:
                conda_specs.read_spec(self.claims, place, f"{value}::cuda")


def _split(
    words: list[str], with_values: set[str], at_least: str | None = None
) -> tuple[list[tuple[str, str]], list[str]]:
    options, others, rest = [], [], iter(words)
    for word in rest:
        option, equals, value = word.partition("=")
        if not word.startswith("-"):
            others.append(word)
        elif word in with_values or re.fullmatch(r"-[Uqvy]+[renc]", word):
            options.append((word if word in with_values else f"-{word[-1]}", next(rest, "")))
        elif equals:
            options.append((option, value))
    return options, others or ([] if at_least is None else [at_least])


def read_script(claims: Claims, file: str, place: Place) -> None:
    if claims.is_new(file):
        shell = Shell(claims, parent(file))
        for number, line in claims.tree.lines(file):
            if advice := re.match(r"# *(conda create .*)", line):  # to be typed beforehand
                shell.read(replace(place, file=file, line=number, is_hint=True), advice[1])
            elif _is_taken(claims, line):
                shell.read(replace(place, file=file, line=number), line)


def _is_taken(claims: Claims, line: str) -> bool:
    """Of a `case` over versions of PyTorch or CUDA, only the branch for the project's own."""
    label = re.match(r"\s*\"?([\d.]+)\"?\)", line)
    if not label:
        return True
    ranked = sorted(claims.found, key=lambda each: each.place.rank)[::-1]
    chosen = {each.asked.name: f"{each.asked.wants}." for each in ranked if each.asked.wants}
    return any(chosen.get(name, "").startswith(f"=={label[1]}.") for name in ("torch", "cuda"))
