"""Tone mapping, by round trip through FFmpeg's zscale and against the published formulas."""

import io

import numpy as np
import pytest
from PIL import Image

import framepick
from command.test_commands import run
from corpus.patches import display_matrix
from output.test_conversion import first
from output.test_resize import by_pillow, decibels

TRANSFERS = {"PQ": "smpte2084", "HLG": "arib-std-b67"}
SDR = "-colorspace bt709 -color_primaries bt709 -color_trc bt709"
X265 = "-c:v libx265 -preset ultrafast -x265-params log-level=0:lossless=1:keyint=2"
MASTERED = "master-display=G(8500,39850)B(6550,2300)R(35400,14600)WP(15635,16450)L({}0000,1)"


@pytest.fixture(scope="module")
def sdr(corpus, encode):
    shrink = "-vf scale=160:120:out_color_matrix=bt709,format=yuv444p"
    return encode(
        "sdr.mkv", f"-frames:v 4 {shrink} {SDR} -c:v ffv1", src=f"-i {corpus('vtest.avi')}"
    )


@pytest.fixture(scope="module")
def hdr(encode, sdr):
    def carry(kind, codec="-c:v ffv1", *patches, pixels="yuv444p10le", name="hdr.mkv", **tags):
        """SDR's white goes to 203 cd/m², as ITU-R BT.2408 has it."""
        tags = {"t": TRANSFERS[kind], "p": "bt2020", "m": "bt2020nc", "r": "tv"} | tags
        zscale = ":".join(f"{key}={value}" for key, value in tags.items())
        stated = "-color_trc {t} -color_primaries {p} -colorspace {m} -color_range {r}".format(
            **tags
        )
        arguments = f"-vf zscale={zscale}:npl=203:agamma=0,format={pixels} {stated} {codec}"
        return encode(name, arguments, *patches, src=f"-i {sdr}")

    return carry


@pytest.mark.parametrize("kind", TRANSFERS)
@pytest.mark.parametrize("tags", [{}, {"r": "pc"}, {"p": "smpte432"}, {"pixels": "yuv444p12le"}])
def test_sdr_comes_back_but_for_its_highlights(sdr, hdr, kind, tags):
    original, path = first(sdr), hdr(kind, **tags)
    mapped = first(path)
    below_the_knee = original.max(2) < 170
    assert decibels(mapped[below_the_knee], original[below_the_knee]) >= 42
    assert decibels(mapped, original) >= 30 > decibels(first(path, tone_map=False), original)
    assert framepick.open(path).metadata.hdr == kind


@pytest.mark.parametrize(
    "levels", ["max-cll=203,100", MASTERED.format(203), f"max-cll=0,0:{MASTERED.format(150)}"]
)
def test_stated_light_levels_spare_the_highlights(sdr, hdr, levels):
    with framepick.open(hdr("PQ", f"{X265}:{levels}")) as video:
        mapped = video.frames([3], tone_map=True).data[0]
    assert decibels(mapped, framepick.open(sdr)[3]) >= 44


def pq_light(signal):
    root = signal ** (32 / 2523)
    return 1e4 * (np.maximum(root - 107 / 128, 0) / (2413 / 128 - 2392 / 128 * root)) ** (
        8192 / 1305
    )


