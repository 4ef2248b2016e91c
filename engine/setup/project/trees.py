"""The source that gets built: a mended copy of the project's, and that of others, as fetched."""

import shutil
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from engine.fetch.sources import Source
from engine.host import disk, files
from engine.journal.transaction import Journal
from engine.model.errors import Failure
from engine.model.events import Job, LogLine
from engine.model.project import Package
from engine.project.reading import read_project
from engine.setup.project import folders, foreign, sources
from engine.setup.project.building import Tree
from engine.setup.project.foreign import Foreign
from engine.setup.project.record import DIFF, SOURCES, Built, Ledger, digest
from engine.setup.project.work import Work

_MENDS = "gpuready-mends"  # in a fetched tree, which is mended where it lies
_FROM_ABOVE = """import runpy, sys
sys.path.insert(0, {name!a})
runpy.run_path({name!a} + "/setup.py", run_name="__main__")
"""


class Trees:
    def __init__(self, ledger: Ledger, source: Source, job: Job) -> None:
        self._ledger, self._source, self._job = ledger, source, job
        self._folder = folders.reachable(ledger.folder) / SOURCES
        self._copy = self._folder / "own"
        self._submodules: dict[str, Path] = {}  # those that only the copy gets
        self._diffs: list[str] = []
        self.mended_folders: dict[Path, Path] = {}  # the copies of the project's, by the originals

    def fetch_submodules(self, work: Work, journal: Journal) -> Work:
        """Answers with the work that there is once the project's Python code is whole."""
        outcomes, filled = {}, []
        for each in work.submodules:
            try:
                fetched = self._bring(code := foreign.of_submodule(each), work)
            except Failure as failure:
                self._job.raise_if_cancelled()
                if work.is_installed(each):
                    failure.fix = foreign.by_hand(work.directory / each.folder)
                    raise
                outcomes[each.folder] = str(failure.message)  # it may be a viewer, or a data set
                continue
            if not work.is_installed(each) and foreign.is_python_code(fetched):
                _put_into_project(fetched, work.directory / each.folder, journal)
                filled.append(code.address)
            else:
                self._submodules[each.folder], outcomes[each.folder] = fetched, ""
        self._ledger.save(submodules=outcomes, filled=(*{*self._ledger.record.filled, *filled},))
        return _read_again(work) if filled else work

    def fetch_requirements(self, work: Work) -> None:
        for each in work.requirements(self._ledger.record):
            if each.url:
                self._bring(foreign.of_requirement(each), work)

    def copy_project(self, work: Work) -> None:
        own = self._copy_mended(work, work.directory, work.files, "")
        changed = (line[4:] for line in own.splitlines() if line.startswith("+++ "))
        parents = {Path(name).parent for name in changed if sources.NATIVE.search(name)}
        self.mended_folders = {work.directory / each: self._copy / each for each in parents}
        copied = set(work.files)
        for inside, root in self._submodules.items():
            self._copy_mended(work, root, names := list(sources.listed(root)), f"{inside}/")
            copied |= {f"{inside}/{name}" for name in names}
        sources.drop_others(self._copy, copied.__contains__)

    def to_build(self, work: Work, archives: Iterable[Foreign]) -> list[Tree]:
        """Others' first. What building them takes is noted among the requirements."""
        record = self._ledger.record
        with_url = (each for each in work.requirements(record) if each.url)
        fetched = (*archives, *map(foreign.of_requirement, with_url))
        trees = [tree for each in fetched if (tree := self._unbuilt(each, work))]
        trees += (self._own(each, work) for each in work.stale(record) if each.kind == "setup")
        needs = {tree.key: tuple(foreign.build_requirements(tree.source)) for tree in trees}
        self._ledger.save(builders=record.builders | needs)
        return trees

    def settle(self, work: Work) -> None:
        """Forgets the repositories that are no longer named, and writes all mends into one file."""
        record = self._ledger.record
        named = {each.address for each in foreign.named(work, record)} | set(record.filled)
        for address in record.fetched.keys() - named:
            disk.remove_tree(self._folder / digest(address)[:8])
        self._ledger.save(fetched={a: c for a, c in record.fetched.items() if a in named})
        theirs = (files.text(each / _MENDS) for each in files.children(self._folder))
        disk.remove_file(path := self._ledger.folder / DIFF)
        if diff := "\n".join(filter(None, (*self._diffs, *theirs))):
            path.write_text(diff + "\n", encoding="utf-8")

    def _own(self, package: Package, work: Work) -> Tree:
        copy, own = self._copy / package.folder, work.directory / package.folder
        title = self._ledger.record.name if package.folder == "." else ""
        compiles: str = package.compiles
        if package.is_presumed:
            compiles = foreign.compiles(copy, work.directory)
        elif foreign.does_without_kernels(copy, work.directory, own):
            compiles = ""
        if package.folder != "." and sources.run_from(own) != own:
            (copy.parent / "setup.py").write_text(_FROM_ABOVE.format(name=copy.name), "ascii")
            copy, own = copy.parent, own.parent
        return Tree(package.folder, copy, work.stamp(package), compiles, title, own)

    def _bring(self, code: Foreign, work: Work) -> Path:
        folder = self._folder / digest(code.address)[:8]
        commit = foreign.bring(code, folder, work, self._source, self._job)
        if code.origin:
            self._ledger.save(fetched={**self._ledger.record.fetched, code.address: commit})
        return folder

    def _unbuilt(self, code: Foreign, work: Work) -> Tree | None:
        root = self._bring(code, work)
        inside = root / (code.origin.inside if code.origin else "")
        stamp = digest(files.text(root / foreign.COMMIT), inside.relative_to(root), work.mender)
        if self._ledger.record.built.get(code.name, Built("")).stamp == stamp:
            return None
        is_plain = foreign.does_without_kernels(inside, work.directory)
        names = [] if is_plain else list(sources.listed(root))
        if diff := self._shown(work.mender.diff(root, names, f"{code.name}/")):
            (root / _MENDS).write_text(diff, encoding="utf-8")
            sources.copy(root, names, root, work.mender.mended)
        source = inside if code.origin else next(root.glob("*.whl"), root)
        return Tree(code.name, source, stamp, foreign.compiles(source, work.directory))

    def _copy_mended(self, work: Work, root: Path, names: list[str], inside: str) -> str:
        self._diffs.append(self._shown(work.mender.diff(root, names, inside)))
        sources.copy(root, names, self._copy / inside, work.mender.mended)
        return self._diffs[-1]

    def _shown(self, diff: str) -> str:
        for line in diff.splitlines():
            self._job.emit(LogLine(line))
        return diff


def _put_into_project(fetched: Path, empty: Path, journal: Journal) -> None:
    """The project imports it from there, as after `git submodule update`."""

    def fill(staging: Path) -> None:
        left_out = shutil.ignore_patterns(".git", foreign.COMMIT)
        shutil.copytree(fetched, staging, symlinks=True, ignore=left_out, dirs_exist_ok=True)

    if not files.names(empty):
        journal.place_folder(empty, fill)


def _read_again(work: Work) -> Work:
    """For what the new code imports and builds. The framework and the Python stay as planned."""
    now = read_project(work.directory)
    parts = ("requirements", "constraints", "packages", "submodules", "imports", "main_files")
    project = replace(work.project, **{name: getattr(now, name) for name in parts})
    workload = replace(work.plan.workload, project=project)
    return replace(work, plan=replace(work.plan, workload=workload))
