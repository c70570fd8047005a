"""How the command behaves among other programs: failures, other files, pipes and signals."""

import json
import os
import pty
import resource
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from command.test_commands import COMMAND, ENVIRONMENT, clip, run
from corpus import oracle

__all__ = ["clip"]

# Far more work than a test lets it finish.
ENDLESS = "sample clip.mp4 --size 2000 --frames " + ",".join(["::1"] * 100)


def start(line, **options):
    return subprocess.Popen([*COMMAND, *shlex.split(line)], env=ENVIRONMENT, **options)


def contents(folder="."):
    return {str(path): path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("", 2, "Usage"),
        ("sample clip.mp4 -o out", 2, "choose frames with"),
        ("sample clip.mp4 -n 0 -o out", 2, "--count"),
        ("sample clip.mp4 -n 2 --fps 2 -o out", 2, "cannot be used with"),
        ("sample clip.mp4 --fps nan -o out", 2, "positive number"),
        ("sample clip.mp4 --frames 1.5 -o out", 2, "for times, use --at"),
        ("sample clip.mp4 --frames ::0 -o out", 2, "step"),
        ("sample clip.mp4 --frames 1 --slack 1 -o out", 2, "cannot be used with"),
        ("sample clip.mp4 --at 1:75 -o out", 2, "1:75"),
        ("sample clip.mp4 -n 2 --size 10,20 -o out", 2, "WIDTHxHEIGHT"),
        ("sample clip.mp4 -n 2 --crop 500x10+0+0 -o out", 2, "outside the frame"),
        ("sample clip.mp4 -n 2 --dtype float32 -o out", 2, "a .npy file can"),
        ("sample clip.mp4 -n 2 -o one.png", 2, "one frame, not 2"),
        ("sample clip.mp4 -n 2 -o -", 2, "stdout"),
        *[
            (f"sample clip.mp4 -n 1 -o x.{kind}", 2, f"cannot be saved as .{kind.lower()};")
            for kind in ["webp", "gif", "npz", "tif", "mp4", "TIFF", "h5", "zip"]
        ],
        ("sample clip.mp4 -n 1 --image jpeg -o new/x.Avi", 2, "cannot be saved as .avi"),
        ("index clip.mp4 -o x.MP4", 2, "cannot be saved as .mp4"),
        ("sheet clip.mp4 -o x.webp", 2, "must end in .png"),
        ("sheet clip.mp4 -o clip.mp4", 2, "must end in .png"),
        ("plan clip.mp4 -n 2 -o clip.mp4", 2, "must end in .svg"),
        ("sample clip.mp4 -n 2 --append -o out.npy", 2, "--append needs a folder"),
        ("sample clip.mp4 clip.mp4 -n 2 -o out.npy", 2, "with {name} in it"),
        ("sheet . -o sheet.png", 2, "with {name} in it"),
        ("sample . -n 2 -o {name}.gif", 2, "cannot be saved as .gif"),
        ("sample clip.mp4 --frames @missing.csv -o out", 1, "missing.csv: No such file"),
        ("sample clip.mp4 --frames @list.xlsx -o out", 2, "save its sheet as CSV"),
        ("sample clip.mp4 -n 2 --column frame -o out", 2, "cannot be used with"),
        ("index -", 2, "with -o"),
        ("info missing.mp4", 1, "missing.mp4: No such file"),
        ("info notes.txt", 1, "notes.txt: "),
        ("info -", 1, "stdin: "),
        ("sample clip.mp4 --frames 0,100 -o new/out", 1, "clip.mp4: "),
        ("sample clip.mp4 --frames 200:300 -o out", 1, "none of its 100 frames"),
        ("sample clip.mp4 -n 2 -o clip.mp4", 1, "is not a folder"),
        ("sample clip.mp4 -n 2 -o notes.txt/out.npy", 1, "not a directory"),
        ("sheet clip.mp4 --frames : --size 2000 -o sheet.png", 1, "fewer or smaller"),
    ],
)
def test_a_refusal_names_its_cause_and_writes_nothing(line, status, message):
    Path("notes.txt").write_text("not a video\n" * 50)
    before = contents()
    done = run(line, status=status)
    assert message in done.stderr
    assert done.stdout == ""
    assert contents() == before


@pytest.mark.parametrize("out", ["mouse.day1", "take_0.5", "new.mp4/", "old.gif"])
def test_a_folder_may_have_a_dot_in_its_name(out):
    os.mkdir("old.gif")
    run(f"sample clip.mp4 --frames 3 -o {out}")
    assert sorted(os.listdir(out)) == ["frame_000003.png", "manifest.json"]


@pytest.mark.parametrize("subcommand", ["info", "index", "verify"])
def test_several_videos_go_on_past_a_bad_one(subcommand):
    done = run(f"{subcommand} missing.mp4 clip.mp4", status=1)
    assert done.stdout.startswith("clip.mp4")
    assert "missing.mp4" in done.stderr
    assert "1 of 2 videos failed" in done.stderr


