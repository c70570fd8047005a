"""An AVI whose every chunk is a picture opens from its index, if that accounts for the file."""

import struct

import numpy as np
import pytest

import corpus
import framepick
from corpus import oracle
from corpus.builders import KEEP_TIMES, source
from corpus.patches import overwrite, packet_span

from .checks import assert_same_frames, assert_sparse_equals_serial, ignore_damage_warnings

NOISY = source(then="noise=alls=20:allf=t")
RAW = "-c:v rawvideo -pix_fmt gray"
KINDS = {
    "grey": (RAW, NOISY),
    "bottom up": ("-c:v rawvideo -pix_fmt bgr24", NOISY),
    "palette": ("-c:v rawvideo -pix_fmt pal8", NOISY),
    "huffyuv": ("-c:v huffyuv", NOISY),
    "utvideo": ("-c:v utvideo", NOISY),
    "ffv1": ("-c:v ffv1 -g 4", NOISY),
    "png": ("-c:v png", NOISY),
    "mjpeg": ("-c:v mjpeg -q:v 1 -qmin 1", NOISY),
    "sound": (f"{RAW} -c:a pcm_s16le", f"{NOISY} -f lavfi -i sine=d=4"),
    "dropped": (f"{RAW} {KEEP_TIMES}", source(then="settb=1/1000,setpts=N+N*N/50")),
}


def assert_as_if_decoded(video, data):
    decoded = framepick.open(data, seek="verified")
    assert_same_frames(video.frames(slice(None)), decoded.serial(slice(None)))
    assert video.metadata == decoded.metadata


@pytest.mark.parametrize("kind", KINDS)
def test_it_opens_from_its_index(kind):
    args, src = KINDS[kind]
    path = corpus.encode("a.avi", args, src=src)
    video = framepick.open(path)
    assert (video.index.kind, video.stats.fallbacks) == ("tables", [])
    assert framepick.open(path).stats.bytes_read <= 0.06 * path.stat().st_size + 200_000
    assert_as_if_decoded(video, path)
    hashes = [oracle.hash_planes(video.planes(i)) for i in range(len(video))]
    assert kind == "palette" or hashes == oracle.plane_hashes(path)
    assert video.timestamps == pytest.approx(oracle.frame_times(path), abs=1e-5)


def chunk(tag, body):
    return tag + struct.pack("<I", len(body)) + body


def write_open_dml(path, riffs, gap=0, indexed=None):
    """Frames of 16x16 grey, a list of values for each RIFF, with a sparse `gap` after each.

    None is a dropped frame. Only the first `indexed` RIFFs are in the index.
    """
    frames, index_bytes = sum(map(len, riffs)), 32 + 16 * len(riffs)
    main = chunk(b"avih", struct.pack("<14I", 40000, 0, 0, 16, frames, 0, 1, 0, 16, 16, *[0] * 4))
    stream = chunk(b"strh", b"vidsY800" + struct.pack("<12I", 0, 0, 0, 1, 25, 0, frames, *[0] * 5))
    stream += chunk(b"strf", struct.pack("<3I2H4s5I", 40, 16, 16, 1, 8, b"Y800", 256, *[0] * 4))
    stream += chunk(b"JUNK", bytes(index_bytes - 8))
    header = chunk(b"LIST", b"hdrl" + main + chunk(b"LIST", b"strl" + stream))
    lists = []
    with path.open("wb") as file:
        for values in riffs:
            start, rows = file.tell(), b""
            file.write(b"RIFF----" + (b"AVIX" if start else b"AVI " + header))
            movi = file.tell()
            file.write(b"LIST----movi")
            for value in values:
                picture = b"" if value is None else bytes([value]) * 256
                rows += struct.pack("<II", file.tell() + 8 - movi, len(picture))
                file.write(chunk(b"00dc", picture) + b"JUNK" + struct.pack("<I", gap))
                file.seek(gap, 1)
            lists.append(struct.pack("<QII", file.tell(), 32 + len(rows), len(values)))
            head = struct.pack("<HBBI4sQI", 2, 0, 1, len(values), b"00dc", movi, 0)
            end = file.tell() + file.write(chunk(b"ix00", head + rows))
            for at in (start, movi):
                file.seek(at + 4)
                file.write(struct.pack("<I", end - at - 8))
            file.seek(end)
    lists = lists[:indexed]
    head = struct.pack("<HBBI4s3I", 4, 0, 0, len(lists), b"00dc", 0, 0, 0)
    body = (head + b"".join(lists)).ljust(index_bytes - 8, b"\0")
    overwrite(path, 12 + len(header) - index_bytes, chunk(b"indx", body))


