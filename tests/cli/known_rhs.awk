# Usage: awk -f market.awk -f known_rhs.awk A X
# Prints the array A X, for an X of one column.
function entry(file, i, j, re, im) {
    if (file == 1) { n++; ai[n] = i; aj[n] = j; ar[n] = re; ac[n] = im }
    else { xr[i] = re; xc[i] = im }
    if (field == "complex") complex = 1
}

END {
    for (k = 1; k <= n; k++) {
        br[ai[k]] += ar[k] * xr[aj[k]] - ac[k] * xc[aj[k]]
        bc[ai[k]] += ar[k] * xc[aj[k]] + ac[k] * xr[aj[k]]
    }
    print "%%MatrixMarket matrix array", (complex ? "complex" : "real"), "general\n" rows[1], 1
    for (i = 1; i <= rows[1]; i++) printf(complex ? "%.17g %.17g\n" : "%.17g\n", br[i], bc[i])
}
