"""The transformers backend against its TorchCodec backend."""

import io

import pytest
import torch
import transformers
from transformers.video_processing_utils import BaseVideoProcessor
from transformers.video_utils import VIDEO_DECODERS, load_video

import framepick.transformers
from corpus.builders import H264, source

VIDEOS = [
    *("plain_h264.mp4", "plain_hevc.mkv", "plain_vp9.webm", "plain_av1.mp4"),
    *("h264_rotated.mp4", "h264_late_start.mp4"),
]


@pytest.fixture
def register(monkeypatch):
    for name in ("fetch_videos", "preprocess"):
        monkeypatch.setattr(BaseVideoProcessor, name, getattr(BaseVideoProcessor, name))
    yield framepick.transformers.register
    VIDEO_DECODERS.pop("framepick")


def assert_same_metadata(ours, theirs):
    ours, theirs = dict(ours), dict(theirs)
    assert (ours.pop("video_backend"), theirs.pop("video_backend")) == ("framepick", "torchcodec")
    assert list(ours.pop("frames_indices")) == list(theirs.pop("frames_indices"))
    assert ours == theirs


def assert_loads_alike(path, **sampling):
    frames, metadata = load_video(str(path), backend="framepick", **sampling)
    their_frames, their_metadata = load_video(str(path), backend="torchcodec", **sampling)
    assert frames.dtype == torch.uint8
    assert frames.is_contiguous()
    assert torch.equal(frames, their_frames)
    assert_same_metadata(metadata, their_metadata)


@pytest.mark.parametrize("name", VIDEOS)
@pytest.mark.parametrize("sampling", [{"num_frames": 8}, {"fps": 2}, {}], ids=str)
def test_load_video_matches_torchcodec(register, corpus, name, sampling):
    register()
    assert_loads_alike(corpus(name), **sampling)


def test_a_variable_rate_differs_only_in_how_long_the_last_frame_lasts(register, corpus):
    register()
    (frames, ours), (their_frames, theirs) = (
        load_video(str(corpus("h264_vfr.mp4")), num_frames=8, backend=backend)
        for backend in ("framepick", "torchcodec")
    )
    assert torch.equal(frames, their_frames)
    assert ours.total_num_frames == theirs.total_num_frames
    # TorchCodec ends this video at the moment when its last frame, one of 40 ms, begins.
    assert 0 <= ours.duration - theirs.duration <= 0.04 + 1e-9
    assert ours.fps == pytest.approx(ours.total_num_frames / ours.duration)


def test_a_fractional_rate_and_a_callers_sampler_match_torchcodec(register, encode):
    def sampler(metadata, last):
        return [int(metadata.fps), 3, 3, last]

    register()
    path = encode("ntsc.mp4", H264, src=source(rate="30000/1001"))
    assert_loads_alike(path, sample_indices_fn=sampler, last=99)


def test_a_download_is_read_from_memory(register, talk):
    register()
    ours, theirs = (
        VIDEO_DECODERS[backend](io.BytesIO(talk.read_bytes()), lambda metadata: [5, 200])
        for backend in ("framepick", "torchcodec")
    )
    assert torch.equal(ours[0], theirs[0])
    assert_same_metadata(ours[1], theirs[1])


@pytest.mark.parametrize(
    ("model", "options"),
    [("Qwen3VL", {}), ("Qwen2VL", {"do_sample_frames": True, "fps": 1}), ("Glm4v", {})],
)
def test_processors_decode_with_framepick_and_give_the_same(register, talk, corpus, model, options):
    processor = getattr(transformers, f"{model}VideoProcessor")()
    videos = [str(talk), str(corpus("plain_h264.mp4"))]
    theirs = processor(videos, return_metadata=True, **options)
    register()
    ours = processor(videos, return_metadata=True, **options)
    assert torch.equal(ours["pixel_values_videos"], theirs["pixel_values_videos"])
    for pair in zip(ours["video_metadata"], theirs["video_metadata"], strict=True):
        assert_same_metadata(*pair)


def test_a_gpu_is_refused_clearly(register, talk):
    register()
    with pytest.raises(Exception, match=r"(?i)cuda"):
        load_video(str(talk), backend="framepick", device="cuda")
