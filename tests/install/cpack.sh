#!/usr/bin/env bash
# Usage: cpack.sh CMAKE CPACK BUILD_FOLDER MPICC GENERATOR PETSC_PROGRAM
# Programs build and run against the unpacked Debian package, and the source archive configures.
source "$(dirname "$0")/../support/common.sh"
export CMAKE_GENERATOR=$5
if ! command -v dpkg-shlibdeps; then
    skip "there is no dpkg-shlibdeps"
fi

exits 0 "$2" --config "$3/CPackConfig.cmake" -B "$PWD"
exits 0 dpkg-deb --field hoist_*.deb Depends
prints 'libopenblas0.*libhwloc'
exits 0 dpkg-deb --extract hoist_*.deb root
[[ -s root/usr/share/man/man1/hoist.1 && -s root/usr/share/doc/hoist/docs/petsc.md ]] ||
    fail "the manual is missing"
if [[ -n $(find "$3" -name libhoist_mumps.so -print -quit) ]]; then
    exits 0 "$WRAP" root/usr/bin/hoist devices
    says "sparse factorizations by MUMPS: yes"
fi
[[ -z $(find root -name 'libcudss*') ]] || fail "the package holds NVIDIA's library"

for language in install fortran; do
    cp -R "$here/../$language/project" "$language"
    exits 0 "$1" -S "$language" -B "$language/built" -DCMAKE_PREFIX_PATH="$PWD/root/usr" \
        -DMPI_C_COMPILER="$4"
    exits 0 "$1" --build "$language/built"
done
exits 0 "$LAUNCH" 2 install/built/program
prints '^rank 1: 50 of 50 right$'
exits 0 "$WRAP" fortran/built/program
prints '^success 1.000 3.000$'
exits 0 "$LAUNCH" 2 root/usr/bin/hoist run "$6" -n 8 -steps 1 -ksp_type hoist -pc_type hoist
prints '^step 1: .* relative residual [0-9.]+e-(09|1.),'

exits 0 "$2" --config "$3/CPackSourceConfig.cmake" -B "$PWD"
exits 0 tar --extract --verbose --file hoist-*.tar.gz
! grep -E 'CMakeCache|/\.git/' out || fail "the archive holds a build or a repository"
exits 0 "$1" -S hoist-*/ -B configured -DMPI_C_COMPILER="$4" -DHOIST_CUDA=OFF
