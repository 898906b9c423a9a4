#!/usr/bin/env bash
# Usage: loading.sh BENCHMARK LATE_LOADER BENCHMARK_AS_MODULE
# The drop-in is harmless where it has no work, and says clearly why it cannot work.
source "$(dirname "$0")/drop_in.sh"
solve=(pdgesv 40 4 1x2 1)

exits 0 readelf --dynamic "$DROP_IN"
! grep NEEDED out | grep -vE '\[(libc|libdl|ld-linux[^.]*|ld64)\.so' || fail "it links more than libc"
exits 0 "${preload[@]}" HOIST_OPTIONS=nonsense sh -c 'cat /proc/self/maps'
prints libhoist_scalapack
! grep -E 'libhoist\.so|hoist/scalapack|libmpi' out || fail "a shell opens more than the drop-in"
[[ ! -s err ]] || fail "a shell prints something"

dropped_in offload_min=40 2 "$2" "$3" "${solve[@]}"
logged 2 'pdgesv n=40 nrhs=1 grid=1x2 path=(host|cuda) owners=[12] info=0 time='
dropped_in '' 2 "$2" "$3" "${solve[@]}"
logged 2 'pdgesv .* path=scalapack \(faster on the CPU\)'
logged 2 ''

dropped_in 'log=0 offload_min=0' 2 "$1" "${solve[@]}"
logged 0 pdgesv

dropped_in offlod_min=0 2 "$1" "${solve[@]}"
says 'all ScaLAPACK calls are passed on'
says offload_min

dropped_in offload_min=0 1 "$1" "${solve[@]}" : -n 1 "${preload[@]}" HOIST_OPTIONS= "$1" "${solve[@]}"
says 'give all of them the same HOIST_OPTIONS'

dropped_in 'offload_min=0 devices=99' 2 "$1" "${solve[@]}"
says "this grid's ScaLAPACK calls are passed on"

cp "$DROP_IN" alone.so
exits 0 "$LAUNCH" 2 env LD_PRELOAD=./alone.so "$1" "${solve[@]}"
says 'hoist/scalapack.so does not load'
