"""What sound reads, and that limits, time limits, forks and pickles hold for it."""

import io
import multiprocessing
import pickle
import shlex
import struct
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import framepick
from corpus.builders import source
from framepick._sound_file import SoundFile

from .flashes import RATE, SECONDS, bursts, decoded, make

pytest_plugins = ["servers.fixtures"]


@pytest.fixture(scope="module")
def looped(encode):
    """`looped(name, seconds)` has 10 frames a second at 300 kbit/s, and mono sound."""
    inputs = f"{source(80, rate='10', then='noise=alls=30:allf=t')} -f lavfi -i sine=r=16000:d=8"
    args = "-c:v libx264 -preset veryfast -bf 0 -g 20 -b:v 300k -c:a aac -b:a 24k"
    loop = shlex.quote(str(encode("loop.mp4", args, src=inputs)))
    return lambda name, seconds, args="": encode(
        name, f"-c copy {args}", src=f"-stream_loop {seconds // 8 - 1} -i {loop}"
    )


def test_ten_seconds_of_an_hour_read_under_a_hundredth(looped, nginx, proxy):
    path = looped("hour.mp4", 3600)
    local = framepick.open(path)
    audio = local.audio(2000, 2010)
    assert np.abs(audio.data).max() > 0.1
    # The seconds themselves are 0.28%, and the tables, which opening has read, twice that.
    assert audio.stats.bytes_read < path.stat().st_size / 200
    assert audio.stats.pictures_decoded == 0
    remote = framepick.open(proxy.url + nginx.publish(path))
    requests, sent = len(proxy.requests), proxy.bytes_sent
    np.testing.assert_array_equal(remote.audio(2000, 2010).data, audio.data)
    assert proxy.bytes_sent - sent < path.stat().st_size / 200
    assert len(proxy.requests) - requests <= 3


@pytest.mark.parametrize(
    ("name", "args"),
    [("a.mkv", ""), ("a.ts", ""), ("a.flv", ""), ("a.mp4", "-movflags frag_keyframe")],
)
def test_after_the_first_call_a_window_reads_what_is_near(looped, name, args):
    path = looped(name, 480, args)
    video = framepick.open(path)
    assert video.tracks[1].sample_rate == 16_000
    opened = video.stats.bytes_read
    assert video.audio(0, 1).stats.bytes_read < 1.1 * path.stat().st_size
    assert opened < 1.2 * path.stat().st_size
    for start in (400, 100):
        audio = video.audio(start, start + 2)
        assert np.abs(audio.data).max() > 0.1
        assert audio.stats.bytes_read < path.stat().st_size / 15


@pytest.mark.parametrize("name", ["a.mkv", "a.ts", "a.flv"])
def test_a_window_reads_through_no_gap(looped, encode, name):
    gaps = "-c copy -bsf:a 'noise=drop=between(n\\,160\\,3000)+gt(n\\,3200)'"
    path = encode(name, gaps, src=f"-i {shlex.quote(str(looped('a.mkv', 480)))}")
    video = framepick.open(path)
    video.audio(0, 1)
    for edge in np.array([160, 3000, 3200]) * 1024 / 16_000:
        audio = video.audio(edge - 3, edge + 3)
        assert np.abs(audio.data).max() > 0.1
        assert audio.stats.bytes_read < path.stat().st_size / 15
    assert [video.audio(start, start + 1).stats.bytes_read for start in (100, 400)] == [0, 0]


def test_a_window_of_a_wav_does_not_read_it_all():
    data, counts = bursts().read_bytes(), []

    class Counting(io.BytesIO):
        def readinto(self, buffer):
            counts.append(super().readinto(buffer))
            return counts[-1]

        def read(self, size=-1):
            counts.append(len(piece := super().read(size)))
            return piece

    samples = data[44:] * 20
    header = data[:4] + struct.pack("<I", len(samples) + 36) + data[8:40]
    wav = header + struct.pack("<I", len(samples)) + samples + b"LIST\4\0\0\0INFO"
    file = SoundFile(Counting(wav), None, None, None)
    assert file.length == len(samples) // 4
    first = 17 * SECONDS * RATE
    np.testing.assert_array_equal(file.read(first, first + RATE), decoded(bursts())[:, :RATE])
    assert 0 < sum(counts) < len(wav) / 5


def test_the_output_limit_comes_before_any_memory():
    video = framepick.open(
        make("a.mp4", "-c:a aac"), limits=framepick.Limits(max_output_bytes=8000)
    )
    assert video.audio(0, 1, sample_rate=1000).data.nbytes == 8000
    with pytest.raises(framepick.LimitError, match="max_output_bytes"):
        video.audio_clips([0, 1], 1, sample_rate=1000)
    with pytest.raises(framepick.LimitError, match="max_output_bytes"):
        framepick.open(make("a.mp4", "-c:a aac")).audio(0, 1e9)


def test_a_call_that_is_cut_short_leaves_no_trace(looped):
    video = framepick.open(looped("a.mkv", 480))
    expected = video.audio(300, 301).data
    with pytest.raises(TimeoutError):
        video.audio(timeout=0.002)
    cancel = threading.Event()
    cancel.set()
    with pytest.raises(framepick.CancelledError):
        video.audio_clips([1, 2], 1, cancel=cancel)
    np.testing.assert_array_equal(video.audio(300, 301).data, expected)
    video.close()
    with pytest.raises(ValueError, match="closed"):
        video.audio()


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
def test_threads_forks_and_pickles(suffix):
    video = framepick.open(make(f"a.{suffix}", "-c:a aac"))

    def read(video=video):
        return video.audio_clips([5, 1, 3], 1).data.tobytes()

    expected = read()
    assert read(pickle.loads(pickle.dumps(video))) == expected
    assert pickle.loads(pickle.dumps(video.audio(1, 2))).shape == (2, 48_000)
    with ThreadPoolExecutor(3) as pool:
        reads = [pool.submit(read) for _ in range(9)]
        fork = multiprocessing.get_context("fork")
        child = fork.Process(target=lambda: exit(read() != expected), daemon=True)
        child.start()
        child.join(60)
    assert child.exitcode == 0
    assert {each.result() for each in reads} == {expected}
