"""framepick.torchcodec against TorchCodec, and framepick's own dealings with torch."""

import dataclasses
import io
import pickle
import subprocess
import sys

import numpy as np
import pytest
import torch
import torchcodec as theirs
from torchvision.transforms import v2

import framepick
import framepick.torchcodec as ours
from corpus.builders import source
from corpus.oracle import bar_number

FILES = ["plain_h264.mp4", "plain_hevc.mkv", "plain_vp9.webm", "h264_rotated.mp4", "ntsc.mp4"]


@pytest.fixture
def path(corpus):
    return corpus("plain_h264.mp4")


@pytest.fixture(params=FILES)
def pair(request, corpus, encode):
    if request.param != "ntsc.mp4":
        return both(corpus(request.param))
    # Times that start late and are not exact in binary.
    late = "-c:v libx264 -g 20 -output_ts_offset 1.5"
    return both(encode("ntsc.mp4", late, src=source(rate="30000/1001")))


def both(video, **options):
    decoders = []
    for library in (ours, theirs):
        torch.manual_seed(1)
        decoders.append(library.decoders.VideoDecoder(video, **options))
    return decoders


def assert_same(got, expected):
    assert type(got).__name__ == type(expected).__name__
    if not isinstance(got, torch.Tensor):
        got, expected = vars(got), vars(expected)
    torch.testing.assert_close(got, expected, rtol=0, atol=0)


def test_same_metadata(pair):
    got, expected = (dataclasses.asdict(decoder.metadata) for decoder in pair)
    # Where a stream does not say, framepick gives the container's duration and square pixels.
    claimed = expected.pop("duration_seconds_from_header") or expected["duration_seconds"]
    assert got.pop("duration_seconds_from_header") == pytest.approx(claimed)
    expected["pixel_aspect_ratio"] = expected["pixel_aspect_ratio"] or 1
    assert got == expected
    assert (len(pair[0]), pair[0].stream_index) == (len(pair[1]), pair[1].stream_index)


def test_same_frames_and_times(pair):
    begin = pair[1].metadata.begin_stream_seconds
    starts = pair[1].get_all_frames().pts_seconds
    reads = [
        lambda d: d[np.int64(17)],
        lambda d: d[-1],
        lambda d: d[5:70:9],
        lambda d: d[5:5],
        lambda d: torch.stack(list(d)),
        lambda d: d.get_frame_at(-3),
        lambda d: d.get_frames_at([60, 2, 2, -1]),
        lambda d: d.get_frames_at(torch.linspace(0, 99, 7)),
        lambda d: d.get_frames_at(np.array([4, 5]))[1],
        lambda d: d.get_frames_in_range(-10, 1000, 3),
        lambda d: d.get_frame_played_at(begin + 1.23),
        lambda d: d.get_frames_played_at(starts),
        lambda d: d.get_frames_played_at(torch.nextafter(starts[1:], starts[:-1])),
        lambda d: d.get_frames_played_at([]),
        lambda d: d.get_frames_played_in_range(begin + 0.05, begin + 0.5),
        lambda d: d.get_frames_played_in_range(starts[3].item(), starts[9].item()),
        lambda d: d.get_frames_played_in_range(begin + 1, begin + 1),
        lambda d: d.get_frames_played_in_range(begin + 0.05, begin + 0.55, fps=5),
        lambda d: d.get_all_frames(),
        lambda d: d.get_all_frames(fps=60),
    ]
    for read in reads:
        assert_same(*map(read, pair))


@pytest.mark.parametrize("seek_mode", ["exact", "approximate"])
@pytest.mark.parametrize("args", ["-c:v mpeg4 -bf 2", "-c:v libx264", "-c:v mpeg2video -bf 2"])
def test_an_avi_with_b_frames_begins_at_zero(encode, args, seek_mode):
    mine, other = both(encode("reordered.avi", args, src=source(30)), seek_mode=seek_mode)
    for fact in ("begin_stream_seconds", "end_stream_seconds", "average_fps"):
        assert getattr(mine.metadata, fact) == pytest.approx(getattr(other.metadata, fact))
    # TorchCodec's own pictures of such a file are out of step with its numbers.
    frames = mine.get_frames_played_at([0, 0.04, 1.19])
    assert [bar_number(frame.permute(1, 2, 0).numpy()) for frame in frames.data] == [0, 1, 29]
    assert frames.pts_seconds.tolist() == [0, 0.04, 1.16]


