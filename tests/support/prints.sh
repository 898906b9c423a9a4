#!/usr/bin/env bash
# Usage: prints.sh PATTERN COMMAND...
# The command succeeds, and a line of its standard output matches. CTest's PASS_REGULAR_EXPRESSION
# would ignore the exit status.
source "$(dirname "$0")/common.sh"

exits 0 "${@:2}"
prints "$1"
cat out
