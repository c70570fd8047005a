"""What an operator sets for all adapters in the environment, as hosts have no argument for it."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from . import _native
from ._numbers import natural, time
from ._options import Limits


@dataclass(frozen=True)
class Settings:
    """How adapters read. `None` leaves the choice to the adapter."""

    slack: float = 0.0
    """Seconds by which a sampled frame may move."""
    tone_map: bool | None = None
    threads: int | None = None
    cache_dir: Path | None = None
    """The frame cache's folder."""
    cache_bytes: int | None = None
    """The frame cache's budget."""


def operator_limits(base: Limits | None = None) -> Limits:
    """`base` or the defaults, with each field that a variable such as `FRAMEPICK_TIMEOUT` sets."""
    limits = base or Limits()
    for field in fields(Limits):
        limits = _with_variable(limits, field.name, str if field.name == "timeout" else int)
    return limits


def operator_settings(overrides: Mapping[str, Any] | None = None) -> Settings:
    """What `FRAMEPICK_SLACK` and the like say, unless `overrides` has `slack` and the like.

    Other keys of `overrides` are ignored, so it may be all of a host's options. So are the frame
    cache's, since overrides can come with a stranger's request.
    """
    settings = Settings()
    for name, parse in _PARSERS.items():
        settings = _with_variable(settings, name, parse)
    for name in ("slack", "tone_map", "threads"):
        if overrides and overrides.get(name) is not None:
            settings = _with_value(settings, name, _PARSERS[name], overrides[name], name)
    return settings


def _with_variable(record: Any, name: str, parse: Callable[[Any], Any]) -> Any:
    variable = f"FRAMEPICK_{name.upper()}"
    text = os.environ.get(variable, "").strip()
    return _with_value(record, name, parse, text, variable) if text else record


def _with_value(record: Any, name: str, parse: Callable[[Any], Any], value: Any, label: str) -> Any:
    try:
        return replace(record, **{name: parse(value)})
    except (TypeError, ValueError) as error:
        raise ValueError(f"{label} cannot be {value!r}: {error}") from None


def _slack(value: Any) -> float:
    if not 0 <= (seconds := time(value, "slack")) < math.inf:
        raise ValueError("slack must be at least 0 seconds, and finite")
    return seconds


def _switch(value: Any) -> bool:
    if (text := str(value).lower()) not in ("1", "true", "0", "false"):
        raise ValueError("it must be 1 or 0")
    return text in ("1", "true")


def _threads(value: Any) -> int:
    return natural(int(value) if isinstance(value, str) else value, "threads", 1)


_PARSERS: dict[str, Callable[[Any], Any]] = {
    "slack": _slack,
    "tone_map": _switch,
    "threads": _threads,
    # Absolute, since Ray's tasks get these settings and have another working directory.
    "cache_dir": lambda text: Path(text).expanduser().absolute(),
    "cache_bytes": lambda text: natural(_native.parse_size(text), "a budget", 1),
}
