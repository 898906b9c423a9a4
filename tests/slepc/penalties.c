/* Rows whose scale would swamp the wanted eigenvalues: penalties, tiny masses and stiff springs. */
#include "fixture.h"

/* Holding the last grid line leaves the problem of a smaller grid. */
enum { FREE_ROWS = ORDER - SIDE };

/* Adds size step^k to the diagonal of that line's row k. */
static PetscErrorCode penalize(Mat a, double size, double step)
{
    PetscFunctionBeginUser;
    for (PetscInt k = 0; k < SIDE; k++)
        PetscCall(add_to_entry(a, FREE_ROWS + k, FREE_ROWS + k, size * pow(step, (double)k)));
    PetscFunctionReturn(0);
}

/* Solves, and expects `count` pairs, of which number `index` has this value to its own size. */
static PetscErrorCode expect_value(Mat a, Mat b, const char *options, PetscInt count,
                                   PetscInt index, double value)
{
    PetscScalar found;
    PetscInt converged;
    PetscReal error;
    EPS eps;

    PetscFunctionBeginUser;
    PetscCall(create_eps(a, b, options, &eps));
    PetscCall(EPSSolve(eps));
    PetscCall(EPSGetConverged(eps, &converged));
    EXPECT(converged == count);
    PetscCall(EPSGetEigenvalue(eps, index, &found, NULL));
    PetscCall(EPSComputeError(eps, index, EPS_ERROR_RELATIVE, &error));
    PetscCheck(PetscAbsScalar(found / value - 1) <= 1e-11 && error <= 1e-10, PETSC_COMM_SELF,
               PETSC_ERR_PLIB, "%s gives %.16g, not %.16g, with the residual %g", options,
               (double)PetscRealPart(found), value, (double)error);
    PetscCall(EPSDestroy(&eps));
    PetscFunctionReturn(0);
}

static PetscErrorCode membrane_with_a_penalized_rim(void)
{
    const PetscInt side = 10;
    Vec rim;
    Mat a;

    PetscFunctionBeginUser;
    PetscCall(create_grid((struct problem){.side = side}, &a));
    PetscCall(MatCreateVecs(a, &rim, NULL));
    for (PetscInt row = 0; row < side * side; row++) {
        const bool inside = row % side % (side - 1) != 0 && row / side % (side - 1) != 0;
        PetscCall(VecSetValue(rim, row, inside ? 0 : 1e30, INSERT_VALUES));
    }
    PetscCall(VecAssemblyBegin(rim));
    PetscCall(VecAssemblyEnd(rim));
    PetscCall(MatDiagonalSet(a, rim, ADD_VALUES));
    const double second = grid_eigenvalue(1, 2, 8, 8);
    PetscCall(expect_solution(a, NULL, "-eps_nev 3 -st_type sinvert -eps_target 0",
                              (struct spectrum){3, {grid_eigenvalue(1, 1, 8, 8), second, second}}));
    PetscCall(VecDestroy(&rim));
    PetscCall(MatDestroy(&a));
    PetscFunctionReturn(0);
}

static PetscErrorCode every_choice_under_penalties(void)
{
    const struct spectrum low = grid_spectrum(SIDE - 1, 0);
    Mat a, shell;

    PetscFunctionBeginUser;
    PetscCall(create_grid((struct problem){0}, &a));
    PetscCall(penalize(a, 1e300, 1));
    PetscCall(create_shell(a, &shell));
    PetscCall(expect_solution(shell, NULL, "-eps_nev 4 -eps_smallest_real", nearest(low, 0, 4)));
    PetscCall(expect_solution(a, NULL, "-eps_nev 4 -eps_target 3.1", nearest(low, 3.1, 4)));
    PetscCall(expect_solution(a, NULL, "-eps_interval 1,3", between(low, 1, 3)));
    PetscCall(expect_value(a, NULL, "-eps_nev 8", 8, 6, low.values[FREE_ROWS - 1]));
    PetscCall(MatDestroy(&shell));
    PetscCall(MatDestroy(&a));

    /* Both signs, from 1e20 to -1e35, and an indefinite rest. */
    PetscCall(create_grid((struct problem){0}, &a));
    PetscCall(MatShift(a, -3.1));
    PetscCall(penalize(a, 1e20, -1e3));
    PetscCall(expect_solution(a, NULL, "-eps_nev 3 -eps_smallest_magnitude",
                              nearest(between(grid_spectrum(SIDE - 1, -3.1), -1, 1), 0, 3)));
    PetscCall(expect_value(a, NULL, "-eps_all", ORDER, 2, -1e23));
    PetscCall(expect_value(a, NULL, "-eps_nev 4 -eps_smallest_real", 4, 3, low.values[0] - 3.1));
    PetscCall(expect_value(a, NULL, "-eps_interval 10,1e21", 1, 0, 1e20));
    PetscCall(MatDestroy(&a));
    PetscFunctionReturn(0);
}

/* Such a penalty is felt in the digits that are compared. */
static PetscErrorCode mild_penalty_as_krylov_schur(void)
{
    struct spectrum expected;
    Mat a, b;

    PetscFunctionBeginUser;
    PetscCall(create_grid((struct problem){0}, &a));
    PetscCall(create_mass(a, &b));
    PetscCall(penalize(a, 1e6, 10));
    PetscCall(inverted_spectrum(a, b, 3, &expected));
    PetscCall(expect_solution(a, b, "-eps_nev 3 -st_type sinvert", expected));
    PetscCall(MatDestroy(&a));
    PetscCall(MatDestroy(&b));
    PetscFunctionReturn(0);
}

static double unit_inside(PetscInt row)
{
    return row < FREE_ROWS;
}

