/* What the parts of the direct solver share.
 *
 * input.c scales the matrix into what is factored, and library.c has a library factor that. probe.c
 * tests the factor, and refine.c solves with it. direct.c and solve.c decide what to try. All calls
 * here are collective, and vectors are whole, on the first owner. */
#ifndef HOIST_SPARSE_DIRECT_STATE_H
#define HOIST_SPARSE_DIRECT_STATE_H

#include "gpu/factorizer.h"
#include "gpu/kernels/sparse/table.h"
#include "sparse/direct/analysis.h"
#include "sparse/direct/gather.h"

#include <complex.h>
#include <math.h>

enum { MOST_PINS = 8, MOST_COLUMNS = 32 };

/* One set of values. */
struct whole_matrix {
    struct scope scope;
    struct sparse_matrix *given;       /* as it is distributed */
    struct sparse_matrix *oriented[2]; /* by hoist_transpose; the second is made when needed */
    const void *weights[2];            /* 1 over the 1-norms of their rows */
    struct matrix_properties properties;
    bool seems_definite;
    struct pivot *pivots;
    struct pivot_counts counts;
    int32_t *pins; /* NULL if the matrix is not known to need any */
    bool pinned;   /* input_pin has added to them */
};

/* A permutation of the rows, and the order that goes with it. */
struct matching {
    struct scope scope;
    int32_t *targets; /* on the device; NULL if the rows stay in place */
    struct elimination elimination;
    bool fresh; /* it was found for the present values */
};

/* What woodbury.c keeps for one orientation of a factor with pins. */
struct capacitance {
    bool ready;
    int rank;
    void *basis[MOST_PINS];
    double norms[MOST_PINS]; /* of those vectors */
    double complex factors[MOST_PINS][MOST_PINS];
};

/* A singular matrix is factored with a one added on the diagonal for each null vector. If a system
 * has solutions, that gives the one which is zero at those positions. */
struct pins {
    struct scope scope;
    int count;
    int64_t rows[MOST_PINS], positions[MOST_PINS];
    void *null_vectors[MOST_PINS];
    struct scope capacitance_scope;
    struct capacitance capacitance[2];
};

/* A library's factor of one pattern. */
struct library_state {
    const struct factorizer *factorizer; /* NULL if there is none */
    struct library_factor *factor;       /* NULL on the owners that take no part */
    struct scope scope;
    struct csr input;
    int64_t entries;
    enum factor_form form;
    struct factor_owners owners;
    struct transfer transfer;
};

struct direct {
    struct scope scope;
    struct owners *owners;
    struct direct_analysis *analysis;
    enum direct_solver_choice choice;
    bool repeatable;
    bool indefinite;           /* Cholesky has failed on some values, and is not tried again */
    struct vector_space space; /* as the caller distributes it */
    struct gather gather;
    struct whole_matrix values;
    enum singular_choice singular;
    struct matching matching;
    struct pins pins;
    struct library_state library;
    struct factor_outcome outcome;
    bool factored;
    bool inexact; /* plain refinement does not converge with the factor */
    int64_t falls,
        respite; /* to the last resort in a row, and factorizations left to start there */
    struct direct_report report;
};

static inline const struct vector_space *whole_space(const struct direct *d)
{
    return &d->values.oriented[HOIST_NO_TRANSPOSE]->op.range;
}

/* The first cause that is found stays. */
static inline void note_singularity(struct direct *d, enum singularity cause, int64_t row)
{
    if (d->report.singularity != SINGULARITY_NONE)
        return;
    d->report.singularity = cause;
    d->report.singular_row = row;
}

/* Downloads the first owner's data to all owners, and agrees. After a fault all get zeros. */
void fetch_from_first(struct owners *owners, void *host, const void *device, int64_t bytes);

/* direct.c */

enum step { STEP_STATIC, STEP_MATCHED, STEP_SEARCH };

/* Factors the present values, trying the ways from `step` on. The result is direct_factor's. */
bool direct_factor_from(struct direct *d, enum step step);

/* input.c */

/* Gathers a matrix in place of the last. Returns false after a fault. */
bool input_take(struct direct *d, struct sparse_matrix *matrix,
                const struct matrix_properties *properties);
