"""Functions that the engine calls, which Python's collector cannot look into.

Were the engine to hold a `progress` method or a file object itself, an owner that also holds the
video would never be freed, and neither would its descriptor.
"""

from __future__ import annotations

import weakref
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

Register: TypeAlias = Callable[[Callable[..., Any]], Callable[..., Any]]


def keep(function: Callable[..., Any]) -> Callable[..., Any]:
    """In place of `register`, where the engine is done with the function within the call."""
    return function


class _WeakCall:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.function: Callable[..., Any] = weakref.proxy(function)

    def __call__(self, *arguments: Any) -> Any:
        return self.function(*arguments)


class Callbacks:
    """Keeps registered functions alive. Whatever uses the engine must keep this alive in turn."""

    def __init__(self) -> None:
        self._registered: list[tuple[_WeakCall, Callable[..., Any]]] = []

    def register(self, function: Callable[..., Any]) -> Callable[..., Any]:
        function = partial(function)  # Not every callable can be referred to weakly.
        call = _WeakCall(function)
        self._registered.append((call, function))
        return call

    def hand_over(self) -> None:
        """Leaves the functions to the engine, which drops them when its last call ends."""
        registered, self._registered = self._registered, []
        for call, function in registered:
            call.function = function
