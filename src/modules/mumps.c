/* Calls of MUMPS's real and complex C interfaces. ICNTL, CNTL and INFOG count from 1, as in its
 * manual. */
#include "modules/mumps.h"

#include <dmumps_c.h>
#include <pthread.h>
#include <stdlib.h>
#include <zmumps_c.h>

_Static_assert(sizeof(MUMPS_INT) == sizeof(int32_t), "MUMPS must have 32-bit integers");

enum job { INITIALIZE = -1, TERMINATE = -2, ANALYSE = 1, FACTOR = 2, SOLVE = 3 };
enum { USE_COMM_WORLD = -987654, GENERAL_SYMMETRIC = 2 };

/* The two structs differ only in what their pointers to scalars point to. */
struct mumps_solver {
    union {
        DMUMPS_STRUC_C id;
        ZMUMPS_STRUC_C complex_id;
    };
    bool is_complex;
};
_Static_assert(sizeof(DMUMPS_STRUC_C) == sizeof(ZMUMPS_STRUC_C), "the structs must match");

#define ICNTL(i) id.icntl[(i)-1]
#define CNTL(i) id.cntl[(i)-1]
#define INFOG(i) id.infog[(i)-1]

static struct mumps_result run(struct mumps_solver *s, enum job job)
{
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    s->id.job = job;
    pthread_mutex_lock(&turn);
    if (s->is_complex)
        zmumps_c(&s->complex_id);
    else
        dmumps_c(&s->id);
    pthread_mutex_unlock(&turn);
    return (struct mumps_result){s->INFOG(1), s->INFOG(2), .bytes = s->INFOG(16) * (int64_t)1000000,
                                 .small_row = -1};
}

static struct mumps_solver *analyse(const struct mumps_matrix *matrix, bool searches,
                                    struct mumps_result *result)
{
    enum { GIVEN_ORDER = 1, ITERATIVE_SCALING = 7 };
    struct mumps_solver *s = calloc(1, sizeof *s);
    if (!s)
        return NULL;
    s->is_complex = matrix->is_complex;
    s->id.sym = matrix->symmetric ? GENERAL_SYMMETRIC : 0;
    s->id.par = 1;
    s->id.comm_fortran = USE_COMM_WORLD;
    run(s, INITIALIZE);
    s->ICNTL(1) = s->ICNTL(2) = s->ICNTL(3) = s->ICNTL(4) = 0; /* it prints nothing */
    s->ICNTL(6) = 0;                                           /* the rows are matched already */
    s->ICNTL(7) = GIVEN_ORDER;
    s->ICNTL(8) = searches ? ITERATIVE_SCALING : 0;
    s->ICNTL(12) = 1;
    s->ICNTL(13) = 1; /* the root is a front like any other, so its pivots count in the inertia */
    s->id.n = matrix->n;
    s->id.nnz = matrix->entries;
    s->id.irn = matrix->rows;
    s->id.jcn = matrix->columns;
    s->id.a = matrix->values;
    s->id.perm_in = matrix->positions;
    *result = run(s, ANALYSE);
    return s;
}

static struct mumps_result factor(struct mumps_solver *s, struct mumps_controls controls)
{
    s->ICNTL(14) = controls.slack;
    s->ICNTL(24) = controls.searches;
    s->CNTL(1) = controls.searches ? 0.01 : 0;
    s->CNTL(3) = -controls.threshold; /* the sign makes it absolute */
    s->CNTL(4) = controls.searches ? -1 : controls.threshold;
    s->CNTL(5) = controls.fixed;
    struct mumps_result result = run(s, FACTOR);
    if (result.error < 0)
        return result;
    result.negative = s->INFOG(12);
    result.small = controls.searches ? s->INFOG(28) : s->INFOG(25);
    if (controls.searches && result.small > 0)
        result.small_row = s->id.pivnul_list[0] - 1;
    return result;
}

static struct mumps_result solve(struct mumps_solver *s, bool transposed, int count, void *x)
{
    s->ICNTL(9) = !transposed;
    s->id.rhs = x;
    s->id.nrhs = count;
    s->id.lrhs = s->id.n;
    return run(s, SOLVE);
}

static void destroy(struct mumps_solver *s)
{
    run(s, TERMINATE);
    free(s);
}

const struct mumps_module hoist_mumps_module = {mumps_bind_blas, analyse, factor, solve, destroy};
