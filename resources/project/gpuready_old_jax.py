"""Gives JAX's functions their former names again. It runs right after the import of JAX."""

import importlib
import sys
from functools import partial
from types import ModuleType

import jax
import numpy

MOVED = {
    "jax.experimental.optimizers": "jax.example_libraries.optimizers",
    "jax.experimental.stax": "jax.example_libraries.stax",
    "jax.linear_util": "jax.extend.linear_util",
}


def restore(_package, written_for):
    """Old names mean nothing else in any release, so the authors' own does not matter."""
    if not written_for:  # a TensorFlow project has none
        return
    for name in ("map", "leaves", "flatten", "unflatten", "structure", "transpose"):
        setattr(jax, f"tree_{name}", getattr(jax.tree_util, f"tree_{name}"))
    jax.tree_multimap = jax.tree_util.tree_multimap = jax.tree_util.tree_map
    jax.numpy.DeviceArray = jax.random.KeyArray = jax.Array
    jax.ops.index, jax.ops.index_update = numpy.s_, partial(_at, "set")
    for name in ("add", "min", "max"):
        setattr(jax.ops, f"index_{name}", partial(_at, name))
    vars(sys.modules.setdefault("jax.config", ModuleType("jax.config")))["config"] = jax.config
    for old, new in MOVED.items():
        parent, _dot, last = old.rpartition(".")
        module = sys.modules.setdefault(old, importlib.import_module(new))
        setattr(importlib.import_module(parent), last, module)


def _at(how, x, idx, y, indices_are_sorted=False, unique_indices=False):
    change = getattr(jax.numpy.asarray(x).at[idx], how)
    return change(y, indices_are_sorted=indices_are_sorted, unique_indices=unique_indices)
