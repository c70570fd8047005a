"""Streams whose decoders carry something from one group into the next."""

from pathlib import Path

from .builders import (
    FIRST_HALF,
    H264,
    HEVC_CLOSED,
    HEVC_OPEN,
    SECOND_HALF,
    VP8,
    VP9,
    Patch,
    encode,
    join_bytes,
    join_streams,
    source,
)
from .paff import pictures_before_their_idr
from .patches import START_CODE, edit_box
from .pictures import older
from .probe import Probe
from .recipe import Recipe
from .vc1 import vc1

BT709 = "-colorspace bt709 -color_primaries bt709 -color_trc bt709"
TRANSPARENT = "format=yuva420p,geq=lum='p(X,Y)':cb='p(X,Y)':cr='p(X,Y)':a='mod(X+2*N,256)'"


def loses_tags(name: str, args: str, tags: str) -> Recipe:
    parts = encode(f"{args} {tags}", src=FIRST_HALF), encode(args, src=SECOND_HALF)
    return Recipe(
        name,
        "A clip with colour tags, joined to one without",
        join_bytes(*parts) if name.endswith(".ts") else join_streams(*parts, each=2),
        lambda p: len(p.frames) == 100,
    )


def transparent(name: str, args: str) -> Recipe:
    return Recipe(
        name,
        "Alpha in a second stream, stored beside each block",
        encode(f"{args} -g 20 -auto-alt-ref 0", src=source(then=TRANSPARENT)),
        lambda p: p.stream["tags"]["alpha_mode"] == "1",
    )


def headers_in_a_sample_of_their_own(path: Path) -> None:
    """Split the first sample of an MP4 with one chunk before its first slice."""
    first = Probe(path).packets[0]
    data, at, size = path.read_bytes(), int(first["pos"]), int(first["size"])
    head = 0
    while not (data[at + head + 4] & 31 == 5 or data[at + head + 4] >> 1 in (19, 20)):
        head += 4 + int.from_bytes(data[at + head : at + head + 4], "big")

    def word(value: int) -> bytes:
        return value.to_bytes(4, "big")

    def plus_one(body: bytes, offset: int) -> bytes:
        value = int.from_bytes(body[offset : offset + 4], "big")
        return body[:offset] + word(value + 1) + body[offset + 4 :]

    def keys(body: bytes) -> bytes:
        for offset in range(8, len(body), 4):
            body = plus_one(body, offset)
        return body

    changes = {
        "stsz": lambda b: plus_one(b, 8)[:12] + word(head) + word(size - head) + b[16:],
        "stts": lambda b: plus_one(b, 8),
        "ctts": lambda b: plus_one(b, 8),
        "stsc": lambda b: plus_one(b, 12),
        "stss": keys,
        "sdtp": lambda _: None,
    }
    for table, change in changes.items():
        edit_box(f"moov/trak/mdia/minf/stbl/{table}", change)(path)
    edit_box("moov/trak/edts", lambda _: None)(path)


def slow_motion(name: str, args: str) -> Recipe:
    return Recipe(
        name,
        "The first sample holds only parameter sets, as phones write in slow motion",
        encode(args, headers_in_a_sample_of_their_own),
        lambda p: (len(p.packets), len(p.frames)) == (101, 100),
    )


def hevc_message(kind: int, payload: bytes) -> Patch:
    """Put an SEI message before the first slice of a raw HEVC stream."""

    def patch(path: Path) -> None:
        data = path.read_bytes()
        at = min(i for t in (19, 20) if (i := data.find(START_CODE + bytes([t << 1]))) >= 0)
        unit = START_CODE + bytes([39 << 1, 1, kind, len(payload)]) + payload + b"\x80"
        path.write_bytes(data[:at] + unit + data[at:])

    return patch


def aom_grain() -> bytes:
    """An AFGS1 message with one set of parameters, for 160x120 in 4:2:0."""
    fields = [
        *("000", "1", "1010101010101011", "1"),  # index, apply, seed, update
        *("0000", f"{160:012b}", f"{120:012b}", "0110"),  # size, 4:2:0, no signal type
        *("0", "0010", "111", "11"),  # no prediction; two points of 8 bits and 8 bits
        *("00000001", "11000000", "11111110", "11000000"),
        *("1", "00", "00", "11", "0010000", "0010000"),  # chroma from luma, and no lag
        *("00", "00", "1", "1"),  # the shifts, overlap and clipping
    ]
    bits = "0" + f"{17:08b}" + "".join(fields)
    body = int(bits.ljust(136, "1"), 2).to_bytes(17, "big")
    return b"\xb5\x58\x90\x01\x80" + body


def random_vc1(name: str, profile: str) -> Recipe:
    return Recipe(
        name,
        f"VC-1's {profile} profile in open groups, with random pictures",
        vc1(profile),
        lambda p: len(p.frames) == 60 and "B" in p.values("pict_type"),
        repeats=True,
    )


RECIPES = [
    loses_tags("h264_loses_tags.mp4", H264, BT709),
    loses_tags("h264_loses_tags.ts", H264, BT709),
    loses_tags("h264_loses_range.mkv", H264, "-color_range pc"),
    loses_tags("h264_loses_range.ts", H264, "-color_range pc"),
    loses_tags("hevc_loses_tags.ts", HEVC_OPEN, BT709),
    loses_tags("mpeg2_loses_tags.ts", "-c:v mpeg2video -g 15", BT709),
    transparent("vp8_alpha.webm", VP8),
    transparent("vp9_alpha.webm", VP9),
    slow_motion("h264_headers_first.mp4", f"{H264} -x264-params repeat-headers=1"),
    slow_motion("hevc_headers_first.mp4", HEVC_CLOSED),
    Recipe(
        "hevc_aom_grain.hevc",
        "Film grain in a registered message of the first picture, which lasts",
        encode(HEVC_CLOSED, hevc_message(4, aom_grain())),
        lambda p: len(p.frames) == 100,
    ),
    Recipe(
        "hevc_decodable_leading.hevc",
        "Pictures that are shown before their IDR picture",
        encode(f"{HEVC_CLOSED}:min-keyint=20:radl=2"),
        lambda p: START_CODE + bytes([6 << 1]) in p.data,
    ),
    Recipe(
        "h264_before_idr.h264",
        "Pictures with negative order counts",
        pictures_before_their_idr,
        lambda p: len(p.packets) == 7,
        repeats=True,
    ),
    older("msmpeg4v2.avi", "-c:v msmpeg4v2 -q:v 5"),
    older("wmv1.wmv", "-c:v wmv1 -q:v 5"),
    older("h263_plus.avi", "-c:v h263p -q:v 5 -flags +aic+loop -umv 1 -aiv 1"),
    random_vc1("wmv3.rcv", "main"),
    random_vc1("vc1.vc1", "advanced"),
]
