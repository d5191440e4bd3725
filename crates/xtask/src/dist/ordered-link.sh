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

# Adds the functions that a run calls. Each run's new ones end up together.
trace() {
    valgrind --quiet --tool=callgrind --demangle=no --compress-strings=no --callgrind-out-file="$work/calls" \
        "$work/program" --no-config -o "$work/out.glb" "$@" >/dev/null
    sed -n "s/^fn=\([^']*\).*/\1/p" "$work/calls" | LC_ALL=C sort >>"$work/called"
}

for format in png jpeg; do
    "$work/program" --no-config --quiet -i "$LAYOUT_SAMPLE" -o "$work/$format.glb" --preset plain "--$format"
done
trace -i "$LAYOUT_SAMPLE" -cc
trace -i "$work/png.glb" -tu
trace -i "$work/jpeg.glb" -tu
trace -i "$LAYOUT_SAMPLE" -tc
trace -i "$LAYOUT_SAMPLE" -tw
trace -i "$LAYOUT_SAMPLE" -si 0.5

awk '!seen[$0]++' "$work/called" >"$work/order"
cc "$@" -Wl,--strip-all,--no-warn-symbol-ordering,--symbol-ordering-file="$work/order"
