/* Generalized problems, with definite and other B, and deflation spaces. */
#include "fixture.h"

static PetscErrorCode definite_pencil(void)
{
    struct spectrum all;
    Mat a, b;

    PetscFunctionBeginUser;
    PetscCall(create_grid((struct problem){0}, &a));
    PetscCall(create_mass(a, &b));
    PetscCall(lapack_spectrum(a, b, &all));
    PetscCall(expect_solution(a, b, "-eps_all", all));
    PetscCall(expect_solution(a, b, "-eps_nev 6", nearest(all, 100, 6)));
    PetscCall(expect_solution(a, b, "-eps_interval 1,3", between(all, 1, 3)));
    PetscCall(MatDestroy(&a));
    PetscCall(MatDestroy(&b));
    PetscFunctionReturn(0);
}

/* The eigenvalues up to 10^8 in size, ascending, for a positive definite A. */
static PetscErrorCode finite_spectrum(Mat a, Mat b, struct spectrum *finite)
{
    struct spectrum inverses;

    PetscFunctionBeginUser;
    PetscCall(lapack_spectrum(b, a, &inverses));
    *finite = (struct spectrum){0};
    for (PetscInt i = 0; i < inverses.count; i++)
        if (fabs(inverses.values[i]) > 1e-8)
            finite->values[finite->count++] = 1 / inverses.values[i];
    *finite = nearest(*finite, -1e8, ORDER);
    PetscFunctionReturn(0);
}

static double some_zero(PetscInt row)
{
    return row % 5 == 2 ? 0 : 1 + (double)row / 50;
}

static double some_tiny(PetscInt row)
{
    return some_zero(row) + 1e-13;
}

static double some_negative(PetscInt row)
{
    return row % 3 == 1 ? -1 : 1 + (double)row / 50;
}

static PetscErrorCode singular_mass(void)
{
    struct spectrum finite;
    Mat a, b, shell;

    PetscFunctionBeginUser;
    PetscCall(create_grid((struct problem){0}, &a));
    PetscCall(create_diagonal(a, some_zero, &b));
    PetscCall(create_shell(b, &shell));
    PetscCall(finite_spectrum(a, b, &finite));
    EXPECT(finite.count == ORDER - 7);
    PetscCall(expect_solution(a, b, "-eps_all", finite));
    PetscCall(expect_solution(a, shell, "-eps_nev 4 -st_type sinvert", nearest(finite, 0, 4)));
    /* This makes A indefinite, and the next step negative definite. */
    PetscCall(MatAXPY(a, -20, b, DIFFERENT_NONZERO_PATTERN));
    for (PetscInt i = 0; i < finite.count; i++)
        finite.values[i] -= 20;
    PetscCall(expect_solution(a, b, "-eps_nev 4 -eps_smallest_real", nearest(finite, -30, 4)));
    PetscCall(MatAXPY(a, 20, b, DIFFERENT_NONZERO_PATTERN));
    PetscCall(MatScale(a, -1));
    for (PetscInt i = 0; i < finite.count; i++)
        finite.values[i] = -20 - finite.values[i];
    PetscCall(expect_solution(a, b, "-eps_nev 4 -eps_largest_real", nearest(finite, 0, 4)));
    PetscCall(MatDestroy(&shell));
    PetscCall(MatDestroy(&a));
    PetscCall(MatDestroy(&b));
    PetscFunctionReturn(0);
}

/* Each B has a Cholesky factor, with which the low eigenvalues would lose most of their digits. */
static PetscErrorCode nearly_singular_mass(void)
{
    struct spectrum finite;
    Mat a, b;

    PetscFunctionBeginUser;
    PetscCall(create_grid((struct problem){0}, &a));
    PetscCall(create_diagonal(a, some_tiny, &b));
    PetscCall(finite_spectrum(a, b, &finite));
    PetscCall(expect_solution(a, b, "-eps_nev 6 -eps_target 0", nearest(finite, 0, 6)));
    PetscCall(MatDestroy(&b));
    PetscCall(create_grid((struct problem){.singular = true}, &b));
    PetscCall(MatShift(b, 1e-15));
    PetscCall(finite_spectrum(a, b, &finite));
    PetscCall(expect_solution(a, b, "-eps_nev 3", nearest(finite, 1000, 3)));
    PetscCall(MatDestroy(&a));
    PetscCall(MatDestroy(&b));
    PetscFunctionReturn(0);
}

static double opposed_where_tiny(PetscInt row)
{
    return some_zero(row) == 0 && row % 2 ? -8 : 0;
}

