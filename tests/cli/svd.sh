#!/usr/bin/env bash
# `hoist svd` on difference matrices, whose singular values are known, and what it refuses.
source "$(dirname "$0")/systems.sh"
export HOIST_OPTIONS="block=8 ${HOIST_OPTIONS:-}"
order=19

# difference FIELD WIDE: it has one more row than its order or, with 1, column.
difference() {
    awk -v field="$1" -v wide="$2" -v n="$order" 'BEGIN {
        print "%%MatrixMarket matrix coordinate", field, "general\n" n + !wide, n + wide, 2 * n
        for (k = 1; k <= n; k++) for (next_one = 0; next_one < 2; next_one++) {
            i = k + next_one * !wide; j = k + next_one * wide
            if (field == "real") print i, j, 1 - 2 * next_one
            else printf "%d %d %.17g %.17g\n", i, j, cos(i * i + j), sin(i * i + j)
        }
    }'
}

# largest COUNT: standard output has so many of the values.
largest() {
    awk -v count="$1" -v n="$order" '
        !/^[0-9][-.e0-9]*$/ || ($1 - 2 * cos(NR * atan2(0, -1) / (2 * n + 2))) ^ 2 > 1e-28 { wrong = 1 }
        END { exit wrong || NR != count }' out || fail "these are not the $1 largest values"
    says "singular values:   $1 of $order"
}

while read -r ranks field wide count; do
    difference "$field" "$wide" >a.mtx
    exits 0 "$LAUNCH" "$ranks" "$HOIST" svd a.mtx ${count:+--count "$count"} --left u.mtx --right v.mtx </dev/null
    largest "${count:-$order}"
    awk -v values=out -f "$here/market.awk" -f "$here/svd_residual.awk" a.mtx u.mtx v.mtx ||
        fail "the vectors do not fit the values"
done <<'END'
1 real 0
3 complex 1
2 complex 0 4
END
exits 0 "$HOIST" svd a.mtx --left u.npy
largest "$order"
# Its columns are orthonormal.
exits 0 "$HOIST" svd u.npy
[[ $(awk '($1 - 1) ^ 2 < 1e-28' out | wc -l) == "$order" ]] || fail "U is not orthonormal"

# fails STATUS MESSAGE ARGUMENT...
fails() {
    exits "$1" "$HOIST" svd "${@:3}"
    says "$2"
    [[ ! -s out && ! -e new.mtx && -z $(find . -name '.hoist-*') ]] || fail "something was written"
}

market huge.mtx 'array real general' '2 1' 1.5e308 1.5e308
market sum.mtx 'coordinate real general' '2 3 2' '2 1 1e308' '2 1 1e308'
market large.mtx 'coordinate real general' '4000000000000 4000000 1' bad
fails 2 "svd takes one file, not 2" a.mtx a.mtx
fails 2 "--count takes a whole number of 1 or more, not '2x'" a.mtx --count 2x
fails 2 "--count is 20, but a.mtx has 19 singular values" a.mtx --count 20
fails 2 "--right a.mtx would overwrite the input a.mtx" a.mtx --right a.mtx
fails 2 "--left new.mtx and --right ./new.mtx are the same file" a.mtx --left new.mtx --right ./new.mtx
fails 2 "--left - is standard output" a.mtx --left -
fails 2 "cannot write none/v.mtx" a.mtx --left new.mtx --right none/v.mtx
fails 2 "a matrix of 4000000000000 x 4000000 with 1 entries needs" large.mtx
fails 2 "the SVD of a 20 by 19 matrix needs about" a.mtx --left new.mtx --options memory_limit=8K
fails 2 "sum.mtx: A holds NaN or infinity" sum.mtx --left new.mtx
fails 1 "huge.mtx: the largest singular value is past the range" huge.mtx --left new.mtx
