"""NVIDIA's own Windows wheels under Wine. nvcc.exe runs up to the point where it needs MSVC."""

import shutil
from pathlib import Path

import pytest

from engine.model.machine import Compiler, Machine, Toolkit
from engine.model.plan import Stack
from engine.setup.variables.values import TOOLSET, variables_for
from tests.support.machines import WINDOWS
from tests.support.tools import tool
from tests.support.wine import wine  # noqa: F401

STUDIO = r"C:\Program Files\Microsoft Visual Studio\2022\Community"
KITS = r"C:\Program Files (x86)\Windows Kits\10"
# Like Microsoft's, it takes its default toolset unless that variable names another.
VCVARS = (
    "@set TOOLSET=14.44\r\n"
    '@if not "%VCVARS_USER_VERSION%"=="" set TOOLSET=%VCVARS_USER_VERSION%\r\n'
    "@echo %TOOLSET% >C:\\toolset.txt\r\n"
)
SET_UP = """
import json, sys
from engine.model.events import Job
from engine.model.machine import Compiler
from engine.model.pins import Pins
from engine.setup import loop, plans
from engine.setup.order import Order
from engine.setup.step import Choices
from engine.survey.machine import survey_for

pins = Pins(compiler=Compiler("msvc", "19.39"))
for only in ("toolkit", "cudnn", "environment"):
    order = Order(only=only, cuda="13.5", choices=Choices(sys.argv[1]), pins=pins)
    machine = survey_for(order.workload, Job())
    plan = plans.plan_for(order, machine, Job())
    outcome = loop.run(order, machine, plan, Job(), lambda proposal: True)
    assert outcome.changed, outcome.failure
print(json.dumps([proof.finding.message for proof in outcome.proofs]))
"""
# NVIDIA's headers, and the .lib files that setup wrote. cuDNN loads its parts by name.
VERSIONS = """
#include <cstdio>
#include <cublas_v2.h>
#include <cudnn.h>
#include <nvrtc.h>
int main() {
    int cublas = 0, nvrtc = 0, minor = 0, cards;
    cublasGetProperty(MAJOR_VERSION, &cublas);
    nvrtcVersion(&nvrtc, &minor);
    printf("status %d cuBLAS %d NVRTC %d.%d cuDNN %d\\n", cudaGetDeviceCount(&cards), cublas, nvrtc,
           minor, (int)cudnnGetVersion());
    return cudnnOpsVersionCheck() || cudnnCnnVersionCheck() || cudnnAdvVersionCheck();
}
"""
IN_A_NEW_TERMINAL = """
import subprocess
from engine.survey.environment import new_terminal_environment

env = new_terminal_environment()
subprocess.run(r"C:\\versions.exe", env=env, check=True)
subprocess.run("nvcc --version && nvcc --list-gpu-arch", shell=True, env=env, check=True)
"""


@pytest.mark.slow
def test_they_install_load_and_reach_the_planned_toolset(wine):  # noqa: F811
    stand_in = wine.compile(Path(__file__).parents[1] / "standins/msvc.c", r"C:\cl.exe")
    for toolset in ("14.39.33519", "14.44.35207"):
        cl = rf"{STUDIO}\VC\Tools\MSVC\{toolset}\bin\Hostx64\x64\cl.exe"
        wine.write(cl, stand_in.read_bytes())
    wine.write(rf"{STUDIO}\VC\Auxiliary\Build\vcvars64.bat", VCVARS)
    wine.write(rf"{STUDIO}\VC\Auxiliary\Build\vcvarsall.bat", "@set INCLUDE=%*\r\n")
    wine.write(rf"{KITS}\Include\10.0.22621.0\um\Windows.h")
    wine.write(rf"{KITS}\Lib\10.0.22621.0\um\x64\kernel32.lib")

    findings = wine.script(SET_UP, tool("windows-wheels")).json
    assert wine.path(r"C:\toolset.txt").read_text().strip() == "14.39"
    assert findings[-1].startswith('"nvcc a.cu" fails')  # nvcc sees through our cl.exe

    machine = wine.gpuready("check", "--json").json["machine"]
    [toolkit], [cudnn] = machine["toolkits"], machine["cudnn"]
    assert (toolkit["version"], toolkit["active"]) == ("13.5.37", True)
    assert toolkit["missing"] == ["curand", "cufft", "cusparse"]  # which builtin does without
    assert (cudnn["version"], cudnn["cuda"], cudnn["missing"]) == ("9.29.0", "13", [])
    assert cudnn["active"]

    cuda = wine.path(toolkit["path"])
    headers = (f"-I{wine.path(part['include_folder'])}" for part in (toolkit, cudnn))
    libraries = [cuda / f"lib/x64/{name}.lib" for name in ("cublas", "nvrtc")]
    libraries += [cuda / "bin/x64/cudart64_13.dll", wine.path(cudnn["import_library"])]
    wine.compile(wine.write(r"C:\a.cpp", VERSIONS), r"C:\versions.exe", "-w", *headers, *libraries)
    output = wine.script(IN_A_NEW_TERMINAL).stdout
    assert "status 35 cuBLAS 13 NVRTC 13.5 cuDNN 92900" in output  # 35: there is no driver
    assert "release 13.5" in output and "compute_120" in output
    shutil.rmtree(cuda.parent)  # 1.5 GB


def test_the_newest_toolset_is_named_where_the_default_lags_behind(tmp_path):
    vcvars = str(tmp_path / "vcvarsall.bat")
    compiler = Compiler("msvc", "19.44", "cl.exe", toolset="14.44.35207", vcvars=vcvars)
    stack = Stack(compiler=compiler, toolkit=Toolkit("13.5", r"C:\CUDA"))
    for default, named in (("14.44.35207", None), ("14.38.33130", "14.44")):
        (tmp_path / "Microsoft.VCToolsVersion.v143.default.txt").write_text(f"{default}\r\n")
        assert variables_for(stack, Machine(WINDOWS)).values.get(TOOLSET) == named
