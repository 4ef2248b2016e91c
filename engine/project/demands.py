"""Needs that no list of packages tells of, and that setup may be unable to meet.

Their `what` is no package's name: it is a key of removed.toml, IMPORT and a module, SCRIPT and the
path of a build script, FOLDER and the path of one to download, PART and that of a project
within this one, HEADERS and a library, a package and FOR_TORCH, UNIX and a module, CARD,
COMPILE, COMPAT, NCCL, LONG, BFLOAT16 or AUTOCAST.
"""

import tomllib
from functools import cache
from typing import NamedTuple

from engine import RESOURCES

IMPORT, SCRIPT, FOLDER, CARD = "import ", "./", "#include ", "compute capability"
COMPILE, PART, HEADERS = "torch.compile", "--dir ", "C++ "
FOR_TORCH, OLD_CUPY, OLD_SPCONV = ".whl: torch", "cupy.util", (IMPORT + "spconv", "<2")
UNIX, NCCL, LONG = "Unix: ", "torch.distributed(nccl)", "data_ptr<long>"
BFLOAT16, AUTOCAST = "torch.bfloat16", "torch.autocast(bfloat16)"
COMPAT = "tensorflow.compat.v1"
FLASH = "flash_attn"


class Removed(NamedTuple):
    gone: str
    year: int
    word: str
    find: str
    instead: str = ""
    of: str = ""
    package: str = ""
    sure: bool = False
    native: bool = False
    cuda: str = ""
    restored: bool = False


@cache
def removed(table: str = "removed.toml") -> dict[str, Removed]:
    text = (RESOURCES / "project" / table).read_text(encoding="utf-8")
    return {name: Removed(**fields) for name, fields in tomllib.loads(text).items()}
