#!/usr/bin/env bash
# Usage: install.sh CMAKE BUILD_FOLDER BIN_FOLDER LIB_FOLDER FC GENERATOR DATA_FOLDER MPICC
# From a moved installation, a Fortran program without MPI builds through both kinds of package, and
# from the module's source.
source "$(dirname "$0")/../install/moved_tree.sh"
export FC=$5 CMAKE_GENERATOR=$6 PKG_CONFIG_PATH=$libraries/pkgconfig
sources=$prefix/$7/hoist/fortran

# with_flags PKG_CONFIG_OPTIONS PACKAGE COMMAND...: xargs undoes the escaping of the space.
with_flags() {
    local options
    read -ra options <<<"$1"
    exits 0 pkg-config "${options[@]}" "$2"
    mv out flags
    exits 0 xargs -a flags "${@:3}"
}

cp -R "$here/project" project
exits 0 "$cmake" -S project -B built -DCMAKE_PREFIX_PATH="$prefix"
exits 0 "$cmake" --build built

with_flags '--cflags --libs' hoist-fortran "$FC" -Wl,-rpath,"$libraries" -o packaged \
    project/program.f90

with_flags --cflags hoist "$8" -fPIC -c "$sources/glue.c"
exits 0 "$FC" -fPIC -c "$sources/hoist.F90"
with_flags --libs hoist "$8" -shared -Wl,-rpath,"$libraries" -o libown.so hoist.o glue.o
exits 0 "$FC" -o own project/program.f90 "$PWD/libown.so"

for program in built/program ./packaged ./own; do
    uses_moved_library "$program"
    exits 0 "$WRAP" "$program"
    prints '^success 1.000 3.000$'
done
