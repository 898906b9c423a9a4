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
says "hoist: Hoist served no call of cli_notes. It saw no KSP solve, and none of the dense routines that it can serve."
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

is_silent bin/hoist run "$notes" +pdgemm:3000 pdgemm
exits 0 bin/hoist run "$notes" pdgehrd:2000 +pdgemm:3000 pdgemm pdsytrd:5000 pdgehrd:1000
says "large calls of cli_notes went past Hoist: pdsytrd (1 large, up to 5000x5000: no reason), \
pdgehrd (2 large, up to 2000x2000: no reason). See hoist run --report."

exits 0 bin/hoist run --report "$notes" pdgemm +pdgemm:1000 pdgemm +pdgemm:3000 fork pdgehrd:2000
diff - <(tr -s ' ' <err) <<'END' || fail "the table differs"
hoist: the calls of cli_notes
hoist: routine calls largest seconds outcome
hoist: pdgemm 2 3000x3000 4.000 served
hoist: pdgehrd 1 2000x2000 2.000 passed on: no reason
hoist: pdgemm 2 - - passed on
hoist: large calls of cli_notes went past Hoist: pdgehrd (1 large, up to 2000x2000: no reason).
END
exits 0 bin/hoist run --report "$notes" +{1..200}
grep -q 'did not fit in this table' err || fail "the table hides that it is cut short"
is_silent bin/hoist run --report bin/hoist run "$notes" +pdgemm
