"""torch's own DataLoader, the guide to training, and the KempnerForge recipe."""

import av
import numpy as np
import pytest
import torch
from examples import kempnerforge_frames
from manual import ROOT
from torch.utils.data import DataLoader

import framepick
from corpus import oracle
from corpus.builders import H264, source
from project.test_docs import run_examples

SIZE = (60, 80)


def decode_and_look(paths):
    """A `collate_fn` that reads into shared memory, and tells how many threads it decodes on."""
    clips = torch.empty(len(paths), 4, 3, *SIZE, dtype=torch.uint8).share_memory_()
    videos = [framepick.open(path) for path in paths]
    for video, out in zip(videos, clips, strict=True):
        video.sample(4, min_frames=4, size=SIZE, layout="NCHW", out=out)
    return clips, [video.threads for video in videos]


@pytest.mark.parametrize("start_method", ["fork", "spawn"])
def test_workers_decode_on_one_thread(corpus, start_method):
    paths = [
        str(corpus(name)) for name in ("plain_h264.mp4", "plain_av1.mkv", "h264_one_frame.mp4")
    ]
    # Decoding here first also shows that workers survive a parent that has used framepick.
    expected, _ = decode_and_look(paths)
    options = {"num_workers": 2, "multiprocessing_context": start_method, "timeout": 120}
    batches, threads = zip(
        *DataLoader(paths, 2, collate_fn=decode_and_look, **options), strict=True
    )
    assert np.array_equal(torch.cat(batches), expected)
    assert threads == ([1, 1], [1])


def test_the_guides_examples_run(encode, tmp_path, monkeypatch):
    run_examples(ROOT / "docs/training.md", encode, tmp_path, monkeypatch)


def select_serially(path, fps, min_frames, max_frames):
    """KempnerForge's rule on one PyAV pass: frame numbers, and the numbers drawn on them."""
    with av.open(path) as container:
        stream = container.streams.video[0]
        duration = (
            float(stream.duration * stream.time_base)
            if stream.duration
            else container.duration / av.time_base
        )
        shown = [
            (frame.time, frame.to_ndarray(format="rgb24")) for frame in container.decode(stream)
        ]
    count = max(min_frames, min(max_frames, round(duration * fps)))
    chosen = []
    for step in range(count):
        target = duration * step / max(count - 1, 1)
        late_enough = (number for number, (time, _) in enumerate(shown) if time + 0.001 >= target)
        chosen.append(next(late_enough, len(shown) - 1))
    return chosen, [oracle.bar_number(shown[number][1]) for number in chosen]


@pytest.mark.parametrize(
    "name",
    [
        *("plain_h264.mp4", "plain_h264.mkv", "plain_vp9.webm", "plain_h264.ts", "ntsc.mp4"),
        *("h264_vfr.mp4", "h264_trim_start.mp4", "h264_late_start.mp4", "h264_one_frame.mp4"),
    ],
)
@pytest.mark.parametrize("rule", [(2, 4, 64), (0.1, 5, 64), (30, 1, 11), (40, 1, 999), (1, 1, 1)])
def test_kempnerforge_frames_equal_a_serial_pyav_selection(corpus, encode, name, rule):
    path = encode(name, H264, src=source(rate="30000/1001")) if "ntsc" in name else corpus(name)
    fps, fewest, most = rule
    frames = kempnerforge_frames.sample_frames(path, fps=fps, min_frames=fewest, max_frames=most)
    drawn = [oracle.bar_number(frame) for frame in frames.data]
    assert (frames.indices.tolist(), drawn) == select_serially(path, *rule)
