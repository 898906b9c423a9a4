#!/usr/bin/env bash
# Usage: cases.sh PROGRAM RANKS [HOIST_OPTION...]
# Runs the C test cases: those that must succeed, and leak nothing, then those that must not.
source "$(dirname "$0")/jobs.sh"

program=$1
ranks=$2
shift 2
export HOIST_OPTIONS="block=8 ${HOIST_OPTIONS:-} $*"

# localedef warns of the missing categories, and then exits with 1.
printf '<code_set_name> ASCII\nCHARMAP\n<U0000>..<U007F> \\x00\nEND CHARMAP\n' >"$scratch/characters"
printf 'LC_NUMERIC\ndecimal_point ","\nthousands_sep ""\ngrouping -1\nEND LC_NUMERIC\n' |
    localedef --force --charmap="$scratch/characters" "$scratch/comma" 2>"$output" || (($? == 1))

LC_ALL=C LOCPATH=$scratch run "$ranks" "$program" -malloc_debug -malloc_dump
expect_lines 2 '^passed stays_on_the_device '
expect_lines 1 '^hoist: the right-hand side is inconsistent.* 3\.00e-03 '
expect_lines 0 '^\[ *[0-9]+\] *[0-9]+ bytes'
cat "$output"

run "$ranks" "$program" errors
expect '^passed '
cat "$output"
