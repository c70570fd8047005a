#!/usr/bin/env bash
# Usage: build.sh ZIG_TARGET [--profile]
# Builds the static libraries of recipe.sh, unless they are cached, and prints their prefix.
# With --profile, the decoders are built twice: to measure them on train.sh's videos, then for good.
# `make wheel` installs the tools and runs this, with $ZIG as the path of the compiler.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=recipe.sh
source "$here/recipe.sh"

target=$1 profile=${2-}
IFS=-. read -r arch system _ <<<"$target"
jobs=$(nproc)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/framepick
key=$({ cat "$here"/*; "$ZIG" version; echo "$profile"; } | sha256sum | cut -c1-12)
prefix=$cache/ffmpeg-$FFMPEG_VERSION-$target-$key

# Usage: unpack PACKAGE VERSION URL SHA256 LICENCE_FILE...
unpack() {
    local tarball=$cache/sources/$1-$2.tar.xz
    [[ $3 = crate:* ]] && tarball=${tarball%.xz}.gz
    "$here/fetch.sh" "$1" "$2" "$3" "$4" "$tarball"
    mkdir -p "$prefix/source/$1" "$prefix/licenses/$1"
    cd "$prefix/source/$1"
    tar -xf "$tarball" --strip-components=1
    cp "${@:5}" "$prefix/licenses/$1"
}

# Usage: build PACKAGE [COMPILER_FLAGS]
build() {
    echo "Building $1 for $target; the log is $prefix/$1.log" >&2
    cd "$prefix/source/$1"
    "build_$1" "${@:2}" >>"$prefix/$1.log" 2>&1
}

# Usage: tool NAME ZIG_ARGUMENTS
tool() {
    printf '#!/bin/sh\nexec "%s" %s "$@"\n' "$ZIG" "$2" >"$prefix/bin/target-$1"
    chmod +x "$prefix/bin/target-$1"
}

mkdir -p "$cache"
exec 9>"$prefix.lock"
flock 9
if [ ! -e "$prefix/complete" ]; then
    rm -rf "$prefix"
    mkdir -p "$prefix"/{bin,include,lib}
    # Without -O, zig adds its sanitizer.
    tool cc "cc -target $target -O2 -g0"
    tool ar ar
    PATH=$prefix/bin:$PATH
    unpack zlib "$ZLIB_CRATE_VERSION" crate:libz-sys "$ZLIB_SHA256" src/zlib/LICENSE
    unpack dav1d "$DAV1D_VERSION" "$DAV1D_URL" "$DAV1D_SHA256" COPYING doc/PATENTS
    unpack ffmpeg "$FFMPEG_VERSION" "$FFMPEG_URL" "$FFMPEG_SHA256" COPYING.LGPLv2.1 LICENSE.md
    build zlib
    if [ -n "$profile" ]; then
        # FFmpeg's configure links a program against dav1d, which it cannot once that is measuring.
        build dav1d
        build ffmpeg -fprofile-generate
        build dav1d -fprofile-generate
        "$here/train.sh" "$prefix" >&2
        profile=-fprofile-use=$prefix/decoders.profdata
    fi
    build dav1d "$profile"
    build ffmpeg "$profile"
    cd "$prefix"
    rm -rf source
    touch complete
fi
# Python on Windows does not know the shell's paths.
if command -v cygpath >/dev/null; then cygpath -m "$prefix"; else echo "$prefix"; fi
