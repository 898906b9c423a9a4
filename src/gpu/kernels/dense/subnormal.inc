/* The kernels of block.h that guard the vendor's solves and factorizations against subnormal
 * pivots, by substitution with true division and by scaling columns with powers of two. */

BODY scalar triangle_entry(const struct subnormal_args *a, int64_t i, int64_t j)
{
    return conjugate_if(a->conjugate, ((const scalar *)a->a)[i * a->down + j * a->across]);
}

BODY void flag_subnormal_diagonal_body(const struct subnormal_args *a, int64_t item)
{
    const real least_normal = (real)(sizeof(real) == sizeof(float) ? FLT_MIN : DBL_MIN);
    const int64_t j = item / a->order, i = item - j * a->order;
    ((scalar *)a->kept)[item] = ((const scalar *)a->b)[i + j * a->leading];
    if (j > 0)
        return;
    const real size = larger_part(triangle_entry(a, i, i));
    if (size > 0 && size < least_normal)
        *a->mark = a->stamp;
}

/* x_i = (b_i - sum of a_ik x_k) / a_ii */
BODY void divide_by_diagonal_body(const struct subnormal_args *a, int64_t j)
{
    if (*a->mark != a->stamp)
        return;
    scalar *x = (scalar *)a->b + j * a->leading;
    for (int64_t step = 0; step < a->order; step++) {
        const int64_t i = a->lower ? step : a->order - 1 - step, first = a->lower ? 0 : i + 1;
        scalar rest = ((const scalar *)a->kept)[i + j * a->order];
        for (int64_t k = first; k < first + step; k++)
            rest = rest - triangle_entry(a, i, k) * x[k];
        x[i] = quotient(rest, triangle_entry(a, i, i));
    }
}

BODY void column_exponents_body(const struct column_scaling_args *a, int64_t item)
{
    const real tiny = (real)(sizeof(real) == sizeof(float) ? 0x1p-63 : 0x1p-511);
    const int64_t j = item / a->parts;
    const scalar *column = (const scalar *)a->a + j * a->leading;
    real largest = 0;
    bool has_tiny = false;
    UNROLL_4
    for (int64_t i = item - j * a->parts; i < a->rows; i += a->parts) {
        const real size = larger_part(column[i]);
        largest = size > largest ? size : largest;
        has_tiny |= size > 0 && size < tiny;
    }
    atomic_max(a->exponents + j, shifted_exponent(make_scalar(largest, 0)));
    if (has_tiny)
        atomic_max(a->exponents + a->columns, 1);
}

/* The exponent of the power of two that column j is multiplied by. */
BODY int column_scaling(const struct column_scaling_args *a, int64_t j)
{
    const int64_t exponent = a->ceiling + EXPONENT_SHIFT - a->exponents[j];
    return a->exponents[j] > 0 && exponent > 0 ? (int)exponent : 0;
}

/* A = A D */
BODY void scale_columns_up_body(const struct column_scaling_args *a, int64_t item)
{
    if (a->exponents[a->columns] == 0)
        return;
    const int64_t j = item / a->parts;
    scalar *column = (scalar *)a->a + j * a->leading;
    for (int64_t i = item - j * a->parts; i < a->rows; i += a->parts)
        column[i] = times_power_of_two(column[i], column_scaling(a, j));
}

/* U = U D^-1. The first item takes the whole diagonal, backwards, to find the first pivot that
 * underflows to zero. */
BODY void scale_columns_down_body(const struct column_scaling_args *a, int64_t item)
{
    if (a->exponents[a->columns] == 0)
        return;
    const int64_t j = item / a->parts, steps = a->rows < a->columns ? a->rows : a->columns;
    scalar *column = (scalar *)a->a + j * a->leading;
    for (int64_t i = item - j * a->parts; i < j && i < a->rows; i += a->parts)
        column[i] = times_power_of_two(column[i], -column_scaling(a, j));
    for (int64_t k = steps - 1; item == 0 && k >= 0; k--) {
        scalar *pivot = (scalar *)a->a + k + k * a->leading;
        *pivot = times_power_of_two(*pivot, -column_scaling(a, k));
        if (a->info && is_zero(*pivot))
            *a->info = (int32_t)(k + 1);
    }
}
