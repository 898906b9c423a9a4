# shellcheck shell=bash
# Starts jobs with the drop-in, and reads its log. DROP_IN names libhoist_scalapack.so.
source "$(dirname "${BASH_SOURCE[0]}")/../support/common.sh"

# Without a GPU the drop-in serves only when asked to.
[[ -e /dev/nvidiactl && ${CUDA_VISIBLE_DEVICES-0} =~ ^[0-9GM] ]] ||
    export HOIST_OPTIONS="backend=host ${HOIST_OPTIONS:-}"

# The start of a command that preloads the drop-in.
preload=(env "LD_PRELOAD=$DROP_IN${LD_PRELOAD:+:$LD_PRELOAD}")

# dropped_in OPTIONS RANKS PROGRAM [ARGUMENT...]: runs a job that must succeed, with its log in err.
dropped_in() {
    HOIST_OPTIONS="${HOIST_OPTIONS:-} log=1 $1" exits 0 "$LAUNCH" "$2" "${preload[@]}" "${@:3}"
}

# logged COUNT PATTERN: so many lines of the log match.
logged() {
    local count
    count=$(grep -cE -- "^hoist: $2" err || true)
    ((count == $1)) || fail "$count lines of the log, not $1, match: $2"
}

# served ROUTINE: Hoist took at least one call of it.
served() {
    grep -qE "^hoist: $1 .* path=(host|cuda) " err || fail "Hoist served no call of $1"
}
