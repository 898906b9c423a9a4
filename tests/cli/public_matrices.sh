#!/usr/bin/env bash
# Public positive definite matrices are solved, on one rank and three, by default and with a coarsest
# level so small that the real ones go through multigrid.
source "$(dirname "$0")/systems.sh"
needs_data matrices

for name in nos1 nos4 nos7 1138_bus bcsstk03 mhd1280b; do
    matrix=$HOIST_TEST_DATA/matrices/$name.mtx
    for ranks in 1 3; do
        # The default would factor a narrow band, and multigrid takes no complex matrix.
        levels="coarse_size=20 preconditioner=amg"
        [[ $name != mhd1280b ]] || levels=coarse_size=20
        for options in "" "$levels"; do
            rm -f x.mtx
            exits 0 "$LAUNCH" "$ranks" "$HOIST" solve "$matrix" -o x.mtx --options "$options"
            if [[ $name == nos7 && $(reported reason) == *rounding* ]]; then
                residual_at_floor "$matrix" x.mtx
            else
                residual_within 1e-8 "$matrix" x.mtx
            fi
            [[ -z $options || $name == mhd1280b || $(reported method) == *amg,*levels ]] ||
                fail "multigrid was not used"
            echo "$name, $ranks ranks, $(reported method): $(reported iterations) iterations"
        done
    done
done
