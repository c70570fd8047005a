"""Stored values, and the geometry that a file asks for."""

import math
import pickle
import random
import struct

import numpy as np
import pytest

import framepick
from corpus.builders import ffmpeg, source
from corpus.patches import box, display_matrix, edit_box
from output.test_conversion import RAW, RIGHT_ANGLES, first, noisy, write_raw

X264 = "-c:v libx264"


def counts(bits):
    return np.random.default_rng(bits).integers(0, 1 << bits, (20, 34))


@pytest.mark.parametrize(
    ("pixel_format", "stored", "bits"),
    [
        ("gray", "u1", 8),
        ("gray10le", "<u2", 10),
        ("gray12le", "<u2", 12),
        ("gray12be", ">u2", 12),
        ("gray16le", "<u2", 16),
        ("gray16be", ">u2", 16),
        ("bayer_rggb8", "u1", 8),
        ("bayer_rggb16be", ">u2", 16),
    ],
)
def test_raw_and_planes_give_the_stored_counts(tmp_path, pixel_format, stored, bits):
    path = write_raw(tmp_path / "counts.nut", counts(bits).astype(stored), pixel_format, "34x20")
    expected = counts(bits).astype(stored[-2:])[..., None]
    with framepick.open(path) as video:
        np.testing.assert_array_equal(video.planes(0)[0], expected[..., 0], strict=True)
        np.testing.assert_array_equal(video.with_output(format="raw")[0], expected, strict=True)
        out = np.empty_like(expected[None, 3:9, 5:12])
        video.frames([0], format="raw", crop=(3, 5, 6, 7), out=out)
        np.testing.assert_array_equal(out[0], expected[3:9, 5:12])
    np.testing.assert_array_equal(first(path, format="raw", dtype="uint16"), expected)


@pytest.mark.parametrize("name", ["plain_h264.mp4", "h264_10bit.mkv", "hevc_gray12.mp4"])
def test_raw_is_the_first_plane(corpus, name):
    with framepick.open(corpus(name)) as video:
        frames = video.frames([5], format="raw")
        np.testing.assert_array_equal(frames.data[0, ..., 0], video.planes(5)[0], strict=True)
        assert frames._repr_png_().startswith(b"\x89PNG")


def test_y16_in_avi(tmp_path):
    values, path = counts(16).astype("<u2"), tmp_path / "camera.avi"
    ffmpeg(f"-i {write_raw(tmp_path / 'a.nut', values, 'yuyv422', '34x20')} {RAW}", path)
    path.write_bytes(path.read_bytes().replace(b"YUY2", b"Y16 "))
    np.testing.assert_array_equal(first(path, format="raw")[..., 0], values)


@pytest.mark.parametrize(
    "output",
    [{"dtype": "float32"}, {"dtype": "uint8"}, {"tone_map": True}, {"resampler": "torch"}, {}],
)
def test_raw_refuses_what_is_no_stored_count(encode, output):
    path = encode("raw.nut", RAW, src=noisy((150, 66), "rgb24"))
    with pytest.raises(ValueError, match='format "raw"'):
        first(path, format="raw", **output)


@pytest.mark.parametrize("degrees", [45, -30, 100])
def test_an_oblique_turn_is_reported_and_not_applied(encode, degrees):
    sin, cos = math.sin(math.radians(degrees)), math.cos(math.radians(degrees))
    matrix = struct.pack(
        ">9i", *(round(v * 65536) for v in (cos, -sin, 0, sin, cos, 0, 0, 0)), 1 << 30
    )
    turn = edit_box("moov/trak/tkhd", lambda body: body[:40] + matrix + body[76:])
    path = encode("oblique.mp4", X264, turn, src=source(2))
    assert framepick.open(path).metadata.rotation == degrees
    np.testing.assert_array_equal(first(path), first(encode("turned.mp4", X264, src=source(2))))


@pytest.mark.parametrize("matrix", RIGHT_ANGLES)
def test_the_pixel_aspect_turns_with_the_picture_and_is_applied_on_request(encode, matrix):
    path = encode("wide.mp4", X264, display_matrix(*matrix), src=source(2, then="setsar=3/2"))
    is_turned = matrix[0] == 0
    assert framepick.open(path).metadata.pixel_aspect == ((2, 3) if is_turned else (3, 2))
    size = (240, 120) if is_turned else (120, 240)
    with framepick.open(path, geometry="display") as video:
        facts = video.metadata
        assert (facts.height, facts.width, facts.pixel_aspect) == (*size, (1, 1))
        np.testing.assert_array_equal(video[0], first(path, size=size))
        np.testing.assert_array_equal(pickle.loads(pickle.dumps(video))[0], video[0])


