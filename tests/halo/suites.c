#include "support.h"

extern const struct test exchange_tests[], misuse_tests[], resource_tests[];

const struct suite suites[] = {
    {"exchanges", exchange_tests}, {"misuse", misuse_tests}, {"resources", resource_tests}, {0}};
