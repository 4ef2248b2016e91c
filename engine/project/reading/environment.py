"""conda's environment.yml, written by hand or exported, and Cog's cog.yaml."""

import re
from dataclasses import replace

import yaml

from engine.model.messages import _
from engine.project.reading import conda_specs, requirements
from engine.project.reading.claims import Claims, Place, Rank, Use
from engine.project.reading.tree import check_length, line_at, mistake, parent

MOST_DEPTH = 20


def is_environment(text: str) -> bool:
    return bool(re.search(r"^ {0,4}[\"']?dependencies[\"']?\s*:", text, re.MULTILINE))


def read_environment(claims: Claims, file: str, *, is_left_over: bool) -> None:
    entries = _entries(file, claims.tree.text(file))
    conda = [text for keys, _line, text in entries if keys == ["dependencies"]]
    has_prefix = any(keys == ["prefix"] for keys, _line, _text in entries)
    builds = sum(bool(re.search(r"=\w[^=]*=\w", text)) for text in conda)
    pinned = sum("=" in text for text in conda)
    # An export without build strings pins everything, down to the certificates.
    is_exported = builds * 2 > len(conda) or (
        pinned == len(conda) and any(text.startswith(("ca-cert", "openssl")) for text in conda)
    )
    place = Place(file, 1, Rank.EXPORT if is_exported or has_prefix else Rank.ENVIRONMENT)
    if is_left_over and not is_exported:
        place = replace(place, rank=Rank.SUBPACKAGE)
    if is_exported:
        message = _(
            "{path} is an export. Of its conda packages, only those imported are installed."
        )
        claims.notes.append(message.format(path=file))
    for keys, line, text in entries:
        if keys == ["dependencies", "pip"]:
            requirements.read_line(claims, place.at(line), text, parent(file))
        elif keys == ["channels"] and "label/cuda-" in text:
            conda_specs.read_spec(claims, replace(place, line=line), f"{text}::cuda")
        elif keys == ["dependencies"] and not conda_specs.read_spec(
            claims, place.at(line), text, is_exported=is_exported
        ):
            message = _("“{text}” is not a package that conda can read.")
            raise mistake(file, line, message.format(text=text[:60]))


def read_cog(claims: Claims, file: str) -> None:
    """Replicate's image of the project: one way to run it, so its versions are hints."""
    for keys, line, text in _entries(file, claims.tree.text(file)):
        place = Place(file, line, Rank.DOCKER, Use.IF_NEEDED, is_hint=True)
        if keys == ["build", "python_version"]:
            conda_specs.read_spec(claims, place, f"python={text}")
        elif keys == ["build", "python_packages"]:
            requirements.read_line(claims, place, text, parent(file))


def _entries(file: str, text: str) -> list[tuple[list[str], int, str]]:
    """Each value, with the keys above it. Events keep "3.10" as written, and expand no alias."""
    entries = []
    keys: list[str | None] = []  # of each open level: "" in a list, None while a key is awaited
    try:
        for event in yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
            line = event.start_mark.line + 1 if event.start_mark else 1
            if isinstance(event, yaml.CollectionStartEvent):
                keys.append(None if isinstance(event, yaml.MappingStartEvent) else "")
                if len(keys) > MOST_DEPTH:
                    message = _("Brackets are nested more than {most} deep.")
                    raise mistake(file, line, message.format(most=MOST_DEPTH))
                continue
            if isinstance(event, yaml.CollectionEndEvent):
                keys.pop()
            elif isinstance(event, yaml.ScalarEvent) and keys and keys[-1] is None:
                keys[-1] = event.value or "?"
                continue
            elif isinstance(event, yaml.ScalarEvent) and event.value:
                entries.append(([key for key in keys if key], line, event.value))
                check_length(file, line, len(entries))
            if keys and keys[-1]:
                keys[-1] = None
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        line = mark.line + 1 if mark else line_at(text, getattr(error, "position", 0))
        reason = getattr(error, "problem", "") or getattr(error, "reason", "")
        message = _("This is not valid {format}: {reason}.").format(format="YAML", reason=reason)
        raise mistake(file, line, message) from None
    return entries
