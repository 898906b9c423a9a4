/* The strength of connection between the rows of a scalar matrix. */
#ifndef HOIST_SPARSE_MULTIGRID_STRENGTH_H
#define HOIST_SPARSE_MULTIGRID_STRENGTH_H

#include "sparse/matrix/matrix.h"

struct strength_measure {
    double threshold; /* a link has at least this share of its row's largest coupling */
    /* The share of the diagonal up to which positive entries are no sign of stretching. */
    double usual_positive;
    bool cancels;   /* a row's positive entries raise its threshold, as stretched elements need */
    bool symmetric; /* the matrix equals its transpose or its adjoint */
    /* For a Hermitian matrix with complex entries, the sign of its diagonal; else 0. Its couplings
     * are then sizes, since their phases depend on the gauge. */
    int magnetic_sign;
};

struct couplings {
    float *strength;        /* of each entry, on the device; zero if it is no link */
    void *inverse_diagonal; /* of the matrix with those entries lumped on its diagonal */
};

/* `weights` come from row_weights, of any kind that follows the diagonal's sign. For an unsymmetric
 * matrix, they and the inverse diagonal are continued over the ghosts. Collective. */
struct couplings measure_couplings(const struct sparse_matrix *a, void *weights,
                                   struct strength_measure measure, struct scope *scope);

/* Whether its rows are longer than those of low-order elements in two dimensions. Collective. */
bool has_long_rows(const struct sparse_matrix *a);

/* Whether the matrix conducts mainly in a direction that its links do not follow. Collective. */
bool couplings_are_oblique(const struct sparse_matrix *a, struct couplings couplings);

#endif
