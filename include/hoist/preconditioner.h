/* Preconditioners, for Hoist's solvers or for the caller's own. */
#ifndef HOIST_PRECONDITIONER_H
#define HOIST_PRECONDITIONER_H

#include <hoist/matrix.h>

typedef struct hoist_preconditioner hoist_preconditioner;

/* Builds a preconditioner on the devices from the matrix's present values, block size and spaces;
 * later changes to the matrix do not affect it. It is a fixed linear operator, and Hermitian when
 * the matrix is Hermitian and definite. Takes the options of scope HOIST_SCOPE_PRECONDITIONER.
 * Collective. A method that needs a diagonal entry that is zero gives HOIST_ERROR_ZERO_PIVOT and
 * names the row; `preconditioner=auto` picks one that does not. A solve with the same matrix that
 * is getting nowhere may replace what `auto` picked by a factorization. On failure *preconditioner
 * is NULL. */
HOIST_API hoist_status hoist_preconditioner_create(hoist_matrix *matrix, const char *options,
                                                   hoist_preconditioner **preconditioner);

/* Builds it anew, with the same options, from its matrix as that is now. What depends on the
 * pattern alone, such as a factorization's analysis, is kept. Collective. After a failure the
 * handle can only be updated again or destroyed. */
HOIST_API hoist_status hoist_preconditioner_update(hoist_preconditioner *preconditioner);

/* Makes a preconditioner that is applied by calling back, on vectors distributed like `matrix`. It
 * may vary from one application to the next if the Krylov method is flexible, as `krylov=auto`
 * is. Collective. */
HOIST_API hoist_status hoist_preconditioner_create_callback(hoist_matrix *matrix,
                                                            hoist_apply_function apply, void *user,
                                                            hoist_preconditioner **preconditioner);

/* Applies the approximate inverse, or its exact transpose, to x. The first transposed application
 * builds that transpose. For a Hermitian saddle point, what `preconditioner=auto` applies here is
 * positive definite, as MINRES needs. x and y live in `memory`. Collective. */
HOIST_API hoist_status hoist_preconditioner_apply(hoist_preconditioner *preconditioner,
                                                  hoist_transpose op, hoist_memory memory,
                                                  const void *x, void *y);

/* The same for `count` columns, whose starts are `ldx` and `ldy` entries apart. Up to 16 at a time
 * share one pass over the preconditioner. */
HOIST_API hoist_status hoist_preconditioner_apply_many(hoist_preconditioner *preconditioner,
                                                       hoist_transpose op, hoist_memory memory,
                                                       int64_t count, const void *x, int64_t ldx,
                                                       void *y, int64_t ldy);

#define HOIST_MAX_LEVELS 24

typedef struct hoist_preconditioner_info {
    size_t size;
    char method[16]; /* a value of the option `preconditioner` other than "auto", or "callback" */
    int levels;      /* 1 unless the method is "amg", "saddle" or "ams" */
    int64_t rows[HOIST_MAX_LEVELS];
    int64_t entries[HOIST_MAX_LEVELS]; /* nonzero entries of each level's matrix */
    int owners[HOIST_MAX_LEVELS];      /* owners that hold rows of each level */
    double setup_seconds;
} hoist_preconditioner_info;

/* Describes what was built, the same on every rank. Not collective. */
HOIST_API hoist_status hoist_preconditioner_get_info(const hoist_preconditioner *preconditioner,
                                                     hoist_preconditioner_info *info);

/* Gives up the handle; solvers that use it keep it alive. Collective. NULL is allowed. */
HOIST_API hoist_status hoist_preconditioner_destroy(hoist_preconditioner *preconditioner);

#endif
