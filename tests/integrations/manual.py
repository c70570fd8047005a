"""The code blocks of docs/integrations.md, so that tests can run those very lines."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def sections():
    text = (ROOT / "docs" / "integrations.md").read_text()
    return dict(part.split("\n", 1) for part in re.split(r"^## ", text, flags=re.M)[1:])


def blocks(section, language="python"):
    return re.findall(rf"^```{language}\n(.*?)^```", sections()[section], flags=re.M | re.S)
