"""The limits that an operator sets for every adapter, since hosts have no argument for them."""

from __future__ import annotations

import os
from dataclasses import fields, replace
from typing import Any

from ._options import Limits


def operator_limits(base: Limits | None = None) -> Limits:
    """`base` or the defaults, with each field that a variable such as `FRAMEPICK_TIMEOUT` sets."""
    limits = base or Limits()
    for field in fields(Limits):
        variable = f"FRAMEPICK_{field.name.upper()}"
        if text := os.environ.get(variable, "").strip():
            try:
                value: Any = text if field.name == "timeout" else int(text)
                limits = replace(limits, **{field.name: value})
            except ValueError as error:
                raise ValueError(f"{variable} cannot be {text!r}: {error}") from None
    return limits
