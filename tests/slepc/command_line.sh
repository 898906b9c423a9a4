#!/usr/bin/env bash
# Usage: command_line.sh PROGRAM
# What SLEPc's options print when the test program solves one problem with Hoist.
source "$(dirname "$0")/../petsc/jobs.sh"

job=("$1" -side 8 -eps_type hoist)

# The eigenvalue nearest to 1 is 4 - 4 cos(2 pi / 9).
hoist_run 4 "${job[@]}" -eps_nev 3 -eps_target 1 -st_type sinvert -hoist_team_size 2 -hoist_log \
    -eps_view -eps_converged_reason -eps_error_relative -eps_monitor_conv -log_view -options_left
expect 'type: hoist'
expect 'method: two-stage'
expect_lines 1 'team 0: ranks 0-1, owner [01] on .*, (cuda|host) device [0-9]+ .*, transport (direct|staged)'
expect_lines 1 'team 1: ranks 2-3, owner [23] '
expect 'converged \(3 eigenpairs\) due to CONVERGED_TOL; iterations 1'
expect 'All requested eigenvalues computed up to the required tolerance'
expect '^ *0\.93582, 1\.12061, 1\.12061$'
expect_lines 3 'EPS converged value'
expect 'EPS converged value \(error\) #0 0\.935822'
expect '^hoist: .*64'
expect '^HoistContext +1 '
expect '^HoistDenseFill +1 '
expect '^HoistEigensolve +1 '
expect_lines 0 '^(PCSetUp|MatLUFactor)'
expect 'There are no unused options'

hoist_run 1 "${job[@]}" -help -hoist_eigensolver vendor -eps_view -eps_view_pre
expect_lines 1 '^ *-hoist_eigensolver.*auto\|two-stage\|vendor'
expect '^ *-eps_type.* hoist'
expect_lines 1 'method: vendor'
expect_lines 2 'team 0: ranks 0,'

run_to_error 1 "${job[@]}" -hoist_eigensolver three-stage
expect '-hoist_eigensolver: .*two-stage'
