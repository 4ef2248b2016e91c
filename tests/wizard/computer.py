"""A computer to set up: the real survey of an empty home, with this one's CUDA hidden.

Its mirror holds made-up files, whose nvcc cannot compile, so the steps' compiled proofs are left
out unless a test asks for them. So is the training, for which `test` stands in.
"""

import os
import shutil
import sys
import venv
from dataclasses import replace
from pathlib import Path

from engine import verification
from engine.cnn import prover
from engine.compat.project.wishes import asked_for
from engine.compat.wheels import framework_name
from engine.model.events import Metric, Stage, Surveyed
from engine.model.machine import Compiler, Driver, Gpu, Machine
from engine.model.messages import _
from engine.model.results import Finding, Proof, Run, Verdict
from engine.settings import Settings, save_settings
from engine.setup.project import record
from engine.setup.proposal import STEPS
from engine.setup.step import PreparedStep
from engine.survey import machine as surveying
from tests.support.mirror import add_component, cudnn_files, tiny_mirror
from tests.support.planting import CUDNN_PARTS
from tests.support.pythons import plant
from tests.support.wheels import PROGRAM

WINDOWS = sys.platform == "win32"
CUDNN = "9.25.1.1"  # what the plan names: for another, the mirror is asked hundreds of times
_VARIABLES = ("CUDA_HOME", "CUDA_PATH", "LD_LIBRARY_PATH", "VIRTUAL_ENV", "CONDA_PREFIX")


def fill_mirror(folder):
    for cuda in ("12.9.1", "13.0.2"):
        tiny_mirror(folder, cuda, CUDNN, families=["windows" if WINDOWS else "linux"])
    if WINDOWS:  # where a cuDNN without the libraries that it loads counts as incomplete
        parts = {f"bin/cudnn_{part}64_9.dll": b"MZ" for part in CUDNN_PARTS["9"]}
        files, label = cudnn_files(CUDNN, "windows") | parts, CUDNN.rpartition(".")[0]
        add_component(folder, "cudnn", label, "cudnn", CUDNN, "windows", files, "13")
    return folder


class Computer:
    def __init__(self, home, monkeypatch, source):
        self.home = home
        self.stacks = home / "gpuready" / "stacks"
        self.parts = {  # these take the place of what the survey finds
            "gpus": (Gpu("NVIDIA GeForce RTX 4090", "8.9"),),
            "driver": Driver("580.82.07"),
            "compilers": (
                Compiler("msvc", "19.44")
                if WINDOWS
                else Compiler("gcc", "12.2.0", shutil.which("g++")),
            ),
        }
        self.compiles_proofs = False
        self.tested = []  # the requests that reached the test
        self.test = self._pass  # None: the real one
        self._hardware = surveying._hardware
        self._survey, self._verify = surveying.survey, verification.verify
        prove = prover.prove
        monkeypatch.setattr(surveying, "survey", self.survey)
        monkeypatch.setattr(verification, "verify", self.verify)
        monkeypatch.setattr(prover, "prove", lambda *a: prove(*a) if self.compiles_proofs else ())
        monkeypatch.setattr("engine.survey.compiler.find", lambda *_arguments: ())
        monkeypatch.setattr("engine.survey.places.USUAL", ())
        monkeypatch.setattr(surveying, "_hardware", self._find_hardware)
        monkeypatch.setattr("engine.fetch.network.PAUSES", ())
        monkeypatch.setattr(os, "fsync", lambda _descriptor: None)
        for name in _VARIABLES:
            monkeypatch.delenv(name, raising=False)
        if not WINDOWS:
            monkeypatch.setenv("SHELL", "/bin/bash")
            monkeypatch.setenv("PATH", "/usr/bin:/bin")
        self.download_from(source)

    def download_from(self, source):
        save_settings(Settings(source=str(source)))

    def survey(self, job=None, **named):
        if "pythons" in self.parts:  # it is described whole
            return Machine(**self.parts)
        real = self._survey(job, **named)
        found = {"toolkits": self._ours(real.toolkits), "cudnn": self._ours(real.cudnn)}
        found["pythons"] = self._ours(real.pythons or ()) if not named else real.pythons
        return replace(real, **found | self.parts)

    def verify(self, request, job):
        self.tested.append(request)
        if not self.test:
            return self._verify(request, job)
        job.emit(Surveyed(self.survey(), ()))
        return self.test(job)

    def offer_python(self, monkeypatch):
        """The Python step makes a real environment, whose packages are only names."""

        def prepare(step, context, _job):
            def fill(staging):
                venv.create(staging, symlinks=not WINDOWS)
                plant(staging / PROGRAM, "torch", version, "torch", framework.cuda)

            def perform(journal, _job):
                journal.install_folder(folder, fill)

            framework, folder = context.plan.stack.framework, Path(step.folder)
            version = f"{framework.version}+{framework.build}"
            changes = (_("Install these packages into it:") + f"\n  torch {version}",)
            work = perform if step.action == "install" else None
            return PreparedStep("libraries", changes, work, download_bytes=step.download_bytes)

        kind = replace(STEPS["libraries"], prepare=(prepare,), prove=lambda *_all: ())
        monkeypatch.setitem(STEPS, "libraries", kind)

    def offer_projects(self, monkeypatch):
        """A project's Python step makes a real environment and its record, with PyTorch by name."""

        def prepare(step, context, _job):
            def perform(journal, _job):
                journal.make_prefix(folder.parent)
                journal.list_installed(folder)
                journal.work_folder(folder, record.PARTS)
                venv.create(folder / record.VENV, symlinks=not WINDOWS)
                plant(
                    record.python_in(folder),
                    "torch",
                    f"{torch.version}+{torch.build}",
                    "torch",
                    torch.cuda,
                )
                record.write_record(folder, made)

            workload, folder = context.plan.workload, Path(step.folder)
            torch = context.plan.stack.framework
            made = record.Record(
                str(workload.directory),
                workload.project.name,
                workload.project.framework,
                record.digest(asked_for(workload.project)),
                title=framework_name(torch),
                variables={"CUDA_HOME": "the project's"},
                wheels={"torch": "torch.whl"},
                is_complete=True,
            )
            work = perform if step.action == "install" else None
            return PreparedStep("libraries", (step.why,), work, download_bytes=step.download_bytes)

        monkeypatch.setattr("engine.setup.project.step.prepare", prepare)
        monkeypatch.setattr("engine.setup.project.step.prove", lambda *_all: ())
        monkeypatch.setattr("engine.setup.project.work.Work.is_done", lambda *_all: True)
        monkeypatch.setattr("engine.setup.project.local_plan.is_current", lambda *_all: True)

    def _pass(self, job):
        card = self.parts["gpus"][0].name
        run = Run("builtin", "cudnn", card, True, 500, 0.97, 1.5, guesses=(7, 2, 1, 0, 4, 1, 4, 9))
        summary = _("Your GPU is ready: a network trained on {card}.").format(card=card)
        stage, proof = (
            Stage("mnist", _("Training on MNIST")),
            Proof(Finding("mnist", "ok", summary)),
        )
        for event in (stage, Metric("cudnn", 500, 0.1, 0.97), run, proof):
            job.emit(event)
        return Verdict(True, summary, (), (run,))

    def _find_hardware(self, machine, *rest):
        return machine if "gpus" in self.parts else self._hardware(machine, *rest)

    def _ours(self, parts):
        return tuple(part for part in parts if Path(part.path).is_relative_to(self.home))
