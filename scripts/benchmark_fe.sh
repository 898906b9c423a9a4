# shellcheck shell=bash disable=SC2034,SC2154
# The groups `fe` and `meshes` of scripts/benchmark, which sources this file after
# benchmark_direct.sh, and shares its variables.

hoist_types=(-ksp_type hoist -pc_type hoist)

# hypre 3.1's seconds at a million unknowns, on an H200 with its data on the device: BoomerAMG with
# PMIS, extended+i, l1-Jacobi and the best of the thresholds 0.25, 0.5 and 0.7, or AMS.
declare -A hypre_seconds=([poisson_p1]=0.070 [poisson_p2]=0.081 [layers]=0.182 [rotated]=0.155
    [elastic_p1]=0.224 [elastic_p2]=0.297 [maxwell]=0.289)

# is_solved RESIDUAL: a benchmark's tolerance, with room for the digits that were printed.
is_solved() { [[ $1 == [0-9]* ]] && (($(calculate "$1 <= 1.05e-8"))); }

# The method that Hoist's last solve ended with, from its log.
last_preconditioner() { found '^hoist: solve .* preconditioner=([^ ]+) .*' | tail -n 1; }

fe_row() {
    local p=$1 stated='' own residual
    HOIST_OPTIONS="${HOIST_OPTIONS:-} log=1" run_fe "$p" default -steps 2 "${hoist_types[@]}"
    own=${measured[$p default next]} residual=${measured[$p default residual]}
    is_solved "$residual" || fail "$p has the residual ${residual:-of a failure}, so its time does not count"
    [[ $(folder_of "$p") != *-1000000 ]] || stated=${hypre_seconds[$p]:-}
    cells "$p, $(found '^hoist: solve n=([0-9]+) .*' | tail -n 1) unknowns" "$(shown "$own")" \
        "$(found '^step 1: [0-9.]+ s, ([0-9]+) iterations.*')" "$(last_preconditioner)" "$residual" \
        "$(shown "${measured[$p default first]}")" "$(shown "$stated")" "$(speed_up "$own" "$stated")"
}

columns_row() {
    local residual
    run_fe "$1" columns -columns 16 "${hoist_types[@]}"
    residual=${measured[$1 columns residual]}
    is_solved "$residual" || fail "a column of $1 has the residual ${residual:-of a failure}"
    row "\`KSPMatSolve\` with 16 columns, $1" "$(found '^together: ([0-9.]+) s.*')" \
        "16 calls of \`KSPSolve\`" "$(found '^one by one: ([0-9.]+) s.*')"
}

group_fe() {
    local p failed=0 time_limit=${TIME_LIMIT:-150} problems
    local usual_unknowns=1000000 other_problems="stokes darcy" other_unknowns=300000
    read -ra problems <<<"${PROBLEMS:-poisson_p1 poisson_p2 layers rotated elastic_p1 elastic_p2 maxwell stokes darcy}"
    generate_problems
    heading "From PETSc on $cores ranks" "Hoist, second step" Iterations Preconditioner Residual \
        "First step" "hypre on an H200, not rerun" Speed-up
    for p in "${problems[@]}"; do
        fe_row "$p"
    done
    heading "Without the set-up" Hoist Baseline "Its time" Speed-up
    for p in "${problems[@]}"; do
        [[ $p != "${problems[0]}" && $p != elastic_p2 ]] || columns_row "$p"
    done
    return "$failed"
}

# iterations PROGRAM [ARGUMENT...]: sets $count, which is empty if it has not solved its system.
iterations() {
    local residual
    run 1 "$@" -ksp_rtol 1e-8 -ksp_atol 0 -ksp_converged_reason 2>/dev/null || true
    count=$(found '^ *Linear solve converged .* iterations ([0-9]+)$' | tail -n 1)
    residual=$(found '^step 0: .* residual (.*)')
    [[ -z $residual ]] || (($(calculate "\"$residual\" ~ /^[0-9]/ && \"$residual\" + 0 < 2e-8"))) || count=
}

# A solver that needs more is shown as failing.
iteration_limit=300

# peer_iterations KIND PROGRAM [ARGUMENT...]: they stop on the true residual.
peer_iterations() {
    local method=(-ksp_type gmres -ksp_pc_side right -ksp_gmres_restart 100)
    [[ $1 != definite && $1 != maxwell ]] || method=(-ksp_type cg -ksp_norm_type unpreconditioned)
    iterations "$2" -ksp_max_it "$iteration_limit" "${method[@]}" "${@:3}"
}

boomeramg_iterations() {
    local threshold best=
    for threshold in 0.25 0.5 0.7; do
        peer_iterations "$@" -ksp_max_it "${best:-$iteration_limit}" -pc_type hypre \
            -pc_hypre_boomeramg_coarsen_type HMIS -pc_hypre_boomeramg_interp_type ext+i \
            -pc_hypre_boomeramg_P_max 4 -pc_hypre_boomeramg_strong_threshold "$threshold"
        best=${count:-$best}
    done
    count=$best
}

