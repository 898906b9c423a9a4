#!/usr/bin/env bash
# Usage: agreement.sh TEST_SCALAPACK CALLS
# Ranks with different options end, with the right results.
source "$(dirname "$0")/drop_in.sh"
common="${HOIST_OPTIONS:-} check=1"

# with_odd_rank RANKS RANK OPTIONS OTHERS_OPTIONS PROGRAM [ARGUMENT...]
with_odd_rank() {
    local job=() rank options
    for ((rank = 0; rank < $1; rank++)); do
        options=$4
        ((rank != $2)) || options=$3
        job+=(: -n 1 env "HOIST_OPTIONS=$common $options" "${@:5}")
    done
    exits 0 "$LAUNCH" "${job[@]:2}"
}

# Every routine, in two types.
with_odd_rank 6 4 offload_min=0 '' "$1" passed_on
says 'give all of them the same HOIST_OPTIONS'
with_odd_rank 6 3 offlod_min=0 offload_min=0 "$1" passed_on
says 'all ScaLAPACK calls are passed on: unknown option "offlod_min"'

product=("${preload[@]}" "$2" pdgemm 20 2)
with_odd_rank 2 0 offload_min=0 '' "${product[@]}"
says 'the ranks differ in offload_min'
with_odd_rank 2 1 'offload_min=0 backend=host' 'offload_min=0 backend=cuda' "${product[@]}"
says "this grid's ScaLAPACK calls are passed on: the ranks disagree"
with_odd_rank 2 0 'offload_min=0 log=1' offload_min=0 "${product[@]}"
served pdgemm

cp "$DROP_IN" alone.so
exits 0 "$LAUNCH" 1 env "HOIST_OPTIONS=$common offload_min=0" "${product[@]}" : \
    -n 1 env LD_PRELOAD=./alone.so "$2" pdgemm 20 2
says 'hoist/scalapack.so does not load'

# After the grid's first call, a small product sends nothing of Hoist's.
exits 0 "$LAUNCH" 2 "$2" pdgemm 20 2
alone=$(<out)
exits 0 "$LAUNCH" 2 "${product[@]}"
prints "^$alone\$"
