#!/usr/bin/env bash
# Usage: cases.sh PROGRAM RANKS OPTIONS SUITE...
# Runs suites of test_scalapack, and checks the reasons that the log gives.
source "$(dirname "$0")/drop_in.sh"
export HOIST_OPTIONS="${HOIST_OPTIONS:-} offload_min=0 log=1 $3"

# reason ROUTINE TEXT
reason() {
    grep -qE "^hoist: $1 .* path=scalapack \(.*$2" err || fail "the log of $1 lacks: $2"
}

capture "$LAUNCH" "$2" "$1" "${@:4}"
for suite in "${@:4}"; do
    if [[ $suite == illegal_product ]]; then
        ((status != 0 && status != 124)) || fail "the exit status is $status"
        ! grep -q FAILED err || fail "the call returned"
        grep -q 'PBLAS ERROR' out err || fail "the PBLAS did not report the argument"
        continue
    fi
    ((status == 0)) || fail "the exit status is $status"
    prints "^passed $suite "
    case $suite in
    grids) reason pdgetrf "not in the descriptor's grid" ;;
    illegal) reason pzposv 'illegal argument' ;;
    non_finite) reason pdgesv 'NaN or infinity' ;;
    workspace) reason pdsyevx 'too little workspace' ;;
    threshold) reason pzgemm 'below offload_min' ;;
    passed_on) reason pdsyevd 'memory' ;;
    esac
done
grep '^passed' out || true
