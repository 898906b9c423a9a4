# Usage: awk -v values=FILE -f market.awk -f svd_residual.awk A U V
# Fails unless U and V have a column of length 1 for each line of FILE, and A v = sigma u.
function entry(file, i, j, re, im) { r[file, i, j] += re; c[file, i, j] += im; squares[file, j] += re ^ 2 + im ^ 2 }

END {
    while ((getline line <values) > 0) sigma[++count] = line + 0
    if (rows[2] != rows[1] || rows[3] != columns[1] || columns[2] != count || columns[3] != count) exit 1
    for (k = 1; k <= count; k++) {
        error = (squares[2, k] - 1) ^ 2 + (squares[3, k] - 1) ^ 2
        for (i = 1; i <= rows[1]; i++) {
            re = -sigma[k] * r[2, i, k]; im = -sigma[k] * c[2, i, k]
            for (j = 1; j <= columns[1]; j++) {
                re += r[1, i, j] * r[3, j, k] - c[1, i, j] * c[3, j, k]
                im += r[1, i, j] * c[3, j, k] + c[1, i, j] * r[3, j, k]
            }
            error += re ^ 2 + im ^ 2
        }
        if (error > 1e-26 || (error "") ~ /n/) exit 1
    }
}
