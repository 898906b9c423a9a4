/* One point of the sweep: a routine, a type and an order, with its matrices. */
#ifndef HOIST_BENCH_SWEEP_SWEEP_H
#define HOIST_BENCH_SWEEP_SWEEP_H

#include "entries.h"
#include "require.h"

#include "dense/api/handle.h"

// clang-format off
enum routine_id {
    LU, CHOLESKY, QR, LU_SOLVE, CHOLESKY_SOLVE, QR_APPLY, LEAST_SQUARES,
    PRODUCT, RANK_UPDATE, TRIANGULAR_SOLVE,
    SVD, SVD_GRADED, SINGULAR_VALUES,
    EIGEN, EIGENVALUES, GENERALIZED, EIGEN_TENTH, ASYMMETRY, ASYMMETRY_DEFINITE,
    ROUTINES
};
// clang-format on

/* A matrix on the devices or, with an array, in the ranks' ordinary memory. */
struct matrix {
    hoist_dense *dense;
    void *array;
    enum structure structure;
    int seed;
};

struct point {
    hoist_context *context;
    enum routine_id routine;
    hoist_type type;
    int64_t n, right_sides; /* 0 takes the routine's own number */
    hoist_memory memory;
    struct matrix a, b, c; /* C is a product, the eigenvectors, or U beside V^H in B */
    int64_t *pivots;
    void *tau;
    double *values;
    hoist_eigen_result stages;
};

/* The ratios of docs/performance.md. Only eigenvectors and singular vectors have an orthogonality.
 */
struct accuracy {
    double residual, orthogonality;
};

/* matrices.c */

struct matrix matrix_create(const struct point *p, int64_t rows, int64_t columns,
                            enum structure structure, int seed);
void matrix_destroy(struct matrix *matrix);
/* Gives a matrix its entries, also again. A zeroed struct is allowed. */
void generate(struct matrix matrix);

static inline int64_t rows_of(struct matrix matrix)
{
    return tiles_rows(&matrix.dense->tiles);
}

static inline int64_t columns_of(struct matrix matrix)
{
    return tiles_columns(&matrix.dense->tiles);
}

/* routines.c */

const char *routine_name(enum routine_id routine);
/* Makes the matrices and, for a solve, the factors. */
void point_open(struct point *p);
void point_close(struct point *p);
/* Makes anew what the routine overwrites. */
void point_reset(const struct point *p);
/* Makes Hoist's public call for a routine. */
void call_hoist(struct point *p, enum routine_id routine);

/* accuracy.c */

/* Judges what the routine has left, and overwrites it. */
struct accuracy measure_accuracy(struct point *p);

/* vendor.c */

const char *vendor_versions(void);
/* NULL if the vendor has no such routine. */
const char *vendor_name(const struct point *p);
/* Leaves the results where Hoist's call would. Returns the seconds that the routine took, or a
 * negative number if it does not take a problem this large. Needs one owner. */
double time_vendor(struct point *p);

#endif
