"""Builds one package from its source, or one extension that a first import would compile."""

import csv
import json
import os
import re
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from email.parser import BytesHeaderParser
from pathlib import Path
from typing import Any

from engine import RESOURCES
from engine.fetch.locations import local_path
from engine.host import disk, files, processes
from engine.host.cores import default_threads
from engine.model.errors import Failure
from engine.model.events import Job, Progress
from engine.model.machine import normal_name
from engine.model.messages import _, paragraph
from engine.model.project import Package
from engine.project.reading.opt_in import switches
from engine.setup.project.activation import inside, program_of
from engine.setup.project.record import Built, Record
from engine.setup.project.sources import homes_in
from engine.toolchain.failures import describe_failure

_SECONDS = 24 * 3600
_MEMORY_PER_COMPILER = 4e9  # nvcc on PyTorch's headers; with less, the system kills it
_COMPILER_ERROR = re.compile(r"[^\s/\\]+(?::[\d:]+|\(\d+\):) (?:fatal )?error\b.*")
_LACKS_SOURCE = "missing and no known rule to make it"
_EXCEPTION = re.compile(r"(?m)^ *\w+(?:Error|Exception): .*")
_NINJA = re.compile(r"\s*\[(\d+)/(\d+)\] ")
# These packages use the network when they are imported, and a proof is to use none.
_NO_CALLS_HOME = {"NO_ALBUMENTATIONS_UPDATE": "1", "GRADIO_ANALYTICS_ENABLED": "False"}
_BOOTSTRAP = (
    "import sys; sys.path[0] = sys.argv[1]; import gpuready_probe as p; p.main(sys.argv[2])"
)


@dataclass(frozen=True)
class Tree:
    """A package's source, ready to be built."""

    key: str  # among a Record's `built`
    source: Path  # a folder, or a wheel
    stamp: str
    compiles: str
    title: str = ""  # where the key would not do
    own: Path | None = None  # the folder of the project that it is a copy of


