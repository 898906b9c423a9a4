#!/usr/bin/env bash
# Usage: slepc.sh CMAKE BUILD_FOLDER BIN_FOLDER LIB_FOLDER SLEPC_PROGRAM
# From a moved installation, `hoist run` gives a SLEPc program the type hoist.
source "$(dirname "$0")/moved_tree.sh"

for plugin in "$libraries"/hoist/slepc-*.so; do
    uses_moved_library "$plugin"
    grep -qF "$libraries/hoist/petsc-" out || fail "$plugin does not load the moved PETSc plug-in"
done

exits 0 "$LAUNCH" 2 "$installed" run "$5" -side 4 -eps_type hoist -eps_converged_reason
prints 'converged \(1 eigenpair\) due to CONVERGED_TOL; iterations 1$'
