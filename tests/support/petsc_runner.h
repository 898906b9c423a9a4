/* The harness for programs that link PETSc and not Hoist. A test returns a PetscErrorCode, so a
 * failure unwinds through PetscCall and prints PETSc's stack trace. */
#ifndef HOIST_TESTS_PETSC_RUNNER_H
#define HOIST_TESTS_PETSC_RUNNER_H

#include "harness.h"

#include <petscsys.h>

/* CHECK, as a PETSc error. */
#define EXPECT(condition)                                                                          \
    PetscCheck(condition, PETSC_COMM_SELF, PETSC_ERR_PLIB, "Expected %s", #condition)

struct test_case {
    const char *name;
    PetscErrorCode (*run)(void);
};

/* As run_tests, and gives each test an empty options database of its own. */
PetscErrorCode run_petsc_tests(const struct suite *suites, const struct suite *named_only,
                               struct selection selection);

/* Between these two, errors are silent. The second expects one whose message holds the text. */
PetscErrorCode catch_errors(void);
PetscErrorCode expect_caught(PetscErrorCode error, const char *text);

#endif
