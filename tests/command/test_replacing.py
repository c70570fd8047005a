"""What the command does about files and samples that are there already."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from PIL import Image

import framepick
from command.test_commands import clip, manifest, run
from command.test_manners import contents, start
from corpus.builders import H264, source

__all__ = ["clip"]

# Written by release 0.1.0, for `sample clip.mp4 --frames 5,2,70`.
RELEASED_MANIFEST = Path(__file__).with_name("manifest-0.1.0.json")


@pytest.fixture
def namesake(encode):
    """Another video with the name, size, rate and length of clip.mp4."""
    os.mkdir("day2")
    shutil.copy(encode("negative.mp4", f"-vf negate {H264}", src=source(100)), "day2/clip.mp4")


def refused(line, **options):
    before = contents()
    message = run(line, status=1, **options).stderr
    assert contents() == before
    return message


def numbers(folder):
    frames = manifest(folder)
    assert {"manifest.json", *(frame["file"] for frame in frames)} == {*os.listdir(folder)}
    return [frame["index"] for frame in frames]


@pytest.mark.parametrize(
    ("line", "unnamed", "name"),
    [
        ("sample -n 1", "day/talk.mp4 -o day/{name}.npy", "talk.npy"),
        ("sample -n 1", "day -o day/{name}.jpg", "talk.jpg"),
        ("sheet -n 1", "day -o day", "talk.png"),
        ("audio", "day -o day", "talk.wav"),
        ("plan -n 1", "day -o day", "talk.svg"),
        ("index", "day", "talk.mp4.fpidx"),
        ("index", "day/talk.mp4 -o day", "talk.mp4.fpidx"),
    ],
)
def test_a_file_is_replaced_only_if_named_in_full_or_with_overwrite(encode, line, unnamed, name):
    os.mkdir("day")
    inputs = source(10) + " -f lavfi -i sine=r=8000:d=0.4"
    shutil.copy(encode("short_talk.mp4", H264, src=inputs), "day/talk.mp4")
    # An index, since `index` replaces no other kind of file.
    mine, path = framepick.open("clip.mp4").index.to_bytes(), Path("day", name)
    for allowed in [f"{unnamed} --overwrite", f"day/talk.mp4 -o {path}"]:
        path.write_bytes(mine)
        assert f"{name}: exists; replace it with --overwrite" in refused(f"{line} {unnamed}")
        run(f"{line} {allowed}")
        assert path.read_bytes() != mine


def test_indexing_again_is_no_failure():
    run("index clip.mp4")
    before = contents()
    assert "already saved" in run("index clip.mp4").stdout
    assert contents() == before


def test_a_used_folder_is_refused_with_both_remedies():
    run("sample clip.mp4 --frames 1,2 -o out")
    message = refused("sample clip.mp4 --frames 5 -o out")
    assert "add to it with --append, or replace it with --overwrite" in message
    run("sample clip.mp4 --frames 5 --append --overwrite -o out", status=2)


def test_overwriting_replaces_only_the_earlier_sample():
    run("sample clip.mp4 --frames 1,2 -o out")
    mine = ["frame_000050.png", "notes.txt"]
    for name in mine:
        Path("out", name).write_text("mine")
    listing = json.loads(Path("out/manifest.json").read_text())
    listing["frames"] += [{"file": "../clip.mp4"}, {"file": "notes.txt"}]
    Path("out/manifest.json").write_text(json.dumps(listing))

    done = run("sample clip.mp4 --frames 2,3 --overwrite -o out")
    assert "out: deleted 1 frame of the earlier sample" in done.stderr
    assert {*os.listdir("out")} == {"frame_000002.png", "frame_000003.png", "manifest.json", *mine}
    assert [frame["index"] for frame in manifest("out")] == [2, 3]
    for how in ["--append", "--overwrite"]:
        assert "frame_000050.png: exists" in refused(f"sample clip.mp4 --frames 4,50 {how} -o out")


def test_another_programs_manifest_is_kept():
    Path("manifest.json").write_text('{"frames": []}')
    assert "not from an earlier sample" in refused("sample clip.mp4 -n 2 --overwrite -o .")


def test_appending_keeps_the_earlier_frames_and_the_users_notes(clip):
    run("sample clip.mp4 --frames 5,2,7 --append -o out")
    Path("out/frame_000002.png").write_text("labelled")
    Path("out/frame_000007.png").unlink()
    listing = json.loads(Path("out/manifest.json").read_text())
    listing["mouse"], listing["frames"][0]["label"] = 3, "rearing"
    Path("out/manifest.json").write_text(json.dumps(listing))

    done = run("sample --frames 2,3,7 --append -o out", clip.rename("renamed.mp4"))
    assert "wrote 2 frames to out, which had the other 1" in done.stdout
    assert done.stderr == ""
    assert numbers("out") == [5, 2, 7, 3]
    assert Path("out/frame_000002.png").read_text() == "labelled"
    listing = json.loads(Path("out/manifest.json").read_text())
    assert (listing["mouse"], listing["frames"][0]["label"]) == (3, "rearing")


def test_appending_never_mixes_videos(namesake, corpus):
    run("sample clip.mp4 --frames 1 -o out")
    line = "sample --frames 9 --append"
    assert "of another clip.mp4" in refused(f"{line} clip.mp4 -o ../out", cwd="day2")
    assert "not day2/clip.mp4" in refused(f"{line} day2/clip.mp4 -o out")
    assert "not 80x60" in refused(f"{line} clip.mp4 --size 60 -o out")
    line += f" {corpus('h264_two_videos.mkv')} --size 16x16 -o two"
    run(f"{line} --stream 0")
    assert "of stream 0, not 1" in refused(f"{line} --stream 1")


@pytest.mark.parametrize("extension", ["png", "jpg"])
def test_a_folder_of_the_first_release_can_be_added_to(namesake, extension):
    os.mkdir("out")
    Path("out/manifest.json").write_text(RELEASED_MANIFEST.read_text().replace("png", extension))
    earlier = manifest("out")
    with framepick.open("clip.mp4") as video:
        for frame in earlier:
            Image.fromarray(video[frame["index"]]).save(f"out/{frame['file']}")
    line = "sample clip.mp4 --frames 9 --append -o"
    assert "pictures of another video" in refused(f"{line} ../out", cwd="day2")
    # One picture that has been drawn on does not make it another video.
    Image.new("RGB", (160, 120)).save(f"out/{earlier[0]['file']}")
    run(f"{line} out")
    assert numbers("out") == [5, 2, 70, 9]
    assert manifest("out")[:3] == earlier


def test_appends_at_once_lose_nothing():
    line = "sample clip.mp4 --size 12 --append -o out --frames {}:{}"
    jobs = [start(line.format(at, at + 30), stdout=subprocess.DEVNULL) for at in range(0, 80, 20)]
    assert [job.wait() for job in jobs] == [0] * 4
    assert sorted(numbers("out")) == list(range(90))


@pytest.mark.parametrize(("other", "how"), [("day2/clip.mp4", "--append"), ("clip.mp4", "")])
def test_of_two_runs_that_cannot_share_a_folder_one_fails(namesake, other, how):
    asked = [("clip.mp4", 0), (other, 50)]
    jobs = [start(f"sample {name} --frames {at}:{at + 50} {how} -o out") for name, at in asked]
    statuses = [job.wait() for job in jobs]
    assert sorted(statuses) == [0, 1]
    first = asked[statuses.index(0)][1]
    assert numbers("out") == list(range(first, first + 50))
