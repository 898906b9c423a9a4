/* Runs the EPS test cases: all that should succeed, with -errors those that should raise a PETSc
 * error, with -large those that are slow in small blocks, or with -case NAME only that one. After
 * the first kind it starts SLEPc again and repeats one. With -side N it solves one problem instead,
 * as the command line says. */
#include "harness.h"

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

/* `apart` is a list to run instead of the usual ones, or NULL. */
static PetscErrorCode run_chosen(const struct test_case *apart)
{
    const struct test_case *const lists[] = {choice_cases,  eps_matrix_cases, pencil_cases,
                                             penalty_cases, reuse_cases,      NULL};
    char only[64] = "";
    int count = 0;

    PetscFunctionBeginUser;
    PetscCall(PetscLogDefaultBegin());
    PetscCall(PetscOptionsGetString(NULL, NULL, "-case", only, sizeof only, NULL));
    if (apart)
        PetscCall(run_list(apart, only, &count));
    for (size_t i = 0; lists[i] && !apart; i++)
        PetscCall(run_list(lists[i], only, &count));
    EXPECT(count > 0);
    PetscFunctionReturn(0);
}

int main(int argc, char **argv)
{
    PetscBool errors, large, single;
    PetscInt side = 0;

    if (MPI_Init(&argc, &argv) != MPI_SUCCESS)
        return 1;
    PetscCall(SlepcInitialize(&argc, &argv, NULL, NULL));
    PetscCall(PetscOptionsHasName(NULL, NULL, "-errors", &errors));
    PetscCall(PetscOptionsGetInt(NULL, NULL, "-side", &side, &single));
    PetscCall(PetscOptionsHasName(NULL, NULL, "-large", &large));
    const struct test_case *const apart = errors ? eps_error_cases : large ? large_cases : NULL;
    PetscCall(single ? solve_from_options(side) : run_chosen(apart));
    PetscCall(SlepcFinalize());

    if (!apart && !single) {
        PetscCall(SlepcInitialize(&argc, &argv, NULL, NULL));
        PetscCall(run_case(&choice_cases[0]));
        PetscCall(SlepcFinalize());
    }
    return MPI_Finalize();
}
