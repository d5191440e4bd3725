#!/bin/sh
# A linker that puts the functions of common runs first, and strips the program. They are a fifth of the code, and the
# kernel maps 64 kB or more around each: scattered, they would bring in most of the rest.
#
# It links once, watches that program pack $LAYOUT_SAMPLE under Valgrind, and has LLD link again in the order seen.
set -eu
# The Rust of a distribution may use another linker.
case "$*" in *-fuse-ld=lld*) ;; *) exec cc "$@" -Wl,--strip-all ;; esac
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cc "$@" -o "$work/program"

# Adds the functions that a run calls. Each run's new ones end up together. Threads have to take turns, or none would
# steal work from another.
trace() {
    (cd "$work" && valgrind --quiet --fair-sched=yes --tool=callgrind --demangle=no --compress-strings=no \
        --callgrind-out-file=calls ./program --threads 4 -o out.glb "$@" >/dev/null)
    sed -n "s/^fn=\([^']*\).*/\1/p" "$work/calls" | LC_ALL=C sort >>"$work/called"
}

# Makes another kind of source.
convert() {
    (cd "$work" && ./program --quiet --preset plain -i "$LAYOUT_SAMPLE" "$@")
}

convert -o png.gltf --png
convert -o coarse.glb --jpeg
convert -o fine.glb --jpeg -tq 10
trace -i png.gltf -cc
trace -i "$LAYOUT_SAMPLE" -tu
for source in png.gltf coarse.glb fine.glb; do trace -i "$source" -tu -tl 256; done
trace -i "$LAYOUT_SAMPLE" -tc -tl 512
trace -i "$LAYOUT_SAMPLE" -tw -tl 256
trace -i "$LAYOUT_SAMPLE" -si 0.5

awk '!seen[$0]++' "$work/called" >"$work/order"
cc "$@" -Wl,--strip-all,--no-warn-symbol-ordering,--symbol-ordering-file="$work/order"
