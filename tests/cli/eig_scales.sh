#!/usr/bin/env bash
# `hoist eig` where a penalty or a tiny mass would swamp the wanted eigenvalues.
source "$(dirname "$0")/eigenpairs.sh"
export HOIST_OPTIONS="block=32 ${HOIST_OPTIONS:-}"

# membrane SIDE RIM INSIDE COUPLING RIM_COUPLING: prints a five-point matrix on a square grid.
membrane() {
    awk -v m="$1" -v rim="$2" -v inside="$3" -v coupling="$4" -v rim_coupling="$5" '
    function on_rim(i) { return i % m % (m - 1) == 0 || int(i / m) % (m - 1) == 0 }
    function join(i, j) { print i + 1, j + 1, (on_rim(i) || on_rim(j) ? rim_coupling : coupling) }
    BEGIN {
        print "%%MatrixMarket matrix coordinate real symmetric"
        print m * m, m * m, 3 * m * m - 2 * m
        for (i = 0; i < m * m; i++) {
            print i + 1, i + 1, (on_rim(i) ? rim : inside)
            if (i % m) join(i, i - 1)
            if (i >= m) join(i, i - m)
        }
    }'
}

# lowest SIDE: prints the first three eigenvalues of the grid inside the rim.
lowest() {
    awk -v m="$1" 'BEGIN {
        one = 2 - 2 * cos(atan2(0, -1) / (m - 1)); two = 2 - 2 * cos(2 * atan2(0, -1) / (m - 1))
        printf "%.17g %.17g %.17g", 2 * one, one + two, one + two
    }'
}

membrane 22 1e30 4 -1 -1 >a.mtx
eig 1 a.mtx --index 1:3
values_are 1e-14 "$(lowest 22)"
prints '^0\.0446766950'
says "inversions:        1,"

membrane 7 1e300 4 -1 -1 >a.mtx
eig 3 a.mtx --interval 0:1.5 --options team_size=2
values_are 1e-14 "$(lowest 7)"
reports eigenvalues '3 of 49, index 1:3'

# Both ends at once.
membrane 4 -1e20 4 -1 -1 >a.mtx
eig 2 a.mtx --vectors z.mtx
vectors_fit a.mtx
awk '{ printf "%.17g\n", NR <= 12 ? $1 / 1e20 : $1 }' out >scaled
mv scaled out
values_are 1e-13 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 2 4 4 6

# Identity rows with next to no mass.
membrane 7 1 4 -1 0 >a.mtx
for run in "1 2e-308" "2 1e-320"; do
    membrane 7 "${run#* }" 1 0 0 >b.mtx
    eig "${run% *}" a.mtx b.mtx --index 1:3
    values_are 1e-14 "$(lowest 7)"
done

# A well-scaled matrix takes one solve, also for the eigenvalue 0.
market a.mtx 'array real symmetric' '3 3' 1 -1 0 2 -1 1
eig 1 a.mtx --options log=1
values_are 2e-15 0 1 3
says "hoist: eigh"

# A spring that has rounded away the entries beside it.
market a.mtx 'array real symmetric' '3 3' 1e20 -1e20 0 1e20 -1 2
rm -f z.mtx
exits 1 "$LAUNCH" 2 "$HOIST" eig a.mtx --index 1:2 --vectors z.mtx
says "a.mtx: rounding in much larger entries"
[[ ! -s out && ! -e z.mtx ]] || fail "something was written"
