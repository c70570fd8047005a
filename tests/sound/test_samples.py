"""The samples themselves: against `ffmpeg`, across windows, and whatever was read before."""

import random
import struct
from datetime import timedelta

import numpy as np
import pytest

import framepick

from .flashes import RATE, SECONDS, bursts, decoded, make

LOSSLESS = [("mov", "alac"), ("mov", "pcm_s24le"), ("mkv", "flac"), ("mkv", "pcm_s16be")]
LOSSY = [
    *[("mp4", "aac"), ("mkv", "libopus"), ("mkv", "libvorbis"), ("ts", "ac3"), ("ts", "mp2")],
    *[("flv", "aac"), ("mp4", "libmp3lame"), ("mkv", "eac3")],
]


def opened(suffix, codec, args="", **options):
    return framepick.open(make(f"a.{suffix}", f"-c:a {codec} {args}"), **options)


@pytest.mark.parametrize(("suffix", "codec"), LOSSLESS)
def test_lossless_sound_is_the_source_in_every_window(suffix, codec):
    video, source = opened(suffix, codec), decoded(bursts())
    audio = video.audio()
    assert (audio.sample_rate, audio.start, audio.data.dtype) == (RATE, 0.0, np.float32)
    np.testing.assert_array_equal(audio.data, source)
    for first in random.Random(0).sample(range(7 * RATE), 8):
        window = video.audio(first / RATE, (first + 9000) / RATE)
        np.testing.assert_array_equal(window.data, source[:, first : first + 9000])


@pytest.mark.parametrize("codec", ["aac", "libmp3lame", "ac3", "libopus"])
def test_lossy_sound_is_ffmpegs(codec):
    path = make("a.mp4", f"-c:a {codec}")
    ours, theirs = framepick.open(path).audio(0, 7.9).data, decoded(path)
    np.testing.assert_allclose(ours, theirs[:, : ours.shape[1]], atol=2e-3)


@pytest.mark.parametrize(("suffix", "codec"), LOSSY)
def test_a_window_is_the_whole_but_for_the_codecs_own_noise(suffix, codec):
    video = opened(suffix, codec, "-aac_pns 0")
    whole = video.audio().data
    for start in (0.4, 3.4, 6.41):
        window = video.audio(start, start + 0.05).data
        part = whole[:, round(start * RATE) :][:, : window.shape[1]]
        assert np.abs(part - window).max() < 0.02


@pytest.mark.parametrize(("suffix", "codec"), LOSSY)
def test_the_same_call_gives_the_same_bytes(suffix, codec):
    starts = [5.3, 0.0, 7.8, 2.35, 0.31, 4.0]
    fresh = [opened(suffix, codec).audio(t, t + 0.5, sample_rate=16_000).data for t in starts]
    video = opened(suffix, codec, threads=3)
    video.audio()
    video.sample(4)
    for at in [*reversed(range(len(starts))), 3, 3, 0]:
        again = video.audio(starts[at], starts[at] + 0.5, sample_rate=16_000)
        assert again.data.tobytes() == fresh[at].tobytes()
    clips = video.audio_clips(starts, 0.5, sample_rate=16_000)
    assert clips.data.tobytes() == np.stack(fresh).tobytes()
    assert (clips.shape, clips.start.tolist()) == ((6, 2, 8000), starts)


@pytest.mark.parametrize("rate", [16_000, 44_100, 96_000, 22_051])
def test_resampling_is_ffmpegs_and_windows_fit_together(rate):
    video = opened("mkv", "flac")
    whole = video.audio(sample_rate=rate).data
    assert whole.shape == (2, SECONDS * rate)
    theirs = decoded(bursts(), f"-af aformat=fltp,aresample={rate}")
    # At the ends it mirrors the sound, where framepick has silence.
    np.testing.assert_allclose(whole[:, 200:-200], theirs[:, 200 : whole.shape[1] - 200], atol=1e-5)
    for first in (12_345, 2 * rate + rate * 2 // 5):
        window = video.audio(first / rate, (first + 999) / rate, sample_rate=rate)
        np.testing.assert_allclose(window.data, whole[:, first : first + 999], atol=1e-6)


def test_mixing():
    video = opened("mkv", "flac")
    mono = video.audio(channels=1).data
    np.testing.assert_allclose(mono[0], decoded(bursts()).mean(axis=0), atol=1e-6)
    surround = make("a.mkv", "-c:a flac -af 'pan=5.1|FL=c0|FR=c1|FC=c0|BR=c1'")
    assert framepick.open(surround).audio(0, 1).shape == (6, RATE)
    stereo = framepick.open(surround).audio(channels=2).data
    expected = decoded(surround, "-af aresample=ochl=stereo:rematrix_maxval=1")
    np.testing.assert_allclose(stereo, expected, atol=1e-4)


def test_channels_are_mixed_by_their_real_order():
    data = bytearray(make("a.mov", "-t 1 -c:a pcm_s16le -af pan=5.1|c1=c0").read_bytes())
    # Core Audio's MPEG_5_1_C, in which the second channel is the centre.
    struct.pack_into(">II", data, data.rindex(b"chan") + 8, 123 << 16 | 6, 0)
    left, right = framepick.open(data).audio(channels=2).data
    assert left.any()
    np.testing.assert_array_equal(left, right)
    assert framepick.open(data).audio().data.any(axis=1).tolist() == [0, 1, 0, 0, 0, 0]


def test_the_length_is_exact_and_silence_surrounds_the_track():
    video = opened("mp4", "aac")
    times = random.Random(1)
    for _ in range(10):
        start, rate = times.uniform(-2, 9), times.choice([8000, 44_100, RATE])
        end = start + times.uniform(0, 0.3)
        assert video.audio(start, end, sample_rate=rate).shape == (2, round((end - start) * rate))
    data = video.audio(-1, SECONDS + 1).data
    assert not data[:, :RATE].any()
    assert not data[:, -RATE:].any()
    assert data[:, RATE : RATE + 100].any()
    assert not video.audio(1e6, 1e6 + 1).data.any()
    assert video.audio(3, 3).shape == (2, 0)
    assert video.audio_clips([], 1).shape == (0, 2, RATE)
    assert np.array_equal(video.audio("0:01", timedelta(seconds=2)), video.audio(1, 2).data)
