"""decord's devices and its array type."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt


@dataclass(frozen=True, repr=False)
class Context:
    kind: str
    device_id: int

    def __repr__(self) -> str:
        return f"{self.kind}({self.device_id})"


def cpu(dev_id: int = 0) -> Context:
    """The only device that `VideoReader` decodes on."""
    return Context("cpu", dev_id)


def gpu(dev_id: int = 0) -> Context:
    """A device that `VideoReader` refuses."""
    return Context("gpu", dev_id)


class NDArray:
    """Frames or sound, as the native bridge returns them."""

    dtype = "uint8"
    ctx = context = cpu()

    def __init__(
        self, data: npt.NDArray[Any], decode_again: Callable[[], npt.NDArray[Any]]
    ) -> None:
        self.shape = data.shape
        self.dtype = data.dtype.name
        self._unclaimed = [data]
        self._decode_again = decode_again
        self._kept: npt.NDArray[Any] | None = None

    def asnumpy(self) -> npt.NDArray[Any]:
        """An array of the caller's own."""
        # Nearly always this is called once, so the first caller gets the frames without a copy.
        try:
            return self._unclaimed.pop()
        except IndexError:
            if self._kept is None:
                self._kept = self._decode_again()
            return self._kept.copy()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> npt.NDArray[Any]:
        return np.asarray(self.asnumpy(), dtype)

    def __len__(self) -> int:
        return int(self.shape[0])

    def __repr__(self) -> str:
        return f"<framepick.decord.NDArray shape={self.shape}, {self.ctx}>"
