"""MPEG-4 part 2, for which FFmpeg imitates the bugs of the encoder that a stream names."""

import re

import numpy as np
import pytest

import corpus
import framepick
from corpus import oracle
from corpus.builders import MPEG4
from corpus.cache import cached
from corpus.patches import name_encoder

from .checks import assert_same_frames, skip_unless_comparable

FRAMES = 30
# Noise that pans across an odd size, so that vectors are fractional and point out of the picture.
PANNING = (
    f"-f lavfi -i testsrc2=320x240:d={FRAMES / 25},noise=alls=60,"
    "crop=250:184:3*n/2:40-n,scale=170:122,eq=contrast=2"
)
TOOLS = {
    "progressive": f"{MPEG4} -g 10 -bf 2 -flags +qpel+mv4",
    "interlaced": f"{MPEG4} -g 10 -flags +ildct+ilme",
}
ENCODERS = [
    *("DivX400b100", "DivX500Build413", "DivX501b20020416", "DivX502b1000", "DivX503b1393"),
    *("DivX503b1814", "XviD0001", "XviD0002", "XviD0012", "XviD0013", "XviD0032", "XviD0033"),
    *("ffmpeg", "FFmpeg0.4.6b4652", "FFmpeg0.4.6b4653", "FFmpeg0.4.6b4655", "FFmpeg0.4.8b4670"),
    *("FFmpeg v0.4.6 / libavcodec build: 4652", "FFmpeg0.4.9b4713", "Lavc52.20.0", "camera"),
    *("Lavc55.66.100", "Lavc55.66.101", "Lavc56.1.0", "Lavc57.64.101", "Lavc57.66.103"),
]


def made_by(encoder, tag=None, tools="progressive"):
    """A raw stream or, with a tag, an AVI."""
    raw = corpus.encode("named.m4v", f"{TOOLS[tools]} -f m4v", name_encoder(encoder), src=PANNING)
    return corpus.encode("named.avi", f"-c copy -tag:v {tag}", src=f"-i '{raw}'") if tag else raw


def hashes(video):
    return [oracle.hash_planes(video.planes(frame)) for frame in range(len(video))]


@pytest.mark.parametrize(
    ("encoder", "tag"),
    [(encoder, None) for encoder in ENCODERS]
    + [("camera", tag) for tag in ("XVID", "xvid", "XVIX", "RMP4", "DIVX")]
    + [("XviD0050", "XVID")],
)
@pytest.mark.parametrize("tools", TOOLS)
def test_a_fast_read_imitates_the_same_bugs_as_ffmpeg(encoder, tag, tools):
    path = made_by(encoder, tag, tools)
    video = framepick.open(path, threads=2)
    serial = video.serial(slice(None))
    for wanted in (slice(None), [2, 16, 28]):
        batch = video.frames(wanted)
        assert batch.stats.fallbacks == []
        assert_same_frames(batch, serial, wanted)
    skip_unless_comparable(path)
    assert hashes(video) == oracle.plane_hashes(path)


@pytest.mark.parametrize(
    ("tools", "names"),
    [
        ("progressive", "camera DivX400b100 DivX502b1000 DivX503b1393 XviD0001 XviD0012 ffmpeg"),
        ("interlaced", "camera DivX503b1814 Lavc57.66.103"),
    ],
)
def test_the_workarounds_show_in_these_pictures(tools, names):
    videos = [framepick.open(made_by(name, tools=tools)) for name in names.split()]
    assert len({tuple(hashes(video)) for video in videos}) == len(videos)


@pytest.mark.parametrize("second", ["DivX503b1393", "XviD0012", "ffmpeg"])
@pytest.mark.parametrize("threads", [1, 4])
def test_a_part_from_an_old_encoder_gets_its_workarounds_after_a_recent_one(second, threads):
    parts = [made_by(name) for name in ("Lavc59.37.100", second)]
    video = framepick.open(b"".join(part.read_bytes() for part in parts), threads=threads)
    alone = np.concatenate([framepick.open(part)[:] for part in parts])
    assert np.array_equal(video.serial(slice(None)).data, alone)
    assert np.array_equal(video[:], alone)
    assert np.array_equal(video[[FRAMES - 1, FRAMES + 4]], alone[[FRAMES - 1, FRAMES + 4]])


def test_pictures_with_wrong_padding_are_intact():
    """Some old phones put two bytes of junk after each picture."""
    whole = corpus.encode("padded.m4v", f"{MPEG4} -f m4v", name_encoder("camera"))
    data = re.sub(rb"(?s)(\0\0\x01\xb6.*?)(?=\0\0\x01|\Z)", rb"\1\125\125", whole.read_bytes())
    video = framepick.open(cached("junk.m4v", lambda out: out.write_bytes(data)))
    batch = video.frames([5, 39, 70])
    assert not batch.damaged.any()
    assert np.array_equal(batch.data, framepick.open(whole)[[5, 39, 70]])
