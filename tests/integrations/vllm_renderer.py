"""vLLM's whole input processing in this process, against its default loader. `make test-vllm`."""

import asyncio
import base64
import io
import os
import threading
import weakref
from functools import cache
from unittest.mock import patch

import pytest
import torch
import vllm.plugins
from bench.vllm_server.server import MODELS, messages, unseen
from PIL import Image
from vllm.engine.arg_utils import EngineArgs
from vllm.exceptions import VLLMValidationError
from vllm.multimodal.utils import fetch_video
from vllm.renderers import ChatParams, renderer_from_config

import framepick
from corpus.builders import H264, HEVC, MJPEG, source
from corpus.patches import blank_payload
from framepick._vllm import patches, renderer

POLICIES = {"qwen3": "qwen3_vl", "qwen25": "qwen2_vl", "qwen2": "qwen2_vl"}
SMALL = {"size": {"shortest_edge": 4096, "longest_edge": 1 << 17}}


@pytest.fixture(scope="module", autouse=True)
def variable():
    with patch.dict(os.environ, VLLM_VIDEO_LOADER_BACKEND="framepick"):
        vllm.plugins.plugins_loaded = False
        vllm.plugins.load_general_plugins()
        yield


@cache
def renderer_of(model, backend="framepick", **settings):
    with patch.dict(os.environ, VLLM_VIDEO_LOADER_BACKEND=backend):
        settings = {"dtype": "float32", "max_model_len": 40960, **settings}
        arguments = EngineArgs(str(MODELS / model), enforce_eager=True, **settings)
        return renderer_from_config(arguments.create_engine_config())


class Chat:
    """Renders with framepick and with the default loader, and notes what framepick does."""

    def __init__(self, logged):
        self.reads, self.threads, self.pictures, self._logged = [], [], [], logged

    @property
    def log(self):
        return [message for message in self._logged if "leaves this to vLLM" in message]

    def ours(self, *videos, model="qwen3", settings=None, **request):
        return asyncio.run(self.render(renderer_of(model, **settings or {}), videos, **request))

    def theirs(self, *videos, model="qwen3", settings=None, loading=None, **request):
        host = renderer_of(model, "opencv", **settings or {})
        host.clear_mm_cache()
        loading = {"video_backend": POLICIES[model], **(loading or {})}
        with patch.dict(os.environ, VLLM_VIDEO_LOADER_BACKEND="opencv"):
            return asyncio.run(self.render(host, videos, loading=loading, **request))

    async def render(self, host, videos, loading=None, processing=None, parts=()):
        conversation = messages(videos)
        conversation[0]["content"] += parts
        params = ChatParams(media_io_kwargs={"video": loading} if loading else None)
        extras = {"mm_processor_kwargs": processing} if processing else None
        _, [prompt] = await host.render_chat_async([conversation], params, prompt_extras=extras)
        return prompt

    def compare(self, *videos, **request):
        """What framepick read to give what the default loader gives."""
        videos = list(map(unseen, videos))
        theirs = self.theirs(*videos, **request)
        assert not self.reads
        assert_same(self.ours(*videos, **request), theirs)
        return self.reads


@pytest.fixture
def chat(monkeypatch, logged):
    chat, frames = Chat(logged), framepick.Video.frames

    def spy(video, indices, **output):
        batch = frames(video, indices, **output)
        if len(indices):
            chat.reads.append("patches" if "patches" in output else "frames")
            chat.threads.append(threading.current_thread())
            chat.pictures.append(batch.stats.pictures_decoded)
        return batch

    monkeypatch.setattr(framepick.Video, "frames", spy)
    yield chat
    assert not renderer._decodes._jobs


@pytest.fixture
def video(encode):
    pictures = "-f lavfi -i testsrc2=320x180:rate=15:duration=4"
    return unseen(encode("chat.mp4", H264, src=pictures).read_bytes())


def fields(prompt):
    return {
        (modality, number, name): element.data
        for modality, items in prompt["mm_kwargs"].items()
        for number, item in enumerate(items)
        for name, element in (item or {}).items()
    }


