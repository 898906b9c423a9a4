/* Helpers of the sparse kernels: searches in sorted CSR rows, and reads of ghost entries. */

/* A lane's share of the positions from `begin` up to `end`. */
#define FOR_LANE(k, g, begin, end)                                                                 \
    for (int64_t(k) = (begin) + (g).lane; (k) < (end); (k) += (g).size)

BODY scalar group_total(struct group g, scalar x)
{
    (void)g;
    return make_scalar((real)group_sum(g, real_part(x)),
                       KERNEL_COMPLEX ? (real)group_sum(g, imaginary_part(x)) : 0);
}

/* The first position whose value is not below `wanted`, in an ascending array. */
BODY int64_t lower_bound(const int64_t *values, int64_t count, int64_t wanted)
{
    int64_t low = 0;
    while (low < count) {
        const int64_t middle = low + (count - low) / 2;
        if (values[middle] < wanted)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* The position of a column in a sorted row, or -1. */
BODY int64_t find_entry(const struct csr *m, int64_t row, int32_t column)
{
    int64_t low = m->starts[row], high = m->starts[row + 1];
    while (low < high) {
        const int64_t middle = low + (high - low) / 2;
        const int32_t found = m->columns[middle];
        if (found == column)
            return middle;
        if (found < column)
            low = middle + 1;
        else
            high = middle;
    }
    return -1;
}

BODY scalar entry_value(const struct csr *m, int64_t position)
{
    return position < 0 ? from_real(0) : ((const scalar *)m->values)[position];
}

BODY scalar remote_entry(const struct global_csr *remote, int64_t row, int64_t column)
{
    const int64_t begin = remote->starts[row], end = remote->starts[row + 1];
    const int64_t k = begin + lower_bound(remote->columns + begin, end - begin, column);
    return k < end && remote->columns[k] == column ? ((const scalar *)remote->values)[k]
                                                   : from_real(0);
}

/* The entry (column, row) of a square matrix with n own rows. The rows of ghost columns are in
 * `remote`. */
BODY scalar transposed_entry(const struct csr *m, const struct global_csr *remote, int64_t n,
                             int64_t first, int64_t row, int32_t column)
{
    return column < n ? entry_value(m, find_entry(m, column, (int32_t)row))
                      : remote_entry(remote, column - n, first + row);
}

/* x / |x|, and one for zero. */
BODY scalar phase_of(scalar x)
{
    if (imaginary_part(x) == 0)
        return from_real(real_part(x) < 0 ? -1 : 1);
    return over_real(x, (real)magnitude(x));
}

BODY scalar owned_or_ghost(const void *x, const void *ghosts, int64_t owned, int32_t column)
{
    return *(column < owned ? (const scalar *)x + column
                            : (const scalar *)ghosts + (column - owned));
}
