#!/usr/bin/env bash
# Usage: commands.sh CMAKE BUILD_FOLDER BIN_FOLDER LIB_FOLDER PRESSURE TWO_PHASE SCALAPACK_APP SLEPC_APP
#        LIBSCALAPACK
# Runs each page's `sh` blocks against an installed Hoist, with examples as the reader's programs and
# at most two ranks. A block marked `sh by hand` needs a cluster, root or minutes, and is only parsed.
source "$(dirname "$0")/../cli/systems.sh"
root=$(realpath "$here/../..")
export PREFIX=$PWD/prefix PRESSURE=$5 TWO_PHASE=$6 SLEPC_APP=$8
exits 0 env -u DESTDIR "$1" --install "$2" --prefix "$PREFIX"
export PATH=$PWD/shims:$PREFIX/$3:$PATH PKG_CONFIG_PATH=$PREFIX/$4/pkgconfig
export LD_LIBRARY_PATH=$PREFIX/$4${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
export HOIST_OPTIONS="offload_min=0 ${HOIST_OPTIONS:-} check=0"

mkdir shims
cat >shims/mpirun <<'END'
#!/usr/bin/env bash
while [[ $1 == -* ]]; do shift 2; done
exec "$LAUNCH" 2 "$@"
END
cat >app <<'END'
#!/usr/bin/env bash
case $* in
*-eps_*) exec "$SLEPC_APP" -n 100 "$@" ;;
*-p_*) exec "$TWO_PHASE" -steps 1 "$@" ;;
*) exec "$PRESSURE" -n 8 -steps 1 "$@" ;;
esac
END
chmod +x shims/mpirun app
ln -s mpirun shims/srun
ln -s "$7" scalapack_app
ln -s "$9" "$PREFIX/lib/libscalapack.so"
ln -s "$2" build
cp "$root/examples/no_mpi.c" fit.c
cp "$root/examples/string_modes.f90" app.f90
cp "$root/examples/scalapack/loaded_string.f" app.f
laplacian 11 | tee A.mtx B.mtx H.mtx S.mtx | gzip >A.mtx.gz
exits 0 hoist eig A.mtx --vectors B.npy
exits 0 hoist solve A.mtx B.mtx -o A.npy

# blocks PAGE MARK: the lines of the blocks that open with that mark.
blocks() {
    awk -v opening="\`\`\`$2" '/^```/ { inside = $0 == opening; next } inside' "$1"
}

for page in "$root/README.md" "$root"/docs/*.md; do
    latest=$page
    ! awk '/^```/ { fenced = !fenced } !fenced' "$page" |
        grep -E '^    ([A-Z_]+=|(mpi[a-z0-9]*|srun|hoist|cmake|cc|use|call) |(scripts|tests|build)/)' ||
        fail "these lines are in no fenced block"
    blocks "$page" 'sh by hand' >script
    exits 0 bash -n script
    blocks "$page" sh >script
    exits 0 bash -eo pipefail script
    latest=$page
    ! grep -E 'served no call|is not available|all ScaLAPACK calls are passed on' err ||
        fail "a command did not reach Hoist"
done
