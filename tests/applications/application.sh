# shellcheck shell=bash
# Runs an electronic-structure code alone and under `hoist run`, with every dense call offered to Hoist.
# A test defines `energy`, which prints the total energy of the latest run.
source "$(dirname "${BASH_SOURCE[0]}")/../support/common.sh"

needs_program() {
    command -v "$1" >/dev/null || skip "there is no $1; Debian has it in $2"
}

# same_energy TOLERANCE RANKS PROGRAM [ARGUMENT...]
same_energy() {
    local alone hoisted
    exits 0 "$LAUNCH" "${@:2}"
    alone=$(energy)
    HOIST_OPTIONS="check=0 ${HOIST_OPTIONS:-} offload_min=0" \
        exits 0 "$LAUNCH" "$2" "$HOIST" run --report "${@:3}"
    hoisted=$(energy)
    echo "${*:3} on $2 ranks: the energy is $alone alone and $hoisted under Hoist"
    grep '^hoist: ' err
    awk -v a="$alone" -v b="$hoisted" -v most="$1" 'BEGIN { exit !(a < 0 && a - b <= most && b - a <= most) }' ||
        fail "the energies differ"
    ! grep 'passed on: ' err | grep -vE 'workspace query|empty matrix|does not have this routine' ||
        fail "these calls were passed on"
}

# served ROUTINE...: Hoist took calls of each in the latest run.
served() {
    local routine
    for routine in "$@"; do
        grep -qE "^hoist: $routine .* served$" err || fail "Hoist served no call of $routine"
    done
}