@dataclass(frozen=True)
class Builder:
    folder: Path
    record: Record
    memory_bytes: int | None
    job: Job

    def install(self, tree: Tree, site: Path) -> Built:
        """By pip, since uv would hand back what it once built for another card."""
        title, source, stamp = tree.title or tree.key, tree.source, tree.stamp
        if not (source.is_file() or files.first([source / "setup.py", source / "pyproject.toml"])):
            message = _("{name} has no setup.py or pyproject.toml, so it cannot be installed.")
            raise Failure(message.format(name=title))
        note = source / "build" / "gpuready-stamp"
        if source.is_dir() and files.text(note) != stamp:  # setuptools overlooks an edited header
            if not files.exists(note.with_name("__init__.py")):
                disk.remove_tree(note.parent)
            note.parent.mkdir(exist_ok=True)
            note.write_text(stamp, encoding="ascii")
        options = ("--no-build-isolation", "--no-deps", "--no-index", "--no-cache-dir", "-v")
        command = ("-m", "pip", "install", "--force-reinstall", *options, source)
        own = {"GPUREADY_BUILDING": "1"}
        if not files.exists(source / "PKG-INFO"):  # a copy, with no .git for setuptools-scm to read
            own["SETUPTOOLS_SCM_PRETEND_VERSION"] = "0.1"
        if tree.compiles:
            own |= dict.fromkeys(switches(files.text(source / "setup.py")), "True")
        finished = self._python(title, command, own)
        if _LACKS_SOURCE in finished.output and files.exists(source / "PKG-INFO"):
            # As pip would build it: fairseq's archive lacks the parts that it adds for PyTorch.
            finished = self._python(title, command, own | {"GPUREADY_BUILDING": "without torch"})
            tree = replace(tree, compiles="c++")
        if not finished.ok:
            raise _failure(title, finished)
        return _installed_from(tree, site)

    def first_import(self, package: Package, directory: Path, stamp: str) -> Built:
        order = {
            "action": "first import",
            "directory": str(directory),
            "file": str(directory / package.file),
            "line": package.line,
            "name": (package.modules or [f"extension_{stamp}"])[0],
            "sources": [str(directory / each) for each in package.sources],
        }
        report, finished = self.probe(package.file, order)
        if not finished.ok:
            raise _failure(package.file, finished)
        return Built(stamp, cuda=package.compiles == "cuda", binaries=tuple(report["binaries"]))

    def probe(self, title: str, order: Mapping[str, object]) -> tuple[Any, processes.Finished]:
        with tempfile.TemporaryDirectory(prefix="gpuready-", ignore_cleanup_errors=True) as name:
            file = Path(name, "order.json")
            file.write_text(json.dumps(order), encoding="ascii")
            command = ("-B", "-c", _BOOTSTRAP, RESOURCES / "project", file)
            finished = self._python(title, command, _NO_CALLS_HOME, Path(name))
            return files.json_object(file), finished

    def _python(
        self,
        title: str,
        words: tuple[str | Path, ...],
        more: Mapping[str, str],
        cwd: Path | None = None,
    ) -> processes.Finished:
        def count(line: str) -> bool:
            if found := _NINJA.match(line):
                self.job.emit(Progress(label, int(found[1]), int(found[2])))
            return False

        label = _("Building {name}").format(name=title) if title else _("Trying it out")
        self.job.emit(Progress(label, 0, None))
        outer = processes.own_environment()
        foreign = ("PIP_", "PYTHONPATH")
        outer = {name: value for name, value in outer.items() if not name.startswith(foreign)}
        variables = self._for_building() | inside(self.folder, self.record, outer) | dict(more)
        return processes.run(
            [program_of(self.folder), *words],
            timeout=_SECONDS,
            job=self.job,
            env=variables,
            cwd=cwd or self.folder,
            intercept=count,
        )

    def _for_building(self) -> dict[str, str]:
        by_memory = int((self.memory_bytes or 0) / _MEMORY_PER_COMPILER)
        variables = {"MAX_JOBS": str(max(1, min(default_threads(), by_memory)))}
        variables |= {"PIP_CONFIG_FILE": os.devnull, "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
        variables |= {"PYTHONUTF8": "1", "LANGUAGE": "en", "VSLANG": "1033"}
        if codes := dict.fromkeys(each.partition("_")[2] for each in self.record.architectures):
            variables |= {"FORCE_CUDA": "1", "CUDAARCHS": ";".join(codes)}
        return variables


def _failure(title: str, finished: processes.Finished) -> Failure:
    """A compiler's own line tells the most, and pip's closing words nothing."""
    output = re.split(r"\n *error: subprocess-exited-with-error", finished.output)[0]
    if found := _COMPILER_ERROR.search(output):
        said = _('The compiler said: "{line}".').format(line=found[0][:300].strip())
    else:
        said = describe_failure(replace(finished, output=[output, *_EXCEPTION.findall(output)][-1]))
    message = _("{name} could not be built.").format(name=title)
    return Failure(paragraph(message, said), details=replace(finished, output=output).transcript)


def _installed_from(tree: Tree, site: Path) -> Built:
    source = tree.source
    for note in site.glob("*.dist-info/direct_url.json"):  # PEP 610
        origin = local_path(str(files.json_object(note).get("url")))
        if origin and files.real(origin) == files.real(source):
            break
    else:
        raise Failure(_("pip left no record of installing {path}.").format(path=source))
    fields = BytesHeaderParser().parsebytes(note.with_name("METADATA").read_bytes())
    rows = csv.reader(note.with_name("RECORD").read_text(encoding="utf-8").splitlines())
    names = [row[0] for row in rows if row]
    binaries = [name for name in names if name.endswith((".so", ".pyd"))]
    code = (name for name in names if name.endswith(".py") or name in binaries)
    modules = {re.split(r"[/.]", name)[0] for name in code}
    homes = homes_in(tree.own) if tree.own else []
    python = (name for name in names if name.endswith(".py") and homes)
    return Built(
        tree.stamp,
        normal_name(fields["Name"]),
        tree.compiles == "cuda",
        tuple(str(site / name) for name in binaries),
        tuple(fields.get_all("Requires-Dist", ())),
        str(source),
        tuple(sorted(filter(str.isidentifier, modules))),
        tuple(name for name in python if not files.first(home / name for home in homes)),
    )
