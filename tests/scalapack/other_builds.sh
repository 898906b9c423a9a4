#!/usr/bin/env bash
# Usage: other_builds.sh CALLS OTHER_BUILD
# The documented workspace is enough, whatever the library's queries answer, and a library with
# 64-bit integers keeps its calls.
source "$(dirname "$0")/drop_in.sh"
preload=(env "LD_PRELOAD=$DROP_IN:$2")

for routine in pdsyevd pdsyevx; do
    dropped_in offload_min=0 2 "$1" "$routine" 40 1
    served "$routine"
done

dropped_in offload_min=0 1 "$1" wide_pdpotrf 40 1
logged 2 'pdpotrf n=40 .* \(this ScaLAPACK has 64-bit integers\)'
