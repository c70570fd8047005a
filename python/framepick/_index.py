"""A video's index, for keeping and sending."""

from __future__ import annotations

import os
from typing import Any, Literal

from . import _native


class Index:
    """Where a video's frames are. Pass it to `open(index=...)` to skip the scan."""

    __slots__ = ("_handle",)
    _handle: _native.Index

    def __init__(self) -> None:
        raise TypeError("an Index comes from Video.index, Index.load or Index.from_bytes")

    @classmethod
    def _wrap(cls, handle: _native.Index) -> Index:
        index = object.__new__(cls)
        index._handle = handle
        return index

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Index:
        """Reads a file written by `save`."""
        return cls._wrap(_native.Index.load(os.fsdecode(path)))

    @classmethod
    def from_bytes(cls, data: bytes | bytearray | memoryview) -> Index:
        """Reads what `to_bytes` gave."""
        return cls._wrap(_native.Index.from_bytes(memoryview(data).tobytes()))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the index atomically. A file that is not an index is never overwritten."""
        self._handle.save(os.fsdecode(path))

    def to_bytes(self) -> bytes:
        """The bytes that `save` writes."""
        return self._handle.to_bytes()

    @property
    def kind(self) -> Literal["tables", "scanned", "decoded", "estimated"]:
        """How the index was built."""
        return self._handle.kind()

    def __len__(self) -> int:
        return len(self._handle)

    def __eq__(self, other: object) -> bool:
        return self.to_bytes() == other.to_bytes() if isinstance(other, Index) else NotImplemented

    def __hash__(self) -> int:
        return hash(self.to_bytes())

    def __reduce__(self) -> tuple[Any, ...]:
        return Index.from_bytes, (self.to_bytes(),)

    def __repr__(self) -> str:
        return f"<framepick.Index of {len(self)} frames, {self.kind}>"
