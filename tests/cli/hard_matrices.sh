#!/usr/bin/env bash
# Public matrices at the edges of what an iterative solver can do.
source "$(dirname "$0")/systems.sh"
needs_data matrices
folder=$HOIST_TEST_DATA/matrices

# A tolerance below what rounding allows.
for ranks in 1 3; do
    exits 0 "$LAUNCH" "$ranks" "$HOIST" solve "$folder/nos7.mtx" --options rtol=1e-14
    [[ $(reported reason) == *rounding* ]] || fail "the reason is not the rounding floor"
    holds "$(reported iterations)" '<' 1000 || fail "the floor was noticed late"
    residual_at_floor "$folder/nos7.mtx" out
done

# Order 14, so one rank has no rows and the others one each.
exits 0 "$LAUNCH" 15 "$HOIST" solve "$folder/LFAT5.mtx"
residual_within 1e-8 "$folder/LFAT5.mtx" out

# Zeros on the diagonal.
for preconditioner in jacobi ilu; do
    exits 2 "$LAUNCH" 3 "$HOIST" solve "$folder/west0067.mtx" -o x.mtx \
        --options "preconditioner=$preconditioner"
    grep -E '^hoist: .*west0067.mtx: ' err | grep diagonal | grep -qE 'row 1\b' ||
        fail "the message does not name the diagonal of row 1"
    [[ ! -e x.mtx ]] || fail "a solution was written"
done
exits 0 "$LAUNCH" 3 "$HOIST" solve "$folder/west0067.mtx"
residual_within 1e-8 "$folder/west0067.mtx" out

# Numerically singular: solved in truth, or said not to be.
for ranks in 1 3; do
    capture "$LAUNCH" "$ranks" "$HOIST" solve "$folder/cryg2500.mtx" --options max_iterations=300
    if ((status == 0)); then
        residual_within 1e-8 "$folder/cryg2500.mtx" out
    else
        [[ $status == 1 && ! -s out ]] || fail "the exit status is $status, or there is output"
        says "not solved"
    fi
done
