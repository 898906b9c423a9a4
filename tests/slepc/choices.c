/* Which pairs come out, and in what order. */
#include "fixture.h"

/* With this shift the spectrum lies on both sides of 0, mostly below, and has no ties in size. */
#define SHIFT (-4.3)

static PetscErrorCode create_shifted(Mat *matrix)
{
    PetscFunctionBeginUser;
    PetscCall(create_grid((struct problem){0}, matrix));
    PetscCall(MatShift(*matrix, SHIFT));
    PetscFunctionReturn(0);
}

static PetscErrorCode each_which(void)
{
    const struct spectrum all = grid_spectrum(SIDE, SHIFT), by_size = nearest(all, 0, ORDER);
    struct spectrum largest = {.count = 7};
    Mat a;

    PetscFunctionBeginUser;
    for (PetscInt i = 0; i < largest.count; i++)
        largest.values[i] = by_size.values[ORDER - 1 - i];
    PetscCall(create_shifted(&a));
    PetscCall(expect_solution(a, NULL, "", nearest(all, -10, 1)));
    PetscCall(expect_solution(a, NULL, "-eps_nev 7", largest));
    PetscCall(expect_solution(a, NULL, "-eps_nev 5 -eps_smallest_magnitude", nearest(all, 0, 5)));
    PetscCall(expect_solution(a, NULL, "-eps_nev 5 -eps_largest_real", nearest(all, 10, 5)));
    PetscCall(expect_solution(a, NULL, "-eps_nev 99 -eps_smallest_real", all));
    PetscCall(expect_solution(a, NULL, "-eps_nev 9 -eps_target 1.1", nearest(all, 1.1, 9)));
    PetscCall(expect_solution(a, NULL, "-eps_nev 4 -eps_ncv 20 -eps_target -2 -eps_target_real",
                              nearest(all, -2, 4)));
    PetscCall(MatDestroy(&a));
    PetscFunctionReturn(0);
}

static PetscErrorCode intervals_and_regions(void)
{
    const struct spectrum all = grid_spectrum(SIDE, SHIFT);
    PetscInt nev;
    EPS eps;
    Mat a;

    PetscFunctionBeginUser;
    PetscCall(create_shifted(&a));
    PetscCall(create_eps(a, NULL, "-eps_interval -1,1.5 -eps_nev 2", &eps));
    PetscCall(expect_values(eps, between(all, -1, 1.5)));
    PetscCall(expect_vectors(eps));
    PetscCall(EPSGetDimensions(eps, &nev, NULL, NULL));
    EXPECT(nev == between(all, -1, 1.5).count);
    PetscCall(EPSSetInterval(eps, 20, 30));
    PetscCall(expect_values(eps, (struct spectrum){0}));
    PetscCall(EPSSetInterval(eps, PETSC_MIN_REAL, 0));
    PetscCall(expect_values(eps, between(all, -10, 0)));
    PetscCall(expect_vectors(eps));
    PetscCall(EPSDestroy(&eps));
    PetscCall(expect_solution(a, NULL, "-eps_all", all));
    PetscCall(expect_solution(a, NULL,
                              "-eps_all -rg_type ellipse -rg_ellipse_center 1 -rg_ellipse_radius 1",
                              between(all, 0, 2)));
    PetscCall(expect_solution(a, NULL, "-eps_nev 3 -eps_largest_real -rg_interval_endpoints -3,-1",
                              nearest(between(all, -3, -1), 10, 3)));
    PetscCall(MatDestroy(&a));
    PetscFunctionReturn(0);
}

#if SLEPC_VERSION_GE(3, 23, 0)
static PetscErrorCode thresholds(void)
{
    const struct spectrum all = grid_spectrum(SIDE, 0), falling = nearest(all, 10, ORDER);
    Mat a;

    PetscFunctionBeginUser;
    PetscCall(create_grid((struct problem){0}, &a));
    PetscCall(expect_solution(a, NULL, "-eps_threshold_relative 0.8",
                              between(falling, 0.8 * falling.values[0], 10)));
    PetscCall(expect_solution(a, NULL, "-eps_threshold_absolute 5 -eps_largest_real",
                              between(falling, 5, 10)));
    PetscCall(expect_solution(a, NULL, "-eps_threshold_absolute 3 -eps_smallest_magnitude",
                              between(all, 0, 3)));
    PetscCall(expect_solution(a, NULL, "-eps_threshold_absolute 3 -eps_smallest_real -eps_nev 2",
                              nearest(all, 0, 2)));
    PetscCall(MatDestroy(&a));
    PetscFunctionReturn(0);
}
#endif

