"""A project's Python, and the wheels in it."""

from dataclasses import replace
from pathlib import Path

from engine.fetch.conda import install_packages, python_packages
from engine.fetch.sources import Source
from engine.host import disk, files
from engine.journal.transaction import Journal
from engine.model.events import Job
from engine.setup.project import folders
from engine.setup.project.activation import program_of
from engine.setup.project.foreign import Foreign
from engine.setup.project.packages import Resolution
from engine.setup.project.record import VENV, Ledger, Record, has_venv
from engine.setup.project.rivals import rivals_of
from engine.setup.project.variables import site_packages
from engine.setup.project.wheels import Wheels
from engine.setup.project.work import Work
from engine.setup.python.resolver import Wheel


class Installer:
    def __init__(self, work: Work, ledger: Ledger, source: Source, job: Job) -> None:
        self._work, self._ledger, self._source, self._job = work, ledger, source, job
        self._wheels, self._folder = Wheels(work, source), folders.reachable(ledger.folder)
        self._archives: list[Wheel] = []  # of the last resolution

    @property
    def archives(self) -> list[Foreign]:
        return [Foreign(each.project, archive=each.file) for each in self._archives]

    def make_environment(self, journal: Journal) -> None:
        base = self._base_python(journal)
        if not has_venv(self._ledger.folder):
            options = ("--no-project", "--allow-existing", "--prompt", self._ledger.record.name)
            with self._wheels.uv(self._job) as uv:
                uv.run("venv", *options, "--python", base, self._folder / VENV, job=self._job)
        # uv and pip write this file after a package's own. Without it, one was stopped halfway,
        # which uv would take for installed, and pip refuse to replace.
        for each in site_packages(self._folder, self._work.python).glob("*.dist-info"):
            if not files.exists(each / "INSTALLER"):
                disk.remove_tree(each)

    def _base_python(self, journal: Journal) -> Path:
        version, job = self._work.python, self._job
        folder = folders.python_folder(self._ledger.folder, version)
        base = folders.reachable(folder)
        if not files.is_folder(folder):
            packages = python_packages(version, self._work.system, self._source, job)
            journal.place_folder(
                folder, lambda staging: install_packages("Python", packages, base, staging, job)
            )
        return base / ("python.exe" if files.WINDOWS else "bin/python")

    def install(self, resolution: Resolution | None) -> None:
        """`resolution` is the one that the user was shown, if it still holds."""
        work, ledger, job = self._work, self._ledger, self._job
        resolution = resolution or self._wheels.resolve(ledger.record, job, self._archives)
        stamp, new = work.requirements_stamp(ledger.record), lacking(resolution, ledger.record)
        ledger.record = making_way(work, ledger.record, resolution)
        ledger.save(requirements="")
        self.remove_unwanted()  # first, since two packages may have files in common
        with self._wheels.uv(job) as uv:
            cache = ledger.folder.parent / folders.CACHE
            self._wheels.install(new, program_of(ledger.folder), cache, uv, job)
        wheels = {name: each.file.name for name, each in resolution.wheels.items()}
        ledger.save(requirements=stamp, wheels=wheels)
        self._archives = list(resolution.archives.values())

    def remove_unwanted(self) -> None:
        ledger = self._ledger
        ledger.record = self._work.pruned(ledger.record)
        if names := ledger.record.unwanted:
            with self._wheels.uv(self._job) as uv:
                python = program_of(ledger.folder)
                uv.run("pip", "uninstall", "--python", python, *names, job=self._job)
        ledger.save(unwanted=())


def lacking(resolution: Resolution, record: Record) -> list[Wheel]:
    """Also one that loses its files with a rival that is removed."""
    return [
        wheel
        for name, wheel in resolution.wheels.items()
        if record.wheels.get(name) != wheel.file.name or rivals_of(name) & record.wheels.keys()
    ]


def making_way(work: Work, record: Record, resolution: Resolution) -> Record:
    """Without the wheels that are to go or to change, so that a stop halfway misleads nobody."""
    changing = {each.project for each in lacking(resolution, record)}
    kept = {
        n: file for n, file in record.wheels.items() if n in resolution.wheels.keys() - changing
    }
    gone = record.wheels.keys() - resolution.wheels.keys()
    gone |= {name for name in record.wheels if rivals_of(name) & gone}
    return work.pruned(
        replace(
            record,
            wheels=kept,
            archives={name: str(each.version) for name, each in resolution.archives.items()},
            unwanted=(*record.unwanted, *gone),
        )
    )
