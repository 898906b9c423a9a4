#include "support.h"

extern const struct test many_tests[];

extern const struct test matrix_tests[], algebra_tests[], solver_tests[], callback_tests[],
    multigrid_tests[], hard_case_tests[], resource_tests[], stopping_tests[], nesting_tests[];

extern const struct test rectangular_tests[], nodal_tests[];

const struct suite suites[] = {{"matrix", matrix_tests},
                               {"rectangular", rectangular_tests},
                               {"algebra", algebra_tests},
                               {"solver", solver_tests},
                               {"many", many_tests},
                               {"callbacks", callback_tests},
                               {"multigrid", multigrid_tests},
                               {"hard_cases", hard_case_tests},
                               {"resources", resource_tests},
                               {"stopping", stopping_tests},
                               {"nesting", nesting_tests},
                               {"nodal", nodal_tests},
                               {0}};
