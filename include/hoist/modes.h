/* Some eigenpairs of a large sparse Hermitian problem A x = lambda x or A x = lambda B x, by block
 * Lanczos with shift-and-invert on the factor of direct.h.
 *
 * The answer is complete: the inertia of A - sigma B confirms that no eigenvalue, and no copy of a
 * multiple one, was missed. B may be singular; infinite eigenvalues are left out. */
#ifndef HOIST_MODES_H
#define HOIST_MODES_H

#include <hoist/matrix.h>

/* The pairs that one call has found, with their vectors on the devices. */
typedef struct hoist_modes hoist_modes;

typedef enum hoist_modes_choice {
    HOIST_MODES_BY_INDEX, /* `count` pairs from `first` on; the lowest eigenvalue is number 0 */
    HOIST_MODES_BY_VALUE, /* all from `low` to `high`, unless `count` is positive and they are more
                           */
    HOIST_MODES_NEAREST,  /* the `count` nearest to `target`; at infinity those are the highest */
    HOIST_MODES_LARGEST   /* the `count` of largest magnitude */
} hoist_modes_choice;

/* Zero in all fields but `size` and `count` asks for the lowest pairs. */
typedef struct hoist_modes_request {
    size_t size;
    hoist_modes_choice choice;
    int64_t first, count;
    double target;
    /* A closed interval, whose ends may be infinite. With `bounded`, the last two choices are made
     * within it. An eigenvalue that only rounding puts outside it counts as lying on its end. */
    double low, high;
    int bounded;
    /* Takes an indefinite B too, if some A - sigma B is definite. */
    int any_b;
    /* The problem is restricted to the vectors that are orthogonal to these independent columns.
     * The array has this rank's rows of them, with starts that are `constraint_leading` apart. */
    int64_t constraint_count, constraint_leading;
    hoist_memory constraint_memory;
    const void *constraints;
} hoist_modes_request;

typedef enum hoist_modes_outcome {
    HOIST_MODES_COMPLETE,      /* all that was asked for, or all that there is */
    HOIST_MODES_TOO_MANY,      /* the interval holds more than the request allows */
    HOIST_MODES_NOT_HERMITIAN, /* A or B is not, beyond rounding */
    HOIST_MODES_INDEFINITE,    /* B is, and `any_b` is 0 or did not help */
    HOIST_MODES_UNDETERMINED   /* rounding in much larger entries hides what is wanted */
} hoist_modes_outcome;

typedef struct hoist_modes_info {
    size_t size;
    hoist_modes_outcome outcome;
    /* The pairs that were found. Unless the outcome is complete there are none, but with
     * HOIST_MODES_TOO_MANY this is about the number in the interval. */
    int64_t count;
    int64_t first; /* how many eigenvalues come before the first of them, or -1 if unknown */
    int64_t asymmetric_row;         /* from 0, with HOIST_MODES_NOT_HERMITIAN; otherwise -1 */
    int asymmetric_b;               /* that row is B's, not A's */
    int64_t factorizations, solves; /* the second counts blocks of columns */
} hoist_modes_info;

/* Sets *most to the number of pairs up to which this solver should be preferred to the dense ones
 * of eigen.h, for matrices of this order that have at most `entries` each. Beyond that it is still
 * the way if they do not fit. It is 0 if the matrices are small or nearly full, if no sparse direct
 * solver is installed, or if the context's option `eigensolver` names a dense one; and the order if
 * that option is `sparse`. Collective. */
HOIST_API hoist_status hoist_modes_advise(hoist_context *context, int64_t order, int64_t entries,
                                          int64_t *most);

/* Finds the pairs. `b` is NULL, or has A's context, type and distribution. Takes the option
 * `direct_solver`. Collective. On failure *modes is NULL; the statuses are those of
 * hoist_direct_create and hoist_direct_factor. */
HOIST_API hoist_status hoist_modes_find(hoist_matrix *a, hoist_matrix *b,
                                        const hoist_modes_request *request, const char *options,
                                        hoist_modes **modes);

/* The same on every rank. Not collective. */
HOIST_API hoist_status hoist_modes_get_info(const hoist_modes *modes, hoist_modes_info *info);

/* Copies `count` of the eigenvalues, which ascend, from number `first` on to a host array. Not
 * collective. */
HOIST_API hoist_status hoist_modes_get_values(const hoist_modes *modes, int64_t first,
                                              int64_t count, double *values);

/* Copies this rank's rows of their vectors to the columns of z, whose starts are `ldz` entries
 * apart, in `memory`. The vectors are B-orthogonal, with |x^H B x| = 1. Collective. */
HOIST_API hoist_status hoist_modes_get_vectors(const hoist_modes *modes, int64_t first,
                                               int64_t count, hoist_memory memory, void *z,
                                               int64_t ldz);

/* Collective. NULL is allowed. */
HOIST_API hoist_status hoist_modes_destroy(hoist_modes *modes);

#endif