# split_iterations KIND PROGRAM [ARGUMENT...]: an upper block factorization, with one application of
# BoomerAMG or Jacobi for each block. The kind `fields` names its own, and gives a mass matrix.
split_iterations() {
    local first=0 second=1 solvers=(hypre jacobi)
    local schur=(-pc_fieldsplit_detect_saddle_point -pc_fieldsplit_schur_precondition selfp)
    [[ $1 != mixed ]] || solvers=(jacobi hypre)
    if [[ $1 == fields ]]; then
        first=velocity second=pressure
        schur=(-pc_fieldsplit_schur_precondition a11 -pc_fieldsplit_off_diag_use_amat)
    fi
    peer_iterations "$@" -pc_type fieldsplit -pc_fieldsplit_type schur "${schur[@]}" \
        -pc_fieldsplit_schur_fact_type upper \
        "-fieldsplit_${first}_ksp_type" preonly "-fieldsplit_${first}_pc_type" "${solvers[0]}" \
        "-fieldsplit_${second}_ksp_type" preonly "-fieldsplit_${second}_pc_type" "${solvers[1]}"
}

# mesh_row NAME KIND PROGRAM [ARGUMENT...]
mesh_row() {
    local count own alone method unknowns hypre gamg=''
    local under_hoist=("$hoist" run "${@:3}" "${hoist_types[@]}" -hoist_fallback iterative
        -ksp_max_it "$iteration_limit")
    HOIST_OPTIONS="${HOIST_OPTIONS:-} log=1" iterations "${under_hoist[@]}"
    own=$count method=$(last_preconditioner) unknowns=$(found '^hoist: solve n=([0-9]+) .*' | tail -n 1)
    [[ -n $own ]] || fail "Hoist's iteration has not solved $1"
    iterations "${under_hoist[@]}" -ksp_norm_type unpreconditioned
    alone=$count
    case $2 in
    definite | general)
        boomeramg_iterations "${@:2}"
        hypre=${count:-fails}
        peer_iterations "${@:2}" -pc_type gamg
        gamg=${count:-fails}
        ;;
    maxwell)
        peer_iterations "${@:2}" -pc_type hypre -pc_hypre_type ams
        hypre="${count:-fails}, AMS"
        ;;
    *)
        split_iterations "${@:2}"
        hypre="${count:-fails}, in a field split"
        ;;
    esac
    cells "$1" "$unknowns" "$method" "${own:-fails}" "${alone:-fails}" "$hypre" "$gamg"
}

dolfinx_row() {
    local kind=definite
    case $1 in
    *_rows* | upwind | supg) kind=general ;;
    mixed_poisson) kind=mixed ;;
    stokes | maxwell) kind=$1 ;;
    esac
    mesh_row "$1" "$kind" "$bench/bench_fe" -dir "$2/$1"
}

# PETSc's tutorials, on quadrilaterals and hexahedra since a PETSc need not have a mesh generator.
tutorial_row() {
    local program=("$bench/bench_snes_$1" -snes_type ksponly) box=(-dm_plex_simplex 0 -dm_plex_box_faces)
    case $1 in
    ex12) mesh_row "snes ex12: Q2, with a jump in the coefficient" definite "${program[@]}" "${box[@]}" 64,64 \
        -run_type full -quiet -bc_type dirichlet -variable_coefficient ball -petscspace_degree 2 ;;
    ex17) mesh_row "snes ex17: Q1 elasticity" definite "${program[@]}" "${box[@]}" 13,13,13 -dm_plex_dim 3 \
        -sol_type elas_trig -displacement_petscspace_degree 1 ;;
    ex56) mesh_row "snes ex56: Q2 elasticity, with a soft inclusion" definite "${program[@]}" -cells 6,6,6 \
        -max_conv_its 1 -petscspace_degree 2 -lx 1 -alpha 0.01 -use_mat_nearnullspace ;;
    ex62) mesh_row "snes ex62: Q2-Q1 Stokes" fields "${program[@]}" "${box[@]}" 48,48 -sol trig \
        -vel_petscspace_degree 2 -pres_petscspace_degree 1 -pc_use_amat ;;
    esac
}

group_meshes() {
    local p failed=0 time_limit=${TIME_LIMIT:-150} names=() tutorials=() problems
    local folder=$out/dolfinx-${UNKNOWNS:-20000}
    local generator=("${HOIST_DOLFINX_PYTHON:-python3}" -B "$root/bench/fe/dolfinx_problems.py")
    read -ra problems <<<"${PROBLEMS:-poisson_p1 poisson_p2 layer layer_vector layer_hexahedra rotated sipg \
$(echo elastic_p{1,2}{,_rows}{,_bare}) stokes mixed_poisson maxwell upwind supg ex12 ex17 ex56 ex62}"
    for p in "${problems[@]}"; do
        if [[ $p == ex[0-9]* ]]; then tutorials+=("$p"); else names+=("$p"); fi
    done
    ((${#names[@]} == 0)) || time_limit=3600 capture "${generator[@]}" "${UNKNOWNS:-20000}" "$folder" "${names[@]}"
    ((${#tutorials[@]} == 0)) || capture cmake --build "$build" --target "${tutorials[@]/#/bench_snes_}"
    heading Problem Unknowns "Hoist's method" "Its iterations" "To the residual alone" hypre GAMG
    for p in "${names[@]}"; do
        dolfinx_row "$p" "$folder"
    done
    for p in "${tutorials[@]}"; do
        tutorial_row "$p"
    done
    return "$failed"
}
