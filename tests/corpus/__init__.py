"""Small awkward videos, generated on first use and cached, and the oracles that judge them.

`python -m tests.corpus` lists them, and `python -m tests.corpus FOLDER` copies them there.
"""

from pathlib import Path

from . import (
    builders,
    crossings,
    damage,
    hazards_h264,
    hazards_other,
    lasting,
    pictures,
    plain,
    real,
)
from .builders import Patch
from .cache import EXPORTED, cached

RECIPES = {
    recipe.name: recipe
    for module in (hazards_h264, hazards_other, plain, crossings, pictures, lasting, damage)
    for recipe in module.RECIPES
}
REAL = list(real.FILES)
PLAIN = [recipe.name for recipe in plain.RECIPES]
DAMAGED = [name for name, recipe in RECIPES.items() if recipe.damaged]
INTACT = [name for name, recipe in RECIPES.items() if not recipe.damaged]


def path(name: str) -> Path:
    """A generated or real video by name. The file is shared: copy it before changing it."""
    if EXPORTED:
        return EXPORTED / name
    return real.path(name) if name in real.FILES else RECIPES[name].path()


def encode(name: str, args: str, *patches: Patch, src: str = builders.source()) -> Path:
    """The cached result of `ffmpeg SRC ARGS NAME`; by default SRC is 100 numbered frames."""
    return cached(name, builders.encode(args, *patches, src=src))
