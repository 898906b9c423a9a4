# shellcheck shell=bash disable=SC2034,SC2154
# The group `direct` of scripts/benchmark, which sources this file and shares its variables.
# A program that fails leaves its cells empty, and the others still run.

python=${HOIST_PYTHON:-python3}
solvers=${SOLVERS:-hoist mumps cudss}
# Times and residuals, by "PROBLEM SOLVER WHAT".
declare -A measured

has_generator() { "$python" -c 'import scipy, skfem' 2>/dev/null; }
generator_advice="the groups direct and fe need SciPy and scikit-fem: name a Python that has them in HOIST_PYTHON"
chosen() { [[ " $solvers " == *" $1 "* ]]; }

matrix_kind() {
    case $1 in
    oseen) echo general ;;
    stokes | darcy | helmholtz) echo symmetric ;;
    *) echo definite ;;
    esac
}

# folder_of PROBLEM: its name ends in the unknowns, which the group gives in three variables.
folder_of() {
    local name=${1/modes/elastic_p2} unknowns=$usual_unknowns
    [[ " $other_problems " != *" $name "* ]] || unknowns=$other_unknowns
    unknowns=${UNKNOWNS:-$unknowns}
    echo "$out/problems/$name-$(calculate "int(max($unknowns / $shrink ^ 2, 2000))")"
}

# Writes the missing problems side by side. A folder gets its name once it is complete.
generate_problems() {
    local problem folder name job jobs=() status=0
    while IFS= read -r folder; do
        [[ ! -d $folder ]] || continue
        has_generator || {
            echo "benchmark: $generator_advice" >&2
            return 1
        }
        name=${folder##*/}
        "$python" -B "$root/bench/fe/fe_problems.py" "${name%-*}" "${name##*-}" "$folder.part" \
            >>"$log" && mv "$folder.part" "$folder" &
        jobs+=($!)
    done < <(for problem in "${problems[@]}"; do folder_of "$problem"; done | sort -u)
    for job in "${jobs[@]}"; do
        wait "$job" || status=1
    done
    return "$status"
}

fail() {
    echo "benchmark: $*" >&2
    failed=1
}

# run_fe PROBLEM SOLVER OPTION...: the program runs under Hoist unless the solver is mumps.
run_fe() {
    local key="$1 $2" prefix=("$hoist" run)
    [[ $2 != mumps ]] || prefix=()
    run "$cores" "${prefix[@]}" "$bench/bench_fe" -dir "$(folder_of "$1")" "${@:3}" || failed=1
    measured[$key first]=$(found '^(step 0|modes): ([0-9.]+) s.*' 2)
    measured[$key next]=$(found '^step 1: ([0-9.]+) s.*')
    measured[$key residual]=$(found '.*(residual|backward error) ([^ ]+)$' 2 | sort -g | tail -n 1)
    measured[$key values]=$(found '^modes: .* from (.*),.*')
    [[ -z ${measured[$key first]} ]] ||
        measured[$key whole]=$(calculate "${measured[$key first]} + $(found '^options: ([0-9.]+) s')")
}

run_cudss() {
    local key="$1 cudss"
    OMP_NUM_THREADS=$cores capture "$bench/bench_cudss" "$(folder_of "$1")" "$(matrix_kind "$1")" || {
        failed=1
        return
    }
    measured[$key phases]=$(found '^(ordering|symbolic|factor|solve): ([0-9.]+) s' 2 | paste -sd +)
    measured[$key start]=$(found '^(opening|loading|creating): ([0-9.]+) s' 2 | paste -sd +)
    measured[$key first]=$(calculate "${measured[$key phases]}")
    measured[$key whole]=$(calculate "${measured[$key phases]} + ${measured[$key start]}")
    measured[$key next]=$(found '^second factor: ([0-9.]+) s')
    measured[$key residual]=$(found '^residual (.*)')
}

# seconds SEPARATOR TIME...
seconds() {
    awk 'BEGIN { for (i = 2; i < ARGC; i++)
                     if (ARGV[i] != "") text = text (text == "" ? "" : ARGV[1]) sprintf("%.3f", ARGV[i])
                 print text (text == "" ? "" : " s") }' "$@"
}

# terms SUM: shows a+b as a + b s.
terms() {
    local parts
    IFS=+ read -ra parts <<<"$1"
    seconds ' + ' "${parts[@]}"
}

# check_residual PROBLEM SOLVER FLOOR: it is within ten times MUMPS's, or below the floor.
check_residual() {
    local own=${measured[$1 $2 residual]:-} mumps=${measured[$1 mumps residual]:-}
    [[ -n $own && -n $mumps ]] || return 0
    if [[ $own != [0-9]* ]] || (($(calculate "$own > max(10 * $mumps, $3)"))); then
        fail "$1 has the residual $own, and $mumps with MUMPS, so its time does not count"
    fi
}

