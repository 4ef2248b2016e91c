"""What a project's compiler is told."""

import os
import subprocess
from dataclasses import replace

import pytest

from engine.model.events import Job
from engine.setup.project.build_tools import compiler_in
from engine.setup.project.variables import variables_of
from engine.setup.project.work import Work
from tests.paper.test_cuda_libraries import GCC, with_gcc
from tests.paper.test_fit import PINNED, RTX_3090, planned
from tests.support.machines import UBUNTU


@with_gcc
@pytest.mark.parametrize(("python", "is_overruled"), [("3.7", True), ("3.8", False)])
def test_an_old_python_builds_with_conda_forges_compiler(tmp_path, python, is_overruled):
    (sysroot := tmp_path / "gcc-9/x86_64-conda-linux-gnu/sysroot").mkdir(parents=True)
    plan = planned(replace(PINNED, python=f"=={python}.*", python_bounds=""), RTX_3090)
    stack = replace(plan.stack, compiler=compiler_in(tmp_path / "gcc-9", plan.stack.compiler))
    _variables, paths = variables_of(Work(replace(plan, stack=stack), UBUNTU), tmp_path, Job())
    assert paths.get("LDFLAGS") == (f"-Wl,--sysroot={sysroot}" if is_overruled else None)
    command = [GCC, f"--sysroot={sysroot}", "-E", "-"]
    variables = {"PATH": os.defpath, "CPATH": paths["CPATH"]}
    subprocess.run(command, input=b"#include <crypt.h>", env=variables, check=True)
