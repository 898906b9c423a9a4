/* Runs tests that return PETSc's error codes, and catches the errors that they expect. */
#include "petsc_runner.h"

#include <string.h>

static PetscErrorCode run_with_own_options(const struct test_case *test)
{
    PetscOptions options;

    PetscFunctionBeginUser;
    PetscCall(PetscOptionsCreate(&options));
    PetscCall(PetscOptionsPush(options));
    PetscCall(test->run());
    PetscCall(PetscOptionsPop());
    PetscCall(PetscOptionsDestroy(&options));
    PetscFunctionReturn(0);
}

static int run_case(const void *test)
{
    return (int)run_with_own_options(test);
}

PetscErrorCode run_petsc_tests(const struct suite *suites, const struct suite *named_only,
                               struct selection selection)
{
    const struct runner runner = {suites, named_only, sizeof(struct test_case), .run = run_case};

    PetscFunctionBeginUser;
    PetscCall((PetscErrorCode)run_tests(&runner, selection));
    PetscFunctionReturn(0);
}

static char first_message[2048];

static PetscErrorCode keep_message(MPI_Comm comm, int line, const char *function, const char *file,
                                   PetscErrorCode error, PetscErrorType type, const char *message,
                                   void *user)
{
    (void)comm, (void)line, (void)function, (void)file, (void)user;
    if (type == PETSC_ERROR_INITIAL && message && !*first_message)
        snprintf(first_message, sizeof first_message, "%s", message);
    return error;
}

PetscErrorCode catch_errors(void)
{
    *first_message = '\0';
    return PetscPushErrorHandler(keep_message, NULL);
}

PetscErrorCode expect_caught(PetscErrorCode error, const char *text)
{
    PetscFunctionBeginUser;
    PetscCall(PetscPopErrorHandler());
    PetscCheck(error && strstr(first_message, text), PETSC_COMM_SELF, PETSC_ERR_PLIB,
               "Expected an error with \"%s\", but got \"%s\"", text, first_message);
    PetscFunctionReturn(0);
}
