/* Hoist's factorization behind a factor matrix of PETSc's. It hangs on the Mat and leaves `data`
 * alone, so that under --take it can stand before another package's.
 *
 * factor.c chooses between sparse.c and dense.c, and reports the outcome as PETSc's packages do;
 * solve.c has the solves. */
#ifndef HOIST_PETSC_PLUGIN_FACTOR_FACTOR_H
#define HOIST_PETSC_PLUGIN_FACTOR_FACTOR_H

#include "factor/dense.h"
#include "factor/sparse.h"

struct factor {
    /* Another solver takes over if this one fails. Any failure but NaN is then raised as an error,
     * for --take to catch, and a sparse matrix is never made dense for want of a library. */
    bool has_reserve;
    /* Gives the matrix back to that solver, and frees this struct. NULL if there is no way to. */
    PetscErrorCode (*hand_over)(Mat matrix, const char *cause);

    enum { NOT_FACTORED, DENSE_FACTOR, SPARSE_FACTOR } kind;
    struct dense_factor dense;
    struct sparse_factor sparse;
    struct request request;
    struct outcome outcome;      /* of the latest factorization */
    char no_library[CAUSE_SIZE]; /* why there can be no sparse factor, or empty */
    double source_entries;       /* over all ranks */
    bool raises;                 /* the program wants a failure to be an error */

    /* With a singular matrix, for singular=auto. */
    bool iterates;     /* a Krylov method is running */
    bool approximates; /* the next solves only precondition, and need no exact solution */
    bool tolerates;    /* one of them had none, so the sparse factor has singular=solve */
    bool unsolved;     /* the latest solve failed for having none */
};

/* Gives a matrix with sizes and a factor type Hoist's operations, all but `destroy`. */
PetscErrorCode factor_attach(Mat matrix, struct factor **factor);

/* *factor is NULL if the matrix has none. */
PetscErrorCode factor_find(Mat matrix, struct factor **factor);

/* Frees it, if there is one. Collective. */
PetscErrorCode factor_detach(Mat matrix);

/* Makes a failure for the matrix's or the right-hand side's values the matrix's factor error, and
 * says so once. Any other failure is raised. Collective. */
PetscErrorCode factor_report(Mat matrix, const struct outcome *outcome);

void factor_set_solves(Mat matrix);

#endif
