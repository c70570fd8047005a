"""What the adapters share: opening a video as the reader that they replace would, and logging."""

from __future__ import annotations

import errno
import logging
import multiprocessing
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from ._errors import Error
from ._frame_cache import FrameCache
from ._operator import Settings, operator_limits, operator_settings
from ._options import Geometry
from ._source import is_url
from ._video import Video

# Code written for these readers keeps hundreds open, and expects them to hold no frames.
CACHE_BYTES = 32 << 20

# The kinds of URL that both FFmpeg and framepick open by themselves.
FFMPEG_SCHEMES = ("file", "http", "https")

_logged: dict[tuple[str, str], object] = {}


@dataclass(frozen=True)
class Host:
    """A reader that an adapter replaces, and how it treats a video."""

    name: str
    schemes: tuple[str, ...] | None = ()
    """The kinds of URL that it opens. `None` stands for all that framepick does."""
    tone_map: bool = False
    geometry: Geometry = "stored"
    frame_rate: float | None = 25
    """For a stream that records none. This is FFmpeg's guess."""
    logger: str = "framepick"
    """Some hosts show only the loggers under their own name."""

    def open(
        self,
        source: Any,
        settings: Settings | None = None,
        *,
        opener: Callable[..., Any] = Video,
        **options: Any,
    ) -> Video:
        """The video as the host would read it, under the operator's limits and settings.

        `options` are those of `framepick.open`; one that is `None` counts as not given.
        """
        self.check_source(source)
        settings = settings or operator_settings()
        opened = opener(source, **self.open_options(settings, **options))
        self.log_on()
        video: Video = opened.with_output(tone_map=self.tone_maps(settings))
        return video

    def open_options(self, settings: Settings, **options: Any) -> dict[str, Any]:
        """The options with which `open` opens, for a `VideoCache`."""
        given = {name: value for name, value in options.items() if value is not None}
        caps = [cap for cap in (given.get("threads"), settings.threads) if cap is not None]
        threads = min(caps, default=1 if _in_pool_worker() else None)
        limits = given.get("limits") or operator_limits()
        own: dict[str, Any] = {"geometry": self.geometry, "frame_rate": self.frame_rate}
        if settings.cache_dir is not None:
            own["frame_cache"] = FrameCache(settings.cache_dir, settings.cache_bytes)
        return {**own, **given, "limits": limits, "threads": threads}

    def tone_maps(self, settings: Settings) -> bool:
        return self.tone_map if settings.tone_map is None else settings.tone_map

    def check_source(self, source: Any) -> None:
        """Refuses a URL that the host would, since it could spend the machine's credentials."""
        is_row_of_path = isinstance(source, Mapping) and source.get("bytes") is None
        url = source.get("path") if is_row_of_path else source
        if self.schemes is None or not is_url(url):
            return
        if (scheme := url.partition("://")[0].lower()) not in self.schemes:
            advice = "pass an open file or bytes, or use framepick.open"
            raise OSError(errno.EPROTONOSUPPORT, f"{self.name} opens no {scheme}:// URL; {advice}")

    def log_on(self) -> None:
        """Says once that the adapter is on."""
        self._log_once(logging.INFO, f"framepick is reading videos for {self.name}.")

    def log_fallback(self, reason: str) -> None:
        """Says that the host's own way is taken, once for each reason. So it names no video."""
        self._log_once(logging.WARNING, f"framepick leaves this to {self.name}: {reason}.")

    def _log_once(self, level: int, message: str) -> None:
        first = object()
        if _logged.setdefault((self.name, message), first) is first:
            logging.getLogger(self.logger).log(level, "%s", message)


TORCHCODEC = Host("TorchCodec", FFMPEG_SCHEMES)
DECORD = Host("decord", FFMPEG_SCHEMES)


def _in_pool_worker() -> bool:
    """Whether this process is one of a pool, whose other workers need the other cores.

    A child process that is not, such as a server's, may be alone.
    """
    # Hugging Face's datasets has its pools from `multiprocess`, a copy of the standard module.
    for module in (multiprocessing, sys.modules.get("multiprocess", multiprocessing)):
        process = module.current_process()
        # The workers of concurrent.futures and of joblib differ from others only in what they run.
        runs = getattr(getattr(process, "_target", None), "__name__", "")
        if "PoolWorker" in process.name or runs == "_process_worker":
            return True
    return False


@contextmanager
def raising(kind: type[Exception]) -> Iterator[None]:
    """Raises a failure to read as the type that the other reader's users already catch."""
    try:
        yield
    except kind:
        raise
    except (Error, OSError) as error:
        raise kind(str(error)) from error


def replace_everywhere(name: str, original: object, replacement: object) -> None:
    """Replaces a host's function in its own module, and in each that has imported it by name."""
    for module in list(sys.modules.values()):
        # Not getattr, at which a lazy module would start to import.
        if getattr(module, "__dict__", {}).get(name) is original:
            setattr(module, name, replacement)
