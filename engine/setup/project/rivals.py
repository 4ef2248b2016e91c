"""Packages of which an environment can hold only one."""

from collections.abc import Container, Mapping

# Each row unpacks into one folder, and a mixture of two releases does not import. The best first.
_SAME_FILES = (
    tuple(f"opencv{a}-python{b}" for a in ("-contrib", "") for b in ("", "-headless")),
    ("onnxruntime-gpu", "onnxruntime"),
    ("tensorboard", "tb-nightly"),
)


def rivals_of(name: str) -> set[str]:
    return {each for row in _SAME_FILES if name in row for each in row} - {name}


def overwritten(chosen: Container[str], asked: Mapping[str, str]) -> dict[str, str]:
    """Each loser with its winner: the one that the project asks for, and else the fuller one."""

    def rank(name: str) -> tuple[bool, ...]:
        is_fuller = "contrib" in name or name.endswith("-gpu")
        is_asked = name in asked and name != "tb-nightly"  # TensorFlow needs its own
        return is_asked, is_fuller, bool(asked.get(name))

    rows = (sorted((n for n in row if n in chosen), key=rank, reverse=True) for row in _SAME_FILES)
    return {name: there[0] for there in rows for name in there[1:]}
