"""The `framepick` command, as the wheel installs it."""

import signal
import sys

from . import _native


def main() -> int:
    """Runs the command and returns its exit status."""
    # Python's handler only sets a flag, which the command never reads.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.run_command(["framepick", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
