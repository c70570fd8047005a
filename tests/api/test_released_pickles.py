"""What a released version pickled opens for ever. The fixtures are never made again."""

import pickle
from pathlib import Path

import numpy as np

import framepick

CLIPS = Path(__file__).parents[2] / "crates/framepick/tests/fixtures"


def test_pickles_of_0_1_0():
    things = pickle.loads((Path(__file__).parent / "fixtures/0.1.0.pickle").read_bytes())
    mp4, mkv = CLIPS / "clip.mp4", CLIPS / "clip.mkv"
    output = {"size": framepick.Fit(256, multiple_of=4), "format": "gray"}
    fresh = {
        "video": framepick.open(mp4),
        "view": framepick.open(mkv).with_output(**output),
        "concat": framepick.concat([mp4, mkv]).with_output(crop=(1, 2, 8, 9)),
    }
    for name, right in fresh.items():
        for video in (things[name], pickle.loads(pickle.dumps(things[name]))):
            assert (type(video), video.metadata) == (type(right), right.metadata)
            assert np.array_equal(video[:], right[:])
    assert (things["view"].threads, things["concat"].locate(21)) == (2, (1, 0))
    assert things["cache"][mp4].threads == 1
    assert np.array_equal(framepick.open(mp4, index=things["index"])[:], fresh["video"][:])
