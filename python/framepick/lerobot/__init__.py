"""LeRobot's datasets, read by framepick: a frame at a time, or as whole batches."""

from ._frames import register
from ._loader import DataLoader

__all__ = ["DataLoader", "register"]
