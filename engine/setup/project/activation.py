"""The variables with which a command runs in a project's environment."""

import os
from collections.abc import Mapping
from pathlib import Path

from engine.host.activation import activated
from engine.setup.project import folders
from engine.setup.project.record import Record, python_in


def program_of(folder: Path) -> Path:
    folders.make_link(folder.parent)
    return python_in(folders.reachable(folder))


def inside(folder: Path, record: Record, outer: Mapping[str, str]) -> dict[str, str]:
    """Another Python's folders, which the user's terminal may name, are left out."""
    variables = {name: value for name, value in outer.items() if name != "PYTHONHOME"}
    variables |= record.variables
    for name, first in record.paths.items():
        between = " " if name.endswith("FLAGS") else os.pathsep
        variables[name] = between.join(filter(None, (first, variables.get(name))))
    return activated(program_of(folder), variables)
