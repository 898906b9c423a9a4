/* Direct solution of sparse systems: LU or, for a Hermitian matrix, definite or not, L D L^H.
 *
 * The factorization is cuDSS's on a GPU, and MUMPS's on the host back end and as the last resort.
 * Hoist orders the unknowns, and checks and refines every solution. */
#ifndef HOIST_DIRECT_H
#define HOIST_DIRECT_H

#include <hoist/matrix.h>

typedef struct hoist_direct hoist_direct;

/* Makes a direct solver, and does no work yet. Takes the options `direct_solver`, `singular` and
 * `repeatable`.
 * Collective. Gives HOIST_ERROR_UNSUPPORTED for a callback matrix, and if no library that can
 * factor is installed; the message then says what to install. On failure *direct is NULL. */
HOIST_API hoist_status hoist_direct_create(hoist_matrix *matrix, const char *options,
                                           hoist_direct **direct);

/* Factors the matrix's present values; its later changes do not affect the factor. Only the first
 * call analyses the pattern. Collective. After a failure there is no factor, but the call may be
 * made again.
 *
 * A factor that fits neither device nor host memory gives HOIST_ERROR_MEMORY after the analysis,
 * with the bytes needed. A matrix whose pattern shows it to be singular, as an empty row does,
 * gives HOIST_ERROR_ZERO_PIVOT, unless it has a null space attached or `singular` allows it. Any
 * other singular matrix is factored, and hoist_direct_info says so. */
HOIST_API hoist_status hoist_direct_factor(hoist_direct *direct);

/* Solves A X = B, or the same with the transpose, to a backward error near the rounding unit. b and
 * x hold this rank's rows of `count` columns, whose starts are `ldb` and `ldx` entries apart. They
 * live in `memory`, and may be one array. Collective. If the call fails, x is unchanged, but for
 * columns solved in an earlier turn, where the devices cannot hold all at once.
 *
 * NaN or infinity in B, or a solution beyond the type's range, gives HOIST_ERROR_NOT_FINITE. With a
 * singular matrix, a column that has no solution gives HOIST_ERROR_ZERO_PIVOT, unless a null space
 * is attached or `singular` allows it. */
HOIST_API hoist_status hoist_direct_solve(hoist_direct *direct, hoist_transpose op,
                                          hoist_memory memory, int64_t count, const void *b,
                                          int64_t ldb, void *x, int64_t ldx);

/* Counts the negative, zero and positive eigenvalues of the factored matrix. Zero means zero to
 * working precision, with the rows and columns equilibrated. Collective. A matrix that is not
 * Hermitian gives HOIST_ERROR_UNSUPPORTED. */
HOIST_API hoist_status hoist_direct_get_inertia(hoist_direct *direct, int64_t *negative,
                                                int64_t *zero, int64_t *positive);

/* About the latest factorization, whether or not it worked, and the latest solve. */
typedef struct hoist_direct_info {
    size_t size;
    char solver[16];       /* "cudss" or "mumps"; empty until one has been tried */
    int hermitian;         /* the factor is L D L^H, not LU */
    int owners;            /* that hold a part of the factor */
    int in_host_memory;    /* all or some of it lies there */
    int inconsistent;      /* a column of the latest solve had no solution */
    int64_t entries;       /* of the factor, counting both L and U */
    int64_t analyses;      /* of the pattern, by this solver so far */
    int64_t nullity;       /* the null vectors that were found */
    int64_t singular_row;  /* a row that makes the matrix singular, from 0, or -1 */
    char singularity[160]; /* the same in words, or empty */
    int64_t refinements;   /* the steps after the first, for the column that took the most */
    double backward_error; /* the largest among the columns, with the rows equilibrated */
    double analysis_seconds, factor_seconds; /* the first is 0 if the analysis was kept */
    /* As from hoist_direct_get_inertia, or -1 if it takes that call to tell. */
    int64_t negative_eigenvalues;
} hoist_direct_info;

/* The same on every rank. Not collective. */
HOIST_API hoist_status hoist_direct_get_info(const hoist_direct *direct, hoist_direct_info *info);

/* Collective. NULL is allowed. */
HOIST_API hoist_status hoist_direct_destroy(hoist_direct *direct);

#endif
