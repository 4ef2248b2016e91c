"""Requirements files, and one requirement in pip's words wherever it stands."""

import re
from dataclasses import replace
from urllib.parse import parse_qs, unquote

from packaging.requirements import InvalidRequirement
from packaging.requirements import Requirement as Parsed
from packaging.utils import InvalidWheelFilename, parse_wheel_filename

from engine.model.messages import _
from engine.model.project import Requirement
from engine.project.reading import conda_specs, names, versions
from engine.project.reading.claims import Claim, Claims, Place, Rank, Use
from engine.project.reading.tree import join, mistake, parent

MOST_LINE = 2000
MOST_FILES = 200
MOST_KB = 4096  # hashes make it long

_OPTION = re.compile(r"(--[a-z-]+|-[a-zA-Z])[\s=]*(.*)")
_ADDRESS = re.compile(
    r"(?:([\w.-]+)\s*(?:\[([^]]*)\])?\s*@\s*)?((?:git\+)?(?:\w+://|git@)\S+)\s*(?:;(.*))?"
)
_SHELVED = re.compile(r"#\s*((?:torch|torchvision|tensorflow|jax)==[\w.+]+)\s*(#|$)")
_SEVERAL = re.compile(r"[\w.-]+==[\w.+]+( +[\w.-]+==[\w.+]+)+")  # pasted from a pip command
_HEADING = re.compile(r"Package\s+Version|(conda|pip):")  # of `pip list`, or of a list by hand
_FOLDER = re.compile(r"(.*?)(?:\[([^]]*)\])?")


def read_requirements(claims: Claims, file: str, place: Place) -> None:
    """`place` lends its rank and use."""
    if not claims.is_new(file):
        return
    if len(claims.done) > MOST_FILES:
        message = _("More than {most} files include one another.")
        raise mistake(place.file, place.line, message.format(most=MOST_FILES))
    for number, line in claims.tree.lines(file, MOST_KB):
        read_line(claims, replace(place, file=file, line=number), line, parent(file))


def read_line(claims: Claims, place: Place, line: str, folder: str) -> None:
    if shelved := _SHELVED.match(line):  # left to the user, who is to pick a build
        hint = replace(place, rank=Rank.PROSE, use=Use.VERSION_ONLY, is_hint=True)
        read_requirement(claims, hint, shelved[1], folder)
    line = re.split(r"#\s|(?:^|\s)#|\s--(?:hash|global-option|install-option|config-s)", line)[0]
    line = re.sub(r"^pip3? install ", "", line.strip())
    if not line.strip("- ") or _HEADING.fullmatch(line):
        return
    if option := _OPTION.fullmatch(line):
        read_option(claims, place, option[1], option[2].strip("\"'"), folder)
        return
    line, *options = re.split(r"\s(?=--?[a-z])", line)
    several = line.split() if _SEVERAL.fullmatch(line) else [line]
    if not all(read_requirement(claims, place, each, folder) for each in several):
        message = _("“{text}” is not a requirement that pip can read.")
        fix = _("Correct the line, or put # before it.")
        shown = re.sub(r"[\x00-\x1f]", "?", line[:60])
        raise mistake(place.file, place.line, message.format(text=shown), fix)
    versions.read_build(claims, place, " ".join(options))


def read_option(claims: Claims, place: Place, option: str, value: str, folder: str) -> None:
    if option in ("-e", "--editable"):
        if not read_requirement(claims, place, value, folder):
            _absent(claims, place, value)
    elif option in ("-r", "--requirement", "-c", "--constraint"):
        file = join(folder, value)
        if not claims.tree.has(file):
            _absent(claims, place, value)
        elif option.strip("-")[0] == "c":
            read_requirements(claims, file, replace(place, use=Use.VERSION_ONLY))
        elif is_for_development(file):
            read_requirements(claims, file, replace(place, use=max(place.use, Use.IF_NEEDED)))
        else:
            read_requirements(claims, file, place)
    elif option in ("-f", "--find-links", "-i", "--index-url", "--extra-index-url"):
        read_index(claims, place, value)


def read_index(claims: Claims, place: Place, url: str) -> None:
    """Its address tells the CUDA. Packages come from the user's own sources."""
    versions.read_build(claims, place, url)
    if place.use == Use.INSTALL and (host := own_site(url)):
        message = _("{path} names {host}, but no packages are taken from there.")
        claims.notes.append(message.format(path=place.file, host=host))


def own_site(url: str) -> str:
    """Its host, unless it is a framework's index or looks like a mirror of PyPI."""
    host = re.match(r"https?://(?:[^/]*@)?([\w.-]+)", url)
    is_usual = re.search(r"pytorch\.org|pytorch-wheels|/simple|jax", url)
    return host[1] if host and not is_usual else ""


