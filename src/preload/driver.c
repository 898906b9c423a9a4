/* Finds the driver's calls by name. */
#include "driver.h"

#include <dlfcn.h>
#include <string.h>

static bool find(void *library, const char *name, void *slot)
{
    const void *const address = dlsym(library, name);
    memcpy(slot, &address, sizeof address);
    return address != NULL;
}

int driver_start(struct driver *driver)
{
    void *const library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    int count = 0;
    const bool started = library && find(library, "cuInit", &driver->init) &&
                         find(library, "cuDeviceGetCount", &driver->count_devices) &&
                         find(library, "cuDeviceGet", &driver->get_device) &&
                         find(library, "cuDeviceGetAttribute", &driver->get_attribute) &&
                         find(library, "cuDeviceGetUuid_v2", &driver->get_uuid) &&
                         find(library, "cuDeviceTotalMem_v2", &driver->get_total_memory) &&
                         find(library, "cuDeviceGetPCIBusId", &driver->get_bus) &&
                         find(library, "cuDevicePrimaryCtxRetain", &driver->retain_context) &&
                         find(library, "cuDevicePrimaryCtxRelease_v2", &driver->release_context) &&
                         driver->init(0) == 0 && driver->count_devices(&count) == 0;
    return started ? count : 0;
}
