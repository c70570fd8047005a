"""H.264 with each field a picture of its own.

x264 cannot code that, so the stream is written from uncompressed (I_PCM) and skipped macroblocks.
"""

import re
from pathlib import Path

from .patches import START_CODE


def ue(value: int) -> str:
    """Unsigned Exp-Golomb code as a string of bits."""
    bits = f"{value + 1:b}"
    return "0" * (len(bits) - 1) + bits


def byte_aligned(bits: str) -> str:
    return bits + "0" * (-len(bits) % 8)


def nal_unit(kind: int, bits: str) -> bytes:
    bits = byte_aligned(bits + "1")
    payload = int(bits, 2).to_bytes(len(bits) // 8, "big")
    escaped = re.sub(b"\0\0(?=[\0-\3])", b"\0\0\3", payload)
    return b"\0" + START_CODE + bytes([0x60 | kind]) + escaped


def field_coded_h264(out: Path) -> None:
    """60 frames of 160x128, each stored as two field pictures, IDR every 20 frames.

    Frame n is grey with the first n+1 blocks of a 20x4 grid lit. A predicted field
    carries only the block that changed, so it depends on its whole group.
    """
    columns, rows, frames, group = 10, 4, 60, 20
    sps = f"{77:08b}{0:08b}{30:08b}" + ue(0)  # Main profile, level 3, id 0.
    sps += ue(4) + ue(2) + ue(2) + "0"  # 8-bit frame_num, output order as coded, 2 references.
    sps += ue(columns - 1) + ue(rows - 1) + "0010"  # Fields allowed, no MBAFF, no cropping.
    sps += "1" + "0000" + f"1{1:032b}{50:032b}1" + "0000"  # VUI: 50 fields a second.
    pps = ue(0) * 2 + "00" + ue(0) * 3 + "000" + ue(0) * 3 + "100"  # CAVLC, deblock control.

    def samples(block: int, frame: int) -> str:
        row = "".join(f"{220 if 2 * block + half <= frame else 60:08b}" * 8 for half in (0, 1))
        return row * 16 + f"{128:08b}" * 128

    stream = b""
    for frame in range(frames):
        intra = frame % group == 0
        if intra:
            stream += nal_unit(7, sps) + nal_unit(8, pps)
        for bottom in (0, 1):
            idr = intra and not bottom
            bits = ue(0) + ue(2 if intra else 0) + ue(0) + f"{frame % group:08b}1{bottom}"
            if idr:
                bits += ue(frame // group) + "00"
            else:
                bits += "0" if intra else "000"  # Default reference list and marking.
            bits += ue(0) + ue(1)  # No QP change, deblocking off.
            if intra:
                for block in range(columns * rows):
                    bits = byte_aligned(bits + ue(25)) + samples(block, frame)
            else:
                block = frame // 2
                bits = byte_aligned(bits + ue(block) + ue(30)) + samples(block, frame)
                bits += ue(columns * rows - block - 1)
            stream += nal_unit(5 if idr else 1, bits)
    out.write_bytes(stream)


def pictures_before_their_idr(out: Path) -> None:
    """Three IDR pictures. Two pictures follow each of the last two, and are shown before it."""
    sps = f"{77:08b}{0:08b}{30:08b}" + ue(0) + ue(0) + ue(0) + ue(1)  # Order counts of 5 bits.
    sps += ue(2) + "0" + ue(1) + ue(1) + "1100"  # 2 references, 32x32, no cropping, no VUI.
    pps = ue(0) * 2 + "00" + ue(0) * 3 + "000" + ue(0) * 3 + "100"
    stream = nal_unit(7, sps) + nal_unit(8, pps)
    for number, count in enumerate([0, 0, 28, 30, 0, 28, 30]):
        idr = count == 0
        bits = ue(0) + ue(2) + ue(0) + f"{not idr:04b}" + (ue(number) if idr else "")
        bits += f"{count:05b}" + "00" * idr + ue(0) + ue(1)
        for _ in range(4):
            bits = byte_aligned(bits + ue(25)) + f"{40 + 20 * number:08b}" * 384
        unit = bytearray(nal_unit(5 if idr else 1, bits))
        unit[4] &= 0xFF if idr else 0x1F  # The others are no references.
        stream += unit
    out.write_bytes(stream)