/* A is indefinite where B is tiny, so no shift makes A - shift B definite. Krylov-Schur needs none.
 */
static PetscErrorCode indefinite_where_mass_is_tiny(void)
{
    struct spectrum expected;
    Mat a, b, change;

    PetscFunctionBeginUser;
    PetscCall(create_grid((struct problem){0}, &a));
    PetscCall(create_diagonal(a, some_tiny, &b));
    PetscCall(create_diagonal(a, opposed_where_tiny, &change));
    PetscCall(MatAXPY(a, 1, change, SUBSET_NONZERO_PATTERN));
    PetscCall(inverted_spectrum(a, b, 5, &expected));
    PetscCall(expect_solution(a, b, "-eps_nev 5 -st_type sinvert", expected));
    PetscCall(MatDestroy(&change));
    PetscCall(MatDestroy(&a));
    PetscCall(MatDestroy(&b));
    PetscFunctionReturn(0);
}

static PetscErrorCode indefinite_mass(void)
{
    struct spectrum all;
    Mat a, b;

    PetscFunctionBeginUser;
    PetscCall(create_grid((struct problem){0}, &a));
    PetscCall(create_diagonal(a, some_negative, &b));
    PetscCall(finite_spectrum(a, b, &all));
    EXPECT(between(all, -1e8, 0).count == ORDER / 3);
    PetscCall(expect_solution(a, b, "-eps_gen_indefinite -eps_nev 20 -eps_smallest_magnitude",
                              nearest(all, 0, 20)));
    PetscCall(expect_solution(a, b, "-eps_interval -4,2", between(all, -4, 2)));
    PetscCall(MatDestroy(&a));
    PetscCall(MatDestroy(&b));
    PetscFunctionReturn(0);
}

/* Irregular vectors, which are 0 before row `start`. */
static PetscErrorCode create_space(Mat a, PetscInt start, PetscInt count, Vec **space)
{
    PetscInt first, end;
    Vec model;

    PetscFunctionBeginUser;
    PetscCall(MatCreateVecs(a, &model, NULL));
    PetscCall(VecDuplicateVecs(model, count, space));
    PetscCall(VecGetOwnershipRange(model, &first, &end));
    for (PetscInt k = 0; k < count; k++) {
        PetscScalar *values;
        PetscCall(VecGetArray((*space)[k], &values));
        for (PetscInt row = first; row < end; row++) {
            const PetscScalar angle = (double)((k + 1) * (k + 2) * (row + 1) * (row + 3));
            const PetscScalar phase = PetscDefined(USE_COMPLEX) ? PetscSqrtScalar(-angle) : 0;
            values[row - first] = row < start ? 0 : PetscSinScalar(angle) * PetscExpScalar(phase);
        }
        PetscCall(VecRestoreArray((*space)[k], &values));
    }
    PetscCall(VecDestroy(&model));
    PetscFunctionReturn(0);
}

static PetscErrorCode expect_orthogonal(EPS eps, PetscInt count, Vec *space)
{
    PetscScalar products[ORDER];
    PetscInt found;
    Vec x, bx;
    Mat a, b;

    PetscFunctionBeginUser;
    PetscCall(EPSGetOperators(eps, &a, &b));
    PetscCall(MatCreateVecs(a, &x, &bx));
    PetscCall(EPSGetConverged(eps, &found));
    for (PetscInt i = 0; i < found; i++) {
        PetscScalar value, square, energy;
        PetscCall(EPSGetEigenpair(eps, i, &value, NULL, x, NULL));
        PetscCall(MatMult(a, x, bx));
        PetscCall(VecDot(bx, x, &energy));
        PetscCall(b ? MatMult(b, x, bx) : VecCopy(x, bx));
        PetscCall(VecDot(bx, x, &square));
        EXPECT(PetscAbsScalar(square - 1) <= 1e-12 && PetscAbsScalar(energy - value) <= 1e-12);
        PetscCall(VecMDot(bx, count, space, products));
        for (PetscInt k = 0; k < count; k++)
            EXPECT(PetscAbsScalar(products[k]) <= 1e-12);
    }
    PetscCall(VecDestroy(&x));
    PetscCall(VecDestroy(&bx));
    PetscFunctionReturn(0);
}