def is_for_development(file: str) -> bool:
    words = r"tests?|testing|dev|develop(ment)?|docs?|readthedocs|lint|ci|optional|extras?|demo"
    return bool(re.search(rf"(?<![a-z])({words})(?![a-z])", file.lower()))


def read_requirement(claims: Claims, place: Place, text: str, folder: str) -> bool:
    """False where the text is none."""
    text = text.strip()
    if len(text) > MOST_LINE:
        return False
    if address := _ADDRESS.fullmatch(text):
        _read_address(claims, place, address)
        return True
    if _read_folder(claims, place, text, folder):
        return True
    text, semicolon, marker = text.partition(";")
    if build := re.search(r"\+[\w.+]+", text):
        versions.read_build(claims, place, build[0])
        text = text.replace(build[0], "").replace("==latest", "")
    text = re.sub(r"(>=?|<=?|~=)(\s*[\d.]+)\.\*", r"\1\2", text)  # pip once allowed ">=1.7.*"
    try:
        parsed = Parsed(text.rstrip(", ") + semicolon + marker)
    except (InvalidRequirement, RecursionError):
        return conda_specs.read_spec(claims, place, text, is_conda=text.count("=") > 1)
    wants = versions.valid(str(parsed.specifier).replace("===", "==")) or ""
    extras = tuple(sorted(parsed.extras))
    add(claims, place, Requirement(parsed.name, wants, extras, str(parsed.marker or "")))
    return True


def add(claims: Claims, place: Place, asked: Requirement) -> None:
    name = names.corrected(asked.name)
    if asked.name == "sklearn" and asked.wants.startswith("==0.0"):  # the placeholder's own number
        asked = replace(asked, wants="")
    if name in names.FRAMEWORKS:
        versions.read_build(claims, place, " ".join(asked.extras))
    if name in ("cuda", "cudatoolkit", "cudnn"):
        conda_specs.read_spec(claims, place, name + asked.wants)
    elif not names.is_standard(name) or asked.marker:
        claims.found.append(Claim(place, replace(asked, name=name)))


def _read_address(claims: Claims, place: Place, address: re.Match[str]) -> None:
    name, extras, url, marker = address.groups("")
    if url.startswith("file:"):  # `pip freeze` under conda names the machine that built it
        if name:
            conda_specs.read_spec(claims, place, name, is_exported=True)
        return
    if url.split("#")[0].endswith(".whl"):
        try:
            name, version, _build, _tags = parse_wheel_filename(
                names.base_name(unquote(url.split("#")[0]))
            )
        except InvalidWheelFilename:
            _absent(claims, place, url)
            return
        versions.read_build(claims, place, version.local or "")
        is_build = names.compiles(name) and version.local
        if is_build or names.corrected(name) in (*names.FRAMEWORKS, *names.COMPANIONS):
            add(claims, place, Requirement(name, f"=={version.public}"))  # another build may fit
            return
    egg = parse_qs(url.partition("#")[2]).get("egg", [""])[0]
    name = name or re.split(r"[\[=]|-\d", egg)[0] or names.of_repository(url)
    if not re.fullmatch(r"\w[\w.-]*", name, re.ASCII):
        _absent(claims, place, url)
        return
    asked = Requirement(name, "", extras_in(extras), marker.strip(), reachable(url))
    add(claims, place, asked)


def reachable(url: str) -> str:
    """GitHub has closed git://, and its SSH needs an account."""
    url = re.sub(r"egg=[^&]*&?", "", url).rstrip("#&")
    url = re.sub(r"^git://", "git+git://", url)
    return re.sub(
        r"^(git\+)?(git://|ssh://git@|git@)github\.com[:/]", "git+https://github.com/", url
    )


def _read_folder(claims: Claims, place: Place, text: str, folder: str) -> bool:
    found = _FOLDER.fullmatch(text.removeprefix("file:"))
    path = found[1] if found else ""
    if not path or re.search(r"[<>=;]", path):
        return False
    is_path = path[0] == "." or "/" in path or "\\" in path or path.endswith((".whl", ".tar.gz"))
    for target in (join(folder, path), join(".", path), join(folder, path.replace("_", "-"))):
        is_package = target in claims.tree.folders and claims.tree.has(f"{target}/setup.py")
        is_there = is_path and (claims.tree.has_folder(target) or claims.tree.is_in_empty(target))
        if is_there or (is_package and not names.is_known(path)):
            if place.use == Use.INSTALL:
                claims.folders.setdefault(target, place)
                claims.extras.setdefault(target, extras_in(found[2] or "" if found else ""))
            return True
    if is_path:
        _absent(claims, place, path)
    return is_path


def extras_in(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[\w.-]+", text))


def _absent(claims: Claims, place: Place, path: str) -> None:
    if place.use == Use.INSTALL:
        message = _("{path} is no folder or requirements file of the project, and is left out.")
        claims.note(place, message.format(path=path[:200].rstrip("/")))
