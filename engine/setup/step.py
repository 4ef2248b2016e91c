"""What each kind of step provides, and what a step of the plan becomes before it is carried out."""

from collections.abc import Callable, Iterable
from pathlib import Path

from engine.compat.installed import narrowed
from engine.fetch.package import Artifact, Licence, Package, total_size
from engine.fetch.sources import Source
from engine.journal.places import Scope
from engine.journal.transaction import Journal
from engine.model.errors import Failure
from engine.model.events import Job
from engine.model.frozen import Frozen
from engine.model.machine import Machine
from engine.model.plan import Plan, Stack, Step
from engine.model.project import Project
from engine.model.results import Component, Proof


class Choices(Frozen):
    """What the user asked for, beyond the plan."""

    source: str | None = None  # as --source names it; None for the one in the settings
    prefix: Path | None = None  # holds a folder for each toolkit and cuDNN: places.install_folder
    scope: Scope = "user"
    cudnn_file: Path | None = None  # an archive that the user downloaded
    cudnn_into_toolkit: bool = False
    legacy_variables: bool = False  # CUDA_BIN_PATH, CUDA_LIB_PATH and CUDA_SDK_*
    ld_so_conf: bool = False
    remember: Path | None = None  # a toolkit's folder that no survey finds by itself


class Context(Frozen):
    """`plan.stack` includes the paths that the steps before this one will have filled."""

    machine: Machine
    plan: Plan
    choices: Choices = Choices()


class Manual(Frozen):
    """How to do a step by hand: the exact file, link and clicks."""

    reason: str  # why it cannot be automatic; empty where it is only the fallback
    instructions: tuple[str, ...]  # in order
    link: str = ""
    file: str = ""  # the name of the file to download there
    takes_file: bool = False  # the user hands that file back as Choices.cudnn_file


class LateNeed(Failure):
    """Raised by `perform` when code that it fetched needs what the plan lacks."""

    project: Project  # as it is now known, with that need


class RestartNeeded(Failure):
    """Raised by `perform` when its work is done but takes effect only after a restart.

    The setup stays open in the journal, so that running it again goes on with the next step.
    """

    exit_status = 3


Perform = Callable[[Journal, Job], None]


class PreparedStep(Frozen):
    """With neither `perform` nor `manual`, there is nothing to do. With only `manual`, the step
    cannot be automatic. With both, `manual` is shown if the user declines to be administrator.

    `perform` makes every change through the Journal that it is given: see its methods. It runs a
    program as administrator with `engine.host.elevation.run_elevated`, inside
    `journal.irreversible`, and lets `Declined` pass. It may raise `RestartNeeded` or any
    `Failure`; one without a `problem` is diagnosed from its `details`. It must be safe to run
    again after it was killed at any point. The caller runs the component's proof afterwards.
    """

    component: Component
    changes: tuple[str, ...] = ()  # one sentence each, with the exact paths, values and commands
    perform: Perform | None = None
    manual: Manual | None = None
    licences: tuple[Licence, ...] = ()  # which the user must accept first
    download_bytes: int | None = None
    needs_administrator: bool = False
    needs_restart: bool = False
    irreversible: tuple[str, ...] = ()  # what undo will not take back
    cautions: tuple[str, ...] = ()  # to read first, such as how to recover from a black screen
    warning: str = ""  # to read before all else, in the whole review
    optional: bool = False  # if it is declined, the steps after it still run
    stack: Stack | None = None  # the plan's stack with the paths that this step fills, if known


class Download(Frozen):
    title: str
    artifacts: tuple[Artifact, ...]
    licences: tuple[Licence, ...] = ()
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, package: Package) -> "Download":
        title = f"{package.title} ({package.family.title()})"
        return cls(title, package.artifacts, package.licences, package.notes)

    @property
    def size(self) -> int:
        return total_size(self.artifacts)


def prove_part(component: Component, context: Context, job: Job) -> Iterable[Proof]:
    """Compiles and runs with the plan's very parts, and not with others that the machine has."""
    from engine.cnn.prover import prove

    return prove(component, narrowed(context.machine, context.plan.stack), job)


class StepKind(Frozen):
    """It chooses no version, and only the `perform` of what it prepares changes anything."""

    component: Component
    title: str  # while it runs
    # The preview, which the user sees in full. Each is given the paths that those before it fill.
    prepare: tuple[Callable[[Step, Context, Job], PreparedStep], ...]
    prove: Callable[[Component, Context, Job], Iterable[Proof]] = prove_part
    # What the step needs of a source, on any machine. Raises NotOffered.
    downloads: Callable[[Step, Context, Source, Job], Iterable[Download]] = lambda *_all: ()
