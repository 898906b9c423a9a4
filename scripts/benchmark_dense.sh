# shellcheck shell=bash disable=SC2154
# The groups `eigen`, `svd`, `factor` and `sweep` of scripts/benchmark, which sources this file
# and shares its variables.

# Prints the folder of the cuSOLVER that is named, or else of NVIDIA's newest wheel for nvcc's
# release, which goes into the build directory. Without either it prints nothing.
newest_cusolver() (
    folder=${HOIST_CUSOLVER_DIR:-}
    # shellcheck source=setup.sh
    HOIST_BUILD_DIR=$build source "$root/scripts/setup.sh"
    if [[ -z $folder ]] && have nvcc && [[ -n $(gpu_architectures) ]]; then
        folder=$(install_cusolver) || echo "benchmark: the baseline is the toolkit's cuSOLVER" >&2
    fi
    [[ -n $folder ]] || exit 0
    for library in "$folder"/{lib,lib64}/libcusolver.so.*; do
        [[ ! -e $library ]] || exec dirname "$library"
    done
    echo "benchmark: $folder has no lib/libcusolver.so.*" >&2
    exit 2
)

# orders ORDER...: prints them, shrunk, as a list with commas.
orders() {
    local n
    for n; do echo $((n > shrink ? n / shrink : 1)); done | uniq | paste -sd ,
}

# sweep RANKS ARGUMENT...: runs bench_sweep. An inaccurate point fails the group at its end, and has
# no time.
sweep() { run "$1" "$bench/bench_sweep" "${@:2}" || inaccurate=1; }

# point ROUTINE TYPE ORDER: leaves the last sweep's times in $own and $vendor, the baseline's name
# in $name, and the shrunk order in $n.
point() {
    n=$(orders "$3")
    read -r _ _ _ own vendor name _ < <(grep "^$1 $2 $n " <<<"$output" | grep -v INACCURATE) || inaccurate=1
    [[ $vendor != - ]] || vendor='' name=''
}

# dense_row CASE FLOPS_OVER_N^3 ROUTINE TYPE ORDER [BASELINE_NAME BASELINE_SECONDS]: as point, and
# leaves the floor in $floor.
dense_row() {
    local rate=$double
    [[ $4 == *double ]] || rate=$single
    point "$3" "$4" "$5"
    floor=$(calculate "$2 * $n ^ 3 / $rate")
    row "$1, order $n" "$own" "${6-$name}" "${7-$vendor}" "$floor"
}

group_eigen() {
    local all=(1024 2048 4096 8192 16384 32768) some=(1024 4096 16384) order plan
    plan=(eigen double "$(orders "${all[@]}")" "eigenvalues,eigen_tenth" double "$(orders 32768)"
        eigen complex-double "$(orders "${some[@]}")" generalized double "$(orders "${some[@]}")")
    ((!longest)) || plan+=(vendor=0 eigen double "$(orders 50000)")
    sweep 1 repeats=3 "${plan[@]}"
    : >"$out/eigen.txt"
    for order in "${all[@]}"; do
        dense_row "all eigenpairs" 6.7 eigen double "$order"
        echo "$n $own $floor $vendor" >>"$out/eigen.txt"
    done
    dense_row "the lowest tenth, against all" 1.87 eigen_tenth double 32768 "$name" "$vendor"
    dense_row "values only" 1.33 eigenvalues double 32768
    if ((longest)); then
        dense_row "all eigenpairs" 6.7 eigen double 50000
        echo "$n $own $floor" >>"$out/eigen.txt"
    fi
    for order in "${some[@]}"; do dense_row complex 26.7 eigen complex-double "$order"; done
    for order in "${some[@]}"; do dense_row generalized 9 generalized double "$order"; done
    slepc_rows
    ((!inaccurate))
}

slepc_rows() {
    local n=$((16384 / shrink)) time='^[0-9]+ pairs: ([0-9.]+) s.*' plain inversions
    local program=("$cores" "$hoist" run "$bench/bench_slepc" -n "$n" -eps_type hoist)
    run "${program[@]}"
    row "from SLEPc on $cores ranks, with opening the GPU, order $n" "$(found "$time")" "" "" \
        "$(calculate "6.7 * $n ^ 3 / $double + 16 * $n ^ 2 / $link")"
    program+=(-eps_nev $(((n + 9) / 10)) -eps_smallest_real)
    run "${program[@]}"
    plain=$(found "$time")
    run "${program[@]}" -penalty 1e30 -eps_view
    inversions=$(found '.*inversions of A - sigma B: ([0-9]+)')
    row "its lowest tenth with penalty rows; inversions: ${inversions:-0}" "$(found "$time")" \
        "without them" "$plain" "$(calculate "1.87 * $n ^ 3 / $double + 8.8 * $n ^ 2 / $link")"
}

