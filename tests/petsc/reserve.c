/* Under `hoist run --take all`: what a program that asked for preonly gets, and how its own
 * solver takes over. Each case has a prefix or an order of its own, since failures are
 * remembered. */
#include "factor_checks.h"
#include "systems.h"

#include <string.h>

static PetscErrorCode create_prefixed(Mat a, const char *prefix, KSPType method, PCType type,
                                      KSP *ksp)
{
    PC pc;

    PetscFunctionBeginUser;
    PetscCall(KSPCreate(PetscObjectComm((PetscObject)a), ksp));
    PetscCall(KSPSetOptionsPrefix(*ksp, prefix));
    PetscCall(KSPSetOperators(*ksp, a, a));
    PetscCall(KSPSetType(*ksp, method));
    PetscCall(KSPGetPC(*ksp, &pc));
    PetscCall(PCSetType(pc, type));
    PetscFunctionReturn(0);
}

/* Solves, and expects that many attempts by Hoist and at most that error. */
static PetscErrorCode solve_counting(KSP ksp, const struct system *system, int attempts,
                                     double error)
{
    int before, after;

    PetscFunctionBeginUser;
    PetscCall(count_event("HoistSolve", &before));
    PetscCall(KSPSolve(ksp, system->b, system->x));
    PetscCall(count_event("HoistSolve", &after));
    PetscCall(expect_accurate(ksp, system, error));
    EXPECT(after - before == attempts);
    PetscFunctionReturn(0);
}

/* A direct solver that Hoist cannot recognize: another KSP, with a factorization on every rank. */
static PetscErrorCode create_disguised(Mat a, const char *prefix, KSP *ksp)
{
    KSP inner;
    PC pc;

    PetscFunctionBeginUser;
    PetscCall(create_prefixed(a, prefix, KSPPREONLY, PCKSP, ksp));
    PetscCall(KSPGetPC(*ksp, &pc));
    PetscCall(PCKSPGetKSP(pc, &inner));
    PetscCall(KSPSetType(inner, KSPPREONLY));
    PetscCall(KSPGetPC(inner, &pc));
    PetscCall(PCSetType(pc, PCREDUNDANT));
    PetscFunctionReturn(0);
}

/* The KSP's tolerances would allow an error of 60%, and x = 0. */
static PetscErrorCode a_factorizations_accuracy(void)
{
    struct system system;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(use_options(""));
    PetscCall(create_hard_system(BEAM, 28, 0, &system));
    PetscCall(create_disguised(system.a, "beam_", &ksp));
    PetscCall(solve_counting(ksp, &system, 1, 2e-6));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));

    PetscCall(create_system((struct problem){.comm = PETSC_COMM_SELF}, &system));
    PetscCall(VecScale(system.b, 1e-12));
    PetscCall(VecScale(system.exact, 1e-12));
    PetscCall(create_disguised(system.a, "small_", &ksp));
    PetscCall(KSPSetTolerances(ksp, 1e-2, 1e-10, PETSC_DEFAULT, 1));
    PetscCall(solve_counting(ksp, &system, 1, 1e-13));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

/* With so much fill, incomplete Cholesky is exact. */
static PetscErrorCode one_stored_triangle(void)
{
    struct system system;
    KSP ksp;
    PC pc;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.comm = PETSC_COMM_SELF, .side = 9}, &system));
    for (int whole = 1; whole >= 0; whole--) {
        if (!whole)
            PetscCall(clear_other_triangle(system.a, 9));
        PetscCall(create_prefixed(system.a, whole ? "whole_" : "upper_", KSPPREONLY, PCICC, &ksp));
        PetscCall(KSPGetPC(ksp, &pc));
        PetscCall(PCFactorSetLevels(pc, 30));
        PetscCall(solve_counting(ksp, &system, whole, 1e-13));
        PetscCall(KSPDestroy(&ksp));
    }
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

/* PETSc's own LU does not pivot, so the program factors the dense matrix. */
static PetscErrorCode create_shuffled(PetscInt side, struct system *system)
{
    PetscFunctionBeginUser;
    PetscCall(create_hard_system(SHUFFLED_ROWS, side, 0, system));
    PetscCall(MatConvert(system->a, MATDENSE, MAT_INPLACE_MATRIX, &system->a));
    PetscFunctionReturn(0);
}

/* As a FEniCSx script does, this makes a KSP with a new number for each solve. */
static PetscErrorCode later_systems_go_straight_to_it(void)
{
    struct system system;
    char *view;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(use_options("-solve_hoist_fallback iterative"));
    PetscCall(create_shuffled(22, &system));
    PetscCall(create_disguised(system.a, "solve_1417_", &ksp));
    PetscCall(KSPSetErrorIfNotConverged(ksp, PETSC_TRUE));
    PetscCall(solve_counting(ksp, &system, 1, 1e-12));
    PetscCall(view_to_text(ksp, &view));
    EXPECT(!*view || (strstr(view, "type: redundant") && !strstr(view, "hoist")));
    free(view);
    PetscCall(MatScale(system.a, 2));
    PetscCall(VecScale(system.b, 2));
    PetscCall(solve_counting(ksp, &system, 0, 1e-12));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(create_disguised(system.a, "solve_98_", &ksp));
    PetscCall(solve_counting(ksp, &system, 0, 1e-12));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));

    PetscCall(create_system((struct problem){.side = 10}, &system));
    PetscCall(create_disguised(system.a, "solve_99_", &ksp));
    PetscCall(solve_counting(ksp, &system, 1, 1e-12));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

