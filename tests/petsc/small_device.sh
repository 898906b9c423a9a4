#!/usr/bin/env bash
# Usage: small_device.sh PROGRAM RANKS
# Runs the C test cases that set a memory limit, which holds for the whole program.
source "$(dirname "$0")/jobs.sh"

run "$2" "$1" small_device -malloc_debug -malloc_dump
expect_lines 2 '^passed '
expect_lines 0 '^\[ *[0-9]+\] *[0-9]+ bytes'
