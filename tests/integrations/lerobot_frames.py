"""LeRobot's `decode_video_frames`, after `register()` against before: `make test-lerobot`."""

import sys
import types

import fsspec
import manual
import pytest
import torch
from lerobot.datasets import video_utils

import framepick
from corpus.builders import source
from framepick._drop_in import replace_everywhere

theirs = video_utils.decode_video_frames
EPISODE = "-c:v libsvtav1 -preset 12 -g 2 -crf 30"
TIMES = [frame / 30 + (-1) ** frame * 9e-5 for frame in (31, 0, 59, 31, 8)]


@pytest.fixture
def register():
    """Runs the manual's lines, and gives the function that LeRobot then calls."""

    def run():
        exec(manual.blocks("LeRobot")[0], {})
        assert video_utils.decode_video_frames is not theirs
        return video_utils.decode_video_frames

    yield run
    replace_everywhere("decode_video_frames", video_utils.decode_video_frames, theirs)


@pytest.fixture
def episode(encode):
    return encode("episode.mp4", EPISODE, src=source(60, rate="30"))


def assert_same(got, expected):
    torch.testing.assert_close(got, expected, rtol=0, atol=0)


@pytest.mark.parametrize("as_bytes", [False, True])
@pytest.mark.parametrize("pixel_format", ["yuv420p", "yuv420p10le"])
def test_frames_equal_lerobots(register, encode, pixel_format, as_bytes):
    path = encode("episode.mp4", f"{EPISODE} -pix_fmt {pixel_format}", src=source(60, rate="30"))
    request = (path, TIMES, 1e-4, "torchcodec", as_bytes)
    assert_same(register()(*request), theirs(*request))


def test_times_are_the_containers(register, encode, episode):
    late = encode("late.mp4", f"{EPISODE} -output_ts_offset 2", src=source(60, rate="30"))
    frames = register()(late, [2 + time for time in TIMES], 1e-4)
    assert_same(frames, theirs(episode, TIMES, 1e-4, "torchcodec"))


@pytest.mark.parametrize(("pixel_format", "by_us"), [("gray12le", True), ("gray10le", False)])
def test_depth_equals_lerobots(register, encode, monkeypatch, pixel_format, by_us):
    ramp = "-f lavfi -i \"nullsrc=64x64:r=30:d=1,format=gray12le,geq='mod(X+64*Y+N,4096)'\""
    args = f"-c:v libx265 -x265-params lossless=1:log-level=none -pix_fmt {pixel_format}"
    request = (encode("depth.mp4", args, src=ramp), [7 / 30, 0.0], 1e-4)
    expected = theirs(*request, is_depth=True)
    if by_us:
        monkeypatch.delattr(video_utils, "decode_video_frames_pyav")
    assert_same(register()(*request, is_depth=True), expected)


@pytest.mark.parametrize("time", [1.0002, 0.9998, 2.5, -0.1])
def test_a_time_beyond_the_tolerance_gets_lerobots_error(register, episode, time):
    with pytest.raises(video_utils.FrameTimestampError):
        register()(episode, [time], 1e-4)


def test_an_unknown_backend_gets_lerobots_error(register, episode):
    with pytest.raises(ValueError, match="Unsupported video backend"):
        register()(episode, [0.0], 1e-4, "nvdec")


def test_hdr_keeps_its_signal(register, encode):
    tags = "-color_trc arib-std-b67 -color_primaries bt2020 -colorspace bt2020nc"
    path = encode("hlg.mp4", f"{EPISODE} -pix_fmt yuv420p10le {tags}", src=source(2, rate="30"))
    request = (path, [0.0], 1e-4, "torchcodec", True)
    assert_same(register()(*request), theirs(*request))


def test_only_the_backend_that_uses_fsspec_takes_its_urls(register, episode):
    fsspec.filesystem("memory").pipe("episode.mp4", episode.read_bytes())
    request = ("memory://episode.mp4", TIMES, 1e-4)
    decode = register()
    assert_same(decode(*request, "torchcodec"), theirs(*request, "torchcodec"))
    for reader in (decode, theirs):
        with pytest.raises((OSError, LookupError, ValueError), match=r"(?i)protocol|memory://"):
            reader(*request, "pyav")


def test_a_module_that_imported_the_function_is_switched_too(register, monkeypatch):
    reader = types.ModuleType("reader")
    reader.decode_video_frames = theirs
    monkeypatch.setitem(sys.modules, "reader", reader)
    assert register() is reader.decode_video_frames


def test_a_file_is_opened_once_and_a_sample_decodes_only_its_group(register, episode, monkeypatch):
    reads, frames = [], framepick.Video.frames

    def spy(video, *args, **kwargs):
        result = frames(video, *args, **kwargs)
        reads.append((video, result.stats.pictures_decoded))
        return result

    monkeypatch.setattr(framepick.Video, "frames", spy)
    decode = register()
    for frame in (40, 11, 20):
        decode(episode, [frame / 30], 1e-4)
    assert reads == [(reads[0][0], pictures) for pictures in (1, 2, 1)]


def test_forked_workers_read_the_files_that_their_parent_opened(register, episode):
    decode = register()
    expected = decode(episode, TIMES, 1e-4)
    loader = torch.utils.data.DataLoader(
        TIMES, num_workers=1, collate_fn=lambda times: decode(episode, times, 1e-4), timeout=60
    )
    assert_same(torch.cat(list(loader)), expected)


def test_the_operators_limits_hold(register, episode, monkeypatch):
    monkeypatch.setenv("FRAMEPICK_MAX_FRAMES", "59")
    with pytest.raises(framepick.LimitError, match="max_frames"):
        register()(episode, [0.0], 1e-4)
