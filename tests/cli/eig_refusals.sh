#!/usr/bin/env bash
# `hoist eig` names what is wrong once, fails on every rank, and writes nothing.
source "$(dirname "$0")/systems.sh"

# fails STATUS RANKS MESSAGE ARGUMENT...
fails() {
    # shellcheck disable=SC2016 # Each rank's own shell expands these.
    exits 0 "$LAUNCH" "$2" sh -c '"$@"; echo "status $?"' sh "$HOIST" eig "${@:4}"
    says "$3"
    [[ $(grep -cx "status $1" out) == "$2" && $(wc -l <out) == "$2" ]] ||
        fail "not every rank exits with $1, or there is output"
    [[ $(<z.mtx) == old && -z $(find . -name '.hoist-*') ]] || fail "a file was written"
}

refused() {
    fails 2 "$@"
}

echo old >z.mtx
market a.mtx 'array real symmetric' '2 2' 2 1 2
# Whatever is refused with this file is refused before its entries are read.
market unread.mtx 'array real symmetric' '2 2' bad

# Arguments.
refused 1 "hoist: eig takes one or two files, not 3" a.mtx a.mtx a.mtx
refused 1 "hoist: eig takes no --output" a.mtx -o z.mtx
refused 2 "hoist: give --index or --interval, not both" a.mtx --index 1:2 --interval 0:1
for range in 1 1.5:2 1:inf; do
    refused 1 "hoist: --index takes two whole numbers, as in 1:10, not '$range'" a.mtx --index "$range"
done
for range in nan:1 :1 '0:1%n'; do
    refused 1 "hoist: --interval takes two numbers" a.mtx --interval "$range"
done
refused 1 "hoist: --index 0:1 goes below 1" a.mtx --index 0:1
refused 1 "hoist: --index 2:1 is reversed" a.mtx --index 2:1
refused 1 "hoist: --interval -1:-2 is reversed" a.mtx --interval -1:-2
refused 3 "hoist: --index 2:3 goes past the order of the matrix, which is 2" unread.mtx --index 2:3

# Sizes.
market wide.mtx 'coordinate real general' '2 3 0'
market three.mtx 'coordinate real general' '3 3 0'
market large.mtx 'coordinate real symmetric' '4000000000000 4000000000000 1' bad
refused 1 "hoist: wide.mtx:2: the matrix is 2 x 3, but eig needs a square one" wide.mtx
refused 1 "hoist: wide.mtx:2: the matrix is 2 x 3, but eig needs a square one" unread.mtx wide.mtx
refused 3 "hoist: three.mtx:2: B is of order 3, but A is of order 2" unread.mtx three.mtx
refused 3 "hoist: large.mtx:2: a matrix of 4000000000000 x 4000000000000 with 1 entries needs" large.mtx
# A and Z take 60% of the node's memory. The two-stage solver needs 45%, so it fits alone but not
# beside them. LAPACK's alone needs more than there is.
order=$(awk -v pages="$(getconf _PHYS_PAGES)" -v page="$(getconf PAGESIZE)" \
    'BEGIN { print int(sqrt(pages * page * 0.6 / 16)) }')
market large.mtx 'coordinate real symmetric' "$order $order 1" bad
refused 1 "GPUs of this size" large.mtx --vectors z.mtx \
    --options "backend=host eigensolver=vendor"
refused 2 "GiB of memory on a node" large.mtx --vectors z.mtx \
    --options "backend=host team_size=1 block=64"
market large.mtx 'coordinate real symmetric' '2000 2000 1' bad
refused 2 "GPUs of this size, or a higher memory_limit" large.mtx --options "block=16 memory_limit=16M"
refused 2 "memory_limit" a.mtx --vectors z.mtx --options memory_limit=16

# Entries. Neither a large row nor a zero diagonal hides a difference.
market lopsided.mtx 'coordinate real general' '300 300 3' '1 1 1e30' '299 300 0.5' '300 299 0.501'
market lower.mtx 'coordinate real general' '2 2 3' '1 1 2' '2 1 1' '2 2 2'
market complex.mtx 'array complex symmetric' '2 2' '2 0' '0 1' '2 0'
market skew.mtx 'array real skew-symmetric' '2 2' 1
market diagonal.mtx 'coordinate complex general' '2 2 1' '2 2 1 0.25'
market nan.mtx 'array real symmetric' '2 2' 1 NaN 1
market sum.mtx 'coordinate real symmetric' '2 2 2' '2 1 1e308' '2 1 1e308'
market diagonal_sum.mtx 'coordinate real general' '2 2 2' '2 2 1e308' '2 2 1e308'
market upper_sum.mtx 'coordinate real general' '2 2 3' '1 2 1e308' '1 2 1e308' '2 1 1e308'
refused 3 "row 300, column 299 does not match its mirror image (it is off by 0.001)" lopsided.mtx
refused 2 "hoist: lower.mtx: eig needs a symmetric or, if complex, Hermitian" a.mtx lower.mtx
refused 2 "lists only one triangle, so its banner may need to say symmetric" lower.mtx
refused 1 "complex symmetric: the entry in row 2, column 1 does not match the conjugate" complex.mtx
refused 1 "this one is skew-symmetric: the entry in row 2, column 1" skew.mtx
refused 2 "row 2, column 2 is not real (it is off by 0.25)" diagonal.mtx
refused 3 "hoist: nan.mtx:4: the value in row 2, column 1 is not finite" a.mtx nan.mtx --vectors z.mtx
refused 2 "infinity" sum.mtx
refused 2 "the entries in row 2, column 2 add up to infinity" diagonal_sum.mtx
refused 1 "row 2, column 1 does not match its mirror image (it is off by inf)" upper_sum.mtx

market indefinite.mtx 'array real symmetric' '2 2' 1 2 1
market huge.mtx 'array real symmetric' '2 2' 1e308 1e308 1e308
for ranks in 1 3; do
    fails 1 "$ranks" "hoist: indefinite.mtx: B is not positive definite (its leading minor of order 2" \
        a.mtx indefinite.mtx --vectors z.mtx
    fails 1 "$ranks" "hoist: huge.mtx: eigenvalue 2 is past the range of a double" huge.mtx --vectors z.mtx
done

# Outputs.
cp a.mtx b.mtx
ln -s b.mtx link.mtx
refused 2 "hoist: --vectors link.mtx would overwrite the input b.mtx" a.mtx b.mtx --vectors link.mtx
cmp a.mtx b.mtx || fail "the input has changed"
refused 3 "hoist: cannot write none/z.mtx: No such file" unread.mtx --vectors none/z.mtx
refused 3 "hoist: cannot write /dev/full: No space left" a.mtx --vectors /dev/full
refused 1 "hoist: --vectors - is standard output" unread.mtx --vectors -

# lost SCRIPT CAUSE: without a launcher, which would own standard output.
lost() {
    exits 2 bash -c "$1"
    says "hoist: cannot write standard output: $2"
}

# shellcheck disable=SC2016 # The inner shell expands these.
{
    lost '"$HOIST" eig unread.mtx >&-' "it is closed"
    lost '"$HOIST" eig a.mtx >/dev/full' "No space left"
    lost 'exec > >(:); wait $!; "$HOIST" eig a.mtx' "Broken pipe"
}
