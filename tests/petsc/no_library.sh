#!/usr/bin/env bash
# Usage: no_library.sh PROGRAM TAKE_PROGRAM
# A copy of Hoist that lacks MUMPS, on the host back end, can make no sparse factor.
source "$(dirname "$0")/jobs.sh"

export HOIST_OPTIONS="${HOIST_OPTIONS:-} backend=host"
libraries=${LOADER%/*}
copy=$scratch/${libraries##*/}
mkdir -p bin "$copy/hoist"
cp -a "$libraries"/libhoist*.so* "$copy"
cp -a "$libraries"/hoist/petsc-*.so "$copy/hoist"
cp "$HOIST" bin
LOADER=$copy/${LOADER##*/}
HOIST=$scratch/bin/hoist
export LD_LIBRARY_PATH=$copy${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

# The package makes the matrix dense, and says what to install if that does not fit.
run 2 "$1" sparse_factors_solve_columns sparse_indefinite factor_too_large
expect_lines 3 '^passed '

# Under --take the program's own package is better than that.
take_all 2 "$2" own_package_without_a_library
expect_lines 1 '^passed '
expect_lines 1 "^hoist: the program's own solver takes over .* install"
