#!/bin/sh
# A C and C++ compiler for any x86-64 processor. Basis Universal and libwebp choose their SSE4.1 kernels at run time,
# but their crates turn SSE4.1 on for every file. Here only the kernels' own files get it.
for argument; do
    case $argument in *_sse.cpp | *_sse41.c) exec cc "$@" ;; esac
done
exec cc "$@" -mno-sse3
