"""The README's chart: speed over TorchCodec for each clip, weak cases included."""

from __future__ import annotations

import math
from html import escape

from .report import Report, cores
from .timing import Race

WIDTH, LEFT, RIGHT, TOP = 760, 250, 60, 78
BAR, GAP = 13, 10
COLOURS = {"8": "#1f6feb", "32": "#8cbcff"}
INK, FAINT = "#1f2328", "#59636e"


def text(x: float, y: float, words: str, colour: str = INK, attributes: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" fill="{colour}" {attributes}>{escape(words)}</text>'


def rectangle(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="{height}" fill="{colour}"/>'


def draw(report: Report) -> str:
    """An SVG of a report whose figures are races labelled "CLIP; FRAMES"."""
    clips: dict[str, dict[str, float]] = {}
    for label, figures in report.figures.items():
        title, frames = label.split("; ")
        clips.setdefault(title, {})[frames] = Race(**figures).ratio("TorchCodec")
    most = math.ceil(max(ratio for ratios in clips.values() for ratio in ratios.values()))
    scale = (WIDTH - LEFT - RIGHT) / most
    row = BAR * len(COLOURS) + GAP
    bottom = TOP + row * len(clips)
    height = bottom + 30

    heading = "Times faster than TorchCodec"
    method = f"Evenly spread frames of 900, opening included, {cores()} cores, its best setting"
    parts = [
        f"<title>{heading}</title>",
        rectangle(0, 0, WIDTH, height, "#ffffff"),
        text(16, 28, heading, attributes='font-size="17" font-weight="600"'),
        text(16, 48, method, FAINT),
    ]
    for place, (frames, colour) in enumerate(COLOURS.items()):
        x = WIDTH - 200 + 95 * place
        parts += [rectangle(x, 17, BAR, BAR, colour), text(x + 18, 28, f"{frames} frames")]
    for tick in range(1, most + 1):
        x, label = LEFT + tick * scale, "1x: TorchCodec" if tick == 1 and most < 7 else f"{tick}x"
        parts.append(rectangle(x, TOP - 8, 1, bottom - TOP + 6, FAINT if tick == 1 else "#e4e8ec"))
        parts.append(text(x, bottom + 14, label, FAINT, 'text-anchor="middle"'))
    for place, (title, ratios) in enumerate(clips.items()):
        top = TOP + place * row
        parts.append(text(LEFT - 10, top + BAR + 4, title, attributes='text-anchor="end"'))
        for offset, (frames, ratio) in enumerate(ratios.items()):
            y, length = top + offset * BAR, ratio * scale
            parts.append(rectangle(LEFT, y, length, BAR - 1, COLOURS[frames]))
            parts.append(text(LEFT + length + 5, y + 10, f"{ratio:.1f}x", INK, 'font-size="11"'))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" role="img" '
        f'viewBox="0 0 {WIDTH} {height}" font-family="Helvetica, Arial, sans-serif" '
        'font-size="13">\n' + "\n".join(parts) + "\n</svg>\n"
    )
