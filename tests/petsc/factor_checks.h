/* Checks that dense and sparse factors must both pass. */
#ifndef HOIST_TESTS_PETSC_FACTOR_CHECKS_H
#define HOIST_TESTS_PETSC_FACTOR_CHECKS_H

#include "fixture.h"

enum { SIDE = 7, LAST = SIDE * SIDE - 1 };

/* Gives the system's matrix another type. */
PetscErrorCode convert(struct system *system, MatType type);
PetscErrorCode create_typed(struct problem problem, MatType type, struct system *system);

/* Zeroes the triangle of a grid's matrix that Cholesky does not read. */
PetscErrorCode clear_other_triangle(Mat matrix, PetscInt side);

/* The eigenvalues of a grid's matrix below `shift`. */
PetscInt count_below(PetscInt side, double shift);

PetscErrorCode get_factor(KSP ksp, Mat *factor);
PetscErrorCode expect_close(Vec x, Vec exact);
/* Makes b from the present matrix, solves, and expects only rounding errors. */
PetscErrorCode expect_exact(KSP ksp, const struct system *system);
PetscErrorCode expect_inertia(KSP ksp, PetscInt negative, PetscInt zero);

struct flaw {
    const char *options;
    double diagonal; /* of the last row, whose other entries and column become zeros */
    PetscInt row;
    const char *in_view;
};

/* Each of these makes its own system and solver. */
PetscErrorCode solve_both_ways(struct problem problem, MatType type, const char *options,
                               const char *in_view);
PetscErrorCode solve_columns(struct problem problem, bool dense, const char *options);
PetscErrorCode fail_and_recover(const struct flaw *flaw, MatType type);
PetscErrorCode solve_given_nan(MatType type);
PetscErrorCode solve_indefinite(PetscInt side, MatType type, bool one_triangle);
PetscErrorCode count_with_penalty_and_zero(MatType type);
PetscErrorCode solve_complex_symmetric(MatType type);

#endif