/* More vectors than points span the last grid line, which leaves the problem of a smaller grid. */
static PetscErrorCode deflates_a_grid_line(void)
{
    const PetscInt count = SIDE + 2;
    Vec *space;
    int ranks;
    EPS eps;
    Mat a;

    PetscFunctionBeginUser;
    PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
    PetscCall(create_grid((struct problem){.empty_ranks = ranks > 1}, &a));
    PetscCall(create_space(a, ORDER - SIDE, count, &space));
    PetscCall(create_eps(a, NULL, "-eps_nev 99 -eps_smallest_real", &eps));
    PetscCall(EPSSetDeflationSpace(eps, count, space));
    PetscCall(EPSSetUp(eps));
    PetscCall(EPSSetDimensions(eps, ORDER - 1, PETSC_DEFAULT, PETSC_DEFAULT));
    PetscCall(expect_values(eps, grid_spectrum(SIDE - 1, 0)));
    PetscCall(expect_orthogonal(eps, count, space));
    /* A space holds for one solve. */
    PetscCall(EPSSetDimensions(eps, ORDER, PETSC_DEFAULT, PETSC_DEFAULT));
    PetscCall(expect_values(eps, grid_spectrum(SIDE, 0)));
    PetscCall(VecDestroyVecs(count, &space));
    PetscCall(create_space(a, 0, ORDER, &space));
    PetscCall(EPSSetDeflationSpace(eps, ORDER, space));
    PetscCall(expect_values(eps, (struct spectrum){0}));
    PetscCall(VecDestroyVecs(ORDER, &space));
    PetscCall(EPSDestroy(&eps));
    PetscCall(MatDestroy(&a));
    PetscFunctionReturn(0);
}

/* Against Krylov-Schur, with a space that is not invariant. */
static PetscErrorCode deflate_pencil(Mat a, Mat b)
{
    const PetscInt count = 3;
    struct spectrum expected;
    Vec *space;
    EPS eps;

    PetscFunctionBeginUser;
    PetscCall(create_space(a, 0, count, &space));
    PetscCall(create_eps(a, b,
                         "-eps_type krylovschur -eps_nev 4 -eps_ncv 25 -eps_tol 1e-13 "
                         "-eps_smallest_real -st_pc_type redundant",
                         &eps));
    PetscCall(EPSSetDeflationSpace(eps, count, space));
    PetscCall(EPSSolve(eps));
    PetscCall(get_spectrum(eps, 4, &expected));
    PetscCall(EPSSetType(eps, "hoist"));
    PetscCall(EPSSetDeflationSpace(eps, count, space));
    PetscCall(expect_values(eps, expected));
    PetscCall(expect_orthogonal(eps, count, space));
    PetscCall(VecDestroyVecs(count, &space));
    PetscCall(EPSDestroy(&eps));
    PetscFunctionReturn(0);
}

static PetscErrorCode deflates_a_pencil(void)
{
    Mat a, b;

    PetscFunctionBeginUser;
    PetscCall(create_grid((struct problem){0}, &a));
    PetscCall(create_mass(a, &b));
    PetscCall(deflate_pencil(a, b));
    PetscCall(MatDestroy(&a));
    PetscCall(MatDestroy(&b));
    PetscFunctionReturn(0);
}

/* Deflating the pairs that have been found gives the next ones, also if B is singular. */
static PetscErrorCode deflates_earlier_pairs(void)
{
    struct spectrum finite;
    Vec *space;
    Mat a, b;
    EPS eps;

    PetscFunctionBeginUser;
    PetscCall(create_grid((struct problem){0}, &a));
    PetscCall(create_diagonal(a, some_zero, &b));
    PetscCall(finite_spectrum(a, b, &finite));
    PetscCall(create_space(a, 0, 3, &space));
    PetscCall(create_eps(a, b, "-eps_nev 3 -st_type sinvert", &eps));
    PetscCall(EPSSolve(eps));
    PetscCall(EPSGetInvariantSubspace(eps, space));
    PetscCall(EPSSetDeflationSpace(eps, 3, space));
    PetscCall(expect_values(eps, between(finite, finite.values[3], finite.values[5])));
    PetscCall(expect_vectors(eps));
    PetscCall(VecDestroyVecs(3, &space));
    PetscCall(EPSDestroy(&eps));
    PetscCall(MatDestroy(&a));
    PetscCall(MatDestroy(&b));
    PetscFunctionReturn(0);
}

const struct test_case pencil_cases[] = {
    TEST(definite_pencil),
    TEST(singular_mass),
    TEST(nearly_singular_mass),
    TEST(indefinite_where_mass_is_tiny),
    TEST(indefinite_mass),
    TEST(deflates_a_grid_line),
    TEST(deflates_a_pencil),
    TEST(deflates_earlier_pairs),
    {0},
};
