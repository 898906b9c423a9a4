#!/usr/bin/env bash
# Usage: take_named.sh PROGRAM
# Which KSPs of take.c `hoist run --take PREFIX` picks, and what is said at exit.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

program=("$1" -named)
unserved='^hoist: Hoist served no call'

job() {
    "$LAUNCH" 2 "$HOIST" run "$@" >"$output" 2>&1 || fail "exit status $? from: $*"
}

job --take Pressure --take= "${program[@]}"
expect_lines 2 '^\[(pressure_)?\] by Hoist'
expect_lines 2 'by PETSc'
expect_lines 0 "$unserved"

# The first rank has no part in the one call that is served, and the shell has none at all.
# shellcheck disable=SC2016 # The inner shell expands it.
job --take last_ bash -c '"$@"; env true' wrapper "${program[@]}"
expect_lines 1 '^\[last_\] by Hoist'
expect_lines 3 'by PETSc'
expect_lines 0 "$unserved"

# shellcheck disable=SC2016
job --take press bash -c '"$@"; env true' wrapper "${program[@]}"
expect_lines 4 'by PETSc'
expect_lines 1 "$unserved"
expect "$unserved of ${1##*/}\. It saw a KSP with no prefix, the KSP prefix pressure_, the KSP prefix u%s_\. "
