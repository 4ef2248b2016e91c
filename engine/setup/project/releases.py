"""Which of a package's releases come as wheels."""

import contextlib
from typing import NamedTuple

from packaging.tags import compatible_tags, cpython_tags
from packaging.utils import InvalidWheelFilename, parse_wheel_filename
from packaging.version import Version

from engine.fetch.framework_wheels import runs_on
from engine.model.events import Job
from engine.model.machine import OperatingSystem
from engine.model.versions import numbers
from engine.setup.python.repositories import Repositories


class Releases(NamedTuple):
    for_system: set[Version]
    usable: set[Version]  # of those, for this Python
    is_pure: bool  # all are plain Python, which is built in a moment


def releases_of(
    name: str, repositories: Repositories, place: tuple[OperatingSystem, str], job: Job
) -> Releases:
    system, python = place[0], numbers(place[1])
    own = (*cpython_tags(python, None, ["any"]), *compatible_tags(python, None, ["any"]))
    abis = {(tag.interpreter, tag.abi) for tag in own}
    for_system, usable, is_pure = set(), set(), True
    for file in repositories.wheels(name, job):
        with contextlib.suppress(InvalidWheelFilename):
            project, version, _build, tags = parse_wheel_filename(file.name)
            here = [tag for tag in tags if runs_on(tag.platform, system)]
            if project == name and here and not version.is_prerelease:
                for_system.add(version)
                is_pure &= here[0].platform == "any"
                if any((tag.interpreter, tag.abi) in abis for tag in here):
                    usable.add(version)
    return Releases(for_system, usable, is_pure)
