#!/usr/bin/env bash
# Usage: small_shm.sh TEST_LIBRARY
# Teams still work, and say why they are slow, when /dev/shm is small or full. The job gets a
# /dev/shm of its own in a mount namespace; the test is skipped where that is not allowed.
if [[ $# == 3 ]]; then
    set -e
    mount -t tmpfs -o "size=$2" tmpfs /dev/shm
    # MPI's own segments go elsewhere, so that only Hoist meets the limit.
    export OMPI_MCA_btl_vader_backing_directory=$3 OMPI_MCA_btl_sm_backing_directory=$3
    exec "$LAUNCH" 3 "$1" team_size=3 long_arrays_pass_the_ring pinning_may_fail
fi

script=$(realpath "$0")
source "$(dirname "$0")/../support/common.sh"
unshare --mount --map-root-user mount -t tmpfs tmpfs /dev/shm ||
    skip "mount namespaces are not allowed"

exits 0 unshare --mount --map-root-user "$script" "$1" 2m "$scratch"
expect 'in smaller, slower pieces'
expect '3 ranks, 1 owners'
expect 'hoist: could not pin'

exits 0 unshare --mount --map-root-user "$script" "$1" 64k "$scratch"
expect 'every rank opens its GPU'
expect '3 ranks, 3 owners'
