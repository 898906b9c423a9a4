/* The kernels of merge.h that form eigenvectors of the tridiagonal matrix. They apply one level's
 * factor to a set of vectors, x = G P U x, where G is the deflating rotations and P the
 * permutation. */

/* x = columns of diag(U, I) */
BODY void secular_vectors_body(const struct secular_vectors_args *a, int64_t item)
{
    const int64_t row = item / a->count, vector = item - row * a->count;
    const int64_t i = a->first + row, j = listed(a->list, vector);
    ((real *)a->x)[vector + row * a->leading] =
        (real)(i < a->kept && j < a->kept ? secular_entry(a->entries, i, j) : i == j);
}

BODY void stack_identities_body(const struct merge_args *a, int64_t item)
{
    const int64_t position = item / a->count, vector = item - position * a->count;
    const int64_t node = node_of(a->order, a->level, position);
    ((real *)a->x)[vector + position * a->leading] =
        (real)(position - NODE_START(a->order, a->level, node) == vector);
}

/* y = diag(U, I) x, with U's entries formed as they are used. */
BODY void merge_multiply_body(const struct merge_args *a, int64_t item)
{
    const int64_t position = item / a->count, vector = item - position * a->count;
    const struct node_place place = place_in_node(a->nodes, a->order, a->level, position);
    const real *x = (const real *)a->x + vector + place.start * a->leading;
    real *y = (real *)a->y + vector + position * a->leading;
    if (place.index >= place.kept) {
        *y = x[place.index * a->leading];
    } else if (a->all) {
        double sum = 0;
        for (int64_t j = 0; j < place.kept; j++)
            if (x[j * a->leading] != 0)
                sum += secular_entry(a->entries + place.start, place.index, j) * x[j * a->leading];
        *y = (real)sum;
    }
}

/* x = P y */
BODY void merge_permute_body(const struct merge_args *a, int64_t item)
{
    const int64_t position = item / a->count, vector = item - position * a->count;
    ((real *)a->x)[vector + a->entries[position].source * a->leading] =
        ((const real *)a->y)[vector + position * a->leading];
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
