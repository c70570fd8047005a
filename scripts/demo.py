"""`make demo`: sample a video into demo/, and compare the work with a serial decode."""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np

import framepick

FOLDER = Path("demo")
COUNT = 8


def generate() -> Path:
    path = FOLDER / "generated.mp4"
    print(f"Generating {path}. For a video of your own: make demo VIDEO=path", flush=True)
    source = ["-f", "lavfi", "-i", "testsrc2=640x360:rate=30:duration=60"]
    encoder = ["-c:v", "libx264", "-preset", "veryfast", "-g", "90"]
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", "-y", *source, *encoder, path], check=True)
    return path


def command(*arguments: str | Path) -> None:
    print("\n$ framepick", *arguments, flush=True)
    if status := subprocess.call([sys.executable, "-m", "framepick", *arguments]):
        sys.exit(status)


def compare(path: Path) -> None:
    with framepick.open(path) as video:
        start = time.perf_counter()
        sparse = video.sample(COUNT)
        middle = time.perf_counter()
        serial = video.serial(sparse.indices)
        end = time.perf_counter()
    print(f"\nFrames {', '.join(map(str, sparse.indices))}:")
    for name, frames, seconds in (
        ("framepick", sparse, middle - start),
        ("serial decode", serial, end - middle),
    ):
        print(f"  {name:14}{frames.stats.pictures_decoded:7} pictures decoded in {seconds:.3f} s")
    if not np.array_equal(sparse.data, serial.data):
        sys.exit("The two gave different frames. This is a fault in framepick.")
    print("  Both gave the same bytes.")


def main(video: str = "") -> None:
    FOLDER.mkdir(exist_ok=True)
    path = Path(video).expanduser() if video else generate()
    command("info", path)
    command("sample", path, "-n", str(COUNT), "--overwrite", "-o", FOLDER / "frames")
    compare(path)
    command("sheet", path, "-o", FOLDER / "sheet.png")


if __name__ == "__main__":
    main(*sys.argv[1:])
