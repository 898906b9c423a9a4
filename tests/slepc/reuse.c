/* One EPS over several solves, its monitors, and its neighbours in a program. */
#include "fixture.h"

static PetscErrorCode changed_operators(void)
{
    struct spectrum all;
    Mat a, b, small;
    EPS eps;

    PetscFunctionBeginUser;
    PetscCall(create_grid((struct problem){0}, &a));
    PetscCall(create_grid((struct problem){.side = 2}, &small));
    PetscCall(create_mass(a, &b));
    PetscCall(lapack_spectrum(a, b, &all));
    PetscCall(create_eps(a, b, "-eps_nev 3 -eps_target 1 -st_type sinvert", &eps));
    PetscCall(expect_values(eps, nearest(all, 1, 3)));
    PetscCall(MatShift(a, -2));
    PetscCall(EPSSetOperators(eps, a, NULL));
    PetscCall(expect_values(eps, nearest(grid_spectrum(SIDE, -2), 1, 3)));
    PetscCall(EPSSetDimensions(eps, 12, PETSC_DEFAULT, PETSC_DEFAULT));
    PetscCall(expect_values(eps, nearest(grid_spectrum(SIDE, -2), 1, 12)));
    PetscCall(expect_vectors(eps));
    PetscCall(EPSSetOperators(eps, small, NULL));
    PetscCall(expect_values(eps, (struct spectrum){4, {2, 4, 4, 6}}));
    PetscCall(expect_vectors(eps));
    PetscCall(EPSDestroy(&eps));
    PetscCall(MatDestroy(&small));
    PetscCall(MatDestroy(&a));
    PetscCall(MatDestroy(&b));
    PetscFunctionReturn(0);
}

/* Krylov-Schur needs more columns than Hoist, and the factorization that Hoist went without. */
static PetscErrorCode changed_type(void)
{
    struct spectrum all, found;
    Vec start;
    Mat a, b;
    EPS eps;

    PetscFunctionBeginUser;
    PetscCall(create_grid((struct problem){0}, &a));
    PetscCall(create_mass(a, &b));
    PetscCall(lapack_spectrum(a, b, &all));
    all = nearest(all, 1, 3);
    PetscCall(
        create_eps(a, b, "-eps_nev 3 -eps_target 1 -st_type sinvert -st_pc_type redundant", &eps));
    PetscCall(MatCreateVecs(a, &start, NULL));
    PetscCall(VecSet(start, 1));
    PetscCall(EPSSetInitialSpace(eps, 4, (Vec[]){start, start, start, start}));
    PetscCall(expect_values(eps, all));
    PetscCall(EPSSetType(eps, EPSKRYLOVSCHUR));
    PetscCall(EPSSolve(eps));
    PetscCall(get_spectrum(eps, 3, &found));
    for (PetscInt i = 0; i < 3; i++)
        EXPECT(fabs(found.values[i] - all.values[i]) <= 1e-8);
    PetscCall(EPSSetType(eps, "hoist"));
    PetscCall(expect_values(eps, all));
    PetscCall(expect_vectors(eps));
    PetscCall(EPSDestroy(&eps));
    PetscCall(VecDestroy(&start));
    PetscCall(MatDestroy(&a));
    PetscCall(MatDestroy(&b));
    PetscFunctionReturn(0);
}

struct watch {
    int calls;
    struct spectrum seen;
};

static PetscErrorCode watch_pairs(EPS eps, PetscInt iteration, PetscInt converged,
                                  PetscScalar *values, PetscScalar *imaginary, PetscReal *errors,
                                  PetscInt count, void *user)
{
    struct watch *watch = user;
    ST st;

    PetscFunctionBeginUser;
    EXPECT(iteration == 1 && converged == count && count <= ORDER);
    PetscCall(EPSGetST(eps, &st));
    watch->calls++;
    watch->seen.count = count;
    for (PetscInt i = 0; i < count; i++) {
        PetscScalar value = values[i], other = imaginary[i];
        PetscCall(STBackTransform(st, 1, &value, &other));
        watch->seen.values[i] = PetscRealPart(value);
        EXPECT(errors[i] > 0 && errors[i] <= 1e-12);
    }
    PetscFunctionReturn(0);
}

static PetscErrorCode monitors(void)
{
    const struct spectrum expected = nearest(grid_spectrum(SIDE, 0), 3, 5);
    struct watch watch = {0};
    PetscReal estimate, error;
    PetscInt iterations;
    EPS eps;
    Mat a;

    PetscFunctionBeginUser;
    PetscCall(create_grid((struct problem){0}, &a));
    PetscCall(create_eps(a, NULL, "-eps_nev 5 -eps_target 3 -st_type sinvert", &eps));
    PetscCall(EPSMonitorSet(eps, watch_pairs, &watch, NULL));
    PetscCall(expect_values(eps, expected));
    PetscCall(EPSGetIterationNumber(eps, &iterations));
    EXPECT(iterations == 1 && watch.calls == 1 && watch.seen.count == 5);
    for (PetscInt i = 0; i < 5; i++) {
        EXPECT(fabs(watch.seen.values[i] - expected.values[i]) <= 1e-12);
        PetscCall(EPSGetErrorEstimate(eps, i, &estimate));
        PetscCall(EPSComputeError(eps, i, EPS_ERROR_RELATIVE, &error));
        EXPECT(fabs(estimate - error) <= 0.1 * error);
    }
    PetscCall(EPSDestroy(&eps));
    PetscCall(MatDestroy(&a));
    PetscFunctionReturn(0);
}

/* Both are alive at once, and a KSP binds the ranks no second time. */
static PetscErrorCode prefixes_and_neighbours(void)
{
    static const char *const prefixes[] = {"low_", "hoist_"};
    const struct spectrum all = grid_spectrum(SIDE, 0);
    struct system system;
    int before, after;
    EPS eps[COUNT(prefixes)];

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.side = SIDE}, &system));
    PetscCall(use_options("-low_eps_type hoist -low_eps_smallest_real -low_eps_nev 2 -eps_nev 9 "
                          "-hoist_eps_type hoist -hoist_eps_target 5 -hoist_st_type sinvert"));
    for (size_t i = 0; i < COUNT(prefixes); i++) {
        PetscCall(EPSCreate(PETSC_COMM_WORLD, &eps[i]));
        PetscCall(EPSSetOptionsPrefix(eps[i], prefixes[i]));
        PetscCall(EPSSetOperators(eps[i], system.a, NULL));
        PetscCall(EPSSetFromOptions(eps[i]));
    }
    PetscCall(count_event("HoistContext", &before));
    PetscCall(expect_values(eps[0], nearest(all, 0, 2)));
    PetscCall(expect_values(eps[1], nearest(all, 5, 1)));
    PetscCall(solve_with(BOTH, &system, NULL));
    PetscCall(count_event("HoistContext", &after));
    EXPECT(before > 0 && after == before);
    for (size_t i = 0; i < COUNT(prefixes); i++) {
        PetscCall(expect_vectors(eps[i]));
        PetscCall(EPSDestroy(&eps[i]));
    }
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

const struct test_case reuse_cases[] = {
    TEST(changed_operators), TEST(changed_type), TEST(monitors), TEST(prefixes_and_neighbours), {0},
};
