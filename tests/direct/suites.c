#include "support.h"

extern const struct test regular_tests[], singular_tests[], fallback_tests[], resource_tests[],
    large_tests[];

const struct suite suites[] = {{"regular", regular_tests},   {"singular", singular_tests},
                               {"fallback", fallback_tests}, {"resources", resource_tests},
                               {"large", large_tests},       {0}};
