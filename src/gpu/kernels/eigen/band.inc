/* The bodies of the kernels in band.h, apart from bulge chasing itself. The WY factors are formed
 * by the UT transform, T^-1 = striu(V^H V) + diag(V^H V) / 2. */

/* The entry that an item stands for, which may lie outside the rectangle. */
BODY void find_in_patches(int64_t item, int64_t rows, int64_t *i, int64_t *j)
{
    const int64_t patch = item / PATCH / PATCH, down = (rows + PATCH - 1) / PATCH;
    *i = patch % down * PATCH + item % PATCH;
    *j = patch / down * PATCH + item / PATCH % PATCH;
}

/* a_ij = conj(a_ji) */
BODY void mirror_entries_body(const struct mirror_entries_args *a, int64_t item)
{
    int64_t i, run;
    find_in_patches(item, a->order, &i, &run);
    const int64_t left = run * MIRRORED_RUN, begin = a->from_upper ? 0 : i,
                  end = a->from_upper ? i + 1 : a->order;
    if (i >= a->order || left >= end || left + MIRRORED_RUN <= begin)
        return;
    scalar *entries = (scalar *)a->a, x[MIRRORED_RUN];
    UNROLL
    for (int k = 0; k < MIRRORED_RUN; k++)
        x[k] =
            left + k >= begin && left + k < end ? entries[left + k + i * a->leading] : from_real(0);
    UNROLL
    for (int k = 0; k < MIRRORED_RUN; k++)
        if (left + k >= begin && left + k < end)
            entries[i + (left + k) * a->leading] = i == left + k && a->real_diagonal
                                                       ? make_scalar(real_part(x[k]), 0)
                                                       : conjugate(x[k]);
}

BODY void pack_and_flag_tiny_body(const struct pack_and_flag_tiny_args *a, int64_t item)
{
    const int64_t j = item / a->order, i = item - j * a->order;
    const scalar x = ((const scalar *)a->a)[i + j * a->leading];
    const double size = fabs((double)real_part(x)) + fabs((double)imaginary_part(x));
    ((scalar *)a->spare)[item] = x;
    if (size > 0 && size < a->floor)
        atomic_max(a->mark, 1);
}

/* A = D_rows A D_columns */
BODY void scale_both_sides_body(const struct scale_both_sides_args *a, int64_t item)
{
    const int64_t j = item / a->rows, i = item - j * a->rows;
    const int64_t row = global_index(a->places[0], i), column = global_index(a->places[1], j);
    const double factor = a->row_factors[row].factor * a->column_factors[column].factor;
    const int exponent = (int)(a->row_factors[row].exponent + a->column_factors[column].exponent);
    scalar *entry = (scalar *)a->a + i + j * a->leading;
    if (factor == 0 || (a->lower && row < column))
        *entry = from_real(row == column ? a->vacant : 0);
    else
        *entry = (real)factor * times_power_of_two(*entry, exponent);
}

BODY void measure_columns_body(const struct measure_columns_args *a, int64_t item)
{
    const scalar *column = (const scalar *)a->a + item / a->parts * a->leading;
    double largest = 0, sum = 0;
    for (int64_t i = item % a->parts; i < a->rows; i += a->parts) {
        const double re = fabs((double)real_part(column[i]));
        const double im = fabs((double)imaginary_part(column[i]));
        const double size =
            (re > im || isnan(re) ? re : im) * a->weights[global_index(a->row_places, i)];
        largest = size > largest || isnan(size) ? size : largest;
        sum += size;
    }
    a->measures[item].largest = largest;
    a->measures[item].sum = sum;
}

/* band(i - j, j) = a_ij */
BODY void extract_band_body(const struct extract_band_args *a, int64_t item)
{
    const int64_t j = item / a->rows, i = item - j * a->rows;
    const int64_t column = global_index(a->places[1], j),
                  depth = global_index(a->places[0], i) - column;
    if (depth >= 0 && depth <= a->width)
        ((scalar *)a->band)[depth + column * 2 * a->width] =
            ((const scalar *)a->a)[i + j * a->leading];
}

BODY void extract_tridiagonal_body(const struct extract_tridiagonal_args *a, int64_t j)
{
    for (int depth = 0; depth < 2; depth++) {
        const scalar x = ((const scalar *)a->band)[depth + j * 2 * a->width];
        a->pairs[2 * j + depth].re = real_part(x);
        a->pairs[2 * j + depth].im = imaginary_part(x);
    }
}

/* Column s of a step's V is sweep s's reflector, shifted down by s + 1 rows. */
BODY void expand_sweeps_body(const struct sweep_block_args *a, int64_t item)
{
    const int64_t height = a->width + a->group, column = item / height;
    const int64_t step = column / a->group, sweep = column - step * a->group;
    const int64_t i = item - column * height - sweep - 1, at = step * a->width + i;
    ((scalar *)a->v)[item] = i >= 0 && i < a->width && at < a->length - sweep
                                 ? ((const scalar *)a->stored)[at + sweep * a->length]
                                 : from_real(0);
}

/* T^-1(s - back, s) = v_(s - back)^H v_s */
BODY void overlap_sweeps_body(const struct sweep_block_args *a, int64_t item)
{
    const int64_t height = a->width + a->group, column = item / a->width;
    const int64_t back = item - column * a->width, sweep = column % a->group;
    const scalar *v = (const scalar *)a->v + column * height + sweep + 1;
    struct number sum = {0, 0};
    for (int64_t i = 0; back <= sweep && i < a->width - back; i++)
        add_product(&sum, v[i - back * height], v[i]);
    /* Dividing by the norm as it was stored makes each reflector unitary to the last bit. */
    ((scalar *)a->overlaps)[item] =
        back > 0 ? from_number(sum) : from_real(sum.re > 0 ? sum.re / 2 : 1);
}

/* u_j = (v_j - sum over k < j of u_k T^-1(k, j)) / T^-1(j, j), in one row. */
BODY void solve_sweep_factor_body(const struct sweep_block_args *a, int64_t item)
{
    const int64_t height = a->width + a->group, step = item / height, i = item - step * height;
    const scalar *v = (const scalar *)a->v + step * a->group * height + i;
    const scalar *overlaps = (const scalar *)a->overlaps + step * a->group * a->width;
    scalar *u = (scalar *)a->u + step * a->group * height + i;
    /* Reflectors before this one end above the row. */
    const int64_t first = i > a->width ? i - a->width : 0;
    for (int64_t j = 0; j < a->group; j++, overlaps += a->width) {
        const int64_t reach = j - first < a->width ? j - first : a->width - 1;
        scalar sum = v[j * height];
        for (int64_t back = reach; back > 0; back--)
            sum = sum - u[(j - back) * height] * overlaps[back];
        u[j * height] = (1 / real_part(overlaps[0])) * sum;
    }
}

BODY void place_vectors_body(const struct place_vectors_args *a, int64_t item)
{
    int64_t i, j;
    find_in_patches(item, a->rows, &i, &j);
    if (i < a->rows && j < a->columns)
        ((scalar *)a->x)[i + j * a->leading] =
            ((const real *)a->real_rows)[j + i * a->real_leading] * from_number(a->phases[i]);
}
