#!/usr/bin/env bash
# Usage: tutorials.sh NAME PROGRAM
# Runs one of SLEPc's tutorials, unmodified, under `hoist run`, and compares its eigenvalues with
# those of one of SLEPc's own solvers. The tutorials exit with 0 whatever they find.
source "$(dirname "$0")/../petsc/jobs.sh"

name=$1
program=${2:-}
[[ -n $program ]] || skip "the build found no source of $name, or no compiler for it"

# Each run is RANKS:METHOD, which is the method that -hoist_eigensolver forces.
runs=(1:vendor 1:two-stage 3:two-stage 4:two-stage)
reference=(-eps_type lapack)

# The numbers of a file in Matlab's form, one a line, without imaginary parts.
numbers() {
    sed -nE 's/^ *(-?([0-9]\.[0-9]+e[-+][0-9]+|nan|inf)).*/\1/p' "$scratch/$1"
}

# solve FILE RANKS OPTION... keeps the eigenvalues in FILE, and SLEPc's residuals in `errors`.
solve() {
    local file=$scratch/$1 ranks=$2
    shift 2
    rm -f "$file" "$scratch/errors"
    hoist_run "$ranks" "$program" "$@" -eps_converged_reason \
        -eps_view_values "ascii:$file:ascii_matlab" \
        -eps_error_relative "ascii:$scratch/errors:ascii_matlab"
    expect 'Linear eigensolve converged'
}

# expect_reference COUNT: the first COUNT eigenvalues of the reference, or with `all` each of them.
expect_reference() {
    local count=$1
    [[ $count != all ]] || count=$(numbers reference | wc -l)
    paste <(numbers reference | sed -n "1,${count}p") <(numbers values) <(numbers errors) |
        awk -v count="$count" '
            NF != 3 || /nan|inf/ { broken = 1 }
            { error = ($2 - $1) / $1; if (error < 0) error = -error }
            error > worst { worst = error }
            $3 + 0 > residual { residual = $3 + 0 }
            END {
                printf "%d values, relative error %.1e, residual %.1e\n", NR, worst, residual
                exit broken || count == 0 || NR != count || worst > 1e-11 || residual > 1e-11
            }' || fail "the eigenpairs differ from SLEPc's"
}

# check COUNT OPTION... solves with Hoist in each of the runs.
check() {
    local count=$1 run
    shift
    [[ $count == all ]] || set -- "$@" -eps_nev "$count"
    solve reference 1 "$@" "${reference[@]}"
    for run in "${runs[@]}"; do
        solve values "${run%:*}" "$@" -eps_type hoist -hoist_eigensolver "${run#*:}" \
            -hoist_block 16 -eps_view -log_view
        expect 'type: hoist'
        expect "method: ${run#*:}"
        expect_lines 0 '^Mat(LUFactor|CholFctr)'
        printf '%s, %s: ' "$*" "$run"
        expect_reference "$count"
    done
}

case $name in
ex1)
    check 8 -n 150
    ;;
ex1f90)
    check 5 -n 100 -eps_smallest_magnitude
    ;;
ex2)
    check 12 -n 12 -eps_target 2.9 -st_type sinvert
    ;;
ex3)
    # It accepts only one rank.
    runs=(1:vendor 1:two-stage)
    check 6 -n 12
    ;;
ex11)
    # On an oblong grid no wanted eigenvalue is multiple, so Krylov-Schur misses none.
    reference=(-eps_tol 1e-12)
    check 4 -n 13 -m 10
    ;;
ex13)
    check 6 -n 12 -eps_smallest_real
    reference=(-eps_tol 1e-12) runs=(3:two-stage)
    check 4 -n 13 -m 10 -nulldim 6 -st_type sinvert
    ;;
ex25)
    reference=(-eps_tol 1e-12)
    check all -n 14 -eps_interval 0.1,0.4
    ;;
*)
    fail "no tutorial is named $name"
    ;;
esac
