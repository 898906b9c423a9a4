/* The bodies of the kernels for edge elements, for the scalar type that the back end has defined.
 */
#include "gpu/kernels/sparse/csr.inc"

/* An entry of a Galerkin product is uncertain by this many roundings of its row's size. A
 * diagonal entry must stand well above that for the rest of its row to mean anything. */
enum { GALERKIN_ROUNDINGS = 4, LEAST_DIAGONAL = 8 * GALERKIN_ROUNDINGS };

BODY void edge_averages_body(const struct edge_averages_args *a, int64_t i)
{
    const int64_t begin = a->gradient.starts[i], end = a->gradient.starts[i + 1];
    scalar sum = from_real(0);
    double norm = 0;
    for (int64_t k = begin; k < end; k++) {
        sum = sum + entry_value(&a->gradient, k);
        norm += magnitude(entry_value(&a->gradient, k));
    }
    const bool whole = magnitude(sum) < sqrt(REAL_EPSILON) * norm;
    for (int64_t k = begin; k < end; k++)
        ((scalar *)a->values)[k] =
            from_real(whole ? magnitude(entry_value(&a->gradient, k)) / norm : 0);
}

BODY void find_free_edges_body(const struct find_free_edges_args *a, int64_t i, struct group g)
{
    const double penalty = 100;
    double diagonal = 0, others = 0;
    FOR_LANE (k, g, a->m.starts[i], a->m.starts[i + 1]) {
        const double size = magnitude(entry_value(&a->m, k));
        diagonal += a->m.columns[k] == i ? size : 0;
        others += a->m.columns[k] == i ? 0 : size;
    }
    diagonal = group_sum(g, diagonal);
    others = group_sum(g, others);
    if (g.lane > 0)
        return;
    const bool is_free = diagonal < penalty * others;
    ((scalar *)a->norms)[i] = from_real(diagonal + others);
    ((scalar *)a->is_free)[i] = from_real(is_free);
    if (!is_free)
        atomic_max(a->found, 1);
}

BODY void galerkin_sizes_body(const struct galerkin_sizes_args *a, int64_t i, struct group g)
{
    double size = 0;
    FOR_LANE (k, g, a->restriction.starts[i], a->restriction.starts[i + 1]) {
        const double r = magnitude(entry_value(&a->restriction, k));
        size += r * r *
                (double)real_part(
                    owned_or_ghost(a->norms, a->ghost_norms, a->owned, a->restriction.columns[k]));
    }
    size = group_sum(g, size);
    if (g.lane > 0)
        return;
    const double diagonal =
        magnitude(entry_value(&a->product, find_entry(&a->product, i, (int32_t)i)));
    const bool lost = diagonal < LEAST_DIAGONAL * REAL_EPSILON * size;
    ((scalar *)a->sizes)[i] = from_real(lost ? 0 : size);
    if (lost)
        atomic_max(a->found, 1);
}

BODY scalar denoised_entry(const struct denoise_galerkin_args *a, int64_t i, int64_t k)
{
    const int32_t j = a->product.columns[k];
    const double own = real_part(((const scalar *)a->sizes)[i]);
    const double other = real_part(((const scalar *)a->sizes)[j]);
    const scalar value = entry_value(&a->product, k);
    if (own == 0 || other == 0)
        return from_real(0);
    const scalar partner = transposed_entry(&a->product, &a->remote, a->n, a->first, i, j);
    if (magnitude(value - partner) > GALERKIN_ROUNDINGS * REAL_EPSILON * (own + other))
        return value;
    return is_zero(value) || is_zero(partner) ? from_real(0) : (real)0.5 * (value + partner);
}

BODY void denoise_galerkin_body(const struct denoise_galerkin_args *a, int64_t i, struct group g)
{
    double re = 0, im = 0;
    int length = 0;
    FOR_LANE (k, g, a->product.starts[i], a->product.starts[i + 1]) {
        if (a->product.columns[k] == i)
            continue;
        const scalar value = denoised_entry(a, i, k);
        ((scalar *)a->values)[k] = value;
        length += !is_zero(value);
        re += real_part(value);
        im += imaginary_part(value);
    }
    re = group_sum(g, re);
    im = KERNEL_COMPLEX ? group_sum(g, im) : 0;
    length = group_sum_int(g, length);
    if (g.lane > 0)
        return;
    const int64_t k = find_entry(&a->product, i, (int32_t)i);
    const double size = real_part(((const scalar *)a->sizes)[i]);
    const scalar balance = make_scalar((real)-re, (real)-im);
    const scalar diagonal = size > 0 ? entry_value(&a->product, k) : from_real(0);
    const bool sums_to_zero =
        magnitude(diagonal - balance) <= GALERKIN_ROUNDINGS * REAL_EPSILON * size;
    if (k >= 0)
        ((scalar *)a->values)[k] = sums_to_zero ? balance : diagonal;
    a->lengths[i] = length + (size > 0);
}

BODY void copy_nonzeros_body(const struct copy_nonzeros_args *a, int64_t i)
{
    int64_t to = a->to.starts[i];
    for (int64_t k = a->from.starts[i]; k < a->from.starts[i + 1]; k++) {
        const scalar value = entry_value(&a->from, k);
        if (is_zero(value))
            continue;
        a->to.columns[to] = a->from.columns[k];
        ((scalar *)a->to.values)[to++] = value;
    }
}
