"""Hazards of structure and time in other codecs, containers and combinations."""

import re

from .builders import (
    ALT_REF,
    AV1,
    FIRST_HALF,
    FRAMES,
    H264,
    H264_NO_B,
    HEVC,
    HEVC_CLOSED,
    HEVC_OPEN,
    KEEP_TIMES,
    MJPEG,
    MPEG2,
    MPEG4,
    SECOND_HALF,
    SECOND_HALF_LARGER,
    UNEVEN,
    VP8,
    VP9,
    encode,
    join_bytes,
    join_streams,
    remux,
    source,
    stamp,
    two_pass,
)
from .paff import field_coded_h264
from .patches import (
    START_CODE,
    drop_repeated_headers,
    drop_table,
    edit_list,
    remove_ts_packets,
    uncode_vops,
)
from .probe import Probe
from .recipe import Recipe

H264_OPEN = f"{H264} -x264-params open-gop=1"
XVID_PACKED = encode("-c:v libxvid -q:v 5 -g 20 -bf 2")
# The 33-bit clock of MPEG systems wraps at 95443.7 s.
NEAR_WRAP = "-output_ts_offset 95441"


def whole(p: Probe) -> bool:
    return len(p.frames) == FRAMES


def wraps(name: str, args: str) -> Recipe:
    return Recipe(
        name,
        "The 33-bit clock wraps in the middle",
        encode(f"{args} {NEAR_WRAP}"),
        lambda p: whole(p) and min(p.pts) < 0 < max(p.pts),
    )


def restarts(name: str, args: str) -> Recipe:
    return Recipe(
        name,
        "Two recordings appended: the second reuses the timestamps of the first",
        join_bytes(encode(args, src=FIRST_HALF), encode(args, src=SECOND_HALF)),
        lambda p: whole(p) and len(set(p.pts)) < len(p.pts),
    )


def trimmed(name: str, args: str, seconds: float = 1.32) -> Recipe:
    return Recipe(
        name,
        "Stream-copy cut inside a group: an edit list hides the lead-in packets",
        remux(encode(args), ".mp4", before=f"-ss {seconds}"),
        lambda p: p.flagged("D") > 0,
    )


def edited(name: str, args: str, *spans: tuple[int, int], repeats: bool = False) -> Recipe:
    return Recipe(
        name,
        f"An edit list shows these (first frame, count) spans: {spans}",
        encode(args, edit_list(*spans)),
        lambda p: p.flagged("D") > 0 and len(p.frames) < FRAMES,
        repeats=repeats,
    )


def fragmented(name: str, args: str, marker: bytes = b"moof") -> Recipe:
    return Recipe(
        name,
        f"Fragments, written with {args[args.index('-movflags') :]}",
        encode(args),
        lambda p: whole(p) and p.data.count(b"moof") > 1 and marker in p.data,
    )


def starts_late(name: str, args: str, lost: int) -> Recipe:
    return Recipe(
        name,
        "A recording whose first pictures refer to ones that it does not have",
        encode(args, remove_ts_packets(0, lost)),
        lambda p: "K" not in p.packets[0]["flags"] or len(p.frames) < len(p.packets),
    )


def grows(name: str, args: str, suffix: str | None = None) -> Recipe:
    build = join_streams(encode(args, src=FIRST_HALF), encode(args, src=SECOND_HALF_LARGER), each=2)
    return Recipe(
        name,
        "The picture grows from 160x120 to 240x180 halfway through",
        remux(build, suffix) if suffix else build,
        lambda p: set(p.values("width")) == {160, 240},
    )


def no_sync_table(name: str, args: str) -> Recipe:
    return Recipe(
        name,
        "No sync sample table, so the index offers every frame as a seek point",
        encode(args, drop_table("stss")),
        lambda p: whole(p) and b"stss" not in p.data,
    )


def field_pairs(name: str) -> Recipe:
    return Recipe(
        name,
        "Interlaced, each field a picture of its own",
        remux(remux(field_coded_h264, ".h264", after=stamp(50)), ".mp4"),
        lambda p: len(p.frames) == 60,
    )


