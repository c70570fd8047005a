"""The vLLM plugin, loaded by vLLM through its entry point and called by vLLM's own connector."""

import asyncio
import base64
import json
import os
import shlex
import threading
from concurrent.futures import Future, ThreadPoolExecutor

import manual
import numpy as np
import pytest
import vllm.plugins
from thread_count import most_new_threads
from vllm.multimodal.media import MediaConnector
from vllm.multimodal.media.base import MediaDecodedBudget
from vllm.multimodal.video import VIDEO_LOADER_REGISTRY as REGISTRY

import framepick
from corpus import oracle
from corpus.builders import H264, MJPEG, source
from corpus.patches import blank_payload

TWINS = {
    "opencv": "framepick",
    "opencv_dynamic": "framepick_dynamic",
    **{
        name: f"framepick_{name}"
        for name in (
            *("qwen2_vl", "qwen3_vl", "glm46v", "glm5next", "glmga", "molmo2"),
            *("nemotron_vl", "clef_omni", "embedding_gemma2"),
        )
    },
}


@pytest.fixture
def start_vllm(monkeypatch):
    """Loads plugins as a starting server does, into a registry that is put back afterwards."""
    for table in ("name2class", "processor2backend"):
        monkeypatch.setattr(REGISTRY, table, dict(getattr(REGISTRY, table)))

    def start(**environment):
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr(vllm.plugins, "plugins_loaded", False)
        vllm.plugins.load_general_plugins()

    return start


@pytest.fixture
def load(start_vllm):
    start_vllm()
    return lambda path, loader="framepick", **options: fetch(path, video_backend=loader, **options)


def fetch(path, processor=None, budget=None, **options):
    connector = MediaConnector({"video": options}, decoded_budget=budget)
    url = "data:video/mp4;base64," + base64.b64encode(path.read_bytes()).decode()
    return connector.fetch_video(url, video_processor=processor).media


def numbers(frames):
    return [oracle.bar_number(frame) for frame in frames]


def assert_same(ours, theirs):
    (frames, metadata), (their_frames, their_metadata) = ours, theirs
    label = their_metadata["video_backend"].replace("opencv", "framepick")
    assert metadata == {**their_metadata, "video_backend": label}
    assert (frames.dtype, frames.shape) == (np.uint8, their_frames.shape)
    assert numbers(frames) == numbers(their_frames)


def test_the_entry_point_adds_a_twin_of_every_cpu_loader_and_changes_nothing_else(start_vllm):
    loaders, bindings = dict(REGISTRY.name2class), dict(REGISTRY.processor2backend)
    assert set(loaders) == {*TWINS, "pynvvideocodec"}
    start_vllm()
    start_vllm()
    extras = {"framepick_keyframes", "framepick_uniform"}
    assert set(REGISTRY.name2class) == {*loaders, *TWINS.values(), *extras}
    assert loaders.items() <= REGISTRY.name2class.items()
    assert REGISTRY.processor2backend == bindings


@pytest.mark.parametrize("policy", TWINS)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"num_frames": 7},
        {"num_frames": -1},
        {"fps": 1.25, "max_duration": 2},
        {"fps": 40, "max_frames": 128},
        {"num_frames": 9, "frame_sample_mode": "uniform_last_frame"},
    ],
    ids=str,
)
def test_each_policy_matches_the_built_in_loader(load, corpus, policy, options):
    path = corpus("plain_h264.mp4")
    assert_same(load(path, TWINS[policy], **options), load(path, policy, **options))


@pytest.mark.parametrize(
    "name",
    [
        *("plain_h264.mkv", "plain_h264.mov", "plain_hevc.mp4", "plain_vp9.webm"),
        *("plain_mjpeg.avi", "h264_moov_first_audio.mp4", "h264_rotated.mp4", "h264_one_frame.mp4"),
    ],
)
def test_ordinary_files_match_the_built_in_loader(load, corpus, name):
    assert_same(load(corpus(name), num_frames=8), load(corpus(name), "opencv", num_frames=8))


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_a_fractional_rate_is_reported_to_the_last_bit(load, encode, suffix):
    path = encode(f"ntsc.{suffix}", H264, src=source(rate="30000/1001"))
    assert_same(load(path, "framepick_qwen3_vl"), load(path, "qwen3_vl"))


