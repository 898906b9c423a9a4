#!/usr/bin/env bash
# Usage: python.sh PYTHON PETSC_FOLDER
# A petsc4py script reaches Hoist under `hoist run`, by options and by --take.
source "$(dirname "$0")/../support/common.sh"
export PETSC_DIR=$2 PYTHONPATH=$2/lib/python3/dist-packages${PYTHONPATH:+:$PYTHONPATH}
export HOIST_OPTIONS="log=1 offload_min=0 ${HOIST_OPTIONS:-}"
script=("$1" "$here/script.py")
if ! "$1" -c 'import petsc4py'; then
    skip "$1 has no petsc4py"
fi

solved() {
    prints '^largest entry 210.0$'
    grep -q '^hoist: .*solve' err || fail "Hoist logged no solve"
    ! grep 'served no call' err || fail "the exit report missed the solve"
}

exits 0 "$LAUNCH" 2 "$HOIST" run "${script[@]}" -ksp_type hoist -pc_type hoist
solved
exits 0 "$LAUNCH" 2 "$HOIST" run --take all "${script[@]}"
solved
