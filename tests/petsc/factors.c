/* The factor package: -pc_type lu and cholesky with -pc_factor_mat_solver_type hoist. Here are its
 * dense factors; sparse_factors.c has the others. */
#include "factor_checks.h"

#include <string.h>

#define SMALL " -hoist_block 8 -hoist_memory_limit 400K"

/* A matrix of a sparse type with no zeros: the grid's, plus 1/100 in every place. */
static PetscErrorCode create_full(struct problem problem, MatType type, struct system *system)
{
    PetscInt first, end, order;

    PetscFunctionBeginUser;
    PetscCall(create_typed(problem, MATAIJ, system));
    PetscCall(MatGetOwnershipRange(system->a, &first, &end));
    PetscCall(MatGetSize(system->a, &order, NULL));
    PetscCall(MatConvert(system->a, MATDENSE, MAT_INPLACE_MATRIX, &system->a));
    for (PetscInt column = 0; column < order; column++)
        for (PetscInt row = first; row < end; row++)
            PetscCall(MatSetValue(system->a, row, column, 0.01, ADD_VALUES));
    PetscCall(assemble(system->a));
    PetscCall(MatConvert(system->a, MATAIJ, MAT_INPLACE_MATRIX, &system->a));
    PetscCall(convert(system, type));
    PetscFunctionReturn(0);
}

static PetscErrorCode solve_full(struct problem problem, MatType type, const char *options,
                                 const char *in_view)
{
    struct system system;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_full(problem, type, &system));
    PetscCall(create_solver(system.a, options, &ksp));
    PetscCall(expect_exact(ksp, &system));
    PetscCall(expect_in_view(ksp, in_view));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

static PetscErrorCode factors_of_each_type(void)
{
    static const MatType types[] = {MATAIJ, MATBAIJ};
    const struct problem windy = {.side = SIDE, .wind = 2}, calm = {.side = SIDE};

    PetscFunctionBeginUser;
    PetscCall(solve_both_ways(windy, MATDENSE, LU, "dense LU factor, on the devices"));
    PetscCall(solve_both_ways(calm, MATDENSE, CHOLESKY, "dense Cholesky factor, on the devices"));
    for (size_t i = 0; i < COUNT(types); i++) {
        PetscCall(solve_full(windy, types[i], LU, "dense LU factor, on the devices"));
        PetscCall(solve_full(calm, types[i], CHOLESKY, "dense Cholesky factor, on the devices"));
    }
    PetscCall(solve_full(calm, MATSBAIJ, CHOLESKY, "dense Cholesky factor"));
    PetscCall(solve_full(calm, MATSBAIJ, LU, "factorization: hoist"));
    PetscFunctionReturn(0);
}

/* The order, 529, takes two pieces. */
static PetscErrorCode factor_filled_in_pieces(void)
{
    return solve_full((struct problem){.side = 23, .wind = 2}, MATAIJ, LU, "nonzeros=279841");
}

static PetscErrorCode factors_with_empty_ranks(void)
{
    int ranks;

    PetscFunctionBeginUser;
    PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
    const struct problem lopsided = {.side = SIDE, .empty_ranks = ranks > 1 ? 5 : 0};
    PetscCall(solve_full(lopsided, MATAIJ, CHOLESKY, "rows=49"));
    PetscCall(solve_both_ways(lopsided, MATDENSE, LU, "rows=49"));
    PetscCall(solve_both_ways((struct problem){.side = 1}, MATDENSE, LU, "rows=1"));
    PetscFunctionReturn(0);
}

static PetscErrorCode factors_solve_columns(void)
{
    PetscFunctionBeginUser;
    PetscCall(solve_columns((struct problem){.side = SIDE, .wind = 2}, true, LU));
    PetscCall(solve_columns((struct problem){.side = SIDE}, true, CHOLESKY));
    PetscFunctionReturn(0);
}

static PetscErrorCode factor_follows_the_matrix(void)
{
    struct system system;
    int before, after;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_typed((struct problem){.side = SIDE, .wind = 2}, MATDENSE, &system));
    PetscCall(create_solver(system.a, LU, &ksp));
    PetscCall(count_event("HoistFactor", &before));
    PetscCall(expect_exact(ksp, &system));
    PetscCall(expect_exact(ksp, &system));
    /* New values, with a zero in the corner that only pivoting gets past. */
    PetscCall(add_to_entry(system.a, 0, 0, -6));
    PetscCall(expect_exact(ksp, &system));
    PetscCall(add_to_entry(system.a, LAST, 0, 9));
    PetscCall(expect_exact(ksp, &system));
    PetscCall(count_event("HoistFactor", &after));
    EXPECT(after == before + 3);
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

