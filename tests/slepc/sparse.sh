#!/usr/bin/env bash
# Usage: sparse.sh PROGRAM
# The sparse way: where it is the default, where the dense one has no room, and forced on the cases
# of cases.sh.
source "$(dirname "$0")/../petsc/jobs.sh"

job=("$1" -eps_type hoist -eps_nev 3 -eps_smallest_real -eps_converged_reason -hoist_log)
if ! attempt 1 "${job[@]}" -side 3 -hoist_eigensolver sparse; then
    expect MUMPS
    skip "no sparse direct solver is installed"
fi
run 1 "${job[@]}" -side 100 -hoist_memory_limit 400M
expect 'converged \(3 eigenpairs\)'
expect_lines 1 '^hoist: modes .* factorizations=2 '
expect_lines 0 '^hoist: eigh'

HOIST_OPTIONS="team_size=2 ${HOIST_OPTIONS:-}" run 3 "$1" sparse -malloc_debug -malloc_dump
expect '^passed '
expect_lines 0 '^\[ *[0-9]+\] *[0-9]+ bytes'

export HOIST_OPTIONS="block=8 ${HOIST_OPTIONS:-} eigensolver=sparse"
run 1 "$1" choices matrices pencils penalties reuse -malloc_debug -malloc_dump
expect '^passed '
expect_lines 0 '^\[ *[0-9]+\] *[0-9]+ bytes'
run 1 "$1" errors
expect '^passed '
