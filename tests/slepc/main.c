/* Usage: PROGRAM [SUITE_OR_TEST...] [--list] [SLEPC_OPTION...]
 * The SLEPc plug-in's tests. With no name it runs the usual suites, then starts SLEPc again and
 * repeats one test. With -side N it solves one problem instead, as the options say. */
#include "fixture.h"

static PetscErrorCode solve_from_options(PetscInt side)
{
    EPS eps;
    Mat a;

    PetscFunctionBeginUser;
    PetscCall(create_grid((struct problem){.side = side}, &a));
    PetscCall(EPSCreate(PETSC_COMM_WORLD, &eps));
    PetscCall(EPSSetOperators(eps, a, NULL));
    PetscCall(EPSSetProblemType(eps, EPS_HEP));
    PetscCall(EPSSetFromOptions(eps));
    PetscCall(EPSSolve(eps));
    PetscCall(expect_vectors(eps));
    PetscCall(EPSDestroy(&eps));
    PetscCall(MatDestroy(&a));
    PetscFunctionReturn(0);
}

static const struct suite usual[] = {{"choices", choice_cases},
                                     {"matrices", eps_matrix_cases},
                                     {"pencils", pencil_cases},
                                     {"penalties", penalty_cases},
                                     {"reuse", reuse_cases},
                                     {"svd", svd_cases},
                                     {0}};

/* An error leaves PETSc's counters and locks half set, large problems need large blocks, and
 * the sparse way needs a direct solver. */
static const struct suite apart[] = {{"errors", eps_error_cases},
                                     {"svd_errors", svd_error_cases},
                                     {"large", large_cases},
                                     {"sparse", sparse_cases},
                                     {0}};

int main(int argc, char **argv)
{
    PetscBool single;
    PetscInt side = 0;

    if (MPI_Init(&argc, &argv) != MPI_SUCCESS)
        return 1;
    const struct selection selection = read_selection(argc - 1, argv + 1);
    PetscCall(SlepcInitialize(&argc, &argv, NULL, NULL));
    PetscCall(PetscOptionsGetInt(NULL, NULL, "-side", &side, &single));
    if (!single)
        PetscCall(PetscLogDefaultBegin());
    PetscCall(single ? solve_from_options(side) : run_petsc_tests(usual, apart, selection));
    PetscCall(SlepcFinalize());

    if (!single && selection.count == 0 && !selection.list_only) {
        const struct selection first = {.names = &choice_cases[0].name, .count = 1};
        PetscCall(SlepcInitialize(&argc, &argv, NULL, NULL));
        PetscCall(run_petsc_tests(usual, NULL, first));
        PetscCall(SlepcFinalize());
    }
    return MPI_Finalize();
}
