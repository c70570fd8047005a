"""Links for Linux with the system's unwinder, where zig would bundle its own.

An exiting Python ends its daemon threads by unwinding them with libgcc_s. Another unwinder in
their frames misreads that one's state, and the process crashes.
"""

from pathlib import Path

from targets import Target
from toolchain import build_shared_library

LIBRARY = "libgcc_s.so.1"
# What Rust's standard library calls.
NAMES = (
    *("Backtrace", "DeleteException", "FindEnclosingFunction", "GetCFA", "GetDataRelBase"),
    *("GetIP", "GetIPInfo", "GetLanguageSpecificData", "GetRegionStart", "GetTextRelBase"),
    *("RaiseException", "Resume", "SetGR", "SetIP"),
)


def linking(target: Target, folder: Path) -> list[str]:
    """rustc's options. The stub only lends its names, so no newer symbol can come with it."""
    folder.mkdir(exist_ok=True)
    source, stub = folder / "unwinder.c", folder / "libunwinder.so"
    source.write_text("".join(f"void _Unwind_{name}(void) {{}}\n" for name in NAMES))
    build_shared_library(target, source, stub, "-nostdlib", f"-Wl,-soname,{LIBRARY}")
    return [f"-Clink-arg={stub}"]
