#!/usr/bin/env bash
# Usage: benchmark.sh BUILD_FOLDER
# At small sizes scripts/benchmark finds a time in the output of each kind of program.
source "$(dirname "$0")/../support/common.sh"
# The script starts its jobs as mpiexec -n RANKS, and they inherit the launcher's environment.
cat >launcher <<'END'
#!/usr/bin/env bash
[[ $1 == -n ]] || exit 0
MPIEXEC=$REAL_MPIEXEC exec "$LAUNCH" "${@:2}"
END
chmod +x launcher
export REAL_MPIEXEC=${MPIEXEC:-mpiexec} MPIEXEC=$PWD/launcher HOIST_BUILD_DIR=$1 CORES=4 SHRINK=64
export HOIST_OPTIONS="${HOIST_OPTIONS:-} check=0"

exits 0 "$here/../../scripts/benchmark"
for row in poisson 'the next step' 'values only' SVD 'from SLEPc' 'its lowest.*inversions: [1-9]' QR \
    '.hoist_dense_asymmetry' 'the same with .definite' '60 QRs' '.pdgesv' '.dsyevd' 'two owners' 'four owners'; do
    prints "^\| ${row}[^|]* \| [0-9.e-]+ m?s \|"
done
prints '^\| .lu_solve. \|'
prints '^\| .batch_lu. \|'
if "${HOIST_PYTHON:-python3}" -c 'import scipy, skfem' 2>/dev/null; then
    for row in 'layers, ' '.KSPMatSolve' darcy 'new values' 'oseen with' '20 lowest modes'; do
        prints "^\| ${row}[^|]* \| [0-9., ]+ m?s \|"
    done
fi
exits 2 "$here/../../scripts/benchmark" nothing
says 'The groups are'