def test_pixels_equal_those_of_vllms_torchcodec_decoder(load, talk):
    frames, _ = load(talk)
    theirs, _ = load(talk, "opencv", backend="torchcodec")
    assert np.array_equal(frames, theirs)


def test_a_request_for_another_decoder_gets_it(load, talk):
    _, metadata = load(talk, "framepick_qwen3_vl", backend="torchcodec")
    assert metadata["video_backend"] == "torchcodec"
    with pytest.raises(ValueError, match="seek_mode is not supported"):
        load(talk, seek_mode="approximate")


@pytest.mark.parametrize(
    "name",
    ["h264_vfr.mp4", "h264_vfr.mkv", "h264_trim_start.mp4", "h264_trim_end.mp4", "plain_h264.ts"],
)
def test_variable_rate_trimmed_and_ts_files_are_counted_correctly(load, corpus, encode, name):
    # The `ffmpeg` command is the judge: the built-in loader even loses frames of an ordinary TS.
    uneven = "-vf \"setpts='(N+2*max(N-50,0))/25/TB'\" -fps_mode passthrough"
    path = encode(name, f"{H264} {uneven}") if name.endswith("mkv") else corpus(name)
    shown, times = oracle.rgb_frames(path, 120, 160), oracle.frame_times(path)
    frames, metadata = load(path, num_frames=8)
    assert metadata["total_num_frames"] == len(shown)
    assert metadata["frames_indices"] == np.linspace(0, len(shown) - 1, 8, dtype=int).tolist()
    assert numbers(frames) == numbers(shown[metadata["frames_indices"]])
    assert metadata["duration"] == pytest.approx(times[-1] - times[0], abs=0.15)


def test_the_keyframes_loader_takes_the_distinct_nearest_keyframes(load, corpus):
    path = corpus("plain_h264.mp4")
    for count, keyframes in [(4, [0, 40, 60, 80]), (32, [0, 20, 40, 60, 80]), (1, [0])]:
        frames, metadata = load(path, "framepick_keyframes", num_frames=count)
        assert numbers(frames) == metadata["frames_indices"] == keyframes
        assert metadata.keys() == load(path, "opencv")[1].keys()
        assert not metadata["do_sample_frames"]


@pytest.mark.filterwarnings("ignore::framepick.DamageWarning")
@pytest.mark.parametrize(
    ("lost", "dropped", "recovered"),
    [
        ([33], [0, 66, 99], [0, 34, 66, 99]),
        ([33, 34], [0, 66, 99], [0, 35, 66, 99]),
        (range(32, 45), [0, 66, 99], [0, 45, 66, 99]),
        (range(33, 66), [0, 66, 99], [0, 66, 99]),
        ([34, 65], [0, 33, 66, 99], [0, 33, 66, 99]),
    ],
    ids=str,
)
def test_frames_without_a_picture_are_dropped_or_recovered(load, encode, lost, dropped, recovered):
    path = encode("holes.mov", MJPEG, *map(blank_payload, lost))
    for recovery, expected in [(False, dropped), (True, recovered)]:
        frames, metadata = load(path, num_frames=4, frame_recovery=recovery)
        assert numbers(frames) == metadata["frames_indices"] == expected


@pytest.mark.filterwarnings("ignore::framepick.DamageWarning")
@pytest.mark.parametrize("recovery", [False, True])
def test_recovery_matches_the_built_in_loader(load, encode, recovery):
    path = encode("holes.mov", MJPEG, blank_payload(33))
    options = {"num_frames": 4, "frame_recovery": recovery}
    assert_same(load(path, **options), load(path, "opencv", **options))


def test_the_pixel_limit_holds_exactly(load, talk, monkeypatch):
    monkeypatch.setenv("VLLM_MAX_IMAGE_PIXELS", str(320 * 180 - 1))
    with pytest.raises(ValueError, match="VLLM_MAX_IMAGE_PIXELS"):
        load(talk)
    for limit in (320 * 180, 0):
        monkeypatch.setenv("VLLM_MAX_IMAGE_PIXELS", str(limit))
        assert load(talk)[0].shape == (32, 180, 320, 3)