static PetscErrorCode factor_describes_itself(void)
{
    struct system system;
    MatSolverType type;
    MatInfo own, all;
    PetscInt rows;
    Mat factor;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_typed((struct problem){.side = SIDE}, MATDENSE, &system));
    PetscCall(create_solver(system.a, CHOLESKY, &ksp));
    PetscCall(KSPSetUp(ksp));
    PetscCall(get_factor(ksp, &factor));
    PetscCall(MatFactorGetSolverType(factor, &type));
    EXPECT(strcmp(type, "hoist") == 0);
    PetscCall(MatGetLocalSize(system.a, &rows, NULL));
    PetscCall(MatGetInfo(factor, MAT_LOCAL, &own));
    PetscCall(MatGetInfo(factor, MAT_GLOBAL_SUM, &all));
    EXPECT(own.nz_allocated == 49.0 * (double)rows && all.nz_used == 49.0 * 25);
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

static PetscErrorCode factors_fail_and_recover(void)
{
    static const struct flaw flaws[] = {
        {LU, 0, LAST, "singular: zero pivot in row 48"},
        {CHOLESKY, 0, LAST, "singular: zero pivot in row 48"},
        {LU, NAN, -1, "NaN or infinity"},
        {CHOLESKY, INFINITY, -1, "NaN or infinity"},
    };

    PetscFunctionBeginUser;
    for (size_t i = 0; i < COUNT(flaws); i++)
        PetscCall(fail_and_recover(&flaws[i], MATDENSE));
    PetscFunctionReturn(0);
}

static PetscErrorCode factor_given_nan(void)
{
    return solve_given_nan(MATDENSE);
}

/* The second order takes two blocks to reflect. */
static PetscErrorCode dense_indefinite(void)
{
    PetscFunctionBeginUser;
    PetscCall(solve_indefinite(SIDE, MATDENSE, false));
    PetscCall(solve_indefinite(17, MATDENSE, true));
    PetscCall(count_with_penalty_and_zero(MATDENSE));
    PetscCall(solve_complex_symmetric(MATDENSE));
    PetscFunctionReturn(0);
}

static PetscErrorCode petsc_keeps_its_default(void)
{
    return solve_both_ways((struct problem){.comm = PETSC_COMM_SELF, .side = SIDE}, MATAIJ,
                           "-ksp_type preonly -pc_type lu", "factorization: petsc");
}

/* A real matrix of order 400 takes 1,250K, which three owners cannot hold either. */
static PetscErrorCode factors_on_the_host(void)
{
    const struct problem windy = {.side = 20, .wind = 2}, calm = {.side = 20};

    PetscFunctionBeginUser;
    PetscCall(solve_full(windy, MATAIJ, LU SMALL, "LU factor, streamed from host memory"));
    PetscCall(solve_both_ways(calm, MATDENSE, CHOLESKY SMALL, "streamed from host memory"));
    PetscCall(solve_full(calm, MATAIJ, CHOLESKY SMALL, "streamed from host memory"));
    PetscCall(
        solve_both_ways((struct problem){.side = SIDE}, MATDENSE, LU SMALL, "on the devices"));
    PetscFunctionReturn(0);
}

/* The orders pass those at which the factor leaves no room for a solve, then for the
 * factorization's workspace, and then does not fit itself. */
static PetscErrorCode factors_that_fill_a_device(void)
{
    PetscFunctionBeginUser;
    for (PetscInt order = 212; order <= 228; order++) {
        struct system system;
        KSP ksp;
        PetscCall(MatCreateSeqDense(PETSC_COMM_SELF, order, order, NULL, &system.a));
        for (PetscInt row = 0; row < order; row++)
            PetscCall(MatSetValue(system.a, row, row, (double)row + 1, INSERT_VALUES));
        PetscCall(assemble(system.a));
        PetscCall(complete_system(&system));
        PetscCall(create_solver(system.a, CHOLESKY SMALL, &ksp));
        PetscCall(expect_exact(ksp, &system));
        PetscCall(KSPDestroy(&ksp));
        PetscCall(destroy_system(&system));
    }
    PetscFunctionReturn(0);
}

const struct test_case factor_cases[] = {
    TEST(factors_of_each_type),
    TEST(factor_filled_in_pieces),
    TEST(factors_with_empty_ranks),
    TEST(factors_solve_columns),
    TEST(factor_follows_the_matrix),
    TEST(factor_describes_itself),
    TEST(factors_fail_and_recover),
    TEST(factor_given_nan),
    TEST(petsc_keeps_its_default),
    TEST(dense_indefinite),
    {0},
};

const struct test_case small_device_cases[] = {
    TEST(factors_on_the_host),
    TEST(factors_that_fill_a_device),
    {0},
};
