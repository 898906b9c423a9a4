#!/usr/bin/env bash
# Usage: edges.sh PROGRAM RANKS
# The cases of edges.c, with the types named and under `hoist run --take all`. They leak nothing.
source "$(dirname "$0")/jobs.sh"

attempt "$2" "$1" -malloc_debug -malloc_dump || ! grep -q 'has no hypre' "$output" ||
    skip "this PETSc has no hypre"
expect_lines 4 '^passed '
expect_lines 0 '^\[ *[0-9]+\] *[0-9]+ bytes'

take_all "$2" "$1" -taken -malloc_debug -malloc_dump
expect_lines 4 '^passed '
expect_lines 0 '^\[ *[0-9]+\] *[0-9]+ bytes|^hoist: .*(own|PETSc)'

run "$2" "$1" errors
expect '^passed '
