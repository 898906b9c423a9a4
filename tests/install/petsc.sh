#!/usr/bin/env bash
# Usage: petsc.sh CMAKE BUILD_FOLDER BIN_FOLDER LIB_FOLDER PETSC_PROGRAM OWN_LIBRARY
# From a moved installation, `hoist run` gives a PETSc program the plug-in beside the user's own.
source "$(dirname "$0")/moved_tree.sh"
program=("$5" -n 8 -steps 1)
cp "$6" "own library.so"
export HOIST_OPTIONS="log=1 ${HOIST_OPTIONS:-}"

solved_with_both() {
    prints "^the user's library is loaded$"
    prints '^step 1: .* relative residual [0-9.]+e-(09|1.),'
    grep -q '^hoist: .*solve' err || fail "Hoist logged no solve"
}

PETSC_OPTIONS="-ksp_type hoist -dll_prepend \"$PWD/own library.so\" -pc_type hoist" \
    exits 0 "$LAUNCH" 2 "$installed" run "${program[@]}"
solved_with_both

exits 0 "$LAUNCH" 2 "$installed" run "${program[@]}" -dll_prepend "$PWD/own library.so" \
    -ksp_type hoist -pc_type hoist
solved_with_both
