# shellcheck shell=bash
# Sourced by demo, fuzz and test, from the repository's root: installs what is missing, and builds.

build=${HOIST_BUILD_DIR:-$PWD/build}
missing=()

# PETSc's own MPI, if it built one, is the one that its programs need. The toolkit's installer
# leaves nvcc off the path.
if [[ -n ${PETSC_DIR:-} && -x $PETSC_DIR/${PETSC_ARCH:-}/bin/mpicc ]]; then
    PATH=$PETSC_DIR/${PETSC_ARCH:-}/bin:$PATH
fi
PATH=$PATH:/usr/local/cuda/bin

say() { printf '== %s\n' "$*"; }
have() { command -v "$1" >/dev/null; }
have_mpi() { have mpiexec && mpicc -E -x c - <<<'#include <mpi.h>'; }
have_package() { [[ $(dpkg-query -W -f '${db:Status-Status}' "$1") == installed ]]; }

# need PACKAGE CHECK...: notes the package as missing unless the check succeeds.
need() {
    "${@:2}" &>/dev/null || missing+=("$1")
}

install_missing() {
    ((${#missing[@]})) || return 0
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o Dpkg::Use-Pty=0)
    ((EUID == 0)) || apt=(sudo "${apt[@]}")
    if ! have apt-get || ! have "${apt[0]}"; then
        echo "Installing takes apt-get, and root or sudo. Install these, or their equivalents," \
            "and run this again: ${missing[*]}" >&2
        exit 1
    fi
    say "Installing ${missing[*]}"
    "${apt[@]}" update
    "${apt[@]}" install --yes --no-install-recommends "${missing[@]}" >/dev/null
    missing=()
}

install_build_needs() {
    need gcc have "${CC:-cc}"
    need g++ have "${CXX:-c++}"
    need gfortran have "${FC:-gfortran}"
    need cmake have cmake
    need ninja-build have ninja
    need pkg-config have pkg-config
    need openmpi-bin have_mpi
    need libopenmpi-dev have_mpi
    need libhwloc-dev pkg-config --exists hwloc
    need libopenblas-dev pkg-config --exists openblas
    need liblapacke-dev pkg-config --exists lapacke
    # These are built on the distribution's MPI, which need not be that of a user's PETSc.
    if [[ -z ${PETSC_DIR:-} ]]; then
        need libpetsc-real-dev pkg-config --exists PETSc
        need libslepc-real-dev pkg-config --exists SLEPc
        need libscalapack-mpi-dev have_package libscalapack-mpi-dev
    fi
    install_missing
}

# Prints the architectures of this machine's GPUs as a CMake list, such as "80;90", or nothing.
gpu_architectures() {
    local capabilities
    capabilities=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null) || return 0
    tr -d . <<<"$capabilities" | sort -u | paste -sd ';'
}

# configure CMAKE_ARGUMENT...
configure() {
    local generator=(-G Ninja)
    [[ ! -f $build/CMakeCache.txt ]] || generator=()
    say "Building in $build"
    cmake -S . -B "$build" "${generator[@]}" --log-level=WARNING "$@"
}

# compile TARGET...
compile() {
    cmake --build "$build" --parallel "$(nproc)" --target "$@"
}
