"""Sound beside TorchCodec's `AudioDecoder`."""

from __future__ import annotations

import shlex
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from tests.servers import Nginx, Proxy

import framepick

from .clips import FPS, FRAMES, LOOPS_AN_HOUR, clip, encoded
from .report import Report, Settings, millis, times
from .timing import OURS, race

# A chord under some noise: an encoder spends its whole rate on it.
MUSIC = "0.1*(sin(1382*t)+sin(1741*t))+0.05*random(0)|0.1*sin(2071*t)+0.05*random(1)"
MONO_16K = (16_000, 1)
AS_STORED = (None, None)


def with_sound(suffix: str, codec: str) -> Path:
    inputs = f"-i {shlex.quote(str(clip('loop')))} -f lavfi -i 'aevalsrc={MUSIC}:s=48000'"
    args = f"{inputs} -t {FRAMES // FPS} -c:v copy -c:a {codec} -b:a 128k"
    return encoded(f"loop_{codec}", suffix, args)


def an_hour() -> Path:
    loop = shlex.quote(str(with_sound(".mp4", "aac")))
    return encoded("hour_aac", ".mp4", f"-stream_loop {LOOPS_AN_HOUR - 1} -i {loop} -c copy")


def ours(source: Path | str, span: tuple[int, int], form: tuple[Any, Any]) -> Any:
    with framepick.open(source, threads=1) as video:
        return video.audio(*span, sample_rate=form[0], channels=form[1]).data


def decoder(module: str, path: Path, span: tuple[int, int], form: tuple[Any, Any]) -> Any:
    opened = __import__(module, fromlist=["AudioDecoder"]).AudioDecoder(
        path, sample_rate=form[0], num_channels=form[1]
    )
    return opened.get_samples_played_in_range(*span).data.numpy()


def sound(settings: Settings) -> Report:
    """Opening a file and reading its sound, beside TorchCodec, and the bytes that it takes."""
    report = Report(["request", "framepick", "its stand-in", "TorchCodec", "speed-up"])
    short, hour = with_sound(".mp4", "aac"), an_hour()
    for label, path, span, form in [
        ("30 s of AAC", short, (0, 30), AS_STORED),
        ("30 s of AAC, to 16 kHz mono", short, (0, 30), MONO_16K),
        (
            "30 s of Opus in Matroska, to 16 kHz mono",
            with_sound(".mkv", "libopus"),
            (0, 30),
            MONO_16K,
        ),
        ("10 s of an hour of MP4", hour, (1800, 1810), AS_STORED),
        ("10 s of an hour of MP4, to 16 kHz mono", hour, (1800, 1810), MONO_16K),
    ]:
        contenders = {
            OURS: partial(ours, path, span, form),
            f"{OURS}, stand-in": partial(
                decoder, "framepick.torchcodec.decoders", path, span, form
            ),
            "TorchCodec": partial(decoder, "torchcodec.decoders", path, span, form),
        }
        result = race(contenders, settings.repeats, compare=False)
        report.record(label, result)
        cells = [millis(seconds) for seconds in result.seconds.values()]
        report.add(label, *cells, times(result.ratio("TorchCodec")))

    with Nginx() as nginx, Proxy(nginx.url) as proxy:
        remote = ours(proxy.url + nginx.publish(hour), (1800, 1810), AS_STORED)
        sent = proxy.bytes_sent
    with framepick.open(hour) as video:
        is_same = np.array_equal(video.audio(1800, 1810).data, remote)
        read = video.stats.bytes_read
    for label, count in [("read for those 10 s, opening included", read), ("sent over HTTP", sent)]:
        share = report.figures[label] = count / hour.stat().st_size
        cell = f"{share:.2%} of the file" if is_same else "DIFFERENT"
        report.add(label, cell, "", "", "")
    return report
