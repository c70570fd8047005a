"""Every Python example in the manual runs. Those that need a host are in `integrations/`."""

import re
import shutil
from pathlib import Path

import pytest

import framepick
from cache.conftest import settled

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")])
    if page.name not in ("integrations.md", "training.md") and BLOCK.search(page.read_text())
]


def script_of(page):
    """A page's examples as one script, each on its own lines, so that tracebacks point at them."""
    text = page.read_text()
    script = ""
    for block in BLOCK.finditer(text):
        script += "\n" * (text.count("\n", 0, block.start(1)) - script.count("\n")) + block[1]
    return script


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, encode, tmp_path, monkeypatch):
    run_examples(page, encode, tmp_path, monkeypatch)


def run_examples(page, encode, tmp_path, monkeypatch):
    pictures = "-f lavfi -i testsrc2=320x180:rate=30:duration=12 -f lavfi -i sine=duration=12"
    talk = encode("talk.mp4", "-c:v libx264 -preset veryfast -g 60", src=pictures)
    (tmp_path / "day1").mkdir()
    for name in ["talk.mp4", "day1/take1.mp4", "day1/take2.mp4", "day1/take10.mp4"]:
        shutil.copy(talk, tmp_path / name)
    settled(tmp_path / "talk.mp4")
    monkeypatch.chdir(tmp_path)
    exec(compile(script_of(page), str(page), "exec"), {"__name__": "__main__"})


def test_the_reference_names_everything_public():
    reference = (ROOT / "docs/python.md").read_text()
    members = [name for name in dir(framepick.Video) if not name.startswith("_")]
    fields = [*framepick.Metadata.__annotations__, *framepick.Limits.__annotations__]
    names = [*framepick.__all__, *members, *fields]
    assert [name for name in names if not re.search(rf"\b{name}\b", reference)] == []


def test_links_lead_somewhere():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
        return {"", *(re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-") for text in headings)}

    broken = []
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / (name or page.name)
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {name}#{anchor}")
    assert broken == []