RIFFS = [[1, 2, None, 3], [4, 5, 6], [None, None, 7], [8, 9, 10], [11, 12, 13]]


@pytest.mark.parametrize("gap", [0, 100, 300 << 20], ids=["packed", "padded", "over 4 GiB"])
@pytest.mark.parametrize(("indexed", "kind"), [(None, "tables"), (2, "scanned")])
def test_open_dml(tmp_path, gap, indexed, kind):
    write_open_dml(tmp_path / "a.avi", RIFFS, gap, indexed)
    video = framepick.open(tmp_path / "a.avi")
    values = [value for riff in RIFFS for value in riff]
    assert video.index.kind == kind
    assert video.stats.bytes_read < 2_000_000
    for read in (video.frames, video.serial):
        assert read(slice(None), format="gray").data[:, 0, 0, 0].tolist() == list(range(1, 14))
    assert video.timestamps * 25 == pytest.approx(np.flatnonzero([value or 0 for value in values]))


def without_rows(data, rows):
    at = data.rindex(b"idx1")
    table = np.delete(np.frombuffer(data[at + 8 :], "V16"), rows)
    return data[:at] + chunk(b"idx1", table.tobytes())


FAULTS = {
    "a frame is not listed": lambda data: without_rows(data, 40),
    "the last are not listed": lambda data: without_rows(data, slice(60, None)),
    "no index": lambda data: data[: data.rindex(b"idx1")],
    "joined": lambda data: data + data,
    "bytes are lost": lambda data: data[:500_000] + data[500_100:],
}


@ignore_damage_warnings
@pytest.mark.parametrize("fault", FAULTS)
def test_an_index_that_does_not_account_for_the_file_is_not_used(fault):
    data = FAULTS[fault](corpus.encode("a.avi", RAW, src=NOISY).read_bytes())
    video = framepick.open(data)
    assert video.index.kind == "scanned"
    assert len(video) >= 99
    assert_as_if_decoded(video, data)


def test_padding_after_the_file_does_no_harm():
    data = corpus.encode("a.avi", RAW, src=NOISY).read_bytes()
    assert framepick.open(data + bytes(5000)).index.kind == "tables"


def test_a_palette_that_changes_is_followed():
    changing = source(
        6, then="split[a][b];[a]palettegen=stats_mode=single[p];[b][p]paletteuse=new=1"
    )
    path = corpus.encode("palettes.avi", "-c:v rawvideo", src=changing)
    assert b"00pc" in path.read_bytes()
    frames = framepick.open(path).frames(range(5, -1, -1)).data[::-1]
    np.testing.assert_array_equal(frames, oracle.rgb_frames(path, 120, 160))


@ignore_damage_warnings
@pytest.mark.parametrize("kind", ["grey", "mjpeg"])
def test_a_chunk_with_a_damaged_header_keeps_its_number(kind):
    path = corpus.encode("a.avi", KINDS[kind][0], src=NOISY)
    data, (at, _) = bytearray(path.read_bytes()), packet_span(path, 40)
    data[at - 8 : at + 100] = bytes(108)
    for seek in ("exact", "verified"):
        video = framepick.open(bytes(data), seek=seek)
        assert (len(video), oracle.bar_number(video[41])) == (100, 41)
        for frame in (39, 40, 41, 99):
            assert_sparse_equals_serial(video, [frame])
