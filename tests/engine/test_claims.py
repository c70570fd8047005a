"""Counts and sizes that a few bytes claim are refused before anything is allocated for them."""

import os
import struct
import zlib

import pytest

import corpus
import framepick
from corpus import oracle
from corpus.builders import H264, H264_NO_B, source
from corpus.patches import box, boxes, edit_list
from framepick import Limits

from .isolation import MIB, isolated, memory
from .test_untrusted import assert_refused_cheaply

MANY = 40_000_000
STRICT = {"max_frames": 10_000}
TABLES = "mdia/minf/stbl"
WITH_SOUND = f"{source()} -f lavfi -i sine=d=4"
FRAGMENTS = f"{H264} -movflags frag_keyframe+empty_moov+default_base_moof+skip_trailer"
REFUSALS = ("LimitError", "FormatError")


def words(*numbers):
    return struct.pack(f">{len(numbers)}I", *numbers)


def changed(data, route, change, nth=0):
    """`data` with `change` applied to the body of one box; the last name may be the `nth`."""
    first, _, rest = route.partition("/")
    result, seen = b"", 0
    for kind, body in boxes(data):
        is_named = kind == first.encode()
        if is_named and (first != "trak" or seen == nth):
            result += box(kind, changed(body, rest, change, nth) if rest else change(body))
        else:
            result += box(kind, body)
        seen += is_named
    return result


def with_many_samples(track, ticks=1024, in_chunk=MANY):
    claims = {
        b"stsz": words(0, 1, MANY),
        b"stts": words(0, 1, MANY, ticks),
        b"stsc": words(0, 1, 1, in_chunk, 1),
    }
    return changed(
        corpus.encode("sound.mp4", H264_NO_B, src=WITH_SOUND).read_bytes(),
        f"moov/trak/{TABLES}",
        lambda stbl: b"".join(box(kind, claims.get(kind, body)) for kind, body in boxes(stbl)),
        track,
    )


def with_many_edits(track, edits=30_000):
    table = words(0, edits) + words(100_000, 1024, 65536) * edits
    data = corpus.encode("sound.mp4", H264_NO_B, src=WITH_SOUND).read_bytes()
    return changed(data, "moov/trak/edts/elst", lambda _: table, track)


def with_long_runs(count):
    data = corpus.encode("fragments.mp4", FRAGMENTS).read_bytes()
    return changed(data, "moof/traf/trun", lambda body: words(1, count) + body[8:12])


def with_extra(route, extra):
    return changed(corpus.encode("plain.mp4", H264).read_bytes(), route, lambda body: body + extra)


def compressed(data, padding=0):
    def compress(moov):
        plain = box(b"moov", moov + box(b"skip", bytes(padding)))
        packed = box(b"cmvd", words(len(plain)) + zlib.compress(plain))
        return box(b"cmov", box(b"dcom", b"zlib") + packed)

    return changed(data, "moov", compress)


CLAIMS = {
    "video": lambda: with_many_samples(0),
    "sound": lambda: with_many_samples(1),
    "plain sound": lambda: with_many_samples(1, ticks=1, in_chunk=2**31 - 1),
    "compressed": lambda: compressed(with_many_samples(1)),
    "inflated": lambda: compressed(with_extra("moov", b""), padding=70 * MIB),
    "disguised": lambda: with_many_samples(1).replace(b"moov", b"hoov"),
    "unusual start": lambda: with_many_samples(1).replace(b"ftyp", b"junk"),
    "second table": lambda: with_extra("moov/trak", box(b"udta", box(b"stsz", words(0, 1, MANY)))),
    "compact": lambda: with_extra(f"moov/trak/{TABLES}", box(b"stz2", words(0, 4, MANY))),
    "count outside": lambda: with_extra("moov/trak", box(b"stsz", b"") + words(0, 1, MANY)),
    "sound edits": lambda: with_many_edits(1),
    "fragment": lambda: with_long_runs(MANY),
    "fragments together": lambda: with_long_runs(200_000),
    "encryption": lambda: with_extra("moov/trak", box(b"senc", words(0, MANY))),
    "keys": lambda: with_extra("moov", box(b"udta", box(b"keys", words(0, MANY)))),
}


