"""The sound that cameras, telephones and recorders write, in the files that they write it to."""

import random

import numpy as np
import pytest

import framepick
from corpus import encode
from corpus.cache import cached
from framepick.decord import AudioReader

from .flashes import decoded, pictures

TONE = "-f lavfi -i sine=440:duration=2"

# The file's suffix, the encoder and the sample rate.
BESIDE_PICTURES = [
    ("avi", "g726", 8000),
    ("avi", "g722", 16_000),
    ("avi", "libgsm_ms", 8000),
    ("avi", "adpcm_ima_wav", 8000),
    ("avi", "adpcm_ms", 8000),
    ("avi", "adpcm_yamaha", 8000),
    ("mov", "adpcm_ima_qt", 8000),
    ("flv", "adpcm_swf", 22_050),
    ("flv", "libspeex", 16_000),
    ("mkv", "truehd", 48_000),
    ("mkv", "wavpack", 48_000),
]
ALONE = [
    ("caf", "pcm_s16be", 44_100),
    ("caf", "alac", 44_100),
    ("caf", "adpcm_ima_qt", 44_100),
    ("au", "pcm_mulaw", 8000),
    ("w64", "pcm_s24le", 48_000),
    ("wav", "g722", 16_000),
    ("wav", "g726", 8000),
    ("wav", "libgsm_ms", 8000),
    ("gsm", "libgsm", 8000),
    ("spx", "libspeex", 16_000),
    ("thd", "truehd", 48_000),
    ("wv", "wavpack", 48_000),
]


def assert_is_the_tone(samples, path, codec, rate):
    # TrueHD's encoder has no mono.
    expected = decoded(path, channels=2 if codec == "truehd" else 1)
    assert samples.shape == (len(expected), pytest.approx(2 * rate, abs=0.15 * rate))
    second = slice(rate // 2, 3 * rate // 2)
    assert np.abs(np.fft.rfft(samples[0, second])).argmax() == 440
    if codec == "libspeex":
        # Versions of FFmpeg need not decode it to the same samples.
        assert samples[0, second].std() == pytest.approx(expected[0, second].std(), rel=0.2)
    else:
        # FFmpeg 9 rounds each step of IMA's ADPCM in another way than 5.1 does.
        close = 1e-3 if codec == "adpcm_ima_wav" else 1e-4
        np.testing.assert_allclose(
            samples[:, : second.stop], expected[:, : second.stop], atol=close
        )


def read_alone(path):
    return AudioReader(str(path), mono=False)[:].asnumpy()


@pytest.mark.parametrize(("suffix", "codec", "rate"), BESIDE_PICTURES)
def test_a_videos_sound(suffix, codec, rate):
    args = f"-t 2 -c:v flv -c:a {codec} -ar {rate} -strict experimental"
    path = encode(f"camera.{suffix}", args, src=f"-i '{pictures()}' {TONE}")
    audio = framepick.open(path).audio()
    assert audio.sample_rate == rate
    assert_is_the_tone(audio.data, path, codec, rate)


@pytest.mark.parametrize(("suffix", "codec", "rate"), ALONE)
def test_a_sound_file(suffix, codec, rate):
    path = encode(f"memo.{suffix}", f"-c:a {codec} -ar {rate} -strict experimental", src=TONE)
    assert_is_the_tone(read_alone(path), path, codec, rate)


@pytest.mark.parametrize(
    ("magic", "mode", "size", "rate"), [(b"#!AMR\n", 7, 31, 8000), (b"#!AMR-WB\n", 8, 60, 16_000)]
)
def test_amr(magic, mode, size, rate):
    """Debian's FFmpeg has no encoder for it, but any bits are a frame of 20 ms."""

    def write(out):
        rng = random.Random(0)
        frames = (bytes([mode << 3 | 4]) + rng.randbytes(size) for _ in range(50))
        out.write_bytes(magic + b"".join(frames))

    path = cached("memo.amr", write)
    (samples,) = read_alone(path)
    assert len(samples) == rate
    assert np.corrcoef(samples, decoded(path, channels=1)[0])[0, 1] > 0.99
