"""Every window is that part of the whole, also where stamps and decoders make that hard."""

import re
import struct

import numpy as np
import pytest

import framepick
from corpus import builders
from corpus.cache import cached
from framepick._sound_file import SoundFile

from .flashes import RATE, SECONDS, build, bursts, decoded, make
from .test_clock import MPEG2, assert_in_step
from .windows import assert_windows_are_the_whole, tolerance_for

# Each holds a part of a burst.
STARTS = np.arange(0.3, SECONDS, 1.02)
AAC = "-c:a aac -aac_pns 0"


def timer(ticks):
    """Stamps by a coarse timer. A tick is 1 ms in Matroska, and a sample in MP4."""
    return f"-bsf:a setts=ts=floor(TS/{ticks})*{ticks}"


@pytest.mark.parametrize(
    ("name", "args"),
    [
        ("a.mkv", f"-c:a pcm_s16le {timer(10)}"),
        ("a.mkv", f"-c:a flac -frame_size 1000 {timer(15.6)}"),
        ("a.mkv", "-c:a pcm_s16le -bsf:a 'setts=ts=TS+(mod(N*N*7\\,19)*gt(N\\,0))'"),
        ("a.mp4", f"-c:a flac -strict -2 -frame_size 1024 {timer(480)}"),
        ("a.mkv", "-c:a pcm_s16le -ar 44100"),
        ("a.vob", f"{MPEG2} -c:a pcm_dvd -sample_fmt s16"),
        ("a.vob", f"{MPEG2} -c:a pcm_dvd -sample_fmt s32"),
    ],
)
def test_unbroken_lossless_sound_is_ffmpegs_whatever_its_stamps(name, args):
    path = make(name, args)
    whole = assert_windows_are_the_whole(framepick.open(path), STARTS, 0).data
    # An MP4's edit ends where its last stamp says.
    expected = decoded(path)[:, :-1024]
    np.testing.assert_array_equal(whole[:, : expected.shape[1]], expected)


@pytest.mark.parametrize(
    ("name", "args"),
    [
        ("a.mp4", f"{AAC} {timer(480)}"),
        ("a.mp4", f"-c:a libopus {timer(750)}"),
        ("a.mkv", f"-c:a libopus -frame_duration 60 {timer(15.6)}"),
        ("a.ts", f"{AAC} -ar 32000 -mpegts_flags latm"),
        ("a.ts", f"{AAC} -af pan=3.1|c0=c0|c1=c1|c2=c0"),
        # Its bit reservoir reaches back through the pause.
        ("a.mp4", "-c:a libmp3lame -q:a 4 -ar 22050 -af \"volume=0:enable='between(t,1,3.35)'\""),
    ],
)
def test_lossy_sound(name, args):
    video = framepick.open(make(name, args))
    whole = assert_windows_are_the_whole(video, STARTS, tolerance_for(args))
    assert whole.damaged == []
    assert video.verify().sound_mismatches == []


def elements(data):
    while data:
        id_end = 9 - data[0].bit_length()
        width = 9 - data[id_end].bit_length()
        size = int.from_bytes(data[id_end : id_end + width], "big") & ((1 << 7 * width) - 1)
        yield int.from_bytes(data[:id_end], "big"), data[id_end + width :][:size]
        data = data[id_end + width + size :]


def element(kind, body):
    return kind.to_bytes(4, "big").lstrip(b"\0") + (1 << 56 | len(body)).to_bytes(8, "big") + body


