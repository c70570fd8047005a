"""The hazards that belong to codecs other than H.264."""

import re

from .builders import (
    ALT_REF,
    FRAMES,
    HEVC,
    HEVC_OPEN,
    KEEP_TIMES,
    MPEG2,
    MPEG4,
    UNEVEN,
    VP8,
    VP9,
    encode,
    remux,
    source,
    two_pass,
)
from .patches import (
    START_CODE,
    drop_table,
    name_encoder,
)
from .probe import MKV_CUES
from .recipe import Recipe

RECIPES = [
    # HEVC.
    Recipe(
        "hevc_open_gop.mp4",
        "CRA keyframes followed by leading pictures that need the previous group",
        encode(HEVC_OPEN),
        lambda p: p.open_gop,
    ),
    Recipe(
        "hevc_10bit_pq.mov",
        "10-bit samples tagged BT.2020 with the PQ curve",
        encode(
            f"{HEVC}:keyint=20:open-gop=0 -tag:v hvc1 -pix_fmt yuv420p10le"
            " -colorspace bt2020nc -color_primaries bt2020 -color_trc smpte2084",
            src=source(then="scale=out_color_matrix=bt2020"),
        ),
        lambda p: (p.stream["pix_fmt"], p.stream["color_transfer"]) == ("yuv420p10le", "smpte2084"),
    ),
    # VP8, VP9 and AV1.
    Recipe(
        "vp8_alt_ref.webm",
        "Hidden reference frames in packets of their own",
        two_pass(f"{VP8} {ALT_REF}"),
        lambda p: len(p.packets) > len(p.frames) == FRAMES,
    ),
    Recipe(
        "vp8_live.webm",
        "Like a browser recording: no duration, no cues, jittery times",
        encode(
            f"{VP8} -g 40 -live 1 {KEEP_TIMES}",
            src=source(then="settb=1/1000,setpts='N*40+mod(N*N*7,23)'"),
        ),
        lambda p: "duration" not in p.container and MKV_CUES not in p.data and len(p.steps) > 5,
    ),
    Recipe(
        "vp9_alt_ref.webm",
        "Hidden reference frames bundled into superframes",
        two_pass(f"{VP9} {ALT_REF}"),
        lambda p: len(p.hashes("-c copy -bsf:v vp9_superframe_split")) > len(p.frames) == FRAMES,
    ),
    Recipe(
        "av1_svt_short_gop.mp4",
        "A keyframe every second frame, as robot datasets use",
        encode("-c:v libsvtav1 -preset 12 -g 2 -crf 30 -svtav1-params lp=1"),
        lambda p: p.stream["codec_name"] == "av1" and p.flagged("K") == FRAMES // 2,
    ),
    Recipe(
        "av1_aom_hidden.mkv",
        "Frames coded early and shown later by a packet of a few bytes",
        encode("-c:v libaom-av1 -cpu-used 8 -crf 35 -g 40"),
        lambda p: len(p.hashes("-c copy -bsf:v av1_frame_split")) > len(p.frames) == FRAMES,
    ),
    # MPEG-2 and MPEG-4 part 2.
    Recipe(
        "mpeg2_sparse_pts.mpg",
        "Program stream with open groups in which some pictures have no timestamp",
        encode(f"{MPEG2} -bf 2 -f vob"),
        lambda p: 0 < len(p.pts) < len(p.packets) and p.open_gop,
    ),
    Recipe(
        "mpeg2_interlaced.ts",
        "Broadcast style: interlaced with open groups",
        encode(f"{MPEG2} -bf 2 -flags +ildct+ilme -top 1"),
        lambda p: p.open_gop and all(p.values("interlaced_frame")),
    ),
    Recipe(
        "mpeg4_packed_b.avi",
        "Packed B-frames: two pictures in one packet, then a placeholder packet",
        encode("-c:v libxvid -q:v 5 -g 20 -bf 2"),
        lambda p: (
            re.search(rb"DivX\d+b\d+p", p.data) is not None
            and p.data.count(START_CODE + b"\xb6") > len(p.packets)
        ),
    ),
    Recipe(
        "mpeg4_divx.avi",
        "Names an old encoder, whose bugs the decoder imitates",
        remux(encode(f"{MPEG4} -bf 2 -flags +qpel -f m4v", name_encoder("DivX503b1393")), ".m4v"),
        lambda p: b"DivX503" in p.data and b"Lavc" not in p.data,
    ),
    Recipe(
        "mpeg4_unnamed.mp4",
        "Names no encoder, so the decoder guesses how its pictures end",
        encode(f"{MPEG4} -bf 2 -flags +bitexact"),
        lambda p: START_CODE + b"\xb2Lavc" not in p.data,
    ),
    Recipe(
        "mpeg4_false_keys.mp4",
        "Every packet claims to be a keyframe but only five are",
        encode(MPEG4, drop_table("stss")),
        lambda p: p.flagged("K") == FRAMES and p.values("pict_type").count("I") == 5,
    ),
    # Intra-only, lossless and uncompressed formats.
    Recipe(
        "mjpeg_dropped.avi",
        "Dropped frames stored as empty chunks, which the header counts",
        encode("-c:v mjpeg -q:v 8 -fps_mode passthrough", src=source(then="select='mod(n+1,7)'")),
        lambda p: int(p.stream["nb_frames"]) > len(p.frames),
    ),
    Recipe(
        "prores_422.mov",
        "Intra-only 10-bit 4:2:2",
        encode("-c:v prores -profile:v 0 -pix_fmt yuv422p10le", src=source(40)),
        lambda p: p.stream["pix_fmt"] == "yuv422p10le",
    ),
    Recipe(
        "ffv1_gop.mkv",
        "Looks intra-only, but coder state carries over between keyframes",
        encode("-c:v ffv1 -level 3 -g 20", src=source(60)),
        lambda p: p.flagged("K") == 3,
    ),
    Recipe(
        "ffv1_unchecked.mkv",
        "Range coded slices without checksums",
        encode("-c:v ffv1 -level 3 -g 20 -coder 1 -slicecrc 0", src=source(60)),
        lambda p: p.flagged("K") == 3,
    ),
    Recipe(
        "gif_partial_frames.gif",
        "Uneven delays; each frame paints only what changed since the last",
        encode(f"{KEEP_TIMES} -gifflags +offsetting+transdiff", src=source(70, then=UNEVEN)),
        lambda p: len(p.steps) > 1 and p.values("key_frame").count(1) == 1,
    ),
    Recipe(
        "raw_gray.avi",
        "Uncompressed 8-bit grey with an odd width",
        encode("-c:v rawvideo -pix_fmt gray", src=source(30, then="scale=161:121")),
        lambda p: (p.stream["pix_fmt"], p.stream["width"]) == ("gray", 161),
    ),
    Recipe(
        "raw_gray16.nut",
        "Uncompressed 16-bit grey",
        encode("-c:v rawvideo -pix_fmt gray16le", src=source(30)),
        lambda p: p.stream["pix_fmt"] == "gray16le",
    ),
]
