#!/usr/bin/env bash
# Usage: reserve.sh PROGRAM RANKS
# The cases of reserve.c, under `hoist run --take all`, and the one line that they print.
source "$(dirname "$0")/jobs.sh"

takes_over="^hoist: the program's own solver takes over"

take_all "$2" "$1" reserve -malloc_debug -malloc_dump
expect_lines 6 '^passed '
expect_lines 0 '^\[ *[0-9]+\] *[0-9]+ bytes|PETSC ERROR|did not solve'
expect "$takes_over the KSP with the prefix solve_1417_, .* Hoist's solve .* iterations"
expect_lines 1 "$takes_over"
cat "$output"

HOIST_OPTIONS="${HOIST_OPTIONS:-} memory_limit=200K" take_all "$2" "$1" reserve_memory
expect_lines 1 '^passed '
expect_lines 1 "$takes_over .* out of memory"
expect_lines 0 'PETSC ERROR'
