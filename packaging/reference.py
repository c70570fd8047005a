"""Usage: reference.py FOLDER

Adds to an exported corpus what this platform makes of it, for the others to compare theirs with.
"""

import hashlib
import json
import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np

import framepick
from framepick import Fit, Patches

# Between them these use every vector kernel. Their codecs decode to the same planes everywhere.
VIDEOS = ("plain_h264.mp4", "h264_rotated.mp4", "hevc_10bit_pq.mov")
OUTPUTS: list[dict[str, Any]] = [
    {},
    {"format": "bgr", "layout": "NCHW"},
    {"format": "gray", "size": 50},
    {"dtype": "uint16"},
    {"dtype": "float16", "size": (71, 93)},
    {"tone_map": True},
    {"tone_map": True, "size": 64, "dtype": "float32"},
    *(
        {"size": size, "resampler": resampler, "interpolation": interpolation}
        for size in ((37, 53), (201, 333))
        for resampler in ("fast", "torch", "pillow")
        for interpolation in ("bilinear", "bicubic")
    ),
    {
        "size": Fit(96 * 96, multiple_of=16),
        "resampler": "torch",
        "normalize": (0.5, 0.25),
        "patches": Patches(8, frames=2, merge=2),
    },
]


def digests(path: Path) -> dict[str, str]:
    """A hash of a few frames in each kind of output."""
    with framepick.open(path) as video:
        arrays = {str(options): video.sample(4, **options).data for options in OUTPUTS}
    return {name: hashlib.sha256(array.tobytes()).hexdigest() for name, array in arrays.items()}


def main(folder: Path) -> None:
    warnings.simplefilter("ignore", framepick.DamageWarning)
    answers = folder / "answers"
    for path in filter(Path.is_file, folder.iterdir()):
        framepick.open(path).index.save(answers / f"{path.name}.index")
    (answers / "digests.json").write_text(json.dumps({n: digests(folder / n) for n in VIDEOS}))
    np.save(answers / "frame.npy", framepick.open(folder / VIDEOS[0])[37])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
