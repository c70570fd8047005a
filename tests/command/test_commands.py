"""What the command's subcommands give."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import framepick
from corpus import oracle
from corpus.builders import H264, source
from servers.nginx import Nginx

COMMAND = [sys.executable, "-m", "framepick"]
# Tests change folder, where a relative PYTHONPATH would no longer find the package.
ENVIRONMENT = {**os.environ, "PYTHONPATH": str(Path(framepick.__file__).parents[1])}
SUBCOMMANDS = ["info", "sample", "sheet", "audio", "plan", "index", "verify", "completions"]
SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture(autouse=True)
def clip(corpus, tmp_path, monkeypatch):
    """An empty working folder but for clip.mp4: 100 numbered frames, a keyframe every 20."""
    monkeypatch.chdir(tmp_path)
    return Path(shutil.copy(corpus("plain_h264.mp4"), "clip.mp4"))


def run(line, *more, status=0, **options):
    arguments = [*COMMAND, *shlex.split(line), *more]
    options.setdefault("stdin", subprocess.DEVNULL)
    done = subprocess.run(arguments, capture_output=True, text=True, env=ENVIRONMENT, **options)
    assert done.returncode == status, done.stderr
    return done


def manifest(folder):
    return json.loads(Path(folder, "manifest.json").read_text())["frames"]


def test_info_agrees_with_python(corpus):
    path = corpus("h264_rotated.mp4")
    facts = json.loads(run("info --json", path).stdout)
    with framepick.open(path) as video:
        for name in ["width", "height", "num_frames", "fps", "duration", "codec", "rotation"]:
            assert facts[name] == getattr(video.metadata, name)
    assert re.search(r"size +120x160, after turning.*\n +frames +100\n", run("info", path).stdout)


@pytest.mark.parametrize(
    ("selection", "expected"),
    [
        ("-n 4", [0, 33, 66, 99]),
        ("-n 3 --start 1 --end 0:02.01", [25, 37, 50]),
        ("--frames 7,0,7,20:23,-1", [7, 0, 7, 20, 21, 22, 99]),
        ("--frames -2:,::40,3:0:-1,98:500", [98, 99, 0, 40, 80, 3, 2, 1, 98, 99]),
        ("--at 1.5,00:00:00.03", [37, 0]),
        ("--at 00:00:01,500", [37]),
        ("--at 0:00:01,500,2,00:00:00,040", [37, 50, 1]),
        ("--at 1,2", [25, 50]),
        ("--at 0:01,0:02 --at 00:00:01,2", [25, 50, 25, 50]),
        ("--at 0.03 --rule nearest", [1]),
        ("--keyframes", [0, 20, 40, 60, 80]),
        ("--keyframes -n 2", [0, 80]),
        ("--fps 5 --max-frames 2", [0, 99]),
    ],
)
def test_selections(selection, expected):
    run(f"sample clip.mp4 {selection} -o out")
    frames = manifest("out")
    assert [frame["index"] for frame in frames] == expected
    assert [frame["timestamp"] for frame in frames] == pytest.approx(np.divide(expected, 25))
    shown = [oracle.bar_number(np.asarray(Image.open(f"out/{frame['file']}"))) for frame in frames]
    assert shown == expected
    assert len(os.listdir("out")) == len(set(expected)) + 1


@pytest.mark.parametrize(
    ("options", "output"),
    [
        ("", {}),
        ("--size 50x30 --interpolation area", {"size": (30, 50), "interpolation": "area"}),
        ("--size 33 --crop 90x70+11+5", {"size": 33, "crop": (5, 11, 70, 90)}),
        ("--format bgr --dtype float32", {"format": "bgr", "dtype": "float32"}),
        ("--layout NCHW --dtype uint16", {"layout": "NCHW", "dtype": "uint16"}),
    ],
)
def test_an_array_is_pythons(clip, options, output):
    run(f"sample clip.mp4 --fps 2 {options} -o new/out.npy")
    with framepick.open(clip) as video:
        expected = video.sample(fps=2, **output).data
    np.testing.assert_array_equal(np.load("new/out.npy"), expected, strict=True)


def test_picture_files(clip, corpus):
    with framepick.open(clip) as video:
        frame = video[9]
    run("sample clip.mp4 --frames 9 -o one.png")
    np.testing.assert_array_equal(Image.open("one.png"), frame)
    run("sample clip.mp4 --frames 9 --image jpeg -o out")
    assert np.abs(np.asarray(Image.open("out/frame_000009.jpg"), int) - frame).mean() < 4
    run("sample --frames 2 --format gray --dtype uint16 -o deep.png", corpus("ffv1_gray16.mkv"))
    with framepick.open(corpus("ffv1_gray16.mkv")) as video:
        np.testing.assert_array_equal(Image.open("deep.png"), video.planes(2)[0])


def test_sample_and_plan_report_the_same_work(clip):
    with framepick.open(clip) as video:
        plan = video.plan([0, 33, 66, 99])
    report = run("sample clip.mp4 -n 4 -o out.npy").stdout
    assert f"decoded {plan.pictures} pictures" in report
    assert f"a serial decode takes {plan.serial_pictures} pictures" in report
    assert "takes 100 pictures" in run("sample clip.mp4 --frames 90: -o out.npy").stdout
    printed = json.loads(run("plan clip.mp4 -n 4 --json").stdout)
    assert (printed["pictures"], printed["wanted"]) == (plan.pictures, plan.wanted)
    assert [part["decoded"] for part in printed["runs"]] == [part.decoded for part in plan.runs]
    assert f"4 frames in 4 runs: {plan.pictures} pictures" in run("plan clip.mp4 -n 4").stdout
    relaxed = json.loads(run("plan clip.mp4 -n 4 --slack 0.5 --json").stdout)
    assert relaxed["pictures"] < plan.pictures


def test_a_sheet_has_its_tiles_and_a_label_under_each(clip):
    run("sheet clip.mp4 --frames 5,50,95 --columns 2 -o sheet.png")
    sheet = np.asarray(Image.open("sheet.png"))
    labels = set()
    with framepick.open(clip) as video:
        for number, top, left in [(5, 36, 8), (50, 36, 176), (95, 180, 8)]:
            cell = sheet[top : top + 140, left : left + 160]
            np.testing.assert_array_equal(cell[:120], video[number])
            assert min(cell[120:, :55].max(), cell[120:, 100:].max()) > 150
            labels.add(cell[120:].tobytes())
    assert len(labels) == 3


def test_a_timeline_keeps_the_file_name_as_text(clip):
    name = "<script>&\"'\x1b.mp4"
    clip.rename(name)
    run("plan -n 4 -o plan.svg", name)
    picture = ElementTree.parse("plan.svg").getroot()
    assert picture.find(f"{SVG}title").text == name.replace("\x1b", "\ufffd")
    bars = {path.get("class"): path.get("d").count("M") for path in picture.iter(f"{SVG}path")}
    plan = json.loads(run("plan -n 4 --json", name).stdout)
    skipped = sum(len(part["skipped"]) for part in plan["runs"])
    assert bars == {"keyframes": 5, "wanted": 4, "decoded": plan["pictures"], "skipped": skipped}
    assert "\x1b" not in run("info", name).stdout


def test_indexes_are_saved_and_used(corpus):
    shutil.copy(corpus("plain_h264.mkv"), "other.mkv")
    run("index clip.mp4 other.mkv --verified")
    assert framepick.Index.load("other.mkv.fpidx").kind == "decoded"
    facts = json.loads(run("info other.mkv --index other.mkv.fpidx --json").stdout)
    assert facts["index_kind"] == "decoded"
    run("info other.mkv --index clip.mp4.fpidx", status=1)
    run("index other.mkv -o chosen.idx")
    assert framepick.Index.load("chosen.idx").kind == "scanned"
    run("index other.mkv -o clip.mp4", status=1)
    assert Path("clip.mp4").read_bytes() == corpus("plain_h264.mp4").read_bytes()


def test_damage_is_reported(corpus):
    damaged = corpus("h264_blank_packet.mp4")
    assert re.search(r": ok, .*\n  damaged frames: \d", run("verify", damaged).stdout)
    run("sample --frames : -o out.npy", damaged, status=1)
    assert os.listdir() == ["clip.mp4"]
    run("sample --frames : --on-damage nearest -o out.npy", damaged)
    assert len(np.load("out.npy")) == 100


def test_half_a_download_is_announced(encode):
    data = encode("faststart.mp4", f"{H264} -movflags faststart").read_bytes()
    Path("half.mp4").write_bytes(data[: len(data) // 2])
    assert "the file is truncated" in run("sample half.mp4 --frames 0 -o a.png").stderr
    assert "the file is truncated" in run("info half.mp4").stdout


def test_every_kind_of_source_gives_the_same(clip):
    def sampled(location, **options):
        run("sample -n 3 -o out.npy", location, **options)
        return Path("out.npy").read_bytes()

    expected = sampled(clip)
    for name in [b"caf\xe9 %d.mp4", b"a:b.mp4"]:
        assert sampled(shutil.copy(bytes(clip), name)) == expected
    with clip.open("rb") as file:
        assert sampled("-", stdin=file) == expected
    with subprocess.Popen(["cat", clip], stdout=subprocess.PIPE) as cat:
        assert sampled("-", stdin=cat.stdout) == expected
    with Nginx() as server:
        url = server.url + server.publish(clip)
        assert sampled(url) == expected
        assert "secret" not in run("info", f"{url}?token=secret").stdout


def test_a_stream_can_be_chosen(corpus):
    for stream in (0, 1):
        facts = run(f"info --json --stream {stream}", corpus("h264_two_videos.mkv")).stdout
        assert json.loads(facts)["stream"] == stream


@pytest.mark.parametrize("page", ["docs", "", *SUBCOMMANDS])
def test_the_examples_run(encode, tmp_path, page):
    if page == "docs":
        text = (Path(__file__).parents[2] / "docs/command.md").read_text()
        examples = "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL))
    else:
        examples = run(f"{page} --help").stdout.split("Examples:\n")[1].split("\n\n")[0]
    assert examples.count("framepick") >= 2
    inputs = source(140, rate="2") + " -f lavfi -i sine=r=8000:d=12"
    shutil.copy(encode("talk.mp4", H264, src=inputs), "talk.mp4")
    (tmp_path / ".config/fish/completions").mkdir(parents=True)
    script = f'framepick() {{ {shlex.join(COMMAND)} "$@"; }}\nHOME=$PWD\n{examples}'
    script = script.replace("python3", shlex.quote(sys.executable))
    subprocess.run(["bash", "-eo", "pipefail", "-c", script], check=True, env=ENVIRONMENT)