def assert_same(ours, theirs):
    assert ours["prompt_token_ids"] == theirs["prompt_token_ids"]
    assert ours["mm_placeholders"] == theirs["mm_placeholders"]
    assert fields(theirs)
    torch.testing.assert_close(fields(ours), fields(theirs), rtol=0, atol=0)


@pytest.mark.parametrize("model", POLICIES)
@pytest.mark.parametrize("processing", [None, SMALL, {"max_pixels": 20000}], ids=str)
def test_patches_are_made_once_on_the_loaders_pool(chat, video, model, processing):
    assert chat.compare(video, model=model, processing=processing) == ["patches"]
    assert set(chat.threads) <= renderer.global_thread_pool._threads
    assert not chat.log


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "float16"])
def test_a_server_that_normalises_on_the_cpu(chat, video, dtype):
    settings = {"dtype": dtype, "mm_device_do_normalize": False}
    assert chat.compare(video, model="qwen25", settings=settings) == ["patches"]


@pytest.mark.parametrize(
    "encoding",
    [
        f"{H264} -colorspace bt709 -color_primaries bt709 -color_trc bt709",
        f"{H264} -pix_fmt yuvj420p",
        f"{H264} -vf setsar=4/3",
        HEVC,
        f"{H264} -pix_fmt yuv444p",
        f"{H264} -vf scale=426:238",
    ],
)
def test_ordinary_files(chat, encode, encoding):
    path = encode("ordinary.mp4", encoding, src=source(75, rate="30000/1001"))
    assert chat.compare(path.read_bytes()) == ["patches"]


def test_a_rotated_file_and_an_odd_count(chat, corpus):
    rotated = corpus("h264_rotated.mp4").read_bytes()
    assert chat.compare(rotated, loading={"max_frames": 5}) == ["patches"]


@pytest.mark.parametrize("model", POLICIES)
def test_two_videos_and_an_image(chat, video, corpus, model):
    Image.effect_mandelbrot((96, 64), (-2, -1, 1, 1), 20).save(png := io.BytesIO(), "PNG")
    url = "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
    parts = [{"type": "image_url", "image_url": {"url": url}}]
    renderer_of(model).clear_mm_cache()
    other = corpus("plain_h264.mp4").read_bytes()
    assert chat.compare(video, other, model=model, parts=parts) == ["patches"] * 2


@pytest.mark.parametrize("model", POLICIES)
def test_a_cached_video_is_not_decoded_until_it_is_dropped(chat, video, model):
    first, again = chat.ours(video, model=model), chat.ours(video, model=model)
    assert chat.reads == ["patches"]
    assert again["prompt_token_ids"] == first["prompt_token_ids"]
    assert again["mm_hashes"] == first["mm_hashes"]
    renderer_of(model).clear_mm_cache()
    assert_same(chat.ours(video, model=model), first)
    assert chat.reads == ["patches"] * 2


def test_only_the_video_that_is_not_cached_is_decoded(chat, video, corpus):
    other = unseen(corpus("plain_h264.mp4").read_bytes())
    theirs = chat.theirs(video, other)
    chat.ours(video)
    ours = chat.ours(video, other)
    assert chat.reads == ["patches"] * 2
    assert ours["prompt_token_ids"] == theirs["prompt_token_ids"]
    key = ("video", 1, "pixel_values_videos")
    assert torch.equal(fields(ours)[key], fields(theirs)[key])


def test_the_same_bytes_at_another_size_are_decoded_for_that_size(chat, video):
    chat.ours(video)
    assert_same(chat.ours(video, processing=SMALL), chat.theirs(video, processing=SMALL))
    assert chat.reads == ["patches"] * 2


def test_the_patches_are_freed_with_the_prompt(chat, video, monkeypatch):
    made, allocated = [], patches._processor_steps.allocated

    def spy(blank):
        made.append(weakref.ref(tensor := allocated(blank)))
        return tensor

    monkeypatch.setattr(patches._processor_steps, "allocated", spy)
    chat.ours(video)
    assert [reference() for reference in made] == [None]


