/* Usage: PROGRAM [SUITE_OR_TEST...] [--list] [PETSC_OPTION...]
 * The PETSc plug-in's tests. With no name it runs the usual suites, then starts PETSc again and
 * repeats one test. */
#include "fixture.h"

static const struct suite usual[] = {
    {"solves", solve_cases},     {"monitors", monitor_cases}, {"matrices", matrix_cases},
    {"spaces", space_cases},     {"columns", column_cases},   {"nesting", nesting_cases},
    {"failures", failure_cases}, {"factors", factor_cases},   {"halves", half_cases},
    {"changes", change_cases},   {"saddle", saddle_cases},    {0}};

/* Each needs a job of its own. An error leaves PETSc's counters and locks half set, a memory limit
 * holds for the whole program, hard.sh counts the lines that the job logs, and sparse factors need
 * a library. */
static const struct suite apart[] = {{"errors", error_cases},
                                     {"sparse_factors", sparse_factor_cases},
                                     {"sparse_errors", sparse_error_cases},
                                     {"small_device", small_device_cases},
                                     {"hard", hard_cases},
                                     {0}};

int main(int argc, char **argv)
{
    if (MPI_Init(&argc, &argv) != MPI_SUCCESS)
        return 1;
    const struct selection selection = read_selection(argc - 1, argv + 1);
    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    PetscCall(PetscLogDefaultBegin());
    PetscCall(run_petsc_tests(usual, apart, selection));
    PetscCall(PetscFinalize());

    if (selection.count == 0 && !selection.list_only) {
        const struct selection first = {.names = &solve_cases[0].name, .count = 1};
        PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
        PetscCall(PetscLogDefaultBegin());
        PetscCall(run_petsc_tests(usual, NULL, first));
        PetscCall(PetscFinalize());
    }
    return MPI_Finalize();
}
