#!/usr/bin/env bash
# Usage: inner_solves.sh PROGRAM
# SLEPc's own eigensolvers, with Hoist in the KSP of their spectral transformation.
source "$(dirname "$0")/../petsc/jobs.sh"

common=(-side 24 -eps_nev 1 -eps_tol 1e-12 -eps_error_relative -hoist_log -st_hoist_coarse_size 20)
inverted=(-eps_type krylovschur -st_type sinvert)

# The eigenvalues are 4 - 2 cos(i pi / 25) - 2 cos(j pi / 25).
for ranks in 1 2; do
    hoist_run "$ranks" "$1" "${common[@]}" "${inverted[@]}" -eps_target 0 -st_pc_type hoist
    expect '^ *0\.03154$'

    take_all "$ranks" "$1" "${common[@]}" "${inverted[@]}" -eps_target 3.006 -st_pc_type redundant
    expect '^ *3\.00720$'
    expect 'All requested eigenvalues computed up to the required tolerance'

    # LOBPCG wants one cycle, not a solve.
    hoist_run "$ranks" "$1" "${common[@]}" -eps_type lobpcg -eps_smallest_real -st_pc_type hoist
    expect '^ *0\.03154$'
    expect_lines 0 '^hoist: solve'
done
