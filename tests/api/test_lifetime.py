"""Closing, pickling, threads, signals and the interpreter's exit."""

import gc
import io
import os
import pickle
import shutil
import subprocess
import sys
import textwrap
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import pytest

import framepick
from corpus.oracle import bar_number

SLOW_FILE = """
import io, sys, time
import framepick

class Slow(io.BytesIO):
    def read(self, size):
        time.sleep(0.01)
        return super().read(min(size, 500))

def slow_video(**options):
    return framepick.open(Slow(open(sys.argv[1], "rb").read()), **options)
"""


def run(script, *arguments):
    """A script's output. A process of its own turns a deadlock into a failure."""
    command = [sys.executable, "-c", script, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip()


@pytest.fixture
def path(corpus):
    return corpus("plain_h264.mp4")


def test_a_closed_video_refuses_everything(path):
    video = framepick.open(path)
    started, unstarted = iter(video), iter(video)
    next(started)
    video.close()
    video.close()
    assert video.closed and "closed" in repr(video)
    uses = [len, iter, pickle.dumps, lambda v: v[0], lambda v: v.sample(2), lambda v: v.metadata]
    for use in [*uses, lambda _: next(started), lambda _: next(unstarted)]:
        with pytest.raises(ValueError, match=r"plain_h264.*closed"):
            use(video)


def test_closing_frees_the_file_despite_iterators(path):
    before = set(os.listdir("/dev/fd"))
    video = framepick.open(path)
    started, unstarted = iter(video), iter(video)
    next(started)
    video.close()
    assert set(os.listdir("/dev/fd")) == before
    del unstarted


def test_an_iterator_keeps_its_video_open(path):
    assert sum(1 for _ in iter(framepick.open(path))) == 100


def test_a_pickle_carries_the_index_and_options(corpus, tmp_path, monkeypatch):
    shutil.copy(corpus("plain_h264.ts"), tmp_path / "a.ts")
    monkeypatch.chdir(tmp_path)
    limits = framepick.Limits(max_output_bytes=100_000)
    video = framepick.open("a.ts", seek="verified", threads=3, limits=limits, progress=lambda *_: 0)
    monkeypatch.chdir("/")
    copy = pickle.loads(pickle.dumps(video))
    assert video.stats.pictures_decoded >= 100 > copy.stats.pictures_decoded
    assert (copy.index, copy.threads, bar_number(copy[77])) == (video.index, 3, 77)
    with pytest.raises(framepick.LimitError):
        copy[:2]


@pytest.mark.parametrize("wrap", [bytes, bytearray, memoryview, io.BytesIO])
def test_videos_in_memory_pickle(path, wrap):
    video = framepick.open(wrap(path.read_bytes()))
    assert bar_number(pickle.loads(pickle.dumps(video))[33]) == 33


def test_a_stream_does_not_pickle(path):
    with subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as cat:
        video = framepick.open(cat.stdout)
    with pytest.raises(TypeError, match="stream"):
        pickle.dumps(video)


def test_threads_share_a_python_file(path):
    class File(io.BytesIO):
        pass

    video = framepick.open(File(path.read_bytes()))
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda n: bar_number(video[n]), range(100))) == list(range(100))


def test_closing_during_a_call_lets_it_finish(path):
    reading, closed = threading.Event(), threading.Event()

    class Gated(io.BytesIO):
        gated = False

        def read(self, size):
            if self.gated:
                reading.set()
                closed.wait()
            return super().read(size)

    file = Gated(path.read_bytes())
    video = framepick.open(file)
    file.gated = True
    with ThreadPoolExecutor(1) as pool:
        result = pool.submit(video.sample, 4)
        try:
            assert reading.wait(60)
            video.close()
        finally:
            closed.set()
        assert result.result().indices.tolist() == [0, 33, 66, 99]


def test_the_gil_is_released(path, tmp_path):
    # Opening a pipe returns only after Python code on another thread has filled it.
    script = """
        import os, sys, threading, time, framepick
        os.mkfifo(sys.argv[2])
        def fill():
            time.sleep(0.2)
            with open(sys.argv[2], "wb") as pipe:
                pipe.write(open(sys.argv[1], "rb").read())
        threading.Thread(target=fill).start()
        print(len(framepick.open(sys.argv[2])))
    """
    assert run(textwrap.dedent(script), path, tmp_path / "pipe") == "100"