/* Without a preconditioner Hoist runs out of iterations. The program's solver must then do to the
 * bit what it does alone, as it does the second time. */
static PetscErrorCode compare_with_own_solve(MPI_Comm comm, const char *prefix, PCType type,
                                             bool scales)
{
    PetscReal history[64];
    PetscInt iterations, recorded;
    struct system system;
    PetscBool same;
    char options[128];
    Vec own;
    KSP ksp;

    PetscFunctionBeginUser;
    snprintf(options, sizeof options, "-%shoist_preconditioner none%s", prefix,
             scales ? " -scaled_ksp_diagonal_scale -scaled_ksp_diagonal_scale_fix" : "");
    PetscCall(use_options(options));
    PetscCall(create_system((struct problem){.comm = comm, .side = 20}, &system));
    PetscCall(VecDuplicate(system.x, &own));
    for (int attempts = 1; attempts >= 0; attempts--) {
        PetscCall(create_prefixed(system.a, prefix, KSPCG, type, &ksp));
        PetscCall(KSPSetFromOptions(ksp));
        PetscCall(KSPSetTolerances(ksp, 1e-6, PETSC_DEFAULT, PETSC_DEFAULT, 36));
        PetscCall(KSPSetInitialGuessNonzero(ksp, PETSC_TRUE));
        PetscCall(KSPSetResidualHistory(ksp, history, COUNT(history), PETSC_TRUE));
        PetscCall(VecSet(system.x, 1));
        PetscCall(solve_counting(ksp, &system, attempts, 1e-4));
        PetscCall(KSPGetIterationNumber(ksp, &iterations));
        PetscCall(KSPGetResidualHistory(ksp, NULL, &recorded));
        EXPECT(recorded == iterations + 1);
        PetscCall(KSPDestroy(&ksp));
        if (attempts)
            PetscCall(VecCopy(system.x, own));
    }
    PetscCall(VecEqual(own, system.x, &same));
    EXPECT(same);
    PetscCall(VecDestroy(&own));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

static PetscErrorCode an_iterative_reserve(void)
{
    PetscFunctionBeginUser;
    PetscCall(compare_with_own_solve(PETSC_COMM_WORLD, "blocks_", PCBJACOBI, false));
    PetscCall(compare_with_own_solve(PETSC_COMM_SELF, "changes_b_", PCEISENSTAT, false));
    PetscCall(compare_with_own_solve(PETSC_COMM_WORLD, "scaled_", PCBJACOBI, true));
    PetscFunctionReturn(0);
}

/* A failed step of a nonlinear solver says nothing against Hoist. */
static PetscErrorCode a_nan_is_not_held_against_it(void)
{
    KSPConvergedReason reason;
    struct system system;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(use_options(""));
    PetscCall(create_system((struct problem){.side = 11}, &system));
    PetscCall(create_prefixed(system.a, "newton_", KSPGMRES, PCBJACOBI, &ksp));
    for (int step = 0; step < 2; step++) {
        PetscCall(VecScale(system.b, NAN));
        PetscCall(KSPSolve(ksp, system.b, system.x));
        PetscCall(KSPGetConvergedReason(ksp, &reason));
        EXPECT(reason < 0);
        PetscCall(MatMult(system.a, system.exact, system.b));
        PetscCall(solve_counting(ksp, &system, 1, 1e-4));
    }
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

static PetscErrorCode several_columns(void)
{
    struct system system;
    PetscReal error;
    Mat identity, inverse, product;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(use_options("-columns_hoist_preconditioner jacobi"));
    PetscCall(create_shuffled(4, &system));
    PetscCall(MatDuplicate(system.a, MAT_DO_NOT_COPY_VALUES, &identity));
    PetscCall(MatDuplicate(system.a, MAT_DO_NOT_COPY_VALUES, &inverse));
    PetscCall(MatShift(identity, 1));
    PetscCall(create_disguised(system.a, "columns_", &ksp));
    PetscCall(KSPMatSolve(ksp, identity, inverse));
    PetscCall(MatMatMult(system.a, inverse, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &product));
    PetscCall(MatShift(product, -1));
    PetscCall(MatNorm(product, NORM_FROBENIUS, &error));
    EXPECT(error < 1e-12);
    PetscCall(MatDestroy(&product));
    PetscCall(MatDestroy(&inverse));
    PetscCall(MatDestroy(&identity));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

/* The job has a memory limit that this matrix does not fit. */
static PetscErrorCode too_large_for_the_device(void)
{
    struct system system;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(use_options(""));
    PetscCall(create_system((struct problem){.side = 100}, &system));
    PetscCall(create_prefixed(system.a, "", KSPCG, PCBJACOBI, &ksp));
    PetscCall(solve_counting(ksp, &system, 0, 1e-3));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

const struct test_case reserve_cases[] = {
    {"a_factorizations_accuracy", a_factorizations_accuracy},
    {"later_systems_go_straight_to_it", later_systems_go_straight_to_it},
    {"one_stored_triangle", one_stored_triangle},
    {"an_iterative_reserve", an_iterative_reserve},
    {"a_nan_is_not_held_against_it", a_nan_is_not_held_against_it},
    {"several_columns", several_columns},
    {NULL, NULL},
};

const struct test_case reserve_memory_cases[] = {
    {"too_large_for_the_device", too_large_for_the_device}, {NULL, NULL}};
