"""Runs the Python blocks of docs/integrations.md, each as a program of its own.

The lines for vLLM, SGLang, Ray and LeRobot, which need more set-up, are in those hosts' tests.
"""

import os
import subprocess
import sys

import manual
import pytest

# For each block of a section, what must be true once it has run.
OUTCOMES = {
    "transformers": [
        "metadata.video_backend == 'framepick' and frames.shape == (8, 3, 180, 320)"
        " and inputs['video_grid_thw'][0, 0] == 12",
        "inputs['video_grid_thw'][0, 0] == (len(batch) + 1) // 2 >= 12",
    ],
    "qwen-vl-utils": ["len(videos[0]) == 12"],
    "pims": ["type(frames) is framepick.pims.Reader and frames[-1].shape == (180, 320)"],
    "dask": ["brightness.shape == (60,) and brightness[59] == video[59].mean()"],
    "TorchCodec": ["batch.pts_seconds.tolist() == [1, 2.5] and clips.data.shape[:2] == (2, 4)"],
    "decord": ["frames.shape == (3, 180, 320, 3)"],
    "KempnerForge": ["frames.indices.tolist() == [*range(0, 360, 24), 359]"],
}
HOSTS = {"vllm", "transformers", "qwen_vl_utils", "ray", "torch", "torchcodec", "decord", "pims"}


def test_every_python_block_is_run():
    counts = {name: len(manual.blocks(name)) for name in manual.sections() if manual.blocks(name)}
    assert counts == {
        "Ray Data": 1,
        "LeRobot": 1,
        **{name: len(each) for name, each in OUTCOMES.items()},
    }


@pytest.mark.parametrize(
    ("section", "number"), [(name, n) for name, each in OUTCOMES.items() for n in range(len(each))]
)
def test_a_block_does_what_the_page_says(readers_folder, section, number):
    program = readers_folder / "program.py"
    program.write_text(f"{manual.blocks(section)[number]}assert {OUTCOMES[section][number]}\n")
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    result = subprocess.run(
        [sys.executable, program], cwd=readers_folder, env=environment, capture_output=True
    )
    assert result.returncode == 0, result.stderr.decode()


def test_importing_framepick_imports_no_host():
    command = [sys.executable, "-c", "import framepick, sys; print(*sys.modules)"]
    assert not HOSTS & set(subprocess.check_output(command, text=True).split())
