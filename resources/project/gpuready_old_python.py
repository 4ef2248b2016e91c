"""Gives Python's own library its former names, for code that is forced onto a later Python.

Each is listed under "Removed" in that release's "What's New".
"""

import os


def restore(module, _written_for):
    for name, value in FORMER[module.__name__](module).items():
        vars(module).setdefault(name, value)


def _time(time):  # 3.8
    return {"clock": time.perf_counter if os.name == "nt" else time.process_time}


def _base64(base64):  # 3.9
    own = vars(base64)  # a project may have a module of this name
    return {f"{n}string": own[f"{n}bytes"] for n in ("encode", "decode") if f"{n}bytes" in own}


def _fractions(_module):  # 3.9
    def gcd(a, b):
        """Unlike math.gcd, it has the sign of `b`, and takes fractions."""
        return gcd(b, a % b) if b else a

    return {"gcd": gcd}


def _collections(_module):  # 3.10
    import collections.abc as abstract

    return {name: getattr(abstract, name) for name in abstract.__all__ if name != "ByteString"}


FORMER = {"time": _time, "base64": _base64, "fractions": _fractions, "collections": _collections}
