# shellcheck shell=bash
# Runs programs under `hoist run`, and reads the LAPACK drop-in's log.
source "$(dirname "${BASH_SOURCE[0]}")/../support/common.sh"
export OPENBLAS_NUM_THREADS=1

# Without a GPU the drop-in serves only when asked to.
[[ -e /dev/nvidiactl && ${CUDA_VISIBLE_DEVICES-0} =~ ^[0-9GM] ]] ||
    export HOIST_OPTIONS="backend=host ${HOIST_OPTIONS:-}"

# hoisted OPTIONS PROGRAM [ARGUMENT...]: runs a program that must succeed, with its log in err.
hoisted() {
    HOIST_OPTIONS="check=1 ${HOIST_OPTIONS:-} log=1 $1" exits 0 "$HOIST" run "${@:2}"
}

# served COUNT CALL [REMARK]: Hoist took so many calls whose name and sizes match.
served() {
    expect_lines "$1" "^hoist: $2 path=(host|cuda)${3:+ $3} info="
}

# passed_on COUNT CALL REASON
passed_on() {
    expect_lines "$1" "^hoist: $2 path=lapack \($3"
}
