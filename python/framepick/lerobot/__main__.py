"""`python -m framepick.lerobot train ...` is `lerobot-train ...` with framepick's DataLoader."""

from __future__ import annotations

import sys
from typing import Any
from unittest.mock import patch

import torch

from . import DataLoader, register


def main() -> None:
    if sys.argv[1:2] != ["train"]:
        sys.exit("usage: python -m framepick.lerobot train [the arguments of lerobot-train]")
    from lerobot.scripts import lerobot_train

    host_loaders = lerobot_train.make_dataloaders

    def make_dataloaders(*args: Any, **kwargs: Any) -> Any:
        # The trainer has no setting for its loader's class.
        with patch.object(torch.utils.data, "DataLoader", DataLoader):
            return host_loaders(*args, **kwargs)

    register()
    lerobot_train.make_dataloaders = make_dataloaders
    sys.argv[:2] = ["lerobot-train"]
    lerobot_train.main()


if __name__ == "__main__":
    main()
