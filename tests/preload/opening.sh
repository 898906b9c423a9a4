#!/usr/bin/env bash
# Usage: opening.sh FOLDER [real]
# The GPU is opened early for the programs that gain by it, and harms none. FOLDER has the programs,
# the mock driver, and a copy of the preloaded library that opens the mocks. `real` says that
# `hoist run` itself was built with CUDA.
source "$(dirname "$0")/../support/common.sh"
folder=$1
for variable in ${!OMPI_COMM_WORLD_*} ${!PMI*} ${!SLURM_*} HOIST_OPTIONS PETSC_OPTIONS; do
    unset "$variable"
done
mkdir mocks
for name in libcuda.so.1 libnvidia-ml.so.1 libmock_cublas.so libmock_cusolver.so libpatcher.so; do
    cp "$folder/libmock_driver.so" "mocks/$name"
done
export CUDA_VISIBLE_DEVICES=0 LD_LIBRARY_PATH=$PWD/mocks${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
export OMPI_COMM_WORLD_LOCAL_RANK=0 OMPI_COMM_WORLD_LOCAL_SIZE=4
preload=$folder/libmock_preload.so

# start [VARIABLE=VALUE...] PROGRAM ACTION...
start() {
    : >log
    exits "${expected:-0}" env "LD_PRELOAD=$preload" "PATH=$folder:$PATH" "$@"
    ! grep FAULT log || fail "the driver was disturbed"
}

# leaves EVENTS ...: once the opening is over, the mocks have seen just these.
leaves() {
    start "${@:2}" settle
    local seen
    seen=$(sed -nE 's/^(initialized|retain|release)$/\1/p; s/^libmock_(.*)\.so$/\1/p' log | sort | xargs)
    [[ $seen == "$1" ]] || fail "the mocks saw '$seen', not '$1'"
}

all='cublas cusolver initialized release retain'
no_context='cublas cusolver initialized'
leaves "$all" uses_scalapack
grep -q 'signals blocked' log || fail "the driver's threads would take the program's signals"
leaves 'initialized release retain' uses_petsc

# Programs that are left alone.
leaves '' uses_nothing
leaves '' sets_devices
leaves '' has_cuda_runtime
preload+=:$PWD/mocks/libcuda.so.1 leaves '' uses_scalapack
leaves '' HOIST_RUN_LAZY=1 uses_scalapack
leaves '' HOIST_OPTIONS=backend=host uses_scalapack
leaves '' 'PETSC_OPTIONS=-hoist_devices 1' uses_petsc
leaves '' uses_petsc -hoist_backend host
leaves '' CUDA_VISIBLE_DEVICES= uses_scalapack
(ulimit -v $((1 << 40)) && leaves '' uses_scalapack)

# Only owners, and without a launcher only once MPI runs.
leaves '' OMPI_COMM_WORLD_LOCAL_RANK=2 uses_scalapack
two=('CUDA_VISIBLE_DEVICES=0,1' 'MOCK_CARD=2 132 1980000 9 0 2 0 99')
leaves "$no_context" "${two[@]}" OMPI_COMM_WORLD_LOCAL_RANK=2 uses_scalapack
leaves '' "${two[@]}" OMPI_COMM_WORLD_LOCAL_RANK=3 uses_scalapack
(
    unset OMPI_COMM_WORLD_LOCAL_RANK
    leaves '' uses_scalapack
    leaves "$all" uses_scalapack mpi
    leaves '' PMIX_RANK=1 uses_scalapack mpi
)

# No context on a card that is in exclusive mode or well filled, and nothing without a card.
leaves "$no_context" 'MOCK_CARD=1 132 1980000 9 0 2 3 99' uses_scalapack
leaves "$no_context" 'MOCK_CARD=1 132 1980000 9 0 2 0 30' uses_scalapack
leaves initialized MOCK_CARD=0 uses_scalapack

# The program interferes while the driver starts.
export MOCK_SLOW=1
leaves "$all" uses_scalapack await:init setenv signal fork
command_timeout=9 leaves "$all" uses_scalapack await:init patch
[[ $(grep -xm1 'initialized\|patched' log) == initialized ]] || fail "the patch did not wait for the driver"
start uses_scalapack await:init
grep -q initialized log || fail "the exit did not wait for the driver"
start uses_scalapack await:init exit
start uses_scalapack await:init exec
expected=143 start uses_scalapack await:init kill
unset MOCK_SLOW

if [[ ${2:-} == real ]]; then
    preload=
    start "$HOIST" run uses_petsc await:retain
    leaves '' "$HOIST" run --lazy uses_petsc
fi
