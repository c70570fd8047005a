"""What disks and networks do to a file."""

import random

from .patches import TS_PACKET


def mutate(data: bytes, rng: random.Random) -> bytes:
    """The file with one to three spans cut off, zeroed, repeated or lost."""
    unit = TS_PACKET if data[:1] == b"G" and rng.random() < 0.7 else 1
    for _ in range(rng.choice([1, 1, 3])):
        at = rng.randrange(len(data)) // unit * unit
        size = rng.choice([1, 3, 20]) * unit if unit > 1 else rng.choice([1, 16, 512, 4096])
        before, span, after = data[:at], data[at : at + size], data[at + size :]
        data = rng.choice(
            [
                data[: max(at, len(data) // 2)],
                before + bytes(len(span)) + after,
                before + bytes(len(span)) + after,
                before + span + span + after,
                before + after,
            ]
        )
    return data
