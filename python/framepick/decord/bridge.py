"""Which array type `VideoReader` returns. As in decord, each thread chooses for itself."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

__all__ = ["reset_bridge", "set_bridge", "use_torch"]


class _Choice(threading.local):
    name = "native"


_choice = _Choice()


def set_bridge(new_bridge: str) -> None:
    """Chooses "native" or "torch"."""
    if new_bridge in ("mxnet", "tensorflow", "tvm"):
        raise NotImplementedError(f"framepick has no {new_bridge} bridge; convert from asnumpy()")
    if new_bridge not in ("native", "torch"):
        raise AssertionError(f"the bridge must be 'native' or 'torch', not {new_bridge!r}")
    _choice.name = new_bridge


def reset_bridge() -> None:
    """Goes back to "native"."""
    set_bridge("native")


@contextmanager
def use_torch() -> Iterator[None]:
    """Returns torch tensors within a `with` block."""
    previous = _choice.name
    set_bridge("torch")
    try:
        yield
    finally:
        set_bridge(previous)
