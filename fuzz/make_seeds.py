#!/usr/bin/env python3
"""Fill fuzz/corpus/ with tiny inputs made by the `ffmpeg` and `framepick` commands.

It needs tests/ on PYTHONPATH.
"""

import json
import struct
import subprocess
import tempfile
import zlib
from pathlib import Path

import corpus
from corpus.patches import box, edit_box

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
    ("h263", "3gp", "-c:v h263 -s 128x96 -q:v 31 -g 4"),
    ("h263", "avi", "-c:v h263p -q:v 31 -g 4"),
    ("flv1", "flv", "-c:v flv -q:v 31 -g 4"),
    ("msmpeg4", "avi", "-c:v msmpeg4 -q:v 31 -g 4"),
    ("wmv2", "wmv", "-c:v wmv2 -q:v 31 -g 4"),
]
# FFmpeg has no encoder for these, so the tests write them.
WRITTEN = {"wmv3": "wmv3.rcv", "vc1": "vc1.vc1"}
SOUND = "-f lavfi -i anullsrc=r=8000:cl=mono:d=0.4"
# Files for the readers that only a whole container reaches.
CONTAINERS = {
    "grey.avi": f"{SOUND} -c:a pcm_u8 -s 8x8 -c:v rawvideo -pix_fmt gray",
    "palette.avi": "-s 8x8 -c:v rawvideo -pix_fmt pal8",
    "alpha.webm": "-s 16x16 -c:v libvpx -pix_fmt yuva420p -auto-alt-ref 0",
    "sound.mp4": f"{SOUND} -s 16x16 {X264}",
    "fragments.mp4": f"-s 16x16 {X264} -movflags frag_keyframe+empty_moov",
}
MP4_LAYOUTS = {
    "plain": "",
    "edited": "-output_ts_offset 1 -movflags faststart+negative_cts_offsets",
    "fragmented": "-movflags frag_keyframe+empty_moov",
    "indexed": "-movflags frag_keyframe+global_sidx",
    "segments": "-movflags frag_keyframe+dash",
    "plain_sound": "-c:a pcm_u8 -f mov",
    "encrypted": f"-encryption_scheme cenc-aes-ctr -encryption_key {1:032} -encryption_kid {2:032}",
}
SOUNDS = {
    "aac": "mp4",
    "libopus": "mkv",
    "mp2": "ts",
    "pcm_u8": "avi",
    "flac": "mkv",
    "alac": "mov",
}
TEXTS = {
    "time": ["90", "1:30", "00:01:30.5", "1e3"],
    "list": [
        "1,2,3",
        "Trial 4\n\nframe;time (s)\n10;0,5\n20;1,5\n",
        'at\t"a b"\r\n0:01,500\t2:8:2',
    ],
    "reply": [
        "content-range: bytes 0-9/100\nretry-after: 5\nx: <Code>SlowDown</Code>",
        "date: Sun, 06 Nov 1994 08:49:37 GMT\nretry-after: Sun, 06 Nov 1994 08:49:39 GMT",
        "set-cookie: a=1; Path=/; Domain=.example.com; Secure\nset-cookie: b=2",
    ],
}


def encode(options: str, path: Path) -> None:
    source = "-v error -y -f lavfi -i testsrc2=64x64"
    sound, rest = (SOUND, options.removeprefix(SOUND)) if SOUND in options else ("", options)
    words = f"{source} {sound} -vf boxblur=8 -frames:v 10 {rest}".split()
    subprocess.run(["ffmpeg", *words, path], check=True, capture_output=True)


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


def with_aperture(descriptions: bytes) -> bytes:
    clap = box(b"clap", struct.pack(">8i", 12, 1, 10, 1, 1, 2, -1, 2))
    return descriptions[:8] + box(descriptions[12:16], descriptions[16:] + clap)


def compressed(mp4: bytes) -> bytes:
    """Its `moov` alone, packed as QuickTime did, but in stored blocks that survive mutation."""
    start = mp4.index(b"moov") - 4
    moov = mp4[start : start + int.from_bytes(mp4[start : start + 4], "big")]
    packed = box(b"cmvd", len(moov).to_bytes(4, "big") + zlib.compress(moov, 0))
    return box(b"moov", box(b"cmov", box(b"dcom", b"zlib") + packed))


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
            encode(f"{SOUND} {X264} -crf 51 {options}", path)
            save("mp4_tables", name, path.read_bytes())
            save("mp4_tables", f"{name}_compressed", compressed(path.read_bytes()))
        for name, options in CONTAINERS.items():
            encode(options, Path(scratch) / name)
            save("container", name, (Path(scratch) / name).read_bytes())
        for codec, container in SOUNDS.items():
            both = Path(scratch) / f"{codec}.{container}"
            encode(f"{SOUND} -s 16x16 {X264} -c:a {codec} -ar 16000 -b:a 16k", both)
            save("sound", both.name, both.read_bytes())
        encode(f"-s 16x16 {X264}", path)
        edit_box("moov/trak/mdia/minf/stbl/stsd", with_aperture)(path)
        save("container", "aperture", path.read_bytes())
    for target, name in WRITTEN.items():
        save(target, "written", stream_seed(corpus.path(name)))
    save("container", "vc1", corpus.path("vc1.vc1").read_bytes()[:2000])
    for target, texts in TEXTS.items():
        for number, text in enumerate(texts):
            save(target, str(number), text.encode())


if __name__ == "__main__":
    main()
