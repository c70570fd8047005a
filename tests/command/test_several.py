"""The command on several videos and on folders."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from command.test_commands import clip, manifest, run
from command.test_manners import start
from servers.nginx import Nginx

__all__ = ["clip"]


@pytest.fixture
def day(clip):
    """A folder as a camera leaves it."""
    os.mkdir("day")
    for name in ["take10.mp4", "take2.MP4", "take1.mp4"]:
        shutil.copy(clip, f"day/{name}")
    for name in ["times.csv", "._take1.mp4"]:
        Path("day", name).write_text("not a video")


def test_a_folder_gives_its_videos_in_natural_order(day):
    done = run("info day clip.mp4 --json")
    sources = [json.loads(line)["source"] for line in done.stdout.splitlines()]
    assert sources == ["day/take1.mp4", "day/take2.MP4", "day/take10.mp4", "clip.mp4"]
    assert done.stderr == "framepick: done: 4 videos, none failed\n"


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("sample -n 2 -o out", "{}"),
        ("sample -n 2 -o out/{folder}-{name}.npy", "day-{}.npy"),
        ("sample -n 1 -o out/{name}.jpg", "{}.jpg"),
        ("sheet -n 2 -o out", "{}.png"),
        ("plan -n 2 -o out", "{}.svg"),
    ],
)
def test_each_video_gets_an_output_and_the_bad_ones_are_listed(day, line, name):
    Path("day/take3.mp4").write_text("not a video")
    os.mkdir("empty")
    done = run(f"{line} empty day", status=1)
    assert {*os.listdir("out")} == {name.format(f"take{number}") for number in (1, 2, 10)}
    assert len(done.stderr.splitlines()) == 3
    assert done.stderr.endswith("2 of 5 videos failed: empty, day/take3.mp4\n")


def test_one_list_serves_every_video(day):
    run("sample day --frames @/dev/stdin -o out", stdin=None, input="frame\n7\n3\n")
    for take in ["take1", "take2", "take10"]:
        assert [frame["index"] for frame in manifest(f"out/{take}")] == [7, 3]


def test_videos_of_one_name_do_not_share_an_output(day, corpus):
    shutil.copy(corpus("h264_rotated.mp4"), "take1.mp4")
    done = run("sample day/take1.mp4 take1.mp4 -n 1 -o {name}.npy", status=1)
    assert "take1.npy is taken by day/take1.mp4" in done.stderr
    assert np.load("take1.npy").shape == (1, 120, 160, 3)
    run("sample day/take1.mp4 take1.mp4 -n 1 -o out/{folder}/{name}.npy")
    assert np.load(f"out/{Path.cwd().name}/take1.npy").shape == (1, 160, 120, 3)


def test_a_videos_name_is_only_a_name(clip):
    names = [b"...mp4", b"a.png.mp4", b"{ext}.mp4", b"caf\xe9.mp4"]
    run("sample -n 2 -o out", *(shutil.copy(bytes(clip), name) for name in names))
    assert {*os.listdir(b"out")} == {b"...mp4", b"a.png", b"{ext}", b"caf\xe9"}
    assert len(manifest("out/a.png")) == 2


def test_a_urls_secrets_stay_out_of_names_and_the_summary(clip):
    with Nginx() as server:
        url = server.url + server.publish(clip)
        done = run("sample -n 1 -o out", f"{url}?key=secret", f"{url}x/b?key=secret", status=1)
    assert "1 of 2 videos failed" in done.stderr
    assert "secret" not in done.stderr
    assert os.listdir("out") == [Path(url).stem]


def test_a_closed_pipe_does_not_stop_the_remaining_videos(day):
    with start("sample day -n 1 -o out", stdout=subprocess.PIPE) as process:
        process.stdout.close()
    assert (process.returncode, len(os.listdir("out"))) == (0, 3)
