#!/usr/bin/env bash
# Usage: taken_factors.sh PROGRAM RANKS
# The cases of taken_factors.c, under `hoist run --take all`, and the lines that they print.
source "$(dirname "$0")/jobs.sh"

HOIST_OPTIONS="offload_min=0 ${HOIST_OPTIONS:-}" capture env -u PETSC_OPTIONS "$LAUNCH" "$2" \
    "$HOIST" run --take all "$1" taken_factors -malloc_debug -malloc_dump
skip_without_sparse_factor
((status == 0)) || fail "the exit status is $status, not 0"
expect '^passed the_program_reads_its_factor '
expect_lines 0 '^\[ *[0-9]+\] *[0-9]+ bytes|PETSC ERROR|served no call'
expect "^hoist: the program's own solver takes over the KSP with the prefix closed_1_, .* singular"
cat "$output"
