#!/usr/bin/env bash
# Usage: loading.sh LOADER NARROW_MODULE WIDE_MODULE UNLINKED_MODULE
# Each caller reaches the LAPACK that it would have without Hoist. The modules have 32-bit and 64-bit
# integers under the same names, and the last has no LAPACK of its own.
source "$(dirname "$0")/drop_in.sh"
loader=$1 narrow=$2 wide=$3 unlinked=$4

# steps NARROW_CALLS WIDE_CALLS STEP...
steps() {
    hoisted '' "$loader" "${@:3}"
    hoisted offload_min=0 "$loader" "${@:3}"
    served "$1" 'dgetrf m=8 n=8'
    passed_on "$2" 'dgetrf m=8 n=8' 'this LAPACK has 64-bit integers'
}

steps 2 2 local "$wide" local "$narrow" call call
steps 2 1 local "$narrow" call local "$wide" call
steps 1 1 local "$narrow" global "$wide" call
steps 1 2 local "$wide" call close local "$narrow" call close local "$wide" call
steps 2 1 local "$wide" local "$narrow" local "$unlinked" call

exits 127 "$HOIST" run "$loader" local "$unlinked" call
says 'calls dgetrf_, but no LAPACK that has it is loaded'
