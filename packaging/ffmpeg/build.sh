#!/usr/bin/env bash
# Builds the static libraries of recipe.sh, unless they are cached, and prints their prefix.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=recipe.sh
source "$here/recipe.sh"

cache=${XDG_CACHE_HOME:-$HOME/.cache}/framepick
key=$(sha256sum <"$here/recipe.sh" | cut -c1-12)
prefix=$cache/ffmpeg-$FFMPEG_VERSION-$(uname -m)-$key

require_tools() {
    local tool
    for tool in cc curl make meson nasm ninja pkg-config xz; do
        command -v "$tool" >/dev/null || missing "$tool"
    done
    pkg-config --exists zlib || missing zlib
}

missing() {
    echo "Building FFmpeg needs $1. On Debian or Ubuntu, run:" >&2
    echo "  sudo apt-get install gcc curl make meson nasm ninja-build pkg-config xz-utils zlib1g-dev" >&2
    exit 1
}

# Usage: build PACKAGE VERSION URL SHA256 LICENCE_FILE...
build() {
    local package=$1 tarball=$cache/sources/$1-$2.tar.xz log=$prefix/$1.log
    "$here/fetch.sh" "$1" "$2" "$3" "$4" "$tarball"
    echo "Building $package $2; the log is $log" >&2
    mkdir -p "$prefix/source/$package" "$prefix/licenses/$package"
    cd "$prefix/source/$package"
    tar -xf "$tarball" --strip-components=1
    cp "${@:5}" "$prefix/licenses/$package"
    "build_$package" "$prefix" >"$log" 2>&1
}

mkdir -p "$cache"
exec 9>"$prefix.lock"
flock 9
if [ ! -e "$prefix/complete" ]; then
    require_tools
    rm -rf "$prefix"
    build dav1d "$DAV1D_VERSION" "$DAV1D_URL" "$DAV1D_SHA256" COPYING doc/PATENTS
    build ffmpeg "$FFMPEG_VERSION" "$FFMPEG_URL" "$FFMPEG_SHA256" COPYING.LGPLv2.1 LICENSE.md
    cd "$prefix"
    rm -rf source
    touch complete
fi
echo "$prefix"
