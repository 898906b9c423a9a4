# shellcheck shell=bash
# Writes small matrices for the command's tests, and checks its solutions and reports.
source "$(dirname "${BASH_SOURCE[0]}")/../support/common.sh"
# Tests in other folders source this too.
cli=$here/../cli

# reported NAME: prints that line of a solve's report.
reported() {
    sed -n "s/^$1: *//p" err
}

# holds A OPERATOR B: compares two numbers, neither of which may be missing or NaN.
holds() {
    [[ $1 =~ ^[0-9][-+.e0-9]*$ && $3 =~ ^[0-9] ]] && awk "BEGIN { exit !($1 $2 $3) }"
}

# measure A X [B]: sets $relative and $rounding to the results of residual.awk.
measure() {
    local measures
    measures=$(awk -f "$cli/market.awk" -f "$cli/residual.awk" "$@") ||
        fail "the solution has the wrong shape or is not finite"
    read -r relative rounding <<<"$measures"
}

# residual_within TOLERANCE A X [B]: checks X, and that the report told the truth about it.
residual_within() {
    measure "${@:2}"
    holds "$relative" '<=' "1.01 * $1" || fail "the residual is $relative, above $1"
    holds "$rounding" '<=' 4 && return
    holds "$(reported 'relative residual')" '<=' "1.5 * $relative" ||
        fail "the report overstates the residual, $relative"
    holds "$(reported 'relative residual')" '>=' "0.5 * $relative" ||
        fail "the report understates the residual, $relative"
}

# residual_at_floor A X [B]: checks that rounding explains the residual.
residual_at_floor() {
    measure "$@"
    holds "$rounding" '<=' 4 || fail "the residual, $relative, is $rounding times the rounding error"
}

# bar_rose LABEL: in what on_terminal showed, a bar rose to 100% and was erased before the report.
bar_rose() {
    tr '\r' '\n' <out | awk -v label="$1" '
        $1 == label && /\] +[0-9]+%$/ {
            if (length($0) >= 40 || (bars++ && $NF + 0 <= last)) wrong = 1
            last = $NF + 0; full = /\[#+\]/
        }
        /^device:/ { erased = before ~ /^ +$/ }
        { before = $0 }
        END { exit wrong || bars < 3 || last != 100 || !full || !erased }' || fail "the bar"
}

# noise FIELD ROWS COLUMNS: prints an array of full rank.
noise() {
    awk -v field="$1" -v m="$2" -v n="$3" 'BEGIN {
        print "%%MatrixMarket matrix array", field, "general\n" m, n
        for (i = 1; i <= m * n; i++) print sin(i * i), (field == "complex" ? cos(i * i / 3) : "")
    }'
}

# unsolved RANKS MESSAGE ARGUMENT...
unsolved() {
    echo old >x.mtx
    # shellcheck disable=SC2016 # Each rank's own shell expands these.
    exits 0 "$LAUNCH" "$1" sh -c '"$@"; echo "status $?"' sh "$HOIST" solve -o x.mtx "${@:3}"
    says "$2"
    [[ $(grep -cx 'status 1' out) == "$1" && $(<x.mtx) == old ]] ||
        fail "not every rank exits with 1, or the old file was replaced"
}

# Skips the test unless a library for sparse factorizations is there.
needs_direct_solver() {
    exits 0 "$HOIST" devices
    grep -q '^sparse factorizations by .*: yes$' err || skip "there is neither cuDSS nor MUMPS"
}

# Prints the matrix on standard input as an array, which is factored as a dense one.
as_array() {
    awk -f "$cli/market.awk" -f "$cli/array.awk"
}

# laplacian SIDE: prints the lower triangle of the five-point Laplacian on a square grid.
laplacian() {
    awk -v m="$1" 'BEGIN {
        print "%%MatrixMarket matrix coordinate integer symmetric"
        print m * m, m * m, 3 * m * m - 2 * m
        for (i = 1; i <= m * m; i++) {
            print i, i, 4
            if ((i - 1) % m) print i, i - 1, -1
            if (i > m) print i, i - m, -1
        }
    }'
}

# market FILE KIND LINE...: writes a small file.
market() {
    printf '%s\n' "%%MatrixMarket matrix $2" "${@:3}" >"$1"
}
