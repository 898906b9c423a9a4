/* Methods, tolerances, guesses, transposes and several right-hand sides. */
#include "fixture.h"

#include <locale.h>

static PetscErrorCode stays_on_the_device(void)
{
    struct system system;
    PetscReal reported, residual, error;
    PetscInt iterations;
    int products[2], applications[2];
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){0}, &system));
    PetscCall(create_solver(system.a, BOTH, &ksp));
    PetscCall(count_event("MatMult", &products[0]));
    PetscCall(count_event("PCApply", &applications[0]));
    PetscCall(KSPSolve(ksp, system.b, system.x));
    PetscCall(count_event("MatMult", &products[1]));
    PetscCall(count_event("PCApply", &applications[1]));
    EXPECT(products[0] > 0 && products[1] == products[0] && applications[1] == applications[0]);

    PetscCall(expect_reason(ksp, KSP_CONVERGED_RTOL));
    PetscCall(expect_solved(ksp, &system, TOLERANCE));
    PetscCall(distance(system.x, system.exact, &error));
    EXPECT(error < 1e-6);
    PetscCall(KSPGetResidualNorm(ksp, &reported));
    PetscCall(residual_norm(system.a, system.b, system.x, &residual));
    EXPECT(PetscAbsReal(reported - residual) <= 1e-3 * residual);
    PetscCall(KSPGetIterationNumber(ksp, &iterations));
    EXPECT(iterations > 1 && iterations <= (HAS_MULTIGRID ? 20 : 80));

    PetscCall(expect_in_view(ksp, "operator: on the device"));
    PetscCall(expect_in_view(ksp, "preconditioner: on the device"));
    PetscCall(expect_in_view(ksp, "team 0: ranks 0"));
    PetscCall(expect_in_view(ksp, HAS_MULTIGRID ? "level 2: rows" : "level 0: rows 576"));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

static PetscErrorCode expect_method(const struct system *system, const char *option,
                                    const char *method)
{
    char options[128], line[64];
    KSP ksp;

    PetscFunctionBeginUser;
    snprintf(options, sizeof options, BOTH " %s %s", option, method);
    snprintf(line, sizeof line, "method: %s,", method);
    PetscCall(create_solver(system->a, options, &ksp));
    PetscCall(solve(ksp, system, NULL));
    PetscCall(expect_in_view(ksp, line));
    PetscCall(KSPDestroy(&ksp));
    PetscFunctionReturn(0);
}

static PetscErrorCode options_choose_methods(void)
{
    static const char *const krylov[] = {"cg", "fcg", "gmres", "fgmres", "bicgstab", "minres"};
    static const char *const preconditioners[] = {"jacobi", "chebyshev", "ilu"};
    struct system system;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.side = 12}, &system));
    for (size_t i = 0; i < COUNT(krylov); i++)
        PetscCall(expect_method(&system, "-hoist_krylov", krylov[i]));
    for (size_t i = 0; i < COUNT(preconditioners); i++)
        PetscCall(expect_method(&system, "-hoist_preconditioner", preconditioners[i]));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

static PetscErrorCode tolerances_are_read_at_each_solve(void)
{
    struct system system;
    PetscInt tight, loose, stopped;
    PetscReal residual;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){0}, &system));
    PetscCall(create_solver(system.a, BOTH, &ksp));
    PetscCall(solve(ksp, &system, &tight));

    PetscCall(KSPSetTolerances(ksp, 1e-30, 1e-2, PETSC_DEFAULT, 1000));
    PetscCall(KSPSolve(ksp, system.b, system.x));
    PetscCall(expect_reason(ksp, KSP_CONVERGED_ATOL));
    PetscCall(KSPGetIterationNumber(ksp, &loose));
    PetscCall(residual_norm(system.a, system.b, system.x, &residual));
    EXPECT(loose < tight && residual <= 1e-2);

    PetscCall(KSPSetTolerances(ksp, TOLERANCE, 0, PETSC_DEFAULT, 2));
    PetscCall(KSPSolve(ksp, system.b, system.x));
    PetscCall(expect_reason(ksp, KSP_DIVERGED_ITS));
    PetscCall(KSPGetIterationNumber(ksp, &stopped));
    EXPECT(stopped == 2);

    PetscCall(KSPSetTolerances(ksp, 1e-30, 0, PETSC_DEFAULT, 1000));
    PetscCall(KSPSolve(ksp, system.b, system.x));
    PetscCall(expect_reason(ksp, KSP_CONVERGED_HAPPY_BREAKDOWN));
    PetscCall(expect_solved(ksp, &system, 1e-12));
    PetscCall(expect_in_view(ksp, "rounding"));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

