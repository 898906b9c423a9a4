#!/usr/bin/env bash
# Usage: tutorials.sh NAME PROGRAM
# Runs one of PETSc's tutorials, unmodified, and compares its solutions with those of PETSc's own
# solver. The tutorials exit with 0 whether or not they converge, so their output is judged.
source "$(dirname "$0")/jobs.sh"

name=$1
program=${2:-}
[[ -n $program ]] || skip "the build found no source of $name, or no compiler for it"

both=(-ksp_type hoist -pc_type hoist)

# What a tutorial changes from these is set beside its name, below.
problem=()           # options that define the problem
reference=()         # options for PETSc's own solve
rank_counts=(1 3 4)
varies_with_ranks=no # whether the problem, or the order of its unknowns, depends on the ranks
owner=ksp            # the object whose solutions are compared
coarse_size=20

# solve FILE RANKS OPTION... keeps the solutions in FILE.
solve() {
    local file=$scratch/$1 ranks=$2
    shift 2
    rm -f "$file"
    run "$ranks" "$program" "${problem[@]}" -nox -ksp_converged_reason \
        "-${owner}_view_solution" "ascii:$file:ascii_matlab" "$@"
    expect '^ *Linear +solve converged'
    expect_lines 0 'did not converge'
}

expect_reference_solution() {
    awk 'NF == 0 || $1 !~ /^-?([0-9]\.[0-9]+e|nan|inf)/ { next }
         /nan|inf/ { broken = 1 }
         FILENAME == ARGV[1] { for (i = 1; i <= NF; i++) expected[++count] = $i; next }
         { for (i = 1; i <= NF; i++) { error += ($i - expected[++seen]) ^ 2; size += $i ^ 2 } }
         END {
             printf "%d of %d values, relative error %.1e\n", seen, count, sqrt(error / size)
             exit broken || count == 0 || seen != count || !(error <= 1e-12 * size)
         }' "$scratch/$1" "$scratch/solution" || fail "the solution differs from PETSc's"
}

expect_work() {
    awk -v fewest="$1" -v most="$2" '
        /^ *Linear +solve converged/ { if ($NF > iterations) iterations = $NF }
        /method: .*, levels: / { if (!levels || $NF < levels) levels = $NF }
        END {
            printf "%d levels, at most %d iterations; ", levels, iterations
            exit levels < fewest || iterations > most
        }' "$output" || fail "expected $1 levels or more, and $2 iterations or fewer"
}

# check LEVELS ITERATIONS OPTION... solves with Hoist on each rank count.
check() {
    local levels=$1 iterations=$2 ranks
    shift 2
    for ranks in "${rank_counts[@]}"; do
        local reference_ranks=1
        [[ $varies_with_ranks == no ]] || reference_ranks=$ranks
        [[ -f $scratch/reference$reference_ranks ]] ||
            solve "reference$reference_ranks" "$reference_ranks" -ksp_rtol 1e-12 "${reference[@]}"
        solve solution "$ranks" -ksp_rtol 1e-9 -ksp_view -hoist_coarse_size "$coarse_size" "$@"
        expect 'type: hoist'
        printf '%s, %d ranks: ' "$*" "$ranks"
        expect_work "$levels" "$iterations"
        expect_reference_solution "reference$reference_ranks"
    done
}

# The Fortran test stops at the first norm below 0.05, and its monitor prints each iterate.
check_users_test() {
    local ranks
    for ranks in "${rank_counts[@]}"; do
        run "$ranks" "$program" -m 12 -n 12 "${both[@]}" -hoist_coarse_size "$coarse_size" \
            -my_ksp_convergence -my_ksp_monitor -ksp_monitor -ksp_converged_reason
        expect 'converged due to CONVERGED_RTOL_NORMAL'
        awk '/KSP Residual norm/ { before = last; last = $NF; norms++ }
             /solution vector/ { iterates++ }
             END { exit !(norms >= 2 && iterates == norms && before > 0.05 && last <= 0.05) }' \
            "$output" || fail "the program's own test did not decide"
    done
}

# PETSc recomputes the residual of each of the 12 right-hand sides, whose entries lie in [0, 1].
check_columns() {
    local ranks
    for ranks in "${rank_counts[@]}"; do
        run "$ranks" "$program" -m 12 -ksp_view_final_residual "$@"
        awk '/final norm of residual|^ +#[0-9]+ / { solved += $NF ~ /^[0-9]/ && $NF + 0 < 1e-9 }
             END { exit solved != 12 }' "$output" || fail "not every column was solved"
    done
}

# check_taken RANKS PATTERN OPTION... has Hoist do every solve under --take, with no help from the reserve.
check_taken() {
    HOIST_OPTIONS="log=1 ${HOIST_OPTIONS:-}" take_all "$1" "$program" "${@:3}"
    expect '^hoist: solve '
    expect_lines 0 'takes over'
    expect "$2"
}

# check_factored RANKS PATTERN OPTION... does the same for a factorization.
check_factored() {
    take_all "$1" "$program" "${@:3}" -ksp_view
    skip_without_sparse_factor
    expect "Hoist's sparse L"
    expect_lines 0 'takes over'
    expect "$2"
}

