#!/usr/bin/env bash
# Usage: problems.sh BENCH_FE OWNERS [PROBLEM...]
# The problems of bench/fe, small, get their right results through PETSc in three ways. The Python
# in HOIST_PYTHON makes them and judges the solutions.
source "$(dirname "$0")/../cli/systems.sh"
program=$1 owners=$2 python=${HOIST_PYTHON:-python3}
"$python" -c 'import scipy, skfem' || skip "$python lacks SciPy or scikit-fem; see HOIST_PYTHON"
needs_direct_solver
export HOIST_OPTIONS="team_size=1 offload_min=0 ${HOIST_OPTIONS:-}"
reference=(env "PYTHONPATH=$here/../../bench/fe${PYTHONPATH:+:$PYTHONPATH}" OPENBLAS_NUM_THREADS=1
    "$python" -B "$here/reference.py")

# launch WAY FOLDER OPTION...
launch() {
    local take=()
    [[ $1 != take ]] || take=(--take all)
    capture "$LAUNCH" "$owners" "$HOIST" run "${take[@]}" "$program" -dir "$2" "${@:3}"
}

# Whether the program succeeded, and no solver of its own did the work.
was_served() {
    ((status == 0)) && ! grep -qE '^hoist: .*(served no|takes over|--take)' err
}

solve() {
    local options=(-ksp_type hoist -pc_type hoist)
    [[ $1 != package ]] || options=(-ksp_type preonly -pc_type lu -pc_factor_mat_solver_type hoist)
    [[ $1 != take ]] || options=(-pc_type lu -pc_factor_mat_solver_type mumps)
    launch "$1" "$2" "${options[@]}" -ksp_view_solution "binary:$2/solution_$1.bin"
    ! was_served || return 0
    # A factorization may refuse a singular matrix, and nothing solves an inconsistent system.
    [[ $2 == */singular || ($2 == */islands && $1 != default) ]] || fail "Hoist did not solve it"
    [[ $1 == take ]] || expect 'step 0 ended with DIVERGED'
    [[ $1 == default ]] || expect '^hoist: .*singular'
    rm -f "$2/solution_$1.bin"
}

# The penalties leave the Laplacian of 20 by 20 points, with the eigenvalues
# 4 - 2 cos(i pi / 21) - 2 cos(j pi / 21).
find_modes() {
    local options=(-eps_type hoist) lowest second
    [[ $1 != package ]] || options=(-st_pc_factor_mat_solver_type hoist)
    [[ $1 != take ]] || options=(-st_pc_factor_mat_solver_type mumps)
    launch "$1" "$2" -modes 2 -st_type sinvert -eps_target 0 "${options[@]}"
    was_served || fail "Hoist did not solve it"
    read -r lowest second < <(sed -nE 's/^modes: .* from (.*) to (.*),.*/\1 \2/p' out)
    awk -v x="$lowest" -v y="$second" 'BEGIN { h = atan2(0, -1) / 21
        exit !((x - 4 + 4 * cos(h)) ^ 2 + (y - 4 + 2 * cos(h) + 2 * cos(2 * h)) ^ 2 < 1e-17) }' ||
        fail "the eigenvalues are $lowest and $second"
}

exits 0 "${reference[@]}" write problems
folders=(problems/*)
(($# < 3)) || mapfile -t folders < <(printf 'problems/%s\n' "${@:3}")
for folder in "${folders[@]}"; do
    for way in default package take; do
        if [[ -e $folder/b.bin ]]; then
            solve "$way" "$folder"
        else
            find_modes "$way" "$folder"
        fi
    done
done
exits 0 "${reference[@]}" judge "${folders[@]}"
cat out
