/* The EPS type with PETSc's CUDA types: right pairs, and nothing through the host. */
#include "../petsc/cuda_fixture.h"
#include "fixture.h"

enum { WANTED = 7 };

struct pencil_case {
    bool dense, generalized, empty_rank;
    const char *options;
};

/* The pairs nearest a target do not come in the solver's order, so their vectors are moved. */
static PetscErrorCode solve_on_device(Mat a, Mat b, const char *options, struct spectrum all)
{
    const double target = all.values[ORDER / 3] + 1e-3 * all.values[0];
    EPS eps;

    PetscFunctionBeginUser;
    PetscCall(create_eps(a, b, options ? options : "", &eps));
    PetscCall(EPSSetDimensions(eps, WANTED, PETSC_DEFAULT, PETSC_DEFAULT));
    PetscCall(EPSSetTarget(eps, target));
    PetscCall(EPSSetWhichEigenpairs(eps, EPS_TARGET_MAGNITUDE));
    ON_DEVICE(EPSSolve(eps));
    PetscCall(expect_values(eps, nearest(all, target, WANTED)));
    PetscCall(expect_vectors(eps));
    PetscCall(EPSDestroy(&eps));
    PetscFunctionReturn(0);
}

/* The second solve has values that only the device has. */
static PetscErrorCode solve_twice(struct pencil_case test)
{
    Mat plain[2] = {NULL, NULL}, a, b = NULL;
    struct spectrum all;
    int ranks;

    PetscFunctionBeginUser;
    PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
    PetscCall(create_grid((struct problem){.empty_ranks = test.empty_rank && ranks > 1}, plain));
    PetscCall(copy_to_device(plain[0], test.dense, &a));
    all = grid_spectrum(SIDE, 0);
    if (test.generalized) {
        PetscCall(create_mass(plain[0], &plain[1]));
        PetscCall(copy_to_device(plain[1], test.dense, &b));
        PetscCall(lapack_spectrum(plain[0], plain[1], &all));
    }
    PetscCall(solve_on_device(a, b, test.options, all));
    PetscCall(MatScale(a, 2));
    for (PetscInt i = 0; i < all.count; i++)
        all.values[i] *= 2;
    PetscCall(solve_on_device(a, b, test.options, all));
    PetscCall(MatDestroy(&a));
    PetscCall(MatDestroy(&b));
    PetscCall(MatDestroy(&plain[0]));
    PetscCall(MatDestroy(&plain[1]));
    PetscFunctionReturn(0);
}

static PetscErrorCode sparse_standard(void)
{
    return solve_twice((struct pencil_case){0});
}

static PetscErrorCode sparse_generalized(void)
{
    return solve_twice((struct pencil_case){.generalized = true});
}

static PetscErrorCode dense_standard(void)
{
    return solve_twice((struct pencil_case){.dense = true});
}

static PetscErrorCode dense_generalized(void)
{
    return solve_twice((struct pencil_case){.dense = true, .generalized = true});
}

static PetscErrorCode vectors_in_one_array(void)
{
    return solve_twice((struct pencil_case){.options = "-bv_type svec"});
}

static PetscErrorCode with_an_empty_rank(void)
{
    return solve_twice((struct pencil_case){.empty_rank = true});
}

static PetscErrorCode asymmetry_is_found(void)
{
    Mat plain, a;
    EPS eps;

    PetscFunctionBeginUser;
    PetscCall(create_grid((struct problem){.wind = 1e-3}, &plain));
    PetscCall(copy_to_device(plain, false, &a));
    PetscCall(create_eps(a, NULL, "", &eps));
    PetscCall(catch_errors());
    PetscCall(expect_caught(EPSSolve(eps), "only symmetric"));
    PetscCall(EPSDestroy(&eps));
    PetscCall(MatDestroy(&a));
    PetscCall(MatDestroy(&plain));
    PetscFunctionReturn(0);
}

/* PetscCall would exit with the error code, and PETSC_ERR_PLIB equals SKIPPED. */
int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        TEST(every_rank_is_an_owner), TEST(sparse_standard),    TEST(sparse_generalized),
        TEST(dense_standard),         TEST(dense_generalized),  TEST(vectors_in_one_array),
        TEST(asymmetry_is_found),     TEST(with_an_empty_rank), {0},
    };
    int status = 1;

    CHECK(SlepcInitialize(&argc, &argv, NULL, NULL) == 0);
    CHECK(run_cuda_cases(cases, read_selection(argc - 1, argv + 1), &status) == 0);
    CHECK(SlepcFinalize() == 0);
    return status;
}
