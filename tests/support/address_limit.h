/* What `ulimit -v` does, but counted from what the process has mapped, so that it also works beside
 * a sanitizer's terabytes. */
#ifndef HOIST_TESTS_ADDRESS_LIMIT_H
#define HOIST_TESTS_ADDRESS_LIMIT_H

#include <stdbool.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

/* Leaves the process so many more mebibytes or, given 0, all that it may have. */
static inline bool leave_address_space(long mebibytes)
{
    struct rlimit limit;
    long pages = 0;
    FILE *file = fopen("/proc/self/statm", "re");
    const bool known = file && fscanf(file, "%ld", &pages) == 1;
    if (file)
        fclose(file);
    if (!known || getrlimit(RLIMIT_AS, &limit) != 0)
        return false;
    limit.rlim_cur =
        mebibytes ? (rlim_t)(pages * sysconf(_SC_PAGESIZE) + (mebibytes << 20)) : limit.rlim_max;
    return setrlimit(RLIMIT_AS, &limit) == 0;
}

#endif
