#!/usr/bin/env bash
# Usage: loader.sh PROGRAM PLUGIN [OTHER_PLUGIN]
# PROGRAM is examples/pressure, PLUGIN the plug-in for its PETSc, and OTHER_PLUGIN one for another.
source "$(dirname "$0")/jobs.sh"

program=$1
plugin=$2
other_plugin=${3:-}
real_loader=$LOADER
unavailable='^hoist: the solver type "hoist" is not available'

exits 0 ldd "$real_loader"
expect 'libc\.so'
expect_lines 0 'mpi|petsc|hoist|blas|cuda'

# A link to the loader, in a folder with a space in its name, leads to the plug-ins.
mkdir "$scratch/two words"
LOADER="$scratch/two words/libhoist_petsc.so"
ln -s "$real_loader" "$LOADER"
run 1 "$program" -n 4 -steps 1 -ksp_type hoist -pc_type hoist
expect_lines 0 "$unavailable"

# A copy finds none. That is said once, and stops only a program that asks for Hoist.
mkdir -p "$scratch/lib/hoist"
LOADER=$scratch/lib/libhoist_petsc.so
installed=$scratch/lib/hoist/$(basename "$plugin")
cp "$real_loader" "$LOADER"
run 2 "$program" -n 4 -steps 1
expect_lines 1 "$unavailable.* there is no .*/$(basename "$plugin")\. Build Hoist with PETSC_DIR"
expect '^step 1:'
run_to_error 1 "$program" -n 4 -ksp_type hoist
expect_lines 1 "$unavailable"

echo "not a library" >"$installed"
run 1 "$program" -n 4 -steps 1
expect_lines 1 "$unavailable.* does not load"

if [[ -n $other_plugin ]]; then
    ln -sf "$other_plugin" "$installed"
    LD_LIBRARY_PATH=$(dirname "$real_loader")${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} \
        run 2 "$program" -n 4 -steps 1
    expect_lines 1 "$unavailable: the program uses .*libpetsc.*, but .* uses .*libpetsc"
fi
