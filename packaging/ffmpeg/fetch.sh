#!/usr/bin/env bash
# Usage: fetch.sh PACKAGE VERSION URL SHA256 FILE
# Downloads a source tarball from upstream, or else the same bytes from Debian.
# A URL of crate:NAME is for cargo to download.
set -euo pipefail
package=$1 version=$2 url=$3 sha256=$4 file=$5

matches() { [ -f "$1" ] && [ "$(sha256sum <"$1")" = "$sha256  -" ]; }
matches "$file" && exit

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
download=$work/download

from_upstream() {
    curl --fail --silent --show-error --location --connect-timeout 10 --retry 1 \
        --output "$download" "$url"
}

# The private lists leave the machine's own apt set-up untouched and need no root. They go
# unverified, since an older release lacks unstable's key; the pinned checksum is the proof.
from_debian() {
    local mirror address
    # shellcheck disable=SC2016
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
    [ -n "$mirror" ] || { echo "apt knows no Debian mirror; try apt-get update" >&2; return 1; }
    mkdir -p "$work/lists/partial" "$work/cache"
    echo "deb-src [trusted=yes] $mirror unstable main" >"$work/sources.list"
    local options=(
        -qq -o Dir::Etc::SourceList="$work/sources.list" -o Dir::Etc::SourceParts=-
        -o Dir::State::Lists="$work/lists" -o Dir::Cache="$work/cache"
        -o APT::Sandbox::User="$(id -un)"
    )
    apt-get "${options[@]}" update >&2 || return
    # Only the tarball is asked for: a mirror may have it without the .dsc that `source` wants.
    address=$(cd "$work" && apt-get "${options[@]}" source --print-uris "$package" |
        awk -F"'" -v sum="SHA256:$sha256" 'index($0, sum) { print $2 }')
    # Unstable moves on, while the pool keeps a version for as long as any release has it.
    : "${address:=${mirror}pool/main/${package:0:1}/$package/${package}_$version.orig.tar.xz}"
    /usr/lib/apt/apt-helper "${options[@]}" download-file "$address" "$download" >&2
}

from_cargo() {
    (cd "$work" && cargo info --quiet "${url#crate:}@$version") >/dev/null || return
    local copies=("${CARGO_HOME:-$HOME/.cargo}"/registry/cache/*/"${url#crate:}-$version.crate")
    cp "${copies[0]}" "$download"
}

origins=(upstream debian)
[[ $url = crate:* ]] && origins=(cargo)
for origin in "${origins[@]}"; do
    echo "Fetching $package $version from $origin" >&2
    rm -f "$download"
    if "from_$origin"; then
        matches "$download" && { mkdir -p "${file%/*}"; mv "$download" "$file"; exit; }
        echo "That file does not have the pinned checksum" >&2
    fi
done
echo "Could not fetch $url. Download it by other means to $file and run this again." >&2
exit 1
