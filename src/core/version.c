/* The library's version, which the build defines. */
#include <hoist/base.h>

const char *hoist_version(void)
{
    return HOIST_VERSION;
}
