"""Random windows against one serial decode, on files mutated as disks and networks do.

`make test-mutations` runs many more seeds.
"""

import os
import random

import pytest

import framepick
from corpus.mutations import mutate

from .flashes import make
from .test_clock import PICTURES
from .windows import assert_windows_are_the_whole, tolerance_for

pytestmark = pytest.mark.filterwarnings("ignore::framepick.DamageWarning")

SEEDS = int(os.environ.get("FRAMEPICK_SEEDS", "3"))
SECONDS = 4
KINDS = {
    "aac -aac_pns 0": "mp4 mkv ts flv",
    "aac -aac_pns 0 -mpegts_flags latm": "ts",
    "aac -aac_pns 0 -movflags frag_keyframe -frag_duration 500000": "mp4",
    "libmp3lame -q:a 5": "mp4 avi ts",
    "mp2": "ts mpg",
    "libopus": "mp4 mkv ts ogv",
    "libopus -b:a 12k -application voip": "mkv",
    "libvorbis": "mkv ogv",
    "ac3": "ts vob",
    "eac3": "mp4",
    "flac": "mp4 mkv ogv",
    "alac": "mov",
    "truehd": "mkv ts",
    "wavpack": "mkv",
    "pcm_s16le": "mov mkv avi",
    "pcm_dvd": "vob",
    "pcm_bluray -mpegts_m2ts_mode 1": "m2ts",
    "adpcm_ima_wav": "avi",
    "adpcm_ms": "mkv",
}


@pytest.mark.parametrize(
    ("codec", "suffix"), [(codec, suffix) for codec in KINDS for suffix in KINDS[codec].split()]
)
@pytest.mark.parametrize("seed", range(SEEDS))
def test_every_window_is_that_part_of_the_whole(codec, suffix, seed):
    args = f"{PICTURES.get(suffix, '')} -c:a {codec} -strict -2 -t {SECONDS}"
    data, rng = make(f"a.{suffix}", args).read_bytes(), random.Random(f"{codec} {suffix} {seed}")
    # The first seed leaves the file as it is.
    try:
        video = framepick.open(mutate(data, rng) if seed else data)
        video.audio(0, 0)
    except framepick.FormatError:
        assert seed
        return
    starts = [rng.uniform(0, SECONDS) for _ in range(6)]
    starts += [max(end + rng.uniform(-0.2, 0.1), 0) for _, end in video.audio(0, SECONDS).damaged]
    whole = assert_windows_are_the_whole(video, starts[:12], tolerance_for(args))
    if not seed:
        assert (whole.damaged, video.stats.fallbacks) == ([], framepick.open(data).stats.fallbacks)
        assert whole.data.any()
