"""A file that grows while it is open."""

import io
import pickle
import random
import subprocess
import threading

import numpy as np
import pytest

import corpus
import framepick
from corpus import oracle
from corpus.builders import H264, H264_NO_B, HEVC_OPEN, MJPEG, MPEG2, MPEG4, VP9, source
from corpus.probe import Probe

from .checks import assert_same_frames, ignore_damage_warnings, looped

FRAGMENTS = "-movflags frag_keyframe+empty_moov"
WITH_SOUND = f"{source()} -f lavfi -i sine=d=4"
GROWING = {
    "h264.ts": H264,
    "hevc.ts": HEVC_OPEN,
    "mpeg2.ts": f"{MPEG2} -bf 2",
    "stamped_as_stored.ts": f"{HEVC_OPEN} -bsf:v setts=pts=DTS",
    "h264.mkv": H264,
    "live.webm": f"{VP9} -g 20 -live 1 -cluster_time_limit 300",
    "h264.mp4": f"{H264} {FRAGMENTS}",
    "short_fragments.mp4": f"{H264} -movflags empty_moov+dash -frag_duration 200000",
    "mpeg4.avi": f"{MPEG4} -bf 2",
    "mjpeg.avi": MJPEG,
    "grey.avi": "-c:v rawvideo -pix_fmt gray",
    "raw.h264": H264,
    "raw.hevc": HEVC_OPEN,
    "raw.m2v": f"{MPEG2} -bf 2",
    "raw.m4v": f"{MPEG4} -bf 2 -f m4v",
    "raw.mjpeg": MJPEG,
    "raw.y4m": "",
    "raw.ivf": f"{VP9} -g 20",
    "wmv2.wmv": "-c:v wmv2 -g 20",
}
RETIMED = "-c copy -bsf:v setts=ts=N/25/TB"


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