group_svd() {
    sweep 1 repeats=1 svd double "$(orders 8192 16384)" svd_graded,singular_values double "$(orders 8192)"
    dense_row "SVD with vectors" 12.3 svd double 8192
    dense_row "SVD with vectors" 12.3 svd double 16384
    dense_row "the same with condition 10¹⁶" 12.3 svd_graded double 8192
    dense_row "singular values alone" 2.33 singular_values double 8192
    ((!inaccurate))
}

# asymmetry_row CASE ROUTINE CHOLESKY_SECONDS
asymmetry_row() {
    point "$2" double 32768
    row "$1" "$own" "Hoist's Cholesky" "$3" "$(calculate "8 * $n ^ 2 / $memory")"
}

group_factor() {
    local all=(2048 4096 8192 16384 32768) order plan cholesky limit=$((4096 / shrink))M
    plan=("lu,cholesky,qr" double "$(orders "${all[@]}")" "lu,qr" complex-double "$(orders 16384)"
        "asymmetry,asymmetry_definite" double "$(orders 32768)")
    ((!longest)) || plan+=(lu single "$(orders 71710)")
    sweep 1 "${plan[@]}"
    for order in "${all[@]}"; do dense_row LU 2/3 lu double "$order"; done
    dense_row "complex LU" 8/3 lu complex-double 16384
    for order in "${all[@]}"; do dense_row QR 4/3 qr double "$order"; done
    dense_row "complex QR" 16/3 qr complex-double 16384
    for order in "${all[@]}"; do dense_row Cholesky 1/3 cholesky double "$order"; done
    cholesky=$own
    asymmetry_row "\`hoist_dense_asymmetry\` of that matrix" asymmetry "$cholesky"
    asymmetry_row "the same with \`definite\`" asymmetry_definite "$cholesky"
    if ((longest)); then
        dense_row "single-precision LU" 2/3 lu single 71710
        sweep "$cores" host=1 "options=team_size=$cores memory_limit=$limit" lu single "$n"
        dense_row "the same from host memory, \`memory_limit=$limit\`" 2/3 lu single 71710 \
            "${name:+$name, on the device}" "$vendor"
    fi
    ((!inaccurate))
}

# sweep_table FILE: keeps the last sweep's points there for bench/sweep.gp, and prints the range of
# each routine's speed-up over the vendor's, with the order at which it is least.
sweep_table() {
    local types=(single double complex-single complex-double)
    grep -E '^[a-z0-9_]+ [a-z-]+ [0-9]+ [0-9.e+-]+ ' <<<"$output" >"$out/$1"
    heading "Speed-up: least (at order) to most" "${types[@]}"
    awk -v names="${types[*]}" '
        !($1 in seen) { seen[$1]; routines[++count] = $1 }
        $5 != "-" {
            x = $5 / $4; key = $1 " " $2
            if (!(key in least) || x < least[key]) { least[key] = x; order[key] = $3 }
            if (x > most[key]) most[key] = x
        }
        END {
            split(names, types)
            for (r = 1; r <= count; r++) {
                printf "| `%s` |", routines[r]
                for (t = 1; t <= 4; t++) {
                    key = routines[r] " " types[t]
                    if (key in least) printf " %.2f× (%d) to %.2f×", least[key], order[key], most[key]
                    printf " |"
                }
                print ""
            }
        }' "$out/$1"
}

group_sweep() {
    local factors=lu,cholesky,qr
    local others=lu_solve,cholesky_solve,qr_apply,least_squares,product,rank_update,triangular_solve
    sweep 1 repeats=3 "$factors" all "$(orders 256 512 1024 2048 4096 8192)" \
        "$others,eigen,eigenvalues,generalized" all "$(orders 256 512 1024 2048 4096)"
    sweep_table dense_sweep.txt
    ((!inaccurate))
}
