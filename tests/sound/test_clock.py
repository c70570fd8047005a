"""A burst of noise begins within 2 ms of the flash that it was recorded with."""

import subprocess

import pytest

import framepick
from corpus import builders
from corpus.cache import cached

from .flashes import RATE, SECONDS, build, edits, flashes, lag, make

TOLERANCE = 0.002
CODECS = {
    "aac": "mp4 mov mkv ts flv nut",
    "libmp3lame": "mp4 mkv ts flv",
    "mp2": "mkv ts mpg",
    "libopus": "mp4 mkv ts ogv",
    "libvorbis": "mkv ogv",
    "ac3": "mp4 mkv ts vob",
    "eac3": "mp4 mkv ts",
    "flac": "mp4 mkv ogv",
    "alac": "mov mkv",
    "pcm_s16le": "mov mkv avi mxf",
    "pcm_s24be": "mov",
    "pcm_f32le": "mkv",
    "pcm_u8": "avi",
}
MPEG2 = "-c:v mpeg2video -q:v 5 -g 12 -bf 2"
PICTURES = {
    **{"mpg": MPEG2, "vob": MPEG2, "mxf": MPEG2},
    **{"ogv": "-c:v libtheora -q:v 5", "avi": "-c:v mpeg4 -q:v 5"},
}
AAC = "-c:a aac"


def assert_in_step(path, count=SECONDS, **options):
    with framepick.open(path, **options) as video:
        found = flashes(video)
        assert len(found) == count
        whole = video.audio(-0.2, video.metadata.duration + 0.3, sample_rate=RATE, channels=1)
        for time, second in reversed(found):
            window = video.audio(time - 0.15, time + 0.25, sample_rate=RATE, channels=1)
            assert abs(lag(window, time, second)) < TOLERANCE, f"in a window at {time} s"
            assert abs(lag(whole, time, second)) < TOLERANCE, f"in the whole at {time} s"
        assert whole.damaged == []


@pytest.mark.parametrize(
    ("codec", "suffix"), [(codec, suffix) for codec in CODECS for suffix in CODECS[codec].split()]
)
def test_each_codec_in_each_container(codec, suffix):
    assert_in_step(make(f"a.{suffix}", f"{PICTURES.get(suffix, '')} -c:a {codec} -strict -2"))


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "flv"])
@pytest.mark.parametrize("rate", [8000, 44100])
def test_other_rates(suffix, rate):
    assert_in_step(make(f"a.{suffix}", f"{AAC} -ar {rate}"))


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "flv"])
@pytest.mark.parametrize("late", ["a", "v"])
def test_streams_that_start_at_different_times(suffix, late):
    if late == "a":
        args = "-af atrim=start=0.237"
    else:
        args = f"{builders.H264} -vf trim=start=0.2 -fps_mode passthrough"
    assert_in_step(make(f"a.{suffix}", f"{AAC} {args} -output_ts_offset 3"))


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "flv"])
@pytest.mark.parametrize("start", [1.81, 2.013])
def test_cuts_without_encoding(suffix, start):
    # Each starts between two frames, and after a keyframe.
    cut = builders.remux(build(AAC), ".mp4", before=f"-ss {start}", after="-t 4.2")
    assert_in_step(cached(f"cut.{suffix}", cut), count=4)


@pytest.mark.parametrize("codec", ["aac", "libopus", "pcm_s16le"])
def test_edits_that_reorder_repeat_and_cut_between_frames(codec):
    spans = [(4.113, 1.7), (0.207, 1.61), (0.031, 0.9), (6.1, 1.5)]
    name = "a.mov" if codec.startswith("pcm") else "a.mp4"
    assert_in_step(make(name, f"-c:a {codec}", edits(*spans)), count=7)


@pytest.mark.parametrize(
    "flags",
    [
        *("negative_cts_offsets", "faststart", "frag_keyframe+delay_moov", "dash+delay_moov"),
        "frag_keyframe+delay_moov+default_base_moof+global_sidx",
    ],
)
def test_layouts_of_mp4(flags):
    assert_in_step(make("a.mp4", f"{AAC} -movflags {flags}"))


def test_fragments_with_negative_delays():
    assert_in_step(make("a.mp4", "-c:a flac -strict -2 -movflags cmaf+frag_keyframe"))


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "flv"])
def test_gaps_are_silent_and_move_nothing(suffix):
    path = make(f"a.{suffix}", f"{AAC} -bsf:a 'noise=drop=between(n\\,82\\,103)+eq(n\\,190)'")
    assert_in_step(path)
    assert not framepick.open(path).audio(1.8, 2.15).data.any()


@pytest.mark.parametrize(
    ("suffix", "args"),
    [
        *[("ts", "-c:a mp2"), ("mpg", "-c:a mp2"), ("ts", AAC), ("ogv", "-c:a libvorbis")],
        *[("mkv", f"-c:a {codec} -live 1") for codec in ("libopus", "libvorbis", "flac")],
    ],
)
def test_recordings_joined_end_to_end_restart_their_clock(suffix, args):
    args = f"{PICTURES.get(suffix, '')} {args}"
    parts = [build(f"{args} -t {length}") for length in (3, 8, 2)]
    assert_in_step(cached(f"a.{suffix}", builders.join_bytes(*parts)), count=13)


def test_a_restart_that_libavformat_takes_for_a_wrap():
    parts = build(f"{AAC} -t 2 -output_ts_offset 500"), build(f"{AAC} -t 2")
    assert_in_step(cached("a.ts", builders.join_bytes(*parts)), count=4)


@pytest.mark.filterwarnings("ignore::framepick.DamageWarning")
def test_a_broadcast_that_changes_its_codec():
    parts = build("-c:a mp2 -t 2"), build(f"{AAC} -t 3")
    video = framepick.open(cached("a.ts", builders.join_bytes(*parts)))
    audio = video.audio(channels=1)
    for time, second in flashes(video):
        # Older versions of FFmpeg keep the first codec, and the rest is then lost.
        is_lost = time > 2 and any(start <= time <= end for start, end in audio.damaged)
        assert is_lost or abs(lag(audio, time, second)) < TOLERANCE


def test_a_transport_stream_whose_clock_wraps():
    assert_in_step(make("a.ts", f"{AAC} -output_ts_offset {2**33 / 90_000 - 5}"))


def test_opus_in_matroska_that_names_its_writer(tmp_path):
    # FFmpeg before 6 leaves out the codec's delay. The other files here are bit-exact, and unnamed.
    copy = ["ffmpeg", "-v", "error", "-i", make("a.mp4", "-c:a libopus"), "-c", "copy"]
    subprocess.run([*copy, "-output_ts_offset", "2", tmp_path / "a.mkv"], check=True)
    assert_in_step(tmp_path / "a.mkv")


def test_a_track_that_changes_its_rate_and_channels():
    parts = build("-c:a ac3 -t 2"), build("-c:a ac3 -t 2 -ar 32000 -ac 6 -output_ts_offset 3")
    assert_in_step(cached("a.ts", builders.join_bytes(*parts)), count=4)


def test_matroska_without_cues():
    assert_in_step(make("a.mkv", "-c:a libopus -live 1"))


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "flv"])
@pytest.mark.parametrize("seek", ["verified", "approximate"])
def test_every_kind_of_index(suffix, seek):
    assert_in_step(make(f"a.{suffix}", AAC), seek=seek)
