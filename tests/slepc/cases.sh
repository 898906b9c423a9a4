#!/usr/bin/env bash
# Usage: cases.sh PROGRAM RANKS [HOIST_OPTION...]
# Runs the C test cases: those that must succeed, and leak nothing, then those that must not.
source "$(dirname "$0")/../petsc/jobs.sh"

program=$1
ranks=$2
shift 2
export HOIST_OPTIONS="block=8 ${HOIST_OPTIONS:-} $*"

run "$ranks" "$program" -malloc_debug -malloc_dump
expect_lines 2 '^passed each_which '
expect_lines 0 '^\[ *[0-9]+\] *[0-9]+ bytes'
cat "$output"

run "$ranks" "$program" errors svd_errors
expect '^passed '
cat "$output"
