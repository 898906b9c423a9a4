/* Model pencils, spectra and checks for the EPS tests. The program links SLEPc and PETSc only, like
 * a user's. */
#ifndef HOIST_TESTS_SLEPC_FIXTURE_H
#define HOIST_TESTS_SLEPC_FIXTURE_H

#include "../petsc/fixture.h"

#include <slepceps.h>

/* Most cases use a grid of this size. */
enum { SIDE = 6, ORDER = SIDE * SIDE };

extern const struct test_case choice_cases[], eps_matrix_cases[], pencil_cases[], penalty_cases[],
    reuse_cases[], eps_error_cases[], large_cases[], sparse_cases[], svd_cases[], svd_error_cases[];

struct spectrum {
    PetscInt count;
    double values[ORDER];
};

/* The matrix of create_system, on a grid of side SIDE unless the problem has one. */
PetscErrorCode create_grid(struct problem problem, Mat *matrix);

/* Eigenvalue (i, j), from 1, of that matrix on a grid of `width` by `height` points. */
double grid_eigenvalue(int i, int j, int width, int height);

/* All of them for SIDE by `height` points, plus `shift`, ascending. */
struct spectrum grid_spectrum(int height, double shift);

/* The `count` values that lie nearest to `target`, nearest first. */
struct spectrum nearest(struct spectrum spectrum, double target, PetscInt count);

/* The values in [low, high], in the same order. */
struct spectrum between(struct spectrum spectrum, double low, double high);

/* A diagonal matrix that is distributed like `model`. */
PetscErrorCode create_diagonal(Mat model, double (*entry)(PetscInt row), Mat *matrix);

/* A positive definite matrix that does not commute with the grid's matrix `a`. */
PetscErrorCode create_mass(Mat a, Mat *mass);

/* An operator that can only multiply by `matrix`, which must outlive it. */
PetscErrorCode create_shell(Mat matrix, Mat *shell);

/* A Hermitian EPS of type hoist, set from these options. `b` may be NULL. */
PetscErrorCode create_eps(Mat a, Mat b, const char *options, EPS *eps);

/* The first `count` eigenvalues of a solved EPS. */
PetscErrorCode get_spectrum(EPS eps, PetscInt count, struct spectrum *spectrum);

/* All eigenvalues by SLEPc's type lapack, ascending. `b` must be positive definite. */
PetscErrorCode lapack_spectrum(Mat a, Mat b, struct spectrum *spectrum);

/* The `count` eigenvalues nearest to 0, by Krylov-Schur with shift-and-invert. */
PetscErrorCode inverted_spectrum(Mat a, Mat b, PetscInt count, struct spectrum *spectrum);

/* Solves, and expects convergence to just these values, in this order. */
PetscErrorCode expect_values(EPS eps, struct spectrum expected);

/* Expects small residuals, and vectors that are orthogonal and scaled as the problem type says. */
PetscErrorCode expect_vectors(EPS eps);

/* Both of these, with an EPS of its own. */
PetscErrorCode expect_solution(Mat a, Mat b, const char *options, struct spectrum expected);

#endif
