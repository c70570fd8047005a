"""One H.264 file for each way in which a frame-indexed reader can go wrong."""

from .builders import (
    FIRST_HALF,
    FRAMES,
    H264,
    H264_NO_B,
    KEEP_TIMES,
    SECOND_HALF,
    SECOND_HALF_LARGER,
    UNEVEN,
    encode,
    join_bytes,
    join_streams,
    remux,
    source,
    stamp,
)
from .paff import field_coded_h264
from .patches import (
    START_CODE,
    blank_packet,
    cover_first,
    cut_inside_packet,
    drop_repeated_headers,
    drop_table,
    edit_list,
    remove_ts_packets,
)
from .probe import MKV_CUES
from .recipe import Recipe

RECIPES = [
    # H.264 in MP4 and QuickTime.
    Recipe(
        "h264_moov_last.mp4",
        "Control: B-frames, closed groups, index at the end",
        encode(H264),
        lambda p: p.reordered and p.data.index(b"mdat") < p.data.rindex(b"moov"),
    ),
    Recipe(
        "h264_moov_first_audio.mp4",
        "Index at the start; stream 0 is audio and outlasts the video",
        encode(f"-f lavfi -i sine=d=6:r=16000 -map 1 -map 0 {H264} -movflags faststart"),
        lambda p: (
            p.data.index(b"moov") < p.data.index(b"mdat")
            and float(p.first_stream["duration"]) > float(p.stream["duration"])
        ),
    ),
    Recipe(
        "h264_fragmented.mp4",
        "Fragments only: no sample table and no frame count in the header",
        encode(f"{H264} -movflags frag_keyframe+empty_moov"),
        lambda p: p.data.count(b"moof") > 1 and "nb_frames" not in p.stream,
    ),
    Recipe(
        "h264_trim_start.mp4",
        "Stream-copy cut inside a group: an edit list hides the lead-in packets",
        remux(encode(H264), ".mp4", before="-ss 1.32"),
        lambda p: p.flagged("D") > 0 and int(p.stream["nb_frames"]) > len(p.frames),
    ),
    Recipe(
        "h264_trim_behind_audio.mp4",
        "The same cut, where stream 0 is audio",
        remux(
            encode(f"-f lavfi -i sine=d=4:r=16000 -map 1 -map 0 {H264}"),
            ".mp4",
            before="-ss 1.32",
            after="-map 0",
        ),
        lambda p: p.first_stream["codec_type"] == "audio" and p.flagged("D") > 0,
    ),
    Recipe(
        "h264_trim_end.mp4",
        "The edit list ends 30 frames before the samples do",
        encode(H264, edit_list((0, 70))),
        lambda p: len(p.frames) == 70 and int(p.stream["nb_frames"]) == FRAMES,
    ),
    Recipe(
        "h264_late_start.mp4",
        "An empty edit puts the first frame at 2 s",
        encode(f"{H264} -output_ts_offset 2"),
        lambda p: float(p.stream["start_time"]) > 1.9,
    ),
    Recipe(
        "h264_no_ctts.mp4",
        "B-frames without composition offsets: timestamps follow storage order",
        encode(f"{H264} -use_editlist 0", drop_table("ctts")),
        lambda p: not p.reordered and p.values("pts") != sorted(p.values("pts")),
    ),
    Recipe(
        "h264_no_stss.mp4",
        "No sync sample table, so the index offers every frame as a seek point",
        encode(H264_NO_B, drop_table("stss")),
        lambda p: "K" not in p.packet_after_seek(1.2)["flags"],
    ),
    Recipe(
        "h264_open_gop.mp4",
        "B-frames stored after a keyframe refer to the group before it",
        encode(f"{H264} -x264-params open-gop=1"),
        lambda p: p.open_gop,
    ),
    Recipe(
        "h264_intra_refresh.mp4",
        "One I-frame; later keyframe flags only mark the start of a gradual refresh",
        encode(f"{H264_NO_B} -intra-refresh 1"),
        lambda p: p.flagged("K") > 1 and p.values("pict_type").count("I") == 1,
    ),
    Recipe(
        "h264_vfr.mp4",
        "Variable rate: 50, then 10, then 25 fps",
        encode(f"{H264} {KEEP_TIMES}", src=source(then=UNEVEN)),
        lambda p: len(p.steps) == 3 and len(p.frames) == FRAMES,
    ),
    Recipe(
        "h264_joined_gaps.mp4",
        "Five clips joined with half a frame of slack each, so times drift off the grid",
        join_streams(*(encode(H264, src=source(20, 20 * i)) for i in range(5)), each=0.82),
        lambda p: len(p.steps) == 2 and len(p.frames) == FRAMES,
    ),
    Recipe(
        "h264_rotated.mp4",
        "A display matrix turns the picture by 90 degrees",
        remux(encode(H264), ".mp4", after="-metadata:s:v rotate=90"),
        lambda p: abs(p.stream["side_data_list"][0]["rotation"]) == 90,
    ),
    Recipe(
        "h264_cover_first.mp4",
        "Stream 0 is cover art; the video is stream 1",
        cover_first,
        lambda p: p.first_stream["disposition"]["attached_pic"] == 1 and p.stream["index"] == 1,
    ),
    Recipe(
        "h264_truncated.mp4",
        "An unfinished download: the index lists 100 frames, the data stops inside the 71st",
        encode(f"{H264} -movflags faststart", cut_inside_packet(70)),
        lambda p: len(p.frames) < len(p.packets) < int(p.stream["nb_frames"]),
        damaged=True,
    ),
    Recipe(
        "h264_blank_packet.mp4",
        "One packet in the middle is all zeros and yields no frame",
        encode(H264_NO_B, blank_packet(50)),
        lambda p: len(p.frames) < len(p.packets) == FRAMES,
        damaged=True,
    ),
    Recipe(
        "h264_new_headers.mp4",
        "Parameter sets change once, in band; later keyframes do not repeat them",
        remux(
            join_bytes(
                encode(H264_NO_B, drop_repeated_headers, src=FIRST_HALF),
                encode(f"{H264_NO_B} -coder cavlc", drop_repeated_headers, src=SECOND_HALF),
            ),
            ".h264",
            after=stamp(25),
        ),
        lambda p: (
            len(p.frames) == FRAMES
            and len(p.hashes("-c copy -bsf:v filter_units=pass_types=8")) == 2 < p.flagged("K")
        ),
    ),
    Recipe(
        "h264_full_range_709.mp4",
        "Full-range samples with the BT.709 matrix",
        encode(
            f"{H264} -color_range pc -colorspace bt709 -color_primaries bt709 -color_trc bt709",
            src=source(then="scale=out_range=pc:out_color_matrix=bt709,format=yuvj420p"),
        ),
        lambda p: (p.stream["color_range"], p.stream["color_space"]) == ("pc", "bt709"),
    ),
    Recipe(
        "h264_one_frame.mp4",
        "A single frame",
        encode(H264, src=source(1)),
        lambda p: len(p.frames) == 1,
    ),
    Recipe(
        "h264_mbaff.mp4",
        "Interlaced, both fields in one coded picture",
        encode(f"{H264} -flags +ildct+ilme -top 1"),
        lambda p: all(p.values("interlaced_frame")) and len(p.packets) == len(p.frames),
    ),
    Recipe(
        "h264_paff.mp4",
        "Interlaced, one sample for each field: twice as many packets as frames",
        remux(field_coded_h264, ".h264", after=stamp(50)),
        lambda p: len(p.packets) == 2 * len(p.frames) == 120,
    ),
    # H.264 in other containers.
    Recipe(
        "h264_cues.mkv",
        "29.97 fps rounded to milliseconds, with cues",
        encode(H264, src=source(rate="30000/1001")),
        lambda p: MKV_CUES in p.data and p.steps == {33, 34},
    ),
    Recipe(
        "h264_no_cues.mkv",
        "Matroska with no seek index",
        encode(f"{H264} -live 1"),
        lambda p: MKV_CUES not in p.data,
    ),
    Recipe(
        "h264_duplicate_pts.mkv",
        "Every tenth frame repeats the timestamp of the one before",
        remux(encode(H264_NO_B), ".mkv", after="-bsf:v setts=ts='(N-eq(mod(N\\,10)\\,1))*40'"),
        lambda p: len(set(p.pts)) == 90 and len(p.frames) == FRAMES,
    ),
    Recipe(
        "h264_no_pts.avi",
        "B-frames in a container without presentation times; the last frame is a keyframe",
        encode(H264, src=source(FRAMES + 1)),
        lambda p: not p.pts and "B" in p.values("pict_type") and "K" in p.packets[-1]["flags"],
    ),
    Recipe(
        "h264_b_frames.flv",
        "Flash video: no index, no frame count, first frame after time zero",
        encode(H264),
        lambda p: "nb_frames" not in p.stream and min(p.pts) > 0,
    ),
    Recipe(
        "h264_elementary.h264",
        "No container, no timestamps, parameter sets only at the start",
        encode(H264, drop_repeated_headers),
        lambda p: not p.pts and p.data.count(START_CODE + b"\x67") == 1,
    ),
    Recipe(
        "h264_plain.ts",
        "Undamaged transport stream: no index, first frame after 1 s",
        encode(H264),
        lambda p: float(p.stream["start_time"]) > 1 and len(p.frames) == FRAMES,
    ),
    Recipe(
        "h264_mid_gop.ts",
        "A recording that starts between keyframes",
        encode(H264, remove_ts_packets(0, 7)),
        lambda p: "K" not in p.packets[0]["flags"] and len(p.frames) < len(p.packets),
    ),
    Recipe(
        "h264_clock_restart.ts",
        "Two recordings appended: the second reuses the timestamps of the first",
        join_bytes(encode(H264, src=FIRST_HALF), encode(H264, src=SECOND_HALF)),
        lambda p: len(set(p.pts)) == 50 and len(p.frames) == FRAMES,
    ),
    Recipe(
        "h264_resize.ts",
        "The picture grows from 160x120 to 240x180 halfway through",
        join_streams(encode(H264, src=FIRST_HALF), encode(H264, src=SECOND_HALF_LARGER), each=2),
        lambda p: set(p.values("width")) == {160, 240} and len(p.steps) == 1,
    ),
]
