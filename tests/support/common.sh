# shellcheck shell=bash
# The harness of every shell test. A test runs in a scratch folder, and $here is the folder of its
# script. The files `out` and `err` hold what the latest command printed, and $output holds both.
set -euo pipefail
export LC_ALL=C
# shellcheck disable=SC2034 # The tests use it.
here=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
touch out err output
output=$scratch/output
latest=
# Seconds for one command. A hang ends before the test does, so that `fail` can name it.
command_timeout=$((HOIST_TEST_TIMEOUT * 2 / 5))

fail() {
    printf 'FAILED: %s\nafter: %s\n' "$*" "$latest"
    tail -n 60 out err
    exit 1
}

# skip REASON: CTest reports the test as skipped.
skip() {
    echo "skipped: $*"
    exit 77
}

needs_data() {
    [[ -d $HOIST_TEST_DATA/$1 ]] || skip "there is no $HOIST_TEST_DATA/$1"
}

# capture COMMAND...: runs it and sets $status, which is 124 if it timed out.
capture() {
    latest=$*
    status=0
    [[ $1 != "$HOIST" ]] || set -- "$WRAP" "$@"
    timeout "$command_timeout" "$@" >out 2>err || status=$?
    cat out err >"$output"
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

# expect PATTERN: a line of either stream matches.
expect() {
    grep -qE -- "$1" "$output" || fail "no line matches: $1"
}

# expect_lines COUNT PATTERN: exactly so many lines of the two streams match.
expect_lines() {
    local count
    count=$(grep -cE -- "$2" "$output" || true)
    ((count == $1)) || fail "$count lines, not $1, match: $2"
}
