"""A section's results, and their Markdown and JSON forms."""

from __future__ import annotations

import datetime
import json
import os
import platform
import re
from dataclasses import asdict, dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any

import framepick

from .timing import Race

RESULTS = Path(__file__).parent / "results" / "results.json"
PEERS = ("torchcodec", "decord", "av", "opencv-python-headless", "pims")


@dataclass(frozen=True)
class Settings:
    repeats: int
    clips: list[str]
    """Only these clips; if empty, all."""
    other_build: Path | None

    def among(self, names: list[str]) -> list[str]:
        return [name for name in names if not self.clips or name in self.clips]


@dataclass
class Report:
    columns: list[str]
    rows: list[list[str]] = field(default_factory=list)
    figures: dict[str, Any] = field(default_factory=dict)
    """The unrounded measurements."""
    machine: str = ""

    def add(self, *cells: object) -> None:
        self.rows.append([str(cell) for cell in cells])
        print("  " + " | ".join(self.rows[-1]), flush=True)

    def record(self, label: str, race: Race) -> None:
        self.figures[label] = asdict(race)

    def markdown(self) -> str:
        rows = [self.columns, ["---"] * len(self.columns), *self.rows]
        return "\n".join(f"| {' | '.join(row)} |" for row in rows)

    @property
    def frames_differ(self) -> bool:
        return any("DIFFERENT" in cell for row in self.rows for cell in row)


def times(ratio: float) -> str:
    return f"{ratio:.2f}x" if ratio < 10 else f"{ratio:.0f}x"


def millis(seconds: float) -> str:
    return f"{seconds * 1000:.{1 if seconds < 0.02 else 0}f} ms"


def cores() -> int:
    return len(os.sched_getaffinity(0))


def describe_machine(peers: tuple[str, ...] = PEERS) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in peers)
    return (
        f"Measured on {datetime.date.today()} on {cores()} cores of "
        f"{model[1] if model else platform.machine()}, with framepick {framepick.__version__}, "
        f"FFmpeg {framepick.ffmpeg_version()}, {versions}."
    )


def load(path: Path) -> dict[str, Report]:
    saved = json.loads(path.read_text()) if path.exists() else {}
    return {name: Report(**fields) for name, fields in saved.items()}


def save(reports: dict[str, Report], path: Path) -> None:
    """Write `path`, and the tables beside it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({name: asdict(r) for name, r in reports.items()}, indent=1))
    sections = [f"## {name}\n\n{r.markdown()}\n\n{r.machine}\n" for name, r in reports.items()]
    path.with_suffix(".md").write_text("\n".join(sections))


def rewrite_markers(page: Path, reports: dict[str, Report]) -> None:
    """Replace what stands between `<!-- bench:SECTION -->` and `<!-- /bench -->`."""
    blocks = {name: report.markdown() for name, report in reports.items()}
    blocks["machine"] = "\n".join(sorted({report.machine for report in reports.values()}))

    def replace(match: re.Match[str]) -> str:
        name = match[1]
        if name not in blocks:
            return match[0]
        return f"<!-- bench:{name} -->\n{blocks[name]}\n<!-- /bench -->"

    pattern = r"(?s)<!-- bench:([\w-]+) -->.*?<!-- /bench -->"
    page.write_text(re.sub(pattern, replace, page.read_text()))
