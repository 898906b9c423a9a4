#!/usr/bin/env bash
# Usage: two_phase.sh PROGRAM OVERLAPPING_PROGRAM
# The Fortran examples give PETSc's own pressures, with small true residuals, and Hoist solves.
source "$(dirname "$0")/jobs.sh"

size=(-n 12 -steps 3 -log_view)
options=(-p_ksp_type hoist -p_pc_type hoist -p_hoist_coarse_size 50)

# job RANKS ARGUMENT... also compares each step with the first job's. The pressure must change.
job() {
    hoist_run "$@" "${size[@]}"
    [[ -f $scratch/reference ]] || grep '^step' "$output" >"$scratch/reference"
    awk 'NR == FNR { wanted[$2] = $9; next }
         /^step/ {
             solved += $3 > 0 && $7 ~ /^[0-9]/ && $7 + 0 <= 1e-8 && $9 != last &&
                       ($9 / wanted[$2] - 1) ^ 2 < 1e-10
             last = $9
         }
         END { exit solved != 3 }' "$scratch/reference" "$output" || fail "wrong steps from: $*"
}

solved_by_hoist() {
    expect '^HoistSolve +3 '
    expect '^HoistMatCreate +1 '
    expect '^HoistMatValues +2 '
    expect_lines 0 '^hoist: .*(served no call|does not overlap|inconsistent)|^MatLUFactorNum'
}

# Without Hoist's types the two halves are PETSc's solve.
job 1 "$2" -p_pc_type jacobi -p_ksp_norm_type unpreconditioned
expect_lines 0 '^HoistSolve|the interface has moved'
expect_lines 1 '^hoist: Hoist served no call of two_phase_overlap\. It saw the KSP prefix p_\.'

job 2 "$1" "${options[@]}"
solved_by_hoist

job 2 --take p_ "$1" -hoist_offload_min 0
solved_by_hoist

job 2 "$2" "${options[@]}" -p_ksp_view
solved_by_hoist
expect_lines 3 'built by the KSP, in the background'
