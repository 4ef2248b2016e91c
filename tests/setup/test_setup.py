"""The commands from end to end, on a mirror of made-up files.

The survey is the real one, less this computer's own toolkits. A made-up nvcc cannot compile, so
the proofs are left to test_real_stack.py.
"""

import errno
import io
import itertools
import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from engine.cli import main as cli
from engine.facts.tables import facts
from engine.host.elevation import Declined
from engine.journal import history
from engine.journal.reversal import reversals
from engine.model.errors import Failure
from engine.model.events import Job
from engine.model.machine import Compiler, Driver, Gpu
from engine.model.results import Finding, Proof
from engine.model.versions import release
from engine.setup.step import Manual, PreparedStep, RestartNeeded
from engine.survey.machine import survey
from tests.support.killing import killed_at
from tests.support.mirror import cudnn_files, tiny_mirror, write_archive
from tests.support.server import serve
from tests.support.snapshots import snapshot
from tests.support.system_steps import stand_in

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="see test_windows.py")

CUDNN = release(facts().cudnn[-1].latest_patch) + ".0"
SURVEYORS = ("survey.machine", "cli.commands.use", "cli.commands.activate")


@pytest.fixture(scope="module")
def mirror(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mirror")
    tiny_mirror(folder, "13.0.2", CUDNN, families=["linux"])
    return tiny_mirror(folder, "13.5.0", CUDNN, families=["linux"])


@pytest.fixture(autouse=True)
def machine(home, monkeypatch):
    """A computer with a card, a driver and gcc. Set a key to change that."""
    parts = {
        "gpus": (Gpu("NVIDIA GeForce RTX 4090", "8.9"),),
        "driver": Driver("999.1"),
        "compilers": (Compiler("gcc", "12.2.0", shutil.which("g++")),),
    }

    def ours(found):
        return tuple(part for part in found if Path(part.path).is_relative_to(home))

    def surveyed(job=None, **named):
        real = survey(job, **named)
        return replace(real, toolkits=ours(real.toolkits), cudnn=ours(real.cudnn), **parts)

    for module in SURVEYORS:
        monkeypatch.setattr(f"engine.{module}.survey", surveyed)
    monkeypatch.setattr("engine.survey.compiler.find", lambda *_arguments: ())
    monkeypatch.setattr("engine.survey.machine._hardware", lambda machine, *_arguments: machine)
    monkeypatch.setattr("engine.survey.places.USUAL", ())
    monkeypatch.setattr("engine.cnn.prover.prove", lambda *_arguments: ())
    monkeypatch.setattr(cli, "_prepare_process", lambda: None)
    monkeypatch.setattr(os, "fsync", lambda _descriptor: None)
    for name in ("CUDA_HOME", "CUDA_PATH", "LD_LIBRARY_PATH", "VIRTUAL_ENV", "CONDA_PREFIX"):
        monkeypatch.delenv(name, raising=False)
    for name, value in {
        "SHELL": "/bin/bash",
        "PATH": "/usr/bin:/bin",
        "GPUREADY_DEBUG": "1",
    }.items():
        monkeypatch.setenv(name, value)
    return parts


@pytest.fixture
def run(capsys):
    def call(*arguments, status=0):
        ended = cli.main([*map(str, arguments), "--json"])
        out, err = capsys.readouterr()
        assert ended == status, out + err
        return json.loads(out) if out else err

    return call


def nvcc_in_a_new_login_shell():
    return subprocess.run(["bash", "-lc", "command -v nvcc"], capture_output=True, text=True).stdout


def test_setup_twice_changes_nothing_and_undo_leaves_nothing(run, home, mirror, monkeypatch):
    monkeypatch.delenv("GPUREADY_HOME")
    with serve(mirror) as server:
        first = run("setup", "--cuda", "13.5", "--source", server.url, "--yes")
        after = snapshot(home)
        second = run("setup", "--cuda", "13.5", "--source", server.url, "--yes")

    stacks = home / ".local/share/gpuready/stacks"
    assert [step["component"] for step in first["steps"]] == ["toolkit", "cudnn", "environment"]
    assert [finding["level"] for finding in first["findings"]] == ["ok", "ok"]
    assert nvcc_in_a_new_login_shell() == f"{stacks}/cuda-13.5/bin/nvcc\n"
    assert json.loads((stacks.parent / "installed.json").read_text()) == {
        "format": 1,
        "folders": [f"{stacks}/cuda-13.5", f"{stacks}/cudnn-{CUDNN}-cuda13"],
    }
    assert (second["changed"], snapshot(home)) == (False, after)
    assert not run("setup", "--only", "environment", "--yes")["changed"]
    assert run("undo", "--yes")["kept"] == []
    assert snapshot(home) == {}
    assert run("undo", "--yes")["status"] == "nothing"


def test_a_later_target_gets_the_libraries_that_the_first_did_without(run, home, mirror):
    def toolkit_step(target):
        steps = run("plan", "--for", target, *options)["steps"]
        return next(step for step in steps if step["component"] == "toolkit")

    options = ("--cuda", "13.0", "--source", mirror)
    run("setup", *options, "--cudnn-into-toolkit", "--yes")
    toolkit = (stacks := home / "gpuready/stacks") / "cuda-13.0"
    (toolkit / "mine").mkdir()
    own = [toolkit / name for name in ("mine/notes.txt", "include/cuda_runtime.h")]
    for file in own:
        file.write_bytes(b"// mine\n" + (file.read_bytes() if file.exists() else b""))
    before = snapshot(stacks)
    assert "lacks: curand, cufft, cusparse" in toolkit_step("caffe")["why"]
    run("setup", "--for", "caffe", "--only", "toolkit", *options, "--yes")
    assert (toolkit / "lib/libcurand.so").exists()
    assert (toolkit / "lib64/libcudnn.so").is_symlink() and (toolkit / "lib/libcudnn.so").exists()
    assert all(file.read_bytes().startswith(b"// mine") for file in own)
    assert [toolkit_step(each)["action"] for each in ("caffe", "builtin")] == ["keep", "keep"]
    run("undo", "--yes")
    assert snapshot(stacks) == before


def test_one_component_at_a_time_with_no_card_beside_another_toolkit(run, home, mirror, machine):
    machine.update(gpus=(), driver=None, compilers=())
    options = ("--source", mirror, "--yes", "--prefix")
    run("setup", "--only", "toolkit", "--cuda", "13.5", *options, home / "other")
    before = snapshot(home)
    prefix = home / "我的 disk" / "new"

    run("setup", "--only", "toolkit", "--cuda", "13.0", *options, prefix)
    run("setup", "--only", "cudnn", "--source", mirror, "--yes")
    run("setup", "--only", "environment", "--yes")
    assert {path.name for path in prefix.iterdir()} == {"cuda-13.0", f"cudnn-{CUDNN}-cuda13"}
    assert nvcc_in_a_new_login_shell() == f"{prefix}/cuda-13.0/bin/nvcc\n"

    run("use", "13.5", "--yes")
    assert not run("setup", "--only", "environment", "--yes")["changed"]
    assert nvcc_in_a_new_login_shell() == f"{home}/other/cuda-13.5/bin/nvcc\n"
    assert [one["version"] for one in run("use")["toolkits"] if one["active"]] == ["13.5.0"]
    assert f"export CUDA_HOME='{prefix}/cuda-13.0'" in run("activate", "13.0")["script"]
    assert "Installed: 13.5.0" in run("use", "12", status=2)

    assert len(run("undo", "--list")["setups"]) == 5
    for _setup in range(4):
        run("undo", "--yes")
    assert snapshot(home) == before


def test_the_plan_makes_do_with_the_versions_that_a_folder_has(run, home, tmp_path):
    folder = tiny_mirror(tmp_path, "13.0.2", "9.19.0.56", families=["linux"])
    run("setup", "--source", folder, "--yes")
    installed = {path.name for path in (home / "gpuready/stacks").iterdir()}
    assert installed == {"cuda-13.0", "cudnn-9.19.0-cuda13"}
    lacking = run("setup", "--only", "toolkit", "--cuda", "13.5", "--source", folder, status=1)
    assert lacking["error"]["problem"] == "source-lacks-package"


def test_without_consent_the_changes_are_shown_and_not_made(run, home, mirror):
    answer = run("setup", "--cuda", "13.5", "--source", mirror, status=1)
    toolkit, _cudnn, environment = answer["steps"]
    assert answer["status"] == "shown" and toolkit["licences"] and toolkit["download_bytes"]
    assert f"In it, set CUDA_HOME to {home}/gpuready/stacks/cuda-13.5" in environment["changes"]
    assert snapshot(home) == {}

    run("setup", "--cuda", "13.5", "--source", mirror, "--yes")
    written = (home / ".bashrc").read_text().splitlines()[3:-1]
    for change, line in zip(environment["changes"][1:], written, strict=True):
        assert f"={change.split()[-1]}" in line
    after = snapshot(home)
    assert (
        f"Remove {home}/.bashrc, which gpuready created."
        in run("undo", status=1)["setup"]["changes"]
    )
    assert snapshot(home) == after


@pytest.mark.parametrize(("typed", "status"), [("y\n", 0), ("\n", 1), ("", 1)])
def test_at_a_terminal_it_asks(home, mirror, monkeypatch, capsys, typed, status):
    terminal = io.StringIO(typed)
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stdin", terminal)
    assert (
        cli.main(["setup", "--only", "toolkit", "--cuda", "13.5", "--source", str(mirror)])
        == status
    )
    out, err = capsys.readouterr()
    assert "Licence: " in out and "Accept the licences" in err
    assert bool(snapshot(home)) == (status == 0)


@pytest.mark.parametrize(
    ("fault", "problem"), [("corrupt", "download-corrupt"), ("full", "disk-full")]
)
def test_a_failed_step_names_its_cause_and_is_resumed(
    run, home, mirror, monkeypatch, fault, problem
):
    def full(*_arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Job, "sleep", lambda *_arguments: None)
    with serve(mirror) as server:
        arguments = ("setup", "--cuda", "13.5", "--source", server.url, "--yes")
        with monkeypatch.context() as patch:
            if fault == "full":
                patch.setattr("engine.setup.package_folder._write_receipt", full)
            else:
                server.misbehave(fault, match="_cuda13-archive", after=100)
            assert run(*arguments, status=1)["error"]["problem"] == problem
        assert not list(home.glob("gpuready/stacks/*cudnn*")) and not list(
            home.glob("**/*.partial")
        )
        server.behave()
        run(*arguments)
    run("undo", "--yes")
    (left,) = (path for path in home.rglob("*") if not path.is_dir())
    assert left.parent.name == "activity" and problem in left.read_text()  # for the bundle


def toolkit_elsewhere(home, version):
    folder = home / "软件" / f"kit {version}"
    (folder / "bin").mkdir(parents=True)
    (folder / "bin/nvcc").touch(0o755)
    (folder / "version.txt").write_text(f"CUDA Version {version}.0")
    return folder


def test_a_toolkit_that_only_the_user_knows_of_is_used_and_remembered(run, home):
    first, second = toolkit_elsewhere(home, "12.4"), toolkit_elsewhere(home, "12.6")
    before = snapshot(home)
    assert run("use")["toolkits"] == []
    assert "No installed CUDA Toolkit matches" in run("use", first.parent, "--yes", status=2)
    assert "No installed CUDA Toolkit matches" in run("use", "~no-such-user/cuda", status=2)
    assert (run("use", first, status=1)["status"], snapshot(home)) == ("shown", before)
    for folder in (first, second):
        run("use", folder, "--yes")
        assert nvcc_in_a_new_login_shell() == f"{folder}/bin/nvcc\n"
    assert not run("use", second, "--yes")["changed"]
    run("use", "12.4", "--yes")
    for _switch in range(3):
        run("undo", "--yes")
    assert snapshot(home) == before


def test_a_toolkit_that_only_the_user_knows_of_is_activated_and_remembered(run, home):
    folder, script = toolkit_elsewhere(home, "12.4"), home / "cuda.sh"
    script.write_text("mine")
    assert "--overwrite" in run("activate", folder, "--output", script, status=2)
    assert script.read_text() == "mine"
    assert run("activate", folder, "--output", script, "--overwrite")["toolkit"] == str(folder)
    assert f"{folder}/bin" in script.read_text()
    assert [toolkit["path"] for toolkit in run("use")["toolkits"]] == [str(folder)]


def test_a_damaged_toolkit_of_ours_is_replaced_and_a_strangers_folder_is_not(run, home, mirror):
    arguments = ("setup", "--only", "toolkit", "--cuda", "13.5", "--source", mirror, "--yes")
    run(*arguments)
    nvcc = home / "gpuready/stacks/cuda-13.5/bin/nvcc"
    nvcc.unlink()
    damaged = snapshot(home)
    assert run(*arguments)["changed"] and nvcc.exists()
    run("undo", "--yes")
    assert snapshot(home) == damaged

    (home / "mine/cuda-13.5").mkdir(parents=True)
    (home / "mine/cuda-13.5/thesis.tex").touch()
    refused = run(*arguments, "--prefix", home / "mine", status=1)
    assert refused["error"]["problem"] == "install-folder-taken"


@pytest.mark.parametrize(("name", "words"), [("a$b", "holds '$'"), ("file/x", "is not a folder")])
def test_a_prefix_that_cannot_work_is_refused(run, home, name, words):
    (home / "file").touch()
    assert words in run("setup", "--only", "toolkit", "--prefix", home / name, status=2)


def test_the_users_cudnn_is_copied_into_the_toolkit_and_taken_out_again(
    run, home, mirror, tmp_path
):
    run("setup", "--only", "toolkit", "--cuda", "13.5", "--source", mirror, "--yes")
    toolkit = home / "gpuready/stacks/cuda-13.5"
    (toolkit / "include/cudnn.h").write_text("an older one")
    before = snapshot(home)
    name = "cudnn-linux-x86_64-9.14.0.64_cuda13-archive"  # not the newest, but it fits
    files = {f"{name}/{inner}": each for inner, each in cudnn_files("9.14.0", "linux").items()}
    archive = write_archive(tmp_path / "下载" / f"{name}.tar.xz", files)

    run("setup", "--only", "cudnn", "--cudnn-file", archive, "--cudnn-into-toolkit", "--yes")
    assert "cudnn_version.h" in (toolkit / "include/cudnn.h").read_text()
    assert (toolkit / "lib64/libcudnn.so").readlink() == Path("libcudnn.so.9")
    run("undo", "--yes")
    assert snapshot(home) == before


class TestOtherSteps:
    """The driver's step is a stand-in that ends in each way that the interface allows."""

    @pytest.fixture
    def setup_with(self, run, mirror, machine, monkeypatch):
        def call(step, status):
            machine["driver"] = None
            stand_in(
                monkeypatch,
                "driver",
                lambda wanted, *_any: PreparedStep("driver") if wanted.action == "keep" else step,
            )
            return run("setup", "--cuda", "13.5", "--source", mirror, "--yes", status=status)

        return call

    def installer(self, ending):
        def perform(journal, _job):
            with journal.irreversible("The driver stays."):
                raise ending

        return PreparedStep("driver", ("Install it.",), perform, Manual("", ("Click Next.",)))

    def test_a_restart_exits_3_and_the_rest_is_the_same_setup(
        self, setup_with, run, mirror, machine, home
    ):
        assert setup_with(self.installer(RestartNeeded("Restart.")), 3)["status"] == "restart"
        assert not (home / "gpuready/stacks").exists()
        machine["driver"] = Driver("999.1")
        run("setup", "--cuda", "13.5", "--source", mirror, "--yes")
        assert run("undo", "--yes")["kept"] == ["The driver stays."]
        assert snapshot(home) == {}

    def test_declining_leaves_instructions_and_nothing_else(self, setup_with, home):
        answer = setup_with(self.installer(Declined()), 1)
        assert (answer["status"], answer["manual"][0]["instructions"]) == (
            "manual",
            ["Click Next."],
        )
        assert snapshot(home) == {}

    def test_a_manual_step_holds_up_the_rest(self, setup_with, home):
        answer = setup_with(PreparedStep("driver", manual=Manual("Too old.", ("Click.",))), 1)
        assert answer["manual"][0]["reason"] == "Too old."
        assert snapshot(home) == {}

    def test_an_installers_log_is_diagnosed(self, setup_with):
        log = "ERROR: The Nouveau kernel driver is currently in use by your system."
        answer = setup_with(self.installer(Failure("It failed.", details=log)), 1)
        assert answer["error"]["problem"] == "nouveau-loaded"

    def test_steps_after_a_compiler_wait_for_its_path(
        self, run, mirror, machine, monkeypatch, home
    ):
        def install(_journal, _job):
            machine["compilers"] = (Compiler("gcc", "12.2.0", "/opt/gcc-12/g++"),)

        machine["compilers"] = ()
        step = PreparedStep("compiler", ("Install gcc.",), install)
        stand_in(monkeypatch, "compiler", lambda *_any: step)
        run("setup", "--cuda", "13.5", "--source", mirror, "--yes")
        assert "export NVCC_CCBIN=/opt/gcc-12/g++\n" in (home / ".bashrc").read_text()
        assert len(reversals()) == 1


def test_the_environment_step_says_what_it_cannot_mend(run, mirror, machine, monkeypatch):
    assert "--only toolkit" in run("setup", "--only", "environment", status=1)["error"]["fix"]
    with monkeypatch.context() as patch:
        patch.setitem(machine, "gpus", ())
        assert run("setup", "--only", "environment")["findings"][0]["level"] == "unchecked"
    assert "matches" in run("setup", "--only", "environment", "--cuda", "13.5", status=2)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")
    answer = run("setup", "--cuda", "13.5", "--source", mirror, "--yes", status=1)
    assert answer["findings"][0]["problem"] == "gpu-hidden"


def test_one_step_installs_the_cudnn_of_the_whole_plan(run, machine, home, tmp_path):
    """The toolkit that is there is too new for the driver, so its cuDNN will not do either."""
    source = ("--source", tiny_mirror(tmp_path, "13.0.2", CUDNN, families=["linux"]))
    run("setup", *source, "--yes")
    tiny_mirror(tmp_path, "12.9.1", "9.10.2.21", families=["linux"])
    machine["driver"] = Driver("560.94")
    planned = run("plan", *source)
    (step,) = (each for each in planned["steps"] if each["component"] == "cudnn")
    assert (planned["stack"]["cuda"], planned["stack"]["cudnn"][:4]) == ("12.9", "9.10")
    run("setup", "--only", "cudnn", *source, "--yes")
    assert step["folder"] == str(home / "gpuready/stacks/cudnn-9.10.2-cuda12")
    assert Path(step["folder"], "include/cudnn.h").exists()


def test_a_second_toolkit_is_switched_to_only_on_request(run, home, mirror):
    run("setup", "--cuda", "13.5", "--source", mirror, "--yes")
    run("setup", "--only", "toolkit", "--cuda", "13.0", "--source", mirror, "--yes")
    assert {step["action"] for step in run("plan")["steps"]} == {"keep"}
    run("setup", "--only", "environment", "--yes")
    assert nvcc_in_a_new_login_shell() == f"{home}/gpuready/stacks/cuda-13.0/bin/nvcc\n"
    assert run("plan")["stack"]["cuda"] == "13.0.2"


def test_the_plan_keeps_within_a_source_or_says_what_it_lacks(run, tmp_path, monkeypatch):
    folder = tiny_mirror(tmp_path, "13.0.2", "9.19.0.56", families=["linux"])
    stack = run("plan", "--source", folder)["stack"]
    assert (stack["cuda"], stack["cudnn"][:4]) == ("13.0", "9.19")
    (conflict, *_more) = run("plan", "--source", folder, "--cuda", "13.5", status=1)["conflict"]
    assert "13.5" in conflict
    assert "is not a folder" in run("plan", "--source", folder / "nowhere", status=2)
    monkeypatch.setattr(Job, "sleep", lambda *_arguments: None)
    with serve(folder) as server:
        server.misbehave("status", match="")
        (warning,) = (
            w for w in run("plan", "--source", server.url)["warnings"] if not w["problem"]
        )
    assert warning["message"].startswith("The source could not be asked")


def test_a_proof_that_fails_fails_the_setup(run, mirror, monkeypatch):
    proof = Proof(Finding("toolkit", "error", "It does not link."))
    monkeypatch.setattr("engine.cnn.prover.prove", lambda *_arguments: (proof,))
    answer = run(
        "setup", "--only", "toolkit", "--cuda", "13.5", "--source", mirror, "--yes", status=1
    )
    assert (answer["status"], answer["findings"][0]["message"]) == ("unproved", "It does not link.")


def test_a_second_process_is_refused(gpuready, mirror):
    with history.locked("user"):
        answer = gpuready("setup", "--only", "toolkit", "--source", mirror, "--yes", "--json")
    assert (answer.returncode, answer.json["error"]["problem"]) == (1, "setup-already-running")


@pytest.mark.slow
@pytest.mark.parametrize("resumed", [True, False])
def test_killed_at_every_point(run, home, mirror, resumed):
    """Before each write of the journal or through it. The downloader's own are tested with it."""

    def counts(path):
        return "/cache" not in path and ".partial/" not in path

    def start():
        shutil.rmtree(home)
        (home / "gpuready").mkdir(parents=True)
        (home / ".bashrc").write_bytes(b"# \xd6\xd0\xce\xc4")
        return snapshot(home)

    arguments = ["setup", "--cuda", "13.5", "--source", str(mirror), "--yes"]
    start()
    run(*arguments)
    whole = snapshot(home, without=["journal"])
    for point in itertools.count():
        before = start()
        if not killed_at(point, home, lambda: cli.main(arguments) == 0, counts):
            break
        if resumed:
            run(*arguments)
            assert snapshot(home, without=["journal"]) == whole, point
        assert run("undo", "--yes")["kept"] == [], point
        assert snapshot(home) == before, point
    assert point > 50
