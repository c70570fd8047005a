"""List the corpus, or copy it into a folder."""

import argparse
import shutil
import sys
from pathlib import Path

from . import REAL, RECIPES, oracle, path


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tests.corpus", description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("names", nargs="*", metavar="name")
    parser.add_argument("--answers", action="store_true", help="add what the oracle says of each")
    args = parser.parse_args()
    if args.folder is None:
        for name, recipe in RECIPES.items():
            print(f"{name:31} {recipe.description}")
        return 0
    args.folder.mkdir(parents=True, exist_ok=True)
    failed = False
    for name in args.names or [*RECIPES, *REAL]:
        try:
            shutil.copyfile(path(name), args.folder / name)
            if args.answers:
                oracle.export(path(name), args.folder)
        except (RuntimeError, KeyError) as error:
            failed = True
            print(f"{name}: {error}", file=sys.stderr)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