static PetscErrorCode initial_guesses(void)
{
    struct system system;
    PetscInt iterations;
    PetscReal error;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){0}, &system));
    PetscCall(create_solver(system.a, BOTH, &ksp));
    PetscCall(VecCopy(system.exact, system.x));
    PetscCall(solve(ksp, &system, &iterations));
    EXPECT(iterations > 0);

    PetscCall(VecCopy(system.b, system.x));
    PetscCall(KSPSolve(ksp, system.x, system.x));
    PetscCall(expect_solved(ksp, &system, TOLERANCE));

    PetscCall(KSPSetInitialGuessNonzero(ksp, PETSC_TRUE));
    PetscCall(VecCopy(system.exact, system.x));
    PetscCall(solve(ksp, &system, &iterations));
    PetscCall(distance(system.x, system.exact, &error));
    EXPECT(iterations == 0 && error == 0);
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

static PetscErrorCode restart_length(void)
{
#define GMRES "-ksp_type hoist -pc_type none -hoist_krylov gmres "
    struct system system;
    PetscInt usual, petsc_option, hoist_option, by_call;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.side = 8}, &system));
    PetscCall(solve_with(GMRES, &system, &usual));
    PetscCall(solve_with(GMRES "-ksp_gmres_restart 3", &system, &petsc_option));
    PetscCall(solve_with(GMRES "-ksp_gmres_restart 9 -hoist_restart 3", &system, &hoist_option));
    PetscCall(create_solver(system.a, GMRES, &ksp));
    PetscCall(KSPGMRESSetRestart(ksp, 3));
    PetscCall(solve(ksp, &system, &by_call));
    EXPECT(petsc_option > usual && hoist_option == petsc_option && by_call == petsc_option);
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
#undef GMRES
}

static PetscErrorCode transposed_solves(void)
{
    static const char *const choices[] = {BOTH, "-ksp_type hoist -pc_type bjacobi",
                                          "-ksp_type gmres -ksp_pc_side right -pc_type hoist"};
    struct system system, transposed;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.wind = 2}, &system));
    PetscCall(MatTranspose(system.a, MAT_INITIAL_MATRIX, &transposed.a));
    PetscCall(complete_system(&transposed));
    for (size_t i = 0; i < COUNT(choices); i++) {
        KSP ksp;
        PetscCall(create_solver(system.a, choices[i], &ksp));
        PetscCall(KSPSolveTranspose(ksp, transposed.b, transposed.x));
        PetscCall(expect_solved(ksp, &transposed, TOLERANCE));
        PetscCall(solve(ksp, &system, NULL));
        PetscCall(KSPDestroy(&ksp));
    }
    PetscCall(destroy_system(&transposed));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

/* u^T (M v) = (M^T u)^T v. */
static PetscErrorCode pc_transpose_is_exact(void)
{
    struct system system;
    PetscScalar forward, backward;
    KSP ksp;
    PC pc;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.wind = 2}, &system));
    PetscCall(create_solver(system.a, "-pc_type hoist", &ksp));
    PetscCall(KSPGetPC(ksp, &pc));
    PetscCall(PCApply(pc, system.b, system.x));
    PetscCall(VecTDot(system.exact, system.x, &forward));
    PetscCall(PCApplyTranspose(pc, system.exact, system.x));
    PetscCall(VecTDot(system.x, system.b, &backward));
    EXPECT(PetscAbsScalar(forward - backward) < 1e-10 * PetscAbsScalar(forward));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

static PetscErrorCode pc_under_petsc_methods(void)
{
    static const char *const choices[] = {
        "-pc_type hoist -ksp_type cg -ksp_norm_type unpreconditioned",
        "-pc_type hoist -ksp_type gmres -ksp_pc_side right",
        "-pc_type hoist -ksp_type bcgs -ksp_pc_side right",
        "-pc_type hoist -ksp_type bicg -ksp_norm_type unpreconditioned",
        "-pc_type hoist -ksp_type preonly -hoist_coarse_size 600",
    };
    struct system system;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){0}, &system));
    for (size_t i = 0; i < COUNT(choices); i++) {
        PetscInt iterations;
        PetscCall(solve_with(choices[i], &system, &iterations));
        EXPECT(iterations <= (HAS_MULTIGRID ? 20 : 80));
    }
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

