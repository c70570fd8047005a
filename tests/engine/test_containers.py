"""Holes, stills beside a movie, headers in band, and refusals that name their cause."""

import random
import struct

import pytest

import corpus
import framepick
from corpus import oracle
from corpus.builders import FRAMES, H264, MPEG2, source
from corpus.patches import box, boxes, edit_box

from .checks import assert_sparse_equals_serial, ignore_damage_warnings

HOLE_BYTES = 140_000
FILLS = {
    "zeros": bytes(HOLE_BYTES),
    "ones": b"\xff" * HOLE_BYTES,
    "noise": random.Random(0).randbytes(HOLE_BYTES),
}
FRAGMENTS = "-movflags frag_keyframe+empty_moov+default_base_moof"
HOLED = {
    "h264.ts": H264,
    "mpeg2.m2ts": MPEG2,
    "mpeg2.mpg": MPEG2,
    "h264.mkv": H264,
    "mpeg2.avi": MPEG2,
    "h264.flv": H264,
    "theora.ogv": "-c:v libtheora -g 20 -page_duration 40000",
    "fragments.mp4": f"{H264} {FRAGMENTS}",
    "listed.mp4": f"{H264} {FRAGMENTS}+global_sidx",
}


@ignore_damage_warnings
@pytest.mark.parametrize("fill", FILLS)
@pytest.mark.parametrize("name", HOLED)
def test_a_stream_goes_on_after_a_hole(name, fill):
    args = f"{HOLED[name]} -b:v 1500k"
    whole = corpus.encode(name, args, src=source(200, then="noise=alls=20:allf=t")).read_bytes()
    assert len(whole) > 4 * HOLE_BYTES
    at = len(whole) // 3
    video = framepick.open(whole[:at] + FILLS[fill] + whole[at + HOLE_BYTES :], seek="verified")
    assert [oracle.bar_number(frame) for frame in video.frames([0, -9, -1]).data] == [0, 191, 199]
    assert_sparse_equals_serial(video, [5, len(video) - 20])


@ignore_damage_warnings
@pytest.mark.parametrize("fill", [bytes(512), b"\xff" * 512, b""], ids=["zeros", "ones", "lost"])
def test_a_hole_that_begins_in_a_fragments_header_costs_only_that_fragment(fill):
    data = corpus.encode("fragments.mp4", HOLED["fragments.mp4"]).read_bytes()
    start = data.index(b"moof", data.index(b"mdat")) - 4
    for at in range(start, data.index(b"mdat", start) - 4):
        video = framepick.open(data[:at] + fill + data[at + 512 :], on_damage="nearest")
        numbers = {oracle.bar_number(frame) for frame in video[:]}
        assert numbers >= {*range(20), *range(40, 100)}, f"{at - start} bytes into the header"


def test_fragments_that_each_claim_the_rest_of_the_file_are_refused():
    data = corpus.encode("fragments.mp4", HOLED["fragments.mp4"]).read_bytes()
    run = box(b"trun", struct.pack(">III", 0x200, 1, 1 << 28))
    fragment = box(b"moof", box(b"traf", run))
    with pytest.raises(framepick.FormatError, match="fragments overlap"):
        framepick.open(data[: data.index(b"moof") - 4] + fragment * 100_000)


def test_a_vast_size_is_damage_and_no_lack_of_memory():
    data = bytearray(corpus.path("plain_vp9.ivf").read_bytes())
    at = int(corpus.probe.Probe(corpus.path("plain_vp9.ivf")).packets[30]["pos"])
    data[at : at + 4] = b"\xf0" * 4
    assert len(framepick.open(data)) == 30

    data = bytearray(corpus.encode("whole.mp4", corpus.builders.H264_NO_B).read_bytes())
    at = data.rindex(b"stsz") + 16 + 4 * 30
    data[at : at + 4] = b"\x30" * 4
    video = framepick.open(data)
    assert (len(video), video.metadata.truncated) == (30, True)


@pytest.mark.parametrize("cut", [4, 12, 60])
def test_a_last_fragment_cut_inside_its_header_is_left_out(cut):
    data = corpus.encode("fragments.mp4", HOLED["fragments.mp4"]).read_bytes()
    assert len(framepick.open(data[: data.rindex(b"moof") - 4 + cut])) == 80


@pytest.mark.parametrize("order", ["-map 0 -map 1", "-map 1 -map 0"])
@pytest.mark.parametrize("stills", [1, 3])
@pytest.mark.parametrize(
    ("name", "args"), [("photo.mp4", ""), ("photo.mkv", ""), ("fragments.mp4", FRAGMENTS)]
)
def test_a_motion_photo_opens_its_movie(name, args, stills, order):
    still = corpus.encode("still.mp4", H264, src=source(stills, then="scale=320:240"))
    inputs = f"-i '{corpus.encode('movie.mp4', H264)}' -i '{still}'"
    both = "-disposition:v:0 default -disposition:v:1 default"
    path = corpus.encode(name, f"{order} -c copy {both} {args}", src=inputs)
    video = framepick.open(path)
    assert (len(video), video.metadata.width) == (FRAMES, 160)
    assert len(framepick.open(path, stream=1 - video.metadata.stream)) == stills


