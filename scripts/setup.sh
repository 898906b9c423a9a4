# shellcheck shell=bash
# Sourced by benchmark, demo, fuzz and test: installs what is missing, and builds from the
# repository's root.

build=${HOIST_BUILD_DIR:-$PWD/build}
missing=()
solver_settings=()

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

# Installs the missing packages, and fails if it cannot.
apt_install_missing() {
    ((${#missing[@]})) || return 0
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o Dpkg::Use-Pty=0)
    ((EUID == 0)) || apt=(sudo "${apt[@]}")
    have apt-get && have "${apt[0]}" || return 1
    say "Installing ${missing[*]}"
    "${apt[@]}" update && "${apt[@]}" install --yes --no-install-recommends "${missing[@]}" >/dev/null
}

install_missing() {
    if ! apt_install_missing; then
        echo "Installing takes apt-get, and root or sudo. Install these, or their equivalents," \
            "and run this again: ${missing[*]}" >&2
        exit 1
    fi
    missing=()
}

# try_install_missing PURPOSE: the same for packages that Hoist can do without.
try_install_missing() {
    apt_install_missing || say "Going on without ${missing[*]}, which $1"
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

# setting NAME: prints its value in the environment, or else in the build's CMake cache.
setting() {
    if [[ -n ${!1:-} ]]; then
        echo "${!1}"
    elif [[ -f $build/CMakeCache.txt ]]; then
        sed -n "s/^$1:[A-Z]*=//p" "$build/CMakeCache.txt"
    fi
}

# The sequential MUMPS needs no MPI, so it suits a user's own PETSc too.
install_mumps() {
    local folder
    folder=$(setting HOIST_MUMPS_DIR)
    if [[ -n $folder ]]; then
        solver_settings+=("-DHOIST_MUMPS_DIR=$folder")
        return
    fi
    need libmumps-seq-dev have_package libmumps-seq-dev
    need libscotch-dev have_package libscotch-dev
    try_install_missing "sparse factorizations on the CPU take"
}

# Whether cuDSS 1 is on the loader's path or in the toolkit.
have_cudss() {
    local toolkit folder folders
    toolkit=$(dirname "$(realpath "$(command -v nvcc)")")/..
    IFS=: read -ra folders <<<"${LD_LIBRARY_PATH:-}"
    for folder in "${folders[@]}" "$toolkit/lib64" "$toolkit/lib"; do
        [[ ! -e $folder/libcudss.so.1 ]] || return 0
    done
    [[ $(PATH=$PATH:/sbin:/usr/sbin ldconfig -p 2>/dev/null) == *"libcudss.so.1 "* ]]
}

# unpack_wheel REQUIREMENT FOLDER: the folder gets its name once it is complete.
unpack_wheel() {
    need python3-pip python3 -m pip --version
    try_install_missing "fetching NVIDIA's libraries takes"
    say "Unpacking $1 into $2"
    rm -rf "$2.part"
    PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --disable-pip-version-check \
        --no-deps --no-compile --only-binary :all: --target "$2.part" "$1" && mv "$2.part" "$2"
}

cuda_release() { nvcc --version | sed -nE 's/.*release ([0-9]+)\..*/\1/p'; }

# Unpacks the newest cuSOLVER for nvcc's release into the build directory, and prints its folder. The
# library's own major version is one less.
install_cusolver() {
    local release wheel name=nvidia-cusolver
    release=$(cuda_release)
    wheel=$(realpath -m "$build")/cusolver-cu$release
    ((release > 12)) || name+=-cu$release
    [[ -d $wheel ]] || unpack_wheel "$name==$((release - 1)).*" "$wheel" >&2 || return
    dirname "$wheel"/nvidia/*/lib
}

# NVIDIA's wheel for nvcc's release goes into the build directory.
install_cudss() {
    local folder release wheel
    release=$(cuda_release)
    wheel=$(realpath -m "$build")/cudss-cu$release
    folder=$(setting HOIST_CUDSS_DIR)
    if [[ -z ${HOIST_CUDSS_DIR:-} && ! -e $folder/lib/libcudss.so.1 ]]; then
        ! have_cudss || return 0
        if [[ ! -d $wheel ]] && ! unpack_wheel "nvidia-cudss-cu$release==1.0.*" "$wheel"; then
            say "Going on without cuDSS, which sparse factorizations on the GPU take"
            return
        fi
        folder=$wheel/nvidia/cu$release
    fi
    solver_settings+=("-DHOIST_CUDSS_DIR=$folder")
}

# What the sparse direct solvers take. Everything else works without them.
install_solver_needs() {
    install_mumps
    if have nvcc && [[ -n $(gpu_architectures) ]]; then
        install_cudss
    fi
}

# configure CMAKE_ARGUMENT...
configure() {
    local generator=(-G Ninja)
    [[ ! -f $build/CMakeCache.txt ]] || generator=()
    say "Building in $build"
    cmake -S . -B "$build" "${generator[@]}" --log-level=WARNING "${solver_settings[@]}" "$@"
}

# compile TARGET...
compile() {
    cmake --build "$build" --parallel "$(nproc)" --target "$@"
}
