"""Contenders that run in a process of their own, since their packages clash with those here."""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from .timing import Contender, seconds_of


@dataclass(frozen=True)
class Apart:
    """Its frames cross a pipe, so it is timed on the far side."""

    ask: Callable[[Callable[[], Any]], Any]
    contender: Contender

    def __call__(self) -> Sequence[Any]:
        return self.ask(self.contender)

    def seconds(self) -> float:
        return self.ask(partial(seconds_of, self.contender))


@contextmanager
def process_with(folder: Path) -> Iterator[Callable[[Contender], Apart]]:
    """A process that prefers the packages in `folder`. Gives what moves a contender there."""
    environment = {
        **os.environ,
        "PYTHONPATH": os.pathsep.join([str(folder), *sys.path]),
        # The libraries in video-reader-rs's wheel do not find each other otherwise.
        "LD_LIBRARY_PATH": os.pathsep.join(map(str, folder.glob("*.libs"))),
    }
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-m", __name__], env=environment, **pipes) as child:

        def ask(job: Callable[[], Any]) -> Any:
            pickle.dump(job, child.stdin)
            child.stdin.flush()
            return pickle.load(child.stdout)

        yield partial(Apart, ask)


def serve() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a reader prints stays out of the answers.
    while sys.stdin.buffer.peek():
        pickle.dump(pickle.load(sys.stdin.buffer)(), answers)
        answers.flush()


if __name__ == "__main__":
    serve()
