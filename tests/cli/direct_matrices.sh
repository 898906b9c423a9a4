#!/usr/bin/env bash
# Public matrices give their known answers by dense LU, Cholesky and QR: on one rank and three, and
# with less device memory than they take.
source "$(dirname "$0")/systems.sh"
needs_data matrices
folder=$HOIST_TEST_DATA/matrices

# near VALUE EXPECTED RELATIVE_TOLERANCE
near() {
    holds "$1" '<=' "$2 * (1 + $3)" && holds "$1" '>=' "$2 * (1 - $3)" && return
    fail "$1 is not $2"
}

# The 2-norm of a real array, less a constant.
norm() {
    awk -v less="${2:-0}" '!/^%/ && lines++ { sum += ($1 - less) ^ 2 }
                           END { printf "%.12e\n", sqrt(sum) }' "$1"
}

check_west0067() {
    residual_at_floor "$1" out
    holds "$(norm out 1)" '<' 1e-12 || fail "the solution is not all ones"
}

check_illc1033() {
    near "$(norm out)" 1.0302315199e+04 1e-9
    measure "$1" out "$2"
    local expected
    expected=$(awk "BEGIN { printf \"%.12e\", 7.5215786870e-01 / $(norm "$2") }")
    near "$relative" "$expected" 1e-9
    near "$(reported 'relative residual')" "$expected" 1e-3
    holds "$(reported optimality)" '<' 1e-14 || fail "the residual is not orthogonal to the range"
}

# The vector of ones, of norm 7.14, solves it too. The least norm is that from LAPACK's dgelsd.
check_lp_afiro() {
    residual_within 1e-14 "$1" out
    near "$(norm out)" 6.788914469703 1e-11
}

check_bcsstk03() {
    residual_at_floor "$1" out
}

check_mhd1280b() {
    residual_at_floor "$1" out
}

# known NAME METHOD BLOCK LIMIT [B]: LIMIT is too small for a third of the factors and their
# workspace. cuSOLVER's QR needs more workspace than these matrices take, so that streams on the host.
known() {
    local files=("$folder/$1.mtx" "${@:5}") run ranks limit place options
    as_array <"${files[0]}" >array.mtx
    for run in "1 0 on the devices" "3 0 on the devices" "1 $4 streamed" "3 $4 streamed"; do
        read -r ranks limit place <<<"$run"
        options="block=$3 memory_limit=$limit"
        [[ "$2 $place" != "qr streamed" ]] || options+=" backend=host"
        exits 0 "$LAUNCH" "$ranks" "$HOIST" solve array.mtx "${@:5}" --method "$2" --options "$options"
        [[ $(reported method) == "$2"*"factors $place"* ]] || fail "the method, or its place"
        "check_$1" "${files[@]}"
    done
}

known west0067 lu 2 20K
known illc1033 qr 8 800K "$folder/illc1033_rhs1.mtx"
known lp_afiro qr 2 15K
known bcsstk03 cholesky 4 32K
known mhd1280b cholesky 32 8M

# Numerically singular. The vector of ones happens to be recovered, but no other solution is.
awk 'BEGIN {
    print "%%MatrixMarket matrix array real general\n2500 2"
    for (i = 0; i < 5000; i++) print (i < 2500 ? 0 : sin(i))
}' >b.mtx
as_array <"$folder/cryg2500.mtx" >array.mtx
exits 1 "$LAUNCH" 3 "$HOIST" solve array.mtx b.mtx --method lu --options block=128
says "the solution for right-hand side 2 is not accurate"
[[ ! -s out ]] || fail "a solution was written"
exits 0 "$LAUNCH" 1 "$HOIST" solve array.mtx --method lu --options block=128
residual_within 1e-13 "$folder/cryg2500.mtx" out
holds "$(norm out 1)" '<' 1e-2 || fail "a solution far from all ones was claimed"
