"""Times the wheel against the build on the system's FFmpeg: compare_speed.py WHEEL SYSTEM VIDEO...

The first two arguments are the Python interpreters that have those builds installed.
"""

import statistics
import subprocess
import sys
from pathlib import Path

ROUNDS = 5
# Processor time on one thread, which other work on the machine disturbs least.
MEASURE = """
import framepick, sys, time
start = time.process_time()
framepick.open(sys.argv[1], threads=1).sample(32)
print(time.process_time() - start)
"""


def seconds(python: str, video: str) -> float:
    return float(subprocess.check_output([python, "-c", MEASURE, video]))


def main(wheel: str, system: str, *videos: str) -> None:
    print("The wheel's time over the system build's, for opening and 32 frames:")
    for video in videos:
        ratios = [seconds(wheel, video) / seconds(system, video) for _ in range(ROUNDS)]
        print(f"  {statistics.median(ratios):.2f}  {Path(video).name}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