def test_the_pixel_limit_holds_for_a_picture_that_grows(load, corpus, monkeypatch):
    monkeypatch.setenv("VLLM_MAX_IMAGE_PIXELS", str(200 * 150))
    with pytest.raises(ValueError, match="VLLM_MAX_IMAGE_PIXELS"):
        load(corpus("h264_resize.ts"))


def test_the_request_budget_is_charged_once_and_before_decoding(load, talk, opened, monkeypatch):
    eight_frames = 8 * 180 * 320 * 3
    monkeypatch.setenv("VLLM_MAX_MEDIA_REQUEST_DECODE_BYTES", str(eight_frames))
    budget = MediaDecodedBudget()
    load(talk, num_frames=8, budget=budget)
    assert budget.used == eight_frames

    with pytest.raises(ValueError, match="VLLM_MAX_MEDIA_REQUEST_DECODE_BYTES"):
        load(talk, num_frames=9, budget=MediaDecodedBudget())
    assert len(opened) == 1


@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [
        ("MAX_PIXELS", "999", "max_pixels"),
        ("MAX_FRAMES", "9", "max_frames"),
        ("TIMEOUT", "0", "time"),
    ],
)
def test_the_operators_limits_make_a_bad_request(load, talk, monkeypatch, limit, value, message):
    monkeypatch.setenv(f"FRAMEPICK_{limit}", value)
    with pytest.raises(ValueError, match=message):
        load(talk)


def test_bytes_that_are_no_video_are_a_bad_request(load, tmp_path):
    (tmp_path / "a.mp4").write_text("not a video")
    with pytest.raises(ValueError, match="Could not load the video"):
        load(tmp_path / "a.mp4")


def test_eight_requests_at_once_share_the_cores(load, talk):
    data, loader = talk.read_bytes(), REGISTRY.load("framepick")
    expected, _ = loader.load_bytes(data, num_frames=16)
    same = []

    def request(_):
        return np.array_equal(loader.load_bytes(data, num_frames=16)[0], expected)

    with ThreadPoolExecutor(8) as pool:
        everyone = threading.Barrier(8)
        list(pool.map(lambda _: everyone.wait(), range(8)))  # Starts the server's own threads.
        extra = most_new_threads(lambda: same.extend(pool.map(request, range(32))))
    assert same == [True] * 32
    assert extra <= len(os.sched_getaffinity(0))


def serve_command(number):
    """The environment and the video options of one of the manual's `vllm serve` commands."""
    lines = "".join(manual.blocks("vLLM", "sh")).replace("\\\n", "").splitlines()
    words = shlex.split([line for line in lines if "vllm serve" in line][number])
    environment = dict(word.split("=") for word in words[: words.index("vllm")])
    if "--media-io-kwargs" not in words:
        return environment, {}
    return environment, json.loads(words[words.index("--media-io-kwargs") + 1])["video"]


def test_the_manuals_variable_switches_every_model_and_keeps_its_policy(start_vllm, corpus):
    path, processors = corpus("plain_h264.mp4"), [None, *REGISTRY.processor2backend]
    before = [fetch(path, processor) for processor in processors]
    environment, options = serve_command(0)
    start_vllm(**environment)
    for processor, theirs in zip(processors, before, strict=True):
        assert_same(fetch(path, processor, **options), theirs)


def test_the_manuals_option_selects_keyframes(start_vllm, talk):
    environment, options = serve_command(1)
    start_vllm(**environment)
    _, metadata = fetch(talk, "Qwen3VLVideoProcessor", **options)
    assert metadata["frames_indices"] == [0, 90, 180, 270]


def test_framepick_as_an_option_means_what_the_variable_means(start_vllm, corpus):
    path = corpus("plain_h264.mp4")
    start_vllm()
    for processor in [None, *REGISTRY.processor2backend]:
        assert_same(fetch(path, processor, video_backend="framepick"), fetch(path, processor))
    uniform = fetch(path, "Qwen3VLVideoProcessor", video_backend="framepick_uniform")
    assert_same(uniform, fetch(path))


