#!/usr/bin/env bash
# Usage: factor_package.sh PROGRAM
# SLEPc's shift-and-invert and spectrum slicing on Hoist's factorization, by name and under --take.
source "$(dirname "$0")/../petsc/jobs.sh"

# The program holds residuals to more than SLEPc's default tolerance.
side=9
common=(-side "$side" -eps_type krylovschur -st_type sinvert -st_ksp_type preonly -eps_view_values
    -eps_view -eps_tol 1e-13 -hoist_log)
cholesky=(-st_pc_type cholesky -st_pc_factor_mat_solver_type)

# expect_interval LOW HIGH: the values printed are those of 4 - 2 cos(i h) - 2 cos(j h) in there, with
# every copy, and Hoist has factored.
expect_interval() {
    awk -v n="$side" -v low="$1" -v high="$2" 'BEGIN {
        h = atan2(0, -1) / (n + 1)
        for (i = 1; i <= n; i++) for (j = 1; j <= n; j++) {
            value = 4 - 2 * cos(i * h) - 2 * cos(j * h)
            if (value > low && value < high) printf "%.5f\n", value
        } }' | sort >expected
    grep -E '^ +[0-9]+\.[0-9]{5}$' out | tr -d ' ' | sort >found
    [[ -s expected ]] || fail "the interval is empty"
    diff expected found || fail "the eigenvalues differ"
    expect '^hoist: factor '
    expect_lines 0 'takes over|singular matrix'
}

capture env -u PETSC_OPTIONS "$LAUNCH" 1 "$HOIST" run "$1" "${common[@]}" -st_pc_type lu \
    -st_pc_factor_mat_solver_type hoist
skip_without_sparse_factor

hoist_run 1 "$1" "${common[@]}" "${cholesky[@]}" hoist -eps_interval 0,3.1
expect_interval 0 3.1

# The partitions meet at 4, which is an eigenvalue nine times.
hoist_run 3 "$1" "${common[@]}" "${cholesky[@]}" hoist -eps_interval 3.5,4.5 \
    -eps_krylovschur_partitions 2 -eps_krylovschur_detect_zeros
expect_interval 3.5 4.5

take_all 2 "$1" "${common[@]}" "${cholesky[@]}" mumps -eps_interval 0.5,3.1
expect_interval 0.5 3.1
expect_lines 1 '^hoist: factor .* analysis=0*\.?0*[1-9]'

take_all 2 "$1" "${common[@]}" -st_pc_type redundant -st_redundant_pc_type cholesky \
    -eps_interval 4.5,6
expect_interval 4.5 6

# The target is the lowest eigenvalue, to the last digit. No factorization gives a second pair then.
lowest=$(awk -v n="$side" 'BEGIN { printf "%.17g", 4 - 4 * cos(atan2(0, -1) / (n + 1)) }')
hoist_run 2 "$1" "${common[@]}" -st_pc_type lu -st_pc_factor_mat_solver_type hoist -eps_nev 1 \
    -eps_ncv 2 -eps_target "$lowest"
expect "^ +$(printf %.5f "$lowest")$"
expect_lines 0 'singular matrix'
