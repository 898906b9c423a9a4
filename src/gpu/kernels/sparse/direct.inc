/* The bodies of the kernels in direct.h. */

BODY int32_t target_of(const int32_t *targets, int64_t i)
{
    return targets ? targets[i] : (int32_t)i;
}

BODY void pattern_keys_body(const struct pattern_args *a, int64_t i, struct group g)
{
    const int64_t row = target_of(a->targets, i), n = a->n;
    if (g.lane == 0)
        a->keys[i] = i * n + i;
    FOR_LANE (k, g, a->m.starts[i], a->m.starts[i + 1]) {
        const int64_t own = row * n + a->m.columns[k], mirrored = a->m.columns[k] * n + row;
        if (a->upper) {
            a->keys[n + k] = own < mirrored ? own : mirrored;
        } else {
            a->keys[n + 2 * k] = own;
            a->keys[n + 2 * k + 1] = mirrored;
        }
    }
}

BODY void pattern_starts_body(const struct pattern_args *a, int64_t i)
{
    a->m.starts[i] = a->places[lower_bound(a->keys, a->count, i * a->order)];
}

BODY void pattern_columns_body(const struct pattern_args *a, int64_t k)
{
    if (a->places[k + 1] > a->places[k])
        a->m.columns[a->places[k]] = (int32_t)(a->keys[k] % a->order);
}

/* SplitMix64's finalizer. */
BODY uint64_t mix_bits(uint64_t x)
{
    x += 0x9e3779b97f4a7c15U;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9U;
    x = (x ^ x >> 27) * 0x94d049bb133111ebU;
    return x ^ x >> 31;
}

BODY void hash_rows_body(const struct compression_args *a, int64_t i)
{
    uint64_t hash = 0;
    for (int64_t k = a->m.starts[i]; k < a->m.starts[i + 1]; k++)
        hash += mix_bits((uint64_t)a->m.columns[k]);
    a->hashes[i] = hash;
}

/* Rows with the same columns are neighbours, and the diagonal ends the search. */
BODY void find_leaders_body(const struct compression_args *a, int64_t i)
{
    int64_t k = a->m.starts[i];
    while (a->hashes[a->m.columns[k]] != a->hashes[i])
        k++;
    a->leaders[i] = a->m.columns[k];
}

BODY void list_leaders_body(const struct compression_args *a, int64_t i)
{
    int64_t count = 0;
    for (int64_t k = a->m.starts[i]; a->leaders[i] == i && k < a->m.starts[i + 1]; k++) {
        const int32_t j = a->m.columns[k];
        if (j == i || a->leaders[j] != j)
            continue;
        if (a->to.columns)
            a->to.columns[a->to.starts[i] + count] = j;
        count++;
    }
    if (!a->to.columns)
        a->to.starts[i] = count;
}

BODY void entry_logarithms_body(const struct entry_logarithms_args *a, int64_t k)
{
    a->logarithms[k] = (float)log2(fmax(magnitude(((const scalar *)a->values)[k]), DBL_MIN));
}

/* 2^exponent x */
BODY struct number widened(scalar x, int exponent)
{
    return number_of(ldexp((double)real_part(x), exponent),
                     ldexp((double)imaginary_part(x), exponent));
}

BODY void read_diagonal_body(const struct pivots_args *a, int64_t i, struct group g)
{
    const int64_t begin = a->m.starts[i], end = a->m.starts[i + 1];
    const int32_t t = target_of(a->targets, i);
    real largest = 0;
    FOR_LANE (k, g, begin, end) {
        const real size = larger_part(entry_value(&a->m, k));
        largest = size > largest ? size : largest;
        if (a->used)
            a->used[a->m.columns[k]] = true;
    }
    largest = group_max(g, largest);
    if (g.lane > 0)
        return;
    const int exponent = a->scales_rows && largest > 0 ? -ilogb((double)largest) : 0;
    a->pivots[t].row_exponent = exponent;
    a->pivots[t].diagonal = widened(entry_value(&a->m, find_entry(&a->m, i, t)), exponent);
    if (begin == end)
        mark_row(&a->counts->empty_row_mark, i);
}

/* Columns with a zero diagonal are left out of the comparison: a saddle point's first block may be
 * on any scale beside its constraints. */
BODY void find_weak_rows_body(const struct pivots_args *a, int64_t i, struct group g)
{
    const int32_t t = target_of(a->targets, i);
    real largest = 0;
    FOR_LANE (k, g, a->m.starts[i], a->m.starts[i + 1]) {
        const real size = larger_part(entry_value(&a->m, k));
        if (size > largest && !number_is_zero(a->pivots[a->m.columns[k]].diagonal))
            largest = size;
    }
    largest = group_max(g, largest);
    if (g.lane > 0)
        return;
    const double limit = a->negligible * ldexp((double)largest, a->pivots[t].row_exponent);
    a->weak[t] = number_magnitude(a->pivots[t].diagonal) <= limit;
    if (a->used && !a->used[i])
        mark_row(&a->counts->empty_column_mark, i);
}

