"""Undamaged, unremarkable files: each common codec in each container that can hold it."""

from .builders import AV1, FRAMES, H264, HEVC_CLOSED, MJPEG, MPEG2, MPEG4, VP8, VP9, encode
from .recipe import Recipe

CODECS = {
    "h264": (H264, "mp4 mov mkv avi ts mpg flv nut h264"),
    "hevc": (HEVC_CLOSED, "mp4 mov mkv ts nut hevc"),
    "mpeg2": (f"{MPEG2} -bf 2", "mp4 mkv avi ts mpg m2v"),
    "mpeg4": (f"{MPEG4} -bf 2", "mp4 mov mkv avi ts nut"),
    "vp8": (f"{VP8} -g 20", "webm avi ivf ogv"),
    "vp9": (f"{VP9} -g 20", "mp4 webm ivf nut"),
    "av1": (AV1, "mp4 mkv webm ivf obu"),
    "mjpeg": (MJPEG, "mov mkv avi"),
    "huffyuv": ("-c:v huffyuv", "avi"),
    "png": ("-c:v png", "mov"),
}

RECIPES = [
    Recipe(
        f"plain_{codec}.{suffix}",
        f"Ordinary {codec} in {suffix}",
        encode(args),
        lambda p: len(p.frames) == FRAMES,
    )
    for codec, (args, suffixes) in CODECS.items()
    for suffix in suffixes.split()
]