def test_offline_inference_takes_the_same_way(chat, video):
    _, [ours] = renderer_of("qwen3").render_chat([messages([video])], ChatParams())
    assert_same(ours, chat.theirs(video))
    assert chat.reads == ["patches"]


def test_a_server_that_names_the_loader_in_its_options_takes_the_same_way(chat, video):
    options = {"video": {"video_backend": "framepick"}}
    host = renderer_of.__wrapped__("qwen3", "opencv", media_io_kwargs=options)
    assert_same(asyncio.run(chat.render(host, [video])), chat.theirs(video))
    assert chat.reads == ["patches"]


def test_a_frame_cache_serves_a_video_that_vllm_has_dropped(chat, video, tmp_path, monkeypatch):
    monkeypatch.setenv("FRAMEPICK_CACHE_DIR", str(tmp_path))
    theirs = chat.theirs(video)
    for _ in range(2):
        renderer_of("qwen3").clear_mm_cache()
        assert_same(chat.ours(video), theirs)
    assert chat.pictures[0] > chat.pictures[1] == 0


def test_whoever_fetches_a_video_outside_a_chat_gets_frames(chat, video):
    renderer_of("qwen3")
    frames, _ = fetch_video(messages([video])[0]["content"][0]["video_url"]["url"])
    assert frames.shape == (32, 180, 320, 3) and frames.any()


class Held:
    """Keeps each decode waiting until it is released or cancelled."""

    def __init__(self, monkeypatch):
        self.release, self.outcomes = threading.Event(), []
        frames = framepick.Video.frames

        def held(video, indices, cancel=None, **output):
            while cancel and not (cancel.is_set() or self.release.wait(0.01)):
                pass
            try:
                return frames(video, indices, cancel=cancel, **output)
            except framepick.CancelledError:
                self.outcomes.append("cancelled")
                raise

        monkeypatch.setattr(framepick.Video, "frames", held)


async def until(holds):
    while not holds():
        await asyncio.sleep(0.01)


def users():
    return [job.users for job in list(renderer._decodes._jobs.values())]


@pytest.mark.parametrize("cache_gb", [0, 1])
def test_requests_at_once_share_a_decode_though_the_first_hangs_up(
    chat, video, monkeypatch, cache_gb
):
    held, host = Held(monkeypatch), renderer_of("qwen3", mm_processor_cache_gb=cache_gb)

    async def ask():
        first = asyncio.create_task(chat.render(host, [video]))
        await until(lambda: users() == [1])
        others = asyncio.gather(*(chat.render(host, [video]) for _ in range(3)))
        await until(lambda: users() == [4])
        first.cancel()
        await until(lambda: users() == [3])
        held.release.set()
        return await others

    with_pixels = [prompt for prompt in asyncio.run(ask()) if fields(prompt)]
    assert chat.reads == ["patches"] and not held.outcomes
    assert len(with_pixels) == (1 if cache_gb else 3)
    for prompt in with_pixels:
        assert_same(prompt, chat.theirs(video))


def test_a_decode_stops_when_its_last_client_hangs_up(chat, video, monkeypatch):
    held = Held(monkeypatch)

    async def hang_up():
        request = asyncio.create_task(chat.render(renderer_of("qwen3"), [video]))
        await until(lambda: any(j.result.running() for j in renderer._decodes._jobs.values()))
        request.cancel()
        await until(lambda: held.outcomes)

    asyncio.run(hang_up())
    held.release.set()
    assert_same(chat.ours(video), chat.theirs(video))


def test_the_budget_is_charged_for_the_patches_before_decoding(chat, video, monkeypatch):
    size = fields(chat.theirs(video, processing=SMALL))["video", 0, "pixel_values_videos"].nbytes
    monkeypatch.setenv("VLLM_MAX_MEDIA_REQUEST_DECODE_BYTES", str(size - 1))
    with pytest.raises(ValueError, match="VLLM_MAX_MEDIA_REQUEST_DECODE_BYTES"):
        chat.ours(video, processing=SMALL)
    assert not chat.reads
    monkeypatch.setenv("VLLM_MAX_MEDIA_REQUEST_DECODE_BYTES", str(size))
    chat.ours(video, processing=SMALL)
    assert chat.reads == ["patches"]
    with pytest.raises(ValueError, match="VLLM_MAX_MEDIA_REQUEST_DECODE_BYTES"):
        chat.theirs(video, processing=SMALL)


