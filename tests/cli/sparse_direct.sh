#!/usr/bin/env bash
# `hoist solve` factors a sparse file as a sparse matrix.
source "$(dirname "$0")/systems.sh"
needs_direct_solver

# band BANNER ORDER BELOW DIAGONAL ABOVE: prints a tridiagonal matrix from the text of its entries.
band() {
    awk -v banner="$1" -v n="$2" -v below="$3" -v diagonal="$4" -v above="$5" 'BEGIN {
        print "%%MatrixMarket matrix coordinate", banner, "general\n" n, n, 3 * n - 2
        for (i = 1; i <= n; i++) {
            if (i > 1) print i, i - 1, below
            print i, i, diagonal
            if (i < n) print i, i + 1, above
        }
    }'
}

# As a dense matrix this one would take 320 GB.
band real 200000 -1 4 -2 >a.mtx
exits 0 "$LAUNCH" 1 "$HOIST" solve a.mtx --method lu
[[ $(reported method) == 'lu, sparse LU by '* ]] || fail "the method"
tail -n +3 out | awk '/n/ || ($1 - 1) ^ 2 > 1e-28 { exit 1 } END { exit NR != 200000 }' ||
    fail "the solution is not all ones"

# A zero diagonal, and complex columns for a real matrix.
band real 40 1 0 1 >a.mtx
noise complex 40 3 >b.mtx
exits 0 "$LAUNCH" 3 "$HOIST" solve a.mtx b.mtx --method direct --options team_size=2
[[ $(reported method) == 'direct, sparse LDL by '* ]] || fail "the method"
for line in 'right-hand sides' factor refinements 'backward error' 'relative residual' time; do
    [[ -n $(reported "$line") ]] || fail "the report lacks: $line"
done
residual_at_floor a.mtx out b.mtx
unsolved 2 "not positive definite (it has 20 negative eigenvalues)" a.mtx --method cholesky

band complex 40 '1 2' '1 1' '3 -1' >a.mtx
band complex 40 '3 -1' '1 1' '1 2' >transpose.mtx
band complex 40 '3 1' '1 -1' '1 -2' >adjoint.mtx
for op in transpose adjoint; do
    exits 0 "$LAUNCH" 2 "$HOIST" solve a.mtx b.mtx --method lu "--$op"
    residual_at_floor "$op.mtx" out b.mtx
done

# Cholesky takes what is Hermitian but for the last digits, and names what is not.
band complex 40 '1 1' '4 0' '1 -1.0000000000001' >a.mtx
exits 0 "$LAUNCH" 3 "$HOIST" solve a.mtx b.mtx --method cholesky
[[ $(reported method) == 'cholesky, sparse LDL by '* ]] || fail "the method"
measure a.mtx out b.mtx
holds "$relative" '<' 1e-13 || fail "the residual is $relative"
band real 40 -1 4 0 >a.mtx
exits 2 "$LAUNCH" 2 "$HOIST" solve a.mtx --method cholesky
says "row 2, column 1 does not match its mirror image (it is off by 1); the file lists only one"

# Singular by its pattern, and by its values.
band real 40 -1 4 -2 | sed -E '3,$s/^(17 [0-9]+) .*/\1 0/' >a.mtx
unsolved 2 "hoist: nothing was written: " a.mtx --method lu
[[ $(reported singular) == *'row 17'* ]] || fail "the empty row is not named"
band real 40 -1 2 -1 | sed -E 's/^(1 1|40 40) 2$/\1 1/' >a.mtx
unsolved 2 "hoist: nothing was written: " a.mtx b.mtx --method lu
[[ -n $(reported singular) ]] || fail "the cause is not named"
awk -f "$cli/market.awk" -f "$cli/known_rhs.awk" a.mtx <(noise real 40 1) >b.mtx
exits 0 "$LAUNCH" 1 "$HOIST" solve a.mtx b.mtx --method lu
[[ -n $(reported singular) ]] || fail "the report does not say that x is one solution of many"
residual_within 1e-13 a.mtx out b.mtx

# Singular but for the last digits, so that rounding hides b.
band real 40 -1 2.000000000000004 -1 | sed -E 's/^(1 1|40 40) 2/\1 1/' >a.mtx
noise real 40 1 | awk 'NR > 2 { $1 += 2 } 1' >b.mtx
unsolved 1 "nothing was written" a.mtx b.mtx --method lu
exits 0 "$LAUNCH" 1 "$HOIST" solve a.mtx b.mtx --method lu --options singular=invert

# Rows so large that their rounding swamps b do not make a right answer look wrong.
band real 40 -1 4 -2 | sed -E '3,$s/^(1[0-9] .*)/\1e20/' >a.mtx
market b.mtx 'coordinate real general' '40 1 1' '20 1 1'
exits 0 "$LAUNCH" 2 "$HOIST" solve a.mtx b.mtx --method lu
band real 40 -1 4 -2 >unscaled.mtx
residual_at_floor unscaled.mtx out b.mtx

# No rows, and no columns.
market a.mtx 'array real general' '0 0'
exits 0 "$LAUNCH" 1 "$HOIST" solve a.mtx --method direct
[[ $(tail -n +2 out) == '0 1' ]] || fail "the solution is not an empty column"
market a.mtx 'array real general' '1 1' 2
market b.mtx 'array real general' '1 0'
exits 0 "$LAUNCH" 2 "$HOIST" solve a.mtx b.mtx --method direct
[[ $(tail -n +2 out) == '1 0' ]] || fail "the solution has columns"
