"""Every matrix and range of ITU-T H.273 is applied, or refused by name.

Colours are coded here by the standard's forward equations, and must come back.
"""

import subprocess

import numpy as np
import pytest

import framepick
from corpus.builders import source
from corpus.patches import box, edit_box
from framepick._output import Swscale
from output.test_conversion import first
from output.test_hdr import X265, pq_light, pq_signal

COLORS = np.array(
    [[0, 0, 0], [1, 1, 1], [0.8, 0.3, 0.25], [0.3, 0.7, 0.35], [0.3, 0.4, 0.75], [0.5, 0.5, 0.5]]
)
SIDE = 16
PQ, HLG = 16, 18
SHARES = {1: (0.2126, 0.0722), 4: (0.3, 0.11), 7: (0.212, 0.087), 9: (0.2627, 0.0593)}
SHARES |= dict.fromkeys([2, 3, 5, 6], (0.299, 0.114))
D65 = (0.3127, 0.329)
CHROMATICITIES = {
    1: [(0.64, 0.33), (0.3, 0.6), (0.15, 0.06), D65],
    4: [(0.67, 0.33), (0.21, 0.71), (0.14, 0.08), (0.31, 0.316)],
    9: [(0.708, 0.292), (0.17, 0.797), (0.131, 0.046), D65],
    12: [(0.68, 0.32), (0.265, 0.69), (0.15, 0.06), D65],
}
A, B, C = 0.17883277, 0.28466892, 0.55991073
# From signal to light, and back.
CURVES = {
    1: (
        lambda x: np.where(x < 0.081, x / 4.5, ((x + 0.099) / 1.099) ** (1 / 0.45)),
        lambda x: np.where(x < 0.018, x * 4.5, 1.099 * x**0.45 - 0.099),
    ),
    PQ: (lambda x: pq_light(x) / 1e4, lambda x: pq_signal(x * 1e4)),
    HLG: (
        lambda x: np.where(x > 0.5, (np.exp((x - C) / A) + B) / 12, x * x / 3),
        lambda x: np.where(
            x > 1 / 12, A * np.log(np.maximum(12 * x - B, 1e-9)) + C, (3 * x) ** 0.5
        ),
    ),
}
LMS = np.array([[1688, 2146, 262], [683, 2951, 462], [99, 309, 3688]]) / 4096
ICTCP = {
    PQ: np.array([[2048, 2048, 0], [6610, -13613, 7003], [17933, -17390, -543]]) / 4096,
    HLG: np.array([[2048, 2048, 0], [3625, -7465, 3840], [9500, -9212, -288]]) / 4096,
}


def shares_of(primaries):
    xyz = np.array([[x / y, 1, (1 - x - y) / y] for x, y in CHROMATICITIES[primaries]])
    return np.linalg.solve(xyz[:3].T, xyz[3])[::2]


def quantized(signal, depth, is_full):
    return signal * (2**depth - 1) if is_full else (16 + 219 * signal) * 2 ** (depth - 8)


