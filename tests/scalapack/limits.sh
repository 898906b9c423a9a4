#!/usr/bin/env bash
# Usage: limits.sh CALLS
# Where the program alone has just room for OpenBLAS's buffer, it also ends with the drop-in.
source "$(dirname "$0")/drop_in.sh"
export HOIST_OPTIONS='backend=host check=0 offload_min=1'
solve=("$1" pdgesv 700 1)

dropped_in '' 1 "${solve[@]}" 150
says 'all ScaLAPACK calls are passed on: less than 512 MiB'
dropped_in '' 1 "${solve[@]}" : -n 1 "${preload[@]}" "${solve[@]}" 200
says 'all ScaLAPACK calls are passed on: less than 512 MiB'
dropped_in '' 2 "${solve[@]}" 1000
served pdgesv
