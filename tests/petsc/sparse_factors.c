/* The factor package's sparse factors. */
#include "factor_checks.h"

static PetscErrorCode sparse_factors_of_each_type(void)
{
    static const MatType types[] = {MATAIJ, MATBAIJ, MATSELL, MATNEST};
    const struct problem windy = {.side = SIDE, .wind = 2}, calm = {.side = SIDE};

    PetscFunctionBeginUser;
    for (size_t i = 0; i < COUNT(types); i++) {
        PetscCall(solve_both_ways(windy, types[i], LU, "sparse LU factor"));
        PetscCall(solve_both_ways(calm, types[i], CHOLESKY, "sparse L"));
    }
    PetscCall(solve_both_ways(calm, MATSBAIJ, CHOLESKY, "team 0: ranks 0"));
    PetscCall(solve_both_ways(calm, MATSBAIJ, LU, "factorization: hoist"));
    PetscFunctionReturn(0);
}

static PetscErrorCode sparse_factors_with_empty_ranks(void)
{
    struct system system;
    int ranks;

    PetscFunctionBeginUser;
    PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
    const struct problem lopsided = {.side = SIDE, .empty_ranks = ranks > 1 ? 5 : 0};
    PetscCall(solve_both_ways(lopsided, MATAIJ, CHOLESKY, "rows=49"));
    PetscCall(solve_both_ways((struct problem){.side = 1}, MATAIJ, LU, "rows=1"));
    PetscCall(create_system(lopsided, &system));
    PetscCall(solve_with("-ksp_pc_side right -pc_type bjacobi -sub_pc_type cholesky "
                         "-sub_pc_factor_mat_solver_type hoist",
                         &system, NULL));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

static PetscErrorCode sparse_factors_solve_columns(void)
{
    PetscFunctionBeginUser;
    PetscCall(solve_columns((struct problem){.side = SIDE, .wind = 2}, false, LU));
    PetscCall(solve_columns((struct problem){.side = SIDE}, false, CHOLESKY));
    PetscFunctionReturn(0);
}

/* New values, another matrix with the same pattern, and then a new pattern. */
static PetscErrorCode analysis_is_kept(void)
{
    struct system system;
    int before, after;
    MatInfo info;
    Mat copy, factor;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.side = SIDE, .wind = 2}, &system));
    PetscCall(create_solver(system.a, LU, &ksp));
    PetscCall(count_event("HoistMatCreate", &before));
    PetscCall(expect_exact(ksp, &system));
    PetscCall(add_to_entry(system.a, 0, 0, -6));
    PetscCall(expect_exact(ksp, &system));
    PetscCall(MatDuplicate(system.a, MAT_COPY_VALUES, &copy));
    PetscCall(MatDestroy(&system.a));
    system.a = copy;
    PetscCall(MatShift(system.a, 1));
    PetscCall(KSPSetOperators(ksp, system.a, system.a));
    PetscCall(expect_exact(ksp, &system));
    PetscCall(expect_in_view(ksp, "analyses: 1\n"));
    PetscCall(MatSetOption(system.a, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
    PetscCall(add_to_entry(system.a, LAST, 0, 9));
    PetscCall(expect_exact(ksp, &system));
    PetscCall(count_event("HoistMatCreate", &after));
    EXPECT(after == before + 2);
    PetscCall(get_factor(ksp, &factor));
    PetscCall(MatGetInfo(factor, MAT_GLOBAL_SUM, &info));
    EXPECT(info.fill_ratio_needed >= 1 && info.nz_used <= 49 * 49);
    /* The factor is of the values that it was given. */
    PetscCall(MatZeroEntries(system.a));
    PetscCall(MatSolve(factor, system.b, system.x));
    PetscCall(expect_close(system.x, system.exact));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

static PetscErrorCode sparse_indefinite(void)
{
    PetscFunctionBeginUser;
    PetscCall(solve_indefinite(SIDE, MATAIJ, false));
    PetscCall(solve_indefinite(SIDE, MATAIJ, true));
    PetscCall(solve_indefinite(SIDE, MATSBAIJ, false));
    PetscCall(count_with_penalty_and_zero(MATAIJ));
    PetscCall(solve_complex_symmetric(MATAIJ));
    PetscCall(solve_complex_symmetric(MATSBAIJ));
    PetscFunctionReturn(0);
}

static PetscErrorCode sparse_factors_fail_and_recover(void)
{
    static const struct flaw flaws[] = {
        {LU, 0, LAST, "row 48"},
        {LU, NAN, -1, "NaN or infinity"},
        {CHOLESKY, INFINITY, -1, "NaN or infinity"},
    };

    PetscFunctionBeginUser;
    for (size_t i = 0; i < COUNT(flaws); i++)
        PetscCall(fail_and_recover(&flaws[i], MATAIJ));
    PetscCall(solve_given_nan(MATAIJ));
    PetscFunctionReturn(0);
}

/* A right-hand side with a solution, one without, and the first again. */
static PetscErrorCode solve_singular(const char *options, bool attaches, bool refuses)
{
    KSPConvergedReason reason;
    struct system system;
    MatNullSpace space;
    PetscReal size;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.side = SIDE, .singular = true}, &system));
    PetscCall(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_TRUE, 0, NULL, &space));
    if (attaches)
        PetscCall(MatSetNullSpace(system.a, space));
    PetscCall(create_solver(system.a, options, &ksp));
    PetscCall(solve(ksp, &system, NULL));
    PetscCall(VecShift(system.b, 0.01));
    PetscCall(KSPSolve(ksp, system.b, system.x));
    PetscCall(KSPGetConvergedReason(ksp, &reason));
    PetscCall(VecNorm(system.x, NORM_INFINITY, &size));
    EXPECT(refuses ? reason == KSP_DIVERGED_PC_FAILED : reason > 0 && size < 100);
    PetscCall(MatMult(system.a, system.exact, system.b));
    PetscCall(solve(ksp, &system, NULL));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(MatNullSpaceDestroy(&space));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

