#!/usr/bin/env bash
# Usage: programs.sh EXAMPLE_NO_MPI TEST_DRIVERS CC
# A program that knows nothing of MPI compiles without its headers, runs with or without a launcher,
# and takes its options from the environment. A rank that gives up ends the job.
source "$(dirname "$0")/../support/common.sh"
inherited=${HOIST_OPTIONS:-}

exits 0 "$3" -I"$here/../../include" -c "$here/../../examples/no_mpi.c"

HOIST_OPTIONS="$inherited log=1" exits 0 "$WRAP" "$1"
prints '^the fit at 0.3 is 1.34985880'
says 'hoist: gels m=400 n=12 nrhs=1 backend='
says ' owners=1 info=0 '

HOIST_OPTIONS="$inherited log=1 team_size=1" exits 0 "$LAUNCH" 2 "$1"
[[ $(grep -c '^the fit at 0.3 is 1.34985880' out) == 2 ]] || fail "a rank lacks the result"
says ' owners=2 info=0 '

HOIST_OPTIONS="$inherited backnd=host" exits 1 "$WRAP" "$1"
says 'did you mean "backend"'

exits 3 "$LAUNCH" 2 "$2" "" give_up
