#!/usr/bin/env bash
# Usage: loader.sh SLEPC_PROGRAM LATE_PROGRAM LIBSLEPC PETSC_PLUGIN
# Which programs get the SLEPc plug-in, from which of the two loaders.
source "$(dirname "$0")/../petsc/jobs.sh"

job=("$1" -side 3)
late=("$2" "$3")
petsc_loader=$(dirname "$LOADER")/libhoist_petsc.so

exits 0 ldd "$LOADER"
expect 'libc\.so'
expect_lines 0 'mpi|petsc|slepc|hoist|blas|cuda'

hoist_run 1 "${late[@]}"
expect '^SLEPc was absent$'
expect '^the type is unknown$'
expect_lines 0 '^hoist: the .* type'

run 1 "${late[@]}"
expect '^the type is known$'

# A user may name the loader that `hoist run` does not add.
hoist_run 2 "${job[@]}" -eps_type hoist -dll_append "$LOADER" -eps_converged_reason
expect 'converged \(1 eigenpair\)'

# A build without SLEPc says so once, and stops only a program that asks for the type.
mkdir -p "$scratch/lib/hoist"
cp "$petsc_loader" "$scratch/lib"
ln -s "$4" "$scratch/lib/hoist"
export LD_LIBRARY_PATH=${petsc_loader%/*}${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
LOADER=$scratch/lib/libhoist_petsc.so
missing='^hoist: the EPS type "hoist" is not available.* there is no .*/slepc-.* SLEPC_DIR'
run 2 "${job[@]}" -eps_tol 1e-13
expect_lines 1 "$missing"
run_to_error 1 "${job[@]}" -eps_type hoist
expect_lines 1 "$missing"
