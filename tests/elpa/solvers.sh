#!/usr/bin/env bash
# Usage: solvers.sh TEST_ELPA LIBELPA
# The same program passes with ELPA and with Hoist, and the log says who has run each call.
source "$(dirname "$0")/../scalapack/drop_in.sh"
name='elpa_(generalized_)?eigen(vectors|values)_[fd]c?'

exits 0 "$LAUNCH" 2 "$1" 1x2 doubles
dropped_in 'offload_min=0 team_size=3' 6 "$1" 2x3 doubles singles
logged 32 "$name n=29 nev=(29|5|0) grid=2x3 path=(host|cuda) owners=2 "
logged 32 ''

dropped_in 'offload_min=0 memory_limit=1' 2 "$1" 2x1 one_problem special_setting
logged 1 "$name .* path=elpa \(.*memory"
logged 1 "$name .* path=elpa \(ELPA is set to check"
exits 0 "$LAUNCH" 1 "$1" 1x1 indefinite
alone=$(grep '^error' out)
dropped_in offload_min=0 1 "$1" 1x1 indefinite autotuning
prints "^$alone$"
logged 1 "$name .* path=elpa \(B is not positive definite"
expect 'path=elpa \(ELPA is autotuning'
logged 1 "$name .* path=(host|cuda) "
dropped_in '' 1 "$1" 1x1 one_problem
logged 1 "$name .* path=elpa \(faster on the CPU"

# Only one rank has the options.
exits 0 "$LAUNCH" 1 "${preload[@]}" HOIST_OPTIONS=offload_min=0 "$1" 2x1 one_problem : \
    -n 1 "${preload[@]}" "$1" 2x1 one_problem
says 'the ranks differ in offload_min'

library=$(realpath "$2")
cp "$library" libelpa.so.99.0.0
soname=${library##*/}
ln -s libelpa.so.99.0.0 "${soname%.*.*}"
dropped_in offload_min=0 2 "LD_LIBRARY_PATH=$PWD:${LD_LIBRARY_PATH:-}" "$1" 2x1 one_problem
says 'is a version of ELPA that Hoist does not know'
logged 0 "$name"
