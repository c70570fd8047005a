"""Run framepick beside its peers. Results gather in bench/results/, section by section."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from . import chart, conversion, long_videos, pims_open, report, rivals, sampling, scoreboard, sound
from .clips import CLIPS
from .report import RESULTS

ROOT = Path(__file__).parent.parent
ON_THE_PAGE = {
    "sampling": sampling.sampling,
    "rivals": rivals.rivals,
    "jobs": sampling.jobs,
    "hour": long_videos.hour,
    "sound": sound.sound,
    "depth": conversion.depth,
    "corpus": scoreboard.scoreboard,
}
SECTIONS = {
    **ON_THE_PAGE,
    "builds": sampling.builds,
    "resizing": conversion.resizing,
    "floor": sampling.floor,
    "slack": sampling.slack,
    "ten-hours": long_videos.ten_hours,
    "pims": pims_open.pims_open,
}


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m bench",
        description=__doc__,
        epilog="sections:\n" + "\n".join(f"  {n:11} {s.__doc__}" for n, s in SECTIONS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "sections", nargs="*", metavar="section", help=f"by default, {' '.join(ON_THE_PAGE)}"
    )
    parser.add_argument("--repeats", type=int, default=3, help="timed rounds (default: 3)")
    parser.add_argument(
        "--against", type=Path, metavar="FOLDER", help="for builds: holds another framepick package"
    )
    parser.add_argument(
        "--clip", action="append", default=[], help="only this clip or corpus file; not saved"
    )
    parser.add_argument(
        "--write-docs",
        action="store_true",
        help="put the saved results into the docs; runs only the sections named",
    )
    args = parser.parse_args()
    if unknown := set(args.sections) - set(SECTIONS):
        parser.error(f"no section {unknown.pop()}; there are {', '.join(SECTIONS)}")
    if unknown := set(args.clip) - {*CLIPS, *scoreboard.NAMES}:
        parser.error(f"no clip {unknown.pop()}; there are {', '.join(CLIPS)}")
    if args.repeats < 1:
        parser.error("--repeats must be at least 1")
    if "builds" in args.sections and not (args.against and (args.against / "framepick").is_dir()):
        parser.error("builds needs --against FOLDER, with a framepick package in that folder")
    return args


def main() -> int:
    args = arguments()
    settings = report.Settings(args.repeats, args.clip, args.against)
    saved, fresh = report.load(RESULTS), {}
    for name in args.sections or ([] if args.write_docs else ON_THE_PAGE):
        print(f"{name}: {SECTIONS[name].__doc__}", flush=True)
        fresh[name] = SECTIONS[name](settings)
        fresh[name].machine = report.describe_machine()
        if not args.clip:
            saved[name] = fresh[name]
            report.save(saved, RESULTS)

    svg = None
    if "sampling" in saved:
        svg = chart.draw(saved["sampling"])
        RESULTS.with_name("chart.svg").write_text(svg)
    if args.write_docs:
        if not saved:
            sys.exit("There are no saved results: run `make bench` first.")
        for page in (ROOT / "docs" / "performance.md", ROOT / "README.md"):
            if page.exists():
                report.rewrite_markers(page, saved)
        if svg:
            (ROOT / "docs" / "benchmark.svg").write_text(svg)

    for name, result in fresh.items():
        print(f"\n## {name}\n\n{result.markdown()}")
    return int(any(result.frames_differ for result in fresh.values()))


if __name__ == "__main__":
    sys.exit(main())
