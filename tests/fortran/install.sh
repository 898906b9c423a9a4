#!/usr/bin/env bash
# Usage: install.sh CMAKE BUILD_FOLDER BIN_FOLDER LIB_FOLDER FC GENERATOR DATA_FOLDER MPICC
# From a moved installation, a Fortran program without MPI builds through both kinds of package, and
# the module's source is complete.
source "$(dirname "$0")/../install/common.sh"
export FC=$5 CMAKE_GENERATOR=$6
sources=$prefix/$7/hoist/fortran

cp -R "$here/../fortran/project" project
exits 0 "$cmake" -S project -B built -DCMAKE_PREFIX_PATH="$prefix"
exits 0 "$cmake" --build built

export PKG_CONFIG_PATH=$libraries/pkgconfig
exits 0 pkg-config --cflags --libs hoist-fortran
mv out flags
# xargs undoes the escaping of the space.
exits 0 xargs -a flags "$FC" -Wl,-rpath,"$libraries" -o program project/program.f90

for program in built/program ./program; do
    uses_moved_library "$program"
    exits 0 "$program"
    prints '^success 1.000 3.000$'
done

exits 0 "$FC" -E "$sources/hoist.F90"
prints '^module hoist$'
exits 0 pkg-config --cflags hoist
mv out flags
exits 0 xargs -a flags "$8" -c "$sources/glue.c"
