"""Code that a project needs and does not hold: submodules, git dependencies and source archives."""

import re
import tomllib
from dataclasses import dataclass, replace
from pathlib import Path

from engine.fetch import cache
from engine.fetch.locations import file_name
from engine.fetch.meter import Meter, writing_to
from engine.fetch.package import Artifact, NotOffered
from engine.fetch.sources import Source
from engine.fetch.unpack import Unpacker
from engine.host import disk, files
from engine.model.errors import Failure
from engine.model.events import Job
from engine.model.messages import _
from engine.model.project import Requirement, Submodule
from engine.project.reading.opt_in import is_switched_off
from engine.setup.project import git, sources
from engine.setup.project.record import Record, digest
from engine.setup.project.work import Work

COMMIT = "gpuready-commit"  # in a fetched tree, written last


@dataclass(frozen=True)
class Foreign:
    name: str  # a submodule's folder, or a package's name
    origin: git.Origin | None = None
    archive: Artifact | None = None

    @property
    def address(self) -> str:
        return str(self.origin) if self.origin else self.archive.name if self.archive else ""

    @property
    def packed_url(self) -> str:
        """Where an offline folder keeps a repository."""
        return f"https://repositories.invalid/{digest(self.address)}.tar.gz"


def of_requirement(requirement: Requirement) -> Foreign:
    if requirement.url.startswith("git+"):
        return Foreign(requirement.name, git.Origin.of_requirement(requirement.url))
    url, _hash, fragment = requirement.url.partition("#")
    checksum = re.search(r"\bsha256=(\w+)", fragment)
    archive = Artifact(url, file_name(url), checksum=f"sha256:{checksum[1]}" if checksum else "")
    return Foreign(
        requirement.name, archive=archive if checksum else replace(archive, instead="tls")
    )


def of_submodule(submodule: Submodule) -> Foreign:
    ref = submodule.commit or submodule.branch
    return Foreign(submodule.folder, git.Origin(submodule.url, "" if ref == "." else ref))


def named(work: Work, record: Record) -> list[Foreign]:
    """All that has an address of its own."""
    with_url = (each for each in work.requirements(record) if each.url)
    return [*map(of_submodule, work.submodules), *map(of_requirement, with_url)]


def by_hand(folder: Path) -> str:
    return _("Put its files into {folder} yourself, and run setup again.").format(folder=folder)


def packed_in(source: Source, foreign: Foreign, job: Job) -> Artifact | None:
    if source.text in ("nvidia", "nvidia-cn", "wheels"):
        return None
    try:
        return source.file(foreign.packed_url, job)
    except NotOffered:
        return None


def bring(foreign: Foreign, folder: Path, work: Work, source: Source, job: Job) -> str:
    """Into `folder`, unless it is there. Answers with the commit, or the archive's name."""
    locked = work.lock.commits.get(foreign.address, "") if work.lock else ""
    if (there := files.text(folder / COMMIT)) and locked in ("", there):
        return there
    packed = packed_in(source, foreign, job)
    if foreign.origin and not packed:
        origin = _absolute(foreign.origin, work.directory)
        commit = git.fetch(
            replace(origin, ref=locked or origin.ref), folder, job, work.day_of_branches
        )
    else:
        archive = packed or foreign.archive
        assert archive
        _unpack(cache.fetch(archive, job), staging := folder.with_suffix(".partial"), job)
        disk.remove_tree(folder)
        disk.move(staging, folder)  # a packed one brings its COMMIT along, and not last
        commit = files.text(folder / COMMIT) if packed else archive.name
    (folder / COMMIT).write_text(commit, encoding="utf-8")
    return commit


def _absolute(origin: git.Origin, project: Path) -> git.Origin:
    """A submodule's address is still relative where its project has none, as in an archive."""
    if not origin.url.startswith(("./", "../")):
        return origin
    if not files.is_folder(beside := project / origin.url):
        message = _(
            'The submodule at "{address}" cannot be fetched: that address is relative to the '
            "project's own, which only a clone by git knows."
        )
        raise Failure(message.format(address=origin.url))
    return replace(origin, url=files.real(beside).as_uri())


def _unpack(archive: Path, folder: Path, job: Job) -> None:
    disk.remove_tree(folder)
    with writing_to(folder.parent):
        unpacker = Unpacker(folder, windows=files.WINDOWS)
        if archive.suffix == ".whl":
            disk.copy_flushed(archive, folder / archive.name)
            return
        meter = Meter(job, _("Unpacking {name}").format(name=archive.name), archive.stat().st_size)
        unpacker.unpack(archive, lambda parts: parts[1:], meter)
        unpacker.make_links()


def does_without_kernels(folder: Path, *own: Path) -> bool:
    """`own` are the folders whose instructions count."""
    pages = (
        p for each in own for name in ("readme", "install") for p in files.children(each, name)
    )
    return is_switched_off(files.text(folder / "setup.py"), " ".join(map(files.text, pages)))


def compiles(folder: Path, project: Path) -> str:
    """ "cuda", "c++" or blank, for a package that was not there to be read with the project."""
    setup = files.text(folder / "setup.py")
    if does_without_kernels(folder, project):
        return ""
    if "CUDAExtension" in setup and any(name.endswith(".cu") for name in sources.listed(folder)):
        return "cuda"
    return "c++" if re.search(r"\b(Cpp)?Extension\(|cythonize", setup) else ""


def build_requirements(folder: Path) -> list[str]:
    """By name only: their pins are meant for a build that is isolated, which this one is not."""
    try:
        asked = tomllib.loads(files.text(folder / "pyproject.toml"))["build-system"]["requires"]
    except (tomllib.TOMLDecodeError, KeyError):
        asked = []
    setup = files.text(folder / "setup.py").lower()
    words = {"cython": "cython", "numpy": "numpy", "pytest-runner": "pytest-runner"}
    words |= {"setuptools_scm": "setuptools-scm"}
    imported = [name for word, name in words.items() if word in setup]
    return [*(re.sub(r"\s*[<>=!~(][^;]*", "", each, count=1) for each in asked), *imported]


def is_python_code(folder: Path) -> bool:
    names = list(sources.listed(folder))
    native = sum(1 for name in names if sources.NATIVE.search(name))
    return sum(name.endswith(".py") for name in names) > native