@pytest.mark.parametrize("limits", [{}, STRICT], ids=["default", "strict"])
@pytest.mark.parametrize("claim", CLAIMS)
def test_an_mp4_cannot_claim_more_than_its_bytes_could_hold(claim, limits, tmp_path):
    (tmp_path / "a.mp4").write_bytes(CLAIMS[claim]())
    assert_refused_cheaply(tmp_path / "a.mp4", limits, errors=REFUSALS)


def test_the_frames_that_edits_repeat_count_against_max_frames(tmp_path):
    (tmp_path / "a.mp4").write_bytes(with_many_edits(0))
    assert_refused_cheaply(tmp_path / "a.mp4", STRICT)


def test_many_honest_edits_fit_a_tight_limit():
    long = corpus.encode("groups.mp4", H264)
    spans = [(first, 20) for first in range(0, 2000, 40)]
    path = corpus.encode("cuts.mp4", "-c copy", edit_list(*spans), src=f"-stream_loop 19 -i {long}")
    assert len(framepick.open(path, limits=Limits(max_frames=1500))) == 1000


@pytest.mark.parametrize("codec", ["aac", "pcm_u8"])
def test_long_sound_beside_few_frames_fits_a_tight_limit(codec):
    inputs = f"{source(3)} -f lavfi -i anullsrc=r=48000:cl=mono:d=40"
    path = corpus.encode("long_sound.mov", f"{H264} -c:a {codec}", src=inputs)
    assert len(framepick.open(path, limits=Limits(max_frames=3))) == 3


def test_honest_compressed_tables_open():
    video = framepick.open(compressed(corpus.encode("plain.mp4", H264).read_bytes()))
    assert oracle.bar_number(video[67]) == 67


def open_with_index(path, index):
    before = memory()
    with pytest.raises(framepick.LimitError, match="max_frames"):
        framepick.open(path, index=index, limits=Limits(**STRICT))
    return memory("VmHWM") - before


@pytest.mark.parametrize("frames", [100_000, 5_000_000])
def test_a_saved_index_obeys_the_limits_while_it_is_inflated(frames, tmp_path):
    """An estimate for a long time is a tiny index of very many frames."""
    data = corpus.encode("long.mkv", H264).read_bytes()
    at = data.index(b"\x44\x89\x88") + 3
    path, index = tmp_path / "long.mkv", tmp_path / "long.fpidx"
    path.write_bytes(data[:at] + struct.pack(">d", frames * 40) + data[at + 8 :])
    os.truncate(path, 8 * frames)
    assert len(framepick.open(path, seek="approximate", index=index)) == frames
    assert index.stat().st_size < frames / 50
    assert isolated(open_with_index, path, index) < 24 * MIB


def memory_for_large_words(path):
    """The most memory that opening takes, with any one word of the file's ends made large."""
    with open(path, "rb") as file:
        data = file.read()
    before, limits = memory(), Limits(max_frames=10_000, max_pixels=1 << 20)
    for at in {*range(min(len(data), 700)), *range(max(len(data) - 300, 0), len(data))}:
        for large in (b"\x07\xff\xff\xff", b"\xff\xff\xff\x07"):
            try:
                framepick.open(data[:at] + large + data[at + 4 :], limits=limits, threads=1)
            except framepick.Error:
                continue
    return memory("VmHWM") - before


@pytest.mark.parametrize("suffix", ["flv", "avi", "mkv", "mov", "asf", "nut", "rm"])
def test_no_word_of_a_header_or_an_index_commands_memory(suffix):
    args = "-flvflags add_keyframe_index" if suffix == "flv" else ""
    path = corpus.encode(f"tiny.{suffix}", args, src="-f lavfi -i color=s=16x16:d=0.12")
    assert isolated(memory_for_large_words, path) < 64 * MIB
