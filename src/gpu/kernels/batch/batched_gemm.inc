/* The product C = alpha op(A) op(B) + beta C for the batches that the vendor's strided GEMM cannot
 * take, and the sum of two matrices. A thread keeps a tile of C in registers, and reads A and B
 * from global memory. */

/* A factor of 1 must not turn an infinite part into NaN. */
BODY scalar times_number(struct number factor, scalar x)
{
    return factor.im == 0 ? (real)factor.re * x : from_number(factor) * x;
}

/* c = factors_0 op(a) + factors_1 op(b) */
BODY void add_entries_body(const struct add_entries_args *a, int64_t item)
{
    const int64_t j = item < a->rows ? 0 : item / a->rows, i = item - j * a->rows;
    scalar sum = from_real(0);
    UNROLL
    for (int t = 0; t < 2; t++)
        if (!number_is_zero(a->factors[t]))
            sum = sum +
                  times_number(
                      a->factors[t],
                      conjugate_if(a->conjugate[t],
                                   ((const scalar *)
                                        a->terms[t])[i * a->strides[t][0] + j * a->strides[t][1]]));
    ((scalar *)a->c)[i * a->c_strides[0] + j * a->c_strides[1]] = sum;
}

/* C = alpha op(A) op(B) + beta C on one tile. Its rows lie `step` apart, so that neighbouring items
 * read neighbouring entries. */
BODY void multiply_tile(const struct batch_args *a, const struct member *m, int top, int step,
                        int left)
{
    const struct view x = a->ops[0] ? transposed(m->views[0]) : m->views[0],
                      y = a->ops[1] ? transposed(m->views[1]) : m->views[1], c = m->views[2];
    const int depth = number_is_zero(a->alpha) ? 0 : x.columns;
    scalar sums[GEMM_TILE * GEMM_TILE], column[GEMM_TILE], row[GEMM_TILE];
    UNROLL
    for (int t = 0; t < GEMM_TILE * GEMM_TILE; t++)
        sums[t] = from_real(0);
    for (int k = 0; k < depth; k++) {
        UNROLL
        for (int t = 0; t < GEMM_TILE; t++) {
            column[t] = top + t * step < c.rows
                            ? conjugate_if(a->ops[0] == HOIST_CONJUGATE_TRANSPOSE,
                                           ENTRY_OF(x, top + t * step, k))
                            : from_real(0);
            row[t] = left + t < c.columns ? conjugate_if(a->ops[1] == HOIST_CONJUGATE_TRANSPOSE,
                                                         ENTRY_OF(y, k, left + t))
                                          : from_real(0);
        }
        UNROLL
        for (int t = 0; t < GEMM_TILE * GEMM_TILE; t++)
            sums[t] = sums[t] + column[t % GEMM_TILE] * row[t / GEMM_TILE];
    }
    UNROLL
    for (int t = 0; t < GEMM_TILE * GEMM_TILE; t++) {
        const int i = top + t % GEMM_TILE * step, j = left + t / GEMM_TILE;
        if (i < c.rows && j < c.columns)
            ENTRY_OF(c, i, j) =
                times_number(a->alpha, sums[t]) +
                (number_is_zero(a->beta) ? from_real(0) : times_number(a->beta, ENTRY_OF(c, i, j)));
    }
}

/* Every member has the same number of items, which share its tiles. */
BODY void batched_gemm_body(const struct batch_args *a, int64_t item)
{
    const int64_t tiles = a->n / a->count;
    const bool interleaved = a->shapes[2].kind == HOIST_INTERLEAVED;
    const int64_t k = interleaved ? item % a->count : item / tiles,
                  tile = interleaved ? item / a->count : item % tiles;
    const struct member m = find_operands(a, k, BATCH_MULTIPLY, BATCH_OPERANDS);
    if (tile == 0 && a->info)
        a->info[k] = m.bad ? HOIST_INFO_BAD_MEMBER : 0;
    const int step = m.bad ? 0 : (m.views[2].rows + GEMM_TILE - 1) / GEMM_TILE;
    for (int64_t t = tile; step > 0 && t / step * GEMM_TILE < m.views[2].columns; t += tiles)
        multiply_tile(a, &m, (int)(t % step), step, (int)(t / step * GEMM_TILE));
}

/* Checks member k, and lists its addresses for the vendor's GEMM. */
BODY void list_operands_body(const struct batch_args *a, int64_t k)
{
    const struct member m = find_operands(a, k, BATCH_MULTIPLY, BATCH_OPERANDS);
    char *lists = (char *)a->workspace;
    const int64_t bytes = address_list_bytes(a->count);
    UNROLLED_FOR (operand, 0, BATCH_OPERANDS)
        ((void **)(lists + operand * bytes))[k] =
            m.bad ? (void *)(lists + BATCH_OPERANDS * bytes) : (void *)m.views[operand].at;
    a->info[k] = m.bad ? HOIST_INFO_BAD_MEMBER : 0;
}
