"""Functions lent to the engine, which Python's collector cannot look into.

Were the engine to hold a `progress` method or a file object itself, an owner that also holds the
video would never be freed, and neither would its descriptor.
"""

from __future__ import annotations

import weakref
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

Lend: TypeAlias = Callable[[Callable[..., Any]], Callable[..., Any]]


def keep(function: Callable[..., Any]) -> Callable[..., Any]:
    """In place of a loan, where the engine is done with the function within the call."""
    return function


class _Loan:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.function: Callable[..., Any] = weakref.proxy(function)

    def __call__(self, *arguments: Any) -> Any:
        return self.function(*arguments)


class Loans:
    """Keeps lent functions alive. Whatever uses the engine must keep this alive in turn."""

    def __init__(self) -> None:
        self._lent: list[tuple[_Loan, Callable[..., Any]]] = []

    def lend(self, function: Callable[..., Any]) -> Callable[..., Any]:
        function = partial(function)  # Not every callable can be referred to weakly.
        loan = _Loan(function)
        self._lent.append((loan, function))
        return loan

    def hand_over(self) -> None:
        """Leaves the functions to the engine, which drops them when its last call ends."""
        lent, self._lent = self._lent, []
        for loan, function in lent:
            loan.function = function
