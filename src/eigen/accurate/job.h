/* Eigenvalues that are each accurate to their own size.
 *
 * A dense solver's errors are roundings of the largest eigenvalue. Those of shift-and-invert are
 * roundings of each row's own scale. So the problem is first solved directly. If that error swamps
 * a wanted eigenvalue, leaving it too few digits, the spectrum is found in slices by magnitude,
 * each from an inverse.
 *
 * All of this runs on every rank, as a series of collective calls on block-cyclic matrices, and
 * communicates as those do: each shift costs an LU, a solve with n right-hand sides and a
 * hoist_eigh. Ranks branch only on what those return, which is the same for all. Scalars are long
 * doubles, since the quotient of two entries may pass the range of a double. */
#ifndef HOIST_EIGEN_ACCURATE_JOB_H
#define HOIST_EIGEN_ACCURATE_JOB_H

#include "eigen/accurate/entrywise.h"

#include <hoist/eigen.h>
#include <math.h>

/* The scale of each row, such that |a(i, j)| <= sqrt(of_row[i] of_row[j]) and nearly so somewhere
 * in every row. It is 0 for a row of zeros, and about the diagonal entry in a definite matrix. */
struct row_scales {
    long double *of_row;
    double scaled_norm; /* the 1-norm of the matrix that they equilibrate */
};

/* a A + b B */
struct combination {
    long double a, b;
};

/* The pencil P x = theta Q x that is solved, in which Q should be definite. It is (A, B) if `sign`
 * is 0. Otherwise it is swapped: P = -sign B, Q = sign (A - shift B), lambda = shift - 1 / theta.
 */
struct formulation {
    int sign;
    long double shift;
    struct combination p, q;
    long double *quotients; /* of P's and Q's row scales, ascending; they predict the |theta| */
    long double least, greatest; /* of those that are not 0 */
    long double ceiling; /* an eigenvalue above it comes from the rounding of a singular Q */
    int64_t massless;    /* Q's rows of zeros, which have no quotient */
};

struct eigenvalue {
    long double value, error;
    long double shift; /* of the inverse that it came from, or 0 for the direct solve */
    int64_t position;  /* among that solve's eigenvalues */
    bool doubtful;
    double asymmetry; /* of the matrix that was inverted, if it was too much */
};

enum outcome {
    SOLVED,
    SWAMPED,     /* a wanted eigenvalue needs shift-and-invert */
    NOT_DEFINITE /* Q is not */
};

/* The state of one call of hoist_eigh_accurate. */
struct job {
    hoist_context *context;
    hoist_dense *a, *b, *z;
    const hoist_eigen_request *request;
    hoist_eigen_accuracy *accuracy;
    int64_t order, constraints, columns; /* the last is how many of Z's may be written */
    hoist_status status;                 /* after the first failure, steps do nothing */
    hoist_eigen_result result;

    /* Errors of up to `value_loss` roundings of an eigenvalue, or `row_loss` of the least quotient,
     * are not worth another solve. One of more than 1 / row_loss of both makes it doubtful. */
    long double epsilon, value_loss, row_loss;
    struct row_scales a_scales, b_scales;
    long double least; /* of the formulation that is not swapped */
    struct formulation form;

    struct eigenvalue
        *thetas; /* what is known of the formulation's spectrum, by rising magnitude */
    int64_t known;
    struct eigenvalue *lambdas; /* the chosen ones, ascending */
    int64_t chosen, first;

    /* Workspace, each with an entry for every row and constraint. */
    struct eigenvalue *found;
    long double *weights, *factors;
    double *values, *reciprocals, *largest, *sums;
    int64_t *pivots;
    unsigned char *marks;
    void *scalars; /* PROBES for each */
};

enum { PROBES = 4 };

/* Makes a call that returns a status, unless an earlier one has failed. */
#define STEP(job, call) ((job)->status = (job)->status == HOIST_OK ? (call) : (job)->status)

/* The power of two within a factor of 2 of 1 / sqrt(scale), or 1 for 0. */
static inline long double balancing_weight(long double scale)
{
    return scale > 0 ? ldexpl(1, -ilogbl(scale) / 2) : 1;
}

/* The share of a solve's largest eigenvalue below which one cannot be told from 0. */
static inline long double noise_floor(const struct job *job)
{
    return (long double)larger(job->order, 100) * job->epsilon;
}

/* formulation.c */

/* These give NULL after a failure. */
hoist_dense *job_matrix(struct job *job, int64_t rows, int64_t columns);
hoist_dense *job_view(struct job *job, hoist_dense *matrix, hoist_range range);

/* Fails if the matrix, which NULL makes the identity, is not finite. */
void find_row_scales(struct job *job, const hoist_dense *matrix, const char *name,
                     struct row_scales *scales);

/* Sets the formulation, of whose spectrum nothing is known then. */
void set_formulation(struct job *job, int sign, long double shift);
long double combined_scale(const struct job *job, struct combination c, int64_t row);

/* target = W (a A + b B) W, for the diagonal W of `weights`, or I if that is NULL. Rows with the
 * weight 0 get a 1 on the diagonal. `spare` is overwritten if there are two terms. */
void load_combination(struct job *job, struct combination c, const long double *weights,
                      hoist_dense *target, hoist_dense *spare);

/* selection.c */

void sort_by_magnitude(struct eigenvalue *list, int64_t count);

/* Makes the request's choice among the known eigenvalues. */
void select_pairs(struct job *job);

/* Fails unless all ranks have made the same. */
hoist_status compare_choices(struct job *job);

/* Marks the positions of the chosen pairs that come from this shift, if Z can take them. */
void mark_chosen(const struct job *job, long double shift, unsigned char *wanted);
int64_t count_marked(const struct job *job, long double shift);

/* Calls hoist_eigh, adds its times to the result, and returns its `info`. */
int64_t solve_by_choice(struct job *job, hoist_dense *p, hoist_dense *q,
                        hoist_choose_function choose, void *user, hoist_dense *vectors);

/* The vectors that were marked for one shift, as W basis y. W is the diagonal of `weights`. Those
 * and `basis` may be NULL. */
struct solved_vectors {
    long double shift;
    const long double *weights;
    const hoist_dense *basis;
    hoist_dense *y;
    bool purified; /* they have been multiplied by theta / (theta - shift) */
};

/* Puts them in their columns of Z, normalized. */
void place_vectors(struct job *job, struct solved_vectors vectors);

/* direct.c and slicing.c solve the formulation. The second builds on what the first has found. */
enum outcome solve_directly(struct job *job);
enum outcome solve_in_slices(struct job *job);

#endif