def test_an_avi_that_was_cut_short_begins_at_zero(encode):
    data = encode("reordered.avi", "-c:v mpeg4 -bf 2", src=source(30)).read_bytes()
    assert ours.VideoDecoder(data[: len(data) * 2 // 3]).metadata.begin_stream_seconds == 0


@pytest.mark.parametrize("policy", ["repeat_last", "wrap"])
@pytest.mark.parametrize(
    ("sampler", "options"),
    [
        ("clips_at_random_indices", {"num_clips": 3}),
        ("clips_at_random_indices", {"sampling_range_start": -9, "sampling_range_end": 200}),
        ("clips_at_regular_indices", {"num_clips": 7, "num_indices_between_frames": 3}),
        ("clips_at_regular_indices", {"num_clips": 2, "sampling_range_end": -2}),
        ("clips_at_regular_indices", {"num_clips": 2, "num_indices_between_frames": 40}),
        ("clips_at_random_timestamps", {"num_clips": 3, "seconds_between_frames": 0.3}),
        ("clips_at_random_timestamps", {"num_clips": 2, "sampling_range_start": 2.0}),
        ("clips_at_regular_timestamps", {"seconds_between_clip_starts": 0.4}),
        (
            "clips_at_regular_timestamps",
            {
                "seconds_between_clip_starts": 0.7,
                "seconds_between_frames": 0.3,
                "sampling_range_end": 99,
            },
        ),
    ],
)
def test_same_clips(pair, sampler, options, policy):
    clips = []
    for library, decoder in zip((ours, theirs), pair, strict=True):
        torch.manual_seed(7)
        sample = getattr(library.samplers, sampler)
        clips.append(sample(decoder, num_frames_per_clip=5, policy=policy, **options))
    assert_same(*clips)


@pytest.mark.parametrize(
    "options",
    [
        {"dimension_order": "NHWC", "num_ffmpeg_threads": 2, "device": "cpu"},
        {"seek_mode": "approximate", "stream_index": 0, "output_dtype": "auto"},
        {"transforms": [v2.CenterCrop((51, 77))]},
        {"transforms": [theirs.transforms.RandomCrop((64, 64)), v2.RandomCrop((30, 20))]},
    ],
)
def test_same_options(path, options):
    mine, other = both(path, **options)
    assert_same(mine[10:13], other[10:13])
    assert mine[10:13].stride() == other[10:13].stride()
    assert dataclasses.asdict(mine.metadata) == dataclasses.asdict(other.metadata)


class Thumbnail(v2.Resize):
    pass


@pytest.mark.skipif(
    not framepick.ffmpeg_version().startswith(f"{theirs.ffmpeg_major_version}."),
    reason="the two libraries use different versions of FFmpeg",
)
@pytest.mark.parametrize("name", ["plain_h264.mp4", "h264_10bit.mkv", "h264_rotated.mp4"])
@pytest.mark.parametrize("dtype", [torch.uint8, torch.float32, "auto"])
@pytest.mark.parametrize(
    "transforms",
    [
        [],
        [v2.Resize((64, 96))],
        [v2.Resize((64, 97))],
        [v2.Resize((64, 96)), v2.CenterCrop((32, 32))],
        [Thumbnail((201, 333))],
        [v2.CenterCrop((51, 77))],
        [v2.Resize((90, 120)), v2.CenterCrop((61, 61))],
        [v2.RandomCrop((99, 101)), v2.Resize((50, 40)), v2.RandomCrop((9, 30))],
    ],
)
def test_same_resized_and_float_frames(corpus, name, dtype, transforms):
    mine, other = both(corpus(name), transforms=transforms, output_dtype=dtype)
    assert_same(mine[40], other[40])
    assert_same(mine.get_frames_at([3, 41]), other.get_frames_at([3, 41]))


@pytest.mark.parametrize("name", ["plain_h264.mp4", "h264_moov_first_audio.mp4", "sound.wav"])
def test_same_container_metadata(corpus, encode, name):
    file = encode(name, "", src="-f lavfi -i sine=duration=1") if "wav" in name else corpus(name)
    got, expected = (library.decoders.get_container_metadata(file) for library in (ours, theirs))
    for field in ("best_video_stream_index", "best_audio_stream_index"):
        assert getattr(got, field) == getattr(expected, field)
    duration = expected.duration_seconds_from_header
    assert got.duration_seconds_from_header == pytest.approx(duration, abs=0.05)
    for mine, other in zip(got.streams, expected.streams, strict=True):
        exact = {field for field in vars(other) if "seconds" not in field}
        assert {f: getattr(mine, f) for f in exact} == {f: getattr(other, f) for f in exact}


def test_same_names_for_the_rest(path):
    mine, other = both(path)
    assert_same(mine._get_key_frame_indices(), other._get_key_frame_indices())
    for fact in (bool, str, lambda status: status.status_known):
        assert fact(mine.cpu_fallback) == fact(other.cpu_fallback)
    assert isinstance(mine.cpu_fallback, ours.decoders.CpuFallbackStatus)
    assert isinstance(mine, ours.decoders.SimpleVideoDecoder)
    assert issubclass(ours.transforms.Resize, ours.transforms.DecoderTransform)
    assert ours.__version__ == theirs.__version__.partition("+")[0]


@pytest.mark.parametrize("library", [ours, theirs], ids=["framepick", "torchcodec"])
def test_same_sources_and_exceptions(library, path, encode):
    decoder_of, samplers = library.decoders.VideoDecoder, library.samplers
    data = path.read_bytes()
    for video in (str(path), data, io.BytesIO(data), torch.tensor(list(data), dtype=torch.uint8)):
        decoder = decoder_of(video)
        assert len(decoder) == 100 and not decoder.cpu_fallback
    sound = encode("sound.wav", "", src="-f lavfi -i sine=duration=1")
    overrun = {"num_frames_per_clip": 200, "policy": "error"}
    for error, fail in [
        (RuntimeError, lambda: decoder_of(f"{path}.missing")),
        (RuntimeError, lambda: decoder_of(b"not a video")),
        (ValueError, lambda: decoder_of(sound)),
        (TypeError, lambda: decoder_of(3)),
        (ValueError, lambda: decoder_of(path, stream_index=5)),
        (ValueError, lambda: decoder_of(path, seek_mode="fast")),
        (ValueError, lambda: decoder_of(path, dimension_order="CHW")),
        (ValueError, lambda: decoder_of(path, output_dtype=torch.int16)),
        (ValueError, lambda: decoder_of(path, transforms=[v2.Grayscale()])),
        (ValueError, lambda: decoder_of(path, transforms=[v2.Resize(64)])),
        (ValueError, lambda: decoder_of(path, transforms=[v2.RandomCrop((999, 9))])),
        (IndexError, lambda: decoder[100]),
        (TypeError, lambda: decoder["1"]),
        (IndexError, lambda: decoder.get_frames_at([-101])),
        (IndexError, lambda: decoder.get_frame_played_at(4.0)),
        (RuntimeError, lambda: decoder.get_frames_played_at([4.0])),
        (ValueError, lambda: decoder.get_frames_played_in_range(2, 1)),
        (ValueError, lambda: decoder.get_frames_played_in_range(1, 5)),
        (RuntimeError, lambda: decoder.get_all_frames(fps=0)),
        (ValueError, lambda: samplers.clips_at_random_indices(decoder, num_clips=0)),
        (ValueError, lambda: samplers.clips_at_random_indices(decoder, policy="pad")),
        (ValueError, lambda: samplers.clips_at_regular_indices(decoder, **overrun)),
        (ValueError, lambda: samplers.clips_at_regular_indices(decoder, sampling_range_start=100)),
        (ValueError, lambda: samplers.clips_at_random_timestamps(decoder, sampling_range_start=-1)),
    ]:
        with pytest.raises(error):
            fail()


def test_what_is_not_supported_says_so(path):
    with pytest.raises(NotImplementedError, match="CPU"):
        ours.VideoDecoder(path, device="cuda")


def test_pickles_and_needs_no_torchcodec(path):
    decoder = ours.VideoDecoder(path, transforms=[ours.transforms.Resize((30, 40))])
    assert_same(pickle.loads(pickle.dumps(decoder))[5], decoder[5])
    script = (
        "import sys; sys.modules.update(torchcodec=None, torchvision=None);"
        "from framepick.torchcodec import VideoDecoder; print(*VideoDecoder(sys.argv[1])[0].shape)"
    )
    assert subprocess.check_output([sys.executable, "-c", script, path]) == b"3 120 160\n"


def test_tensors_as_indices_and_out(path):
    video = framepick.open(path)
    assert bar_number(video[torch.tensor(7)]) == 7
    assert video[torch.tensor([7])].shape == (1, 120, 160, 3)
    for bad in (torch.tensor(True), torch.tensor([1.0])):
        with pytest.raises(TypeError):
            video[bad]
    out = torch.zeros(2, 120, 160, 3)
    frames = video.frames_at(torch.tensor([1.0, 2.0]), dtype=torch.float32, out=out)
    assert frames.data.ctypes.data == out.data_ptr() and bar_number(out[1].numpy() * 255) == 50
    with pytest.raises(ValueError, match="main memory"):
        video.sample(2, out=out.to("meta"))


class ThreadCounts(torch.utils.data.Dataset):
    def __init__(self, path):
        self.path = path
        self.inherited = [framepick.open(path), framepick.open(path, threads=3)]

    def __len__(self):
        return 1

    def __getitem__(self, _):
        videos = [framepick.open(self.path), *self.inherited]
        return [(video.threads, bar_number(video[42])) for video in videos]


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_one_thread_by_default_in_a_data_loader(path, start):
    loader = torch.utils.data.DataLoader(
        ThreadCounts(path), batch_size=None, num_workers=1, multiprocessing_context=start
    )
    assert list(loader) == [[[1, 42], [1, 42], [3, 42]]]
