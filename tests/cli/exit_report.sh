#!/usr/bin/env bash
# Usage: exit_report.sh NOTES_PROGRAM PRELOAD_LIBRARY
# When `hoist run` says at exit that Hoist served no call.
source "$(dirname "$0")/../support/common.sh"
unset OMPI_COMM_WORLD_RANK PMI_RANK PMIX_RANK SLURM_PROCID
notes=$1

exits 0 ldd "$2"
prints 'libc\.so'
! grep -E 'lib(mpi|petsc|hoist|.*blas|cuda)' out || fail "the preloaded library links more than libc"

# A copy that is sure to have a plug-in, which only PETSc would open.
to_libraries=$(realpath --relative-to="$(dirname "$HOIST")" "$(dirname "$2")")
mkdir -p "bin/$to_libraries"
cp "$HOIST" bin
cp -P "$2" "$(dirname "$2")"/libhoist.so* "bin/$to_libraries"
touch "bin/$to_libraries/libhoist_petsc.so"

is_silent() {
    exits 0 "$@"
    [[ ! -s err ]] || fail "something was said"
}

exits 0 bin/hoist run "$notes"
says "hoist: Hoist served no call of cli_notes. It saw no KSP solve, and none of the ScaLAPACK routines that it can serve."
exits 0 bin/hoist run "$notes" pdgemm '%n' fork pdgemm
says "served no call"
says "It saw pdgemm, %n. "
exits 0 bin/hoist run "$notes" {1..20}
says "15, 16 and more."
is_silent bin/hoist run "$notes" pdgemm fork +pdgetrf fork pdgemm

# shellcheck disable=SC2016 # The inner shell expands it.
wrapper=(bash -c '"$1"; "$@" & wait; :' wrapper)
is_silent bin/hoist run "${wrapper[@]}" "$notes" +pdgemm
exits 0 bin/hoist run "${wrapper[@]}" "$notes" pdgemm
says "served no call"
says "of cli_notes. It saw pdgemm."

exits 0 env PMI_RANK=0 bin/hoist run "$notes" pdgemm
says "of cli_notes on rank 0."
is_silent env OMPI_COMM_WORLD_RANK=1 SLURM_PROCID=0 bin/hoist run "$notes" pdgemm
