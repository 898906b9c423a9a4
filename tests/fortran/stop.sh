#!/usr/bin/env bash
# Usage: stop.sh TEST_FORTRAN
# Without a status argument, an error on one rank prints its message and stops the whole job.
source "$(dirname "$0")/../support/common.sh"

for ranks in 1 2; do
    exits 1 "$LAUNCH" "$ranks" "$1" "" stop
    says "hoist: hoist_options_check: "
    says "rtoll%s"
    prints 'before the mistake'
    ! grep -q 'after the mistake' out || fail "the job went on"
done
