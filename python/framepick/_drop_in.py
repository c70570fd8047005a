"""What the stand-ins for other readers share."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from ._errors import Error

# Code written for these readers keeps hundreds open, and expects them to hold no frames.
CACHE_BYTES = 32 << 20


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
