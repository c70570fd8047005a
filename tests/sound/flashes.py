"""Videos in which a white flash and a burst of noise coincide, once a second.

Each burst is other noise, and each frame carries its number, so a flash tells which burst is its.
"""

import shlex
import struct
import subprocess
import wave
from pathlib import Path

import numpy as np

from corpus import builders
from corpus.builders import H264, source
from corpus.cache import cached
from corpus.oracle import bar_number
from corpus.patches import box, boxes, edit_box

SECONDS = 8
FPS = 25
FLASH = 10  # The frame within each second.
RATE = 48_000
BURST = RATE // 10


def burst(second):
    """Below 3 kHz, so that every codec and rate keeps it."""
    spectrum = np.fft.rfft(np.random.default_rng(second).normal(size=BURST))
    spectrum[:20] = spectrum[300:] = 0
    noise = np.fft.irfft(spectrum)
    return 0.6 * noise / np.abs(noise).max()


def write_bursts(out):
    time = np.arange(SECONDS * RATE) / RATE
    # A hum, so that silence can be told from sound anywhere, and left from right.
    sound = 0.02 * np.sin(2 * np.pi * np.outer(time, [110, 150]))
    for second in range(SECONDS):
        start = second * RATE + FLASH * RATE // FPS
        sound[start : start + BURST] += burst(second)[:, None]
    with wave.open(str(out), "wb") as file:
        file.setparams((2, 2, RATE, 0, "NONE", ""))
        file.writeframes(np.rint(sound * 32767).astype("<i2").tobytes())


def bursts() -> Path:
    return cached("bursts.wav", write_bursts)


def pictures() -> Path:
    flash = f"drawbox=0:0:160:96:white:fill:enable='eq(mod(n,{FPS}),{FLASH})'"
    return cached("flashes.mp4", builders.encode(H264, src=source(SECONDS * FPS, then=flash)))


def build(args, *patches, video="", sound=""):
    """`video` and `sound` are input options. Pictures are copied unless `args` say otherwise."""
    inputs = f"{video} -i {shlex.quote(str(pictures()))} {sound} -i {shlex.quote(str(bursts()))}"
    return builders.encode(f"-c:v copy {args}", *patches, src=inputs)


def make(name, args, *patches, **inputs) -> Path:
    return cached(name, build(args, *patches, **inputs))


def edits(*spans):
    """Plays these (start, seconds) of an MP4's tracks in turn, after each one's own delay."""

    def edit_track(trak):
        parts = dict(boxes(trak))
        (scale,) = struct.unpack_from(">I", dict(boxes(parts[b"mdia"]))[b"mdhd"], 12)
        (delay,) = struct.unpack_from(">i", dict(boxes(parts[b"edts"]))[b"elst"], 12)
        rows = [(round(length * 1000), delay + round(start * scale)) for start, length in spans]
        table = b"".join(struct.pack(">IiHH", *row, 1, 0) for row in rows)
        parts[b"edts"] = box(b"elst", struct.pack(">II", 0, len(rows)) + table)
        return b"".join(box(*part) for part in parts.items())

    return edit_box("moov/trak", edit_track)


def flashes(video):
    """The time of each flash, and the second of the source that it is from."""
    frames = video.frames(slice(None), size=(30, 40))
    return [
        (time, bar_number(frame) // FPS)
        for time, frame in zip(frames.timestamps, frames.data, strict=True)
        if frame[:20].min() > 200
    ]


def lag(audio, time, second):
    """How many seconds after `time` that second's burst begins in mono sound at RATE."""
    first = round((time - 0.15 - audio.start) * RATE)
    around, noise = audio.data[0, first : first + 4 * BURST], burst(second)
    size = len(around) + BURST
    likeness = np.fft.irfft(np.fft.rfft(around, size) * np.fft.rfft(noise, size).conj(), size)
    best = int(likeness.argmax())
    assert likeness[best] > 0.8 * np.linalg.norm(around) * np.linalg.norm(noise), (
        f"no burst near {time} s"
    )
    return audio.start + (first + best) / RATE - time


def decoded(path, options="", channels=2):
    """All of the sound as `ffmpeg` gives it, shaped (channel, sample)."""
    command = ["ffmpeg", "-v", "error", "-i", path, *options.split(), "-f", "f32le", "-"]
    return np.frombuffer(subprocess.check_output(command), "<f4").reshape(-1, channels).T
