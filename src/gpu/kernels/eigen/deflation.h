/* Deflation, as LAPACK's laed2: the serial part of a merge of merge.h. The host runs it for a large
 * problem, and one thread for each node of a batched one. */
#ifndef HOIST_GPU_KERNELS_EIGEN_DEFLATION_H
#define HOIST_GPU_KERNELS_EIGEN_DEFLATION_H

#include "gpu/kernels/eigen/merge.h"

#include <math.h>

/* An entry that is negligible beside its two neighbours on the diagonal splits the matrix. */
EITHER_SIDE double coupling_between(double above, double entry, double below)
{
    return fabs(entry) > DBL_EPSILON / 2 * sqrt(fabs(above)) * sqrt(fabs(below)) ? entry : 0;
}

/* The merge of the positions before `middle` with those from it on. */
struct merge_span {
    int64_t begin, middle, end;
    double coupling;
};

/* below[i] couples the positions i and i + 1. */
EITHER_SIDE struct merge_span span_of_node(int64_t order, int level, int64_t node,
                                           const double *below)
{
    struct merge_span s;
    s.begin = NODE_START(order, level, node);
    s.middle = NODE_START(order, level + 1, 2 * node + 1);
    s.end = NODE_START(order, level, node + 1);
    s.coupling = s.begin < s.middle && s.middle < s.end ? below[s.middle - 1] : 0;
    return s;
}

/* z = (last row of Q_1, sign(coupling) first row of Q_2). The ends become those of diag(Q_1,
 * Q_2). */
EITHER_SIDE struct candidate candidate_at(struct merge_span s, int64_t position,
                                          struct eigenpair_ends ends)
{
    const bool upper = position < s.middle;
    const struct candidate c = {{ends.value, upper || s.middle == s.begin ? ends.first : 0,
                                 upper && s.middle < s.end ? 0 : ends.last},
                                upper ? ends.last : (s.coupling < 0 ? -ends.first : ends.first),
                                0,
                                0,
                                (int32_t)position,
                                0,
                                DEFLATED_BY_SMALL_Z};
    return c;
}

/* Eigenvalues with z = 0 do not count towards the tolerance, so each decoupled block keeps its own
 * accuracy. */
EITHER_SIDE double coupled_size(const struct candidate *c)
{
    return c->z != 0 ? fabs(c->ends.value) : 0;
}

/* The floor is far below the matrix's rounding errors, and keeps squares in range. */
EITHER_SIDE double deflation_tolerance(struct merge_span s, double largest_coupled_size)
{
    return 2 * DBL_EPSILON * fmax(fmax(2 * fabs(s.coupling), 1e-60), largest_coupled_size);
}

EITHER_SIDE bool has_weight(struct merge_span s, const struct candidate *c, double tolerance)
{
    return 2 * fabs(s.coupling * c->z) > tolerance;
}

/* Whether the off-diagonal entry that a rotation would leave, |gap c s|, is within the tolerance.
 */
EITHER_SIDE bool can_rotate(const struct candidate *earlier, const struct candidate *later,
                            double tolerance)
{
    return !(fabs((later->ends.value - earlier->ends.value) * earlier->z * later->z) >
             tolerance * (earlier->z * earlier->z + later->z * later->z));
}

/* A Givens rotation of two close poles that zeroes the earlier one's z, if it can be made. */
EITHER_SIDE bool try_rotation(struct candidate *earlier, struct candidate *later, double tolerance)
{
    if (!can_rotate(earlier, later, tolerance))
        return false;
    const double square = earlier->z * earlier->z + later->z * later->z;
    const double gap = later->ends.value - earlier->ends.value;
    const double z = sqrt(square), c = later->z / z, s = earlier->z / z;
    const struct eigenpair_ends p = earlier->ends, q = later->ends;
    const struct eigenpair_ends rotated[] = {
        {p.value + s * s * gap, c * p.first - s * q.first, c * p.last - s * q.last},
        {q.value - s * s * gap, s * p.first + c * q.first, s * p.last + c * q.last}};
    earlier->ends = rotated[0];
    later->ends = rotated[1];
    later->z = z;
    earlier->cosine = c;
    earlier->sine = s;
    earlier->partner = later->position;
    earlier->deflation = DEFLATED_BY_ROTATION;
    return true;
}

/* Decides which of a span's candidates, in ascending order, take part in the secular equation. */
EITHER_SIDE struct merge_node deflate(struct merge_span s, struct candidate *candidates)
{
    double size = 0;
    for (int64_t i = s.begin; i < s.end; i++)
        if (coupled_size(candidates + i) > size)
            size = coupled_size(candidates + i);
    const double tolerance = deflation_tolerance(s, size);
    struct merge_node node = {0, 0};
    struct candidate *earlier = NULL;
    for (struct candidate *c = candidates + s.begin; c < candidates + s.end; c++) {
        if (!has_weight(s, c, tolerance))
            continue;
        c->deflation = NOT_DEFLATED;
        if (earlier && try_rotation(earlier, c, tolerance))
            node.rotated++;
        else
            node.kept++;
        earlier = c;
    }
    return node;
}

/* weight = z sqrt(|coupling|) */
EITHER_SIDE struct merge_entry entry_of(struct merge_span s, const struct candidate *c)
{
    const struct merge_entry e = {
        c->ends.value, c->z * sqrt(fabs(s.coupling)), 0, 0, 0, c->cosine, c->sine, c->position,
        c->partner};
    return e;
}

#endif