static PetscErrorCode expect_columns_solved(Mat a, Mat rhs, Mat solutions)
{
    PetscReal residual, length;
    Mat product;

    PetscFunctionBeginUser;
    PetscCall(MatMatMult(a, solutions, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &product));
    PetscCall(MatAXPY(product, -1, rhs, SAME_NONZERO_PATTERN));
    PetscCall(MatNorm(product, NORM_FROBENIUS, &residual));
    PetscCall(MatNorm(rhs, NORM_FROBENIUS, &length));
    EXPECT(length > 0 && residual <= TOLERANCE * length);
    PetscCall(MatDestroy(&product));
    PetscFunctionReturn(0);
}

/* Under preonly, KSPMatSolve is PCMatApply, here with an exact inverse. */
static PetscErrorCode several_right_hand_sides(void)
{
    static const char *const choices[] = {
        BOTH,
        "-ksp_type preonly -pc_type hoist -hoist_preconditioner inverse -hoist_coarse_size 200"};
    struct system system;
    Mat rhs, solutions;
    PetscInt rows;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.side = 12, .wind = 1}, &system));
    PetscCall(MatGetLocalSize(system.a, &rows, NULL));
    PetscCall(MatCreateDense(PETSC_COMM_WORLD, rows, PETSC_DECIDE, PETSC_DETERMINE, 3, NULL, &rhs));
    PetscCall(MatSetRandom(rhs, NULL));
    for (size_t i = 0; i < COUNT(choices); i++) {
        KSP ksp;
        PetscCall(MatDuplicate(rhs, MAT_DO_NOT_COPY_VALUES, &solutions));
        PetscCall(create_solver(system.a, choices[i], &ksp));
        PetscCall(KSPMatSolve(ksp, rhs, solutions));
        PetscCall(expect_columns_solved(system.a, rhs, solutions));
        PetscCall(KSPDestroy(&ksp));
        PetscCall(MatDestroy(&solutions));
    }
    PetscCall(MatDestroy(&rhs));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

/* The first, a middle and the last rank of three, then all but the last. */
static PetscErrorCode ranks_without_rows(void)
{
    static const unsigned masks[] = {1, 2, 4, 3};
    int ranks;

    PetscFunctionBeginUser;
    PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
    for (size_t i = 0; i < COUNT(masks); i++) {
        struct system system;
        const unsigned mask = ranks >= 3 ? masks[i] : 0;
        PetscCall(create_system((struct problem){.side = 12, .empty_ranks = mask}, &system));
        PetscCall(solve_with(BOTH, &system, NULL));
        PetscCall(solve_with("-ksp_type hoist -pc_type bjacobi -sub_pc_type hoist", &system, NULL));
        PetscCall(solve_with("-ksp_pc_side right -pc_type hoist", &system, NULL));
        PetscCall(destroy_system(&system));
    }
    PetscFunctionReturn(0);
}

/* cases.sh makes the locale. */
static PetscErrorCode decimal_comma(void)
{
    struct system system;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.side = 12}, &system));
    PetscCall(create_solver(system.a, BOTH, &ksp));
    PetscCall(KSPSetTolerances(ksp, 0.5 * TOLERANCE, 1.5e-50, PETSC_DEFAULT, PETSC_DEFAULT));
    EXPECT(setlocale(LC_NUMERIC, "comma") && *localeconv()->decimal_point == ',');
    PetscCall(KSPSolve(ksp, system.b, system.x));
    EXPECT(*localeconv()->decimal_point == ',' && setlocale(LC_NUMERIC, "C"));
    PetscCall(expect_solved(ksp, &system, TOLERANCE));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

const struct test_case solve_cases[] = {
    TEST(stays_on_the_device),
    TEST(options_choose_methods),
    TEST(tolerances_are_read_at_each_solve),
    TEST(initial_guesses),
    TEST(restart_length),
    TEST(transposed_solves),
    TEST(pc_transpose_is_exact),
    TEST(pc_under_petsc_methods),
    TEST(several_right_hand_sides),
    TEST(ranks_without_rows),
    TEST(decimal_comma),
    {0},
};
