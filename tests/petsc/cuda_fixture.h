/* What the cases for PETSc's CUDA types share.
 *
 * Every case prints its verdict, and the rest run whatever it is. Without a CUDA PETSc or a GPU the
 * exit status is SKIPPED. With -host_types the same cases run on PETSc's ordinary types, where
 * Hoist must count their arrays as passing through the host. */
#ifndef HOIST_TESTS_PETSC_CUDA_FIXTURE_H
#define HOIST_TESTS_PETSC_CUDA_FIXTURE_H

#include "fixture.h"

extern PetscBool host_types;

/* Totals over the ranks: Hoist's bytes, those through the host, and PETSc's copies each way. */
enum { MOVED, THROUGH_HOST, UPLOADS, DOWNLOADS, COUNTERS };

PetscErrorCode read_counters(double *counters);

/* A wrong count fails the case, but lets it go on to check its answers. */
PetscErrorCode expect_traffic(const double *before, bool through_host, const char *during);

#define ON_DEVICE(call)                                                                            \
    do {                                                                                           \
        double counted[COUNTERS];                                                                  \
        PetscCall(read_counters(counted));                                                         \
        PetscCall(call);                                                                           \
        PetscCall(expect_traffic(counted, false, #call));                                          \
    } while (0)

PetscErrorCode move_to_device(Mat *matrix, MatType type);

/* Copies an AIJ matrix to one of a CUDA type, which is up to date on the device. */
PetscErrorCode copy_to_device(Mat source, bool dense, Mat *copy);

PetscErrorCode every_rank_is_an_owner(void);

/* Runs a list that ends with an entry that has no name, and sets the program's exit status. */
PetscErrorCode run_cuda_cases(const struct test_case *cases, struct selection selection,
                              int *status);

#endif
