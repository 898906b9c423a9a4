/* The secular equation f(x) = 1 + sum of weight_i^2 / (pole_i - x) = 0 of merge.h, and its
 * eigenvectors. A group of lanes finds each root, in double precision, by rational interpolation
 * with two poles (Li's "middle way"), safeguarded by bisection. A node of k roots costs O(k^2). */

/* A position as its node sees it. */
struct node_place {
    int64_t start, index, kept;
};

BODY int64_t node_of(int64_t order, int level, int64_t position)
{
    return (((position + 1) << level) - 1) / order;
}

BODY struct node_place place_in_node(const struct merge_node *nodes, int64_t order, int level,
                                     int64_t position)
{
    const int64_t node = node_of(order, level, position);
    struct node_place place;
    place.start = NODE_START(order, level, node);
    place.index = position - place.start;
    place.kept = nodes[node].kept;
    return place;
}

/* The secular function's terms on either side of a split, and their derivatives. */
struct secular_sums {
    double left, right, left_slope, right_slope;
};

/* Each side is summed from its far end, where the terms tend to be small. */
BODY struct secular_sums secular_sums_at(const struct merge_entry *e, int64_t count, int64_t split,
                                         double origin, double offset, struct group g)
{
    struct secular_sums s = {0, 0, 0, 0};
    UNROLL_4
    for (int i = g.lane; i <= (int)split; i += g.size) {
        const double ratio = e[i].weight * quick_inverse(e[i].pole - origin - offset);
        s.left += ratio * e[i].weight;
        s.left_slope += ratio * ratio;
    }
    UNROLL_4
    for (int i = (int)count - 1 - g.lane; i > (int)split; i -= g.size) {
        const double ratio = e[i].weight * quick_inverse(e[i].pole - origin - offset);
        s.right += ratio * e[i].weight;
        s.right_slope += ratio * ratio;
    }
    s.left = group_sum(g, s.left);
    s.right = group_sum(g, s.right);
    s.left_slope = group_sum(g, s.left_slope);
    s.right_slope = group_sum(g, s.right_slope);
    return s;
}

/* Matches each side's value and slope at x by a constant and one pole, and returns the root of
 * that model between the poles or `beyond` them. One of the poles is 0. */
BODY double secular_step(struct secular_sums s, double left_pole, double right_pole, double x,
                         bool beyond)
{
    const double to_left = left_pole - x, to_right = right_pole - x;
    const double p = to_left * to_left * s.left_slope, q = to_right * to_right * s.right_slope;
    const double c = 1 + (s.left - to_left * s.left_slope) + (s.right - to_right * s.right_slope);
    /* c x^2 - a x + b = 0, with the discriminant written as a sum of squares. */
    const double a = c * (left_pole + right_pole) + p + q, b = p * right_pole + q * left_pole;
    const double skew = c * (right_pole - left_pole) - p + q;
    const double root = (beyond ? 1 : -1) * sqrt(skew * skew + 4 * p * q);
    return a * root >= 0 ? (a + root) / (2 * c) : 2 * b / (a - root);
}

/* Offsets span many orders of magnitude, so bisection takes the geometric mean. */
BODY double bisect_bracket(double low, double high)
{
    if (low == 0 || high == 0)
        return (low + high) / 16;
    return copysign(sqrt(fabs(low)) * sqrt(fabs(high)), low);
}

/* Root j lies between poles j and j + 1, and the last one beyond the last pole. The sign of f at
 * the midpoint tells which pole is nearer, and so is the origin. */
