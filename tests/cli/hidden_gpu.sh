#!/usr/bin/env bash
# A rank from which the GPUs are hidden is a guest of its neighbour, and needs room in /dev/shm.
source "$(dirname "$0")/systems.sh"

capture "$HOIST" devices --options backend=cuda
if grep -q "no usable GPU" err; then
    skip "there is no GPU"
fi

# pair ARGUMENT...: sets $job to the command on two ranks, of which only the second sees a GPU.
pair() {
    local -r rank=("$HOIST" "$@" --options "backend=cuda team_size=1")
    job=("$LAUNCH" 1 env CUDA_VISIBLE_DEVICES=-1 "${rank[@]}" : -n 1 "$WRAP" "${rank[@]}")
}

pair devices
exits 0 "${job[@]}"
prints '^0 +[^ ]+ +guest +0 '
prints '^1 +[^ ]+ +owner +0 '

laplacian 30 >grid.mtx
pair solve grid.mtx --method iterative
exits 0 "${job[@]}"
residual_within 1e-8 grid.mtx out

unshare --mount --map-root-user mount -t tmpfs tmpfs /dev/shm ||
    skip "mount namespaces are not allowed"
# MPI's own segments go elsewhere, so that only Hoist meets the limit.
export OMPI_MCA_btl_vader_backing_directory=$PWD OMPI_MCA_btl_sm_backing_directory=$PWD
pair devices
exits 2 unshare --mount --map-root-user \
    bash -c 'mount -t tmpfs -o size=64k tmpfs /dev/shm && exec "$@"' - "${job[@]}"
says "a rank that sees no device must hand its data to another"
