"""Listing and choosing tracks, and requests that make no sense."""

import pytest

import framepick
from framepick import Track

from .flashes import make

TWO = (
    "-map 0 -map 1 -map 1 -c:a:0 aac -c:a:1 ac3 -ac:a:1 1 -ar:a:1 32000"
    " -metadata:s:a:0 language=eng -metadata:s:a:1 language=fra"
)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
def test_every_track_is_listed_and_can_be_read(suffix):
    video = framepick.open(make(f"a.{suffix}", TWO))
    assert video.tracks == [
        Track(0, "video", "h264", None, 160, 120, None, None),
        Track(1, "audio", "aac", "eng", None, None, 48_000, 2),
        Track(2, "audio", "ac3", "fra", None, None, 32_000, 1),
    ]
    assert video.audio(0, 1).shape == (2, 48_000)
    assert video.audio(0, 1, stream=2).shape == (1, 32_000)


@pytest.mark.parametrize(("suffix", "args"), [("flv", "-c:a aac"), ("mpg", "-c:v mpeg2video")])
def test_formats_without_a_header(suffix, args):
    tracks = framepick.open(make(f"a.{suffix}", args)).tracks
    facts = sorted((track.kind, track.width, track.sample_rate) for track in tracks)
    assert facts == [("audio", None, 48_000), ("video", 160, None)]


def test_the_default_track_is_the_main_one():
    video = framepick.open(make("a.mkv", f"{TWO} -disposition:a:0 0 -disposition:a:1 default"))
    assert video.audio(0, 1).sample_rate == 32_000


@pytest.mark.parametrize(
    ("suffix", "args"),
    [
        ("ts", "-program st=1 -program st=0:st=2"),
        ("ts", "-disposition:a:0 visual_impaired -disposition:a:1 0"),
        ("mp4", "-disposition:a:0 default+visual_impaired -disposition:a:1 default"),
        ("ts", "-bsf:a:0 noise=drop=1"),
        ("mkv", "-bsf:a:0 noise=drop=1"),
    ],
)
def test_radio_descriptions_and_empty_tracks_are_passed_over(suffix, args):
    audio = framepick.open(make(f"a.{suffix}", f"{TWO} -t 1 {args}")).audio()
    assert (audio.sample_rate, audio.data.any()) == (32_000, True)


@pytest.mark.parametrize("name", ["plain_h264.mp4", "plain_h264.mkv", "plain_h264.ts"])
def test_no_sound_track_is_a_format_error(corpus, name):
    video = framepick.open(corpus(name))
    assert [track.kind for track in video.tracks] == ["video"]
    with pytest.raises(framepick.FormatError, match=f"{name}: no sound track"):
        video.audio()


@pytest.mark.parametrize(
    ("arguments", "error", "cause"),
    [
        ({"start": 2, "end": 1}, ValueError, "end before it starts"),
        ({"start": 9}, IndexError, "after the video's end"),
        ({"start": float("nan")}, ValueError, "not a usable time"),
        ({"end": float("inf")}, ValueError, "not a usable time"),
        ({"sample_rate": 16}, ValueError, "sample_rate must be from"),
        ({"sample_rate": 1 << 40}, ValueError, "sample_rate must be from"),
        ({"sample_rate": 16e3}, TypeError, "must be an integer"),
        ({"channels": 0}, ValueError, "at least 1"),
        ({"channels": 65}, ValueError, "no mix"),
        ({"channels": 37}, ValueError, "no mix"),
        ({"stream": 0}, framepick.FormatError, "not a sound track"),
        ({"stream": 7}, ValueError, "no stream 7"),
    ],
)
def test_a_refusal_names_its_cause(arguments, error, cause):
    with pytest.raises(error, match=cause):
        framepick.open(make("a.mp4", "-c:a aac")).audio(**arguments)
