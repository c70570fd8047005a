"""Imports follow the pipeline that docs/architecture.md draws, and have no cycles."""

import graphlib
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
LIBRARY = ROOT / "crates/framepick/src"
STAGES = [
    *("request", "source", "container", "codec", "index", "select", "plan", "decode"),
    *("convert", "sound", "cache", "file", "video", "loader", "host"),
]


def code_of(file):
    text = re.sub(r"//.*", "", file.read_text())
    return re.split(r"#\[cfg\(test\)\]\s*mod \w+ \{", text)[0]


def paths_in(tree):
    """The paths that a `use` names, with its braces multiplied out."""
    inner = re.search(r"([\w:]*)\{([^{}]*)\}", tree)
    if not inner:
        return [
            path.split(" as ")[0].strip().split("::") for path in tree.split(",") if path.strip()
        ]
    names = ",".join(inner[1] + name.strip() for name in inner[2].split(",") if name.strip())
    return paths_in(tree[: inner.start()] + names + tree[inner.end() :])


def uses_in(file):
    return [
        path for tree in re.findall(r"\buse ([^;]+);", code_of(file)) for path in paths_in(tree)
    ]


def is_root(file):
    return file.name in ("mod.rs", "lib.rs")


def module(folder, name):
    return next(filter(Path.exists, [folder / f"{name}.rs", folder / name / "mod.rs"]), None)


def definer(file, path, source):
    """The file that defines what `path` names in `file`, or None if it is another crate's."""
    first, *rest = path
    if first == "crate":
        found = source / "lib.rs"
    elif first == "super":
        folder = file.parent.parent if is_root(file) else file.parent
        found = folder / ("lib.rs" if folder == source else "mod.rs")
    elif first == "self":
        found = file
    elif not (is_root(file) and (found := module(file.parent, first))):
        passed_on = [use for use in uses_in(file) if use[-1] == first and len(use) > 1]
        return definer(file, passed_on[0], source) if passed_on else file
    if not rest:
        return found
    return definer(found, rest, source)


def imports(source):
    files = [file for file in source.rglob("*.rs") if file.stem not in ("tests", "testing")]
    return {
        file: {
            definer(file, path, source)
            for path in uses_in(file)
            if path[0] in ("crate", "super") or (is_root(file) and module(file.parent, path[0]))
        }
        - {file}
        for file in files
    }


@pytest.mark.parametrize(
    "source", sorted(ROOT.glob("crates/*/src")), ids=lambda path: path.parent.name
)
def test_no_files_import_each_other(source):
    # A folder's mod.rs lists its files and may hold what they share, so its own imports are free.
    graph = {file: set() if is_root(file) else used for file, used in imports(source).items()}
    assert set(graphlib.TopologicalSorter(graph).static_order()) >= graph.keys()


def test_a_stage_imports_only_earlier_ones():
    def stage(file):
        folder = file.relative_to(LIBRARY).parts[0]
        return STAGES.index(folder) if folder in STAGES else None

    assert {path.name for path in LIBRARY.iterdir() if path.is_dir()} == set(STAGES)
    backwards = [
        f"{file.relative_to(LIBRARY)} imports {used.relative_to(LIBRARY)}"
        for file, all_used in imports(LIBRARY).items()
        for used in all_used
        if None not in (stage(file), stage(used)) and stage(used) > stage(file)
    ]
    assert backwards == []
