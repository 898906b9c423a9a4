#include "support.h"

extern const struct test accuracy_tests[], sweep_tests[], spectrum_tests[], case_tests[],
    call_tests[], misuse_tests[], memory_tests[], capacity_tests[], resource_tests[],
    tuning_tests[], data_tests[], more_data_tests[], large_data_tests[];

/* The suites that read outside data come last, because without it they end the job as skipped. */
const struct suite suites[] = {{"sweeps", sweep_tests},
                               {"spectra", spectrum_tests},
                               {"cases", case_tests},
                               {"calls", call_tests},
                               {"misuse", misuse_tests},
                               {"memory", memory_tests},
                               {"capacity", capacity_tests},
                               {"resources", resource_tests},
                               {"tuning", tuning_tests},
                               {"accuracy", accuracy_tests},
                               {"data", data_tests},
                               {"more_data", more_data_tests},
                               {"large_data", large_data_tests},
                               {0}};
