#!/usr/bin/env bash
# Usage: sparse_factors.sh PROGRAM RANKS [HOIST_OPTION...]
# The cases of sparse_factors.c, which must leak nothing and name each cause of a failure once.
source "$(dirname "$0")/jobs.sh"

export HOIST_OPTIONS="${HOIST_OPTIONS:-} ${*:3}"

attempt "$2" "$1" sparse_factors -malloc_debug -malloc_dump ||
    { skip_without_sparse_factor; fail "the exit status is $status, not 0"; }
expect_lines 10 '^passed '
expect_lines 0 '^\[ *[0-9]+\] *[0-9]+ bytes'
expect_lines 1 '^hoist: the factorization with no prefix has failed: .*NaN or infinity'
expect_lines 1 '^hoist: the factorization with no prefix has failed: .*singular.* row 48'
cat "$output"

run "$2" "$1" singular_matrices no_solution_as_error
expect_lines 2 '^passed '
expect_lines 1 '^hoist: the factorization'
expect '^hoist: the factorization with no prefix has a singular matrix: '
