"""What `--for` can name, from resources/targets.toml."""

import re
import tomllib
from dataclasses import field
from typing import Literal

from engine import RESOURCES
from engine.facts.ranges import within
from engine.model.errors import BadInput
from engine.model.frozen import Frozen
from engine.model.messages import _
from engine.model.records import from_json
from engine.model.versions import major, numbers, release
from engine.model.workload import Target


class CompanionLine(Frozen):
    """A run of a companion's releases, whose second number rises in step with the framework's."""

    first: str
    last: str
    made_for: str  # the framework's release that goes with `first`


class TargetRow(Frozen):
    name: str
    title: str
    description: str
    backends: tuple[str, ...]  # best first
    options: tuple[str, ...]  # the fields of a Request that it reads
    kind: Literal["builtin", "checkout", "framework"] = "framework"
    aliases: tuple[str, ...] = ()
    # The rest is for frameworks.
    module: str = ""
    packages: str = ""  # a pattern for pip's names of its parts; the shortest has its version
    rivals: str = ""  # a pattern for those that share a folder, so that a Python can hold only one
    # A pattern for those with CUDA code. Its group "cuda", if any, is the CUDA that they are for.
    cuda_packages: str = ""
    cuda_since: dict[str, str] = field(default_factory=dict)  # of those, any that had none before
    tagged: bool = False  # its build follows the version, as in 2.4.1+cu121, and is in version.py
    conda_names: dict[str, str] = field(default_factory=dict)  # pip's names, by conda's
    companions: tuple[str, ...] = ()  # compiled against one build, and so replaced with it
    companion_lines: dict[str, tuple[CompanionLine, ...]] = field(default_factory=dict)
    # The last release of each companion that also refuses another minor version of CUDA.
    exact_cuda_until: dict[str, str] = field(default_factory=dict)
    comes_with: tuple[str, ...] = ()  # the companions that are always installed
    trains: bool = True  # LeNet, rather than one convolution


TARGETS = {
    name: from_json(TargetRow, {"name": name, **fields}, name)
    for name, fields in tomllib.loads((RESOURCES / "targets.toml").read_text("utf-8")).items()
}
TITLES = {name: row.title for name, row in TARGETS.items()}


def is_framework(target: Target) -> bool:
    return TARGETS[target.name].kind == "framework"


def made_for(framework: str, companion: str, wants: str) -> str:
    """The framework's releases that a pin of its companion goes with, in pip's words."""
    if not (pinned := re.fullmatch(r"==(\d+\.\d+)[\d.*]*", wants)):
        return ""
    for line in TARGETS[framework].companion_lines.get(companion, ()):
        if within(pinned[1], f"{line.first}-{release(line.last)}"):
            steps = numbers(pinned[1])[1] - numbers(line.first)[1]
            return f"=={major(line.made_for)}.{numbers(line.made_for)[1] + steps}.*"
    return ""


def purpose_title(name: str) -> str:
    """What a computer is set up for. Nobody does that for the built-in library's own sake."""
    return _("CUDA and cuDNN") if name == "builtin" else TITLES[name]


def parse_target(text: str) -> Target:
    """As pip or conda would take it: torch, pytorch==2.4, torch=2.1.*, "pytorch>=1.8,<2"."""
    typed, releases = re.split(r"(?=[=<>~!])|$", "".join(text.lower().split()), maxsplit=1)
    name = next((row.name for row in TARGETS.values() if typed in (row.name, *row.aliases)), None)
    if not name:
        message = _('Unknown target "{name}". Choose from: {names}; add a version as pytorch==2.4.')
        raise BadInput(message.format(name=text, names=", ".join(TITLES)))
    if not releases:
        return Target(name)
    if exact := re.fullmatch(r"==?([a-z0-9][a-z0-9.+-]{0,39}?)(\.\*)?", releases):
        return Target(name, exact[1])
    bound = r"([<>]=?|!=|==)[0-9]{1,4}(\.[0-9]{1,4}){0,3}|(!=|==)[0-9.]{1,12}\*|~=[0-9.]{3,12}"
    bounded = len(releases) < 100 and all(re.fullmatch(bound, b) for b in releases.split(","))
    if bounded and TARGETS[name].kind == "framework":
        from packaging.specifiers import InvalidSpecifier, SpecifierSet

        try:
            return Target(name, bounds=str(SpecifierSet(releases)))
        except InvalidSpecifier:
            pass
    raise BadInput(_('"{text}" has no usable version after "==".').format(text=text))
