"""What `ffprobe` sees in a file."""

import json
import subprocess
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

MKV_CUES = b"\x1c\x53\xbb\x6b"


@dataclass
class Probe:
    """What FFmpeg sees in the first video stream that is not cover art."""

    path: Path

    def _ffprobe(self, args: str) -> dict[str, Any]:
        command = ["ffprobe", "-v", "quiet", "-of", "json", *args.split(), str(self.path)]
        report: dict[str, Any] = json.loads(subprocess.check_output(command))
        return report

    @cached_property
    def _report(self) -> dict[str, Any]:
        return self._ffprobe(
            "-select_streams V:0 -show_format -show_streams -show_packets -show_frames"
        )

    def _items(self, kind: str) -> list[dict[str, Any]]:
        return [item for item in self._report["packets_and_frames"] if item["type"] == kind]

    @cached_property
    def data(self) -> bytes:
        return self.path.read_bytes()

    @cached_property
    def packets(self) -> list[dict[str, Any]]:
        return self._items("packet")

    @cached_property
    def frames(self) -> list[dict[str, Any]]:
        return self._items("frame")

    @property
    def stream(self) -> dict[str, Any]:
        return dict(self._report["streams"][0])

    @property
    def container(self) -> dict[str, Any]:
        return dict(self._report["format"])

    @property
    def first_stream(self) -> dict[str, Any]:
        return dict(self._ffprobe("-show_streams")["streams"][0])

    @property
    def pts(self) -> list[int]:
        """Packet presentation times in file order, leaving out missing ones."""
        return [packet["pts"] for packet in self.packets if "pts" in packet]

    @property
    def steps(self) -> set[int]:
        """The distinct gaps between neighbouring presentation times."""
        return {b - a for a, b in pairwise(sorted(self.pts))}

    @property
    def reordered(self) -> bool:
        return self.pts != sorted(self.pts)

    @property
    def open_gop(self) -> bool:
        """Whether a packet is shown before the keyframe stored just ahead of it."""
        return any(
            "K" in a["flags"] and "pts" in a and "pts" in b and b["pts"] < a["pts"]
            for a, b in pairwise(self.packets)
        )

    def packet_after_seek(self, seconds: float) -> dict[str, Any]:
        args = f"-select_streams V:0 -show_packets -read_intervals {seconds}%+#1"
        return dict(self._ffprobe(args)["packets"][0])

    def flagged(self, flag: str) -> int:
        """Number of packets marked K (keyframe) or D (discard)."""
        return sum(flag in packet["flags"] for packet in self.packets)

    def values(self, field: str) -> list[Any]:
        return [frame.get(field) for frame in self.frames]

    def hashes(self, args: str = "") -> list[str]:
        """One checksum for each decoded picture, or for each packet with `-c copy`."""
        command = ["ffmpeg", "-nostdin", "-v", "quiet", "-i", str(self.path), "-map", "0:V:0"]
        command += [*args.split(), "-fps_mode", "passthrough", "-f", "framemd5", "-"]
        lines = subprocess.check_output(command, text=True).splitlines()
        return [line.split(",")[5].strip() for line in lines if not line.startswith("#")]