static PetscErrorCode identity_rows_with_tiny_masses(void)
{
    static const double masses[] = {1e-12, 2e-308, 1e-320, 0};
    PetscInt rows[SIDE];
    Mat a, b;

    PetscFunctionBeginUser;
    PetscCall(create_grid((struct problem){0}, &a));
    for (PetscInt k = 0; k < SIDE; k++)
        rows[k] = FREE_ROWS + k;
    PetscCall(MatZeroRowsColumns(a, SIDE, rows, 1, NULL, NULL));
    for (size_t i = 0; i < COUNT(masses); i++) {
        PetscCall(create_diagonal(a, unit_inside, &b));
        PetscCall(penalize(b, masses[i], 1));
        PetscCall(expect_solution(a, b, "-eps_nev 3 -eps_smallest_real",
                                  nearest(grid_spectrum(SIDE - 1, 0), 0, 3)));
        PetscCall(MatDestroy(&b));
    }
    PetscCall(MatDestroy(&a));
    PetscFunctionReturn(0);
}

static double negative_on_the_line(PetscInt row)
{
    return row < FREE_ROWS ? 1 : -1;
}

static PetscErrorCode penalties_with_an_indefinite_mass(void)
{
    Mat a, b;

    PetscFunctionBeginUser;
    PetscCall(create_grid((struct problem){0}, &a));
    PetscCall(create_diagonal(a, negative_on_the_line, &b));
    PetscCall(penalize(a, 1e30, 2));
    PetscCall(expect_solution(a, b, "-eps_gen_indefinite -eps_nev 3 -eps_smallest_magnitude",
                              nearest(grid_spectrum(SIDE - 1, 0), 0, 3)));
    PetscCall(expect_value(a, b, "-eps_gen_indefinite -eps_all", ORDER, 0, -32e30));
    PetscCall(MatDestroy(&a));
    PetscCall(MatDestroy(&b));
    PetscFunctionReturn(0);
}

static PetscErrorCode deflation_under_penalties(void)
{
    const struct spectrum low = grid_spectrum(SIDE - 1, 0);
    Vec model, *space;
    EPS eps;
    Mat a;

    PetscFunctionBeginUser;
    PetscCall(create_grid((struct problem){0}, &a));
    PetscCall(penalize(a, 1e30, 1));
    PetscCall(MatCreateVecs(a, &model, NULL));
    PetscCall(VecDuplicateVecs(model, 3, &space));
    PetscCall(create_eps(a, NULL, "-eps_nev 3 -eps_smallest_real", &eps));
    PetscCall(EPSSolve(eps));
    PetscCall(EPSGetInvariantSubspace(eps, space));
    PetscCall(EPSSetDeflationSpace(eps, 3, space));
    PetscCall(expect_values(eps, between(low, low.values[3], low.values[5])));
    PetscCall(expect_vectors(eps));
    PetscCall(EPSDestroy(&eps));
    PetscCall(VecDestroyVecs(3, &space));
    PetscCall(VecDestroy(&model));
    PetscCall(MatDestroy(&a));
    PetscFunctionReturn(0);
}

static PetscErrorCode expect_breakdown(Mat a, const char *options, PetscInt count)
{
    EPSConvergedReason reason;
    PetscInt converged;
    EPS eps;

    PetscFunctionBeginUser;
    PetscCall(create_eps(a, NULL, options, &eps));
    PetscCall(EPSSolve(eps));
    PetscCall(EPSGetConvergedReason(eps, &reason));
    PetscCall(EPSGetConverged(eps, &converged));
    EXPECT(reason == EPS_DIVERGED_BREAKDOWN && converged == count);
    PetscCall(EPSDestroy(&eps));
    PetscFunctionReturn(0);
}

/* Row 7 holds only a rounding error, which its mirror image lacks. */
static PetscErrorCode rounding_is_no_asymmetry(void)
{
    const PetscInt rows[] = {0, 7, 8};
    Mat a;

    PetscFunctionBeginUser;
    PetscCall(create_grid((struct problem){0}, &a));
    PetscCall(MatZeroRowsColumns(a, 3, rows, 0, NULL, NULL));
    PetscCall(add_to_entry(a, 0, 0, 100));
    PetscCall(add_to_entry(a, 7, 8, 1e-17));
    PetscCall(expect_value(a, NULL, "-eps_nev 1", 1, 0, 100));
    PetscCall(MatDestroy(&a));
    PetscFunctionReturn(0);
}

/* The spring has rounded away the entries that decide all eigenvalues but its own. */
static PetscErrorCode inaccurate_pairs_do_not_count(void)
{
    const double spring = 1e20;
    Mat a;

    PetscFunctionBeginUser;
    PetscCall(create_grid((struct problem){.singular = true}, &a));
    for (PetscInt k = 0; k < 4; k++)
        PetscCall(add_to_entry(a, 7 + k / 2, 7 + k % 2, k % 3 ? -spring : spring));
    PetscCall(expect_value(a, NULL, "-eps_nev 1", 1, 0, 2 * spring));
    PetscCall(expect_breakdown(a, "-eps_nev 3", 1));
    PetscCall(expect_breakdown(a, "-eps_nev 3 -eps_smallest_real", 0));
    PetscCall(expect_breakdown(a, "-eps_interval 1.001,1.002", 0));
    PetscCall(MatDestroy(&a));
    PetscFunctionReturn(0);
}

const struct test_case penalty_cases[] = {
    TEST(membrane_with_a_penalized_rim),
    TEST(every_choice_under_penalties),
    TEST(mild_penalty_as_krylov_schur),
    TEST(identity_rows_with_tiny_masses),
    TEST(penalties_with_an_indefinite_mass),
    TEST(deflation_under_penalties),
    TEST(inaccurate_pairs_do_not_count),
    TEST(rounding_is_no_asymmetry),
    {0},
};
