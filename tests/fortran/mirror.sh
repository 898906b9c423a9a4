#!/usr/bin/env bash
# Usage: mirror.sh CC FC MODULE_FOLDER LIBHOIST_FORTRAN MPI_HEADER_FOLDER
# The module has every public function, constant and struct of the C headers, apart from petsc.h,
# with the same values and layouts. The lists come from the headers, so an addition there fails.
source "$(dirname "$0")/../support/common.sh"
root=$here/../..
bindings=$root/bindings/fortran
cc=("$1" -I"$root/include" -I"${5:-.}")

for header in "$root"/include/hoist/*.h; do
    [[ $header == */petsc.h ]] || echo "#include <hoist/${header##*/}>"
done >headers.h
exits 0 "${cc[@]}" -E -dD -x c headers.h -o headers.i
awk -v structs="$bindings/c/structs.f90" -f "$root/tests/fortran/mirror.awk" headers.i

declared=$(grep -h '^HOIST_API' --exclude=petsc.h "$root"/include/hoist/*.h | grep -c .)
[[ $(grep -c . functions) == "$declared" ]] || fail "some of $declared functions were not parsed"
nm -D --undefined-only "$4" >called
sed -e ':join' -e '/&$/{N;s/&\n *//;b join' -e '}' "$bindings"/c/calls_*.f90 >interfaces
while read -r name count; do
    grep -qw "$name" called || fail "the module never calls $name"
    # glue.c calls this one, with a C communicator.
    [[ $name != hoist_context_create ]] || continue
    arguments=$(sed -n "s/.* function c_[a-z_]*(\(.*\)) *bind(c, name='$name')/\1/p" interfaces)
    [[ $(wc -w <<<"$arguments") == "$count" ]] || fail "$name takes $count arguments in C"
done <functions

exits 0 "${cc[@]}" mirror.c -o in_c
exits 0 "$2" -I"$3" mirror.f90 -o in_fortran
./in_c >c.txt
./in_fortran >fortran.txt
exits 0 diff c.txt fortran.txt
for line in 'HOIST_MAX_LEVELS 24' 'HOIST_DIVERGED_MONITOR -8' 'hoist_range.columns 24 8 integer'; do
    grep -qxF "$line" fortran.txt || fail "the comparison lacks: $line"
done
