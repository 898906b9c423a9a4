#!/usr/bin/env bash
# Usage: command_line.sh PROGRAM
# What PETSc's options print when examples/pressure runs with Hoist.
source "$(dirname "$0")/jobs.sh"

job=("$1" -n 16 -ksp_type hoist -pc_type hoist)

run 4 "${job[@]}" -hoist_team_size 2 -hoist_coarse_size 20 -hoist_log -ksp_view -log_view \
    -ksp_monitor_true_residual -options_left
awk '/^step/ { steps++; if (!($3 <= 30 && $7 + 0 <= 1e-8)) exit 1 } END { if (steps != 2) exit 1 }' \
    "$output" || fail "the steps were not solved"
expect_lines 2 '^ *0 KSP .* true resid norm'
expect_lines 2 'team 0: ranks 0-1, owner [01] on .*, (cuda|host) device [0-9]+ .*, transport (direct|staged)'
expect_lines 2 'team 1: ranks 2-3, owner [23] '
expect_lines 2 'level 0: rows 4096, entries 27136, owners 2'
expect '^hoist: .*4096'
expect '^HoistContext +1 '
expect '^HoistMatCreate +1 '
expect '^HoistMatValues +1 '
expect '^HoistPCSetUp +2 '
expect '^HoistSolve +2 '
expect 'There are no unused options'

run 2 "${job[@]}" -steps 1 -help
expect_lines 1 '^ *-hoist_backend.*auto\|cuda\|host'
expect_lines 1 '^ *-hoist_preconditioner.*amg'
expect_lines 1 '^ *-hoist_krylov.*bicgstab'
expect_lines 0 '^ *-hoist_rtol'

run_to_error 1 "${job[@]}" -hoist_team_sise 2
expect '-hoist_team_sise: .*team_size'

run_to_error 1 "${job[@]}" -hoist_offload_min 0
expect '-hoist_offload_min: .*HOIST_OPTIONS'

run_to_error 1 "${job[@]}" -hoist_memory_limit 100K
expect 'Hoist: .*(bytes|memory)'

run 3 "$1" -n 6 -ksp_type preonly -pc_type cholesky -pc_factor_mat_solver_type hoist \
    -hoist_block 8 -ksp_view -log_view -options_left
awk '/^step/ { solved += $7 ~ /^[0-9]/ && $7 + 0 <= 1e-12 } END { exit solved != 2 }' "$output" ||
    fail "the steps were not solved"
if grep -q 'would be smaller.* install' "$output"; then
    expect_lines 2 'dense Cholesky factor, on the devices'
    expect '^HoistDenseFill +2 '
else
    expect_lines 2 'sparse LDL factor, .* analyses: 1$'
    expect '^HoistMatValues +1 '
fi
expect '^HoistFactor +2 '
expect '^HoistFactorSolve +2 '
expect 'There are no unused options'
