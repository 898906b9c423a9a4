#!/usr/bin/env bash
# Usage: large.sh PROGRAM
# Runs the C test cases that the small blocks of cases.sh would make slow.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

HOIST_OPTIONS="block=64 ${HOIST_OPTIONS:-}" run 3 "$1" large
expect '^passed '
