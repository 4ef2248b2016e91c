"""Packages beside a framework that depend on its CUDA, or on the card."""

from functools import cache

from engine.facts.rows import Kernels, PackageBuild, PackageFloor
from engine.facts.tables import read_table


@cache
def package_builds() -> list[PackageBuild]:
    return read_table("package_builds", PackageBuild)


@cache
def kernels() -> dict[str, Kernels]:
    return {row.module: row for row in read_table("kernels", Kernels)}


@cache
def package_floors() -> list[PackageFloor]:
    return read_table("package_floors", PackageFloor)
