/* libhoist_mumps.so: a private copy of sequential MUMPS behind one table of functions.
 *
 * A program may have loaded another MUMPS, and the sequential one defines MPI's symbols itself. So
 * the module exports none of them, and it calls only the BLAS that it is handed. */
#ifndef HOIST_MODULES_MUMPS_H
#define HOIST_MODULES_MUMPS_H

#include <stdbool.h>
#include <stdint.h>

/* In double precision and coordinate form, counted from 1. The arrays must outlast the solver. */
struct mumps_matrix {
    bool is_complex;
    bool symmetric; /* one triangle is given */
    int32_t n;
    int64_t entries;
    int32_t *rows, *columns;
    void *values;
    int32_t *positions; /* of each unknown in the order of elimination */
};

struct mumps_controls {
    bool searches;    /* threshold pivoting; otherwise pivots are taken as they come */
    double threshold; /* smaller pivots are replaced, */
    double fixed;     /* by this */
    int slack;        /* per cent of room for the fill that pivoting adds */
};

/* `error` and `detail` are MUMPS's INFOG(1) and INFOG(2). */
struct mumps_result {
    int error, detail;
    int64_t bytes; /* that the factorization needs, by the analysis */
    int64_t negative, small;
    int64_t small_row; /* from 0, or -1 */
};

struct mumps_solver;

/* MUMPS has global state, so these take turns by a lock. */
struct mumps_module {
    /* Takes the BLAS from a handle of dlopen. Returns NULL, or the name of a missing routine. */
    const char *(*bind)(void *blas);
    /* Returns NULL if there is no memory; otherwise the solver must be destroyed. */
    struct mumps_solver *(*analyse)(const struct mumps_matrix *matrix, bool searches,
                                    struct mumps_result *result);
    struct mumps_result (*factor)(struct mumps_solver *solver, struct mumps_controls controls);
    /* In place. */
    struct mumps_result (*solve)(struct mumps_solver *solver, bool transposed, int count, void *x);
    void (*destroy)(struct mumps_solver *solver);
};

/* The module's one symbol. */
__attribute__((visibility("default"))) extern const struct mumps_module hoist_mumps_module;

/* In mumps_blas.c. */
const char *mumps_bind_blas(void *blas);

#endif