@ignore_damage_warnings
@pytest.mark.parametrize("name", GROWING)
def test_each_refresh_adds_frames_that_never_change(name, tmp_path):
    is_mute = name.startswith("raw.")
    whole = corpus.encode(name, GROWING[name], src=source() if is_mute else WITH_SOUND)
    data, rng = whole.read_bytes(), random.Random(name)
    right = framepick.open(whole).serial(slice(None))
    cuts = [*sorted(rng.sample(range(len(data) * 4 // 10, len(data)), 25)), len(data)]
    path = tmp_path / name
    path.write_bytes(data[: len(data) // 4])
    video = framepick.open(path)
    for cut in cuts:
        before = len(video)
        append(path, data[path.stat().st_size : cut])
        assert video.refresh() == len(video) - before >= 0
        last = list(range(len(video) - 6, len(video)))
        np.testing.assert_array_equal(video.frames(last).data, right.data[last], f"cut at {cut}")
    assert video.refresh() == 0
    assert not [reason for reason in video.stats.fallbacks if "cannot resume" in reason]
    for finished in (video, pickle.loads(pickle.dumps(video))):
        assert_same_frames(finished.frames(slice(None)), right)
    assert_same_frames(video.serial(slice(None)), right)
    assert video.keyframes.tolist() == framepick.open(whole).keyframes.tolist()


@ignore_damage_warnings
@pytest.mark.parametrize("name", GROWING)
def test_a_frame_that_opening_does_not_flag_never_changes(name):
    is_mute = name.startswith("raw.")
    whole = corpus.encode(name, GROWING[name], src=source() if is_mute else WITH_SOUND)
    data, right = whole.read_bytes(), framepick.open(whole).frames(slice(None), format="gray")
    assert not right.damaged.any()
    places = range(len(data) // 4, len(data))
    for cut in random.Random(name).choices(places, k=12):
        index = framepick.open(data[:cut]).index
        video = framepick.open(data[:cut], index=framepick.Index.from_bytes(index.to_bytes()))
        last = video.frames(slice(-10, None), format="gray")
        moved = (last.data != right.data[last.indices]).any(axis=(1, 2, 3))
        moved |= last.timestamps != right.timestamps[last.indices]
        assert not (moved & ~last.damaged).any(), f"cut at {cut}"
        assert not last.damaged[0]


@ignore_damage_warnings
@pytest.mark.parametrize("name", ["raw.h264", "raw.hevc", "raw.m2v", "raw.m4v"])
def test_a_raw_stream_that_ends_at_any_byte_flags_its_torn_picture(name):
    path = corpus.encode(name, GROWING[name], src=source(8))
    data, right = path.read_bytes(), framepick.open(path).frames(slice(None), format="raw")
    assert not right.damaged.any()
    for cut in range(int(Probe(path).packets[-2]["pos"]), len(data)):
        video = framepick.open(data[:cut], on_damage="nearest")
        batch = (video.frames if cut % 2 else video.serial)(slice(None), format="raw")
        moved = (batch.data != right.data[batch.indices]).any(axis=(1, 2, 3))
        assert not (moved & ~batch.damaged).any(), f"cut at {cut}"


@ignore_damage_warnings
@pytest.mark.parametrize(
    ("name", "suffix"),
    [("vc1.vc1", None), ("vc1.vc1", "ts"), ("wmv3.rcv", None), ("wmv3.rcv", "wmv")],
)
def test_vc1_flags_or_holds_back_the_frame_that_b_pictures_may_move(name, suffix, tmp_path):
    whole = corpus.path(name)
    if suffix:
        whole = corpus.encode(f"copy.{suffix}", RETIMED, src=f"-i {whole}")
    data, right = whole.read_bytes(), framepick.open(whole).frames(slice(None), format="raw")
    assert len(right.data) == 60
    assert not right.damaged.any()
    cuts = sorted({int(packet["pos"]) for packet in Probe(whole).packets[25:] if "pos" in packet})
    assert len(cuts) > 10
    path = tmp_path / whole.name
    path.write_bytes(data[: len(data) // 4])
    followed = framepick.open(path)
    for cut in cuts:
        append(path, data[path.stat().st_size : cut])
        followed.refresh()
        for video in (followed, framepick.open(path)):
            batch = video.frames(slice(None), format="raw")
            assert (batch.data == right.data[batch.indices])[~batch.damaged].all(), cut
            assert not batch.damaged[:-4].any()
    append(path, data[cuts[-1] :])
    followed.refresh()
    assert_same_frames(followed.frames(slice(None), format="raw"), right)


def test_only_the_last_picture_of_a_raw_stream_pays_for_that_and_once(tmp_path):
    data = corpus.encode("raw.h264", H264_NO_B, src=source(30)).read_bytes()
    video = framepick.open(data)
    costs = [video.frames([0, frame]).stats.pictures_decoded for frame in (28, 29, 29)]
    assert costs == [1 + 9, 1 + 2 * 10, 1 + 10]

    path = tmp_path / "raw.h264"
    path.write_bytes(data[: len(data) // 2])
    video = framepick.open(path)
    append(path, data[len(data) // 2 :])
    video.refresh()
    assert video.frames([0, 29]).stats.pictures_decoded == 1 + 10


@ignore_damage_warnings
@pytest.mark.parametrize("coder", ["cabac", "cavlc"])
def test_a_picture_that_lacks_its_last_transport_packet_is_flagged(coder):
    path = corpus.encode("short.ts", f"{H264} -coder {coder}", src=source(16))
    data, right = path.read_bytes(), framepick.open(path).frames(slice(None), format="raw")
    assert not right.damaged.any()
    for packet in Probe(path).packets[2:]:
        video = framepick.open(data[: int(packet["pos"]) - 188], on_damage="nearest")
        batch = video.frames(slice(None), format="raw")
        assert (batch.data == right.data[batch.indices])[~batch.damaged].all()


def test_reading_the_headers_does_not_undo_a_refresh(tmp_path):
    first, other = (corpus.encode("part.ts", f"{H264} -crf {crf}") for crf in (20, 35))
    parts = f"-i 'concat:{first}|{other}|{other}'"
    data = corpus.encode("joined.mp4", f"-c copy {FRAGMENTS}", src=parts).read_bytes()
    path, size, is_open = tmp_path / "live.mp4", data.rindex(b"moof") - 4, False
    path.write_bytes(data[:size])

    def grow_meanwhile(stage, *_):
        if stage == "scanning" and is_open and path.stat().st_size == size:
            append(path, data[size:])
            refresh = threading.Thread(target=video.refresh)
            refresh.start()
            refresh.join()

    video = framepick.open(path, progress=grow_meanwhile)
    is_open = True
    assert len(video) == 280
    assert oracle.bar_number(video.frames([130]).data[0]) == 30
    assert len(video) == 300


@pytest.mark.parametrize(
    ("suffix", "args"), [("ts", ""), ("mkv", ""), ("avi", ""), ("h264", ""), ("mp4", FRAGMENTS)]
)
def test_a_refresh_reads_little_more_than_what_is_new(suffix, args, tmp_path):
    long = looped("plain_h264.mp4", 60)
    data = corpus.encode(f"long.{suffix}", f"-c copy {args}", src=f"-i {long}").read_bytes()
    path, step = tmp_path / "growing", len(data) // 50
    path.write_bytes(data[: 45 * step])
    video = framepick.open(path)
    for nth in (45, 46):
        before = video.stats
        append(path, data[nth * step : (nth + 1) * step])
        assert video.refresh() > 90
        assert video.stats.bytes_read - before.bytes_read < step + 400_000 < len(data) / 5
        assert video.stats.pictures_decoded - before.pictures_decoded < 100
    before = video.stats
    assert (video.refresh(), video.stats) == (0, before)


@pytest.mark.parametrize(
    ("name", "args"),
    [("a.mkv", "-cluster_time_limit 200"), ("a.avi", ""), ("a.mp4", FRAGMENTS), ("a.wmv", "")],
)
def test_a_recording_is_followed_until_its_writer_finishes_it(name, args, tmp_path):
    """Writers go back to fill in sizes, which is no overwriting."""
    noisy = source(then="noise=alls=30:allf=t")
    pictures = corpus.encode("noisy.h264", f"{H264_NO_B} -crf 10", src=noisy).read_bytes()
    path = tmp_path / name
    command = f"ffmpeg -v error -probesize 32 -f h264 -i - {RETIMED} {args}"
    with subprocess.Popen(
        [*command.split(), "-flush_packets", "1", path], stdin=subprocess.PIPE
    ) as writer:
        # This returns once all but a pipe's worth has been taken.
        writer.stdin.write(pictures[: len(pictures) * 3 // 4])
        writer.stdin.flush()
        video = framepick.open(path)
        before = len(video)
        writer.stdin.write(pictures[len(pictures) * 3 // 4 :])
    assert oracle.bar_number(video[10]) == 10
    assert video.refresh() == 100 - before > 0
    assert [oracle.bar_number(frame) for frame in video] == list(range(100))


@ignore_damage_warnings
@pytest.mark.parametrize(("seek", "kind"), [("verified", "decoded"), ("approximate", "estimated")])
def test_the_kind_of_index_stays(seek, kind, tmp_path):
    data, path = corpus.path("plain_h264.ts").read_bytes(), tmp_path / "a.ts"
    path.write_bytes(data[: len(data) // 2])
    video = framepick.open(path, seek=seek)
    view, _ = video.with_output(format="gray"), video.index
    append(path, data[len(data) // 2 :])
    assert video.refresh() > 0
    assert (len(video), len(view), video.index.kind) == (100, 100, kind)
    assert len(framepick.open(path, seek=seek, index=video.index)) == 100


def test_a_refresh_notices_overwriting_and_obeys_the_limits(tmp_path):
    data, path = corpus.path("plain_h264.ts").read_bytes(), tmp_path / "a.ts"
    path.write_bytes(data)
    video = framepick.open(path, limits=framepick.Limits(max_frames=150))
    append(path, data)
    with pytest.raises(framepick.LimitError, match="max_frames"):
        video.refresh()
    assert oracle.bar_number(video[99]) == 99
    path.write_bytes(data[188:] * 3)
    with pytest.raises(OSError, match="overwritten"):
        video.refresh()


def test_only_a_file_can_grow():
    path = corpus.path("plain_h264.ts")
    assert framepick.open(path.read_bytes()).refresh() == 0
    reader = io.BufferedReader(io.BytesIO(path.read_bytes()))
    with pytest.raises(ValueError, match="local file"):
        framepick.open(reader).refresh()
