"""Files with bytes missing or wrong."""

from .builders import AV1, FRAMES, H264, HEVC_OPEN, MJPEG, MPEG2, MPEG4, VP8, VP9, encode
from .patches import (
    blank_payload,
    cut_inside_packet,
    lose_one_ts_packet,
    remove_ts_packets,
    scribble,
)
from .recipe import Recipe

VP8_KEYS = f"{VP8} -g 20"
VP9_KEYS = f"{VP9} -g 20"


def truncated(name: str, args: str) -> Recipe:
    return Recipe(
        name,
        "An unfinished download: the data stops inside the 71st packet",
        encode(args, cut_inside_packet(70)),
        lambda p: 60 < len(p.frames) <= 72,
        damaged=True,
    )


def blanked(name: str, args: str, packet: int = 50) -> Recipe:
    return Recipe(
        name,
        f"Packet {packet} is all zeros and gives no picture",
        encode(args, blank_payload(packet)),
        lambda p: len(p.frames) < len(p.packets) == FRAMES,
        damaged=True,
    )


def scribbled(name: str, args: str, packet: int = 45) -> Recipe:
    return Recipe(
        name,
        f"Noise inside packet {packet}",
        encode(args, scribble(packet)),
        lambda p: len(p.packets) == FRAMES,
        damaged=True,
    )


def bad_reception(name: str, args: str, patch) -> Recipe:
    return Recipe(
        name,
        "Part of the transport stream was lost",
        encode(args, patch),
        lambda p: len(p.frames) > 80,
        damaged=True,
    )


RECIPES = [
    truncated("h264_truncated.mkv", H264),
    truncated("h264_truncated.ts", H264),
    truncated("h264_truncated.flv", H264),
    truncated("h264_truncated_fragments.mp4", f"{H264} -movflags frag_keyframe+empty_moov"),
    truncated("hevc_truncated.mp4", f"{HEVC_OPEN} -movflags faststart"),
    truncated("av1_truncated.mp4", f"{AV1} -movflags faststart"),
    truncated("vp9_truncated.webm", VP9_KEYS),
    truncated("mpeg4_truncated.avi", f"{MPEG4} -bf 2"),
    blanked("h264_b_frames_blank_packet.mkv", H264),
    blanked("h264_blank_keyframe.mp4", H264, 40),
    blanked("hevc_blank_packet.mp4", HEVC_OPEN),
    blanked("vp8_blank_packet.webm", VP8_KEYS),
    blanked("vp9_blank_packet.mp4", VP9_KEYS),
    blanked("av1_blank_packet.mp4", AV1),
    blanked("mpeg4_blank_packet.mp4", MPEG4),
    blanked("mjpeg_blank_packet.mov", MJPEG),
    scribbled("h264_noise.mp4", f"{H264} -coder cavlc"),
    scribbled("h264_noise_in_keyframe.mkv", f"{H264} -coder cavlc", 40),
    scribbled("hevc_noise.mp4", HEVC_OPEN),
    scribbled("mpeg2_noise.mkv", f"{MPEG2} -bf 2", 43),
    scribbled("mpeg4_noise.avi", MPEG4),
    scribbled("vp9_noise.webm", VP9_KEYS),
    scribbled("av1_noise.mp4", AV1, 40),
    scribbled("mjpeg_noise.avi", MJPEG),
    bad_reception("h264_lost_bytes.ts", H264, lose_one_ts_packet(40)),
    bad_reception("h264_lost_pictures.ts", H264, remove_ts_packets(45, 49)),
    bad_reception("mpeg2_lost_bytes.ts", f"{MPEG2} -bf 2", lose_one_ts_packet(43)),
]
