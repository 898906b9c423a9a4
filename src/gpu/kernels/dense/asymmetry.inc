/* The bodies of the kernels in asymmetry.h. */

/* a_ij and a_ji, where i is `row` and j is `column` of the whole matrix. */
struct mirrored_pair {
    int64_t row, column;
    scalar lower, upper;
};

/* Returns false for an item in the padding or above the diagonal. */
BODY bool load_mirrored_pair(const struct mirrored_args *a, int64_t item,
                             struct mirrored_pair *pair)
{
    const int64_t patches_down = (a->rows + PATCH_ROWS - 1) / PATCH_ROWS;
    const int64_t patch = item / PATCH_ROWS / PATCH_COLUMNS, across = patch / patches_down;
    const int64_t i = (patch - across * patches_down) * PATCH_ROWS + item % PATCH_ROWS,
                  j = across * PATCH_COLUMNS + item / PATCH_ROWS % PATCH_COLUMNS;
    pair->row = a->first_row + i;
    pair->column = a->first_column + j;
    if (i >= a->rows || j >= a->columns || pair->row < pair->column)
        return false;
    pair->lower = ((const scalar *)a->block)[i + j * a->leading];
    pair->upper = ((const scalar *)a->mirror)[j + i * a->mirror_leading];
    return true;
}

BODY bool has_finite_parts(scalar x)
{
    return isfinite(real_part(x)) && isfinite(imaginary_part(x));
}

/* Doubles that are not negative are in the same order as these bits, with NaN last. */
BODY int64_t ordered_bits(double x)
{
    int64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits & INT64_MAX;
}

BODY void raise_to_magnitude(int64_t *maximum, scalar x)
{
    if (has_finite_parts(x))
        atomic_max(maximum, ordered_bits(magnitude(x)));
}

BODY void diagonal_magnitudes_body(const struct mirrored_args *a, int64_t j)
{
    const int64_t row = a->first_column + j;
    raise_to_magnitude(a->maxima + row,
                       ((const scalar *)a->block)[row - a->first_row + j * a->leading]);
}

BODY void row_magnitudes_body(const struct mirrored_args *a, int64_t item)
{
    struct mirrored_pair pair;
    if (!load_mirrored_pair(a, item, &pair))
        return;
    raise_to_magnitude(a->maxima + pair.row, pair.lower);
    raise_to_magnitude(a->maxima + pair.column, pair.upper);
}

BODY void row_asymmetries_body(const struct mirrored_args *a, int64_t item)
{
    struct mirrored_pair pair;
    if (!load_mirrored_pair(a, item, &pair))
        return;
    int64_t bits = ordered_bits(NAN);
    if (has_finite_parts(pair.lower) && has_finite_parts(pair.upper)) {
        const double re = (double)real_part(pair.lower) - (double)real_part(pair.upper);
        const double difference =
            KERNEL_COMPLEX
                ? hypot(re, (double)imaginary_part(pair.lower) + (double)imaginary_part(pair.upper))
                : fabs(re);
        if (difference <= a->negligible)
            return;
        /* The added half rounds the bits that are kept to nearest. */
        bits = ordered_bits(difference / (a->roots[pair.row] * a->roots[pair.column])) +
               KEY_COLUMN_BITS / 2;
    }
    atomic_max(a->maxima + pair.row, (bits & ~KEY_COLUMN_BITS) | (KEY_COLUMN_BITS - pair.column));
}
