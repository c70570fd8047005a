"""Stored values, and the geometry that a file asks for."""

import math
import pickle
import random
import struct

import numpy as np
import pytest

import framepick
from corpus.builders import ffmpeg, source
from corpus.patches import clean_aperture, display_matrix, edit_box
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
    [{"dtype": "float32"}, {"dtype": "uint8"}, {"resampler": "torch"}, {}],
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
    assert (facts.height, facts.width) == expected.shape[:2]
    assert framepick.open(path, geometry="stored")[0].size == 160 * 120 * 3
    np.testing.assert_array_equal(first(path), expected)
    np.testing.assert_array_equal(displayed(path), expected)
    np.testing.assert_array_equal(displayed(path, crop=(1, 2, 30, 40)), expected[1:31, 2:42])


def test_the_crop_holds_with_a_saved_index_a_pickle_and_a_size(encode, tmp_path):
    path = encode("clap.mp4", X264, clean_aperture(120, 80, 0, 0), src=source(2))
    expected = framepick.open(path, geometry="stored")[0][20:100, 20:140]
    for _ in range(2):
        video = framepick.open(path, index=tmp_path / "a.fpidx")
        np.testing.assert_array_equal(video[0], expected)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(video))[0], expected)
    assert video.frames([0], size=40).data.shape == (1, 40, 60, 3)
    assert video.planes(0)[0].shape == (120, 160)


def test_a_track_that_is_shown_at_the_size_of_its_crop_has_square_pixels(encode):
    shown = edit_box(
        "moov/trak/tkhd", lambda body: body[:76] + struct.pack(">2I", 80 << 16, 120 << 16)
    )
    path = encode(
        "clap.mp4", X264, clean_aperture(80, 120, 0, 0), shown, src=source(2, then="setsar=0")
    )
    assert framepick.open(path).metadata.pixel_aspect == (1, 1)
    assert first(path, size=40).shape == (60, 40, 3)


def test_a_crop_that_the_codec_has_made_is_not_made_again(encode):
    coded = edit_box(
        "moov/trak/mdia/minf/stbl/stsd", lambda body: body[:42] + struct.pack(">H", 128) + body[44:]
    )
    path = encode("clap.mp4", X264, coded, clean_aperture(160, 120, 0, -8), src=source(2))
    assert first(path).shape == (120, 160, 3)


@pytest.mark.parametrize("name", ["wide.mp4", "wide.mkv", "wide.ts"])
def test_a_size_that_framepick_shapes_keeps_the_displayed_proportions(encode, name):
    path = encode(name, X264, src=source(2, then="setsar=3/2"))
    assert first(path).shape == (120, 160, 3)
    for resampler in ("fast", "torch", "pillow"):
        assert first(path, size=30, resampler=resampler).shape == (30, 60, 3)
    assert first(path, size=framepick.Fit(30 * 60)).shape == (30, 60, 3)
    assert first(path, size=30, crop=(0, 0, 120, 80)).shape == (30, 30, 3)
    assert first(path, size=(30, 30)).shape == (30, 30, 3)
    assert framepick.open(path, geometry="stored").frame(0, size=30).data.shape == (1, 30, 40, 3)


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
    assert framepick.open(data, geometry="stored")[0].shape == (20, 34, 3)
    np.testing.assert_array_equal(first(data, format="raw")[..., 0], luma[2:12, 4:28])
    assert framepick.open(data).metadata.pixel_aspect == (width // 24, 1)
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
