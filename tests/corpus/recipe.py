"""One file of the corpus: how to build it, and the property that it must have."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .cache import Build, cached
from .probe import Probe


@dataclass(frozen=True)
class Recipe:
    name: str
    description: str
    build: Build
    holds: Callable[[Probe], bool]
    damaged: bool = False
    """Some bytes are missing or wrong, so pictures may be lost or concealed."""
    repeats: bool = False
    """The same picture is shown twice on purpose."""

    def path(self) -> Path:
        name, build, holds = self.name, self.build, self.holds
        distinct = not (self.damaged or self.repeats)

        def build_and_check(out: Path) -> None:
            build(out)
            probe = Probe(out)
            if not holds(probe):
                raise RuntimeError(f"{name} lacks the property that it was built for")
            # Otherwise a reader could return the wrong frame unnoticed.
            pictures = probe.hashes()
            if distinct and len(set(pictures)) != len(pictures):
                raise RuntimeError(f"two frames of {name} have the same picture")

        return cached(name, build_and_check)