@pytest.mark.parametrize("frames", [2, 6])
def test_an_animated_avif_opens_its_frames_and_not_its_cover(frames):
    path = corpus.encode("moving.avif", "-c:v libaom-av1 -cpu-used 8", src=source(frames))
    assert [oracle.bar_number(frame) for frame in framepick.open(path)] == list(range(frames))


def test_an_animated_webp_opens_or_says_why_not():
    path = corpus.encode("moving.webp", "-c:v libwebp_anim", src=source(6))
    if int(framepick.ffmpeg_version().split(".")[0]) < 9:
        with pytest.raises(framepick.FormatError, match="animated WebP"):
            framepick.open(path)
        return
    video = framepick.open(path)
    assert [oracle.bar_number(frame) for frame in video.frames([5, 0, 3]).data] == [5, 0, 3]
    assert video.timestamps == pytest.approx([frame / 25 for frame in range(6)])


@pytest.mark.parametrize("suffix", ["ts", "m2ts"])
def test_vc1_opens_with_its_headers_in_band(suffix):
    raw = corpus.path("vc1.vc1")
    path = corpus.encode(f"vc1.{suffix}", "-c copy -bsf:v setts=ts=N/25/TB", src=f"-i {raw}")
    video = framepick.open(path)
    hashes = [oracle.hash_planes(video.planes(frame)) for frame in range(len(video))]
    assert hashes == [oracle.hash_planes(framepick.open(raw).planes(i)) for i in range(60)]


@pytest.mark.parametrize("name", ["plain_h264.mov", "h264_moov_last.mp4"])
def test_an_unfinished_recording_says_that_it_has_no_moov(name):
    data = corpus.path(name).read_bytes()
    at = data.index(b"mdat") - 4
    unsized = data[:at] + bytes(4) + data[at + 4 : data.rindex(b"moov") - 4]
    for unfinished in (unsized, data[: len(data) // 2]):
        with pytest.raises(framepick.FormatError, match=r"no moov box.*never finished"):
            framepick.open(unfinished)
    with pytest.raises(framepick.FormatError, match="ends inside its moov"):
        framepick.open(data[: data.rindex(b"moov") + 60])


@pytest.mark.parametrize(("name", "tag"), [("a.mp4", b"avc1"), ("a.avi", b"H264")])
def test_an_unknown_codec_tag_is_named(name, tag):
    data = corpus.encode(name, H264).read_bytes().replace(tag, b"ZQ\x01Z")
    with pytest.raises(framepick.FormatError, match=r'unknown codec tag "ZQ\\x01Z"'):
        framepick.open(data)


@pytest.mark.parametrize(
    ("header", "words"),
    [
        (bytes(128) + b"DICM", "DICOM.*pydicom"),
        (b"\xed\xfe\0\0" + "Norpix seq".encode("utf-16-le"), "Norpix SEQ.*StreamPix"),
    ],
    ids=["dicom", "norpix"],
)
def test_a_foreign_file_of_jpeg_pictures_is_named(header, words):
    pictures = corpus.encode("pictures.mjpeg", "-c:v mjpeg").read_bytes()
    with pytest.raises(framepick.FormatError, match=words):
        framepick.open(header.ljust(1024, b"\0") + pictures)


def test_an_image_sequence_and_a_picture_are_named(tmp_path):
    picture = corpus.encode("picture.png", "-update 1", src=source(1))
    for number in range(3):
        (tmp_path / f"img{number:04d}.png").write_bytes(picture.read_bytes())
    with pytest.raises(IsADirectoryError, match=r"image sequence.*ffmpeg -i"):
        framepick.open(tmp_path)
    for pattern in ("img%04d.png", "img%d.png", "*.png"):
        with pytest.raises(FileNotFoundError, match="image sequence"):
            framepick.open(tmp_path / pattern)
    with pytest.raises(FileNotFoundError, match="No such file"):
        framepick.open(tmp_path / "img0009.png")
    with pytest.raises(framepick.FormatError, match="PNG picture"):
        framepick.open(picture)


@pytest.mark.parametrize(
    ("name", "args"),
    [("a.wmv", "-c:v wmv2 -g 10"), ("a.avi", MPEG2), ("a.mjpeg", ""), ("a.ogv", "-g 10")],
)
def test_a_scan_reads_once_and_a_late_frame_little(name, args):
    noisy = source(200, then="noise=alls=30:allf=t")
    path = corpus.encode(name, f"{args} -b:v 4000k", src=noisy)
    video, size = framepick.open(path), path.stat().st_size
    assert video.stats.bytes_read < 1.4 * size
    for frame in (180, 120):
        frames = video.frames([frame])
        assert oracle.bar_number(frames.data[0]) == frame
        assert frames.stats.bytes_read < size / 3


def test_compact_sample_sizes_are_read_from_the_tables():
    def compact(stbl):
        sizes = dict(boxes(stbl))[b"stsz"]
        narrow = b"".join(sizes[at + 2 : at + 4] for at in range(12, len(sizes), 4))
        body = struct.pack(">II", 0, 16) + sizes[8:12] + narrow.ljust(len(sizes) - 12, b"\0")
        return stbl.replace(b"stsz" + sizes, b"stz2" + body)

    path = corpus.encode("stz2.mp4", H264, edit_box("moov/trak/mdia/minf/stbl", compact))
    video = framepick.open(path)
    assert (video.index.kind, oracle.bar_number(video[67])) == ("tables", 67)
