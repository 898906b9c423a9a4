# shellcheck shell=bash
# What the plug-in's test scripts share. LOADER names libhoist_petsc.so.
set -euo pipefail

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
output=$scratch/output

fail() {
    [[ ! -f $output ]] || tail -n 80 "$output"
    echo "FAILED: $*"
    exit 1
}

# attempt RANKS PROGRAM [ARGUMENT...] runs a job with the loader, and keeps what it prints.
attempt() {
    PETSC_OPTIONS="-dll_prepend \"$LOADER\"" "$LAUNCH" "$@" >"$output" 2>&1
}

run() {
    attempt "$@" || fail "exit status $? from: $*"
}

# take_all RANKS PROGRAM [ARGUMENT...] runs a job whose KSPs go to Hoist, however small they are.
take_all() {
    HOIST_OPTIONS="offload_min=0 ${HOIST_OPTIONS:-}" "$LAUNCH" "$1" "$HOIST" run --take all "${@:2}" \
        >"$output" 2>&1 || fail "exit status $? from: $*"
}

# A job that must end in a PETSc error, not in a signal.
run_to_error() {
    if attempt "$@"; then
        fail "no error from: $*"
    fi
    expect_lines 0 'Caught signal|Segmentation'
}

expect() {
    grep -qE -- "$1" "$output" || fail "no line matches: $1"
}

expect_lines() {
    local count
    count=$(grep -cE -- "$2" "$output" || true)
    ((count == $1)) || fail "$count lines, not $1, match: $2"
}
