/* The bodies of the kernels in modes.h. */

/* The sum's column for entry k of a term, or INT32_MAX at the row's end. */
BODY int32_t column_in_sum(const struct csr *m, const int32_t *ghosts, int64_t owned, int64_t k,
                           int64_t end)
{
    if (k == end)
        return INT32_MAX;
    return m->columns[k] < owned ? m->columns[k] : ghosts[m->columns[k] - owned];
}

BODY void add_rows_body(const struct add_rows_args *a, int64_t i)
{
    const int64_t p_end = a->a.starts[i + 1], q_end = a->b.starts[i + 1];
    int64_t p = a->a.starts[i], q = a->b.starts[i], to = a->c.values ? a->c.starts[i] : 0;
    while (p < p_end || q < q_end) {
        const int32_t in_a = column_in_sum(&a->a, a->a_ghosts, a->n, p, p_end),
                      in_b = column_in_sum(&a->b, a->b_ghosts, a->n, q, q_end);
        const scalar x = entry_value(&a->a, in_a <= in_b ? p++ : -1),
                     y = entry_value(&a->b, in_b <= in_a ? q++ : -1);
        const scalar sum = from_number(
            number_of(a->of_a * (double)real_part(x) + a->of_b * (double)real_part(y),
                      a->of_a * (double)imaginary_part(x) + a->of_b * (double)imaginary_part(y)));
        if (is_zero(sum) && !a->keeps_zeros)
            continue;
        if (a->c.values)
            ((scalar *)a->c.values)[to] = sum;
        if (a->c.columns)
            a->c.columns[to] = in_a < in_b ? in_a : in_b;
        to++;
    }
    if (!a->c.values)
        a->c.starts[i] = to;
}

BODY void size_rows_body(const struct size_rows_args *a, int64_t i)
{
    struct row_size size = {0, 0, 0};
    for (int64_t k = a->m.starts[i]; k < a->m.starts[i + 1]; k++) {
        const int32_t column = a->m.columns[k];
        const scalar value = entry_value(&a->m, k);
        const double weight =
            a->weights ? magnitude(owned_or_ghost(a->weights, a->ghosts, a->n, column)) : 1;
        if (column == i)
            size.diagonal = real_part(value);
        else
            size.others += magnitude(value);
        if (magnitude(value) > a->negligible)
            size.largest = fmax(size.largest, weight * magnitude(value));
    }
    a->sizes[i] = size;
}

/* A sum and its rounding error, as in Dot2 of Ogita, Rump and Oishi. */
struct compensated {
    double sum, error;
};

/* Knuth's TwoSum. */
BODY void compensated_add(struct compensated *s, double term, double error)
{
    const double sum = s->sum + term, taken = sum - s->sum;
    s->error += (s->sum - (sum - taken)) + (term - taken) + error;
    s->sum = sum;
}

/* The compiler could fuse a plain product with the addition that follows it. */
BODY void compensated_add_product(struct compensated *s, double x, double y)
{
    const double product = fma(x, y, 0.0);
    compensated_add(s, product, fma(x, y, -product));
}

BODY double from_partner(struct group g, double value, int distance)
{
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits = group_read_position(g, bits, g.lane ^ distance);
    memcpy(&value, &bits, sizeof bits);
    (void)g, (void)distance;
    return value;
}

BODY double compensated_total(struct group g, struct compensated s)
{
    for (int distance = g.size / 2; distance > 0; distance /= 2) {
        const double sum = from_partner(g, s.sum, distance);
        compensated_add(&s, sum, from_partner(g, s.error, distance));
    }
    return s.sum + s.error;
}

BODY void compensated_spmv_body(const struct compensated_spmv_args *a, int64_t i, struct group g)
{
    struct compensated re = {0, 0}, im = {0, 0};
    double bound = 0;
    const int64_t end = a->m.starts[i + 1];
    FOR_LANE (k, g, a->m.starts[i], end) {
        const scalar value = entry_value(&a->m, k),
                     x = owned_or_ghost(a->x, a->ghosts, a->n, a->m.columns[k]);
        compensated_add_product(&re, real_part(value), real_part(x));
        if (KERNEL_COMPLEX) {
            compensated_add_product(&re, -imaginary_part(value), imaginary_part(x));
            compensated_add_product(&im, real_part(value), imaginary_part(x));
            compensated_add_product(&im, imaginary_part(value), real_part(x));
        }
        bound += magnitude(value) * magnitude(x);
    }
    const double real_total = compensated_total(g, re);
    const double imaginary_total = KERNEL_COMPLEX ? compensated_total(g, im) : 0;
    bound = group_sum(g, bound);
    if (g.lane > 0)
        return;
    const scalar x = ((const scalar *)a->x)[i];
    ((scalar *)a->y)[i] = from_number(number_of(real_total, imaginary_total));
    ((scalar *)a->bound)[i] = is_zero(x) ? x : (real)bound * over_real(x, (real)magnitude(x));
}
