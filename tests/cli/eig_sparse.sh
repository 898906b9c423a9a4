#!/usr/bin/env bash
# `hoist eig` on coordinate files that are too large, or too singular, for the dense way.
source "$(dirname "$0")/eigenpairs.sh"

# chain ORDER KIND END INSIDE COUPLING: prints a tridiagonal matrix.
chain() {
    awk -v n="$1" -v kind="$2" -v end="$3" -v inside="$4" -v coupling="$5" 'BEGIN {
        print "%%MatrixMarket matrix coordinate " kind
        print n, n, 2 * n - 1
        for (i = 1; i <= n; i++) {
            print i, i, (i == 1 || i == n ? end : inside)
            if (i > 1) print i, i - 1, coupling
        }
    }'
}

# waves PERIOD FACTOR K...: prints FACTOR (2 - 2 cos(pi K / PERIOD)) for each K.
waves() {
    awk -v period="$1" -v factor="$2" -v list="${*:3}" 'BEGIN {
        n = split(list, k)
        for (i = 1; i <= n; i++) printf "%.17g ", 4 * factor * sin(atan2(0, -1) * k[i] / period / 2) ^ 2
    }'
}

chain 1200 'real symmetric' 2 2 -1 >a.mtx
capture "$HOIST" eig a.mtx --index 1:1 --options eigensolver=sparse
if ((status != 0)); then
    says MUMPS
    skip "no sparse direct solver is installed"
fi
eig 1 a.mtx --index 1:3 --vectors z.mtx
reports method "sparse shift-and-invert"
values_are 1e-18 "$(waves 1201 1 1 2 3)"
reports factorizations 2
vectors_fit a.mtx

# A free chain, whose dense matrix would take 3 GB.
chain 20000 'real symmetric' 1 2 -1 >free.mtx
eig 3 free.mtx --interval 0:1.5e-7 --options "team_size=2 memory_limit=400M"
values_are 1e-19 "$(waves 20000 1 0 1 2)"
reports eigenvalues '3 of 20000, index 1:3'

# A real A beside a complex B, deep inside the spectrum.
chain 1200 'complex hermitian' '4 0' '4 0' '0 0' >b.mtx
eig 2 a.mtx b.mtx --index 600:601 --vectors z.mtx
values_are 1e-15 "$(waves 1201 0.25 600 601)"
vectors_fit a.mtx b.mtx

# A large share of the spectrum goes to the dense way, without a second reading.
exits 0 "$HOIST" eig <(cat a.mtx) --interval 0:0.05
[[ $(reported method) != sparse* ]] || fail "the dense way was not taken"
values_are 1e-14 "$(waves 1201 1 {1..85})"

# Massless ends, at an order that is otherwise solved densely.
chain 12 'real symmetric' 1 2 -1 >small.mtx
chain 12 'real symmetric' 0 1 0 >massless.mtx
eig 1 small.mtx massless.mtx --index 1:3
values_are 1e-14 "$(waves 10 1 0 1 2)"
exits 1 "$HOIST" eig small.mtx massless.mtx --index 10:11 --options eigensolver=sparse
says "goes past the finite eigenvalues"

chain 1200 'real symmetric' 1 1 0.6 >b.mtx
exits 1 "$HOIST" eig a.mtx b.mtx --index 1:1
says "b.mtx: B is not positive definite"
chain 1200 'real general' 2 2 -1 >a.mtx
exits 2 "$HOIST" eig a.mtx --index 1:1
says "a.mtx: eig needs a symmetric"