def pq_signal(light):
    power = (light / 1e4) ** (1305 / 8192)
    return ((107 / 128 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)


def hlg_light(signal):
    high = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    return 1000 * np.where(signal > 0.5, high, signal**2 / 3) ** 1.2


def by_bt2390(light, peak):
    signal, top = (
        pq_signal(np.minimum(light, peak)) / pq_signal(peak),
        pq_signal(203) / pq_signal(peak),
    )
    knee = 1.5 * top - 0.5
    t = (signal - knee) / (1 - knee)
    spline = (2 * t**3 - 3 * t**2 + 1) * knee + (t**3 - 2 * t**2 + t) * (1 - knee)
    rolled = np.where(t > 0, spline + (3 * t**2 - 2 * t**3) * top, signal)
    return 255 * (pq_light(rolled * pq_signal(peak)) / 203) ** (1 / 2.4)


@pytest.mark.parametrize(
    ("kind", "peak"), [("HLG", 1000), *[("PQ", peak) for peak in (300, 1000, 4000, 10000)]]
)
def test_greys_follow_the_published_curve(encode, kind, peak):
    ramp = "-f lavfi -i nullsrc=s=880x16:d=0.04,format=yuv420p10le,geq=64+X:512:512"
    path = encode("ramp.mkv", f"-color_trc {TRANSFERS[kind]} {X265}:max-cll={peak},0", src=ramp)
    signal = np.minimum(np.arange(880) / 876, 1)
    expected = by_bt2390((pq_light if kind == "PQ" else hlg_light)(signal), peak)
    mapped = first(path, tone_map=True, dtype="float32")[0] * 255
    np.testing.assert_allclose(mapped, expected[:, None].repeat(3, 1), atol=2)


@pytest.mark.parametrize(
    "pixels", ["yuv420p10le", "yuv422p10le", "yuv420p", "yuva444p10le", "yuv410p"]
)
def test_the_other_options_follow_tone_mapping(hdr, pixels):
    path = hdr("HLG", pixels=pixels)

    def mapped(**options):
        return first(path, tone_map=True, **options)

    full = mapped()
    assert decibels(full, first(hdr("HLG"), tone_map=True)) >= 28
    np.testing.assert_array_equal(mapped(crop=(3, 5, 71, 133)), full[3:74, 5:138])
    np.testing.assert_array_equal(
        mapped(layout="NCHW", format="bgr")[::-1], full.transpose(2, 0, 1)
    )
    np.testing.assert_array_equal(np.rint(mapped(dtype="uint16") / 257), full)
    np.testing.assert_array_equal(
        mapped(size=(40, 50), resampler="pillow"), by_pillow(full, (40, 50))
    )
    assert decibels(mapped(size=(40, 50)), by_pillow(full, (40, 50))) >= 33
    assert decibels(mapped(format="rgba")[..., :3], full) >= 44
    np.testing.assert_allclose(
        mapped(format="gray")[..., 0], full @ [0.299, 0.587, 0.114], atol=1.1
    )


@pytest.mark.parametrize("output", [{}, {"dtype": "uint16"}, {"tone_map": False}])
def test_a_phone_held_upright(hdr, output):
    form = {"pixels": "yuv420p10le", "name": "phone.mp4"}
    turned = first(hdr("HLG", X265, display_matrix(0, 1, -1, 0), **form), **output)
    np.testing.assert_array_equal(turned, np.rot90(first(hdr("HLG", X265, **form), **output), -1))


@pytest.mark.parametrize("name", ["plain_h264.mp4", "h264_10bit.mkv"])
def test_sdr_is_untouched(corpus, name):
    assert framepick.open(corpus(name)).metadata.hdr is None
    np.testing.assert_array_equal(first(corpus(name), tone_map=False), first(corpus(name)))


def test_every_way_of_reading_maps_unless_told_not_to(hdr):
    video = framepick.open(hdr("HLG", X265, pixels="yuv420p10le", name="phone.mp4"))
    mapped, signal = (video.frames([0], tone_map=choice).data[0] for choice in (True, False))
    assert decibels(mapped, signal) < 30
    joined = framepick.concat([hdr("HLG", X265, pixels="yuv420p10le", name="phone.mp4")] * 2)
    for frame in (
        video[0],
        video[:1][0],
        next(iter(video)),
        video.frame(0).data[0],
        video.frames([0]).data[0],
        video.clips([0], 2).data[0, 0],
        video.serial([0]).data[0],
        joined[4],
    ):
        np.testing.assert_array_equal(frame, mapped)
    np.testing.assert_array_equal(video.with_output(tone_map=False)[0], signal)
    np.testing.assert_array_equal(video.frame(0, format="raw").data[0, ..., 0], video.planes(0)[0])


@pytest.mark.parametrize(
    "pixel_format",
    [
        "yuv420p10le",
        "yuv440p12le",
        "yuv444p16le",
        "yuva420p10le",
        "yuv411p",
        "gray10le",
        "gray",
        "gbrp10le",
        "rgba64le",
    ],
)
def test_every_pixel_format_is_mapped_for_every_format_and_type(encode, pixel_format):
    grey = f"-f lavfi -i color=0x909090:s=32x32:d=0.04,format=rgb48le,format={pixel_format}"
    path = encode("grey.mkv", "-c:v ffv1 -color_trc arib-std-b67", src=grey)
    signal = first(path, tone_map=False, dtype="float32")[8, 8, 1]
    expected = by_bt2390(hlg_light(signal.astype(float)), 1000) / 255
    assert abs(expected - signal) > 0.05
    for dtype, white in [("uint8", 255), ("uint16", 65535), ("float32", 1), ("float16", 1)]:
        for channels in ("rgb", "bgr", "rgba", "gray"):
            for shaping in ({}, {"size": 8}, {"size": 8, "resampler": "torch"}):
                pixel = first(path, dtype=dtype, format=channels, **shaping)[4, 4] / white
                np.testing.assert_allclose(pixel[:3], expected, atol=0.012)
                assert (pixel[3:] > 0.995).all()


def test_previews_are_tone_mapped(sdr, hdr):
    def tiles(path):
        return np.asarray(Image.open(io.BytesIO(framepick.open(path)._repr_png_())))[60:]

    assert decibels(tiles(hdr("PQ")), tiles(sdr)) >= 30


def test_the_command_says_hdr_and_tone_maps_sheets(sdr, hdr, tmp_path):
    def sheet(path, *options):
        run(f"sheet {path} --title clip -o {tmp_path / 'sheet.png'}", *options)
        return np.asarray(Image.open(tmp_path / "sheet.png"))

    path = hdr("PQ")
    assert "HDR (PQ)" in run(f"info {path}").stdout
    assert (
        decibels(sheet(path), sheet(sdr)) >= 30 > decibels(sheet(path, "--no-tone-map"), sheet(sdr))
    )
