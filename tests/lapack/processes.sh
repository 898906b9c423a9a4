#!/usr/bin/env bash
# Usage: processes.sh TEST_LAPACK MOCK_DRIVER
# Threads, forks, MPI, and processes that share a card.
source "$(dirname "$0")/drop_in.sh"

hoisted offload_min=0 "$1" threads
served 20 'dgesv n=3[1-4] nrhs=3'

# A further thread may be one of many, so fewer of its calls pay.
if (($(env -u OMP_NUM_THREADS nproc) > 1)); then
    for test in unpooled pooled; do
        hoisted '' --report "$1" "$test"
        on_cpu+=("$(awk '/passed on: faster on the CPU$/ { print $3 }' err)")
    done
    ((on_cpu[1] > on_cpu[0])) || fail "${on_cpu[*]} calls stay on the CPU"
fi

hoisted offload_min=10 "$1" forks
served 3 'dgesv n=2[013] nrhs=3'
passed_on 1 'dgesv n=22 nrhs=3' 'this process was forked'

HOIST_OPTIONS="${HOIST_OPTIONS:-} log=1 offload_min=0" exits 0 "$LAUNCH" 2 "$HOIST" run "$1" around_mpi
served 6 'dgesv n=2[0-2] nrhs=3'

HOIST_OPTIONS="${HOIST_OPTIONS:-} log=1" exits 0 "$LAUNCH" 2 "$HOIST" run "$1" replicated
passed_on 1 'dsygvd n=2200' 'B is not positive definite'
passed_on 2 'dsygvd n=500' 'too little work yet'

hoisted 'backend=host offload_min=0 memory_limit=1M' "$1" turns
served 4 'dgesv n=100? nrhs=3'

# The imitated card has 5 GiB, and so three seats. Hoist finds no GPU behind them, and runs on the host.
cp "$2" libcuda.so.1
export HOIST_OPTIONS='' LD_LIBRARY_PATH=$PWD${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
hoisted offload_min=0 "$1" crowd
served 4 'dgesv n=(2[0-2]|30) nrhs=3'
passed_on 2 'dgesv n=2[34] nrhs=3' 'too many other processes'
HOIST_OPTIONS='log=1 offload_min=0' exits 0 "$LAUNCH" 4 "$HOIST" run "$1" passed_on
passed_on 12 '.*' 'the node has more ranks'
