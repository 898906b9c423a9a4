#!/usr/bin/env bash
# The command writes .npy files whole or not at all, and reads them where it reads Matrix Market.
source "$(dirname "$0")/systems.sh"

# as_market FILE ROWS COLUMNS: od, not Hoist, turns a written file's values into text.
as_market() {
    printf '%s\n' '%%MatrixMarket matrix array real general' "$2 $3"
    od --address-radix=n --skip-bytes=128 --format=f8 --width=8 --output-duplicates "$1"
}

has_shape() {
    [[ $(head -c 128 "$1" | tail -c 118) == "{'descr': '<f8', 'fortran_order': True, 'shape': $2, }"* ]] ||
        fail "$1 is not of the shape $2"
}

laplacian 5 >a.mtx
exits 0 "$LAUNCH" 3 "$HOIST" solve a.mtx -o ones.npy
has_shape ones.npy '(25,)'
as_market ones.npy 25 1 >ones.mtx
residual_within 1e-8 a.mtx ones.mtx

# The eigenvectors are a dense, orthogonal matrix, which is not symmetric.
exits 0 "$LAUNCH" 3 "$HOIST" eig a.mtx --vectors z.NPY
has_shape z.NPY '(25, 25)'
as_market z.NPY 25 25 >z.mtx
exits 0 "$LAUNCH" 2 "$HOIST" solve z.NPY ones.npy -o x.npy
says 'lu, factors'
has_shape x.npy '(25,)'
as_market x.npy 25 1 >x.mtx
residual_within 1e-13 z.mtx x.mtx ones.mtx
exits 0 "$LAUNCH" 3 "$HOIST" solve z.NPY x.npy --transpose
mv out y.mtx
paste <(tail -n +3 y.mtx) <(tail -n +3 ones.mtx) | awk '!(($1 - $2) ^ 2 < 1e-24) { exit 1 }' ||
    fail "solves with an orthogonal matrix and its transpose do not undo each other"
exits 0 "$LAUNCH" 2 "$HOIST" solve a.mtx z.NPY
residual_within 1e-8 a.mtx out z.mtx
exits 2 "$LAUNCH" 2 "$HOIST" eig z.NPY
says 'z.NPY: eig needs a symmetric'
exits 2 "$LAUNCH" 2 "$HOIST" eig ones.npy
says 'ones.npy: the matrix is 25 x 1'

head -c 1000 z.NPY >short.npy
exits 2 "$LAUNCH" 2 "$HOIST" solve short.npy
says 'the file is cut short'
mkfifo pipe.npy
exits 2 "$LAUNCH" 2 "$HOIST" solve a.mtx -o pipe.npy
says 'cannot be a pipe'
cat ones.npy >pipe.npy &
exits 2 "$LAUNCH" 2 "$HOIST" solve a.mtx pipe.npy
says 'cannot be a pipe'
wait

# One rank works in another folder, as on a node that does not share the first one's.
mkdir elsewhere
cat >apart <<'END'
#!/usr/bin/env bash
((${OMPI_COMM_WORLD_RANK:-$PMI_RANK} == 0)) || cd elsewhere
exec "$@"
END
chmod +x apart
exits 2 "$LAUNCH" 2 ./apart "$HOIST" solve z.NPY
says 'every rank must see a .npy file'
cp ones.npy elsewhere/z.NPY
exits 2 "$LAUNCH" 2 ./apart "$HOIST" solve z.NPY
says 'see different files'
exits 2 "$LAUNCH" 2 ./apart "$HOIST" solve a.mtx -o new.npy
says "every rank must see a .npy file's folder"
[[ ! -e new.npy && -z $(find . -name '.hoist-*') ]] || fail "a file was left behind"