def coded(matrix, depth, is_full, primaries, transfer):
    """The three samples of each of `COLORS`."""
    (red, green, blue), middle = COLORS.T, 2 ** (depth - 1)
    if matrix in (0, 8):
        r, g, b = quantized(COLORS.T, depth, is_full)
        ycgco = [g / 2 + (r + b) / 4, g / 2 - (r + b) / 4 + middle, (r - b) / 2 + middle]
        return ycgco if matrix else [g, b, r]
    if matrix in (16, 17):
        r, g, b = np.rint(quantized(COLORS.T, depth - (18 - matrix), is_full))
        mean = b + (r - b) // 2
        return [mean + (g - mean) // 2, g - mean + middle, r - b + middle]
    light, signal = CURVES.get(transfer, CURVES[1])
    if matrix == 14:
        luma, cb, cr = ICTCP[transfer] @ signal(LMS @ light(COLORS.T))
    else:
        kr, kb = shares_of(primaries) if matrix > 10 else SHARES[min(matrix, 9)]
        if matrix in (10, 13):
            luma = signal(light(COLORS) @ [kr, 1 - kr - kb, kb])
            cb, cr = (
                (own - luma) / 2 / np.where(own <= luma, signal(1 - k), 1 - signal(k))
                for own, k in [(blue, kb), (red, kr)]
            )
        else:
            luma = kr * red + (1 - kr - kb) * green + kb * blue
            cb, cr = (blue - luma) / 2 / (1 - kb), (red - luma) / 2 / (1 - kr)
    span = 2**depth - 1 if is_full else 224 * 2 ** (depth - 8)
    samples = [quantized(luma, depth, is_full), cb * span + middle, cr * span + middle]
    return np.minimum(samples, 2**depth - 1)


def squares(planes, pixel_format, tags, folder, codec="-c:v ffv1", name="a.mkv"):
    """A row of flat squares, one for each sample of a plane."""
    is_deep = pixel_format.endswith("e")
    sides = [SIDE, *[SIDE // 2 if "420" in pixel_format else SIDE] * 2, SIDE]
    rows = [np.tile(np.rint(p).repeat(side), side) for p, side in zip(planes, sides, strict=False)]
    pixels = np.concatenate(rows).astype("<u2" if is_deep else "u1").tobytes()
    size = f"{SIDE * len(planes[0])}x{SIDE}"
    given = f"-f rawvideo -pix_fmt {pixel_format} -s {size} {tags} -i - {codec} {tags}"
    command = ["ffmpeg", "-v", "error", "-y", *given.split(), folder / name]
    subprocess.run(command, input=pixels, check=True)
    return folder / name


def tagged(folder, matrix, pixel_format, is_full, primaries=2, transfer=2, coded_as=None):
    depth = 10 if "10" in pixel_format else 8
    planes = coded(coded_as or matrix, depth, is_full, primaries, transfer)
    tags = f"-color_range {1 + is_full} -color_primaries {primaries} -color_trc {transfer}"
    if matrix <= 14:
        return squares(planes, pixel_format, f"{tags} -colorspace {matrix}", folder)
    # FFmpeg 5.1 has no name for these, and keeps them only in a codec's own headers.
    codec = f"{X265} -bsf:v hevc_metadata=matrix_coefficients={matrix}"
    return squares(planes, pixel_format, tags, folder, codec)


def middles(path, **output):
    """The colour of each square, from 0 to 1."""
    frame = first(path, **output)
    side = len(frame)
    white = np.iinfo(frame.dtype).max if frame.dtype.kind == "u" else 1
    return frame[side // 2, side // 2 :: side] / white


OUTPUTS = [
    {},
    {"dtype": "uint16"},
    {"dtype": "float16"},
    {"format": "rgba", "dtype": "float32"},
    {"size": 8},
    {"size": 8, "dtype": "float32"},
    {"size": 8, "interpolation": "nearest"},
    {"size": 8, "resampler": "torch"},
    {"size": 8, "resampler": "pillow", "dtype": "float32"},
    {"size": 8, "resampler": Swscale(bt709=True)},
    {"size": 8, "resampler": Swscale(bt709=False), "dtype": "uint16"},
]


def assert_colors(path, expected, levels=3.5, **options):
    for output in OUTPUTS:
        colors = middles(path, **output, **options)[:, :3]
        np.testing.assert_allclose(colors, expected, atol=levels / 255, err_msg=str(output))


LAYOUTS = [("yuv444p", True), ("yuv420p", False), ("yuv420p10le", True), ("yuv444p10le", False)]


@pytest.mark.parametrize(("pixel_format", "is_full"), LAYOUTS)
@pytest.mark.parametrize("matrix", [1, 2, 4, 5, 6, 7, 8, 9, 10])
def test_a_matrix_of_its_own(tmp_path, matrix, pixel_format, is_full):
    path = tagged(tmp_path, matrix, pixel_format, is_full)
    assert_colors(path, COLORS, levels=4.5)
    np.testing.assert_allclose(middles(path, format="gray")[[0, 1, 5], 0], [0, 1, 0.5], atol=0.005)


@pytest.mark.parametrize(
    ("matrix", "primaries", "transfer"),
    [
        (0, 2, 2),
        (10, 9, HLG),
        *[(12, primaries, 2) for primaries in CHROMATICITIES],
        (13, 12, 1),
        (13, 9, HLG),
        (14, 9, PQ),
        (14, 9, HLG),
        (16, 2, 2),
        (17, 2, 2),
    ],
)
@pytest.mark.parametrize("is_full", [False, True])
def test_the_rest_of_the_table(tmp_path, matrix, primaries, transfer, is_full):
    path = tagged(tmp_path, matrix, "yuv444p10le", is_full, primaries, transfer)
    assert_colors(path, COLORS, tone_map=False)
    precise = middles(path, dtype="float32", tone_map=False)
    # ICtCp magnifies the rounding of its samples.
    np.testing.assert_allclose(precise, COLORS, atol=0.012 if matrix == 14 else 0.007)


def test_gbr_on_subsampled_planes_is_a_stray_tag(tmp_path):
    assert_colors(tagged(tmp_path, 0, "yuv420p", False, coded_as=6), COLORS, levels=4.5)


@pytest.mark.parametrize("transfer", [PQ, HLG])
@pytest.mark.parametrize(("matrix", "coded_as"), [(2, 9), (0, 0), (8, 8), (10, 10), (14, 14)])
def test_hdr_is_mapped_alike_whatever_its_matrix(tmp_path, matrix, coded_as, transfer):
    expected = middles(tagged(tmp_path, 9, "yuv444p10le", False, 9, transfer), dtype="float32")
    assert np.abs(expected - COLORS).max() > 0.1
    path = tagged(tmp_path, matrix, "yuv444p10le", False, 2, transfer, coded_as)
    assert_colors(path, expected, levels=5)


@pytest.mark.parametrize(
    ("matrix", "name"), [(11, "SMPTE 2085"), (12, "chroma-derived"), (14, "ICtCp"), (15, "IPT-C2")]
)
def test_what_cannot_be_applied_is_named_and_keeps_its_stored_values(tmp_path, matrix, name):
    path = tagged(tmp_path, matrix, "yuv444p10le", True, coded_as=1)
    for output in [*OUTPUTS, {"format": "gray"}]:
        with pytest.raises(framepick.FormatError, match=name):
            first(path, **output)
    luma = np.rint(coded(1, 10, True, 2, 2)[0])
    assert first(path, format="raw")[0, ::SIDE, 0].tolist() == luma.tolist()
    assert framepick.open(path).planes(0)[0][0, ::SIDE].tolist() == luma.tolist()


def test_alpha_passes_through_a_rare_matrix(tmp_path):
    planes = [*coded(8, 10, True, 2, 2), np.linspace(0, 1023, len(COLORS))]
    path = squares(planes, "yuva444p10le", "-colorspace ycgco -color_range pc", tmp_path)
    for dtype in ("uint8", "uint16"):
        rgba = middles(path, format="rgba", dtype=dtype)
        np.testing.assert_allclose(rgba, np.c_[COLORS, planes[3] / 1023], atol=0.004)


@pytest.mark.parametrize("is_full", [False, True])
@pytest.mark.parametrize(
    ("pixel_format", "depth"), [("gray", 8), ("gray10le", 10), ("gray16le", 16)]
)
def test_grey_follows_its_range(tmp_path, pixel_format, depth, is_full):
    greys = np.array([0, 1, 0.25])
    stored = np.rint(quantized(greys, depth, is_full))
    path = squares([stored], pixel_format, f"-color_range {1 + is_full}", tmp_path)
    assert_colors(path, greys[:, None].repeat(3, 1), levels=2)
    for dtype in ("uint8", "float32"):
        np.testing.assert_allclose(
            middles(path, format="gray", dtype=dtype)[:, 0], greys, atol=0.003
        )
    assert first(path, format="raw")[0, ::SIDE, 0].tolist() == stored.tolist()


@pytest.mark.parametrize("is_full", [False, True])
def test_deep_rgb_follows_its_range(tmp_path, is_full):
    tags = f"-colorspace rgb -color_range {1 + is_full}"
    assert_colors(squares(coded(0, 10, is_full, 2, 2), "gbrp10le", tags, tmp_path), COLORS)


def test_8_bit_rgb_in_h264_is_full_whatever_an_old_encoder_said(encode):
    honest, old = (
        encode("rgb.mp4", f"-c:v libx264rgb -qp 0 {tag}", src=source(1))
        for tag in ("", "-bsf:v h264_metadata=video_full_range_flag=0")
    )
    np.testing.assert_array_equal(first(old), first(honest))


def dolby_vision(profile, compatibility):
    record = bytes([1, 0, profile << 1, 0x25, compatibility << 4]) + bytes(19)
    extra = box(b"dvcC" if profile < 8 else b"dvvC", record)
    return edit_box(
        "moov/trak/mdia/minf/stbl/stsd", lambda body: body[:8] + box(body[12:16], body[16:] + extra)
    )


def assert_refused_as_profile_5(path):
    with framepick.open(path) as video:
        for read in (
            lambda: video[0],
            lambda: video.sample(1, tone_map=False),
            lambda: list(video),
        ):
            with pytest.raises(framepick.FormatError, match="Dolby Vision profile 5"):
                read()
        np.testing.assert_array_equal(first(path, format="raw")[..., 0], video.planes(0)[0])


def test_dolby_vision_is_refused_unless_it_has_ordinary_colours_too(encode):
    def make(*patches):
        tags = "-pix_fmt yuv420p10le -color_trc arib-std-b67 -colorspace bt2020nc"
        return encode("dolby.mp4", f"{tags} {X265}", *patches, src=source(2))

    assert_refused_as_profile_5(make(dolby_vision(5, 0)))
    np.testing.assert_array_equal(first(make(dolby_vision(8, 4))), first(make()))


def test_dolby_vision_is_told_from_the_stream_where_no_container_says_so(encode, tmp_path):
    def with_metadata(rpu_profile, is_full):
        header = f"00011001 000010 00000010010 {rpu_profile:04b} 0000 1 0 00 000011000 01 {is_full}"
        depths, pivots = "011 011 00101 0 000 0 1 1 0 1 1 1", "1 0000000000 1111111111" * 3
        straight = "1 1 0" + f" 1 {'0' * 23} 010 {'0' * 23}"
        display = f"1 1 1 {'0' * 464} 01100 {'0' * 40} 1"
        bits = f"{header} {depths} {pivots} 1 1 {straight * 3} {display}".replace(" ", "")
        unit = int(bits + "0" * (-len(bits) % 8), 2).to_bytes(-(-len(bits) // 8), "big")
        unit = unit.replace(b"\0\0", b"\0\0\3") + b"\x11\x22\x33\x44\x80"
        stream = encode("one.hevc", f"-pix_fmt yuv420p10le {X265}", src=source(1)).read_bytes()
        (tmp_path / "a.hevc").write_bytes(stream + b"\0\0\0\1\x7c\1" + unit)
        return tmp_path / "a.hevc"

    assert_refused_as_profile_5(with_metadata(0, 1))
    assert first(with_metadata(1, 0)).shape == (120, 160, 3)