/* s_i = -sum of a_ij a_ji / a_jj over the neighbours that are not weak. Its sign keeps a saddle
 * point quasi-definite; its modulus is taken from the terms, which may cancel. */
BODY struct number schur_estimate(const struct pivots_args *a, int64_t i, double *largest)
{
    struct number sum = number_real(0);
    double size = 0;
    for (int64_t k = a->m.starts[i]; k < a->m.starts[i + 1]; k++) {
        const int32_t j = a->m.columns[k];
        const struct number own = widened(entry_value(&a->m, k), a->pivots[i].row_exponent);
        *largest = fmax(*largest, number_magnitude(own));
        if (a->weak[j])
            continue;
        const struct number mirrored = widened(entry_value(&a->m, find_entry(&a->m, j, (int32_t)i)),
                                               a->pivots[j].row_exponent);
        const struct number term =
            number_multiply(own, number_divide(mirrored, a->pivots[j].diagonal));
        sum = number_add(sum, term);
        size += number_magnitude(term);
    }
    if (!(size > 0 && size <= DBL_MAX))
        return number_real(0);
    return number_is_zero(sum) ? number_real(-size)
                               : number_scale(-size / number_magnitude(sum), sum);
}

/* C brings each estimate near one. After a matching no Schur complement is needed. */
BODY void estimate_pivots_body(const struct pivots_args *a, int64_t i)
{
    struct pivot *pivot = &a->pivots[i];
    struct number estimate = pivot->diagonal;
    double size = number_magnitude(estimate), largest = 0;
    pivot->shifted = false;
    if (!a->targets && a->weak[i]) {
        const struct number schur = schur_estimate(a, i, &largest);
        pivot->shifted = size < a->negligible * number_magnitude(schur);
        if (number_magnitude(schur) > size)
            estimate = schur;
        size = number_magnitude(estimate);
        if (number_is_zero(schur) && largest > 0)
            atomic_increment(&a->counts->unsupported);
        if (largest == 0 && a->used && !a->used[i]) {
            a->pins[i] = (int32_t)i + 1;
            atomic_increment(&a->counts->isolated);
        }
    }
    if (a->targets && a->weak[i])
        atomic_increment(&a->counts->unsupported);
    size = size > 0 ? size : largest;
    pivot->estimate = number_is_zero(estimate) ? number_real(1) : estimate;
    pivot->column_exponent = size > 0 ? -ilogb(size) / 2 : 0;
}

BODY int row_exponent(const struct pivot *pivot)
{
    return pivot->row_exponent + pivot->column_exponent;
}

BODY struct number pin_value(const struct pivot *pivot)
{
    return number_scale(1 / number_magnitude(pivot->estimate), pivot->estimate);
}

BODY void fill_factor_input_body(const struct fill_factor_input_args *a, int64_t i, struct group g)
{
    const int32_t t = target_of(a->targets, i);
    const struct pivot *pivot = &a->pivots[t];
    scalar *values = (scalar *)a->to.values;
    FOR_LANE (k, g, a->m.starts[i], a->m.starts[i + 1]) {
        const int32_t j = a->m.columns[k];
        const int64_t at = j == t || (a->upper && j < t) ? -1 : find_entry(&a->to, t, j);
        if (at >= 0)
            values[at] = times_power_of_two(entry_value(&a->m, k),
                                            row_exponent(pivot) + a->pivots[j].column_exponent);
    }
    if (g.lane > 0)
        return;
    struct number diagonal = pivot->diagonal;
    if (pivot->shifted)
        diagonal = number_add(diagonal, number_scale(a->shift, pivot->estimate));
    const double scale = ldexp(1., pivot->column_exponent);
    diagonal = number_scale(scale, number_scale(scale, diagonal));
    if (a->pins && a->pins[t])
        diagonal = number_add(diagonal, pin_value(pivot));
    diagonal.im = a->upper ? 0 : diagonal.im;
    values[find_entry(&a->to, t, t)] = from_number(diagonal);
}

BODY void scale_for_factor_body(const struct scale_for_factor_args *a, int64_t k)
{
    const int64_t i = k % a->order, t = a->rows ? target_of(a->targets, i) : i;
    const int exponent = a->rows ? row_exponent(&a->pivots[t]) : a->pivots[t].column_exponent;
    const scalar value = ((const scalar *)a->x)[a->back ? k - i + t : k];
    ((scalar *)a->y)[a->back ? k : k - i + t] =
        times_power_of_two(conjugate_if(a->conjugate, value), exponent);
}