/* It never gives a negative result, which SLEPc's own sort does not need either. */
static PetscErrorCode is_farther(PetscScalar one, PetscScalar one_imaginary, PetscScalar other,
                                 PetscScalar other_imaginary, PetscInt *result, void *target)
{
    (void)one_imaginary, (void)other_imaginary;
    *result = PetscAbsScalar(one - *(double *)target) > PetscAbsScalar(other - *(double *)target);
    return 0;
}

static PetscErrorCode users_comparison(void)
{
    double target = 0.77;
    EPS eps;
    Mat a;

    PetscFunctionBeginUser;
    PetscCall(create_shifted(&a));
    PetscCall(create_eps(a, NULL, "-eps_nev 11", &eps));
    PetscCall(EPSSetEigenvalueComparison(eps, is_farther, &target));
    PetscCall(expect_values(eps, nearest(grid_spectrum(SIDE, SHIFT), target, 11)));
    PetscCall(expect_vectors(eps));
    PetscCall(EPSDestroy(&eps));
    PetscCall(MatDestroy(&a));
    PetscFunctionReturn(0);
}

static PetscErrorCode count_host_work(int *count)
{
    static const char *const names[] = {"STComputeOperatr", "PCSetUp", "MatLUFactorNum",
                                        "MatCholFctrNum"};

    PetscFunctionBeginUser;
    *count = 0;
    for (size_t i = 0; i < COUNT(names); i++) {
        int times;
        PetscCall(count_event(names[i], &times));
        *count += times;
    }
    PetscFunctionReturn(0);
}

static PetscErrorCode transformations_cost_nothing(void)
{
    static const char *const options[] = {
        "-eps_nev 4 -eps_target 1.1 -st_type sinvert",
        "-eps_nev 4 -eps_target 1.1 -st_type sinvert -st_pc_type cholesky -st_matmode inplace",
        "-eps_nev 4 -eps_target 1.1 -st_type cayley -st_cayley_antishift 3",
        "-eps_nev 4 -eps_target 1.1 -st_type precond", "-eps_nev 4 -eps_target 1.1 -st_shift 2"};
    struct spectrum all;
    int before, after;
    Mat a, b;

    PetscFunctionBeginUser;
    PetscCall(create_shifted(&a));
    PetscCall(create_mass(a, &b));
    PetscCall(lapack_spectrum(a, b, &all));
    PetscCall(count_host_work(&before));
    for (size_t i = 0; i < COUNT(options); i++)
        PetscCall(expect_solution(a, b, options[i], nearest(all, 1.1, 4)));
    all = grid_spectrum(SIDE, SHIFT);
    PetscCall(expect_solution(a, NULL, "-eps_nev 3 -st_type sinvert", nearest(all, 0, 3)));
    PetscCall(expect_solution(a, NULL, "-eps_interval 0,2 -st_type filter", between(all, 0, 2)));
    /* A - target I is singular. */
    PetscCall(expect_solution(a, NULL, "-eps_nev 6 -eps_target -0.3 -st_type sinvert",
                              nearest(all, -0.3, 6)));
    PetscCall(count_host_work(&after));
    EXPECT(after == before);
    PetscCall(MatDestroy(&a));
    PetscCall(MatDestroy(&b));
    PetscFunctionReturn(0);
}

const struct test_case choice_cases[] = {
    TEST(each_which),       TEST(intervals_and_regions),
#if SLEPC_VERSION_GE(3, 23, 0)
    TEST(thresholds),
#endif
    TEST(users_comparison), TEST(transformations_cost_nothing), {0},
};
