#!/usr/bin/env python3
"""Fill fuzz/corpus/ with tiny inputs made by the `ffmpeg` and `framepick` commands."""

import json
import subprocess
import tempfile
import zlib
from pathlib import Path

CORPUS = Path(__file__).parent / "corpus"
SEPARATOR = b"<packet>"  # As in src/lib.rs.
WANTED = (0b0010_0100).to_bytes(8, "little")

X264 = "-c:v libx264 -g 6 -x264-params b-adapt=0:scenecut=0"
X265 = "-c:v libx265 -x265-params log-level=none:info=0:keyint=6:b-adapt=0"
AOM = "-c:v libaom-av1 -cpu-used 8 -crf 63"

# The target, the container and the encoder's options.
STREAMS = [
    ("h264", "mp4", X264),
    ("h264", "ts", f"{X264}:open-gop=1:slices=2:cqm=jvt:interlaced=1"),
    ("h264", "mkv", f"{X264}:bframes=0:nal-hrd=vbr:vbv-maxrate=50:vbv-bufsize=50 -pix_fmt yuv444p"),
    ("hevc", "mp4", X265),
    ("hevc", "ts", f"{X265}:temporal-layers=1:scaling-list=default -colorspace bt709"),
    ("av1", "mp4", "-c:v libsvtav1 -preset 12 -crf 63"),
    ("av1", "ivf", f"{AOM} -error-resilience default -aom-params timing-info=model"),
    ("av1", "mkv", f"{AOM} -s 128x64 -tiles 2x1 -aom-params num-tile-groups=2"),
    ("vp8", "ivf", "-c:v libvpx -b:v 1k -g 4"),
    ("vp9", "ivf", "-c:v libvpx-vp9 -crf 63 -g 4"),
    ("mpeg2", "ts", "-c:v mpeg2video -q:v 31 -bf 2 -g 6"),
    ("mpeg2", "mkv", "-c:v mpeg1video -q:v 31 -bf 2 -g 6"),
    ("mpeg4", "mp4", "-c:v mpeg4 -q:v 31 -bf 2 -g 6"),
    ("mpeg4", "avi", "-c:v libxvid -q:v 31 -bf 2"),
    ("mjpeg", "avi", "-c:v mjpeg -q:v 31 -frames:v 3"),
    ("ffv1", "nut", "-c:v ffv1 -g 2 -frames:v 3"),
    ("theora", "ogv", "-c:v libtheora -g 4"),
]
MP4_LAYOUTS = {
    "plain": "",
    "edited": "-output_ts_offset 1 -movflags faststart+negative_cts_offsets",
    "fragmented": "-movflags frag_keyframe+empty_moov",
    "indexed": "-movflags frag_keyframe+global_sidx",
}
TIMES = ["90", "1:30", "00:01:30.5", "1e3"]


def encode(options: str, path: Path) -> None:
    source = "-v error -y -f lavfi -i testsrc2=64x64 -vf boxblur=8 -frames:v 10"
    subprocess.run(["ffmpeg", *source.split(), *options.split(), path], check=True)


def unhex(dump: str) -> bytes:
    return b"".join(bytes.fromhex(line[10:50]) for line in dump.splitlines())


def stream_seed(path: Path) -> bytes:
    options = "-v error -of json -show_streams -show_packets -show_data"
    report = json.loads(subprocess.check_output(["ffprobe", *options.split(), path]))
    dumps = [report["streams"][0].get("extradata", "")]
    dumps += [packet["data"] for packet in report["packets"]]
    return WANTED + SEPARATOR.join(map(unhex, dumps))


def index_seed(path: Path) -> bytes:
    """The body of the video's saved index, without magic, version, compression or checksum."""
    saved = path.with_suffix(".fpidx")
    subprocess.run(["framepick", "index", path, "-o", saved], check=True, capture_output=True)
    return zlib.decompress(saved.read_bytes()[10:-8], wbits=-15)


def save(target: str, name: str, seed: bytes) -> None:
    (CORPUS / target).mkdir(parents=True, exist_ok=True)
    (CORPUS / target / name).write_bytes(seed)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for target, container, options in STREAMS:
            path = Path(scratch) / f"clip.{container}"
            encode(options, path)
            save(target, container, stream_seed(path))
            save("saved_index", f"{target}_{container}", index_seed(path))
        for name, options in MP4_LAYOUTS.items():
            path = Path(scratch) / "clip.mp4"
            encode(f"{X264} -crf 51 {options}", path)
            save("mp4_tables", name, path.read_bytes())
    for number, text in enumerate(TIMES):
        save("time", str(number), text.encode())


if __name__ == "__main__":
    main()
