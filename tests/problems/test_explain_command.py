import json

import pytest

from engine.cli.main import main
from engine.survey import machine as surveying

GCC = "#error -- unsupported GNU version! gcc versions later than 11 are not supported!"
MEMORY = "RuntimeError: CUDA out of memory."


@pytest.fixture
def log(tmp_path):
    def write(text, encoding="utf-8"):
        path = tmp_path / "错误 log.txt"
        path.write_text(text, encoding=encoding)
        return str(path)

    return write


def test_a_file_from_powershell_is_answered_in_json(gpuready, log):
    answer = gpuready("explain", log(f"epoch 1\n{MEMORY}\n", "utf-16"), "--json")
    (cause,) = answer.json["causes"]
    assert (answer.returncode, cause["problem"]) == (0, "out-of-memory")
    assert (cause["lines"], cause["line_numbers"]) == ([MEMORY], [2])
    assert cause["confidence"] == "certain"
    assert "batch size" in cause["fix"]


def test_standard_input_is_read_and_its_control_codes_are_not_shown(gpuready):
    answer = gpuready("explain", stdin=f"\x1b]0;title\x07{MEMORY} [bold]")
    assert answer.returncode == 0
    assert f"{MEMORY} [bold]" in answer.stdout
    assert "\x1b" not in answer.stdout


def test_nothing_known_is_status_1(gpuready):
    answer = gpuready("explain", stdin="epoch 1\nSegmentation fault\n")
    assert answer.returncode == 1
    for words in ("nothing that I know", "Line 2: Segmentation fault", "--summary"):
        assert words in answer.stdout


def test_a_guess_leaves_the_causes_empty(log, capsys):
    vague = "RuntimeError: cuDNN error: CUDNN_STATUS_BAD_PARAM"
    assert main(["explain", log(vague), "--json"]) == 1
    answer = json.loads(capsys.readouterr().out)
    assert (answer["causes"], answer["line"]) == ([], {"number": 1, "text": vague})
    assert [each["problem"] for each in answer["guesses"]] == ["cudnn-version-mismatch"]


def test_the_summary_has_the_line_and_not_the_users_name(tmp_path, log, capsys):
    machine = tmp_path / "machine.json"
    machine.write_text(json.dumps({"format": 1, "os": {"family": "linux"}}))
    text = "FileNotFoundError: No such file or directory: '/home/wangxiaoming/data'"
    assert main(["explain", log(text), "--summary", "--machine", str(machine)]) == 0
    summary = capsys.readouterr().out
    assert "FileNotFoundError" in summary
    assert "wangxiaoming" not in summary


def test_a_mixed_log_whose_chinese_is_lost_says_why(tmp_path, capsys):
    path = tmp_path / "log.txt"
    path.write_bytes(
        b"Building with the compiler nvcc\r\n" + "未找到支持的编译器\r\n".encode("utf-16-le")
    )
    assert main(["explain", str(path)]) == 1
    assert "PowerShell and cmd" in " ".join(capsys.readouterr().out.split())


def test_an_empty_log_has_no_causes(log, capsys):
    assert main(["explain", log(""), "--json"]) == 1
    assert json.loads(capsys.readouterr().out) == {
        "format": 1,
        "causes": [],
        "guesses": [],
        "line": None,
    }


@pytest.mark.parametrize("name", ["absent.txt", "."])
def test_what_cannot_be_read_is_status_2(tmp_path, capsys, name):
    assert main(["explain", str(tmp_path / name)]) == 2
    assert "Cannot read" in capsys.readouterr().err


def test_a_recorded_machine_fits_the_fix(tmp_path, log, capsys):
    compilers = [{"kind": "gcc", "version": version} for version in ("13.2", "11.4")]
    machine = tmp_path / "machine.json"
    machine.write_text(json.dumps({"format": 1, "os": {"family": "linux"}, "compilers": compilers}))
    assert main(["explain", log(GCC), "--machine", str(machine), "--json"]) == 0
    assert "-ccbin g++-11" in json.loads(capsys.readouterr().out)["causes"][0]["fix"]


@pytest.mark.parametrize(("text", "surveys"), [(GCC, 1), (MEMORY, 0)])
def test_the_survey_runs_only_when_of_use_and_may_fail(monkeypatch, log, capsys, text, surveys):
    calls = []

    def failing_survey():
        calls.append(True)
        raise RuntimeError("a probe broke")

    monkeypatch.setattr(surveying, "survey", failing_survey)
    assert main(["explain", log(text), "--json"]) == 0
    assert len(json.loads(capsys.readouterr().out)["causes"]) == 1
    assert len(calls) == surveys
