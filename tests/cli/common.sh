# shellcheck shell=bash
# Sourced by the command's tests. Each runs in a scratch folder, where `out` and `err` hold what the
# latest command printed.
set -euo pipefail
export LC_ALL=C
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
touch out err
latest=

fail() {
    printf 'FAILED: %s\nafter: %s\n' "$*" "$latest"
    tail -n 30 out err
    exit 1
}

needs_data() {
    [[ -d $HOIST_TEST_DATA/$1 ]] && return
    echo "skipped: there is no $HOIST_TEST_DATA/$1"
    exit 77
}

# capture COMMAND...: runs it and sets $status. A hang ends before the test does, so `fail` can name it.
capture() {
    latest=$*
    status=0
    [[ $1 != "$HOIST" ]] || set -- "$WRAP" "$@"
    timeout "$((HOIST_TEST_TIMEOUT * 2 / 5))" "$@" >out 2>err || status=$?
}

# exits STATUS COMMAND...
exits() {
    capture "${@:2}"
    ((status == $1)) || fail "the exit status is $status, not $1"
}

# says TEXT: standard error has it on exactly one line.
says() {
    [[ $(grep -cF -- "$1" err) == 1 ]] || fail "standard error does not say once: $1"
}

# prints PATTERN: a line of standard output matches.
prints() {
    grep -qE -- "$1" out || fail "standard output lacks: $1"
}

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
    measures=$(awk -f "$here/market.awk" -f "$here/residual.awk" "$@") ||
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
