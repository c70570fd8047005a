"""Less common pictures: deep, grey, paletted, turned and mirrored, and in older codecs."""

from .builders import AV1, H264, HEVC_OPEN, MJPEG, VP9, encode, source
from .patches import display_matrix
from .recipe import Recipe

ONE_PALETTE = "split[a][b];[a]palettegen[p];[b][p]paletteuse"
NEW_PALETTES = "split[a][b];[a]palettegen=stats_mode=single[p];[b][p]paletteuse=new=1"


def sampled_as(name: str, args: str, pixel_format: str, then: str = "null") -> Recipe:
    return Recipe(
        name,
        f"Pictures in {pixel_format}",
        encode(f"{args} -pix_fmt {pixel_format}", src=source(50, then=then)),
        lambda p: p.stream["pix_fmt"] == pixel_format and len(p.frames) == 50,
    )


def oriented(name: str, args: str, matrix: tuple[int, int, int, int]) -> Recipe:
    return Recipe(
        name,
        f"The display matrix is {matrix}",
        encode(args, display_matrix(*matrix)),
        lambda p: "displaymatrix" in p.stream["side_data_list"][0],
    )


def older(name: str, args: str, then: str = "null") -> Recipe:
    return Recipe(
        name,
        "A less common codec",
        encode(f"{args} -g 20", src=source(50, then=then)),
        lambda p: len(p.frames) == 50,
    )


RECIPES = [
    sampled_as("h264_10bit.mkv", H264, "yuv420p10le"),
    sampled_as("h264_444.mp4", H264, "yuv444p"),
    sampled_as("hevc_gray12.mp4", HEVC_OPEN, "gray12le"),
    sampled_as("hevc_444_12bit.mkv", HEVC_OPEN, "yuv444p12le"),
    sampled_as("vp9_12bit.webm", f"{VP9} -g 20", "yuv420p12le"),
    sampled_as("vp9_odd_size.webm", f"{VP9} -g 20", "yuv420p", "scale=161:121"),
    sampled_as("av1_10bit.mp4", AV1, "yuv420p10le"),
    sampled_as("ffv1_gray16.mkv", "-c:v ffv1 -g 1", "gray16le"),
    sampled_as("ffv1_16bit.avi", "-c:v ffv1 -g 10", "yuv444p16le"),
    sampled_as("png_rgb48.mov", "-c:v png", "rgb48be"),
    sampled_as("raw_bgr.avi", "-c:v rawvideo", "bgr24", "scale=161:121"),
    sampled_as("raw_yuv.y4m", "", "yuv420p"),
    sampled_as("raw_palette.avi", "-c:v rawvideo", "pal8", ONE_PALETTE),
    sampled_as("raw_changing_palette.avi", "-c:v rawvideo", "pal8", NEW_PALETTES),
    sampled_as("smc_palette.mov", "-c:v smc -g 20", "pal8", ONE_PALETTE),
    sampled_as("zmbv_palette.avi", "-c:v zmbv -keyint_min 20", "pal8", NEW_PALETTES),
    oriented("h264_mirrored.mp4", H264, (-1, 0, 0, 1)),
    oriented("h264_flipped.mp4", H264, (1, 0, 0, -1)),
    oriented("h264_upside_down.mp4", H264, (-1, 0, 0, -1)),
    oriented("h264_transposed.mp4", H264, (0, 1, 1, 0)),
    oriented("hevc_portrait.mov", HEVC_OPEN, (0, 1, -1, 0)),
    older("theora.ogv", "-c:v libtheora -q:v 5"),
    older("sorenson.flv", "-c:v flv -q:v 5"),
    older("mpeg1.mpg", "-c:v mpeg1video -q:v 5 -bf 2"),
    older("msmpeg4.avi", "-c:v msmpeg4 -q:v 5"),
    older("wmv2.wmv", "-c:v wmv2 -q:v 5"),
    older("h263.3gp", "-c:v h263 -q:v 5", "scale=176:144"),
    older("qtrle.mov", "-c:v qtrle"),
    older("mjpeg_raw.mjpeg", MJPEG),
    Recipe(
        "theora_still.ogv",
        "A still picture for ten frames, which Theora stores as empty packets",
        encode(
            "-c:v libtheora -q:v 5 -g 20 -fps_mode cfr",
            src=source(60, then="select='not(between(n,25,34))'"),
        ),
        lambda p: len(p.frames) <= 60,
        repeats=True,
    ),
    Recipe(
        "h264_anamorphic.mp4",
        "Pixels twice as wide as they are high",
        encode(H264, src=source(50, then="setsar=2")),
        lambda p: p.stream["sample_aspect_ratio"] == "2:1",
    ),
]
