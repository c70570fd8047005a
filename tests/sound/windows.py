"""Compares windows of sound with that part of one long read."""

import numpy as np

# The largest difference of a sample. AAC, AC-3 and Opus add noise of their own.
TOLERANCES = {"aac": 0.02, "ac3": 0.02, "eac3": 0.02, "libopus": 0.02}
TOLERANCES |= {"libmp3lame": 1e-5, "mp2": 1e-5, "libvorbis": 1e-5}


def tolerance_for(args):
    """For a file that was made with these arguments."""
    return TOLERANCES.get(args.split("-c:a ")[1].split()[0], 0)


def assert_windows_are_the_whole(video, starts, tolerance, seconds=0.2, **options):
    """Returns the whole."""
    whole = video.audio(0, max(starts) + seconds + 1, **options)
    rate = whole.sample_rate
    for first in (round(start * rate) for start in starts):
        start, end = first / rate, (first + round(seconds * rate)) / rate
        window = video.audio(start, end, **options)
        part = whole.data[:, first : first + window.shape[1]]
        assert np.abs(window.data - part).max() <= tolerance, f"the window at {start} s"
        damaged = [(max(a, start), min(b, end)) for a, b in whole.damaged]
        damaged = [(a, b) for a, b in damaged if b - a > 1e-6]
        np.testing.assert_allclose(window.damaged, damaged, atol=1e-5, err_msg=f"at {start} s")
    return whole
