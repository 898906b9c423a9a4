#!/usr/bin/env bash
# Usage: run.sh LIBRARY_FOLDER
# What `hoist run` hands to a program, from a copy of the command in a folder with a space.
source "$(dirname "$0")/../support/common.sh"
unset PETSC_OPTIONS LD_PRELOAD
# With this, Open MPI's MPI_Init ends the process.
export OMPI_MCA_pml=none_such

to_libraries=$(realpath --relative-to="$(dirname "$HOIST")" "$1")
copy="$(pwd -P)/my tree/bin/hoist"
mkdir -p "my tree/bin/$to_libraries"
libraries=$(realpath "my tree/bin/$to_libraries")
plugin=$libraries/libhoist_petsc.so
cp "$HOIST" "$copy"
cp -P "$1"/libhoist.so* "$libraries"

exits 2 "$copy" run true
says "this build of Hoist has no PETSc plug-in"
# Only PETSc opens the file.
touch "$plugin"
exits 2 "$copy" run true
says "libhoist_preload.so; install Hoist again"
cp "$1/libhoist_preload.so" "$libraries"

# hands_over OPTIONS: what PETSC_OPTIONS the program gets.
hands_over() {
    exits 0 "$copy" run printenv PETSC_OPTIONS
    [[ $(<out) == "$1" ]] || fail "PETSC_OPTIONS is not: $1"
}
hands_over "-dll_prepend \"$plugin\""
PETSC_OPTIONS='-ksp_view -a "b -dll_prepend c" %s' \
    hands_over "-ksp_view -a \"b -dll_prepend c\" %s -dll_prepend \"$plugin\""
PETSC_OPTIONS='-dll_prepend a.so -DLL_prepend "b c.so,d.so" -e' \
    hands_over "-dll_prepend a.so -DLL_prepend \"b c.so,d.so\" -e -dll_prepend \"$plugin,b c.so,d.so\""

# shellcheck disable=SC2016 # No shell may expand it.
literal='$(echo) *;'
exits 0 "$copy" run printf '[%s]' --help "$literal" '' -dll_prepend mine.so -x
[[ $(<out) == "[--help][$literal][][-dll_prepend][$plugin,mine.so][-x]" ]] || fail "the arguments"

exits 0 env LD_PRELOAD=libm.so.6 "$copy" run -- printenv LD_PRELOAD
prints '^libm.so.6:libhoist_preload.so$'
exits 0 "$copy" run cat /proc/self/maps
prints 'my tree/.*/libhoist_preload.so$'

exits 0 env HOIST_RUN_TAKE=stale, "$copy" run --take p_ --take=all --take '' -- printenv HOIST_RUN_TAKE
prints '^p_,all,,$'
for prefix in -p_ a,b; do
    exits 2 "$copy" run --take "$prefix" true
    says "--take needs 'all' or one KSP's options prefix"
done
exits 2 "$copy" run --take
says "--take needs"
exits 2 "$copy" run --take all
says "run needs a program's name"
exits 2 "$copy" run --tkae all true
says "before '--tkae'"

ln -s "$copy" shortcut
exits 0 ./shortcut run printenv PETSC_OPTIONS
grep -qF "$plugin" out || fail "the plug-in is not found through a link"

exits 42 "$copy" run sh -c 'exit 42'
exits 127 "$copy" run ./none
says "hoist: cannot run './none': No such file"
exits 127 "$copy" run shortcut
says "put ./ before"
exits 126 "$copy" run "$plugin"
says "Permission denied"
exits 2 "$copy" run
says "run needs a program's name"

# Any library can stand for the drop-in, which is of use without PETSc's plug-in too.
mv "my tree" tree
moved=$(realpath "tree/bin/$to_libraries")
cp "$moved/libhoist_preload.so" "$moved/libhoist_scalapack.so"
mv "$moved/libhoist_petsc.so" aside
exits 0 env LD_PRELOAD=libm.so.6 PETSC_OPTIONS=-mine tree/bin/hoist run printenv LD_PRELOAD PETSC_OPTIONS
[[ $(<out) == "libm.so.6:$moved/libhoist_preload.so:$moved/libhoist_scalapack.so"$'\n-mine' ]] ||
    fail "the drop-in is not preloaded"
exits 2 tree/bin/hoist run --take all true
says "this build of Hoist has no PETSc plug-in"
mv aside "$moved/libhoist_petsc.so"

mv tree my:tree
exits 2 env "LD_LIBRARY_PATH=$1" my:tree/bin/hoist run true
says "has a colon"
mv my:tree my,tree
exits 2 my,tree/bin/hoist run true
says "has a comma"
