#!/usr/bin/env bash
# `hoist solve` on systems made here: kinds of file, right-hand sides, output and the report.
source "$(dirname "$0")/systems.sh"

laplacian 30 >grid.mtx

# With no launcher, from a pipe, to standard output.
exits 0 "$HOIST" solve /dev/stdin --method iterative < <(cat grid.mtx)
[[ $(head -n 2 out) == $'%%MatrixMarket matrix array real general\n900 1' ]] || fail "the header"
residual_within 1e-8 grid.mtx out
for line in device method iterations reason 'relative residual' time; do
    [[ -n $(reported "$line") ]] || fail "the report lacks its $line"
done

# A real matrix, and complex columns of which the second is imaginary and the third zero.
awk 'BEGIN {
    print "%%MatrixMarket matrix array complex general\n900 3"
    for (i = 0; i < 2700; i++) print (i < 900 ? sin(i) : 0), (i < 1800 ? cos(3 * i) : 0)
}' >b.mtx
exits 0 "$LAUNCH" 3 "$HOIST" solve -o 'x 100%s.mtx' grid.mtx b.mtx --options "rtol=1e-11 log=0"
[[ ! -s out ]] || fail "there is standard output besides the file"
says "iterations:"
residual_within 1e-11 grid.mtx 'x 100%s.mtx' b.mtx

# A complex matrix and real, sparse columns, with a rank to spare.
market a.mtx 'array complex general' '2 2' '2 1' '0 -1' '1 0' '3 2'
market b.mtx 'coordinate integer general' '2 2 3' '2 1 5' '1 2 1' '1 2 2'
exits 0 "$LAUNCH" 3 "$HOIST" solve a.mtx b.mtx --method=iterative
residual_within 1e-8 a.mtx out b.mtx

# A pattern, and more right-hand sides than a block of 1,024.
market a.mtx 'coordinate pattern symmetric' '3 3 3' '1 1' '2 1' '3 3'
market b.mtx 'array real general' '3 1025'
seq 3075 >>b.mtx
exits 0 "$LAUNCH" 1 "$HOIST" solve a.mtx b.mtx --method=auto
says "iterations:"
residual_within 1e-8 a.mtx out b.mtx

# No rows at all.
market a.mtx 'coordinate real general' '0 0 0'
exits 0 "$LAUNCH" 2 "$HOIST" solve a.mtx
[[ $(tail -n +2 out) == '0 1' ]] || fail "the solution is not an empty column"

# An iteration that stops short leaves the old file alone.
echo old >x.mtx
exits 1 "$LAUNCH" 3 "$HOIST" solve grid.mtx -o x.mtx --options "max_iterations=2 preconditioner=none"
says "not solved"
[[ $(reported iterations) == 2 && $(<x.mtx) == old ]] || fail "the iterations, or the old file"

exits 1 "$LAUNCH" 1 "$HOIST" solve grid.mtx -o x.mtx --options "max_iterations=2 preconditioner=none norm=none"
says "not solved"

# So does a later column that has no solution.
market a.mtx 'array real symmetric' '2 2' 1 1 1
market b.mtx 'array real general' '2 3' 1 1 1 0 2 2
exits 1 "$LAUNCH" 1 "$HOIST" solve a.mtx b.mtx -o x.mtx --method iterative
says "right-hand side 2 is not solved"
[[ $(<x.mtx) == old ]] || fail "the old file was replaced"
