# shellcheck shell=bash
# Runs `hoist eig`, and checks its eigenpairs.
source "$(dirname "${BASH_SOURCE[0]}")/systems.sh"

# eig RANKS ARGUMENT...: a run that succeeds.
eig() {
    rm -f z.mtx
    exits 0 "$LAUNCH" "$1" "$HOIST" eig "${@:2}"
}

# values_are TOLERANCE [VALUE...]: standard output has these numbers, one a line, and nothing else.
values_are() {
    awk -v tolerance="$1" -v wanted="${*:2}" 'BEGIN { n = split(wanted, x) }
        /^-?[0-9][-+.e0-9]*$/ && $1 - x[NR] <= tolerance + 0 && x[NR] - $1 <= tolerance + 0 { right++ }
        END { exit right != n || NR != n }' out || fail "the eigenvalues are not ${*:2}"
}

# vectors_fit A [B]: z.mtx has eigenvectors, orthonormal under B, for the values on standard output.
vectors_fit() {
    local measures residual skew
    measures=$(awk -v values=out -f "$here/market.awk" -f "$here/eigen_residual.awk" z.mtx "$@") ||
        fail "the vectors have the wrong shape or are not finite"
    read -r residual skew <<<"$measures"
    holds "$residual" '<=' 2 || fail "the residual is $residual n eps"
    holds "$skew" '<=' 2 || fail "the vectors are $skew n eps from orthonormal"
}

# reports NAME TEXT
reports() {
    [[ $(reported "$1") == "$2" ]] || fail "the report does not say $1: $2"
}