@pytest.mark.parametrize("count", [1, 2])
def test_the_limit_on_preprocessing_holds_as_it_does_by_default(chat, video, monkeypatch, count):
    size = fields(chat.theirs(video))["video", 0, "pixel_values_videos"].nbytes
    videos = [unseen(video) for _ in range(count)]
    monkeypatch.setenv("VLLM_MAX_MEDIA_PREPROCESSING_BYTES", str(2 * count * size - 1))
    for render in (chat.theirs, chat.ours):
        with pytest.raises(VLLMValidationError, match="VLLM_MAX_MEDIA_PREPROCESSING_BYTES"):
            render(*videos)
    assert not chat.reads
    monkeypatch.setenv("VLLM_MAX_MEDIA_PREPROCESSING_BYTES", str(2 * count * size))
    assert chat.compare(*videos) == ["patches"] * count


@pytest.mark.parametrize(
    ("asked", "reason"),
    [
        ({"processing": {"resample": 0}}, "neither bilinear nor bicubic"),
        ({"loading": {"fps": 30}}, "samples the frames itself"),
    ],
)
def test_what_cannot_be_fused_takes_vllms_way_and_says_so_once(chat, video, asked, reason):
    assert chat.compare(video, **asked) == ["frames"]
    chat.ours(video, **asked), chat.ours(video, **asked)
    assert chat.reads == ["frames"] * 2
    [message] = chat.log
    assert reason in message


def test_frames_that_are_smaller_than_their_file_are_hashed_by_vllm(chat, corpus):
    padded = corpus("plain_h264.mp4").read_bytes() + b"\0\x10\0\x08free" + bytes(1 << 20)
    assert chat.compare(padded) == ["frames"]
    assert "hashes the pixels" in chat.log[0]


def test_another_models_processor_gets_frames(chat, video, monkeypatch):
    monkeypatch.setattr(patches, "_PROCESSORS", set())
    assert chat.compare(video, settings={"seed": 1}) == ["frames"]
    assert "has the processor Qwen3VLMultiModalProcessor" in chat.log[0]


@pytest.mark.filterwarnings("ignore::framepick.DamageWarning")
@pytest.mark.parametrize("recovery", [False, True])
def test_a_frame_without_a_picture_is_handled_as_by_default(chat, encode, recovery):
    holes = encode("holes.mov", MJPEG, blank_payload(28)).read_bytes()
    assert chat.compare(holes, loading={"frame_recovery": recovery})[:2] == ["patches", "frames"]
    assert "no picture" in chat.log[0]


def test_a_bad_option_gets_vllms_own_error(chat, video):
    errors = []
    for render in (chat.theirs, chat.ours):
        with pytest.raises(ValueError) as caught:
            render(video, processing={"patch_size": 0})
        errors.append(str(caught.value))
    assert errors[0] == errors[1]


@pytest.mark.parametrize("model", POLICIES)
def test_the_keyframes_loader_serves_a_clip_with_one_keyframe(chat, encode, model):
    clip = encode("one_keyframe.mp4", f"{H264} -g 999").read_bytes()
    prompt = chat.ours(clip, model=model, loading={"video_backend": "framepick_keyframes"})
    assert fields(prompt)["video", 0, "video_grid_thw"][0] == 1
    assert chat.reads == ["patches"]


def test_the_prompt_names_the_frames_that_slack_has_moved(chat, video):
    exact, moved = (chat.ours(video, loading={"slack": slack}) for slack in (0, 0.25))
    times = [torch.as_tensor(fields(each)["video", 0, "timestamps"]) for each in (exact, moved)]
    assert 0 < (times[0] - times[1]).abs().max() <= 0.2501
    assert chat.reads == ["patches"] * 2