BODY void secular_roots_body(const struct secular_args *a, int64_t position, struct group g)
{
    /* After RATIONAL_STEPS every other step bisects, which closes the bracket within the limit. */
    enum { RATIONAL_STEPS = 24, MOST_STEPS = 256 };
    const struct node_place place = place_in_node(a->nodes, a->n, a->level, position);
    const struct merge_entry *e = a->entries + place.start;
    const int64_t j = place.index, count = place.kept;
    if (j >= count)
        return;
    const bool last = j == count - 1;
    const int64_t split = last ? j - 1 : j;
    double origin = e[j].pole, low = 0, high = 0;
    for (int64_t i = g.lane; last && i < count; i += g.size)
        high += 2 * e[i].weight * e[i].weight;
    high = group_sum(g, high);
    high = last ? high : e[j + 1].pole - origin;
    double x = high / 2;
    for (int step = 0; count > 1 && step < MOST_STEPS; step++) {
        const struct secular_sums s = secular_sums_at(e, count, split, origin, x, g);
        const double f = 1 + s.left + s.right;
        if (step == 0 && !last && f < 0) {
            origin = e[j + 1].pole;
            x = -x;
            high = 0;
        }
        if (fabs(f) <= DBL_EPSILON * (1 + 2 * (fabs(s.left) + fabs(s.right)) +
                                      fabs(x) * (s.left_slope + s.right_slope)))
            break;
        low = f < 0 ? x : low;
        high = f < 0 ? high : x;
        double next = secular_step(s, e[split].pole - origin, e[split + 1].pole - origin, x, last);
        if (!(next > low && next < high) || (step > RATIONAL_STEPS && step % 2))
            next = bisect_bracket(low, high);
        if (!(next > low && next < high))
            break;
        x = next;
    }
    if (g.lane > 0)
        return;
    a->entries[position].origin = origin;
    a->entries[position].offset = x;
}

BODY double root_minus(const struct merge_entry *root, double pole)
{
    return root->origin - pole + root->offset;
}

/* Loewner's formula: weight_i^2 = prod (root_j - pole_i) / prod over j != i of (pole_j - pole_i) */
BODY void secular_weights_body(const struct secular_args *a, int64_t position, struct group g)
{
    const struct node_place place = place_in_node(a->nodes, a->n, a->level, position);
    struct merge_entry *e = a->entries + place.start, *own = e + place.index;
    if (place.index >= place.kept)
        return;
    const double pole = own->pole;
    double square = 1;
    UNROLL_4
    for (int j = g.lane; j < (int)place.kept; j += g.size)
        square *= root_minus(e + j, pole) * quick_inverse(j == place.index ? 1 : e[j].pole - pole);
    for (int distance = g.size / 2; distance > 0; distance /= 2)
        square *=
            (double)real_part(group_read_scalar(g, from_real((real)square), g.lane ^ distance));
    if (g.lane == 0)
        own->weight = copysign(sqrt(square), own->weight);
}

/* scale_j = 1 / |weight / (pole - root_j)|, and the first and last rows of Q U. */
BODY void secular_ends_body(const struct secular_args *a, int64_t position, struct group g)
{
    const struct node_place place = place_in_node(a->nodes, a->n, a->level, position);
    struct merge_entry *e = a->entries + place.start, *own = e + place.index;
    const struct eigenpair_ends *ends = a->ends + place.start;
    if (place.index >= place.kept) {
        if (g.lane == 0)
            a->merged[position] = ends[place.index];
        return;
    }
    double squares = 0, first = 0, last = 0;
    UNROLL_4
    for (int i = g.lane; i < (int)place.kept; i += g.size) {
        const double u = -e[i].weight * quick_inverse(root_minus(own, e[i].pole));
        squares += u * u;
        first += u * ends[i].first;
        last += u * ends[i].last;
    }
    const double scale = 1 / sqrt(group_sum(g, squares));
    const struct eigenpair_ends merged = {own->origin + own->offset, group_sum(g, first) * scale,
                                          group_sum(g, last) * scale};
    if (g.lane > 0)
        return;
    own->scale = scale;
    a->merged[position] = merged;
}

/* Those three for a thread that works alone. */
#define BY_THREAD(name)                                                                            \
    BODY void name##_by_thread(const struct secular_args *a, int64_t position)                     \
    {                                                                                              \
        const struct group alone = {0, 1};                                                         \
        name##_body(a, position, alone);                                                           \
    }
BY_THREAD(secular_roots)
BY_THREAD(secular_weights)
BY_THREAD(secular_ends)
#undef BY_THREAD

/* U(i, j) = weight_i scale_j / (pole_i - root_j) */
BODY double secular_entry(const struct merge_entry *e, int64_t i, int64_t j)
{
    return -e[i].weight * quick_inverse(root_minus(e + j, e[i].pole)) * e[j].scale;
}
