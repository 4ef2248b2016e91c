"""The one loop that carries a plan out, for the terminal, the window and the lab."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal

from engine.fetch.cache import discard_downloads
from engine.host.elevation import Declined
from engine.journal import history
from engine.journal.transaction import Journal, open_journal
from engine.model.errors import Failure, failure_from
from engine.model.events import Job, Stage
from engine.model.machine import Machine
from engine.model.messages import _, paragraph
from engine.model.plan import Plan
from engine.model.results import Component, Proof, has_errors
from engine.problems.diagnosis import diagnose
from engine.setup.availability import first_proposal
from engine.setup.order import Order
from engine.setup.plans import plan_for, with_installed_paths
from engine.setup.proposal import STEPS, Proposal, kind_for, propose
from engine.setup.step import Context, LateNeed, Manual, PreparedStep, RestartNeeded
from engine.survey.machine import survey_for

# "shown": the user said no. "manual": `manual` says what they must do. "unproved": a proof failed.
Status = Literal["done", "shown", "restart", "manual", "unproved", "failed"]


@dataclass
class Outcome:
    machine: Machine  # as last surveyed
    plan: Plan  # with the paths that were filled
    status: Status = "done"
    steps: list[PreparedStep] = field(default_factory=list)  # all that were proposed
    done: list[Component] = field(default_factory=list)
    changed: list[Component] = field(default_factory=list)
    proofs: list[Proof] = field(default_factory=list)
    manual: list[Manual] = field(default_factory=list)
    replanned: tuple[str, ...] = ()  # as in Proposal
    is_journalled: bool = False  # whether undo has anything of it
    failure: Failure | None = None  # with "restart", "failed", and "manual" after a refusal


def run(
    order: Order, machine: Machine, plan: Plan, job: Job, approve: Callable[[Proposal], bool]
) -> Outcome:
    """`approve` sees every change first, of another plan if the source lacks a file of this one.
    It is asked again only if what follows an installer turns out otherwise than it was shown, or
    fetched code needs a compiler. The run stops at the first step that does not end, and the setup
    then stays open, for the same order to resume."""
    with history.locked(order.choices.scope):
        proposal, covered = first_proposal(order, machine, plan, job), False
        outcome = Outcome(machine, proposal.plan, replanned=proposal.replanned)
        while covered or approve(proposal):
            outcome.plan = proposal.plan
            outcome.steps += proposal.steps
            went_on = _carry_out(proposal, job, outcome)
            if went_on and not proposal.later:
                return _ended(outcome)
            try:
                if went_on:
                    rest = with_installed_paths(order, outcome.machine, outcome.plan)
                    following = propose(order, outcome.machine, rest, job, outcome.done)
                elif wider := _widened(order, outcome.failure):
                    order, following = wider, _planned_anew(wider, outcome, job)
                else:
                    return outcome
            except Failure as failure:
                return replace(outcome, status="failed", failure=failure)
            proposal, covered = following, went_on and proposal.covers(following)
    return replace(outcome, status="shown", steps=[*outcome.steps, *proposal.shown])


def _widened(order: Order, failure: Failure | None) -> Order | None:
    project = order.workload.project
    if not (isinstance(failure, LateNeed) and project) or order.only:
        return None
    if failure.project.needs == project.needs:  # a new plan would be the same
        return None
    return replace(order, workload=replace(order.workload, project=failure.project))


def _planned_anew(order: Order, outcome: Outcome, job: Job) -> Proposal:
    why = outcome.failure.message if outcome.failure else ""
    outcome.status, outcome.failure, outcome.done, outcome.proofs = "done", None, [], []
    proposal = first_proposal(order, outcome.machine, plan_for(order, outcome.machine, job), job)
    return replace(proposal, replanned=(why, *proposal.replanned))


def _ended(outcome: Outcome) -> Outcome:
    if outcome.changed:
        discard_downloads()
    unproved = has_errors([proof.finding for proof in outcome.proofs])
    return replace(outcome, status="unproved" if unproved else "done")


def _carry_out(proposal: Proposal, job: Job, outcome: Outcome) -> bool:
    order = proposal.order
    with open_journal(order.purpose, order.title, scope=order.choices.scope) as journal:
        work = [step.component for step in proposal.steps if step.perform or step.manual]
        journal.set_pending(dict.fromkeys([*work, *proposal.later]))
        for component, steps in itertools.groupby(proposal.steps, lambda step: step.component):
            job.emit(Stage(component, _(STEPS[component].title)))
            went_on = all(_perform(step, journal, job, outcome) for step in steps)
            outcome.is_journalled |= bool(history.unfinished(order.purpose, order.choices.scope))
            if not went_on:
                return False
            journal.set_pending(other for other in journal.pending if other != component)
            outcome.done.append(component)
            context = Context(outcome.machine, outcome.plan, order.choices)
            for proof in kind_for(component, outcome.plan).prove(component, context, job):
                job.emit(proof)
                outcome.proofs.append(proof)
    return True


def _surveyed_again(outcome: Outcome, job: Job) -> Machine:
    machine = outcome.machine
    return survey_for(outcome.plan.workload, job, machine if machine.gpus_borrowed else None)


def _perform(step: PreparedStep, journal: Journal, job: Job, outcome: Outcome) -> bool:
    """Whether the steps after it may run."""
    job.raise_if_cancelled()
    try:
        if step.perform:
            step.perform(journal, job)
            outcome.changed.append(step.component)
            outcome.machine = _surveyed_again(outcome, job)
        if step.perform or not step.manual:
            return True
    except Declined as declined:
        outcome.failure = None if step.optional else declined
    except RestartNeeded as restart:
        outcome.changed.append(step.component)
        outcome.status, outcome.failure = "restart", restart
        return False
    except (Failure, OSError) as error:
        outcome.status, outcome.failure = "failed", _diagnosed(error)
        return False
    outcome.manual.append(step.manual or Manual("", step.changes))
    if not step.optional:
        outcome.status = "manual"
    return step.optional


def _diagnosed(error: Failure | OSError) -> Failure:
    failure = failure_from(error) if isinstance(error, OSError) else error
    if not failure.problem and (causes := diagnose(f"{failure.message}\n{failure.details}")):
        failure.problem, failure.fix = causes[0].problem, causes[0].fix
        failure.message = paragraph(failure.message, causes[0].message)
    return failure
