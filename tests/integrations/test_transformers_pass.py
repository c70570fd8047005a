"""Video processors in framepick's single pass, against the same processors on TorchCodec."""

import numpy as np
import pytest
import torch
import transformers
from transformers.video_processing_utils import BaseVideoProcessor
from transformers.video_utils import VIDEO_DECODERS

import framepick
import framepick.transformers
from framepick import _processor_steps

SAMPLED = {"do_sample_frames": True, "num_frames": 6, "fps": None}
RESIZE = {"size", "interpolation", "resampler"}
FRAMES = {*RESIZE, "normalize", "layout", "out"}
CROPPED = {*FRAMES, "center_crop"}
PATCHES = {*RESIZE, "normalize", "patches", "out"}
RESIZED_ONLY = {*RESIZE, "layout"}
FULL_SIZE = {"layout"}

# Each processor, and the output options that it must be read with.
WAYS = {
    **dict.fromkeys(("Qwen2VL", "Qwen3VL", "CohereCompass", "MiniMaxM3VL", "Ovis2_5"), PATCHES),
    **dict.fromkeys(("Glm4v", "Glm46V", "Glmga"), PATCHES),
    **dict.fromkeys(("LlavaOnevision", "InternVL", "InstructBlipVideo", "PerceptionLM"), FRAMES),
    **dict.fromkeys(("VideoMAE", "VJEPA2", "LlavaNextVideo", "VideoLlava"), CROPPED),
    **dict.fromkeys(("Vivit", "Timesformer"), CROPPED),
    **dict.fromkeys(("Cosmos3Edge", "Gemma4", "Gemma4Unified", "HYV4VL"), RESIZED_ONLY),
    **dict.fromkeys(("Glm5Next", "Kimi_K25", "VideoLlama3"), FULL_SIZE),
}


def processor_of(model, **settings):
    return getattr(transformers, f"{model}VideoProcessor")(**settings)


def assert_identical(ours, theirs):
    if isinstance(theirs, (int, float)):  # TorchCodec gives a whole rate as an int.
        assert ours == theirs
        return
    assert type(ours) is type(theirs)
    if isinstance(ours, (list, tuple)):
        for pair in zip(ours, theirs, strict=True):
            assert_identical(*pair)
    elif hasattr(ours, "keys"):
        assert list(ours) == list(theirs)
        for key in set(ours) - {"video_backend"}:
            assert_identical(ours[key], theirs[key])
    else:
        assert np.asarray(ours).dtype == np.asarray(theirs).dtype
        assert np.array_equal(ours, theirs)


@pytest.fixture
def reads(monkeypatch):
    """The names of the output options of each read."""
    calls, frames = [], framepick.Video.frames

    def spy(video, indices, **output):
        if len(indices):
            calls.append(set(output))
        return frames(video, indices, **output)

    monkeypatch.setattr(framepick.Video, "frames", spy)
    return calls


@pytest.fixture
def compare(monkeypatch, reads):
    """Checks a call against the unchanged host, and gives the options of each read it made."""
    for name in ("fetch_videos", "preprocess"):
        monkeypatch.setattr(BaseVideoProcessor, name, getattr(BaseVideoProcessor, name))

    def run(processor, paths, **options):
        def call():
            return processor([str(path) for path in paths], return_metadata=True, **options)

        theirs = call()
        assert not reads
        framepick.transformers.register()
        assert_identical(call(), theirs)
        return reads

    yield run
    VIDEO_DECODERS.pop("framepick", None)


@pytest.fixture
def odd(encode):
    """Its centre crops fall between pixels, and it is noisy enough to show any rounding."""
    noise = "-f lavfi -i testsrc2=362x246:rate=5:duration=1.4,noise=alls=40:allf=t"
    return encode("odd.mp4", "-c:v libx264 -preset ultrafast -crf 15", src=noise)


@pytest.mark.parametrize("model", WAYS)
def test_each_processor_gives_the_same_by_its_way(compare, odd, model, logged):
    assert compare(processor_of(model), [odd], do_sample_frames=False) == [WAYS[model]]
    fallbacks = [message for message in logged if "leaves this to transformers" in message]
    assert len(fallbacks) == (WAYS[model] in (RESIZED_ONLY, FULL_SIZE))


@pytest.mark.parametrize("model", ["Qwen3VL", "Qwen2VL", "VideoMAE"])
def test_the_pass_equals_the_processor_on_decoded_frames(compare, odd, reads, model, logged):
    """It needs no TorchCodec, so `make test-oldest-torch` can run it."""
    with framepick.open(odd) as video:
        theirs = processor_of(model)(video[range(len(video))], do_sample_frames=False)
    reads.clear()
    framepick.transformers.register()
    assert_identical(processor_of(model)(str(odd), do_sample_frames=False), theirs)
    assert reads == [WAYS[model]]
    assert not [message for message in logged if "leaves this" in message]


def test_a_step_that_fails_is_logged_once(compare, odd, monkeypatch, logged):
    def probe(mode):
        raise AssertionError

    monkeypatch.setattr(_processor_steps, "_resizes_bytes", probe)
    assert compare(processor_of("Qwen3VL"), [odd]) == [FULL_SIZE]
    processor_of("Qwen3VL")(str(odd))
    assert [message for message in logged if "transformers" in message] == [
        "framepick is reading videos for transformers.",
        "framepick leaves this to transformers: it does the resizing, since probe raised "
        "AssertionError.",
    ]


