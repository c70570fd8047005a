"""An installed wheel against $FRAMEPICK_CORPUS, which another platform wrote. Needs no FFmpeg."""

import json
import pickle
import platform
import shutil
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
import reference
from PIL import Image

import corpus
import framepick
from corpus.cache import EXPORTED

pytestmark = pytest.mark.filterwarnings("ignore::framepick.DamageWarning")

ANSWERS = EXPORTED / "answers"
AWKWARD = "día 1 映像"
IS_ARM = platform.machine() in ("aarch64", "arm64")
COMMAND = [sys.executable, "-m", "framepick"]


@pytest.fixture
def clip(tmp_path):
    (tmp_path / AWKWARD).mkdir()
    return Path(shutil.copy(corpus.path("plain_h264.mp4"), tmp_path / AWKWARD / f"{AWKWARD}.mp4"))


def run(*arguments, status=0, command=COMMAND, **options):
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    done = subprocess.run([*command, *arguments], capture_output=True, **options)
    assert done.returncode == status, done.stderr
    return (done.stderr if status else done.stdout).decode()


@pytest.mark.parametrize("name", [*corpus.RECIPES, *corpus.REAL])
def test_a_saved_index_opens_and_is_what_this_platform_would_save(name):
    saved = framepick.Index.load(ANSWERS / f"{name}.index")
    own = framepick.open(corpus.path(name), on_damage="nearest")
    assert own.index.to_bytes() == saved.to_bytes()
    video = framepick.open(corpus.path(name), index=saved, on_damage="nearest")
    assert np.array_equal(video[3 % len(video)], own[3 % len(own)])


@pytest.mark.parametrize("name", reference.VIDEOS)
def test_the_vector_kernels_give_the_other_platforms_bytes(name):
    expected = json.loads((ANSWERS / "digests.json").read_text())[name]
    found = reference.digests(corpus.path(name))
    compared = reference.OUTPUTS
    if IS_ARM and "10bit" not in name:
        # The others begin with libswscale's RGB, as the hosts do, and that is rounded otherwise.
        compared = [o for o in compared if "size" in o and o.get("resampler", "fast") == "fast"]
    assert len(compared) >= 7
    assert [o for o in compared if found[str(o)] != expected[str(o)]] == []


def test_full_size_rgb_differs_only_on_arm_and_by_rounding():
    frame = framepick.open(corpus.path(reference.VIDEOS[0]))[37]
    assert abs(frame.astype(int) - np.load(ANSWERS / "frame.npy")).max() <= 3 * IS_ARM


def test_every_kind_of_source_gives_the_same(clip):
    expected = framepick.open(clip.read_bytes())[42]
    handler = partial(SimpleHTTPRequestHandler, directory=clip.parents[1])
    with clip.open("rb") as file, ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/{AWKWARD}/{clip.name}"
        for source in (clip, str(clip), clip.as_uri(), file, url):
            assert np.array_equal(framepick.open(source)[42], expected), source
        server.shutdown()
    assert np.array_equal(pickle.loads(pickle.dumps(framepick.open(clip)))[42], expected)
    assert np.array_equal(framepick.concat(clip.parent / "*.mp4")[42], expected)


def test_errors_have_their_usual_classes(clip):
    with pytest.raises(FileNotFoundError) as missing:
        framepick.open(clip.parent / "nowhere" / clip.name)
    assert AWKWARD in missing.value.filename
    with pytest.raises(IsADirectoryError):
        framepick.open(clip.parent)


def test_a_growing_file_is_refreshed(tmp_path):
    data, path = corpus.path("plain_h264.ts").read_bytes(), tmp_path / "growing.ts"
    with path.open("wb", buffering=0) as writer:
        writer.write(data[: len(data) // 2])
        video = framepick.open(path)
        assert len(video) < 100
        writer.write(data[len(data) // 2 :])
        video.refresh()
    assert np.array_equal(video[99], framepick.open(data)[99])


def test_sound_is_decoded_and_resampled():
    audio = framepick.open(corpus.path("h264_moov_first_audio.mp4")).audio(1, 2, sample_rate=16_000)
    strongest_hertz = np.abs(np.fft.rfft(audio.data[0])).argmax()
    assert (audio.data.shape[1], strongest_hertz) == (16_000, 440)


def test_the_command_reads_and_writes_awkward_paths(clip):
    folder, expected = clip.parent, framepick.open(clip).sample(3).data
    assert AWKWARD in run("info", clip)
    (folder / "lista ñ.txt").write_text("0\r\n50\r\n99\r\n", newline="")
    for selection in (["-n", "2"], ["--frames", f"@{folder / 'lista ñ.txt'}"]):
        run("sample", clip, *selection, "--overwrite", "-o", folder / "fotos é")
    pictures = [np.asarray(Image.open(path)) for path in sorted(folder.glob("fotos é/*.png"))]
    assert np.array_equal(pictures, framepick.open(clip).frames([0, 50, 99]).data)
    run("index", clip, "-o", folder / "índice")
    run("sample", clip, "-n", "3", "--index", folder / "índice", "-o", folder / "{name}.npy")
    assert np.array_equal(np.load(folder / f"{AWKWARD}.npy"), expected)
    run("sheet", clip, "-o", folder / "hoja ñ.png")
    assert Image.open(folder / "hoja ñ.png").format == "PNG"
    run("verify", folder)
    assert f"{AWKWARD}.avi" in run("info", clip.with_suffix(".avi"), status=1)
    assert not list(folder.glob(".framepick-*"))


def test_the_command_reads_and_writes_pipes(clip):
    assert json.loads(run("info", "--json", "-", input=clip.read_bytes()))["num_frames"] == 100
    with clip.open("rb") as file:
        assert json.loads(run("info", "--json", "-", stdin=file))["num_frames"] == 100
    run("sample", "-", "-n", "3", "-o", clip.with_suffix(".npy"), input=clip.read_bytes())
    assert np.array_equal(np.load(clip.with_suffix(".npy")), framepick.open(clip).sample(3).data)


def test_a_silent_pipe_times_out():
    arguments = [*COMMAND, "info", "--timeout", "0.2", "-"]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert b"time" in process.stderr.read()
        assert process.wait() == 1


@pytest.mark.skipif(sys.platform != "win32", reason="elsewhere the shell expands patterns")
def test_the_launcher_expands_patterns(clip):
    launcher = [Path(sys.prefix, "Scripts", "framepick.exe")]
    assert clip.name in run("info", clip.parent / "*.mp4", command=launcher)
