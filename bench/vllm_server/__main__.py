"""What a video costs the API process of a real vLLM server, with its default loader and with ours.

The results join those of `python -m bench`, whose --write-docs puts them into the docs.
"""

from __future__ import annotations

import argparse
import statistics
import sys
import tempfile
from importlib import metadata
from pathlib import Path

from .. import report
from ..__main__ import RESULTS
from ..clips import CLIPS, clip
from ..report import Report, millis, times
from .server import Cost, Server, agree, default_and_ours, unseen

MODELS = {"qwen3": "Qwen3-VL", "qwen25": "Qwen2.5-VL", "qwen2": "Qwen2-VL"}
DEFAULT_CLIP = "x264_g90"
ROWS = {
    "a new video": ("new", "cpu"),
    "its time on the multimodal thread": ("new", "thread"),
    "its peak memory": ("new", "memory"),
    "the same video, another question": ("again", "cpu"),
    "one video, four questions at once": ("at once", "cpu"),
}


def measure(servers: tuple[Server, Server], video: bytes, repeats: int, title: str) -> Report:
    def both(data: bytes, *questions: str) -> list[Cost]:
        return [server.cost(data, *questions) for server in servers]

    both(unseen(video), "Ready?")
    rounds: dict[str, list[list[Cost]]] = {"new": [], "again": [], "at once": []}
    for _ in range(repeats):
        rounds["new"].append(both(data := unseen(video), "What?"))
        rounds["again"].append(both(data, "Why?"))
        rounds["at once"].append(both(unseen(video), "Who?", "Where?", "When?", "How?"))
    result = Report([title, "default loader", "framepick", "less by", "answers"])
    for label, (kind, measured) in ROWS.items():
        pairs = [[getattr(cost, measured) for cost in pair] for pair in rounds[kind]]
        result.figures[label] = pairs
        medians = [statistics.median(side) for side in zip(*pairs, strict=True)]
        cells = (f"{m / 1e6:.0f} MB" if measured == "memory" else millis(m) for m in medians)
        verdict = "the same" if all(agree(*pair) for pair in rounds[kind]) else "DIFFERENT"
        result.add(label, *cells, times(medians[0] / medians[1]), verdict)
    return result


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.vllm_server", description=__doc__)
    parser.add_argument("--model", choices=MODELS, help="instead of qwen3; not saved")
    parser.add_argument("--clip", choices=CLIPS, help="an MP4 instead of the usual one; not saved")
    parser.add_argument("--repeats", type=int, default=5, help="timed rounds (default: 5)")
    args = parser.parse_args()
    model, video = args.model or "qwen3", clip(args.clip or DEFAULT_CLIP).read_bytes()
    title = f"vLLM {metadata.version('vllm')}, {MODELS[model]}, the API process"
    with tempfile.TemporaryDirectory() as logs, default_and_ours(Path(logs), model) as servers:
        result = measure(servers, video, args.repeats, title)
    print(f"\n{result.markdown()}")
    if not (args.model or args.clip):
        result.machine = report.describe_machine(("vllm", "torch", "opencv-python-headless"))
        report.save(report.load(RESULTS) | {"vllm-server": result}, RESULTS)
    return int(result.frames_differ)


if __name__ == "__main__":
    sys.exit(main())
