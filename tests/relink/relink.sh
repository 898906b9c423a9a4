#!/usr/bin/env bash
# Usage: relink.sh petsc|fortran|slepc|mismatch PROGRAM
# A program that links an archive and registers Hoist gets its solvers with nothing loaded.
source "$(dirname "$0")/../support/common.sh"
job=("$LAUNCH" 2 "$2" -ksp_type hoist -pc_type hoist -eps_type hoist -hoist_log 1)

if [[ $1 == mismatch ]]; then
    capture "${job[@]}"
    ((status != 0)) || fail "the job succeeded"
    says 'but libhoist_petsc_static was built for'
    ! grep -E 'Caught signal|Segmentation' err || fail "the job crashed"
    exit
fi

exits 0 "${job[@]}"
prints '^largest entry 210.0$'
grep -q '^hoist: .*solve' err || fail "Hoist logged no solve"
if [[ $1 == slepc ]]; then
    prints '^largest eigenvalue 3.9941$'
    grep -q '^hoist: .*eigh' err || fail "Hoist logged no eigensolve"
elif [[ $1 == petsc ]]; then
    REGISTER_EARLY=1 exits 1 "$2"
    says 'call HoistRegister after PetscInitialize'
    exits 0 "$LAUNCH" 1 "$HOIST" run "${job[@]:2}"
    prints '^largest entry 210.0$'
fi
