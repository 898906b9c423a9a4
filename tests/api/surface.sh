#!/usr/bin/env bash
# Usage: surface.sh LIBRARY_FOLDER [FC MODULE_FOLDER]
# What programs and scripts can depend on is exactly what the lists beside this file say. Add a line
# for something new. A line that has been released must stay.
source "$(dirname "$0")/../support/common.sh"
root=$here/../..
api=$here

# matches NAME: standard input has the lines of NAME.txt.
matches() {
    sort -u >"$1.txt"
    latest="comparing tests/api/$1.txt (<) with the build (>)"
    diff "$api/$1.txt" "$1.txt" >out || fail "the interface has changed"
}

exported() {
    nm --dynamic --defined-only "$1" | awk '$3 !~ /^(_end|_edata|__bss_start|__odr_asan.*)$/ { print $3 }'
}

mapfile -t headers < <(find "$root/include/hoist" -name '*.h' ! -name petsc.h)
{
    awk -v RS='\001' -f "$api/declarations.awk" "${headers[@]}"
    sed -nE 's/^(static inline|HOIST_API) (PetscErrorCode Hoist[^)]*\)).*/\2/p' "$root/include/hoist/petsc.h"
} | matches c

# So nothing is exported that no header describes.
sed -nE 's/^HOIST_API [^(]*(hoist_[a-z_]+)\(.*/\1/p' c.txt | sort >declared
exits 0 diff declared <(exported "$1/libhoist.so" | sort)

{
    "$HOIST" options | sed -nE 's/^  ([a-z_]+=[^ ]+).*/option \1/p'
    for command in $("$HOIST" --help | sed -nE 's/^  ([a-z]+) .*/\1/p'); do
        echo "hoist $command"
        "$HOIST" "$command" --help | { grep -oE '^  (-[a-z], )?--[a-z]+' || true; } | tr , '\n' |
            sed "s/^ */hoist $command /"
    done
} | matches options

sed 's/\\f[BIR]//g; s/\\-/-/g' "$root/docs/hoist.1" >manual
while read -r _ command flag; do
    grep -qwe "${flag:-$command}" manual || fail "the manual page lacks hoist $command $flag"
done < <(grep '^hoist' options.txt)

if [[ -e $1/libhoist_scalapack.so ]]; then
    exported "$1/libhoist_scalapack.so" | grep -v '^__elpa_impl_MOD_' | matches scalapack
fi
if [[ -e $1/libhoist_lapack.so ]]; then
    exported "$1/libhoist_lapack.so" | matches lapack
fi
if (($# > 1)); then
    exported "$1/libhoist_fortran.so" | grep -E '^hoist_[a-z_0-9]*_$' | matches fortran77
    { sed 's/^/use hoist, only: /' "$api/fortran.txt" && echo end; } >names.f90
    exits 0 "$2" -I"$3" -c names.f90
fi
