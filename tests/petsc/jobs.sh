# shellcheck shell=bash
# Starts the jobs of the PETSc and SLEPc tests. LOADER names libhoist_petsc.so or libhoist_slepc.so.
source "$(dirname "${BASH_SOURCE[0]}")/../support/common.sh"

# One job runs a whole program of tests.
command_timeout=$((HOIST_TEST_TIMEOUT * 19 / 20))

# attempt RANKS PROGRAM [ARGUMENT...] runs a job with the loader, and returns whether it succeeded.
attempt() {
    PETSC_OPTIONS="-dll_prepend \"$LOADER\"" capture "$LAUNCH" "$@"
    ((status != 124)) || fail "the job timed out"
    ((status == 0))
}

run() {
    attempt "$@" || fail "the exit status is $status, not 0"
}

# A job that must end in a PETSc error, not in a signal.
run_to_error() {
    ! attempt "$@" || fail "the job raised no error"
    expect_lines 0 'Caught signal|Segmentation'
}

# hoist_run RANKS ARGUMENT... runs a job under `hoist run`, which then supplies the only loader.
hoist_run() {
    exits 0 env -u PETSC_OPTIONS "$LAUNCH" "$1" "$HOIST" run "${@:2}"
}

# take_all RANKS PROGRAM [ARGUMENT...] runs a job whose KSPs go to Hoist, however small they are.
take_all() {
    HOIST_OPTIONS="offload_min=0 ${HOIST_OPTIONS:-}" hoist_run "$1" --take all "${@:2}"
}

# Skips the test if the latest job has found no library for a sparse factorization.
skip_without_sparse_factor() {
    ! grep -qE '(would be smaller|takes over).* install' "$output" ||
        skip "neither cuDSS nor MUMPS is installed"
}
