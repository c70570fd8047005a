"""Memory, files and threads depend on the request, not on the video's length or on history."""

import time

import pytest

import corpus
import framepick
from corpus.builders import H264, source

from .checks import looped
from .isolation import MIB, isolated, memory, open_files, thread_count


def long_480p(loops: int, group: int):
    """`loops` times 250 frames of 640x480: 115 MB of pictures a loop."""
    clip = corpus.encode("480p.mp4", f"{H264} -g {group}", src=source(250, then="scale=640:480"))
    return corpus.encode("long.mp4", "-c copy", src=f"-stream_loop {loops - 1} -i '{clip}'")


def growth_over_many_opens(paths, opens):
    def churn(times):
        for turn in range(times):
            try:
                video = framepick.open(paths[turn % len(paths)], threads=2)
            except framepick.FormatError:
                continue
            video.frames([0, 5])
            video[1]
            if turn % 50 == 0:
                next(iter(video))
            if turn % 2:
                video.close()

    def usage():
        return memory(), open_files(), thread_count()

    churn(500)
    before = usage()
    churn(opens)
    return [now - then for now, then in zip(usage(), before, strict=True)]


def test_memory_and_files_stay_flat_over_ten_thousand_opens():
    tiny = source(8, then="scale=64:64")
    paths = [corpus.encode(f"tiny.{end}", f"{H264} -g 4", src=tiny) for end in ("mp4", "mkv", "ts")]
    paths.append(corpus.encode("tiny.webm", "-c:v libaom-av1 -cpu-used 8 -g 4", src=tiny))
    added, files, threads = isolated(growth_over_many_opens, [*paths, __file__], 10_000)
    assert added < 8 * MIB
    assert files == 0
    assert threads <= 0


def left_after_closing(path):
    before = open_files(), thread_count()
    with framepick.open(path, threads=4) as video:
        video.sample(8)
        video[50]
        frames = iter(video)
        next(frames)
    # A thread that has been joined may be listed for a moment longer.
    for _ in range(100):
        if thread_count() > before[1]:
            time.sleep(0.01)
    return [open_files() - before[0], thread_count() - before[1]]


@pytest.mark.parametrize("name", ["plain_h264.mp4", "plain_h264.ts", "plain_av1.mkv"])
def test_closing_frees_files_and_threads(name):
    assert isolated(left_after_closing, corpus.path(name)) == [0, 0]


def peak(path, request, options):
    """The most memory that `request` adds."""
    before = memory()
    exec(request, {"video": framepick.open(path, threads=2, **options), "time": time})
    return memory("VmHWM") - before


@pytest.mark.parametrize("request_", ["video.sample(8)", "video.sample(500, size=8)"])
def test_peak_memory_does_not_depend_on_length(request_):
    short, long = (isolated(peak, long_480p(loops, 50), request_, {}) for loops in (2, 40))
    assert long < short + 16 * MIB
    assert long < 64 * MIB


def test_a_large_output_is_not_held_twice():
    output = 250 * 640 * 480 * 3
    assert isolated(peak, long_480p(2, 50), "video[:250]", {}) < output + 48 * MIB


@pytest.mark.parametrize("group", [12, 250])
def test_iteration_is_bounded_even_when_the_reader_pauses(group):
    request = "for i, frame in enumerate(video): time.sleep(1.5 * (i == 0))"
    short, long = (isolated(peak, long_480p(loops, group), request, {}) for loops in (4, 12))
    assert long < short + 64 * MIB
    assert long < 600 * MIB


def test_the_cache_keeps_to_its_budget():
    path = long_480p(2, 250)
    uncached = isolated(peak, path, "video[249], video[499]", {"cache_bytes": 0})
    backwards = "for i in range(499, -1, -1): video[i]"
    cached = isolated(peak, path, backwards, {"cache_bytes": 32 * MIB})
    assert cached - uncached < 1.5 * 32 * MIB


def test_scanning_does_not_hold_the_file_in_memory():
    path = looped("cockatoo.mp4", 200, ".mkv")
    assert isolated(peak, path, "len(video)", {}) < path.stat().st_size / 2


def growth_with_idle_videos(path, count):
    before, videos = memory(), [framepick.open(path, threads=2) for _ in range(count)]
    for video in videos:
        video.sample(4, size=64)
    return memory() - before


@pytest.mark.parametrize("args", ["-c:v libx264 -preset ultrafast", "-c:v mpeg4"])
def test_idle_videos_share_one_budget_for_their_decoders(args):
    path = corpus.encode("1080p.mp4", f"{args} -g 4", src=source(16, then="scale=1920:1080"))
    assert isolated(growth_with_idle_videos, path, 60) < 300 * MIB
