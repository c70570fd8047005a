"""The DataLoader example and the KempnerForge recipe."""

import subprocess
import sys

import av
import numpy as np
import pytest
import torch
from examples import kempnerforge_frames
from examples.dataloader import DecodeBatch
from manual import ROOT
from torch.utils.data import DataLoader

import framepick
from corpus import oracle
from corpus.builders import H264, source

SIZE = (60, 80)


class DecodeAndLook(DecodeBatch):
    """Also tells, from inside the worker, where the batch lies and how many threads decode it."""

    def __call__(self, paths):
        batch = super().__call__(paths)
        threads = [framepick.open(path).threads for path in batch.paths]
        return batch, batch.clips.is_shared(), threads


@pytest.mark.parametrize("start_method", ["fork", "spawn"])
def test_the_loader_skips_and_reports_bad_files(corpus, tmp_path, start_method):
    (tmp_path / "text.mp4").write_text("not a video")
    bad = [str(tmp_path / name) for name in ("text.mp4", "gone.mp4", "gone too.mp4")]
    good = [str(corpus(name)) for name in ("plain_h264.mp4", "plain_av1.mkv", "h264_one_frame.mp4")]
    # Decoding here first also shows that workers survive a parent that has used framepick.
    expected = [
        framepick.open(path).sample(4, min_frames=4, size=SIZE, layout="NCHW").data for path in good
    ]
    loader = DataLoader(
        [bad[0], good[0], good[1], good[2], bad[1], bad[2]],
        batch_size=2,
        num_workers=2,
        collate_fn=DecodeAndLook(4, SIZE),
        multiprocessing_context=start_method,
        timeout=120,
    )
    batches, shared, threads = zip(*loader, strict=True)
    assert [batch.paths for batch in batches] == [good[:1], good[1:], []]
    assert np.array_equal(torch.cat([batch.clips for batch in batches]), expected)
    failures = [failure for batch in batches for failure in batch.failures]
    assert [path for path, _ in failures] == bad
    assert all(path in reason for path, reason in failures)
    assert all(shared)
    assert threads == ([1], [1, 1], [])


def test_the_examples_command_runs(readers_folder):
    command = [sys.executable, ROOT / "examples/dataloader.py", "talk.mp4", "videos/broken.mp4"]
    result = subprocess.run(command, cwd=readers_folder, capture_output=True, text=True, check=True)
    assert result.stdout == "a batch of shape (1, 16, 3, 224, 224)\n"
    assert "skipped videos/broken.mp4" in result.stderr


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
