#!/usr/bin/env bash
# Usage: fetch.sh CMAKE CHECKOUT MPICC GENERATOR
# A project fetches the checkout's latest commit, and builds it with neither CUDA nor PETSc.
source "$(dirname "$0")/../support/common.sh"
if ! commit=$(git -C "$2" rev-parse HEAD); then
    skip "$2 is no git checkout"
fi
cp -R "$here/fetching" project
cp "$here/project/program.c" "$here/../fortran/project/program.f90" project

exits 0 "$1" -S project -B built -G "$4" -DURL="file://$2" -DCOMMIT="$commit" \
    -DMPI_C_COMPILER="$3" -DHOIST_CUDA=OFF -DHOIST_PETSC=OFF
latest="building"
"$1" --build built --parallel "$(nproc)" >out 2>err || fail "the build failed"
export HOIST_OPTIONS="${HOIST_OPTIONS:-} backend=host"
exits 0 "$LAUNCH" 2 built/in_c
prints '^rank 1: 50 of 50 right$'
exits 0 built/in_fortran
prints '^success 1.000 3.000$'