BODY void raise_size(int64_t *word, double size)
{
    const double kept = size <= DBL_MAX ? size : (double)INFINITY;
    int64_t bits;
    memcpy(&bits, &kept, sizeof bits);
    atomic_max(word, bits);
}

BODY void weighted_residual_body(const struct weighted_residual_args *a, int64_t i, struct group g)
{
    const scalar *x = (const scalar *)a->x;
    struct number product = number_real(0);
    double terms = 0;
    FOR_LANE (k, g, a->m.starts[i], a->m.starts[i + 1]) {
        const scalar value = entry_value(&a->m, k), factor = x[a->m.columns[k]];
        add_product(&product, conjugate(value), factor);
        terms += (double)larger_part(value) * larger_part(factor);
    }
    product.re = group_sum(g, product.re);
    product.im = KERNEL_COMPLEX ? group_sum(g, product.im) : 0;
    terms = group_sum(g, terms);
    if (g.lane > 0)
        return;
    const struct number b = a->b ? widened(((const scalar *)a->b)[i], 0) : number_real(0);
    const double weight = real_part(((const scalar *)a->weights)[i]);
    const int32_t t = target_of(a->targets, i), position = a->transposed ? (int32_t)i : t;
    const struct pivot *pivot = &a->pivots[position];
    const int scale = a->transposed ? pivot->column_exponent : row_exponent(pivot);
    const double unsolved = number_magnitude(number_add(b, number_scale(-1, product)));
    if (unsolved > a->rounding * terms)
        raise_size(&a->sizes->unsolved, ldexp(unsolved, scale));
    raise_size(&a->sizes->load, ldexp(number_magnitude(b), scale));
    if (a->pins && a->pins[position]) {
        const struct number pinned = number_multiply(
            pin_value(pivot), widened(x[a->transposed ? a->pins[position] - 1 : t],
                                      -row_exponent(pivot) - pivot->column_exponent));
        product = number_add(product, pinned);
        terms += number_magnitude(pinned);
        raise_size(&a->sizes->pinned, weight * number_magnitude(pinned));
    }
    const struct number r = number_add(b, number_scale(-1, product));
    const int exponent = a->transposed ? row_exponent(&a->pivots[t]) : a->pivots[i].column_exponent;
    ((scalar *)a->r)[i] = from_number(r);
    raise_size(&a->sizes->residual, weight * number_magnitude(r));
    raise_size(&a->sizes->floor, weight * (terms + number_magnitude(b)));
    raise_size(&a->sizes->rhs, weight * number_magnitude(b));
    raise_size(&a->sizes->solution, ldexp(magnitude(x[i]), -exponent));
}

/* sum += x y, with the rounding errors in sum[1] (Ogita, Rump and Oishi). The product is written as
 * a fused one, so that the compiler cannot fuse it with the addition. */
BODY void add_compensated(double *sum, double x, double y)
{
    const double product = fma(x, y, 0.0), total = sum[0] + product, part = total - sum[0];
    sum[1] += (sum[0] - (total - part)) + (product - part) + fma(x, y, -product);
    sum[0] = total;
}

BODY void compensated_residual_body(const struct compensated_residual_args *a, int64_t i)
{
    const scalar b = a->b ? ((const scalar *)a->b)[i] : from_real(0);
    double re[2] = {real_part(b), 0}, im[2] = {imaginary_part(b), 0};
    for (int64_t k = a->m.starts[i]; k < a->m.starts[i + 1]; k++) {
        const scalar value = entry_value(&a->m, k), x = ((const scalar *)a->x)[a->m.columns[k]];
        add_compensated(re, -real_part(value), real_part(x));
        if (KERNEL_COMPLEX) {
            add_compensated(re, imaginary_part(value), imaginary_part(x));
            add_compensated(im, -real_part(value), imaginary_part(x));
            add_compensated(im, -imaginary_part(value), real_part(x));
        }
    }
    ((scalar *)a->r)[i] = from_number(number_of(re[0] + re[1], im[0] + im[1]));
}

BODY void choose_pin_body(const struct choose_pin_args *a, int64_t i)
{
    const int32_t t = target_of(a->targets, i);
    const struct pivot *pivot = &a->pivots[t];
    const float size =
        (float)(ldexp(magnitude(((const scalar *)a->right)[t]), -pivot->column_exponent) *
                ldexp(magnitude(((const scalar *)a->left)[i]), -row_exponent(pivot)));
    uint32_t bits;
    memcpy(&bits, &size, sizeof bits);
    atomic_max(a->best, (int64_t)bits << 31 | i);
}
