"""An index is small, belongs to one content, and is saved without risk to other files."""

import multiprocessing
import pickle
import random
import shutil

import pytest

import corpus
import framepick
from corpus import oracle
from framepick import Index

from .checks import SOUND, assert_same_frames, ignore_damage_warnings, looped

pytestmark = ignore_damage_warnings


@pytest.fixture
def video_copy(tmp_path):
    return shutil.copyfile(corpus.path("h264_plain.ts"), tmp_path / "video.ts")


def index_of(name: str) -> Index:
    return framepick.open(corpus.path(name)).index


@pytest.mark.parametrize("name", [*SOUND, *corpus.DAMAGED])
def test_a_restored_index_gives_the_same_video(name):
    first = framepick.open(corpus.path(name), on_damage="nearest")
    saved = first.index.to_bytes()
    restored = Index.from_bytes(saved)
    assert (restored.kind, len(restored)) == (first.index.kind, len(first))
    assert restored.to_bytes() == saved
    second = framepick.open(corpus.path(name), index=restored, on_damage="nearest")
    assert second.metadata == first.metadata
    assert second.timestamps.tolist() == first.timestamps.tolist()
    assert second.keyframes.tolist() == first.keyframes.tolist()
    again, original = second.sample(4), first.sample(4)
    assert_same_frames(again, original)
    assert again.stats.pictures_decoded == original.stats.pictures_decoded


def test_files_bytes_and_pickles_hold_the_same_index(tmp_path):
    index = index_of("h264_plain.ts")
    index.save(tmp_path / "saved")
    assert (tmp_path / "saved").read_bytes() == index.to_bytes()
    assert Index.load(tmp_path / "saved") == pickle.loads(pickle.dumps(index)) == index


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts"])
def test_an_index_takes_at_most_eight_bytes_a_frame(suffix):
    video = framepick.open(looped("cockatoo.mp4", 10, suffix))
    assert len(video.index.to_bytes()) <= 8 * len(video)


@pytest.mark.parametrize("suffix", [".mkv", ".ts"])
def test_an_index_path_is_written_once_and_then_saves_the_scan(suffix, tmp_path):
    path, saved = looped("h264_moov_last.mp4", 1000, suffix), tmp_path / "saved"
    framepick.open(path, index=saved)
    written = saved.stat()
    video = framepick.open(path, index=saved)
    assert video.stats.bytes_read < path.stat().st_size / 10
    assert oracle.bar_number(video[77_777]) == 77
    assert (saved.stat().st_ino, saved.stat().st_mtime_ns) == (written.st_ino, written.st_mtime_ns)


def test_a_verified_index_saves_the_decode():
    path = looped("h264_moov_last.mp4", 10)
    index = framepick.open(path, seek="verified").index
    video = framepick.open(path, seek="verified", index=index)
    assert video.index.kind == "decoded"
    assert video.stats.pictures_decoded < 50


def test_a_cheaper_index_does_not_pass_for_a_verified_one():
    path = corpus.path("h264_plain.ts")
    video = framepick.open(path, seek="verified", index=framepick.open(path).index)
    assert video.index.kind == "decoded"


def test_a_copied_or_moved_video_keeps_its_index(video_copy):
    index = index_of("h264_plain.ts")
    moved = video_copy.rename(video_copy.with_name("moved"))
    for source in (moved, moved.read_bytes()):
        assert oracle.bar_number(framepick.open(source, index=index)[67]) == 67


@pytest.mark.parametrize(
    "change",
    [
        lambda data: data + data[:1880],
        lambda data: data[:-1880],
        lambda data: data[:2000] + bytes(9) + data[2009:],
        lambda data: data[:-100] + bytes(100),
        lambda _: corpus.path("h264_open_gop.ts").read_bytes(),
    ],
    ids=["grown", "cut", "start changed", "end changed", "another"],
)
def test_other_content_makes_an_index_stale(change, video_copy, tmp_path):
    saved = tmp_path / "saved"
    framepick.open(video_copy, index=saved).close()
    before = saved.read_bytes()
    video_copy.write_bytes(change(video_copy.read_bytes()))
    for index in (saved, Index.load(saved)):
        with pytest.raises(framepick.StaleIndexError, match=r"video\.ts"):
            framepick.open(video_copy, index=index)
    assert saved.read_bytes() == before


def test_an_index_is_not_used_for_another_stream():
    path = corpus.path("h264_two_videos.mkv")
    with pytest.raises((framepick.StaleIndexError, ValueError), match="stream"):
        framepick.open(path, stream=1, index=framepick.open(path).index)


def test_any_damage_to_an_index_is_a_clear_error():
    saved, rng = index_of("h264_plain.ts").to_bytes(), random.Random(0)
    for at in range(len(saved)):
        flipped = bytearray(saved)
        flipped[at] ^= 1 << rng.randrange(8)
        for damaged in (flipped, saved[:at]):
            with pytest.raises(framepick.FormatError, match="index"):
                Index.from_bytes(damaged)
    with pytest.raises(framepick.FormatError, match="index"):
        Index.from_bytes(saved + b"\0")


def test_nothing_is_written_unless_asked_for(video_copy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for variable in ("HOME", "XDG_CACHE_HOME", "TMPDIR"):
        monkeypatch.setenv(variable, str(tmp_path))
    framepick.open(video_copy, seek="verified").sample(8)
    assert list(tmp_path.iterdir()) == [video_copy]


@pytest.mark.parametrize("content", [b"x", b"my notes\n" * 50, None], ids=["byte", "text", "video"])
def test_a_file_that_is_not_an_index_is_never_overwritten(content, video_copy, tmp_path):
    target = video_copy if content is None else tmp_path / "notes"
    content = content or video_copy.read_bytes()
    target.write_bytes(content)
    with pytest.raises((framepick.FormatError, FileExistsError), match=target.name):
        index_of("h264_plain.ts").save(target)
    with pytest.raises(framepick.FormatError, match=target.name):
        framepick.open(video_copy, index=target)
    assert target.read_bytes() == content
    assert set(tmp_path.iterdir()) == {video_copy, target}


def test_missing_places_raise_as_in_python(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        Index.load(tmp_path / "absent")
    with pytest.raises(FileNotFoundError, match="absent"):
        index_of("h264_plain.ts").save(tmp_path / "absent" / "saved")


def keep_saving(index, path):
    for _ in range(100):
        index.save(path)


def test_two_processes_saving_at_once_never_leave_half_an_index(tmp_path):
    saved = tmp_path / "saved"
    indexes = [index_of("h264_plain.ts"), index_of("vtest.avi")]
    indexes[0].save(saved)
    with multiprocessing.get_context("spawn").Pool(2) as pool:
        saving = pool.starmap_async(keep_saving, [(index, saved) for index in indexes])
        while not saving.ready():
            assert Index.load(saved) in indexes
        saving.get()
    assert list(tmp_path.iterdir()) == [saved]
