/* A sparse Hermitian pencil A x = lambda B x: its scales, the kind of its B, and the one factor
 * that is made again for each combination of the two. All calls are collective. */
#ifndef HOIST_SPARSE_MODES_PENCIL_H
#define HOIST_SPARSE_MODES_PENCIL_H

#include "sparse/direct/direct.h"
#include "sparse/modes/columns.h"

enum mass_kind {
    MASS_DEFINITE,
    MASS_ZERO_ROWS,    /* definite but for rows of zeros */
    MASS_SEMIDEFINITE, /* singular in other ways, or nearly */
    MASS_INDEFINITE
};

/* The ends of the spectrum, and the directions towards them. */
enum side { BELOW, ABOVE };

static inline double side_sign(enum side side)
{
    return side == ABOVE ? 1 : -1;
}

static inline enum side opposite(enum side side)
{
    return side == ABOVE ? BELOW : ABOVE;
}

struct pencil {
    struct scope scope;
    struct column_space space;
    int64_t order;
    struct sparse_matrix *a, *b, *pattern;
    struct direct_analysis *analysis;
    struct direct *direct;
    int64_t factorizations;

    enum mass_kind mass;
    bool diagonal_mass;
    /* Eigenvectors are orthogonal in the inner product of `metric`. That is B or, if B is
     * indefinite, the positive definite metric_sign (A - metric_shift B). */
    struct sparse_matrix *metric;
    double metric_shift, metric_sign;
    /* Vectors: the square roots of the metric's diagonal; their inverses, with 0 for 0; and, unless
     * it is NULL, 1 where they are not 0. */
    void *roots, *weights, *mask;

    double epsilon;
    double scale;         /* of a typical row of A over the same of B */
    double bounds[2];     /* Gershgorin's, for each side, as if B were diagonal */
    double largest;       /* the magnitude up to which a shift is safe from overflow */
    bool crosses_zero[2]; /* A's diagonal suggests eigenvalues on that side of 0 */
    bool constrained;     /* a row has neither mass nor a positive diagonal entry */
};

/* Retains A and B, which are packed and Hermitian; without B it makes the identity. Returns false
 * after a fault. The pencil is to be closed in any case. An indefinite B leaves `metric` NULL. */
bool pencil_open(struct pencil *pencil, struct sparse_matrix *a, struct sparse_matrix *b,
                 const struct options *options, const struct team_cores *cores);
void pencil_close(struct pencil *pencil);

/* For an indefinite B: looks for a definite A - sigma B, and returns whether there is a metric. */
bool pencil_find_metric(struct pencil *pencil);

/* Factors c (A - shift B), where c = pencil_factor_scale(shift) > 0. False after a fault. */
bool pencil_factor(struct pencil *pencil, double shift, struct inertia *inertia);
double pencil_factor_scale(double shift);

/* epsilon^(2/3) or so: a relative distance that is far above rounding and far below a usual gap. */
static inline double pencil_separation(const struct pencil *pencil)
{
    return scalar_is_single(pencil->space.vectors.type) ? 0x1p-16 : 0x1p-35;
}

/* How far a shift should stay from a number that may well be an eigenvalue. */
double pencil_clearance(const struct pencil *pencil, double value);

/* How far outside the end of an interval to count. It may be less than the clearance, since the end
 * may have been chosen to shut out the many eigenvalues 1 of identity rows. */
double pencil_padding(const struct pencil *pencil, double end);

#endif
