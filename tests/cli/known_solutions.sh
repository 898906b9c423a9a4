#!/usr/bin/env bash
# Usage: known_solutions.sh OWNERS
# Every square, nonsingular public matrix gives back a known x, by default and by --method direct.
source "$(dirname "$0")/systems.sh"
needs_data matrices
needs_direct_solver
owners=$1

# error X: the largest difference from known.mtx, whose entries are of size 1.
error() {
    paste <(tail -n +3 known.mtx) <(tail -n +3 "$1") | awk '
        /n/ || NF < 2 { wrong = 1 }
        { square = ($2 - $1) ^ 2 + $3 ^ 2; if (square > worst) worst = square }
        END { if (!wrong) printf "%.3e\n", sqrt(worst) }'
}

# recovers NAME CONDITION [METHOD]: the condition is Skeel's, the infinity norm of |A^-1| |A|, by LAPACK.
recovers() {
    local matrix=$HOIST_TEST_DATA/matrices/$1.mtx method tolerance
    awk '!/^%/ { print "%%MatrixMarket matrix array real general\n" $1, 1
                 for (i = 1; i <= $1; i++) printf "%.17g\n", cos(i / 40) + sin(i * i) / 2
                 exit }' "$matrix" >known.mtx
    awk -f "$cli/market.awk" -f "$cli/known_rhs.awk" "$matrix" known.mtx >b.mtx
    for method in ${3:-auto direct}; do
        exits 0 "$LAUNCH" "$owners" "$HOIST" solve "$matrix" b.mtx --method "$method" \
            --options team_size=1
        # An iteration may lose the condition times its tolerance, but must keep five digits.
        tolerance=0
        [[ $method == direct ]] || tolerance=$(awk "BEGIN { print ($2 < 1e3 ? 1e-8 * $2 : 1e-5) }")
        echo "$1, $(reported method): error $(error out)"
        holds "$(error out)" '<=' "$tolerance + 10 * 2 ^ -52 * $2" || fail "the error is $(error out)"
    done
}

recovers 1138_bus 5.1e5
recovers LFAT5 4.9e3
recovers bcsstk03 2.2e5
recovers jagmesh7 2.8e4
recovers mhd1280b 2.9e4
recovers nos1 5.4e6
recovers nos4 1.8e3
recovers nos7 1.3e8
recovers west0067 3.1e2
# Singular to working precision, until its rows are scaled.
recovers cryg2500 2.7e11 direct

# The two singular ones have rows of zeros.
for name in bcsstm03 zenios; do
    exits 1 "$LAUNCH" "$owners" "$HOIST" solve "$HOIST_TEST_DATA/matrices/$name.mtx" --method direct \
        --options team_size=1
    expect '^hoist: .*singular.*(row|column) [0-9]+'
done
