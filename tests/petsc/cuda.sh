#!/usr/bin/env bash
# Usage: cuda.sh LOADER PROGRAM RANKS [ARGUMENT...]
# Runs the cases for PETSc's CUDA types, and shows each verdict as it comes. They ask nothing of the
# MPI, which PETSc otherwise requires to be CUDA-aware.
set -euo pipefail

loader=$(realpath "$1")
export PETSC_OPTIONS="-dll_prepend \"$loader\" -use_gpu_aware_mpi 0"
exec "$(dirname "$0")/../launch" "$3" "$2" "${@:4}"