def test_a_clip_with_one_keyframe_gives_it_twice(load, encode):
    frames, metadata = load(encode("one_keyframe.mp4", f"{H264} -g 999"), "framepick_keyframes")
    assert numbers(frames) == metadata["frames_indices"] == [0, 0]


@pytest.fixture
def opened(monkeypatch):
    """Each video that a loader decodes, with its threads and the pictures that it took."""
    videos, frames = [], framepick.Video.frames

    def spy(video, indices, **output):
        batch = frames(video, indices, **output)
        if len(indices):
            videos.append((video.threads, batch.stats.pictures_decoded))
        return batch

    monkeypatch.setattr(framepick.Video, "frames", spy)
    return videos


@pytest.mark.parametrize("loader", ["framepick_qwen3_vl", "framepick_uniform"])
def test_slack_takes_cheaper_frames_and_names_them(load, corpus, opened, monkeypatch, loader):
    path = corpus("plain_h264.mp4")
    _, exact = load(path, loader, num_frames=8)
    frames, moved = load(path, loader, num_frames=8, slack=0.25)
    assert numbers(frames) == moved["frames_indices"] == sorted(set(moved["frames_indices"]))
    assert 0 < np.abs(np.subtract(moved["frames_indices"], exact["frames_indices"])).max() <= 6
    assert opened[1][1] < opened[0][1]
    monkeypatch.setenv("FRAMEPICK_SLACK", "0.25")
    assert load(path, loader, num_frames=8)[1] == moved
    assert load(path, loader, num_frames=8, slack=0)[1] == exact


@pytest.mark.parametrize("loader", ["framepick", "framepick_molmo2"])
def test_threads_are_capped(load, corpus, opened, monkeypatch, loader):
    load(corpus("plain_h264.mp4"), loader, threads=1)
    monkeypatch.setenv("FRAMEPICK_THREADS", "1")
    load(corpus("plain_h264.mp4"), loader)
    assert [threads for threads, _ in opened] == [1, 1]
    with pytest.raises(ValueError, match="threads cannot be 'all'"):
        load(corpus("plain_h264.mp4"), loader, threads="all")


def test_hdr_becomes_sdr_as_with_the_default_decoder(load, hlg, monkeypatch):
    with framepick.open(hlg) as video:
        mapped, signal = (video.frames([0], tone_map=choice).data for choice in (True, False))
    assert np.array_equal(load(hlg, num_frames=1)[0], mapped)
    assert np.array_equal(load(hlg, num_frames=1, tone_map=False)[0], signal)
    theirs = load(hlg, "opencv", num_frames=1)[0].astype(int)
    assert np.abs(theirs - mapped).mean() < 4 < 12 < np.abs(theirs - signal).mean()
    monkeypatch.setenv("FRAMEPICK_TONE_MAP", "0")
    assert np.array_equal(load(hlg, num_frames=1)[0], signal)


def test_a_hang_up_stops_any_loader(start_vllm, talk, monkeypatch):
    start_vllm(VLLM_VIDEO_LOADER_BACKEND="framepick")
    began, ended, frames = threading.Event(), Future(), framepick.Video.frames

    def slow(video, indices, cancel=None, **output):
        if len(indices):
            began.set()
            ended.set_result(cancel.wait(60))
        return frames(video, indices, cancel=cancel, **output)

    async def hang_up():
        url = "data:video/mp4;base64," + base64.b64encode(talk.read_bytes()).decode()
        request = asyncio.create_task(MediaConnector().fetch_video_async(url))
        await asyncio.to_thread(began.wait, 60)
        request.cancel()

    monkeypatch.setattr(framepick.Video, "frames", slow)
    asyncio.run(hang_up())
    assert ended.result(60)


def test_it_says_once_that_it_is_on_and_why_it_is_not(start_vllm, talk, logged):
    start_vllm(VLLM_VIDEO_LOADER_BACKEND="framepick")
    for options in [{}, {"video_backend": "opencv"}, {"backend": "torchcodec"}] * 2:
        fetch(talk, num_frames=2, **options)
    for phrase in ("is reading videos for vLLM", "the loader VideoBackend", "asks for torchcodec"):
        assert sum(phrase in message for message in logged) == 1
