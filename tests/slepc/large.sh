#!/usr/bin/env bash
# Usage: large.sh PROGRAM
# Runs the C test cases that the small blocks of cases.sh would make slow.
source "$(dirname "$0")/../petsc/jobs.sh"

HOIST_OPTIONS="block=64 ${HOIST_OPTIONS:-}" run 3 "$1" large
expect '^passed '
