"""The qwen-vl-utils reader against its TorchCodec reader."""

import numpy as np
import pytest
import torch
from qwen_vl_utils import fetch_video, process_vision_info, vision_process
from torch.nn.functional import interpolate

import framepick
import framepick.qwen_vl_utils
from framepick._deferred import Clip


@pytest.fixture
def register(monkeypatch):
    monkeypatch.setattr(vision_process, "FORCE_QWENVL_VIDEO_READER", None)
    yield framepick.qwen_vl_utils.register
    vision_process.VIDEO_READER_BACKENDS.pop("framepick")
    vision_process.get_video_reader_backend.cache_clear()


def assert_same(ours, theirs):
    assert theirs[1]["video_backend"] == "torchcodec"
    assert ours[0].dtype == theirs[0].dtype
    assert torch.equal(ours[0], theirs[0])
    assert ours[1:] == ({**theirs[1], "video_backend": "framepick"}, *theirs[2:])


@pytest.mark.parametrize(
    "name", ["plain_h264.mp4", "plain_vp9.webm", "h264_late_start.mp4", "h264_rotated.mp4"]
)
@pytest.mark.parametrize(
    "options",
    [{}, {"nframes": 11}, {"fps": 9, "max_frames": 14}, {"video_start": 0.7, "video_end": 3.1}],
    ids=str,
)
def test_the_reader_matches_torchcodec(register, corpus, name, options):
    register()
    element, readers = {"video": str(corpus(name)), **options}, vision_process.VIDEO_READER_BACKENDS
    assert_same(readers["framepick"](element), readers["torchcodec"](element))


@pytest.mark.parametrize("scheme", ["", "file://"])
def test_registering_switches_a_library_that_has_chosen_already(register, talk, scheme):
    messages = [{"role": "user", "content": [{"type": "video", "video": f"{scheme}{talk}"}]}]
    _, [theirs] = process_vision_info(messages, return_video_metadata=True)
    register()
    _, [ours] = process_vision_info(messages, return_video_metadata=True)
    assert_same(ours, theirs)


def test_an_impossible_request_gets_the_librarys_own_error(register, talk):
    register()
    with pytest.raises(ValueError, match="nframes should in interval"):
        vision_process.VIDEO_READER_BACKENDS["framepick"]({"video": str(talk), "nframes": 1000})


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"max_pixels": 90 * 160, "min_pixels": 0},
        {"resized_height": 100, "resized_width": 420},
        {"total_pixels": 1e5, "min_pixels": 4e3, "video_start": 2},
    ],
    ids=str,
)
def test_frames_are_resized_one_by_one_to_the_same(register, talk, monkeypatch, options):
    element = {"video": str(talk), "nframes": 6, **options}
    (frames, metadata), rate = fetch_video(element, 16, True, True)
    register()
    monkeypatch.setattr(Clip, "read", None)  # No batch of full-size frames is read.
    ours, our_rate = fetch_video(element, 16, True, True)
    assert_same((*ours, our_rate), (frames, metadata, rate))
    assert ours[0].stride() == frames.stride()
    assert torch.equal(fetch_video(element, image_patch_size=16), frames)


def test_a_video_that_has_the_right_size_already(register, corpus):
    element = {"video": str(corpus("plain_h264.mp4")), "min_pixels": 120 * 160}
    theirs = fetch_video(element, image_patch_size=10)
    register()
    assert theirs.shape[2:] == (120, 160)
    assert torch.equal(fetch_video(element, image_patch_size=10), theirs)


@pytest.mark.parametrize("limit", ["max_frames", "max_output_bytes"])
def test_a_limit_is_not_evaded_by_the_librarys_other_decoder(register, talk, monkeypatch, limit):
    register()
    monkeypatch.setenv(f"FRAMEPICK_{limit.upper()}", "100")
    with pytest.raises(framepick.Error, match=limit):
        fetch_video({"video": str(talk)})


@pytest.mark.parametrize(
    "options", [{}, {"max_pixels": 90 * 160, "min_pixels": 0}, {"video_start": 2}], ids=str
)
def test_the_fused_way_resizes_as_torch_resizes_bytes(register, talk, monkeypatch, options, logged):
    element = {"video": str(talk), "nframes": 6, **options}
    (frames, metadata), rate = fetch_video(element, 16, True, True)
    full_size = vision_process.VIDEO_READER_BACKENDS["torchcodec"](element)[0]
    expected = interpolate(full_size, frames.shape[2:], mode="bicubic", antialias=True).float()
    register(fused=True)
    monkeypatch.setattr(Clip, "each", None)
    ours, our_rate = fetch_video(element, 16, True, True)
    assert_same((*ours, our_rate), (expected, metadata, rate))
    assert ours[0].stride() == frames.stride()
    assert (ours[0] - frames).abs().mean() < 0.25
    assert not [message for message in logged if "leaves this" in message]


def test_slack_moves_frames_and_the_metadata_names_them(register, corpus, monkeypatch):
    register()
    element = {"video": str(corpus("plain_h264.mp4")), "min_pixels": 120 * 160}
    _, exact = fetch_video(element, 10, return_video_metadata=True)
    monkeypatch.setenv("FRAMEPICK_SLACK", "0.25")
    frames, moved = fetch_video(element, 10, return_video_metadata=True)
    assert 0 < np.abs(np.subtract(moved["frames_indices"], exact["frames_indices"])).max() <= 6
    with framepick.open(element["video"]) as video:
        assert np.array_equal(frames.movedim(1, -1), video[moved["frames_indices"]])


def test_hdr_keeps_its_signal_unless_the_operator_says_otherwise(register, hlg, monkeypatch):
    element = {"video": str(hlg)}
    theirs = fetch_video(element)
    register()
    assert torch.equal(fetch_video(element), theirs)
    monkeypatch.setenv("FRAMEPICK_TONE_MAP", "1")
    assert not torch.equal(fetch_video(element), theirs)


def test_a_failure_is_logged_before_the_library_takes_over(register, monkeypatch, logged):
    register()
    fallback = (torch.zeros(2, 3, 56, 56), {}, 1.0)
    monkeypatch.setitem(vision_process.VIDEO_READER_BACKENDS, "torchvision", lambda _: fallback)
    monkeypatch.setattr(framepick.Video, "__init__", None)  # The URL is refused before that.
    for _ in range(2):
        assert not fetch_video({"video": "store://bucket/private.mp4"}).any()
    assert [message for message in logged if "qwen-vl-utils" in message] == [
        "framepick is reading videos for qwen-vl-utils.",
        "framepick leaves this to qwen-vl-utils: check_source raised OSError.",
    ]
