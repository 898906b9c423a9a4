#!/usr/bin/env bash
# Usage: scalapack.sh CMAKE BUILD_FOLDER BIN_FOLDER LIB_FOLDER BENCHMARK
# The drop-in of a moved installation serves a call with the moved libraries.
source "$(dirname "$0")/moved_tree.sh"

uses_moved_library "$libraries/hoist/scalapack.so"
# LD_PRELOAD cannot hold a path with a space.
HOIST_OPTIONS="${HOIST_OPTIONS:-} offload_min=0 log=1" exits 0 "$LAUNCH" 2 \
    env "LD_LIBRARY_PATH=$libraries${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}" \
    LD_PRELOAD=libhoist_scalapack.so "$5" pdposv 30 4 2x1 1
grep -qE '^hoist: pdposv .* path=(host|cuda) ' err || fail "Hoist served no call"
