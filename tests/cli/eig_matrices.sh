#!/usr/bin/env bash
# Public matrices give their known eigenvalues, on the vendor's path and on the two-stage one.
# shellcheck disable=SC2016 # The quoted programs are for awk.
source "$(dirname "$0")/eigenpairs.sh"
needs_data matrices
needs_data electronic
stiffness=$HOIST_TEST_DATA/matrices/bcsstk03.mtx mass=$HOIST_TEST_DATA/matrices/bcsstm03.mtx
hamiltonian=$HOIST_TEST_DATA/electronic/elsi_H_real.mtx
overlap=$HOIST_TEST_DATA/electronic/elsi_S_real.mtx
plasma=$HOIST_TEST_DATA/matrices/mhd1280b.mtx

# rework PROGRAM: replaces standard output by what awk makes of it.
rework() {
    awk -v OFMT=%.17g "$1" out >reworked
    mv reworked out
}

# The mass matrix is singular, so the lowest modes come from the pencil turned round.
check_structure() {
    eig "$1" "$mass" "$stiffness" --index 110:112 --vectors z.mtx
    vectors_fit "$mass" "$stiffness"
    rework '{ print 1 / $1 }'
    values_are 1e-5 9089.31103 3733.76281 3733.75696
    exits 1 "$LAUNCH" "$1" "$HOIST" eig "$stiffness" "$mass"
    says "bcsstm03.mtx: B is not positive definite"
}

# The band energy of 224 electrons, as ELSI's tests give it, and the gap above their states.
check_molecule() {
    eig "$1" "$hamiltonian" "$overlap" --index 1:112
    rework '{ sum += 2 * $1 } END { print sum }'
    values_are 1e-9 -2622.88214509316
    eig "$1" "$hamiltonian" "$overlap" --index 112:113 --vectors z.mtx
    vectors_fit "$hamiltonian" "$overlap"
    rework 'NR == 2 { print $1 - below } { below = $1 }'
    values_are 1e-7 0.0376171
}

options="block=32 ${HOIST_OPTIONS:-}"
for run in "1 vendor" "3 two-stage"; do
    read -r ranks method <<<"$run"
    export HOIST_OPTIONS="$options eigensolver=$method"
    check_structure "$ranks"
    check_molecule "$ranks"
    reports method "$method"
done

# Complex. The eigenvalues add up to the trace, and their squares to those of the entries.
sums=$(awk -v OFMT=%.17g '!/^%/ && lines++ {
    trace += $1 == $2 ? $3 : 0; squares += ($1 == $2 ? 1 : 2) * ($3 ^ 2 + $4 ^ 2)
} END { print trace, squares }' "$plasma")
eig 1 "$plasma" --options eigensolver=vendor
sort -cg out || fail "the eigenvalues do not ascend"
highest=$(tail -n 4 out | tr '\n' ' ')
rework '{ trace += $1; squares += $1 ^ 2 } END { print trace; print squares }'
values_are 1e-9 "$sums"
eig 2 "$plasma" --index 1277:1280 --vectors z.mtx --options eigensolver=two-stage
values_are 1e-12 "$highest"
vectors_fit "$plasma"
