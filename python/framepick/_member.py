"""A video in an archive."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True)
class Member:
    """A video in a tar or a zip, which is a source like a path. `members` lists them.

    Its pickle holds the archive's path or URL, and any credentials in the storage options.

    Attributes:
        name: Its path in the archive.
        offset: Where its bytes begin in the archive.
        size: The number of its bytes.
    """

    name: str
    offset: int
    size: int
    _header: tuple[int, int] = field(repr=False)
    _archive: Any = field(repr=False, hash=False)
    _storage_options: Mapping[str, Any] = field(repr=False, hash=False)
