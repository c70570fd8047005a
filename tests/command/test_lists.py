"""`--frames @FILE` and `--at @FILE`, on lists as people save them."""

import json
import shutil
from pathlib import Path

import pytest

from command.test_commands import run

FRAMES = [3, 12, 1200]
TIMES = [5, 12, 625]  # The frames at 0.5, 1.25 and 62.5 seconds.


@pytest.fixture(autouse=True)
def long_clip(encode, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pictures = "-f lavfi -i color=s=16x16:r=10:d=130"
    shutil.copy(encode("long.mp4", "-c:v mpeg4", src=pictures), "long.mp4")


def plan(option, content, status=0):
    Path("list.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    return run(f"plan long.mp4 --json {option} @list.csv", status=status)


def wanted(option, content):
    return json.loads(plan(option, content).stdout)["wanted"]


@pytest.mark.parametrize(
    "content",
    [
        "3\n12\n1200",
        "3\r12\r\n \n\n1200\r",
        "3, 12, 1200,\n",
        "3;12;1200\n;;\n",
        "3 12  1200\n",
        "```csv\n3,12,1200\n```\n",
        "[3, 12, 1200]\n",
        "[\n  3,\n  12,\n  1200\n]",
        "Frames\t3\t12\t1200\n",
        "frames\n3,12,1200\n",
        '\ufeff"Frame number"\n"3"\n"12"\n"1200"\n',
        "frame\tnote\r\n3\tré\r\n12\t\r\n1200\tb, c\r\n".encode("utf-16"),
        "Bild;Größe\n3;groß\n12;a, b\n1200;klein\n".encode("cp1252"),
        "# frame\n3.000000e+00\n1.2E+01\n# the last\n1200.0\n",
        "sep=,\nMouse 3,\nframe rate,10\n\n,x,frameIndex,time\n0,1,3,9\n1,1,12,9\n2,1,1200,9\n",
        'groom,3\n"rear,\nup",12\nwalk,1200\n',
        "3:4\n12:13\n1200\n",
    ],
)
def test_frame_numbers(content):
    assert wanted("--frames", content) == FRAMES


@pytest.mark.parametrize(
    "content",
    [
        "0.500\n1.250\n62.500\n",
        "0.5, 1.25, 1:02.5",
        "0,5;1,25;62,5",
        "Zeit (s)\n0,5\n1,250\n62,5\n",
        'time\n"0,5"\n"1,25"\n"62,5"\n',
        "frame;time\n1;0,5\n2;1,25\n3;62,5\n",
        "00:00:00,500\n00:00:01,250\n00:01:02,500\n",
        "00:00:00,500,00:00:01,250,00:01:02,500\n",
        "time,count\n00:00:00.5,100\n00:00:01,250,100\n00:01:02.5,100\n",
        "time_ms\n500\n1250\n6.25e4\n",
        *[
            f"{heading}\n500\n1250\n62500\n"
            for heading in [
                "Time (ms) since start",
                "ms_since_start",
                "onsetMsCorrected",
                "second onset [msec]",
                "t_min (ms)",
                "t_min_ms",
                "Time in milliseconds from the start",
                "time\n(ms)",
                "time,x\nms,px",
            ]
        ],
        *[
            f"{heading}\n0.009\n0.02\n1.042\n"
            for heading in ["Time (min)", "time_min", "t/min", "second_onset_min", "minutes in"]
        ],
        "time_h\n0.00014\n0.00035\n0.01737\n",
        "pts_time\n0.5\n1.25\n62.5\n",
        "time,x,y,w,h\n0.5,0,0,1,0.1\n1.25,0,0,1,0.1\n62.5,0,0,1,0.1\n",
        "Time (mm:ss)\n0:00.5\n0:01.25\n1:02.5\n",
        "behaviour,onset\ngroom,0.5\nrear,1.25\nwalk,62.5\n",
    ],
)
def test_times(content):
    assert wanted("--at", content) == TIMES


@pytest.mark.parametrize(
    ("option", "content", "cause"),
    [
        ("--frames", "", "holds no frame numbers"),
        ("--at", "time\n", "holds no times"),
        ("--frames", "1,2\n3,4\n", "2 columns of numbers and no headings"),
        ("--frames", "start,stop\n1,2\n", '["start", "stop"]; choose with --column'),
        ("--column end --frames", "start,stop\n1,2\n", 'no column "end"'),
        ("--frames", "time\n1\n2\n", "promises times; use --at"),
        ("--at", "frame\n1\n2\n", "promises frame numbers; use --frames"),
        ("--frames", "3\r\r\r1.5\r", 'line 4: "1.5" is not a frame number'),
        ("--frames", "00:01:30\n", "looks like a time"),
        ("--frames", 'frame\n3\n"1,200"\n', 'line 3: "1,200" may mean 1200 or 1.2'),
        ("--frames", "3\n1.000\n", 'line 2: "1.000" may mean 1000'),
        ("--frames", "frame\n3\n1,200\n", 'line 3: "1,200" may be one value or two'),
        ("--frames", "900, 1,200", "may be one value or two"),
        ("--frames", "frame\n3\n1 200\n", 'line 3: "200" is under no heading'),
        ("--at", "0,5\n1,25\n", 'line 1: "0,5" may be one value or two'),
        ("--at", "time\n1 5\n2 5\n", "under no heading"),
        ("--at", "1,5, 2,5", "may be one value or two"),
        ("--at", "time,note\n1,5,a\n", "may be one value or two"),
        ("--at", "3;1.200", "may mean 1200"),
        ("--frames", "NaN\n3\n", 'line 1: "NaN" may be a heading or a mistyped value'),
        ("--frames", "about 3\n4\n", "may be a heading or a mistyped value"),
        ("--frames", "frames: 3, 4, 5\n", '"frames: 3" is not'),
        ("--frames", "frame\n3\n#N/A\n", 'line 3: "#N/A" is not'),
        ("--frames", "frame,note\n3,a\n,b\n5,c\n", "line 3: a value is missing"),
        ("--frames", 'frame,note\n3,"a\n4,b\n', "line 2: a quotation mark is never closed"),
        ("--at", "t_min,t_max\n2,4\n20,22\n", "choose with --column"),
        ("--at", "onset,x,y,w,h\n2,0.5,0.5,0.1,0.25\n", "choose with --column"),
        ("--at", "trial,onset\n1,15s\n2,35s\n", '["trial", "onset"]; choose with --column'),
        ("--at", "trial,onset\n1,early\n2,late\n", "seems to count the rows"),
        ("--at", ",onset\n0,early\n1,late\n", "seems to count the rows"),
        ("--at", "start,seconds\n10.5,2\n20.5,3\n", "choose with --column"),
        ("--frames", "start,frames\n10,2\n20,3\n", "choose with --column"),
        ("--frames", "first,num_frames\n10,2\n20,3\n", "choose with --column"),
        ("--at", "time\n15s\n", 'line 2: "15s" has a unit; move it to the heading'),
        ("--at", "Time (hh:mm)\n0:01\n", "may be hours and minutes"),
        ("--at", "time (days)\n1e308\n", "is too large"),
        ("--column time_min --at", "time_min,time_max\n1,2\n", '"min" may be a unit'),
        ("--column onset_us --at", "onset_cs,onset_us\n1,2\n", '"us" may be a unit'),
        ("--at", "All values in ms\ntime\n5\n", 'also says "All values in ms"'),
        ("--at", "time_ms\n500\n1.250\n", "may mean 1250"),
        ("--at", 'time\n"1,062.5"\n', "groups its digits"),
        ("--at", "what,time\na,1\nb,2\nTotal,3\n", 'line 4: "Total" seems to sum up'),
        ("--at", "time,unit\n5,ms\n", 'also says "in ms"'),
        *[
            ("--at", f"{heading}\n1\n2\n", "is unclear, since")
            for heading in [
                *["t_min", "min_time", "h", "US onset", "Time (m)", "min.sec", "Time (mm:ss)"],
                *["Time (samples)", "pts", "time (1/100 s)", "time_100ms", "Zeit (Stunden)"],
            ]
        ],
        ("--frames", b"\x00\x01\x02" * 999, "is not text"),
    ],
)
def test_a_doubtful_list_is_refused_with_its_cause(option, content, cause):
    message = plan(option, content, status=2).stderr
    assert "list.csv: " in message
    assert cause in message


def test_a_column_can_be_chosen():
    assert wanted("--column STOP --frames", "start,stop\n1,2\n3,4\n5,\n") == [2, 4]


def test_a_unit_can_be_given():
    assert wanted("--column t_min --unit s --at", "t_min,t_max\n2,4\n20,22\n") == [20, 200]
    assert wanted("--unit ms --at", "500\n1250\n62500\n") == TIMES


def test_a_heading_that_says_nothing_is_reported():
    assert 'took "bouts" in line 1 as the heading' in plan("--frames", "bouts\n3\n").stderr
    assert plan("--frames", "frame\n3\n").stderr == ""


def test_a_comma_after_a_clock_time_is_not_taken_silently():
    done = run("plan long.mp4 --json --at 0:01,5")
    assert json.loads(done.stdout)["wanted"] == [10, 50]
    assert "read as two times; for one, write 0:01.5" in done.stderr
