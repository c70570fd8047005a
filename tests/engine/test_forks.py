"""A child never inherits a lock that another thread held inside FFmpeg, PyO3 or the C library."""

import io
import os
import signal
import struct
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest

import corpus
import framepick

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")

TINY = "-f lavfi -i testsrc2=s=16x16:d=0.1"


def with_many_channel_names():
    """The demuxer gives each new name to iconv."""

    def stream(name):
        channels = " ".join(f"-program title={name}{n}:st=0" for n in range(40))
        return corpus.encode(f"{name}.ts", f"-c:v libx264 {channels}", src=TINY).read_bytes()

    def names(data):
        packets = [data[at : at + 188] for at in range(0, len(data), 188)]
        return b"".join(packet for packet in packets if packet[1] & 31 == 0 and packet[2] == 0x11)

    short = stream("a")
    return short + (names(short) + names(stream("b"))) * 100 + short, short


def with_many_dates():
    """The demuxer gives each movie header's date to gmtime."""
    dated = "-c:v libx264 -metadata creation_time=2020-01-02T03:04:05Z"
    short = corpus.encode("dated.mp4", dated, src=TINY).read_bytes()
    moov, mvhd = short.rindex(b"moov") - 4, short.rindex(b"mvhd") - 4
    body = short[mvhd : mvhd + 108] * 5000 + short[moov + 8 :]
    return short[:moov] + struct.pack(">I4s", len(body) + 8, b"moov") + body, short


@contextmanager
def meanwhile(work):
    done = threading.Event()

    def repeat():
        while not done.is_set():
            work()

    threads = [threading.Thread(target=repeat) for _ in range(2)]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        done.set()
        for thread in threads:
            thread.join()


def in_child(work):
    """The child's exit code, which is that of SIGALRM if it hangs."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    try:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(20)
        work()
        os._exit(0)
    finally:
        os._exit(1)


@pytest.mark.parametrize("make", [with_many_channel_names, with_many_dates])
def test_a_child_reads_whatever_other_threads_were_reading(make):
    long, short = make()
    with meanwhile(lambda: framepick.open(long)):
        for _ in range(40):
            assert in_child(lambda: framepick.open(short)[0]) == 0


FIRST_CALL = """
import os, signal, sys, threading, time
import framepick

path = sys.argv[1]
video = framepick.open(path) if sys.argv[3] == "open" else None
call, children = compile(sys.argv[2], "call", "exec"), []

def work():
    try:
        exec(call)
    except framepick.Error:
        pass

# This thread then gets the GIL, and forks, nearly whenever the other lets go of it.
sys.setswitchinterval(1e-6)
thread = threading.Thread(target=work)
thread.start()
while thread.is_alive() and len(children) < 60:
    children.append(os.fork())
    if not children[-1]:
        signal.alarm(20)
        work()
        os._exit(0)
    time.sleep(0)
print(*(os.waitpid(child, 0)[1] for child in children))
"""


@pytest.mark.parametrize(
    "call",
    [
        "framepick.open(path)",
        "framepick.open(b'no video')",
        "video.frames([0], dtype='float32')",
        "video.timestamps",
        "video.plan([0])._repr_svg_()",
    ],
)
def test_a_child_repeats_the_first_call_that_another_thread_was_in(call, tmp_path):
    path = tmp_path / "short.mp4"
    path.write_bytes(with_many_dates()[1])
    command = [sys.executable, "-c", FIRST_CALL, path, call, "open" * call.startswith("video")]
    for _ in range(3):
        assert set(subprocess.check_output(command, text=True).split()) <= {"0"}


def test_a_child_reads_while_other_threads_let_go_of_python_objects():
    """Each closed reader drops its source and its callback without the GIL."""
    short = with_many_dates()[1]

    def read():
        framepick.open(short, progress=lambda *_: None).close()

    with meanwhile(read):
        for _ in range(200):
            assert in_child(read) == 0


def test_a_fork_does_not_wait_for_a_source_that_waits():
    data = corpus.path("h264_plain.ts").read_bytes()
    is_reading, has_forked, waits = threading.Event(), threading.Event(), []

    class Stalling(io.RawIOBase):
        """It stalls in the middle of the file, where only the demuxer reads."""

        inner = io.BytesIO(data * 40)
        seek, tell, seekable, readable = inner.seek, inner.tell, inner.seekable, inner.readable

        def readinto(self, into):
            if self.tell() > 10 * len(data) and not is_reading.is_set():
                is_reading.set()
                waits.append(has_forked.wait(8))
            return self.inner.readinto(into)

    thread = threading.Thread(target=framepick.open, args=[Stalling()])
    thread.start()
    assert is_reading.wait(60)
    code = in_child(has_forked.set)
    has_forked.set()
    thread.join()
    assert (code, waits) == (0, [True])
