#!/usr/bin/env bash
# Usage: packages.sh CMAKE BUILD_FOLDER BIN_FOLDER LIB_FOLDER MPICC GENERATOR
# From a moved installation, the command works, and a program builds through both kinds of package.
source "$(dirname "$0")/moved_tree.sh"
mpicc=$5
export CMAKE_GENERATOR=$6

laplacian 10 >a.mtx
exits 0 "$LAUNCH" 2 "$installed" solve a.mtx
residual_within 1e-8 a.mtx out

# Each module that was built is installed, and the moved library finds MUMPS's.
if [[ -d $2/$4/hoist ]]; then
    exits 0 diff <(cd "$2/$4/hoist" && echo libhoist_*.so) <(cd "$libraries/hoist" && echo libhoist_*.so)
fi
if [[ -e $libraries/hoist/libhoist_mumps.so ]]; then
    exits 0 "$LAUNCH" 2 "$installed" solve a.mtx --method direct --options direct_solver=mumps
    residual_at_floor a.mtx out
    rm "$libraries/hoist/libhoist_mumps.so"
fi

# Without a library, the sparse direct solver says what to install, and LU still works.
exits 2 "$LAUNCH" 1 "$installed" solve a.mtx --method direct --options backend=host
expect '^hoist: .*MUMPS'
exits 0 "$LAUNCH" 2 "$installed" solve a.mtx --method lu --options backend=host
says "hoist: factoring the matrix as a dense one: "
residual_at_floor a.mtx out

cp -R "$here/project" project
exits 0 "$cmake" -S project -B built -DCMAKE_PREFIX_PATH="$prefix" -DMPI_C_COMPILER="$mpicc"
exits 0 "$cmake" --build built

export PKG_CONFIG_PATH=$libraries/pkgconfig
exits 0 pkg-config --cflags --libs hoist
mv out flags
# xargs undoes the escaping of the space.
exits 0 xargs -a flags "$mpicc" -std=c11 -Wl,-rpath,"$libraries" -o program project/program.c

for program in built/program ./program; do
    uses_moved_library "$program"
    exits 0 "$LAUNCH" 2 "$program"
    prints '^rank 0: 50 of 50 right$'
    prints '^rank 1: 50 of 50 right$'
done
