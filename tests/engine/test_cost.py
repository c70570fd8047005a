"""Over the whole corpus, the work done follows what is asked for.

`docs/exactness.md` has the same exceptions, under "Slow files".
"""

import re
from pathlib import Path

import pytest

import corpus
import framepick
from corpus import oracle

from .checks import ignore_damage_warnings, looped

pytestmark = ignore_damage_warnings

SLOW = {
    "codecs whose entry points are not proved": [
        *("gif_partial_frames.gif", "newtonscradle.gif", "qtrle.mov", "smc_palette.mov"),
        *("zmbv_palette.avi", "tree.avi"),
    ],
    "intra refresh in H.264 or HEVC": [
        *("h264_intra_refresh.mp4", "h264_intra_refresh.ts", "hevc_intra_refresh.mkv"),
    ],
    "film grain in SEI messages": ["hevc_aom_grain.hevc"],
    "edits that jump between open groups": ["h264_open_gop_edits.mp4", "hevc_open_gop_edits.mov"],
}
NAMES = [
    name
    for name in (*corpus.RECIPES, *corpus.REAL)
    if not any(name in names for names in SLOW.values())
]
REORDERED = 8
"""More pictures than the corpus's encoders store ahead of a frame."""
BLOCKS = 3 * 32 << 10
"""What a demuxer reads around the packets, and the tables of a short file."""


def group_lengths(path, count):
    """For each frame, the frames since its keyframe by FFmpeg's decoder; and the longest group."""
    keys = sorted({0, *oracle.keys_and_sizes(path)["keys"]})
    longest = max(b - a for a, b in zip(keys, [*keys[1:], count], strict=True))
    return (lambda frame: frame - max(key for key in keys if key <= frame) + 1), longest


def is_in_last_packet(video, frame):
    return video.plan([frame]).serial_pictures == video.plan(slice(None)).serial_pictures


@pytest.mark.parametrize("name", NAMES)
def test_opening_decodes_only_the_groups_around_an_oddity(name):
    path = corpus.path(name)
    video = framepick.open(path)
    if video.stats.pictures_decoded > 2:
        _, longest = group_lengths(path, len(video))
        assert video.stats.pictures_decoded <= 5 * longest
        assert video.stats.fallbacks or "starts_on_cra" in name or "before_idr" in name
    else:
        assert video.stats.bytes_read <= 1.5 * path.stat().st_size + BLOCKS


@pytest.mark.parametrize("name", NAMES)
def test_a_read_costs_the_way_from_its_keyframe(name):
    path = corpus.path(name)
    index = framepick.open(path, on_damage="nearest")
    index.frames([-1])  # Tables that prove wrong cost one scan.
    count, sizes = len(index), sorted(oracle.keys_and_sizes(path)["sizes"])
    since_keyframe, longest = group_lengths(path, count)
    for frame in (count // 2, count * 3 // 4, count - 1):
        video = framepick.open(path, threads=1, on_damage="nearest", index=index.index)
        stats = video.frames([frame]).stats
        # Damage costs the group before it, and a few tries at its own.
        most = 6 * longest + 12 if stats.fallbacks else since_keyframe(frame) + REORDERED
        if name.endswith((".h264", ".hevc")) and is_in_last_packet(index, frame):
            most *= 2  # A second decode tests whether that packet is whole.
        assert stats.pictures_decoded <= most, frame
        if not stats.fallbacks:
            assert stats.bytes_read <= 1.3 * sum(sizes[-most:]) + BLOCKS, frame


@pytest.mark.parametrize(
    "name",
    [
        *("plain_h264.nut", "plain_mpeg2.mpg", "plain_vp8.ogv", "plain_vp8.ivf"),
        *("mjpeg_raw.mjpeg", "wmv2.wmv", "msmpeg4.avi", "sorenson.flv", "h263.3gp"),
        *("mpeg4_packed_b.avi", "vp9_alpha.webm"),
    ],
)
def test_a_long_file_costs_no_more_than_a_short_one(name):
    path = looped(name, 60)
    video = framepick.open(path, threads=1)
    batch = video.frames([len(video) // 2, len(video) - 3])
    assert batch.stats.pictures_decoded <= 2 * (20 + REORDERED)
    assert batch.stats.bytes_read < path.stat().st_size / 8


def test_the_manual_lists_the_same_exceptions():
    manual = (Path(__file__).parents[2] / "docs" / "exactness.md").read_text()
    table = manual.split("## Slow files")[1].split("\n## ")[0]
    assert re.findall(r"(?m)^\| ([^|]+) \|", table)[2:] == list(SLOW)