problem_row() {
    local p=$1 factor
    case $(matrix_kind "$p") in
    general) factor=(lu) ;;
    symmetric) factor=(cholesky -store_diagonal) ;;
    definite) factor=(cholesky) ;;
    esac
    ! chosen hoist ||
        run_fe "$p" hoist -steps 2 -ksp_type preonly -pc_type lu -pc_factor_mat_solver_type hoist
    # Delayed pivots need more room than MUMPS sets aside by default.
    ! chosen mumps || run_fe "$p" mumps -steps 2 -ksp_type preonly -pc_type "${factor[@]}" \
        -pc_factor_mat_solver_type mumps -mat_mumps_icntl_14 100
    ! chosen cudss || run_cudss "$p"
    check_residual "$p" hoist 0
    cells "$p" \
        "$(seconds ', ' "${measured[$p hoist first]:-}" "${measured[$p hoist next]:-}")" \
        "${measured[$p hoist residual]:-}" \
        "$(seconds ', ' "${measured[$p mumps first]:-}" "${measured[$p mumps next]:-}")" \
        "${measured[$p mumps residual]:-}" \
        "$(terms "${measured[$p cudss phases]:-}")" "$(terms "${measured[$p cudss next]:-}")" \
        "${measured[$p cudss residual]:-}" "$(terms "${measured[$p cudss start]:-}")"
}

# mean_row CASE WHAT BASELINE_NAME SOLVER: over the problems that both Hoist and the baseline solved.
mean_row() {
    local p own=1 other=1 count=0
    for p in "${problems[@]}"; do
        [[ $p != modes && -n ${measured[$p hoist $2]:-} && -n ${measured[$p $4 $2]:-} ]] || continue
        own+=" * ${measured[$p hoist $2]}" other+=" * ${measured[$p $4 $2]}" count=$((count + 1))
    done
    ((count == 0)) || row "$1, geometric mean of $count" "$(calculate "($own) ^ (1 / $count)")" \
        "$3" "$(calculate "($other) ^ (1 / $count)")"
}

# The default solver iterates first, and must find its own way to the factor.
default_solver_rows() {
    run_fe "$1" default -steps 2 -ksp_type hoist -pc_type hoist
    check_residual "$1" default 1e-8
    row "$1 with \`-ksp_type hoist -pc_type hoist\`: residual ${measured[$1 default residual]}" \
        "${measured[$1 default whole]:-}" "Hoist's LU" "${measured[$1 hoist whole]:-}"
    row "its next step" "${measured[$1 default next]}" "Hoist's LU" "${measured[$1 hoist next]:-}"
}

modes_rows() {
    local own other baseline="Krylov-Schur with MUMPS"
    ! chosen hoist || run_fe modes hoist -modes 20 -eps_type hoist -eps_smallest_real
    ! chosen mumps || run_fe modes mumps -modes 20 -st_type sinvert -eps_target 0 \
        -st_pc_type cholesky -st_pc_factor_mat_solver_type mumps
    own=${measured[modes hoist values]:-} other=${measured[modes mumps values]:-}
    if [[ -n $own && -n $other ]] && (($(calculate \
        "max((${own% to*} / ${other% to*} - 1) ^ 2, (${own#*to } / ${other#*to } - 1) ^ 2) > 1e-12"))); then
        fail "the modes go from $own, and from $other with MUMPS, so their time does not count"
    fi
    row "20 lowest modes of elastic_p2: backward error ${measured[modes hoist residual]:-}" \
        "${measured[modes hoist first]:-}" "$baseline" "${measured[modes mumps first]:-}"
    row "the same, with \`EPSSetFromOptions\`" \
        "${measured[modes hoist whole]:-}" "$baseline" "${measured[modes mumps whole]:-}"
}

group_direct() {
    local p failed=0 time_limit=${TIME_LIMIT:-150} problems
    local usual_unknowns=300000 other_problems=oseen other_unknowns=1000000
    read -ra problems <<<"${PROBLEMS:-elastic_p2 rubber plate stokes darcy helmholtz oseen modes}"
    generate_problems
    if chosen cudss && [[ ! -x $bench/bench_cudss ]]; then
        echo "benchmark: bare cuDSS is left out, since this build lacks CUDA or HOIST_CUDSS_DIR" >&2
        solvers=${solvers//cudss/}
    fi
    heading Problem "Hoist: first, new values" Residual "MUMPS: first, new values" Residual \
        "cuDSS: ordering + symbolic + factor + solve" "Its factor for new values" Residual \
        "Before that: opening the GPU + loading + creating"
    for p in "${problems[@]}"; do
        [[ $p == modes ]] || problem_row "$p"
    done
    heading "From PETSc on $cores ranks" Hoist Baseline "Its time" Speed-up
    mean_row "first solve" first "bare cuDSS" cudss
    mean_row "the same, both with opening the GPU and cuDSS" whole "bare cuDSS" cudss
    mean_row "first solve" first MUMPS mumps
    mean_row "new values" next MUMPS mumps
    for p in "${problems[@]}"; do
        case $p in
        helmholtz | oseen) ! chosen hoist || default_solver_rows "$p" ;;
        modes) modes_rows ;;
        esac
    done
    return "$failed"
}
