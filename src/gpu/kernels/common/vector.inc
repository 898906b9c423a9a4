/* The bodies of the kernels in vector.h, which has their formulas. Each makes one pass over its
 * vectors, and sums are accumulated in double precision. */

BODY void fill_vector_body(const struct fill_vector_args *a, int64_t i)
{
    const int64_t id = a->first + i;
    const double u = ldexp((double)scramble((uint32_t)(id ^ id >> 31)), -30) - 1;
    ((scalar *)a->y)[i] = from_real(a->value + a->noise * u);
}

BODY void rescale_body(const struct rescale_args *a, int64_t i)
{
    const scalar y = times_power_of_two(((const scalar *)a->x)[i], a->exponent);
    ((scalar *)a->y)[i] = a->conjugate ? conjugate(y) : y;
}

BODY void weigh_body(const struct weigh_args *a, int64_t i)
{
    const scalar y = (real)a->factor * ((const scalar *)a->x)[i];
    ((scalar *)a->y)[i] = a->weights ? ((const scalar *)a->weights)[i] * y : y;
}

BODY void divide_body(const struct weigh_args *a, int64_t i)
{
    ((scalar *)a->y)[i] =
        (1 / real_part(((const scalar *)a->weights)[i])) * ((const scalar *)a->x)[i];
}

BODY void add_vectors_body(const struct add_vectors_args *a, int64_t i)
{
    scalar *y = (scalar *)a->y + i;
    *y = ((const scalar *)a->x)[i] + (real)a->of_y * *y;
}

BODY void gather_body(const struct gather_args *a, int64_t i)
{
    ((scalar *)a->y)[i] = ((const scalar *)a->x)[a->index[i]];
}

BODY void gather_columns_body(const struct gather_columns_args *a, int64_t i)
{
    UNROLLED_FOR (j, 0, COLUMNS_AT_ONCE)
        if (j < a->count)
            ((scalar *)a->y)[a->count * i + j] = ((const scalar *)a->x[j])[a->index[i]];
}

BODY void gather_items_body(const struct gather_items_args *a, int64_t i)
{
    const int64_t row = a->width == 1 ? i : i / a->width, part = i - row * a->width;
    const int64_t first = a->starts ? a->starts[row] : row;
    const int64_t end = a->starts ? a->starts[row + 1] : row + 1;
    const scalar *x = (const scalar *)a->x + part;
    scalar *y = (scalar *)a->y + (a->targets ? a->targets[row] : row) * a->width + part;
    scalar sum = x[a->index[first] * a->width];
    if (a->adds)
        sum = *y + sum;
    for (int64_t p = first + 1; p < end; p++)
        sum = sum + x[a->index[p] * a->width];
    *y = sum;
}

BODY void largest_exponent_body(const struct largest_exponent_args *a, int64_t i)
{
    atomic_max(a->exponent, shifted_exponent(((const scalar *)a->x)[i]));
}

/* base_i + sign * sum of coefficients_j v_j(i) */
BODY scalar combination(const struct combine_args *a, int64_t i)
{
    scalar sum = from_real(0);
    UNROLL
    for (int j = 0; j < VECTORS_AT_ONCE; j++)
        if (j < a->count)
            sum = sum + from_number(a->coefficients[j]) * ((const scalar *)a->v[j])[i];
    sum = (real)a->sign * sum;
    return a->base ? ((const scalar *)a->base)[i] + sum : sum;
}

BODY void combine_body(const struct combine_args *a, int64_t i)
{
    ((scalar *)a->y)[i] = combination(a, i);
}

BODY void combine_and_dot_body(const struct combine_args *a, int64_t i, struct number *sums)
{
    const scalar y = combination(a, i);
    add_product(&sums[0], y, y);
    if (a->other)
        add_product(&sums[1], ((const scalar *)a->other)[i], y);
    ((scalar *)a->y)[i] = y;
}

BODY void weighted_square_body(const struct weighted_square_args *a, int64_t i, struct number *sums)
{
    const scalar y = ((const scalar *)a->weights)[i] * ((const scalar *)a->x)[i];
    add_product(sums, y, y);
}

BODY void dots_body(const struct dots_args *a, int64_t i, struct number *sums)
{
    const scalar w = ((const scalar *)a->w)[i];
    scalar v[VECTORS_AT_ONCE];
    UNROLL
    for (int j = 0; j < VECTORS_AT_ONCE; j++)
        v[j] = j < a->sum_count ? ((const scalar *)a->v[j])[i] : from_real(0);
    UNROLL
    for (int j = 0; j < VECTORS_AT_ONCE; j++)
        if (j < a->sum_count)
            add_product(&sums[j], v[j], w);
}
