#!/bin/sh
# Installs a prebuilt gltfpack-rs with its manual page and completions, after checking the archive's checksum.
set -eu

usage='usage: install.sh [--from FOLDER_OR_URL] [--version X.Y.Z] [--prefix FOLDER] [--target TRIPLE]'
# `cargo xtask dist` fills in the project's address from "repository" in Cargo.toml.
repository=''
from='' version='' prefix='' target=''

fail() {
    printf 'error: %s\n' "$1" >&2
    exit 1
}

while [ $# -gt 0 ]; do
    case $1 in -h | --help) echo "$usage" && exit ;; esac
    [ $# -ge 2 ] || fail "$usage"
    case $1 in
        --from) from=$2 ;;
        --version) version=${2#v} ;;
        --prefix) prefix=$2 ;;
        --target) target=$2 ;;
        *) fail "$usage" ;;
    esac
    shift 2
done
prefix=${prefix:-$HOME/.local}

if [ -z "$target" ]; then
    case $(uname -m) in
        x86_64 | amd64) target=x86_64 ;;
        aarch64 | arm64) target=aarch64 ;;
        *) fail "there is no build for $(uname -m); cargo install makes one" ;;
    esac
    case $(uname -s) in
        Linux) target=$target-unknown-linux-gnu ;;
        Darwin) target=$target-apple-darwin ;;
        MINGW* | MSYS* | CYGWIN*) target=$target-pc-windows-msvc ;;
        *) fail "there is no build for $(uname -s); cargo install makes one" ;;
    esac
fi
name=gltfpack-rs-$target

if [ -n "$from" ]; then
    [ -z "$version" ] || fail "give --from or --version, not both"
elif [ -n "$repository" ] && [ -n "$version" ]; then
    from=$repository/releases/download/v$version
elif [ -n "$repository" ]; then
    from=$repository/releases/latest/download
elif [ -z "$version" ] && [ -f "$(dirname "$0")/$name.tar.gz" ]; then
    from=$(dirname "$0")
else
    fail "this script knows no address; name the folder or the URL of $name.tar.gz with --from"
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
for file in "$name.tar.gz" "$name.tar.gz.sha256"; do
    case $from in
        *://*) curl --fail --silent --show-error --location --retry 3 --output "$scratch/$file" "$from/$file" ;;
        *) cp "$from/$file" "$scratch/" ;;
    esac || fail "cannot get $file from $from"
done

read -r expected _ <"$scratch/$name.tar.gz.sha256" || true
if command -v sha256sum >/dev/null; then actual=$(sha256sum); else actual=$(shasum -a 256); fi <"$scratch/$name.tar.gz"
[ "${actual%% *}" = "$expected" ] || fail "$name.tar.gz does not match its checksum; nothing was installed"
(cd "$scratch" && tar -xzf "$name.tar.gz")

# Each file is renamed into place, so that a running program is never overwritten.
put() {
    mkdir -p "$prefix/$(dirname "$2")"
    cp "$scratch/$name/$1" "$prefix/$2.new"
    mv -f "$prefix/$2.new" "$prefix/$2"
}
case $target in *windows*) program=gltfpack-rs.exe ;; *) program=gltfpack-rs ;; esac
put "$program" "bin/$program"
put man/gltfpack-rs.1 share/man/man1/gltfpack-rs.1
put completions/gltfpack-rs.bash share/bash-completion/completions/gltfpack-rs
put completions/_gltfpack-rs share/zsh/site-functions/_gltfpack-rs
put completions/gltfpack-rs.fish share/fish/vendor_completions.d/gltfpack-rs.fish
for file in LICENSE-MIT LICENSE-APACHE THIRD-PARTY-NOTICES.txt; do
    put "$file" "share/doc/gltfpack-rs/$file"
done

printf 'Installed %s\n' "$prefix/bin/$program"
case :$PATH: in *:"$prefix/bin":*) ;; *) printf 'Add %s to your PATH.\n' "$prefix/bin" ;; esac