case $name in
ksp_ex2)
    problem=(-m 40 -n 40)
    check 3 25 "${both[@]}"
    check 3 25 -ksp_type cg -pc_type hoist
    # One step of flexible CG reaches the rounding level.
    check_taken 1 'Norm of error ([0-9.]+e-1[4-9]|0\.) ' -m 3 -n 3 -ksp_type preonly -pc_type ilu
    check_factored 1 'Norm of error ([0-9.]+e-1[4-9]|0\.) ' -m 3 -n 3 -ksp_type preonly -pc_type lu
    check_taken 1 'Norm of error' -ksp_atol -1
    if attempt 2 "$program" -pc_type lu -pc_factor_mat_solver_type superlu_dist; then
        check_factored 2 'Norm of error' -pc_type lu -pc_factor_mat_solver_type superlu_dist
    fi
    ;;
ksp_ex52)
    # It fetches the factor before the solve, and reads its diagonal afterwards.
    take_all 1 "$program" -use_petsc_lu
    expect 'own solver takes over'
    expect 'Norm of error'
    ;;
ksp_ex81)
    # A nest with transposed blocks, which give no rows.
    take_all 1 "$program" -pc_type fieldsplit -fieldsplit_pc_type jacobi -test_matmult \
        -outer_fieldsplit_sizes 1,2,2
    expect 'no matrix with entries'
    ;;
ts_ex74)
    # A Kronecker product.
    check_taken 1 'L2 norm of the numerical error' -ts_type irk -ts_irk_nstages 2 -pc_type pbjacobi -ts_max_steps 2
    ;;
ts_ex46)
    # Navier-Stokes, whose pressure has a null space that the program does not declare.
    check_taken 1 'L_2 Error: \[0\.0114, 0\.' -dm_plex_simplex 0 -dm_refine 1 -ts_monitor \
        -vel_petscspace_degree 2 -pres_petscspace_degree 1 -ts_type beuler -ts_max_steps 1 -ts_dt 0.1
    ;;
ksp_ex2f)
    problem=(-m 40 -n 40)
    check 3 25 "${both[@]}"
    check_users_test
    ;;
ksp_ex5)
    problem=(-m 300) varies_with_ranks=yes coarse_size=10
    reference=(-ksp_type preonly -pc_type redundant)
    check 3 25 "${both[@]}"
    ;;
ksp_ex45)
    problem=(-da_refine 2)
    check 3 25 "${both[@]}"
    ;;
ksp_ex22f)
    problem=(-da_refine 3)
    check 3 25 "${both[@]}"
    ;;
ksp_ex34)
    problem=(-da_grid_x 16 -da_grid_y 16 -da_grid_z 16)
    check 3 25 "${both[@]}"
    ;;
ksp_ex50)
    problem=(-da_refine 2)
    check 3 25 "${both[@]}"
    ;;
ksp_ex56)
    # It accepts only a cube of ranks.
    problem=(-ne 9 -alpha 1e-3) rank_counts=(1 8) varies_with_ranks=yes coarse_size=30
    reference=(-ksp_type cg)
    check 3 40 "${both[@]}"
    expect 'rigid-body modes from coordinates: 6'
    check 3 40 "${both[@]}" -use_mat_nearnullspace
    ;;
ksp_ex15)
    problem=(-m 40 -n 40)
    check 3 25 "${both[@]}"
    check 0 200 -ksp_type hoist -user_defined_pc
    expect 'preconditioner: applied on the host by calling back'
    ;;
ksp_ex79)
    # Its matrix is small, random and nearly dense, which leaves multigrid nothing to do.
    check_columns -ksp_type preonly -pc_type hoist
    check_columns "${both[@]}" -hoist_preconditioner ilu -ksp_rtol 1e-11 -ksp_max_it 25
    ;;
snes_ex5 | snes_ex5f)
    problem=(-da_refine 4 -par 6 -snes_rtol 1e-10 -snes_converged_reason) owner=snes
    check 3 25 "${both[@]}"
    expect '^ *Nonlinear +solve converged'
    ;;
snes_ex19)
    problem=(-da_refine 3 -lidvelocity 10 -grashof 100 -snes_rtol 1e-10) owner=snes
    check 3 50 "${both[@]}"
    check 3 25 -ksp_type fgmres -pc_type fieldsplit -pc_fieldsplit_0_fields 0,1,2 \
        -pc_fieldsplit_1_fields 3 -pc_fieldsplit_block_size 4 -pc_fieldsplit_dm_splits 0 \
        -fieldsplit_ksp_type hoist -fieldsplit_pc_type hoist -fieldsplit_hoist_coarse_size 10
    check 1 25 -ksp_type hoist -pc_type mg -mg_coarse_ksp_type hoist -mg_coarse_pc_type hoist
    ;;
ts_ex3)
    # It accepts only one rank.
    problem=(-m 600 -ts_type beuler -ts_dt 1e-4 -ts_max_steps 10) owner=ts rank_counts=(1)
    check 3 25 "${both[@]}"
    ;;
*)
    fail "no tutorial is named $name"
    ;;
esac