/* CG also applies the factor to its last residual, which has no solution. */
static PetscErrorCode singular_matrices(void)
{
    PetscFunctionBeginUser;
    PetscCall(solve_singular(LU, false, true));
    PetscCall(solve_singular(CHOLESKY " -ksp_type cg", false, true));
    PetscCall(solve_singular(LU " -ksp_type gmres", false, true));
    PetscCall(solve_singular(CHOLESKY, true, false));
    PetscCall(solve_singular(LU " -mat_mumps_icntl_24 1", false, false));
    PetscCall(solve_singular(LU " -pc_factor_shift_type nonzero", false, false));
    PetscCall(solve_singular(LU " -hoist_singular solve", false, false));
    PetscFunctionReturn(0);
}

/* The next values go straight there. */
static PetscErrorCode iteration_turns_to_a_factor(void)
{
    struct system system;
    PetscInt iterations;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.side = 60}, &system));
    PetscCall(MatShift(system.a, -2.7));
    PetscCall(create_solver(system.a, BOTH, &ksp));
    for (int step = 0; step < 2; step++) {
        PetscCall(MatShift(system.a, -0.01));
        PetscCall(solve(ksp, &system, &iterations));
        PetscCall(expect_in_view(ksp, "method: direct"));
    }
    EXPECT(iterations <= 2);
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

/* Each rank factors its own block, on a context of its own. */
static PetscErrorCode factors_of_blocks(void)
{
    struct system system;
    PetscInt iterations;
    int before, after;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.side = SIDE}, &system));
    PetscCall(count_event("HoistFactor", &before));
    PetscCall(solve_with("-ksp_type cg -ksp_norm_type unpreconditioned -pc_type bjacobi "
                         "-sub_pc_type cholesky -sub_pc_factor_mat_solver_type hoist",
                         &system, &iterations));
    PetscCall(count_event("HoistFactor", &after));
    EXPECT(after == before + 1 && iterations <= 20);
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

/* cuDSS needs the option for this. */
static PetscErrorCode repeatable_factors(void)
{
    struct system system;
    PetscBool same;
    Vec first;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.side = 100}, &system));
    PetscCall(VecDuplicate(system.x, &first));
    PetscCall(solve_with(LU " -hoist_repeatable 1", &system, NULL));
    PetscCall(VecCopy(system.x, first));
    PetscCall(solve_with(LU " -hoist_repeatable 1", &system, NULL));
    PetscCall(VecEqual(system.x, first, &same));
    EXPECT(same);
    PetscCall(VecDestroy(&first));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

const struct test_case sparse_factor_cases[] = {
    TEST(sparse_factors_of_each_type),
    TEST(sparse_factors_with_empty_ranks),
    TEST(sparse_factors_solve_columns),
    TEST(analysis_is_kept),
    TEST(sparse_indefinite),
    TEST(sparse_factors_fail_and_recover),
    TEST(singular_matrices),
    TEST(iteration_turns_to_a_factor),
    TEST(factors_of_blocks),
    TEST(repeatable_factors),
    {0},
};
