/* A sparse direct solver on the owners. All calls are collective, and end with the owners agreed.
 *
 * The first owner gathers the matrix, orders it and refines solutions; the factor is spread over
 * all. A solver library with static pivoting is fast but can be wrong, so each factor is tested,
 * and one that fails is made again in a safer way, at last with real pivoting on the host. */
#ifndef HOIST_SPARSE_DIRECT_DIRECT_H
#define HOIST_SPARSE_DIRECT_DIRECT_H

#include "core/options.h"
#include "dist/team/cores.h"
#include "sparse/matrix/properties.h"

/* What factorizations of matrices with one pattern share: the ordering, once one has needed it. It
 * holds no device memory but a reference to `pattern`, whose values are not read and which may have
 * repeats. Counted by references. */
struct direct_analysis;
struct direct_analysis *analysis_create(struct sparse_matrix *pattern,
                                        const struct team_cores *cores);
struct direct_analysis *analysis_retain(struct direct_analysis *analysis);
void analysis_release(struct direct_analysis *analysis);

struct direct;

/* Whether a library that the options allow is installed. If not, `why` says what to install. */
bool direct_is_available(struct owners *owners, const struct options *options, struct fault *why);

/* NULL after a fault. Destroying takes NULL too. */
struct direct *direct_create(struct direct_analysis *analysis, const struct options *options);
void direct_destroy(struct direct *direct);

/* Factors a packed matrix whose entries lie within the pattern, in place of the last, and retains
 * it. Returns false after a fault, and for a matrix that is singular by its pattern unless
 * `singular` is SINGULAR_SOLVE or SINGULAR_INVERT; that is no fault, and the report has the
 * cause. */
bool direct_factor(struct direct *direct, struct sparse_matrix *matrix,
                   const struct matrix_properties *properties, enum singular_choice singular);

/* Whether it has a factor of this very matrix. */
bool direct_holds(const struct direct *direct, const struct sparse_matrix *matrix);

/* What a factorization would take. */
struct direct_forecast {
    double flops;
    bool on_device;      /* the back end's library would do it, not the host */
    bool in_host_memory; /* the factor would lie there */
    bool fits;
};

/* Orders the matrix, and drops any factor. Returns false after a fault. */
bool direct_forecast(struct direct *direct, struct sparse_matrix *matrix,
                     const struct matrix_properties *properties, struct direct_forecast *forecast);

/* From the best to the worst. */
enum direct_outcome {
    DIRECT_SOLVED,
    DIRECT_INCONSISTENT, /* the matrix is singular, and a column has no solution; x is bounded */
    DIRECT_NOT_FINITE,   /* b or x is */
    DIRECT_FAULT
};

/* X = op(A)^-1 B, for `count` vectors that lie one after another. b and x may be one array. */
enum direct_outcome direct_solve(struct direct *direct, hoist_transpose op, int64_t count,
                                 const void *b, void *x);

struct inertia {
    int64_t negative, zero, positive;
};

/* Of a Hermitian matrix. It may factor again, if the factor is too inexact to tell. With
 * SINGULAR_INVERT an eigenvalue that is zero to working precision counts by the sign that rounding
 * gave it. */
bool direct_inertia(struct direct *direct, struct inertia *inertia);

enum singularity {
    SINGULARITY_NONE,
    SINGULARITY_EMPTY_ROW,
    SINGULARITY_EMPTY_COLUMN,
    SINGULARITY_STRUCTURAL, /* some k rows have their entries in fewer than k columns */
    SINGULARITY_DEPENDENT   /* the row is a combination of others, to working precision */
};

/* The same on all owners. See hoist_direct_info. */
struct direct_report {
    const char *solver;
    bool hermitian, in_host_memory;
    int owners;
    int64_t entries, analyses, nullity, refinements;
    int64_t negative; /* eigenvalues, or -1 if the factor does not tell */
    enum singularity singularity;
    int64_t singular_row; /* in the owners' global numbering */
    double backward_error, analysis_seconds, factor_seconds;
};

const struct direct_report *direct_get_report(const struct direct *direct);

#endif
