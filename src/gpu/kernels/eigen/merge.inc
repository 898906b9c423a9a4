/* The kernels of merge.h that form eigenvectors of the tridiagonal matrix. They apply one level's
 * factor to a set of vectors, x = G P U x, where G is the deflating rotations and P the
 * permutation. */

/* x = columns of diag(U, I) */
BODY void secular_vectors_body(const struct secular_vectors_args *a, int64_t row, struct group g)
{
    const int64_t i = a->first + row;
    UNROLL_4
    for (int64_t vector = g.lane; vector < a->count; vector += g.size) {
        const int64_t j = a->list ? a->list[vector] : a->left + vector;
        ((real *)a->x)[vector + row * a->leading] =
            (real)(i < a->kept && j < a->kept ? secular_entry(a->entries, i, j) : i == j);
    }
}

/* `unit` keeps both factors in the range of a float. */
struct cluster {
    double centre, radius, unit;
};

BODY struct cluster find_cluster(const struct far_field_args *a, int64_t number)
{
    const struct merge_entry *first = a->entries + CLUSTER_START(a->kept, a->clusters, number),
                             *last =
                                 a->entries + CLUSTER_START(a->kept, a->clusters, number + 1) - 1;
    const double low = first->origin + first->offset, high = last->origin + last->offset;
    const struct cluster c = {(low + high) / 2, (high - low) / 2, a->entries->weight};
    return c;
}

/* C(k, j) = T_k(t_j) scale_j / r */
BODY void cluster_basis_body(const struct far_field_args *a, int64_t j)
{
    const struct cluster c = find_cluster(a, ((j + 1) * a->clusters - 1) / a->kept);
    const double t = root_minus(a->entries + j, c.centre) / c.radius;
    double term = a->entries[j].scale / c.radius * c.unit, next = t * term;
    for (int k = 0; k < FAR_TERMS(sizeof(real) == sizeof(float)); k++) {
        const double after = 2 * t * next - term;
        ((real *)a->x)[j + k * a->leading] = (real)term;
        term = next;
        next = after;
    }
}

/* F(i, k) = weight_i 4 q^(k + 1) / (1 - q^2), and half of that for k = 0 */
BODY void far_field_body(const struct far_field_args *a, int64_t item)
{
    enum { TERMS = FAR_TERMS(sizeof(real) == sizeof(float)) };
    const int64_t row = item / a->clusters, number = item - row * a->clusters;
    const struct merge_entry *e = a->entries + a->first + row;
    const struct cluster c = find_cluster(a, number);
    const double inverse = a->near >> number & 1 ? 0 : c.radius / (e->pole - c.centre);
    const double q = inverse / (1 + sqrt(1 - inverse * inverse));
    double term = e->weight / c.unit * 2 * q / (1 - q * q);
    for (int k = 0; k < TERMS; k++) {
        ((real *)a->x)[number * TERMS + k + row * a->leading] = (real)term;
        term *= k == 0 ? 2 * q : q;
    }
}

BODY void stack_identities_body(const struct merge_args *a, int64_t item)
{
    const int64_t position = item / a->count, vector = item - position * a->count;
    const int64_t node = node_of(a->order, a->level, position);
    ((real *)a->x)[vector + position * a->leading] =
        (real)(position - NODE_START(a->order, a->level, node) == vector);
}

/* y = U x, with U's entries formed as they are used. */
BODY void merge_multiply_body(const struct merge_args *a, int64_t item)
{
    const int64_t position = item / a->count, vector = item - position * a->count;
    const struct node_place place = place_in_node(a->nodes, a->order, a->level, position);
    const real *x = (const real *)a->x + vector + place.start * a->leading;
    if (place.index >= place.kept)
        return;
    double sum = 0;
    for (int64_t j = 0; j < place.kept; j++)
        if (x[j * a->leading] != 0)
            sum += secular_entry(a->entries + place.start, place.index, j) * x[j * a->leading];
    ((real *)a->y)[vector + position * a->leading] = (real)sum;
}

/* Several loads are in flight at once. */
BODY void copy_position(real *to, const real *from, int64_t count, struct group g)
{
    enum { AT_ONCE = 8 };
    for (int64_t first = g.lane; first < count; first += (int64_t)AT_ONCE * g.size) {
        real x[AT_ONCE];
        UNROLLED_FOR (k, 0, AT_ONCE)
            x[k] = first + (int64_t)k * g.size < count ? from[first + (int64_t)k * g.size] : 0;
        UNROLLED_FOR (k, 0, AT_ONCE)
            if (first + (int64_t)k * g.size < count)
                to[first + (int64_t)k * g.size] = x[k];
    }
}

/* y = x, where a position is deflated */
BODY void merge_border_body(const struct merge_args *a, int64_t position, struct group g)
{
    const struct node_place place = place_in_node(a->nodes, a->order, a->level, position);
    if (place.index >= place.kept)
        copy_position((real *)a->y + position * a->leading,
                      (const real *)a->x + position * a->leading, a->count, g);
}

/* x = P y */
BODY void merge_permute_body(const struct merge_args *a, int64_t position, struct group g)
{
    copy_position((real *)a->x + a->entries[position].source * a->leading,
                  (const real *)a->y + position * a->leading, a->count, g);
}

/* x = G x, the last rotation first. */
BODY void merge_rotate_body(const struct merge_args *a, int64_t item)
{
    const int64_t node = item / a->count;
    const struct merge_entry *e =
        a->entries + NODE_START(a->order, a->level, node) + a->nodes[node].kept;
    real *x = (real *)a->x + (item - node * a->count);
    for (int64_t k = a->nodes[node].rotated - 1; k >= 0; k--) {
        real *own = x + e[k].source * a->leading, *other = x + e[k].partner * a->leading;
        const double p = *own, q = *other;
        *own = (real)(e[k].cosine * p + e[k].sine * q);
        *other = (real)(e[k].cosine * q - e[k].sine * p);
    }
}
