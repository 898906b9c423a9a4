#!/usr/bin/env bash
# Usage: take.sh PROGRAM RANKS
# The cases of take.c, which must pass under `hoist run --take all` and leak nothing.
source "$(dirname "$0")/jobs.sh"

take_all "$2" "$1" -malloc_debug -malloc_dump
expect_lines 8 '^passed '
expect_lines 0 '^\[ *[0-9]+\] *[0-9]+ bytes|served no call|Bsymbolic'
for cause in 'no matrix with entries' 'singular values' 'more than solve' 'fixed amount'; do
    expect_lines 1 "^hoist: --take leaves the KSP with no prefix to PETSc, because .*$cause"
done
cat "$output"
