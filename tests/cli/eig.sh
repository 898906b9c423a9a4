#!/usr/bin/env bash
# Usage: eig.sh ON_TERMINAL
# `hoist eig` on problems whose eigenvalues are known in closed form.
source "$(dirname "$0")/eigenpairs.sh"
export HOIST_OPTIONS="block=8 ${HOIST_OPTIONS:-}"
order=37

# chain KIND DIAGONAL NEIGHBOUR: prints a tridiagonal Toeplitz matrix. In a complex one the
# neighbours have phases, which leave the eigenvalues as they are.
chain() {
    awk -v kind="$1" -v d="$2" -v e="$3" -v n="$order" 'BEGIN {
        array = kind ~ /array/; complex = kind ~ /complex/; general = kind ~ /general/
        print "%%MatrixMarket matrix", kind
        print n, n, (array ? "" : general ? 3 * n - 2 : 2 * n - 1)
        for (j = 1; j <= n; j++) for (i = general ? 1 : j; i <= n; i++) {
            size = i == j ? d : (i - j) ^ 2 == 1 ? e : 0
            angle = complex ? i * i - j * j : 0
            if (!array && (i - j) ^ 2 > 1) continue
            printf "%s%.17g", (array ? "" : i " " j " "), size * cos(angle)
            if (complex) printf " %.17g", size * sin(angle)
            print ""
        }
    }'
}

# spectrum FIRST LAST FORMULA: prints eigenvalues, from a formula in c = 2 cos(k pi / (n + 1)).
spectrum() {
    awk -v first="$1" -v last="$2" -v n="$order" 'BEGIN {
        for (k = first; k <= last; k++) {
            c = 2 * cos(k * atan2(0, -1) / (n + 1))
            printf "%.17g ", '"$3"'
        }
    }'
}

# Every storage, on each path.
while read -r ranks method options kind; do
    chain "$kind" 0 -1 >a.mtx
    eig "$ranks" a.mtx --vectors z.mtx --options "eigensolver=$method $options" </dev/null
    values_are 2e-14 "$(spectrum 1 37 -c)"
    vectors_fit a.mtx
    reports method "$method"
done <<'END'
1 vendor team_size=1 coordinate real symmetric
2 vendor team_size=2 array complex general
1 two-stage team_size=1 array real symmetric
3 two-stage team_size=2 coordinate real general
4 two-stage team_size=1 array complex hermitian
3 two-stage team_size=1 coordinate complex hermitian
END
! grep -q $'\r' err || fail "a bar was drawn into a file"
prints '^-1\.[0-9]{16}$'

# Ranges.
eig 3 a.mtx --index 5:9 --vectors z.mtx
values_are 2e-14 "$(spectrum 5 9 -c)"
vectors_fit a.mtx
eig 2 --interval -1:-0.1 a.mtx --vectors z.mtx
values_are 2e-14 "$(spectrum 13 18 -c)"
vectors_fit a.mtx
reports eigenvalues '6 of 37, index 13:18'
eig 1 a.mtx --interval=1.9:inf
values_are 2e-14 "$(spectrum 35 37 -c)"
eig 3 a.mtx --interval -inf:-2 --vectors z.mtx
values_are 0
[[ $(tail -n +2 z.mtx) == '37 0' ]] || fail "Z is not empty"
market d.mtx 'coordinate integer general' '4 4 4' '1 1 4' '2 2 -1' '3 3 2' '4 4 2'
for method in vendor two-stage; do
    eig 1 d.mtx --interval -1:2 --options "eigensolver=$method"
    values_are 0 -1 2 2
done

# Linear elements on a string: stiffness and mass.
chain 'coordinate real symmetric' 2 -1 >k.mtx
chain 'array real general' 4 1 >m.mtx
eig 3 k.mtx m.mtx --index 30:37 --vectors z.mtx
values_are 2e-14 "$(spectrum 30 37 '(2 - c) / (4 + c)')"
vectors_fit k.mtx m.mtx

# One real matrix and one complex.
chain 'coordinate real symmetric' 3 0 >real.mtx
chain 'coordinate complex general' 4 1 >complex.mtx
eig 2 real.mtx complex.mtx --vectors z.mtx
values_are 2e-14 "$(spectrum 1 37 '3 / (4 + c)')"
vectors_fit real.mtx complex.mtx
eig 1 complex.mtx real.mtx --vectors z.mtx
values_are 2e-14 "$(spectrum 1 37 '(4 - c) / 3')"
vectors_fit complex.mtx real.mtx

# Orders 0 and 1, with ranks to spare.
market none.mtx 'array real general' '0 0'
market a.mtx 'array real general' '1 1' -3
market b.mtx 'array real general' '1 1' 4
for ranks in 1 3; do
    eig "$ranks" none.mtx none.mtx --vectors z.mtx
    values_are 0
    [[ $(tail -n +2 z.mtx) == '0 0' ]] || fail "Z is not empty"
    eig "$ranks" a.mtx b.mtx --index 1:1 --vectors z.mtx
    values_are 0 -0.75
    vectors_fit a.mtx b.mtx
done

# Hermitian but for rounding, beside a zero diagonal and on it; and whatever the banner says.
market a.mtx 'array complex general' '3 3' '0 1e-16' '1 0' '1e-17 0' '1.0000000000000002 0' '0 0' \
    '0 1' '-3e-17 0' '0 -1' '0 0'
eig 2 a.mtx
values_are 2e-15 -1.4142135623730951 0 1.4142135623730951
market a.mtx 'array complex skew-symmetric' '2 2' '0 1e300'
eig 1 a.mtx
values_are 1e285 -1e300 1e300

# On a terminal the bar rises to 100%, and the report starts on a clean line.
laplacian 10 >a.mtx
exits 0 "$WRAP" "$1" "$HOIST" eig a.mtx --index 1:1 --vectors z.mtx --options eigensolver=two-stage
bar_rose eig