def as_mkvmerge(data, setting, stripped):
    """Track 2 gets `setting` and laces of eight, and its packets lose their first bytes."""
    parents, simple_block, track_entry = (0x18538067, 0x1654AE6B, 0x1F43B675), 0xA3, 0xAE
    result, blocks = b"", []
    for kind, body in elements(data):
        if kind == simple_block and body[0] == 0x82:
            blocks.append(body)
        elif kind in parents:
            result += element(kind, as_mkvmerge(body, setting, stripped))
        else:
            result += element(kind, body + setting * (kind == track_entry and b"A_A" in body))
    for at in range(0, len(blocks), 8):
        packets = [block[4 + stripped :] for block in blocks[at : at + 8]]
        sizes = b"".join(b"\xff" * (n // 255) + bytes([n % 255]) for n in map(len, packets[:-1]))
        head = blocks[at][:3] + bytes([0x82, len(packets) - 1])
        result += element(simple_block, head + sizes + b"".join(packets))
    return result


DEFAULT_DURATION = element(0x23E383, (1024 * 10**9 // RATE).to_bytes(4, "big"))
STRIPPING = element(0x5034, element(0x4254, b"\3") + element(0x4255, b"\x0b\x77"))


@pytest.mark.parametrize(
    ("codec", "setting", "stripped"),
    [
        (AAC, DEFAULT_DURATION, 0),
        (AAC, b"", 0),
        ("-c:a ac3", element(0x6D80, element(0x6240, STRIPPING)), 2),
    ],
    ids=["guessed times", "no times", "stripped headers"],
)
def test_laced_packets(codec, setting, stripped):
    plain = make("a.mkv", f"{codec} -live 1 -write_crc32 0")
    video = framepick.open(as_mkvmerge(plain.read_bytes(), setting, stripped))
    assert_windows_are_the_whole(video, STARTS, 0.02)
    np.testing.assert_array_equal(video.audio(), framepick.open(plain).audio())


def test_flv_with_a_second_header(tmp_path):
    first = make("a.flv", f"{AAC} -t 2 -ar 44100").read_bytes()
    second = make("a.flv", f"{AAC} -t 3 -output_ts_offset 2.2").read_bytes()
    after_metadata = 13 + 11 + int.from_bytes(second[14:17], "big") + 4
    (tmp_path / "a.flv").write_bytes(first + second[after_metadata:])
    assert_in_step(tmp_path / "a.flv", count=5)


def test_opus_loses_its_pre_skip_only_at_the_start():
    path = make("a.mp4", "-c:a libopus")
    data = bytearray(path.read_bytes())
    struct.pack_into(">H", data, data.index(b"dOps") + 6, 38_400)
    whole = assert_windows_are_the_whole(framepick.open(data), STARTS, 0.02).data
    assert not whole[:, :38_000].any()
    expected = framepick.open(path).audio().data
    np.testing.assert_allclose(whole[:, RATE : 7 * RATE], expected[:, RATE : 7 * RATE], atol=0.02)


def test_a_first_block_that_the_decoder_drops_moves_nothing():
    data = make("a.ts", f"{AAC} -t 2 -flags:a -bitexact").read_bytes()
    marked, count = re.subn(rb"Lavc\d\d\.\d\d\.\d\d\d(?=\0)", b"\0libfaac 1.28", data)
    assert count
    windows = [framepick.open(each).audio(0.05, 0.6).data for each in (data, marked)]
    np.testing.assert_allclose(*windows, atol=0.02)


def test_a_long_gap_is_silent_at_any_rate():
    video = framepick.open(make("a.mkv", "-c:a flac -bsf:a 'noise=drop=between(n\\,15\\,44)'"))
    whole = assert_windows_are_the_whole(video, STARTS, 1e-6, sample_rate=22_051)
    assert not whole.data[:, 2 * 22_051 : 4 * 22_051].any()


def test_several_files_each_have_their_sound():
    paths = [make("a.mkv", "-c:a flac -t 2.2"), make("a.mov", "-c:a alac -t 3 -ar 32000 -ac 1")]
    video = framepick.concat([*paths, paths[0]])
    whole = assert_windows_are_the_whole(video, [0.3, 2.1, 2.5, 5.1, 7.3], 1e-6).data
    first = 0
    for part in map(framepick.open, [*paths, paths[0]]):
        own = part.audio(sample_rate=RATE, channels=2).data
        np.testing.assert_array_equal(whole[:, first : first + own.shape[1]], own)
        first += own.shape[1]
    checked = video.verify()
    assert (checked.sound_windows, checked.sound_mismatches) == (96, [])


def test_verify_has_no_windows_without_sound(corpus):
    assert framepick.open(corpus("plain_h264.mp4")).verify().sound_windows == 0


def alone(source):
    """All the samples that the stand-ins get."""
    file = SoundFile(source, None, None, None)
    return file.read(0, file.length)


def sound_only(args):
    return builders.encode(args, src=f"-i '{bursts()}'")


@pytest.mark.parametrize(
    ("name", "args"),
    [
        *[("a.webm", "-c:a libopus -live 1"), ("a.opus", "-b:a 12k -application voip")],
        *[(f"a.{suffix}", "") for suffix in ("mp2", "mp3", "aac", "ogg", "flac", "aiff", "wma")],
    ],
)
def test_a_sound_file_has_all_its_samples(name, args):
    path = cached(name, sound_only(f"{args} -t 1.91"))
    np.testing.assert_allclose(alone(path), decoded(path), atol=1e-3)


def test_a_download_cut_short_has_what_it_holds(tmp_path):
    data = cached("a.m4a", sound_only("-movflags faststart")).read_bytes()
    (tmp_path / "a.m4a").write_bytes(data[: len(data) // 2])
    np.testing.assert_allclose(alone(tmp_path / "a.m4a"), decoded(tmp_path / "a.m4a"), atol=1e-6)


@pytest.mark.parametrize(
    ("name", "args"), [("a.ogg", ""), ("a.opus", ""), ("a.oga", "-c:a flac"), ("a.ts", "-c:a mp2")]
)
def test_joined_sound_files_have_all_their_samples(name, args):
    chain = "-serial_offset {} " * (name != "a.ts")
    spans = ("-t 1.5", "-ss 2 -t 1 -ac 1", "-ss 4 -t 2")
    parts = [sound_only(f"{args} {chain.format(at)}{span}") for at, span in enumerate(spans)]
    file = SoundFile(cached(name, builders.join_bytes(*parts)), None, None, None)
    last = decoded(cached(name, parts[2]))
    assert file.length == pytest.approx(4.5 * RATE, abs=0.08 * RATE)
    window = file.read(file.length - 40_000, file.length)
    np.testing.assert_allclose(window, last[:, -40_000:], atol=0.02)


def test_a_joined_video_has_all_its_sound_without_its_frames():
    path = cached("a.ts", builders.join_bytes(*[build(f"{AAC} -t 2")] * 2))
    np.testing.assert_allclose(alone(path), decoded(path), atol=1e-6)


def test_adpcm_is_placed_by_its_blocks_and_not_by_its_rounded_rate():
    path = cached("a.wav", sound_only("-c:a adpcm_ima_wav -ar 8000 -block_size 256"))
    data = bytearray(path.read_bytes())
    struct.pack_into("<I", data, 28, 8000)
    window = SoundFile(data, None, None, None).read(59_000, 60_000)
    whole = alone(path)
    np.testing.assert_array_equal(window, whole[:, 59_000:60_000])
    # Versions of FFmpeg round each step differently. A shift by one sample would be far more.
    np.testing.assert_allclose(whole, decoded(path), atol=5e-3)
    assert np.abs(np.diff(window)).max() > 0.05
