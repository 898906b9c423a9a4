/* Model systems, solvers and checks for the PETSc plug-in's tests. The program links PETSc only,
 * like a user's. */
#ifndef HOIST_TESTS_PETSC_FIXTURE_H
#define HOIST_TESTS_PETSC_FIXTURE_H

#include "petsc_runner.h"

#include <petscksp.h>

#define BOTH "-ksp_type hoist -pc_type hoist"
#define LU "-ksp_type preonly -pc_type lu -pc_factor_mat_solver_type hoist"
#define CHOLESKY "-ksp_type preonly -pc_type cholesky -pc_factor_mat_solver_type hoist"

/* The relative tolerance of every solver from create_solver. */
#define TOLERANCE 1e-8

#if defined(PETSC_USE_COMPLEX)
#define HAS_MULTIGRID false
#else
#define HAS_MULTIGRID true
#endif

/* Each list ends with an entry that has no name. */
extern const struct test_case solve_cases[], monitor_cases[], matrix_cases[], space_cases[],
    nesting_cases[], failure_cases[], factor_cases[], small_device_cases[], error_cases[],
    half_cases[], column_cases[], saddle_cases[], hard_cases[], change_cases[], reserve_cases[],
    reserve_memory_cases[], sparse_factor_cases[], sparse_error_cases[], taken_factor_cases[],
    no_library_cases[];
PetscErrorCode halves_must_pair_up(void);
PetscErrorCode no_worse_than_petsc(void);

/* Diffusion on a square grid. In a complex build the couplings have phases, unless it is
 * singular. */
struct problem {
    MPI_Comm comm;        /* 0 for PETSC_COMM_WORLD */
    PetscInt side;        /* 0 for 24 */
    double wind;          /* convection along x, which makes the matrix nonsymmetric */
    bool singular;        /* closed walls, so that the constant is a null vector */
    unsigned empty_ranks; /* a bit for each rank that gets no rows */
};

/* A x = b, where b = A * exact. */
struct system {
    Mat a;
    Vec b, x, exact;
};

PetscErrorCode create_system(struct problem problem, struct system *system);
/* Makes the vectors for system->a. */
PetscErrorCode complete_system(struct system *system);
PetscErrorCode destroy_system(struct system *system);
PetscErrorCode assemble(Mat matrix);

/* A matrix from create_system, as another type. */
PetscErrorCode copy_as_type(Mat source, MatType type, Mat *copy);

/* Adds to one entry, from the rank that owns its row, and assembles. */
PetscErrorCode add_to_entry(Mat matrix, PetscInt row, PetscInt column, PetscScalar value);

/* Empties the options database and puts these in, after a small -hoist_coarse_size. */
PetscErrorCode use_options(const char *options);

/* A KSP for `matrix`, set from these options. */
PetscErrorCode create_solver(Mat matrix, const char *options, KSP *ksp);

/* The 2-norm of b - A x. */
PetscErrorCode residual_norm(Mat a, Vec b, Vec x, PetscReal *norm);
PetscErrorCode distance(Vec from, Vec to, PetscReal *relative);

/* Expects a positive reason, and a true relative residual of at most `tolerance`. */
PetscErrorCode expect_solved(KSP ksp, const struct system *system, double tolerance);
/* Solves, and expects the same with TOLERANCE. `iterations` may be NULL. */
PetscErrorCode solve(KSP ksp, const struct system *system, PetscInt *iterations);
/* The same with a solver of its own. */
PetscErrorCode solve_with(const char *options, const struct system *system, PetscInt *iterations);

PetscErrorCode expect_reason(KSP ksp, KSPConvergedReason expected);
/* What KSPView prints, which is nothing but on the first rank. The caller frees it with free(). */
PetscErrorCode view_to_text(KSP ksp, char **view);
PetscErrorCode expect_in_view(KSP ksp, const char *text);

/* How often a -log_view event has happened on this rank. */
PetscErrorCode count_event(const char *name, int *count);

#endif
