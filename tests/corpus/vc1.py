"""VC-1 streams, for which FFmpeg has no encoder.

Its codes are nearly complete, so random bits after a written header mostly decode without a
complaint. They then use every tool that carries state from picture to picture.
"""

import random
import re
import struct
import subprocess
from pathlib import Path

from .cache import Build

SIDE = 32
END_OF_SEQUENCE = b"\0\0\1\x0a"
GROUP = "IBBPBBPPBP"
"""In storage order, so the first two B pictures lead their entry point."""


def pack(*fields: str) -> bytes:
    bits = "".join(fields).replace(" ", "")
    return int(bits + "0" * (-len(bits) % 8), 2).to_bytes((len(bits) + 7) // 8, "big")


def noise(rng: random.Random) -> str:
    """Never two zero bytes in a row, which could spell a start code."""
    return "".join(f"{rng.randrange(1, 256):08b}" for _ in range(1500))


def main_picture(kind: str, rng: random.Random) -> bytes:
    header = {"I": "01 0000000", "P": "1", "B": "00 000"}[kind]
    return pack("00", header, "01010", noise(rng))


def main_file(pictures: list[tuple[str, bytes]]) -> bytes:
    """The RCV container of SMPTE 421M, annex L."""
    # The main profile with the loop filter, variable transforms, overlap and two B pictures.
    sequence = pack("01 00 111 11111 1 0 0 1 0 0 00 1 0 1 0 0 010 00 0 1")
    head = struct.pack("<II4sIII8xI", 0xC5 << 24 | len(pictures), 4, sequence, SIDE, SIDE, 12, 25)
    rows = (
        struct.pack("<II", len(data) | (kind == "I") << 31, 0) + data for kind, data in pictures
    )
    return head + b"".join(rows)


def advanced_picture(kind: str, rng: random.Random) -> bytes:
    header = {"I": "110 0", "P": f"0 {rng.getrandbits(1)}", "B": "10 0 000"}[kind]
    picture = b"\0\0\1\x0d" + pack(header, "01010", noise(rng))
    if kind != "I":
        return picture
    side = f"{SIDE // 2 - 1:012b}"
    sequence = pack("11 010 01 111 11111 0", side, side, "0 0 0 0 1 0 0 0 1")
    # Each entry point chooses the loop filter anew.
    entry_point = pack(f"0 0 0 0 {rng.getrandbits(1)} 0 0 00 1 1 00 0 0 0 1")
    return b"\0\0\1\x0f" + sequence + b"\0\0\1\x0e" + entry_point + picture


def advanced_file(pictures: list[tuple[str, bytes]]) -> bytes:
    return b"".join(data for _, data in pictures) + END_OF_SEQUENCE


def vc1(profile: str, count: int = 60) -> Build:
    """`profile` is "main" or "advanced"."""
    picture, file, demuxer = {
        "main": (main_picture, main_file, "vc1test"),
        "advanced": (advanced_picture, advanced_file, "vc1"),
    }[profile]

    def is_sound(path: Path) -> bool:
        command = ["ffmpeg", "-f", demuxer, "-i", path, "-f", "null", "-"]
        log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        return not re.search(r"\[(wmv3|vc1) @.*(Error|error|conceal|overconsumption)", log)

    def build(out: Path) -> None:
        kinds = ("I" + (GROUP * count)[3:])[:count]
        for seed in range(50):
            rng = random.Random(seed)
            out.write_bytes(file([(kind, picture(kind, rng)) for kind in kinds]))
            if is_sound(out):
                return
        raise RuntimeError("no seed gives a stream that decodes")

    return build
