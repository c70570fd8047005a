"""Links for macOS without Apple's SDK."""

from importlib import resources
from pathlib import Path

from targets import Target
from toolchain import output_of

FRAMEWORK = "/System/Library/Frameworks/{0}.framework/Versions/A/{0}"
# These list no names: the module loads the library, and finds the names that it needs then.
STUBS = {
    "libiconv": "/usr/lib/libiconv.2.dylib",
    "CoreFoundation.framework/CoreFoundation": FRAMEWORK.format("CoreFoundation"),
    "Security.framework/Security": FRAMEWORK.format("Security"),
}
STUB = "--- !tapi-tbd\ntbd-version: 4\ntargets: [ arm64-macos ]\ninstall-name: '{}'\n...\n"


def write_stubs(folder: Path) -> None:
    for name, install_name in STUBS.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / f"{name}.tbd").write_text(STUB.format(install_name))
    system = Path(str(resources.files("ziglang")), "lib", "libc", "darwin", "libSystem.tbd")
    # lld does not know the newest architecture in it.
    names = system.read_text().replace("arm64e.x1", "arm64e")
    for name in ("System", "atomic", "c", "m", "pthread"):
        (folder / f"lib{name}.tbd").write_text(names)


def linking(target: Target, folder: Path) -> list[str]:
    """rustc's options. zig's own linker would export everything, and so could drop nothing."""
    write_stubs(folder)
    tools = Path(output_of("rustc", "--print", "target-libdir").strip()).with_name("bin")
    version = target.zig.partition(".")[2]
    flags = [f"--target=arm64-apple-macos{version}", f"-L{folder}", f"-F{folder}"]
    flags += [f"-B{tools / 'gcc-ld'}", "-fuse-ld=lld"]
    return ["-Clinker=clang", *(f"-Clink-arg={flag}" for flag in flags)]
