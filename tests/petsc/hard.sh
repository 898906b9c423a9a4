#!/usr/bin/env bash
# Usage: hard.sh PROGRAM RANKS [HOIST_OPTION...]
# The cases of hard.c, the one line about their failures, and what the log says of them.
source "$(dirname "$0")/jobs.sh"

HOIST_OPTIONS="log=1 ${HOIST_OPTIONS:-} ${*:3}" run "$2" "$1" hard
expect_lines 11 '^passed '
expect_lines 1 '^hoist: the KSP with no prefix did not solve its system: .* Try .*--take all'
expect '^hoist: solve n=900 .* setup=[0-9.]*[1-9]'
grep -v '^hoist: solve' "$output"