def test_output_has_ordinary_permissions():
    run("sample clip.mp4 -n 1 -o out", umask=0o027)
    run("sample clip.mp4 -n 1 -o out.npy", umask=0o027)
    modes = [os.stat(name).st_mode & 0o777 for name in ["out", "out/manifest.json", "out.npy"]]
    assert modes == [0o750, 0o640, 0o640]


@pytest.mark.parametrize("out", ["out.npy", "new/out"])
def test_a_failed_write_leaves_the_old_output(out):
    Path("out.npy").write_text("old")
    before = contents()

    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    done = run(f"sample clip.mp4 -n 9 -o {out}", status=1, preexec_fn=limit_file_size)
    assert "File too large" in done.stderr
    assert contents() == before


def start_endless(out, hangup=signal.SIG_DFL):
    """Returns once the command has begun its output."""

    def set_signals():
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.signal(signal.SIGHUP, hangup)

    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    process = start(f"{ENDLESS} -o {out}", preexec_fn=set_signals, **pipes)
    while not any(Path().glob(".framepick-*/unfinished")) and process.poll() is None:
        time.sleep(0.01)
    return process


@pytest.mark.parametrize(
    ("number", "out"), [(signal.SIGINT, "out"), (signal.SIGTERM, "out.npy"), (signal.SIGHUP, "out")]
)
def test_a_signal_ends_it_quietly_and_leaves_nothing(number, out):
    with start_endless(out) as process:
        process.send_signal(number)
        # A closed terminal sends two.
        while number == signal.SIGHUP and process.poll() is None:
            time.sleep(0.01)
            process.send_signal(number)
        assert process.stdout.read() == b""
    assert process.returncode == -number
    assert os.listdir() == ["clip.mp4"]


def test_nohup_is_respected():
    with start_endless("out", hangup=signal.SIG_IGN) as process:
        status = Path(f"/proc/{process.pid}/status").read_text()
        process.terminate()
    assert int(status.split("SigIgn:")[1].split()[0], 16) >> (signal.SIGHUP - 1) & 1


def test_the_next_run_clears_up_after_a_killed_one_and_not_a_running_one():
    with start_endless("out") as process:
        process.send_signal(signal.SIGSTOP)
        try:
            run("sample clip.mp4 -n 1 -o out")
        finally:
            process.kill()
    assert len(list(Path().glob(".framepick-*"))) == 1
    run("sample clip.mp4 -n 2 --append -o out")
    assert sorted(os.listdir()) == ["clip.mp4", "out"]


def test_json_holds_no_terminal_codes(clip):
    name = str(clip.rename("a\x9b31m\x7f\x1b\u2028.mp4"))
    run("sample -n 1 -o out", name)
    printed = [run(f"{line} --json", name).stdout for line in ["info", "plan -n 1"]]
    for text in [*printed, Path("out/manifest.json").read_text()]:
        assert text.replace("\n", "").isprintable()
        assert json.loads(text)["source"] == name


@pytest.mark.parametrize("line", ["info clip.mp4", "plan clip.mp4 -n 9", "completions zsh", "-h"])
def test_a_closed_pipe_ends_it_quietly(line):
    reader, writer = os.pipe()
    os.close(reader)
    with start(line, stdout=writer, stderr=subprocess.PIPE) as process:
        os.close(writer)
        assert process.stderr.read() == b""
    assert process.returncode == 0


@pytest.mark.parametrize(("more", "label"), [("", b"decoding"), (".", b"video 1 of 2: decoding")])
def test_a_terminal_gets_a_progress_bar(monkeypatch, more, label):
    monkeypatch.setitem(ENVIRONMENT, "TERM", "xterm")
    screen, terminal = pty.openpty()
    with start(f"{ENDLESS} -o out {more}", stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        while b"/10000" not in shown:
            shown += os.read(screen, 1000)
        process.terminate()
    os.close(screen)
    assert label in shown


def test_a_large_selection_needs_little_memory_and_prints_no_progress():
    line = "sample clip.mp4 --frames ::-1 --size 1600x1200 --threads 2 -o out.npy"
    # A child's peak includes its parent's at the fork, so a small process stands between.
    peak = "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    measure = f"import resource, subprocess, sys; subprocess.check_call(sys.argv[1:]); {peak}"
    arguments = [sys.executable, "-c", measure, *COMMAND, *line.split()]
    done = subprocess.run(arguments, capture_output=True, env=ENVIRONMENT, check=True)
    assert done.stderr == b""
    assert int(done.stdout.split()[-1]) * 1024 < os.path.getsize("out.npy") * 0.7
    frames = np.load("out.npy", mmap_mode="r")
    assert [oracle.bar_number(frame) for frame in frames] == list(range(100))[::-1]
    os.remove("out.npy")
