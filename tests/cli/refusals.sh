#!/usr/bin/env bash
# `hoist solve` names what is wrong once, fails on every rank, and writes nothing.
source "$(dirname "$0")/systems.sh"

# refused RANKS MESSAGE ARGUMENT...
refused() {
    # shellcheck disable=SC2016 # Each rank's own shell expands these.
    exits 0 "$LAUNCH" "$1" sh -c '"$@"; echo "status $?"' sh "$HOIST" solve "${@:3}"
    says "$2"
    [[ $(grep -cx 'status 2' out) == "$1" && $(wc -l <out) == "$1" ]] ||
        fail "not every rank exits with 2, or there is output"
    [[ ! -e x.mtx && -z $(find . -name '.hoist-*') ]] || fail "a file is left"
}

laplacian 3 >a.mtx
head -n 12 a.mtx >cut.mtx
market wide.mtx 'coordinate real general' '2 3 0'
market short.mtx 'array real general' '2 1' 1 2
market nan.mtx 'coordinate real general' '9 1 2' '1 1 1' '9 1 NaN'
market rows.mtx 'coordinate real general' '4000000000000 4000000000000 1' '1 1 1'
market entries.mtx 'coordinate real general' '9 9 4000000000000' '1 1 1'
market columns.mtx 'coordinate real general' '9 4000000000000 0'
printf '\xff\xfe%%\0%%\0' >utf16.mtx

refused 2 "hoist: -o ./a.mtx would overwrite the input a.mtx" a.mtx -o ./a.mtx
refused 3 "hoist: cut.mtx:12: the file ends after 10 of the 21 entries" cut.mtx -o x.mtx
refused 3 "hoist: nan.mtx:4: the value in row 9, column 1 is not finite" a.mtx nan.mtx -o x.mtx
refused 3 "hoist: no %s.mtx: No such file" 'no %s.mtx'
refused 3 "hoist: cannot write none/x.mtx: No such file" a.mtx -o none/x.mtx
refused 3 "hoist: cannot write /dev/full: No space left" a.mtx -o /dev/full
refused 3 "hoist: unknown flag '--fast'" a.mtx --fast
refused 2 "hoist: rows.mtx:2: a matrix of 4000000000000 x 4000000000000 with 1 entries needs" rows.mtx
refused 1 "hoist: entries.mtx:2: a matrix of 9 x 9 with 4000000000000 entries needs" entries.mtx
refused 1 "hoist: columns.mtx:2: a matrix of 9 x 4000000000000 with 0" a.mtx columns.mtx
refused 1 "hoist: short.mtx:2: the right-hand side is 2 x 1, but needs 9 rows" a.mtx short.mtx
refused 1 "hoist: utf16.mtx:1: byte 0x00 is not plain text" utf16.mtx
refused 1 "hoist: .: Is a directory" .
refused 1 "hoist: solve takes one or two files, not 0"
refused 1 "hoist: -o needs a value" a.mtx -o
refused 1 "hoist: --options is given twice" a.mtx --options rtol=0.1 --options atol=1
refused 1 "hoist: give --transpose or --adjoint, not both" a.mtx --transpose --adjoint
refused 1 "hoist: --transpose takes no value" a.mtx --transpose=yes
refused 1 "rtol" a.mtx --options rtoll=1e-3
refused 1 "hoist: --method is auto, iterative, direct, lu, cholesky or qr, not 'best'" a.mtx --method best
for method in iterative direct lu cholesky; do
    refused 1 "hoist: wide.mtx:2: the matrix is 2 x 3, but --method $method needs a square one" \
        wide.mtx --method "$method"
done

# The factorizations. The large file is refused before its bad entry is read.
market large.mtx 'array real general' '5000000 5000000' 'bad'
market lopsided.mtx 'coordinate real general' '300 300 5' '1 1 1e30' '299 299 1' '300 300 1' \
    '299 300 0.5' '300 299 0.501'
market complex.mtx 'array complex symmetric' '2 2' '2 0' '0 1' '2 0'
refused 3 "hoist: large.mtx:2: a matrix of 5000000 x 5000000 with 25000000000000 entries" large.mtx
refused 1 "hoist: columns.mtx:2: a matrix of 9 x 4000000000000 with 0" a.mtx columns.mtx --method qr
refused 3 "hoist: cut.mtx:12: the file ends" cut.mtx --method lu -o x.mtx
refused 3 "row 300, column 299 does not match its mirror image" lopsided.mtx --method cholesky
as_array <lopsided.mtx >array.mtx
refused 3 "row 300, column 299 does not match its mirror image" array.mtx --method cholesky
refused 1 "needs a symmetric or, if complex, Hermitian matrix" complex.mtx --method cholesky
refused 2 "bytes" a.mtx --method lu --options memory_limit=16 -o x.mtx
