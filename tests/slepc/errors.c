/* What Hoist cannot solve: a PETSc error on every rank, with a message that says what to do. */
#include "fixture.h"

static PetscErrorCode expect_error(EPS eps, const char *text)
{
    PetscFunctionBeginUser;
    PetscCall(catch_errors());
    PetscCall(expect_caught(EPSSolve(eps), text));
    PetscFunctionReturn(0);
}

static PetscErrorCode expect_refusal(Mat a, Mat b, const char *options, const char *text)
{
    EPS eps;

    PetscFunctionBeginUser;
    PetscCall(create_eps(a, b, options, &eps));
    PetscCall(expect_error(eps, text));
    PetscCall(EPSDestroy(&eps));
    PetscFunctionReturn(0);
}

static PetscErrorCode not_hermitian(void)
{
    Mat good, bad, shell;

    PetscFunctionBeginUser;
    PetscCall(create_grid((struct problem){0}, &good));
    PetscCall(create_grid((struct problem){0}, &bad));
    PetscCall(add_to_entry(bad, ORDER - 1, 0, 1e-5));
    PetscCall(create_shell(bad, &shell));
    PetscCall(expect_refusal(bad, NULL, "-eps_non_hermitian", "and A differs from that"));
    PetscCall(expect_refusal(bad, NULL, "", "and A differs from that"));
    PetscCall(expect_refusal(shell, good, "", "and A differs from that"));
    PetscCall(expect_refusal(good, bad, "", "and B differs from that"));
    PetscCall(add_to_entry(bad, ORDER - 1, 0, 1));
    PetscCall(add_to_entry(bad, 1, 1, 1e10));
    PetscCall(expect_refusal(bad, NULL, "", "and A differs from that"));
    PetscCall(MatScale(bad, 1e-200));
    PetscCall(expect_refusal(bad, NULL, "", "Use -eps_type krylovschur"));
    /* Beside this penalty the difference is less than rounding, but not for the lowest pairs. */
    PetscCall(add_to_entry(bad, 1, 1, 1e-170));
    PetscCall(expect_refusal(bad, NULL, "-eps_smallest_real", "and A differs from that"));
#if defined(PETSC_USE_COMPLEX)
    PetscCall(add_to_entry(good, 3, 3, PETSC_i));
    PetscCall(expect_refusal(good, NULL, "", "and A differs from that"));
#endif
    PetscCall(MatDestroy(&shell));
    PetscCall(MatDestroy(&good));
    PetscCall(MatDestroy(&bad));
    PetscFunctionReturn(0);
}

/* The NaN lies in the triangle that the solver does not read. */
static PetscErrorCode not_finite(void)
{
    Mat good, bad;
    Vec vector;
    EPS eps;

    PetscFunctionBeginUser;
    PetscCall(create_grid((struct problem){0}, &good));
    PetscCall(create_grid((struct problem){0}, &bad));
    PetscCall(add_to_entry(bad, ORDER - 2, ORDER - 1, NAN));
    PetscCall(expect_refusal(good, bad, "", "B holds NaN or infinity"));
    PetscCall(create_eps(bad, NULL, "-eps_smallest_real", &eps));
    PetscCall(expect_error(eps, "A holds NaN or infinity"));
    PetscCall(EPSSetOperators(eps, good, NULL));
    PetscCall(expect_values(eps, nearest(grid_spectrum(SIDE, 0), 0, 1)));
    PetscCall(MatCreateVecs(good, &vector, NULL));
    PetscCall(VecSet(vector, INFINITY));
    PetscCall(EPSSetDeflationSpace(eps, 1, &vector));
    PetscCall(expect_error(eps, "deflation space holds NaN or infinity"));
    PetscCall(VecDestroy(&vector));
    PetscCall(EPSDestroy(&eps));
    PetscCall(MatDestroy(&good));
    PetscCall(MatDestroy(&bad));
    PetscFunctionReturn(0);
}

static double alternating(PetscInt row)
{
    return row % 2 ? -1 : 1;
}

