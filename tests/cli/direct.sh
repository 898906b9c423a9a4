#!/usr/bin/env bash
# Usage: direct.sh ON_TERMINAL
# `hoist solve` by dense LU, Cholesky and QR, on systems made here.
source "$(dirname "$0")/systems.sh"
export HOIST_OPTIONS="block=8 ${HOIST_OPTIONS:-}"

# is VALUE...: the real solution on standard output has these entries.
is() {
    tail -n +3 out | awk -v wanted="$*" 'BEGIN { n = split(wanted, x) }
        $1 !~ /n/ && ($1 - x[NR]) ^ 2 < 1e-26 { right++ }
        END { exit right != n || NR != n }' || fail "the solution is not $*"
}

# An array is factored by default. A real one takes complex columns.
noise real 37 37 >a.mtx
noise complex 37 3 >b.mtx
exits 0 "$LAUNCH" 3 "$HOIST" solve a.mtx b.mtx --options team_size=2
[[ $(reported method) == 'lu, factors on the devices' ]] || fail "the method"
[[ $(reported 'right-hand sides') == 3,* && -n $(reported time) ]] || fail "the report"
! grep -q $'\r' err || fail "a bar was drawn into a file"
residual_at_floor a.mtx out b.mtx

# Complex and tall, with a right-hand side in the range.
noise complex 41 19 >a.mtx
exits 0 "$LAUNCH" 3 "$HOIST" solve a.mtx
residual_within 1e-14 a.mtx out

# Its adjoint is wide.
noise complex 19 2 >b.mtx
exits 0 "$LAUNCH" 2 "$HOIST" solve a.mtx b.mtx --adjoint
awk 'NR == 1; NR == 2 { m = $1; n = $2; print n, m }
     NR > 2 { entries[(NR - 3) % m * n + int((NR - 3) / m)] = $1 " " (0 - $2) }
     END { for (k = 0; k < m * n; k++) print entries[k] }' a.mtx >adjoint.mtx
residual_within 1e-14 adjoint.mtx out b.mtx

# The mean of some numbers, and the shortest vector with a given sum, with ranks to spare.
market a.mtx 'array real general' '2 1' 1 1
market b.mtx 'array real general' '2 1' 1 7
exits 0 "$LAUNCH" 3 "$HOIST" solve a.mtx b.mtx
is 4
[[ $(reported method) == 'qr (least squares)'* && $(reported 'relative residual') == 6.000e-01 ]] ||
    fail "the method or the residual"
market a.mtx 'coordinate real general' '1 2 2' '1 1 1' '1 2 3'
exits 0 "$LAUNCH" 3 "$HOIST" solve a.mtx
is 0.4 1.2
[[ $(reported method) == 'qr (minimum norm)'* ]] || fail "the method"

# Hermitian though the banner does not say so; values whose squares overflow; no rows.
market a.mtx 'array complex general' '2 2' '2 0' '0 -1' '0 1' '3 0'
exits 0 "$LAUNCH" 3 "$HOIST" solve a.mtx --method cholesky
residual_at_floor a.mtx out
market a.mtx 'array real general' '3 2' 1e200 0 1e200 0 2e200 1e200
exits 0 "$LAUNCH" 1 "$HOIST" solve a.mtx
is 1 1
market a.mtx 'array real general' '0 0'
exits 0 "$LAUNCH" 2 "$HOIST" solve a.mtx
[[ $(tail -n +2 out) == '0 1' ]] || fail "the solution is not an empty column"

market a.mtx 'coordinate real symmetric' '3 3 2' '1 1 1' '3 3 1'
unsolved 3 "hoist: the matrix is singular (pivot 2 is zero)" a.mtx --method lu
unsolved 1 "hoist: the matrix does not have full rank (pivot 2 is zero)" a.mtx --method qr
market a.mtx 'array real symmetric' '2 2' 1 2 1
unsolved 3 "not positive definite (its leading minor of order 2" a.mtx --method cholesky

# Singular but for rounding: the second column has no solution, and one that overflows.
market a.mtx 'array real general' '3 3' .1 .4 .7 .2 .5 .8 .3 .6 .900000000000001
market b.mtx 'array real general' '3 2' .1 .4 .7 1 0 0
unsolved 3 "hoist: the solution for right-hand side 2 is not accurate" a.mtx b.mtx
market a.mtx 'array real general' '3 2' .1 .2 .3 .3 .6 .900000000000001
unsolved 1 "is not accurate" a.mtx b.mtx
market a.mtx 'array real general' '1 1' 1e-200
market b.mtx 'array real general' '1 1' 1e200
unsolved 1 "is not accurate" a.mtx b.mtx

# On a terminal the bar rises to 100%, and the report starts on a clean line.
laplacian 10 | as_array >a.mtx
for method in lu cholesky qr; do
    exits 0 "$WRAP" "$1" "$HOIST" solve a.mtx --method "$method" -o x.mtx
    bar_rose "$method"
done
