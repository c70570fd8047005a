"""Edits that the `ffmpeg` command cannot make.

MP4 patches expect `moov` after `mdat`, so that changing its size moves no sample.
"""

import random
import re
import struct
from collections.abc import Callable, Iterator
from pathlib import Path

from .builders import H264, Patch, ffmpeg, source
from .probe import Probe

TS_PACKET = 188
START_CODE = b"\0\0\1"
VOP_START = START_CODE + b"\xb6"


def boxes(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """The (type, body) of each MP4 box laid end to end in `data`."""
    at = 0
    while at < len(data):
        size, kind = struct.unpack_from(">I4s", data, at)
        yield kind, data[at + 8 : at + size]
        at += size


def box(kind: bytes, body: bytes) -> bytes:
    return struct.pack(">I4s", len(body) + 8, kind) + body


def edit_box(route: str, change: Callable[[bytes], bytes | None]) -> Patch:
    """Replace the body of the box at `route`; a result of None deletes the box."""

    def rewrite(data: bytes, names: list[bytes]) -> bytes:
        result = b""
        for kind, body in boxes(data):
            new: bytes | None = body
            if kind == names[0]:
                new = rewrite(body, names[1:]) if names[1:] else change(body)
            if new is not None:
                result += box(kind, new)
        return result

    def patch(path: Path) -> None:
        path.write_bytes(rewrite(path.read_bytes(), route.encode().split(b"/")))

    return patch


def drop_table(name: str) -> Patch:
    return edit_box(f"moov/trak/mdia/minf/stbl/{name}", lambda _: None)


def edit_list(*spans: tuple[int, int], delay: int = 2) -> Patch:
    """Show only these (first frame, frame count) spans; `delay` is the reorder depth."""
    movie_ticks, track_ticks = 40, 512  # One frame at 25 fps in the muxer's default scales.
    body = struct.pack(">II", 0, len(spans))
    for first, count in spans:
        body += struct.pack(">IiHH", count * movie_ticks, (first + delay) * track_ticks, 1, 0)
    return edit_box("moov/trak/edts/elst", lambda _: body)


def metadata_before_tracks(moov: bytes) -> bytes:
    rank = {b"mvhd": 0, b"udta": 1}
    return b"".join(box(*item) for item in sorted(boxes(moov), key=lambda b: rank.get(b[0], 2)))


def cover_first(out: Path) -> None:
    ffmpeg(f"{source(1, first=200, then='scale=64:64')} -update 1", out.with_name("cover.jpg"))
    streams = "-i cover.jpg -map 0 -map 1"
    ffmpeg(f"{source()} {streams} {H264} -c:v:1 copy -disposition:v:1 attached_pic", out)
    edit_box("moov", metadata_before_tracks)(out)


def packet_span(path: Path, index: int) -> tuple[int, int]:
    """File position and payload size of one packet."""
    packet = Probe(path).packets[index]
    return int(packet["pos"]), int(packet["size"])


def cut_inside_packet(index: int) -> Patch:
    def patch(path: Path) -> None:
        at, size = packet_span(path, index)
        path.write_bytes(path.read_bytes()[: at + size // 2])

    return patch


def blank_packet(index: int) -> Patch:
    def patch(path: Path) -> None:
        at, size = packet_span(path, index)
        data = path.read_bytes()
        path.write_bytes(data[:at] + bytes(size) + data[at + size :])

    return patch


def remove_ts_packets(first: int, stop: int) -> Patch:
    """Cut out the part of a transport stream that holds video packets first..stop-1."""

    def patch(path: Path) -> None:
        begin, end = (packet_span(path, i)[0] // TS_PACKET * TS_PACKET for i in (first, stop))
        data = path.read_bytes()
        path.write_bytes(data[:begin] + data[end:])

    return patch


def drop_repeated_headers(path: Path) -> None:
    """Keep only the first copy of each parameter set in a raw H.264 or HEVC stream."""
    kept: list[bytes] = []
    for padded in path.read_bytes().split(START_CODE)[1:]:
        unit = padded.rstrip(b"\0")
        header = unit[0] >> 1 in (32, 33, 34) if path.suffix == ".hevc" else unit[0] & 31 in (7, 8)
        if not header or unit not in kept:
            kept.append(unit)
    path.write_bytes(b"".join(b"\0" + START_CODE + unit for unit in kept))


def display_matrix(a: int, b: int, c: int, d: int) -> Patch:
    """Set the turning and mirroring part of the track's matrix."""
    matrix = struct.pack(">9i", a << 16, b << 16, 0, c << 16, d << 16, 0, 0, 0, 1 << 30)
    return edit_box("moov/trak/tkhd", lambda body: body[:40] + matrix + body[76:])


def payload_span(path: Path, index: int) -> tuple[int, int]:
    """Like `packet_span`, but past the block header at which Matroska's positions point."""
    at, size = packet_span(path, index)
    return at + 4 * (path.suffix in (".mkv", ".webm")), size


def overwrite(path: Path, at: int, new: bytes) -> None:
    with path.open("r+b") as file:
        file.seek(at)
        file.write(new)


def blank_payload(index: int) -> Patch:
    def patch(path: Path) -> None:
        at, size = payload_span(path, index)
        overwrite(path, at, bytes(size))

    return patch


def scribble(index: int) -> Patch:
    """Put noise in the second quarter of a packet, leaving its headers whole."""

    def patch(path: Path) -> None:
        at, size = payload_span(path, index)
        overwrite(path, at + size // 4, random.Random(index).randbytes(size // 4))

    return patch


def lose_one_ts_packet(index: int) -> Patch:
    """Remove 188 bytes from inside a video packet, as a bad reception does."""

    def patch(path: Path) -> None:
        at = (packet_span(path, index)[0] // TS_PACKET + 2) * TS_PACKET
        data = path.read_bytes()
        path.write_bytes(data[:at] + data[at + TS_PACKET :])

    return patch


def uncode_vops(*indices: int) -> Patch:
    """Turn pictures of a raw 25 fps MPEG-4 stream into "not coded" ones (N-VOPs)."""

    def patch(path: Path) -> None:
        head, *vops = path.read_bytes().split(VOP_START)
        for index in indices:
            bits = f"{int.from_bytes(vops[index][:4], 'big'):032b}"
            # The type, seconds in unary, a marker, five bits of ticks and a marker come first.
            bits = bits[: bits.index("0", 2) + 8] + "0" + "0"
            bits += "1" * (-len(bits) % 8)
            vops[index] = int(bits, 2).to_bytes(len(bits) // 8, "big")
        path.write_bytes(VOP_START.join([head, *vops]))

    return patch


def clean_aperture(width: int, height: int, across: int, down: int) -> Patch:
    """An MP4's crop, whose middle is this many half pixels from the picture's."""
    clap = box(b"clap", struct.pack(">8i", width, 1, height, 1, across, 2, down, 2))
    return edit_box(
        "moov/trak/mdia/minf/stbl/stsd", lambda body: body[:8] + box(body[12:16], body[16:] + clap)
    )


def name_encoder(name: str) -> Patch:
    """Put `name` in the user data of a raw MPEG-4 stream, in place of FFmpeg's own."""

    def patch(path: Path) -> None:
        own = rb"(?<=\0\0\x01\xb2)Lavc[\d.]+"
        data, count = re.subn(own, name.encode(), path.read_bytes())
        assert count
        path.write_bytes(data)

    return patch
