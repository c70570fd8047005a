"""Only the pictures that the wanted frames depend on are decoded, and no byte changes."""

import random

import pytest

import corpus
import framepick
from corpus.builders import HEVC, MPEG2, MPEG4, X264, source

from .checks import assert_same_frames, random_request

FRAMES = 70
X265 = "-c:v libx265 -preset faster -x265-params log-level=none:pools=none:scenecut=0:keyint=48"
SVT = "-c:v libsvtav1 -g 65 -crf 35 -svtav1-params lp=1"
AOM = "-c:v libaom-av1 -cpu-used 8 -crf 35 -g 48"
RAV1E = "-c:v librav1e -speed 10 -g 48"

# Each encoder setting, and the most of a whole group's prefix that a frame needs on average.
ENCODINGS = {
    "x264": (f"{X264} -g 48 -bf 3", 0.8),
    "x264_no_pyramid": (f"{X264} -g 48 -bf 3 -b-pyramid none", 0.5),
    "x264_strict_pyramid": (f"{X264} -g 48 -bf 7 -b-pyramid strict", 0.6),
    "x264_open_gop": (f"{X264} -g 32 -bf 3 -x264-params open-gop=1", 0.9),
    "x264_temporal_direct": (f"{X264} -g 48 -bf 3 -refs 8 -direct-pred temporal -weightp 2", 0.8),
    "x264_slices": (f"{X264} -g 48 -bf 3 -slices 4 -aud 1", 0.8),
    "x264_mbaff": (f"{X264} -g 48 -bf 3 -flags +ildct+ilme", 0.8),
    "x265": (f"{X265}:open-gop=0:b-adapt=0", 0.7),
    "x265_open_gop": (f"{X265}:open-gop=1:b-adapt=0", 0.8),
    "x265_adaptive": (f"{X265}:b-adapt=2:bframes=8:ref=5:weightb=1", 1),
    "x265_temporal_layers": (f"{X265}:temporal-layers=1:b-adapt=0", 0.8),
    "x265_layers_no_pyramid": (f"{X265}:temporal-layers=1:b-pyramid=0:b-adapt=0", 0.6),
    "x265_radl": (f"{X265}:open-gop=0:min-keyint=48:radl=2:b-adapt=0", 0.8),
    "x265_slices": (f"{HEVC}:keyint=48:slices=2:ctu=16:aud=1:b-adapt=0:pools=1:wpp=1", 0.8),
    "svt_6": (f"{SVT} -preset 6", 1),
    "svt_9": (f"{SVT} -preset 9", 0.6),
    "svt_12": (f"{SVT} -preset 12", 0.6),
    "svt_film_grain": (f"{SVT}:film-grain=20 -preset 9", 0.6),
    "svt_low_delay": (f"{SVT}:pred-struct=1 -preset 10", 1),
    "svt_open_gop": (f"{SVT}:irefresh-type=1 -g 32 -preset 10", 1),
    "svt_overlays": (f"{SVT}:enable-overlays=1 -preset 10", 1),
    "svt_tiles": (f"{SVT}:tile-columns=1 -preset 10", 0.6),
    "aom": (AOM, 1),
    "aom_realtime": (f"{AOM} -usage realtime", 1),
    "aom_error_resilient": (f"{AOM} -error-resilience default", 1),
    "aom_tile_groups": (f"{AOM} -tiles 2x2 -aom-params num-tile-groups=2", 1),
    "aom_film_grain": (f"{AOM} -aom-params film-grain-test=1", 1),
    "aom_no_order_hints": (f"{AOM} -aom-params enable-order-hint=0", 1),
    "rav1e": (RAV1E, 1),
    "rav1e_switch_frames": (f"{RAV1E} -rav1e-params low_latency=true:switch_frame_interval=8", 1),
    "mpeg2": (f"{MPEG2} -g 48 -bf 2", 0.6),
    "mpeg4": (f"{MPEG4} -g 48 -bf 2", 0.6),
}


def encoded(name: str):
    return corpus.encode(f"{name}.mp4", ENCODINGS[name][0], src=source(FRAMES))


@pytest.mark.parametrize("name", ENCODINGS)
def test_pruned_frames_equal_the_serial_decode_and_cost_what_was_planned(name):
    rng = random.Random(name)
    serial = framepick.open(encoded(name)).serial(range(FRAMES))
    alone = [[index] for index in range(FRAMES)]
    for threads, requests in ((1, alone), (4, [random_request(rng, FRAMES) for _ in range(25)])):
        index = framepick.open(encoded(name)).index
        for indices in requests:
            # A fresh reader, since a loop of reads on one steps and does not plan.
            video = framepick.open(encoded(name), threads=threads, index=index)
            planned = video.plan(indices).pictures
            batch = video.frames(indices)
            assert_same_frames(batch, serial, indices)
            assert (batch.stats.fallbacks, batch.stats.pictures_decoded) == ([], planned), indices


@pytest.mark.parametrize("name", [name for name, (_, share) in ENCODINGS.items() if share < 1])
def test_pruning_saves_pictures(name):
    video = framepick.open(encoded(name), threads=1)
    keyframes = video.keyframes
    prefixes = sum(i + 1 - keyframes[keyframes <= i].max() for i in range(FRAMES))
    decoded = sum(video.frames([i]).stats.pictures_decoded for i in range(FRAMES))
    assert decoded <= ENCODINGS[name][1] * prefixes


@pytest.mark.parametrize(
    "name", ["plain_h264.ts", "plain_h264.mkv", "plain_hevc.ts", "plain_av1.ivf"]
)
def test_pruning_does_not_depend_on_the_container(name):
    in_mp4 = framepick.open(corpus.path(f"{name.split('.')[0]}.mp4"))
    video = framepick.open(corpus.path(name))
    assert video.plan([18, 57]).pictures == in_mp4.plan([18, 57]).pictures < 19 + 18


@pytest.mark.parametrize("name", ["plain_vp8.webm", "plain_vp9.webm", "h264_paff.mp4"])
def test_pictures_that_all_depend_on_each_other_are_not_pruned(name):
    plan = framepick.open(corpus.path(name)).plan([38])
    assert [index for run in plan.runs for index in run.skipped] == []
