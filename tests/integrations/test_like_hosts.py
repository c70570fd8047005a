"""Each stand-in beside its original, on the files where framepick's own defaults differ."""

import shutil

import cv2
import decord
import fsspec
import imageio.v3 as iio
import numpy as np
import pims
import pytest
import torchcodec
from fsspec.implementations.local import LocalFileSystem

import framepick.cv2
import framepick.decord
import framepick.imageio
import framepick.pims
import framepick.torchcodec
from corpus.builders import source
from corpus.patches import clean_aperture

framepick.imageio.register()


def by_torchcodec(library, path):
    return library.decoders.VideoDecoder(path, dimension_order="NHWC")[1].numpy()


def by_opencv(library, path):
    capture = library.VideoCapture(path)
    if not capture.grab():
        raise OSError("it did not open")
    return capture.read()[1][..., ::-1]


# How to read frame 1, and the stand-in and the original to do it with.
READERS = {
    "torchcodec": (by_torchcodec, framepick.torchcodec, torchcodec),
    "opencv": (by_opencv, framepick.cv2, cv2),
    "decord": (lambda lib, path: lib.VideoReader(path)[1].asnumpy(), framepick.decord, decord),
    "pims": (lambda kind, path: kind(path)[1], framepick.pims.Reader, pims.PyAVReaderIndexed),
    "imageio": (lambda name, path: iio.imread(path, index=1, plugin=name), "framepick", "pyav"),
}


def both(reader, path):
    read, *libraries = READERS[reader]
    return [np.asarray(read(library, str(path)), int) for library in libraries]


def distance(one, other):
    assert one.shape == other.shape
    return np.abs(one - other).mean()


@pytest.mark.parametrize("transfer", ["arib-std-b67", "smpte2084"])
@pytest.mark.parametrize("reader", READERS)
def test_hdr_is_tone_mapped_only_where_the_original_does_it(corpus, encode, reader, transfer):
    to_hdr = f"zscale=tin=bt709:pin=bt709:min=bt709:t={transfer}:p=bt2020:m=bt2020nc:npl=203"
    tags = f"-color_trc {transfer} -color_primaries bt2020 -colorspace bt2020nc"
    args = f"-frames:v 3 -vf scale=320:180,{to_hdr},format=yuv420p10le {tags} -c:v libx264 -crf 10"
    path = encode("hdr.mp4", args, src=f"-i {corpus('cockatoo.mp4')}")
    mine, other = both(reader, path)
    like, unlike = (
        framepick.open(path).frames([1], tone_map=maps).data[0]
        for maps in (reader == "opencv", reader != "opencv")
    )
    assert np.array_equal(mine, like)
    assert distance(mine, other) < 4 < 12 < distance(unlike, other)


@pytest.mark.parametrize("reader", READERS)
def test_frames_keep_every_stored_pixel(encode, tmp_path, reader):
    path = tmp_path / "wide_and_cropped.mp4"
    shutil.copy(encode("wide.mp4", "-c:v libx264", src=source(3, then="setsar=3/2")), path)
    clean_aperture(100, 80, -12, 20)(path)
    assert framepick.open(path, geometry="display").shape[1:3] == (80, 150)
    assert distance(*both(reader, path)) < 1


def test_a_stream_that_records_no_rate_has_the_rate_that_ffmpeg_guesses(encode):
    path = str(encode("no_rate.mjpeg", "-c:v mjpeg", src=source(30)))
    mine, other = (library.VideoCapture(path) for library in (framepick.cv2, cv2))
    for capture in (mine, other):
        assert capture.read()[0] and capture.read()[0]
    for fact in (cv2.CAP_PROP_FPS, cv2.CAP_PROP_POS_MSEC):
        assert mine.get(fact) == pytest.approx(other.get(fact))
    mine, other = (iio.immeta(path, index=1, plugin=name)["time"] for name in ("framepick", "pyav"))
    assert mine == pytest.approx(other) == 0.04
    decoder = framepick.torchcodec.VideoDecoder(path)
    assert decoder.get_frame_played_at(0.2).data.equal(decoder[5])
    assert framepick.decord.VideoReader(path).get_avg_fps() == 25
    assert framepick.pims.Reader(path)[5].metadata["t"] == pytest.approx(0.2)


@pytest.mark.parametrize("reader", READERS)
def test_a_url_that_only_fsspec_knows_is_refused(corpus, reader):
    opened = []

    class Store(LocalFileSystem):
        protocol = "store"
        cachable = False

        def open(self, path, *args, **kwargs):
            opened.append(path)
            return open(corpus("plain_h264.mp4"), "rb")

    fsspec.register_implementation("store", Store, clobber=True)
    read, *libraries = READERS[reader]
    for library in libraries:
        with pytest.raises((OSError, RuntimeError, ValueError, LookupError)):
            read(library, "store://bucket/private.mp4")
    assert not opened
    assert len(framepick.open("store://bucket/private.mp4")) == 100