def uncoded(name: str) -> Recipe:
    return Recipe(
        name,
        'Three packets say "not coded" (N-VOPs) and give no picture',
        remux(encode(f"{MPEG4} -f m4v", uncode_vops(33, 34, 71)), ".m4v", after=stamp(25)),
        lambda p: len(p.packets) == FRAMES and len(p.frames) == FRAMES - 3,
    )


RECIPES = [
    wraps("h264_wrap.ts", H264),
    wraps("hevc_wrap.ts", HEVC_OPEN),
    wraps("mpeg2_wrap.mpg", f"{MPEG2} -bf 2 -f vob"),
    restarts("hevc_clock_restart.ts", HEVC_OPEN),
    restarts("mpeg2_clock_restart.mpg", f"{MPEG2} -bf 2 -f vob"),
    trimmed("h264_open_gop_trim.mp4", H264_OPEN),
    trimmed("hevc_open_gop_trim.mp4", HEVC_OPEN),
    trimmed("mpeg4_trim_start.mov", f"{MPEG4} -bf 2"),
    trimmed("vp9_trim_start.mp4", f"{VP9} -g 20"),
    trimmed("av1_trim_start.mp4", AV1),
    edited("h264_two_edits.mp4", H264, (5, 22), (50, 30)),
    edited("h264_edits_backwards.mp4", H264, (65, 20), (10, 20)),
    edited("h264_edits_overlap.mp4", H264, (0, 30), (10, 30), repeats=True),
    edited("h264_open_gop_edits.mp4", H264_OPEN, (5, 22), (50, 30)),
    edited("hevc_open_gop_edits.mov", HEVC_OPEN, (5, 22), (50, 30)),
    fragmented("h264_sidx.mp4", f"{H264} -movflags dash+frag_keyframe+global_sidx", b"sidx"),
    fragmented("h264_sidx_each.mp4", f"{H264} -movflags dash+frag_keyframe", b"sidx"),
    fragmented("h264_table_then_fragments.mp4", f"{H264} -movflags frag_keyframe", b"stss"),
    fragmented("h264_cmaf.mp4", f"{H264} -movflags cmaf+frag_keyframe"),
    fragmented("hevc_fragmented.mp4", f"{HEVC_OPEN} -movflags empty_moov -frag_duration 300000"),
    fragmented("av1_fragmented.mp4", f"{AV1} -movflags frag_keyframe+delay_moov"),
    starts_late("h264_open_gop_mid_gop.ts", H264_OPEN, 7),
    starts_late("hevc_mid_gop.ts", HEVC_CLOSED, 7),
    starts_late("hevc_starts_on_cra.ts", HEVC_OPEN, 17),
    starts_late("mpeg2_mid_gop.ts", f"{MPEG2} -bf 2", 7),
    grows("h264_resize.mkv", H264, ".ts"),
    grows("h264_resize.mp4", H264, ".ts"),
    grows("hevc_resize.ts", HEVC_OPEN),
    grows("mpeg2_resize.ts", MPEG2),
    grows("vp8_resize.webm", f"{VP8} -g 20"),
    grows("vp9_resize.webm", f"{VP9} -g 20"),
    grows("av1_resize.mkv", AV1),
    grows("mjpeg_resize.mkv", MJPEG),
    no_sync_table("hevc_no_stss.mp4", HEVC_OPEN),
    no_sync_table("vp9_no_stss.mp4", f"{VP9} -g 20"),
    no_sync_table("av1_no_stss.mp4", AV1),
    field_pairs("h264_paff.ts"),
    field_pairs("h264_paff.mkv"),
    Recipe("h264_paff.h264", "Raw field pairs", field_coded_h264, lambda p: len(p.frames) == 60),
    uncoded("mpeg4_nvop.avi"),
    uncoded("mpeg4_nvop.mp4"),
    Recipe(
        "mpeg4_packed_b.mkv",
        "Packed B-frames copied out of an AVI",
        remux(XVID_PACKED, ".avi", before="-fflags +genpts"),
        lambda p: re.search(rb"DivX\d+b\d+p", p.data) is not None,
    ),
    Recipe(
        "h264_negative_ctts.mp4",
        "Composition offsets below zero",
        encode(f"{H264} -movflags negative_cts_offsets"),
        lambda p: whole(p) and b"ctts\1" in p.data,
    ),
    Recipe(
        "hevc_no_ctts.mp4",
        "B-frames without composition offsets: timestamps follow storage order",
        encode(f"{HEVC_OPEN} -use_editlist 0", drop_table("ctts")),
        lambda p: whole(p) and not p.reordered,
    ),
    Recipe("h264_open_gop.ts", "Open groups without an index", encode(H264_OPEN), whole),
    Recipe("h264_open_gop.avi", "Open groups without times", encode(H264_OPEN), whole),
    Recipe("hevc_open_gop.hevc", "Open groups in a raw stream", encode(HEVC_OPEN), whole),
    Recipe(
        "h264_intra_refresh.ts",
        "Gradual refresh, with B-frames, in a transport stream",
        encode(f"{H264} -intra-refresh 1"),
        lambda p: whole(p) and p.values("pict_type").count("I") == 1,
    ),
    Recipe(
        "hevc_intra_refresh.mkv",
        "Gradual refresh",
        encode(f"{HEVC}:keyint=20:intra-refresh=1:bframes=0"),
        lambda p: whole(p) and p.values("pict_type").count("I") == 1,
    ),
    Recipe(
        "h264_new_headers.ts",
        "Parameter sets change once, in band",
        join_streams(
            encode(H264, src=FIRST_HALF), encode(f"{H264} -coder cavlc", src=SECOND_HALF), each=2
        ),
        whole,
    ),
    Recipe(
        "hevc_new_headers.hevc",
        "Parameter sets change once, in band; later keyframes do not repeat them",
        join_bytes(
            encode(HEVC_CLOSED, drop_repeated_headers, src=FIRST_HALF),
            encode(f"{HEVC_CLOSED}:ctu=16:signhide=1", drop_repeated_headers, src=SECOND_HALF),
        ),
        lambda p: whole(p) and p.data.count(START_CODE + b"\x42\x01") == 2,
    ),
    Recipe(
        "h264_gains_b_frames.ts",
        "The reorder depth rises halfway through",
        join_streams(encode(H264_NO_B, src=FIRST_HALF), encode(H264, src=SECOND_HALF), each=2),
        lambda p: whole(p) and "B" not in p.values("pict_type")[:50] and p.reordered,
    ),
    Recipe(
        "hevc_vfr.mkv",
        "Variable rate: 50, then 10, then 25 fps",
        encode(f"{HEVC_OPEN} {KEEP_TIMES}", src=source(then=UNEVEN)),
        lambda p: whole(p) and len(p.steps) == 3,
    ),
    Recipe(
        "vp8_alt_ref.ivf",
        "Hidden reference frames in packets of their own",
        two_pass(f"{VP8} {ALT_REF}"),
        lambda p: len(p.packets) > len(p.frames) == FRAMES,
    ),
    Recipe(
        "vp9_alt_ref.mp4",
        "Superframes, and frames shown again from a reference slot",
        two_pass(f"{VP9} -g 40 -auto-alt-ref 6 -lag-in-frames 25"),
        whole,
    ),
    Recipe(
        "h264_audio.ts",
        "Interleaved with audio that starts first",
        encode(f"-f lavfi -i sine=d=5:r=16000 -map 1 -map 0 {H264}"),
        lambda p: whole(p) and p.first_stream["codec_type"] == "audio",
    ),
    Recipe(
        "h264_two_videos.mkv",
        "A second, smaller video stream shows source frames 100 to 149",
        encode(f"{source(50, 100, then='scale=80:60')} -map 0 -map 1 {H264}"),
        lambda p: whole(p) and p.container["nb_streams"] == 2,
    ),
]