void input_release(struct direct *d);

/* Fills the pivots and their counts for the present matching, and pins only the unknowns that stand
 * in no equation. */
void input_estimate_pivots(struct direct *d);

/* Pins a row's diagonal position, for the present values, and returns that position. */
int64_t input_pin(struct direct *d, int64_t row);

/* Writes the values of the library's input. */
void input_fill(const struct direct *d);

/* Makes the matrix of that orientation and its weights, and returns false after a fault. */
bool input_orient(struct direct *d, hoist_transpose op);

/* The row of the matrix that the matching moves to a position. */
int64_t input_row_at(const struct direct *d, int64_t position);

/* library.c */

/* The back end's library, or NULL if it has none or the options rule it out. */
const struct factorizer *library_fast(const struct owners *owners,
                                      enum direct_solver_choice choice);

/* The order for the present matching, which it finds if need be. NULL after a fault. */
const struct elimination *library_elimination(struct direct *d);

/* The bytes of the factor's entries in that order. */
int64_t library_factor_bytes(const struct direct *d, const struct elimination *elimination);

/* Makes sure of a symbolic factorization by `factorizer`. If it returns false, all owners have a
 * fault or `refusal`. */
bool library_analyse(struct direct *d, const struct factorizer *factorizer, struct fault *refusal);
void library_release(struct direct *d);

/* Sets d->outcome, and returns whether there is a factor. */
bool library_factor(struct direct *d, struct factor_pivots pivots);

/* z = op(A)^-1 r, as nearly as the factor gives it, for `count` columns. z may be r. */
void library_apply(const struct direct *d, hoist_transpose op, int64_t count, const void *r,
                   void *z);

/* refine.c */

/* As struct residual_sizes. */
struct residual_norms {
    double residual, pinned, floor, rhs, solution, unsolved, load;
};

/* r = b - op(A + E) x, with E the pins, and its norms, for up to MOST_COLUMNS columns. b may be
 * NULL. */
void measure_residuals(const struct direct *d, hoist_transpose op, int64_t count, const void *b,
                       const void *x, void *r, struct residual_norms *norms);

/* In the infinity norm, with the rows equilibrated. It is infinite if x is not finite. */
static inline double backward_error(const struct residual_norms *norms)
{
    if (isinf(norms->floor) || isinf(norms->residual))
        return INFINITY;
    return norms->residual > 0 ? norms->residual / norms->floor : 0;
}

/* Refinement ends at the first. Rounding in long rows may keep it from there, up to the second. */
static inline double target_error(hoist_type type)
{
    return 8 * scalar_epsilon(type);
}

static inline double acceptable_error(hoist_type type)
{
    return pow(scalar_epsilon(type), 0.8);
}

/* Solves for up to MOST_COLUMNS columns, leaves the norms of the last residuals, and returns the
 * most steps after the first. */
int64_t solve_and_refine(const struct direct *d, hoist_transpose op, int64_t count, const void *b,
                         void *x, struct residual_norms *norms);

/* probe.c */

enum verdict {
    FACTOR_GOOD,     /* plain refinement converges, so the factor has the matrix's inertia */
    FACTOR_INEXACT,  /* only a Krylov method does */
    FACTOR_SINGULAR, /* the matrix has a null vector that is not pinned */
    FACTOR_BAD
};

/* Leaves that null vector in v. */
enum verdict probe_factor(const struct direct *d, hoist_transpose op, void *v);

/* Whether A v is zero to working precision, by a margin that suits a vector found earlier. */
bool is_null_vector(const struct direct *d, const void *v);

/* The row whose pin removes the null vector v, or -1 if none is found. */
int64_t choose_pin(struct direct *d, const void *v);

/* woodbury.c */

/* Turns x, which solves the system with its pins and has these norms, into the solution without
 * those of them that the matrix can do without. */
void woodbury_correct(struct direct *d, hoist_transpose op, const void *b, void *x,
                      const struct residual_norms *norms);

/* Goes with every change of the pins or the factor. */
void woodbury_forget(struct direct *d);

#endif