@pytest.mark.parametrize("ending", ["del frames, video", "video.close()", "pass"])
def test_threads_reading_a_python_file_do_not_block_the_end(path, ending):
    script = f"video = slow_video(threads=4)\nframes = iter(video)\nnext(frames)\n{ending}\n"
    assert run(SLOW_FILE + script + "print('ended')", path) == "ended"


@pytest.mark.parametrize("opening", ["slow_video(threads=2)", "framepick.open(sys.argv[1])"])
def test_exiting_while_a_daemon_thread_decodes(path, opening):
    script = f"""
        import threading
        video, started = {opening}, threading.Event()
        def busy():
            while True:
                started.set()
                try:
                    video.sample(4), list(video)
                except OSError:
                    return
        threading.Thread(target=busy, daemon=True).start()
        started.wait()
        time.sleep(0.05)
        print("ended")
    """
    assert run(SLOW_FILE + textwrap.dedent(script), path) == "ended"


def test_a_signal_handlers_exception_ends_the_call(corpus):
    script = """
        import signal, sys, framepick
        raised = KeyboardInterrupt()
        def handler(*_):
            raise raised
        signal.signal(signal.SIGALRM, handler)
        video = framepick.open(sys.argv[1], threads=2)
        signal.setitimer(signal.ITIMER_REAL, 0.05)
        try:
            video.frames(range(len(video)), size=8)
        except KeyboardInterrupt as error:
            print(error is raised, video.stats.pictures_decoded < len(video), video[0].shape)
    """
    assert run(textwrap.dedent(script), corpus("cockatoo.mp4")) == "True True (720, 1280, 3)"


def test_progress_is_reported_on_the_calling_thread(path):
    calls = []
    framepick.open(
        path, seek="verified", progress=lambda *call: calls.append((threading.get_ident(), *call))
    )
    assert {call[0] for call in calls} == {threading.get_ident()}
    assert ("verifying", 100, 100) in [call[1:] for call in calls]


def test_an_exception_in_progress_ends_the_call(path):
    with pytest.raises(ZeroDivisionError):
        framepick.open(path, seek="verified", progress=lambda *_: 1 / 0)
    assert len(framepick.open(path)) == 100


def test_a_fork_while_other_threads_decode(path):
    script = """
        import os, sys, threading, warnings, framepick
        warnings.simplefilter("ignore", DeprecationWarning)
        video = framepick.open(open(sys.argv[1], "rb"), threads=2)
        expected = video.serial(range(100)).data
        frames = iter(video)
        next(frames)
        stop = threading.Event()
        def busy():
            while not stop.is_set():
                video.sample(4), video[5], video[60], video.stats
        thread = threading.Thread(target=busy)
        thread.start()
        statuses = set()
        for _ in range(20):
            if (child := os.fork()) == 0:
                same = (video[[9, 80]] == expected[[9, 80]]).all()
                same &= (video[61] == expected[61]).all() and (next(frames) == expected[1]).all()
                video.close()
                os._exit(0 if same else 1)
            statuses.add(os.waitpid(child, 0)[1])
        stop.set()
        thread.join()
        print(statuses)
    """
    assert run(textwrap.dedent(script), path) == "{0}"


def test_importing_brings_no_host():
    hosts = {"torch", "pims", "PIL", "av", "ray", "vllm", "transformers", "typing_extensions"}
    assert not hosts & set(run("import sys, framepick; print(*sys.modules)").split())


class OwnFile(io.BytesIO):
    def __init__(self, path):
        super().__init__(path.read_bytes())
        self.video = framepick.open(self, threads=2)


class Watcher:
    def __init__(self, path):
        self.video = framepick.open(path, progress=self.show)

    def show(self, *_):
        pass


class Lister:
    def __init__(self, path):
        self.results = framepick.sample_many(self.paths(path), 1)
        next(self.results)
        self.video = framepick.open(path)

    def paths(self, path):
        yield from [path] * 100


@pytest.mark.parametrize("kind", [OwnFile, Watcher, Lister])
@pytest.mark.parametrize(
    "use", [len, iter, lambda video: video.close(), lambda video: video.with_output(size=8).iter()]
)
def test_an_owner_that_its_video_calls_is_collected(path, kind, use):
    gc.collect()
    before, owner = set(os.listdir("/dev/fd")), kind(path)
    owner.kept = use(owner.video)
    if isinstance(owner.kept, Iterator):
        next(owner.kept)
    del owner
    gc.collect()
    assert set(os.listdir("/dev/fd")) == before
    assert not any(type(each) is kind for each in gc.get_objects())
