/* Runs the plug-in's test cases: all that should succeed, with -errors those that should raise a
 * PETSc error, with -small_device those that set a memory limit, with -hard those on hard systems,
 * or with -case NAME only that one. After the first kind it starts PETSc again and repeats one. */
#include "harness.h"

/* `apart` is a list to run instead of the usual ones, or NULL. */
static PetscErrorCode run_chosen(const struct test_case *apart)
{
    const struct test_case *const lists[] = {
        solve_cases,   monitor_cases, matrix_cases, space_cases,  nesting_cases,
        failure_cases, factor_cases,  half_cases,   change_cases, NULL};
    char only[64] = "";
    int count = 0;

    PetscFunctionBeginUser;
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
    PetscBool errors, small_device, hard;

    if (MPI_Init(&argc, &argv) != MPI_SUCCESS)
        return 1;
    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    PetscCall(PetscLogDefaultBegin());
    PetscCall(PetscOptionsHasName(NULL, NULL, "-errors", &errors));
    PetscCall(PetscOptionsHasName(NULL, NULL, "-small_device", &small_device));
    PetscCall(PetscOptionsHasName(NULL, NULL, "-hard", &hard));
    PetscCall(run_chosen(errors         ? error_cases
                         : small_device ? small_device_cases
                         : hard         ? hard_cases
                                        : NULL));
    PetscCall(PetscFinalize());

    /* An error leaves PETSc's own counters and locks half set, so it is not started again then. */
    if (!errors && !small_device && !hard) {
        PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
        PetscCall(PetscLogDefaultBegin());
        PetscCall(run_case(&solve_cases[0]));
        PetscCall(PetscFinalize());
    }
    return MPI_Finalize();
}