/* A's diagonal is 0, so no combination of the two is definite. */
static PetscErrorCode indefinite_pencil(void)
{
    Mat a, b;

    PetscFunctionBeginUser;
    PetscCall(create_grid((struct problem){0}, &a));
    PetscCall(MatShift(a, -4));
    PetscCall(create_diagonal(a, alternating, &b));
    PetscCall(expect_refusal(a, b, "", "B is not positive definite"));
    PetscCall(expect_refusal(a, b, "-eps_gen_indefinite", "Use -eps_type krylovschur"));
    PetscCall(MatDestroy(&a));
    /* This A is definite by no more than rounding, which must not hide all eigenvalues but one. */
    PetscCall(create_grid((struct problem){.singular = true}, &a));
    PetscCall(MatShift(a, 1e-15));
    PetscCall(MatShift(b, 0.1));
    PetscCall(expect_refusal(a, b, "-eps_all", "B is not positive definite"));
    PetscCall(MatDestroy(&a));
    PetscCall(MatDestroy(&b));
    PetscFunctionReturn(0);
}

static PetscErrorCode fail_on_last_rank(PetscScalar one, PetscScalar one_imaginary,
                                        PetscScalar other, PetscScalar other_imaginary,
                                        PetscInt *result, void *unused)
{
    int rank, ranks;

    PetscFunctionBeginUser;
    (void)one_imaginary, (void)other_imaginary, (void)unused;
    PetscCallMPI(MPI_Comm_rank(PETSC_COMM_WORLD, &rank));
    PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
    PetscCheck(rank < ranks - 1, PETSC_COMM_SELF, PETSC_ERR_USER, "no comparison here");
    *result = PetscRealPart(one) > PetscRealPart(other);
    PetscFunctionReturn(0);
}

static PetscErrorCode failing_comparison(void)
{
    EPS eps;
    Mat a;

    PetscFunctionBeginUser;
    PetscCall(create_grid((struct problem){0}, &a));
    PetscCall(create_eps(a, NULL, "", &eps));
    PetscCall(EPSSetEigenvalueComparison(eps, fail_on_last_rank, NULL));
    PetscCall(catch_errors());
    const PetscErrorCode error = EPSSolve(eps);
    PetscCall(expect_caught(error, ""));
    EXPECT(error == PETSC_ERR_USER);
    PetscCall(EPSSetWhichEigenpairs(eps, EPS_LARGEST_REAL));
    PetscCall(expect_values(eps, nearest(grid_spectrum(SIDE, 0), 10, 1)));
    PetscCall(EPSDestroy(&eps));
    PetscCall(MatDestroy(&a));
    PetscFunctionReturn(0);
}

static PetscErrorCode unsupported_settings(void)
{
    Mat a;

    PetscFunctionBeginUser;
    PetscCall(create_grid((struct problem){0}, &a));
    PetscCall(expect_refusal(a, NULL, "-eps_non_hermitian -eps_largest_imaginary", "imaginary"));
    PetscCall(expect_refusal(a, NULL, "-eps_non_hermitian -eps_two_sided", "left eigenvectors"));
    PetscCall(expect_refusal(a, NULL, "-eps_non_hermitian -eps_balance oneside", "balancing"));
    PetscCall(MatDestroy(&a));
    PetscFunctionReturn(0);
}

static PetscErrorCode bad_options(void)
{
    static const char *const cases[][2] = {
        {"-hoist_eigensolve vendor", "eigensolver"},
        {"-p_hoist_eigensolver vendor", "use -hoist_eigensolver"},
    };

    PetscFunctionBeginUser;
    for (size_t i = 0; i < COUNT(cases); i++) {
        EPS eps;
        PetscCall(use_options("-p_eps_type hoist"));
        PetscCall(PetscOptionsInsertString(NULL, cases[i][0]));
        PetscCall(EPSCreate(PETSC_COMM_WORLD, &eps));
        PetscCall(EPSSetOptionsPrefix(eps, "p_"));
        PetscCall(catch_errors());
        PetscCall(expect_caught(EPSSetFromOptions(eps), cases[i][1]));
        PetscCall(EPSDestroy(&eps));
    }
    PetscFunctionReturn(0);
}

const struct test_case eps_error_cases[] = {
    TEST(not_hermitian),
    TEST(not_finite),
    TEST(indefinite_pencil),
    TEST(failing_comparison),
    TEST(unsupported_settings),
    TEST(bad_options),
    {0},
};
