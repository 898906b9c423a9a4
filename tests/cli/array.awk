# Usage: awk -f market.awk -f array.awk A
# Prints the matrix as a general array.
function entry(file, i, j, re, im) { ar[i, j] += re; ac[i, j] += im }

END {
    complex = field == "complex"
    print "%%MatrixMarket matrix array", (complex ? "complex" : "real"), "general\n" rows[1], columns[1]
    for (j = 1; j <= columns[1]; j++)
        for (i = 1; i <= rows[1]; i++)
            if ((i, j) in ar) printf(complex ? "%.17g %.17g\n" : "%.17g\n", ar[i, j], ac[i, j])
            else print (complex ? "0 0" : 0)
}
