"""Opening a video for exact access, beside pims' indexed reader."""

from __future__ import annotations

from .clips import CLIPS, clip
from .report import Report, Settings, millis, times
from .timing import OURS, race


def pims_open(settings: Settings) -> Report:
    """Opening 900 frames of 720p with framepick.pims.Reader and with PyAVReaderIndexed."""
    import pims

    from framepick.pims import Reader

    report = Report(["clip", OURS, "PyAVReaderIndexed", "ratio", "frame count"])
    for name in settings.among(["x264_g90"]):
        path, title = clip(name), CLIPS[name].title
        # A reader is a sequence of frames, so it is its own result.
        contenders = {
            OURS: lambda path=path: Reader(path),
            "pims": lambda path=path: pims.PyAVReaderIndexed(path),
        }
        opening = race(contenders, settings.repeats, compare=False)
        report.record(name, opening)
        ours, theirs = opening.seconds.values()
        counts = {len(open_reader()) for open_reader in contenders.values()}
        count = counts.pop() if len(counts) == 1 else "DIFFERENT"
        report.add(title, millis(ours), millis(theirs), times(theirs / ours), count)
    return report
