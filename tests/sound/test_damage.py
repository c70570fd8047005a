"""Damaged sound becomes silence, and what follows stays in its place."""

import json
import random
import subprocess
import warnings

import numpy as np
import pytest

import framepick

from .flashes import RATE, make


def sound_packets(path):
    command = ["ffprobe", "-v", "error", "-select_streams", "a", "-show_packets", "-of", "json"]
    return json.loads(subprocess.check_output([*command, path]))["packets"]


def assert_only_hurt_near(good, data, start, end):
    """Returns the spans reported, which are silent and lie between the two times."""
    video = framepick.open(data)
    with pytest.warns(framepick.DamageWarning, match="sound is damaged at") as warned:
        audio = video.audio(0, 8)
        video.audio(0, 8)
    assert [warning.filename for warning in warned] == [__file__]
    expected = framepick.open(good).audio(0, 8).data
    for part in (slice(0, round(start * RATE)), slice(round(end * RATE), None)):
        np.testing.assert_allclose(audio.data[:, part], expected[:, part], atol=0.02)
    for first, last in audio.damaged:
        assert start <= first < last <= end
        assert not audio.data[:, round(first * RATE) : round(last * RATE)].any()
    assert video.audio(0, start).damaged == []
    return audio.damaged


@pytest.mark.parametrize(
    ("suffix", "codec"),
    [("mp4", "aac"), ("mp4", "ac3"), ("mp4", "libmp3lame"), ("mov", "alac"), ("mkv", "flac")],
)
def test_broken_packets(suffix, codec):
    good = make(f"a.{suffix}", f"-c:a {codec} -aac_pns 0")
    data = bytearray(good.read_bytes())
    hit = [packet for packet in sound_packets(good) if 2.7 <= float(packet["pts_time"]) < 3]
    for packet in hit:
        # Matroska's positions are those of a header of 4 bytes.
        start, size = int(packet["pos"]) + 4 * (suffix == "mkv"), int(packet["size"])
        data[start : start + size] = b"\x55" * size
    ((first, last),) = assert_only_hurt_near(good, data, 2.69, 3.3)
    seconds = sum(float(packet["duration_time"]) for packet in hit)
    assert last - first == pytest.approx(seconds, abs=0.005)


def test_a_flipped_bit_that_only_a_checksum_shows():
    good = make("a.mp4", "-c:a ac3")
    data, packet = bytearray(good.read_bytes()), sound_packets(good)[90]
    data[int(packet["pos"]) + 300] ^= 4
    assert_only_hurt_near(good, data, 2.8, 3)


@pytest.mark.parametrize("codec", ["aac", "mp2"])
def test_lost_transport_packets(codec):
    good = make("a.ts", f"-c:a {codec} -aac_pns 0")
    data = good.read_bytes()
    packets = [data[at : at + 188] for at in range(0, len(data), 188)]
    sound = [at for at, packet in enumerate(packets) if packet[1] & 31 == 1 and packet[2] == 1]
    lost = set(sound[len(sound) // 2 :][:20])
    data = b"".join(packet for at, packet in enumerate(packets) if at not in lost)
    assert_only_hurt_near(good, data, 3.5, 4.7)


@pytest.mark.parametrize("suffix", ["mkv", "flv"])
def test_a_hole_that_the_demuxer_skips(suffix):
    good = make(f"a.{suffix}", "-c:a aac -aac_pns 0 -cluster_time_limit 200")
    data, start = bytearray(good.read_bytes()), int(sound_packets(good)[170]["pos"]) - 3
    data[start : start + 4000] = bytes(4000)
    assert assert_only_hurt_near(good, data, 3.5, 4.2)


def test_a_download_that_stopped():
    good = make("a.mp4", "-c:a aac -movflags faststart")
    data = good.read_bytes()[: int(sound_packets(good)[200]["pos"])]
    ((first, last),) = assert_only_hurt_near(good, data, 4.2, 8)
    assert (first, last) == pytest.approx((199 * 1024 / RATE, 8), abs=0.03)


@pytest.mark.parametrize(
    ("suffix", "codec"),
    [("mp4", "aac"), ("mkv", "libopus"), ("mkv", "libvorbis"), ("ts", "ac3"), ("flv", "aac")],
)
def test_random_damage_gives_sound_of_the_right_length_or_an_error(suffix, codec):
    good, chance, read = make(f"a.{suffix}", f"-c:a {codec} -t 2").read_bytes(), random.Random(2), 0
    for _ in range(20):
        data = bytearray(good)
        for _ in range(30):  # After the headers of Vorbis, without which nothing plays.
            data[chance.randrange(6000, len(data))] = chance.randrange(256)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", framepick.DamageWarning)
            try:
                video = framepick.open(data, limits=framepick.Limits(timeout=20))
                clips = video.audio_clips([0, 1.2], 0.7, sample_rate=8000, channels=1)
            except (framepick.FormatError, framepick.LimitError):
                continue
        assert clips.shape == (2, 1, 5600)
        read += 1
    assert read >= 10
