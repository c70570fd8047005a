"""What the checks of the wheel and of source installs share."""

import os
import subprocess
import sys

import pytest

USE = """
import framepick, sys
with framepick.open(sys.argv[1]) as video:
    frames = video.sample(4)
    assert frames.data.shape == (4, 120, 160, 3)
    assert (frames.data == video.serial(frames.indices).data).all()
print(framepick.__file__)
"""


class Outside:
    """A new virtual environment, in a folder of its own."""

    def __init__(self, folder):
        self.folder = folder
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith("PYTHON")}
        self.run(sys.executable, "-m", "venv", "venv")
        self.bin = folder / "venv" / "bin"

    def run(self, *command, succeeds=True):
        """Gives the command's output and errors together."""
        result = subprocess.run(
            command,
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert (result.returncode == 0) == succeeds, result.stdout
        return result.stdout

    def check_package(self, video):
        assert self.run(self.bin / "python", "-c", USE, video).startswith(str(self.folder))

    def check_command(self, video):
        self.run(self.bin / "framepick", "sample", video, "-n", "3", "-o", "frames")
        assert len(list(self.folder.glob("frames/*.png"))) == 3


@pytest.fixture
def outside(tmp_path):
    return Outside(tmp_path)


@pytest.fixture(scope="session")
def video(tmp_path_factory):
    path = tmp_path_factory.mktemp("video") / "video.mp4"
    command = "ffmpeg -v error -f lavfi -i testsrc2=160x120 -frames:v 60 -c:v libx264 -g 20"
    subprocess.run([*command.split(), path], check=True)
    return path