def test_hdr_keeps_its_signal_unless_the_operator_says_otherwise(compare, hlg, monkeypatch):
    processor = processor_of("Qwen3VL")
    assert compare(processor, [hlg], do_sample_frames=False) == [PATCHES]
    monkeypatch.setenv("FRAMEPICK_TONE_MAP", "1")
    with framepick.open(hlg) as video:
        mapped = video.frames(range(len(video)), tone_map=True).data
    ours, theirs = (processor(each, do_sample_frames=False) for each in (str(hlg), mapped))
    assert_identical(ours, theirs)


def test_slack_moves_frames_and_the_metadata_names_them(compare, talk, monkeypatch):
    framepick.transformers.register()
    processor = processor_of("Qwen3VL")
    [exact] = processor(str(talk), return_metadata=True, **SAMPLED)["video_metadata"]
    monkeypatch.setenv("FRAMEPICK_SLACK", "0.5")
    ours = processor(str(talk), return_metadata=True, **SAMPLED)
    [moved] = ours.pop("video_metadata")
    assert 0 < np.abs(np.subtract(moved.frames_indices, exact.frames_indices)).max() <= 15
    with framepick.open(talk) as video:
        assert_identical(ours, processor(video[moved.frames_indices], do_sample_frames=False))


def test_every_known_kind_of_processor_is_tested():
    homes = {processor_of(model)._preprocess.__module__ for model in WAYS}
    assert {home.partition("video_processing_")[2] for home in homes} >= _processor_steps._KNOWN


@pytest.mark.parametrize("kind", [None, "pt", "np"])
@pytest.mark.parametrize("model", ["Qwen3VL", "VideoMAE"])
def test_a_batch_of_unlike_videos(compare, odd, corpus, model, kind):
    paths = [odd, corpus("h264_rotated.mp4"), corpus("h264_10bit.mkv"), odd]
    assert compare(processor_of(model), paths, return_tensors=kind, **SAMPLED) == [WAYS[model]] * 4


@pytest.mark.parametrize(
    ("model", "options", "way"),
    [
        ("Qwen3VL", {"cap_pixels_per_frame": True, "max_video_tokens": 16}, PATCHES),
        ("Qwen3VL", {"patch_size": 8, "merge_size": 3, "temporal_patch_size": 4}, PATCHES),
        ("Qwen3VL", {"do_rescale": False, "do_normalize": False}, PATCHES - {"normalize"}),
        ("Qwen2VL", {"do_center_crop": True, "crop_size": 56}, RESIZED_ONLY),
        ("VideoMAE", {"do_resize": False}, CROPPED - RESIZE),
        ("VideoMAE", {"do_normalize": False, "crop_size": {"height": 99, "width": 101}}, CROPPED),
        ("VideoMAE", {"image_mean": 0.3, "image_std": 0.7, "device": "cpu"}, CROPPED),
        ("VideoMAE", {"crop_size": 300}, RESIZED_ONLY),
        ("InternVL", {"size": {"height": 246, "width": 362}}, FRAMES - RESIZE),
        ("InternVL", {"resample": 0}, FULL_SIZE),
        ("InternVL", {"resample": 1}, FULL_SIZE),
    ],
)
def test_options(compare, odd, model, options, way):
    assert compare(processor_of(model), [odd], **SAMPLED, **options) == [way]


@pytest.mark.parametrize("step", ["resize", "normalize", "patchify", "_prepare_input_videos"])
def test_an_overridden_step_sees_real_frames(compare, odd, step):
    def overridden(self, *args, **kwargs):
        frames = args[0] if args else kwargs["videos"]
        assert frames[0].float().std() > 0
        return getattr(transformers.Qwen3VLVideoProcessor, step)(self, *args, **kwargs)

    own = type("Own", (transformers.Qwen3VLVideoProcessor,), {step: overridden})
    assert compare(own(), [odd]) == [FULL_SIZE]


def test_a_subclass_that_only_samples_differently_keeps_the_pass(compare, odd):
    class Backwards(transformers.Qwen3VLVideoProcessor):
        def sample_frames(self, metadata, **kwargs):
            return [6, 2, 2, 0]

    assert compare(Backwards(), [odd]) == [PATCHES]


def test_a_packing_that_differs_from_ours_is_noticed(compare, odd, monkeypatch):
    ours = _processor_steps._as_patches
    monkeypatch.setattr(_processor_steps, "_as_patches", lambda *args: ours(*args).flip(0))
    assert compare(processor_of("Qwen3VL"), [odd]) == [RESIZED_ONLY]


def test_frames_that_are_passed_in_are_left_to_the_host(compare, odd, reads):
    processor, frames = processor_of("Qwen3VL"), torch.randint(256, (4, 3, 64, 96)).byte()
    theirs = processor(frames)
    framepick.transformers.register()
    assert_identical(processor(frames), theirs)
    assert not reads


def test_a_bad_option_gets_the_hosts_own_error(compare, odd):
    framepick.transformers.register()
    with pytest.raises(ValueError, match="must contain 'shortest_edge' and 'longest_edge'"):
        processor_of("Qwen3VL")(str(odd), size={"height": 64, "width": 64})


def test_the_operators_limits_hold(compare, odd, monkeypatch):
    framepick.transformers.register()
    monkeypatch.setenv("FRAMEPICK_MAX_OUTPUT_BYTES", "1000")
    with pytest.raises(framepick.Error, match="max_output_bytes"):
        processor_of("Qwen3VL")(str(odd))
