"""The SGLang plugin, loaded by SGLang through its entry point and called by SGLang's own code."""

import shlex

import manual
import numpy as np
import pytest
import sglang.srt.plugins
import torch
from sglang.srt.multimodal import media_budget, media_io, qwen_vl_media_processing
from sglang.srt.plugins.hook_registry import HookRegistry
from sglang.srt.utils import video_decoder
from sglang.srt.utils.video_decoder import VideoDecoderWrapper

from corpus import oracle


@pytest.fixture
def start_sglang(monkeypatch):
    """Loads plugins as a starting server does, with the variable of the manual's command."""
    hooked = {
        VideoDecoderWrapper: ("__init__", "get_frames_at", "get_frames_as_tensor"),
        qwen_vl_media_processing: (
            *("_decode_frames", "preprocess_video_sync", "preprocess_qwen3_vl_video_sync"),
        ),
    }
    for owner, names in hooked.items():
        for name in names:
            monkeypatch.setattr(owner, name, getattr(owner, name))
    [command] = manual.blocks("SGLang", "sh")
    variable, chosen = shlex.split(command)[0].split("=")

    def start(backend=chosen):
        monkeypatch.setenv(variable, backend)
        monkeypatch.setattr(sglang.srt.plugins, "_plugins_loaded", False)
        sglang.srt.plugins.load_plugins()

    yield start
    HookRegistry.reset()


def is_ours(wrapper):
    return type(wrapper._decoder).__module__.startswith("framepick.")


def test_without_the_variable_nothing_changes(start_sglang, talk):
    start_sglang("")
    assert not is_ours(media_io.load_video(str(talk), use_gpu=False))


@pytest.mark.parametrize("found", ["torchcodec", "decord"])
@pytest.mark.parametrize("name", ["plain_h264.mp4", "plain_vp9.webm", "h264_rotated.mp4"])
def test_the_wrapper_answers_as_on_torchcodec(start_sglang, monkeypatch, corpus, name, found):
    def answers(video):
        facts = (len(video), video.avg_fps, video.frame_shape, video.decodes_on_cuda)
        frames = (video[7], video.get_frames_at([50, 3]), video.get_frames_as_tensor([0, 9, 99]))
        return [*facts, video.source_bytes, *map(type, frames)], frames

    path = corpus(name)
    their_facts, their_frames = answers(media_io.load_video(str(path), use_gpu=False))
    monkeypatch.setattr(video_decoder, "_BACKEND", found)
    monkeypatch.delattr(video_decoder, "VideoDecoder")
    start_sglang()
    for source in (str(path), f"file://{path}", path.read_bytes()):
        with media_io.load_video(source) as video:
            assert is_ours(video) and is_ours(video.on_cpu())
            facts, frames = answers(video)
        assert facts == their_facts
        assert all(map(np.array_equal, frames, their_frames))


def test_qwens_preprocessing_gives_the_same(start_sglang, talk):
    def preprocess():
        video = media_io.load_video(str(talk), use_gpu=False)
        return qwen_vl_media_processing.preprocess_qwen3_vl_video_sync(video, 32, {"nframes": 4})

    their_frames, their_metadata = preprocess()
    start_sglang()
    frames, metadata = preprocess()
    assert torch.equal(frames, their_frames) and metadata == their_metadata


def test_a_url_is_fetched_by_sglang(start_sglang, monkeypatch, talk):
    start_sglang()
    monkeypatch.setattr(media_io, "get_video_bytes", lambda url: talk.read_bytes())
    assert len(VideoDecoderWrapper("https://example.invalid/talk.mp4")) == 360


def test_limits_and_bad_files_are_refused_as_sglang_refuses(start_sglang, monkeypatch, talk):
    start_sglang()
    with pytest.raises(ValueError, match="Could not decode video"):
        media_io.load_video(b"not a video")
    monkeypatch.setattr(media_budget, "MAX_DECODED_BYTES", 320 * 180 * 3)
    with pytest.raises(media_budget.MediaBudgetExceeded):
        media_io.load_video(str(talk)).get_frames_as_tensor([0, 1])
    monkeypatch.setenv("FRAMEPICK_MAX_FRAMES", "359")
    with pytest.raises(ValueError, match="max_frames"):
        media_io.load_video(str(talk))


@pytest.mark.parametrize("name", ["preprocess_qwen3_vl_video_sync", "preprocess_video_sync"])
def test_slack_moves_qwens_frames_and_the_metadata_names_them(
    start_sglang, monkeypatch, corpus, name, logged
):
    def preprocess():
        video = media_io.load_video(str(corpus("plain_h264.mp4")), use_gpu=False)
        size = {"resized_height": 120, "resized_width": 160, "nframes": 6}
        return getattr(qwen_vl_media_processing, name)(video, 40, size)

    _, exact = preprocess()
    monkeypatch.setenv("FRAMEPICK_SLACK", "0.25")
    start_sglang()
    frames, moved = preprocess()
    assert type(moved["frames_indices"]) is type(exact["frames_indices"])
    assert 0 < np.abs(np.subtract(moved["frames_indices"], exact["frames_indices"])).max() <= 6
    numbers = [oracle.bar_number(frame.numpy()) for frame in frames.movedim(1, -1)]
    assert numbers == list(moved["frames_indices"])
    assert not [message for message in logged if "leaves this" in message]


def test_slack_that_cannot_be_applied_is_logged(start_sglang, monkeypatch, corpus, logged):
    monkeypatch.setenv("FRAMEPICK_SLACK", "0.25")
    start_sglang()
    frames = media_io.load_video(str(corpus("plain_h264.mp4"))).get_frames_at([23, 43])
    assert list(map(oracle.bar_number, frames)) == [23, 43]
    assert [message for message in logged if "SGLang" in message] == [
        "framepick is reading videos for SGLang.",
        "framepick leaves this to SGLang: FRAMEPICK_SLACK moves only the frames of Qwen models.",
    ]


def test_hdr_keeps_its_signal_unless_the_operator_says_otherwise(start_sglang, monkeypatch, hlg):
    theirs = media_io.load_video(str(hlg), use_gpu=False)[0]
    start_sglang()
    assert np.array_equal(media_io.load_video(str(hlg))[0], theirs)
    monkeypatch.setenv("FRAMEPICK_TONE_MAP", "1")
    assert not np.array_equal(media_io.load_video(str(hlg))[0], theirs)
