/* Imitates as much of libcuda.so.1 as the drop-in needs to count a card's seats. */
#include <stddef.h>
#include <string.h>

enum { SUCCESS, NOT_SUPPORTED = 801 };

#define DRIVER_CALL(name, ...)                                                                     \
    __attribute__((visibility("default"))) int name(__VA_ARGS__);                                  \
    int name(__VA_ARGS__)

#define UNSUPPORTED(name)                                                                          \
    DRIVER_CALL(name, void)                                                                        \
    {                                                                                              \
        return NOT_SUPPORTED;                                                                      \
    }

DRIVER_CALL(cuInit, void)
{
    return SUCCESS;
}

DRIVER_CALL(cuDeviceGetCount, int *count)
{
    *count = 1;
    return SUCCESS;
}

DRIVER_CALL(cuDeviceGet, int *device)
{
    *device = 0;
    return SUCCESS;
}

DRIVER_CALL(cuDeviceGetUuid_v2, char uuid[16])
{
    memset(uuid, 7, 16);
    return SUCCESS;
}

DRIVER_CALL(cuDeviceTotalMem_v2, size_t *bytes)
{
    *bytes = (size_t)5 << 30;
    return SUCCESS;
}

UNSUPPORTED(cuDeviceGetAttribute)
UNSUPPORTED(cuDevicePrimaryCtxRetain)
UNSUPPORTED(cuDevicePrimaryCtxRelease_v2)
UNSUPPORTED(cuCtxSetCurrent)
UNSUPPORTED(cuMemGetInfo_v2)
