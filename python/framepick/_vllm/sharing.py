"""One piece of work for all the requests that want it at the same time."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any


@dataclass
class _Job:
    result: Future[Any]
    cancel: threading.Event
    users: int = 0


class SharedWork:
    def __init__(self, pool: Executor) -> None:
        self._pool = pool
        self._lock = threading.Lock()
        self._jobs: dict[Hashable, _Job] = {}

    @contextmanager
    def join(self, key: Hashable, work: Callable[[threading.Event], Any]) -> Iterator[Future[Any]]:
        """The result of `work`, or of the work that another has started under an equal key.

        When the last user leaves, the result is dropped, and the work's event tells it to stop.
        """
        with self._lock:
            if (job := self._jobs.get(key)) is None:
                cancel = threading.Event()
                job = self._jobs[key] = _Job(self._pool.submit(work, cancel), cancel)
            job.users += 1
        try:
            yield job.result
        finally:
            with self._lock:
                job.users -= 1
                if not job.users:
                    del self._jobs[key]
                    job.cancel.set()
                    job.result.cancel()
