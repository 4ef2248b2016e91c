"""Rewrites resources/facts/build_tools.csv from conda-forge. It needs micromamba on the PATH."""

import csv
import json
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from engine import RESOURCES
from engine.compat.offers import cudnn_builds
from engine.facts.build_tools import GCC_FOR_CUDA, ToolPackage
from engine.facts.pythons import GLIBC
from engine.facts.ranges import within
from engine.facts.tables import facts
from engine.model.versions import major

PLATFORM = "linux-64"
# cuBLAS, cuSPARSE and the like come with the framework's own wheels.
CUDA = ("cuda-nvcc-impl", "cuda-cudart-dev", "cuda-driver-dev", "cuda-cuobjdump")


def solve(*wanted: str) -> list[dict[str, Any]]:
    """Empty where conda-forge has no such set."""
    with tempfile.TemporaryDirectory() as folder:
        command = ["micromamba", "create", "--yes", "--dry-run", "--json", "--no-rc"]
        command += ["--prefix", f"{folder}/new", "--platform", PLATFORM, "-c", "conda-forge"]
        oldest = {"CONDA_OVERRIDE_GLIBC": GLIBC}
        done = subprocess.run([*command, *wanted], env=os.environ | oldest, capture_output=True)
    return list(json.loads(done.stdout).get("actions", {}).get("LINK", []))


def tools() -> Iterator[tuple[str, list[dict[str, Any]]]]:
    for gcc in dict.fromkeys(GCC_FOR_CUDA.values()):
        yield f"gcc-{gcc}", solve(f"gxx_impl_{PLATFORM}={gcc}", f"sysroot_{PLATFORM}={GLIBC}")
    for cuda in (row.version for row in facts().cuda if major(row.version) >= 12):
        packages = solve(f"cuda-version={cuda}", *CUDA)
        yield f"nvcc-{cuda}", [each for each in packages if is_nvidias(each["name"])]
    yield from dict(libraries()).items()


def libraries() -> Iterator[tuple[str, list[dict[str, Any]]]]:
    """For each TensorFlow without CUDA wheels, the last CUDA that it takes, so that many share one.
    With it the last cuDNN, and an earlier one only if that serves older cards."""
    rows = (r for r in facts().frameworks if (r.framework, r.runtime) == ("tensorflow", "system"))
    for span, cudnn in dict.fromkeys((row.cuda_accepts, major(row.cudnn)) for row in rows):
        cuda = [row.version for row in facts().cuda if within(row.version, span)][-1]
        if not (toolkit := only("cudatoolkit", cuda)):
            continue
        yield f"cuda-{cuda}", toolkit
        served = set[str]()
        for build in (each for each in cudnn_builds(cuda) if major(each.version) == cudnn):
            row = facts().cudnn_release(build.version)
            assert row
            if row.min_cc not in served and (found := only("cudnn", build.version, cuda)):
                served.add(row.min_cc)
                yield f"cudnn-{build.version}-cuda{build.cuda}", found


def only(name: str, version: str, cuda: str = "") -> list[dict[str, Any]]:
    """Without conda's libstdc++ and zlib, which would come before the system's in every program."""
    packages = solve(f"{name}={version}", f"cudatoolkit={cuda or version}")
    return [each for each in packages if each["name"] == name]


def is_nvidias(name: str) -> bool:
    return name.startswith(("cuda-", "libnv", "cccl")) and name != "cuda-version"


def main() -> None:
    users = defaultdict(list)
    for tool, packages in tools():
        for package in packages:
            path = "/".join(package["url"].split("/")[-2:])
            users[path, package["size"], package["sha256"]].append(tool)
    if not users:
        sys.exit("conda-forge did not answer.")
    table = [(PLATFORM, ";".join(names), *file) for file, names in sorted(users.items())]
    with (RESOURCES / "facts/build_tools.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([ToolPackage._fields, *table])


if __name__ == "__main__":
    main()
