/* The one interface of everything that maps a vector to a vector: matrices, also rectangular ones,
 * smoothers, factors, multigrid cycles, Krylov solves and block combinations. So they nest.
 *
 * An operator is counted by references. Functions that return one are collective, and after a fault
 * return NULL on all owners. */
#ifndef HOIST_SPARSE_MATRIX_OPERATOR_H
#define HOIST_SPARSE_MATRIX_OPERATOR_H

#include "sparse/matrix/vector.h"

/* On each column, y = of_product * weights * (A x - b) + of_x * x + of_other * other, with the
 * rules of struct spmv_args. */
struct spmm_terms {
    const struct multivector *y, *x, *b, *other;
    const void *weights;
    double of_product, of_x, of_other;
};

/* What one application takes, on all owners together. */
struct operator_cost {
    int levels;      /* of multigrid, or as many launches, counted at each visit */
    int64_t entries; /* of matrices, counted at each reading */
};

/* The first member of each operator's own struct. */
struct linear_operator {
    struct vector_space range, domain;
    /* y = op x, for different arrays. Collective. */
    void (*apply)(const struct linear_operator *self, const void *x, void *y);
    /* Optional, for an approximate inverse of A: x[0] += op (b - A x[0]), in fewer passes than a
     * residual and `apply` take. `from_zero` takes x[0] as zero without reading it. x[1] is work
     * space, and the two may be swapped. */
    void (*improve)(const struct linear_operator *self, const void *b, void *x[2], bool from_zero);
    /* Optional: releases what the scope does not hold. */
    void (*release)(struct linear_operator *self);
    /* Optional: `apply` and `improve` on two or more columns, reading each matrix once. Each column
     * comes out as it would alone. Call them through the functions below. */
    void (*apply_many)(const struct linear_operator *self, const struct multivector *x,
                       const struct multivector *y);
    void (*improve_many)(const struct linear_operator *self, const struct multivector *b,
                         struct multivector x[2], bool from_zero);
    /* Optional, for a stored matrix: those terms in one pass over it. */
    void (*multiply)(const struct linear_operator *self, const struct spmm_terms *terms);
    bool variable; /* it is not one fixed linear map, so an outer Krylov method must be flexible */
    /* Optional, for the approximate inverse of a Hermitian indefinite matrix: a positive definite
     * one, for the methods that need that. This operator holds a reference to it. */
    struct linear_operator *definite_form;
    bool prefers_definite_form; /* MINRES with that beats GMRES with this */
    /* As a preconditioner it takes eigenvalues within some roundings of zero for zero, so it cannot
     * bring a residual quite down to the rounding floor. */
    bool singular;
    struct operator_cost cost; /* optional, for a preconditioner that is more than one cycle */
    int references;
    struct scope scope;
};

/* Allocates a zeroed struct of `size` bytes that begins with `head`. An operator with no domain in
 * `head` is square. */
void *operator_begin(size_t size, struct linear_operator head);

/* Ends a constructor: agrees, and after a fault releases the operator. */
struct linear_operator *operator_finish(struct linear_operator *op);

/* These two take NULL too. */
struct linear_operator *operator_retain(struct linear_operator *op);
void operator_release(struct linear_operator *op);

/* y = left (right x). It retains both. */
struct linear_operator *operator_compose(struct linear_operator *left,
                                         struct linear_operator *right);

static inline void operator_apply(const struct linear_operator *op, const void *x, void *y)
{
    op->apply(op, x, y);
}

/* Steps that a sparse matrix does in one kernel, and other operators in two. All are collective. */

/* r = b - A x */
void operator_residual(const struct linear_operator *a, const void *b, const void *x, void *r);

/* y += A x. `work` is a vector in the range, and may be NULL for a sparse matrix. */
void operator_apply_add(const struct linear_operator *a, const void *x, void *y, void *work);

/* y = A x, and *dot = x^H y over all owners, in device memory. */
void operator_apply_dot(const struct linear_operator *a, const void *x, void *y,
                        struct number *dot);

/* The same steps on each column of multivectors, which may have none. An operator that cannot take
 * many at once gets one after another. */
void operator_apply_many(const struct linear_operator *op, const struct multivector *x,
                         const struct multivector *y);
void operator_residual_many(const struct linear_operator *a, const struct multivector *b,
                            const struct multivector *x, const struct multivector *r);
void operator_apply_add_many(const struct linear_operator *a, const struct multivector *x,
                             const struct multivector *y, const struct multivector *work);
/* For an operator that has `improve`. */
void operator_improve_many(const struct linear_operator *op, const struct multivector *b,
                           struct multivector x[2], bool from_zero);

/* The `apply` and `improve` of an operator whose own forms for many also take a single column. */
void operator_apply_as_many(const struct linear_operator *op, const void *x, void *y);
void operator_improve_as_many(const struct linear_operator *op, const void *b, void *x[2],
                              bool from_zero);

#endif
