"""What opening finds out, and how it fails."""

import os
import shutil

import numpy as np
import pytest

import corpus
import framepick
from corpus import oracle

from .checks import SOUND

ORIENTED = {
    "h264_rotated.mp4": (160, 120),
    "hevc_portrait.mov": (160, 120),
    "h264_transposed.mp4": (160, 120),
    "h264_upside_down.mp4": (120, 160),
    "h264_mirrored.mp4": (120, 160),
    "h264_flipped.mp4": (120, 160),
}


@pytest.mark.parametrize("name", [name for name in SOUND if name not in ORIENTED])
def test_metadata_agrees_with_ffprobe(name):
    path = corpus.path(name)
    stream, facts = oracle.stream_info(path), framepick.open(path).metadata
    assert (facts.codec, facts.stream) == (stream["codec_name"], stream["index"])
    # FFmpeg's own decoders leave WebM's transparency out.
    assert facts.pixel_format == ("yuva420p" if name.endswith("_alpha.webm") else stream["pix_fmt"])
    # Where the size changes, ffprobe may report either; the first picture's counts.
    size = (160, 120) if "resize" in name else (stream["width"], stream["height"])
    assert (facts.width, facts.height) == size


@pytest.mark.parametrize(("name", "shape"), ORIENTED.items())
def test_frames_are_turned_and_mirrored_as_ffmpeg_shows_them(name, shape):
    path = corpus.path(name)
    video = framepick.open(path)
    assert (video.metadata.height, video.metadata.width) == shape
    assert video.metadata.mirrored == any(w in name for w in ("mirrored", "flipped", "transposed"))
    assert abs(video[37].astype(int) - oracle.rgb_frames(path, *shape)[37]).mean() < 3
    assert video.planes(37)[0].shape == (120, 160)


@pytest.mark.parametrize("name", [name for name in SOUND if "resize" in name])
def test_frames_keep_the_first_size_when_pictures_grow(name):
    video = framepick.open(corpus.path(name))
    batch = video.frames([0, -1])
    assert batch.data.shape == (2, 120, 160, 3)
    assert [oracle.bar_number(frame) for frame in batch.data] == [0, 99]
    assert video.planes(-1)[0].shape == (180, 240)


def test_colour_depth_and_aspect_are_reported():
    hdr = framepick.open(corpus.path("hevc_10bit_pq.mov")).metadata
    assert (hdr.bit_depth, hdr.color_transfer, hdr.color_primaries) == (10, "smpte2084", "bt2020")
    full = framepick.open(corpus.path("h264_full_range_709.mp4")).metadata
    assert (full.color_range, full.color_space) == ("pc", "bt709")
    assert framepick.open(corpus.path("h264_anamorphic.mp4")).metadata.pixel_aspect == (2, 1)
    assert framepick.open(corpus.path("h264_rotated.mp4")).metadata.rotation == 90


def test_the_headers_claims_are_kept_apart_from_the_truth():
    facts = framepick.open(corpus.path("h264_trim_end.mp4")).metadata
    assert (facts.num_frames, facts.header_num_frames) == (70, 100)
    facts = framepick.open(corpus.path("vp8_live.webm")).metadata
    assert (facts.num_frames, facts.header_num_frames) == (100, None)


@pytest.mark.parametrize("name", ["h264_moov_last.mp4", "mpeg4_false_keys.mp4", "h264_no_stss.mp4"])
def test_keyframes_are_where_decoding_can_really_start(name):
    assert framepick.open(corpus.path(name)).keyframes.tolist() == [0, 20, 40, 60, 80]


def test_a_stream_can_be_chosen():
    path = corpus.path("h264_two_videos.mkv")
    second = framepick.open(path, stream=1)
    assert (len(second), second.metadata.width, oracle.bar_number(second[30])) == (50, 80, 130)
    assert len(framepick.open(path)) == 100


@pytest.mark.parametrize("stream", [0, 7])
def test_a_stream_that_is_audio_or_absent_is_refused(stream):
    with pytest.raises((ValueError, framepick.FormatError), match=f"stream.* {stream}"):
        framepick.open(corpus.path("h264_moov_first_audio.mp4"), stream=stream)


@pytest.mark.parametrize("name", ["plain_h264.mp4", "plain_h264.ts", "plain_h264.h264"])
@pytest.mark.parametrize(
    "alias",
    [
        *("wrong.avi", "wrong.jpg", "wrong.m3u8", "no extension", "día 1: café.mp4"),
        *("frame%d.png", "concat:a|b", "-", os.fsdecode(b"\xff\xfe.mp4")),
    ],
    ids=ascii,
)
def test_content_decides_the_format_whatever_the_name(name, alias, tmp_path):
    shutil.copyfile(corpus.path(name), tmp_path / alias)
    assert oracle.bar_number(framepick.open(tmp_path / alias)[67]) == 67


def test_a_missing_file_and_a_folder_raise_as_in_python(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent\.mp4"):
        framepick.open(tmp_path / "absent.mp4")
    with pytest.raises(IsADirectoryError):
        framepick.open(tmp_path)


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"Dear reader,\nthis is no video.\n" * 99,
        bytes(9999),
        np.random.default_rng(0).bytes(9999),
    ],
    ids=["empty", "text", "zeros", "noise"],
)
@pytest.mark.parametrize("name", ["notes.mp4", "notes.txt"])
def test_what_is_not_a_video_is_a_format_error(content, name, tmp_path, capfd):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(framepick.FormatError, match=name):
        framepick.open(tmp_path / name)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    "args", ["", "-f lavfi -i color=d=0.04 -c:v mjpeg -disposition:v attached_pic"]
)
def test_sound_alone_or_with_cover_art_has_no_video_stream(args):
    with pytest.raises(framepick.FormatError, match="video stream"):
        framepick.open(corpus.encode("song.m4a", args, src="-f lavfi -i sine=d=1"))


def test_an_mp4_cut_before_its_index_is_a_format_error():
    with pytest.raises(framepick.FormatError):
        framepick.open(corpus.path("h264_moov_last.mp4").read_bytes()[:20_000])


def test_an_unknown_codec_is_a_format_error():
    data = corpus.path("plain_vp9.webm").read_bytes().replace(b"V_VP9", b"V_XYZ")
    with pytest.raises(framepick.FormatError, match=r"codec|decoder"):
        framepick.open(data)
