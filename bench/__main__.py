"""Run framepick beside its peers. Results gather in bench/results/, section by section."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from . import chart, long_videos, pims_open, report, sampling, scoreboard
from .clips import CLIPS

ROOT = Path(__file__).parent.parent
RESULTS = ROOT / "bench" / "results" / "results.json"
CHARTED = ("main", "others")
SECTIONS = {
    "main": sampling.main_clips,
    "others": sampling.other_clips,
    "short": sampling.short,
    "one-thread": sampling.one_thread,
    "iterate": sampling.iterate,
    "peers": sampling.peers,
    "resize": sampling.resize,
    "slack": sampling.slack,
    "floor": sampling.floor,
    "hour": long_videos.hour,
    "http": long_videos.http,
    "ten-hours": long_videos.ten_hours,
    "pims": pims_open.pims_open,
    "corpus": scoreboard.scoreboard,
}


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m bench",
        description=__doc__,
        epilog="sections:\n" + "\n".join(f"  {n:11} {s.__doc__}" for n, s in SECTIONS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("sections", nargs="*", metavar="section", help="by default, all")
    parser.add_argument("--repeats", type=int, default=5, help="timed rounds (default: 5)")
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
    return args


def main() -> int:
    args = arguments()
    settings = report.Settings(args.repeats, args.clip)
    saved, fresh = report.load(RESULTS), {}
    for name in args.sections or ([] if args.write_docs else SECTIONS):
        print(f"{name}: {SECTIONS[name].__doc__}", flush=True)
        fresh[name] = SECTIONS[name](settings)
        fresh[name].machine = report.describe_machine()
        if not args.clip:
            saved[name] = fresh[name]
            report.save(saved, RESULTS)

    svg = None
    if charted := [saved[name] for name in CHARTED if name in saved]:
        svg = chart.draw(charted)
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
    if fresh:
        missed = [f"  {name}: {line}" for name, result in fresh.items() for line in result.missed]
        print("\nMissed:" if missed else "\nEvery target was met.", *missed, sep="\n")
    return int(any(result.frames_differ for result in fresh.values()))


if __name__ == "__main__":
    sys.exit(main())
