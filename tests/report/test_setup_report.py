from engine.compat.planner import plan
from engine.host.processes import command_line
from engine.model.project import Project
from engine.model.results import Finding, Proof
from engine.model.workload import Target, Workload
from engine.report.setup import SetupReport
from engine.setup.loop import Outcome
from tests.support.machines import WINDOWS, machine


def test_after_a_projects_setup_the_commands_name_its_folder(tmp_path, capsys):
    computer, folder = machine(WINDOWS, "GeForce RTX 3060", "560.94"), tmp_path / "my paper"
    workload = Workload(Target("project"), directory=folder, project=Project("paper", "pytorch"))
    outcome = Outcome(computer, plan(computer, workload), changed=["toolkit", "libraries"])
    SetupReport(stderr=False).outcome(outcome)
    said = capsys.readouterr().out
    assert command_line(["gpuready", "run", "--dir", str(folder), "--", "python", "..."]) in said
    assert command_line(["gpuready", "verify", "--dir", str(folder)]) in said
    assert "--only environment" not in said
    assert "undo" not in said  # a rebuild leaves nothing in the journal
    outcome.is_journalled = True
    SetupReport(stderr=False).outcome(outcome)
    assert '"gpuready undo" reverses' in capsys.readouterr().out


def test_a_projects_failed_import_is_shown_without_the_traceback(tmp_path, capsys):
    computer = machine(WINDOWS, "GeForce RTX 3060", "560.94")
    workload = Workload(Target("project"), directory=tmp_path, project=Project("paper", "pytorch"))
    proof = Proof(Finding("libraries", "error", "train.py, line 2"), "Traceback")
    outcome = Outcome(computer, plan(computer, workload), "unproved", proofs=[proof])
    SetupReport(stderr=False).outcome(outcome)
    said = capsys.readouterr().out
    assert "train.py, line 2" in said and "--verbose" in said and "Traceback" not in said
