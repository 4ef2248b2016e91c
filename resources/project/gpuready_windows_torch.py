"""Lets code that was written for NCCL start on Windows, where PyTorch has only Gloo.

It runs in the project's Python, right after the import of torch.distributed.
"""

import functools
import inspect


def restore(distributed, _written_for):
    if not distributed.is_available() or distributed.is_nccl_available():
        return
    for name in ("init_process_group", "new_group", "barrier"):
        changed = _for_gloo(getattr(distributed, name))
        for module in (distributed, distributed.distributed_c10d):
            setattr(module, name, changed)
    if "use_libuv" in distributed.TCPStore.__init__.__doc__:
        _without_libuv(distributed.TCPStore)


def _for_gloo(function):
    signature = inspect.signature(function)

    @functools.wraps(function)
    def changed(*arguments, **options):
        call = signature.bind(*arguments, **options)
        if "nccl" in str(call.arguments.get("backend")).lower():
            call.arguments["backend"] = "gloo"
        for name in ("device_id", "device_ids"):  # they tell NCCL its card, and Gloo refuses them
            if name in call.arguments:
                call.arguments[name] = None
        return function(*call.args, **call.kwargs)

    return changed


def _without_libuv(store):
    """It is the default from 2.4 on, and the builds for Windows lack it. torchrun has no switch."""
    start = store.__init__
    store.__init__ = lambda *given, **named: start(*given, **dict(named, use_libuv=False))
