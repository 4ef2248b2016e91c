"""What setup and undo say in a terminal, and the same as JSON."""

from collections.abc import Iterable, Sequence
from typing import Any

from rich import filesize

from engine.host.processes import command_line
from engine.journal.reversal import Reversal, Undone
from engine.model.messages import _, paragraph
from engine.model.records import to_json
from engine.model.workload import Workload
from engine.report.terminal import COMPONENTS, console, show_findings
from engine.setup.loop import Outcome
from engine.setup.proposal import Proposal
from engine.setup.step import Manual, PreparedStep


def step_fields(step: PreparedStep) -> dict[str, Any]:
    return {
        "component": step.component,
        "changes": step.changes,
        "licences": [to_json(licence) for licence in step.licences],
        "download_bytes": step.download_bytes,
        "needs_administrator": step.needs_administrator,
        "needs_restart": step.needs_restart,
        "irreversible": step.irreversible,
        "cautions": tuple(filter(None, (step.warning, *step.cautions))),
        "manual": to_json(step.manual) if step.manual and not step.perform else None,
    }


class SetupReport:
    def __init__(self, *, stderr: bool) -> None:
        self._console = console(stderr=stderr)

    def say(self, text: str = "", style: str = "") -> None:
        self._console.print(text, style=style)

    def proposal(self, proposal: Proposal) -> None:
        for kept in proposal.plan.steps:
            if kept.action == "keep" and kept.now and kept.component == proposal.order.only:
                self.say(_("On this computer: {part}. {why}").format(part=kept.now, why=kept.why))
        if proposal.warning:
            self.say(f"{proposal.warning}\n", "yellow")
        reasons = {step.component: step.why for step in proposal.plan.steps}
        for step in proposal.shown:
            if step.perform:
                self.say(_(COMPONENTS[step.component]), "bold")
                reason = reasons.pop(step.component, "")
                self._items([reason] if reason and not proposal.order.only else [], "")
                self._step(step)
                self.say()
        if proposal.changes_something and not proposal.order.only:
            self._items([each.text for each in proposal.plan.departures], "! ", "yellow")
            self._items([warning.message for warning in proposal.plan.warnings], "! ", "yellow")
        if proposal.unforeseen and proposal.changes_something:
            names = ", ".join(_(COMPONENTS[component]) for component in proposal.unforeseen)
            self.say(
                _("Shown afterwards, before they are made: the changes for {names}.").format(
                    names=names
                )
            )

    def outcome(self, outcome: Outcome) -> None:
        if outcome.status == "shown" and not outcome.changed:
            return
        show_findings([proof.finding for proof in outcome.proofs])
        for manual in outcome.manual:
            self._manual(manual)
        if outcome.failure and outcome.status == "failed":
            self._items(outcome.failure.details.splitlines()[-12:], "| ", "dim")
        self._failed_output(outcome)
        self.say(_verdict(outcome), "bold")
        workload = outcome.plan.workload
        done = set(outcome.changed if outcome.status == "done" else ())
        if "environment" in outcome.changed:
            self.say(_("Terminals that are open now keep their old settings. Open a new one."))
        elif done & {"toolkit", "cudnn"} and not workload.project:
            self.say(_('To have new terminals find it, run "gpuready setup --only environment".'))
        if (python := outcome.plan.stack.python) and "libraries" in done:
            self._how_to_use(workload, python.path)
        if outcome.changed and outcome.is_journalled:
            self.say(_('"gpuready undo" reverses this setup.'))

    def _failed_output(self, outcome: Outcome) -> None:
        """A project's findings have the file, the line and the exception already."""
        told = ("environment", "libraries") if outcome.plan.workload.project else ("environment",)
        failed = [p for p in outcome.proofs if p.finding.level == "error" and p.transcript]
        for proof in failed:
            if proof.finding.component not in told:
                self._items(proof.transcript.splitlines()[-12:], "| ", "dim")
        if failed and outcome.plan.workload.project:
            self.say(_("The same command with --verbose shows the full output."), "dim")

    def reversal(self, reversal: Reversal) -> None:
        self.say(_heading(reversal), "bold")
        self._items(reversal.changes, "- ")
        self._items(reversal.irreversible, _("Cannot be reversed: "), "yellow")
        if reversal.needs_administrator:
            self._items([_("Needs an administrator.")], "")
        self.say(_("Whatever you have changed since is kept."))

    def history(self, reversals: Sequence[Reversal]) -> None:
        if not reversals:
            self.say(_("There is nothing to undo."))
        for reversal in reversals:
            self.say(_heading(reversal))

    def undone(self, undone: Undone) -> None:
        if undone.kept:
            self.say(_("Left as it is:"), "yellow")
            self._items(undone.kept, "- ")
        if undone.failures:
            self.say(_("Not reversed yet. Run undo again once this is mended:"), "red")
            self._items(undone.failures, "- ")
        elif undone.waiting:
            self.say(_("Not all is undone. Each later undo tries the rest again."), "bold")
        else:
            self.say(_("Undone. Terminals that are open now keep their settings."), "bold")
        if undone.failures or undone.waiting:
            self.say(_('To give up on the rest, run "gpuready undo --forget".'))

    def _how_to_use(self, workload: Workload, python: str) -> None:
        which = ["--for", workload.target.name]
        if workload.project:
            which = ["--dir", str(workload.directory)]
        text = _('Run your programs with "{command}", or give your editor {path}')
        command = command_line(["gpuready", "run", *which, "--", "python", "..."])
        self.say(text.format(command=command, path=python))
        if workload.project:
            command = command_line(["gpuready", "verify", *which])
            self.say(_('"{command}" trains on MNIST there.').format(command=command))

    def _step(self, step: PreparedStep) -> None:
        self._items(step.changes, "- ")
        if step.download_bytes:
            self._items(
                [_("Download: {size}").format(size=filesize.decimal(step.download_bytes))], ""
            )
        licence = _("Licence: {name}, {url}")
        self._items([licence.format(name=one.name, url=one.url) for one in step.licences], "")
        self._items([_("Needs an administrator.")] * step.needs_administrator, "", "yellow")
        self._items([_("Needs a restart.")] * step.needs_restart, "", "yellow")
        self._items(step.irreversible, _("Cannot be reversed: "), "yellow")
        self._items(step.cautions, "! ", "yellow")

    def _manual(self, manual: Manual) -> None:
        self.say(paragraph(manual.reason, _("To do it by hand:")), "bold")
        for number, instruction in enumerate(manual.instructions, 1):
            self._items([instruction], f"{number}. ")
        if manual.link and not any(manual.link in line for line in manual.instructions):
            self._items([manual.link], "")

    def _items(self, items: Iterable[str], mark: str, style: str = "") -> None:
        for item in items:
            self.say(f"  {mark}" + item.replace("\n", "\n    "), style)


def _heading(reversal: Reversal) -> str:
    text = _("{title} ({time})") if reversal.finished else _("{title} ({time}, not finished)")
    text = _("{title} ({time}, partly undone)") if reversal.waiting else text
    return text.format(title=reversal.title, time=reversal.started[:16].replace("T", " "))


def _verdict(outcome: Outcome) -> str:
    if outcome.status == "done":
        return _("Done.") if outcome.changed else _("Nothing needed changing.")
    if outcome.status == "restart":
        return _("Restart the computer, then run the same command again to go on.")
    if outcome.status == "manual":
        return _("Then run the same command again to go on.")
    if outcome.status == "unproved":
        return _("The steps were carried out, but not everything works yet.")
    return _("Setup stopped. Run the same command again to go on from here.")