def clean_aperture(width, height, across, down):
    clap = box(b"clap", struct.pack(">8i", width, 1, height, 1, across, 2, down, 2))
    return edit_box(
        "moov/trak/mdia/minf/stbl/stsd", lambda body: body[:8] + box(body[12:16], body[16:] + clap)
    )


def displayed(source, **output):
    with framepick.open(source, geometry="display") as video:
        return video.frames([0], **output).data[0]


@pytest.mark.parametrize("matrix", RIGHT_ANGLES)
def test_an_mp4s_clean_aperture_is_cut_before_turning(encode, tmp_path, matrix):
    upright, path = encode("turned.mp4", X264, src=source(2)), tmp_path / "clap.mp4"
    path.write_bytes(upright.read_bytes())
    clean_aperture(101, 80, -13, 20)(path)
    display_matrix(*matrix)(path)
    facts = framepick.open(path).metadata
    cut = first(upright)[30:110, 23:124]
    expected = np.rot90(cut[::-1] if facts.mirrored else cut, facts.rotation // 90)
    assert facts.width * facts.height == 160 * 120
    np.testing.assert_array_equal(displayed(path), expected)
    np.testing.assert_array_equal(displayed(path, crop=(1, 2, 30, 40)), expected[1:31, 2:42])


@pytest.mark.parametrize("clap", [(200, 80, 0, 0), (100, 80, 99, 0), (0, 0, 0, 0), (-5, 80, 0, 0)])
def test_an_impossible_aperture_is_ignored(encode, tmp_path, clap):
    path = tmp_path / "clap.mp4"
    path.write_bytes(encode("turned.mp4", X264, src=source(2)).read_bytes())
    clean_aperture(*clap)(path)
    assert displayed(path).shape == (120, 160, 3)


def element(name, body):
    body = body if isinstance(body, bytes) else body.to_bytes(2, "big")
    return bytes.fromhex(name) + (1 << 56 | len(body)).to_bytes(8, "big") + body


def cropped_matroska(luma, display, tracks_last):
    """One grey frame behind a track of sound, with 4, 6, 2 and 8 pixels to hide."""
    sides = {"B0": 34, "BA": 20, "54CC": 4, "54DD": 6, "54BB": 2, "54AA": 8, **display}
    video = b"".join(element(*side) for side in sides.items()) + element("2EB524", b"Y800")
    sound = element("D7", 2) + element("83", 2) + element("86", b"A_PCM/INT/LIT")
    entry = element("D7", 1) + element("83", 1) + element("86", b"V_UNCOMPRESSED")
    tracks = element("1654AE6B", element("AE", sound) + element("AE", entry + element("E0", video)))
    cluster = element(
        "1F43B675", element("E7", 0) + element("A3", b"\x81\0\0\x80" + luma.tobytes())
    )

    def seek_head(position):
        seek = element("53AB", bytes.fromhex("1654AE6B")) + element("53AC", position)
        return element("114D9B74", element("4DBB", seek))

    moved = seek_head(len(seek_head(0) + cluster)) + cluster + tracks
    segment = element("18538067", moved if tracks_last else tracks + cluster)
    return element("1A45DFA3", element("4282", b"matroska")) + segment


@pytest.mark.parametrize("tracks_last", [False, True])
@pytest.mark.parametrize(
    ("display", "width"), [({}, 24), ({"54B0": 24, "54BA": 10}, 24), ({"54B0": 48, "54BA": 10}, 48)]
)
def test_matroskas_crop_is_cut(display, width, tracks_last):
    luma = counts(8).astype("u1")
    data = cropped_matroska(luma, display, tracks_last)
    assert first(data).shape == (20, 34, 3)
    shown = displayed(data, format="raw", interpolation="nearest")[..., 0]
    np.testing.assert_array_equal(shown, luma[2:12, 4:28].repeat(width // 24, axis=1))


def test_a_damaged_header_gives_a_frame_or_an_error():
    chance = random.Random(0)
    sound = cropped_matroska(counts(8).astype("u1"), {"54B0": 48, "54BA": 10}, False)
    frames = 0
    for _ in range(1500):
        data = bytearray(sound)
        data[chance.randrange(len(sound) - 680)] = chance.choice([0, 255, chance.randrange(256)])
        try:
            frames += displayed(bytes(data), size=(4, 4)).shape == (4, 4, 3)
        except framepick.Error:
            continue
    assert frames > 100
