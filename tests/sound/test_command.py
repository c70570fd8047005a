"""`framepick audio`, and the tracks in `framepick info`."""

import json
import os
import shutil
import wave
from pathlib import Path

import numpy as np
import pytest

import framepick
from command.test_commands import run

from .flashes import decoded, make
from .test_damage import sound_packets
from .test_tracks import TWO


@pytest.fixture(autouse=True)
def video(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return framepick.open(shutil.copy(make("a.mp4", TWO), "talk.mp4"))


def test_each_format_holds_what_python_gives(video):
    expected = video.audio(1.5, 3, sample_rate=16_000).data
    for output in ("a.npy", "a.wav", "floats.wav --float"):
        run(f"audio talk.mp4 --start 1.5 --end 0:03 --sample-rate 16000 -o {output}")
    np.testing.assert_array_equal(np.load("a.npy"), expected)
    np.testing.assert_array_equal(decoded("floats.wav"), expected)
    np.testing.assert_allclose(decoded("a.wav"), expected, atol=2**-16)
    with wave.open("a.wav") as file:
        assert file.getparams()[:4] == (2, 2, 16_000, 24_000)


@pytest.mark.parametrize("output", ["a.npy", "a.wav --float"])
def test_a_long_gap_takes_no_room(encode, output):
    sources = "-f lavfi -i color=s=32x32:r=1:d=2 -f lavfi -i sine=d=2:r=48000"
    late = "-vf setpts=N*300/TB -fps_mode passthrough -af 'asetpts=PTS+gte(T\\,1)*200/TB'"
    path = encode("gap.mkv", f"{late} -ac 2 -c:v libx264 -c:a flac -frame_size 1024", src=sources)
    run(f"audio --sample-rate 16000 -o {output}", path)
    written = Path(output.split()[0])
    expected = framepick.open(path).audio(sample_rate=16_000).data
    assert expected[:, 201 * 16_000 :].any()
    samples = np.load(written) if written.suffix == ".npy" else decoded(written)
    assert np.array_equal(samples, expected)
    with open("hole", "wb") as hole:
        hole.truncate(written.stat().st_size)
    if os.stat("hole").st_blocks == 0:
        assert written.stat().st_blocks * 512 < 2 << 20


def test_verify_checks_the_sound():
    assert "32 windows of sound" in run("verify talk.mp4").stdout


def test_several_videos_and_another_track():
    shutil.copy("talk.mp4", "other.mp4")
    run("audio talk.mp4 other.mp4 --track 2 -o sounds")
    assert sorted(path.name for path in Path("sounds").iterdir()) == ["other.wav", "talk.wav"]
    assert decoded("sounds/talk.wav", channels=1).shape == (1, 8 * 32_000)


def test_failures_leave_nothing(corpus):
    assert ".wav or .npy" in run("audio talk.mp4 -o a.mp3", status=2).stderr
    assert "no sound track" in run("audio -o a.wav", corpus("plain_h264.mp4"), status=1).stderr
    assert [path.name for path in Path().iterdir()] == ["talk.mp4"]


def test_damage_is_a_warning():
    data, packet = bytearray(Path("talk.mp4").read_bytes()), sound_packets("talk.mp4")[100]
    data[int(packet["pos"]) : int(packet["pos"]) + 20] = b"\x55" * 20
    Path("hurt.mp4").write_bytes(data)
    said = run(f"audio hurt.mp4 --track {packet['stream_index']} -o a.wav").stderr
    assert "damaged sound became silence in 1 place" in said


def test_info_lists_the_tracks(video):
    text = run("info talk.mp4").stdout
    assert "track 0    video, h264, 160x120\n" in text
    assert "track 2    audio, ac3, 32000 Hz, 1 channel, fra\n" in text
    listed = json.loads(run("info talk.mp4 --json").stdout)["tracks"]
    assert [framepick.Track(**track) for track in listed] == video.tracks
