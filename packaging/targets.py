"""The platforms that get a wheel."""

import os
import platform
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Target:
    rust: str
    zig: str
    tag: str
    native: tuple[str, str]
    """What `platform.system()` and `platform.machine()` say there."""

    @property
    def system(self) -> str:
        return self.native[0]

    @property
    def is_native(self) -> bool:
        return self.native == (platform.system(), platform.machine())

    def wheel(self) -> Path:
        (wheel,) = ROOT.glob(f"dist/framepick-*-{self.tag}.whl")
        return wheel


TARGETS = {
    "linux-x86_64": Target(
        "x86_64-unknown-linux-gnu",
        "x86_64-linux-gnu.2.28",
        "manylinux_2_28_x86_64",
        ("Linux", "x86_64"),
    ),
    "linux-aarch64": Target(
        "aarch64-unknown-linux-gnu",
        "aarch64-linux-gnu.2.28",
        "manylinux_2_28_aarch64",
        ("Linux", "aarch64"),
    ),
    "windows-x86_64": Target(
        "x86_64-pc-windows-gnullvm", "x86_64-windows-gnu", "win_amd64", ("Windows", "AMD64")
    ),
    "macos-arm64": Target(
        "aarch64-apple-darwin", "aarch64-macos.11.0", "macosx_11_0_arm64", ("Darwin", "arm64")
    ),
}


def chosen() -> Target:
    """The target that $TARGET names, or else this machine's."""
    name = os.environ.get("TARGET")
    for known, target in TARGETS.items():
        if name == known or (not name and target.is_native):
            return target
    raise SystemExit(f"TARGET must be one of {', '.join(TARGETS)}.")


if __name__ == "__main__":
    print(chosen().wheel())
