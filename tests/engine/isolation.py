"""Running a function in a fresh process, and reading that process's resources."""

import json
import os
import subprocess
import sys
from pathlib import Path

MIB = 1 << 20


def isolated(function, *arguments, address_space: int | None = None):
    """The JSON result of `function(*arguments)` in a new interpreter, which must print nothing.

    Paths arrive as strings. `address_space` caps the memory that the call may add.
    """
    code = (
        f"import json, sys; from {function.__module__} import {function.__name__} as function\n"
        f"from {__name__} import cap_address_space; cap_address_space({address_space})\n"
        "print(json.dumps(function(*json.loads(sys.argv[1]))))"
    )
    result = subprocess.run(
        [sys.executable, "-c", code, json.dumps(arguments, default=str)],
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        timeout=280,
        check=False,
    )
    assert (result.returncode, result.stderr) == (0, ""), result.stderr
    return json.loads(result.stdout)


def cap_address_space(extra: int | None) -> None:
    import resource

    if extra is not None:
        cap = memory("VmSize") + extra
        resource.setrlimit(resource.RLIMIT_AS, (cap, cap))


def memory(field: str = "VmRSS") -> int:
    """Bytes in use now; with "VmHWM", at the peak."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) << 10 for line in lines if line.startswith(field))


def open_files() -> int:
    return len(os.listdir("/proc/self/fd"))


def thread_count() -> int:
    return len(os.listdir("/proc/self/task"))
