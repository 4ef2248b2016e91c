"""Asks the source for the planned files before anything changes, and plans again without them."""

import contextlib
from collections.abc import Collection, Iterator
from dataclasses import replace

from packaging.requirements import Requirement
from packaging.utils import InvalidWheelFilename, parse_wheel_filename

from engine.compat.offers import Offers
from engine.compat.wheels import framework_name
from engine.fetch import network
from engine.fetch.framework_wheels import runs_on
from engine.fetch.package import Artifact, LoginNeeded, NotOffered
from engine.fetch.refusals import Missing
from engine.fetch.sources import open_source
from engine.model.errors import Failure
from engine.model.events import Job, Progress
from engine.model.machine import Machine
from engine.model.messages import _, paragraph
from engine.model.plan import Framework, Plan, Step
from engine.model.versions import release
from engine.setup.order import Order
from engine.setup.plans import plan_for
from engine.setup.proposal import STEPS, Proposal, kind_for, propose
from engine.setup.python.repositories import Repositories
from engine.setup.python.resolver import built_together
from engine.setup.step import Context

_MOST_PLANS = 40


def first_proposal(order: Order, machine: Machine, plan: Plan, job: Job) -> Proposal:
    """For `plan`, or else for the best one whose files the source has. Raises NotOffered if there
    is none."""
    inquiry, first = _Inquiry(order, machine, job), plan
    if isinstance(lack := inquiry.proposal(order, plan), Proposal):
        return lack
    order = replace(order, offers=order.offers & inquiry.offers)
    for _try in range(_MOST_PLANS):
        plan = plan_for(order, machine, job)
        if not plan.feasible or (first.installs("cudnn") and not plan.stack.cudnn):
            break
        if isinstance(found := inquiry.lack(plan) or inquiry.proposal(order, plan), Proposal):
            return replace(found, replanned=(lack.message, *_differences(first, plan)))
    lack.message = paragraph(lack.message, _("It has no other version that fits, either."))
    raise lack


def _differences(before: Plan, after: Plan) -> Iterator[str]:
    old, new = (
        {step.component: step.needed for step in plan.steps if step.action == "install"}
        for plan in (before, after)
    )
    for component in dict.fromkeys([*new, *old]):
        if component not in old:
            text = _("The plan now also installs {new}.")
        elif component not in new:
            text = _("The plan no longer installs {old}.")
        else:
            text = _("The plan now installs {new} in place of {old}.")
        if old.get(component) != new.get(component):
            yield text.format(old=old.get(component, ""), new=new.get(component, ""))


class _Inquiry:
    """What the source has answered so far. A mirror or a folder was asked for the plan itself."""

    def __init__(self, order: Order, machine: Machine, job: Job) -> None:
        self._choices, self._machine, self._job = order.choices, machine, job
        self._source = open_source(order.choices.source)
        self._lacking: set[object] = set()
        self._listings: dict[tuple[str, str], list[str]] = {}  # by index and project

    @property
    def offers(self) -> Offers:
        """Anything that it has not been asked about counts as there."""
        return Offers(
            toolkit=lambda cuda: cuda not in self._lacking,
            cudnn=lambda build: build not in self._lacking,
            wheels=self._has_wheels,
        )

    def proposal(self, order: Order, plan: Plan) -> Proposal | NotOffered:
        """A preview asks for most of its files. It leaves out an archive that NVIDIA's manifest
        lists, an installer, and what can be shown only after an installer has run."""
        try:
            proposal = propose(order, self._machine, plan, self._job)
            later = proposal.unforeseen if proposal.changes_something else []
            if plan.workload.project:  # whose files are known only once its sources are fetched
                later = [name for name in later if name != "libraries"]
            for step in (each for each in plan.steps if each.component in later):
                with contextlib.suppress(LoginNeeded):  # the user fetches that file
                    self._files(step, proposal.plan)
        except Failure as failure:
            absent = isinstance(failure, NotOffered) or failure.problem == "pip-failed"
            if absent and (lack := self.lack(plan)):
                return lack
            raise
        fetching = {step.component for step in proposal.shown if step.download_bytes}
        return self.lack(plan, {*later, *fetching} - {"libraries"}) or proposal

    def lack(self, plan: Plan, among: Collection[str] = STEPS) -> NotOffered | None:
        for step in (s for s in plan.steps if s.action == "install" and s.component in among):
            try:
                if step.component == "libraries":
                    self._ask_index(plan)
                elif step.component in ("toolkit", "cudnn"):
                    self._ask_nvidia(step, plan)
            except LoginNeeded:
                continue
            except NotOffered as lack:
                if isinstance(lack, Missing) and lack.forbidden:  # a firewall, which refuses all
                    raise
                toolkit, cudnn = plan.stack.toolkit, plan.stack.cudnn
                parts = {"toolkit": toolkit and release(toolkit.version), "cudnn": cudnn}
                self._lacking.add(parts.get(step.component))
                return lack
        return None

    def _ask_nvidia(self, step: Step, plan: Plan) -> None:
        part = plan.stack.toolkit if step.component == "toolkit" else plan.stack.cudnn
        if not self._source.text.startswith("nvidia") or (part and part.origin == "conda"):
            return
        self._job.emit(Progress(_("Asking the source what it has"), 0, None))
        for file in self._files(step, plan):
            network.size_of(file.location, self._job, file.connection)

    def _files(self, step: Step, plan: Plan) -> list[Artifact]:
        context = Context(self._machine, plan, self._choices)
        downloads = kind_for(step.component, plan).downloads(step, context, self._source, self._job)
        return [file for download in downloads for file in download.artifacts]

    def _ask_index(self, plan: Plan) -> None:
        framework, python = plan.stack.framework, plan.stack.python
        if not (framework and python) or plan.indexes.folder:
            return
        self._job.emit(Progress(_("Asking the source what it has"), 0, None))
        repositories = Repositories(plan.indexes, framework.index, self._source)
        for wanted in _built_together(framework):
            if (key := (framework.index, wanted.name)) not in self._listings:
                files = repositories.wheels(wanted.name, self._job, of_the_build=True)
                self._listings[key] = [file.name for file in files]
        if not self._has_wheels(framework, python.version):
            text = _("The source does not have {name} for Python {version} on this system.")
            raise NotOffered(text.format(name=framework_name(framework), version=python.version))

    def _has_wheels(self, framework: Framework, python: str) -> bool:
        return all(
            any(self._meets(name, wanted, framework.build, python) for name in names)
            for wanted in _built_together(framework)
            if (names := self._listings.get((framework.index, wanted.name))) is not None
        )

    def _meets(self, name: str, wanted: Requirement, build: str, python: str) -> bool:
        try:
            _project, version, _number, tags = parse_wheel_filename(name)
        except InvalidWheelFilename:
            return False
        own = ("py3", "cp" + release(python).replace(".", ""))
        return (
            version in wanted.specifier
            and version.local in (None, build)
            and any(
                (tag.interpreter in own or tag.abi == "abi3")
                and runs_on(tag.platform, self._machine.os)
                for tag in tags
            )
        )


def _built_together(framework: Framework) -> list[Requirement]:
    together = built_together(framework)
    return [each for each in map(Requirement, framework.requirements) if each.name in together]
