#!/usr/bin/env bash
# Usage: reports.sh CALLS
# Without a GPU the calls stay with ScaLAPACK, and the log and the line at exit say what happened.
source "$(dirname "$0")/drop_in.sh"
export CUDA_VISIBLE_DEVICES=-1
program=$1

# under_run OPTIONS RANKS ARGUMENT...
under_run() {
    HOIST_OPTIONS="log=1 $1" exits 0 "$LAUNCH" "$2" "$HOIST" run "$program" "${@:3}"
}

exits 0 "$LAUNCH" 2 "$program" pdgesv 24 2
alone=$(<out)
for ranks in 1 2; do
    under_run offload_min=16 "$ranks" pdgesv 24 2
    logged 2 'pdgesv .* path=scalapack \(no usable GPU'
    logged 3 ''
    says 'It saw pdgesv (2 large, up to 24x24: no usable GPU on '
done
prints "^$alone\$"
HOIST_OPTIONS=offload_min=16 exits 0 "$LAUNCH" 2 "${preload[@]}" "$program" pdgemm 24 2
says 'passed on: no usable GPU'

under_run offload_min=0 2 pdgemm 24 1
served pdgemm
under_run backend=host 1 pdgemm 24 1
says 'It saw pdgemm (faster on the CPU).'

host='backend=host offload_min=16'
under_run "$host" 2 pdgemm 24 0
says 'none of the dense routines that it can serve'

# Calls that are each too short to open the GPU for come to open it together, on both ranks at once.
HOIST_OPTIONS='backend=host check=0' exits 0 "$LAUNCH" 2 "$HOIST" run --report "$program" pdgemm 1700 8
logged 1 'pdgemm +[4-7] +1700x1700x1700 +[0-9.]+  passed on: too little work yet to open the GPU$'
logged 1 'pdgemm +[1-4] +1700x1700x1700 +[0-9.]+  served$'
logged 1 'large calls .* went past Hoist on rank 0: pdgemm \([4-7] large, '

# A routine that Hoist lacks is named if it is large. Its queries do not count.
HOIST_OPTIONS=$host exits 0 "$LAUNCH" 2 "$HOIST" run --report "$program" pdgehrd 24 3
logged 1 'pdgehrd +3 +24 +[0-9.]+  passed on: Hoist does not have this routine$'
logged 1 '.* It saw pdgehrd \(3 large, up to 24: Hoist does not'

# What the manual says of the routines that call others.
under_run "$host" 1 pdgesvx 24 1
served pdgetrf
served pdgetrs
under_run "$host" 1 pdposvx 24 1
served pdpotrf
served pdpotrs
under_run "$host" 2 pdtrtrs 24 1
served pdtrsm
