/* Opens the GPU while the program starts, so that its first served call finds the driver, the
 * device's primary context and the libraries ready. Nothing else knows of this: later calls on the
 * driver and the loader just return sooner, so no decision depends on how far it has come.
 *
 * Only the context takes anything from others, about 500 MB of the card. It is made only where that
 * is plainly free, and given back if Hoist has not taken it over soon, or by MPI_Finalize. No
 * kernel is run, since the runtime inside cuBLAS would then hold the context for good. */
#include "../driver.h"
#include "../symbols.h"
#include "background.h"
#include "prospects.h"

#include <stdio.h>

enum { POLL_MILLISECONDS = 5, DEFAULT_COMPUTE_MODE = 0 };

static struct prospects prospects;

/* Whether MPI says yes before the lease runs out. Any thread may ask at any time. */
static bool await_mpi(int (*question)(int *answer))
{
    int answer = 0;
    for (int waited = 0; !answer && waited < LEASE_MILLISECONDS; waited += POLL_MILLISECONDS) {
        background_sleep(POLL_MILLISECONDS);
        question(&answer);
    }
    return answer;
}

/* NVML knows this without a context. */
static bool is_half_empty(const struct driver *driver, int device)
{
    void *const library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL), *handle = NULL;
    if (!library)
        return false;
    const any_function init = as_function(dlsym(library, "nvmlInit_v2"));
    const any_function find = as_function(dlsym(library, "nvmlDeviceGetHandleByPciBusId_v2"));
    const any_function measure = as_function(dlsym(library, "nvmlDeviceGetMemoryInfo"));
    const any_function finish = as_function(dlsym(library, "nvmlShutdown"));
    struct {
        unsigned long long total, free, used;
    } memory;
    char bus[32];
    if (!init || !find || !measure || !finish || driver->get_bus(bus, sizeof bus, device) != 0 ||
        ((int (*)(void))init)() != 0)
        return false;
    const bool known = ((int (*)(const char *, void **))find)(bus, &handle) == 0 &&
                       ((int (*)(void *, void *))measure)(handle, &memory) == 0;
    ((int (*)(void))finish)();
    return known && memory.free >= memory.total / 2;
}

/* Among several devices the choice depends on the communicator, and in an exclusive mode a context
 * would lock others out. */
static bool take_context(const struct driver *driver, int devices, int *device)
{
    void *context;
    int mode;
    if (devices != 1 || !background_begin_step())
        return false;
    const bool taken = driver->get_device(device, 0) == 0 &&
                       driver->get_attribute(&mode, COMPUTE_MODE, *device) == 0 &&
                       mode == DEFAULT_COMPUTE_MODE && is_half_empty(driver, *device) &&
                       driver->retain_context(&context, *device) == 0;
    background_end_step();
    return taken;
}

/* The driver counts who holds the context, so this ends it only if nobody else does. */
static void release_context(const struct driver *driver, int device)
{
    if (!background_begin_step())
        return;
    driver->release_context(device);
    background_end_step();
}

/* For good, and from the places where the cuda back end looks. */
static void load_library(const char *name)
{
    char path[PATH_MAX];
    if (!background_begin_step())
        return;
    snprintf(path, sizeof path, "%s/%s", TOOLKIT_LIBRARIES, name);
    if (!dlopen(name, RTLD_NOW | RTLD_LOCAL))
        dlopen(path, RTLD_NOW | RTLD_LOCAL);
    background_end_step();
}

/* Returns the number of devices. Without a launcher the program may be only printing its usage. */
static int start_driver(struct driver *driver)
{
    if (!(prospects.launched || await_mpi(prospects.mpi_initialized)) || !background_begin_step())
        return 0;
    const int devices = program_minds_cuda(&prospects) ? 0 : driver_start(driver);
    background_end_step();
    return devices;
}

static void open_gpu(void)
{
    struct driver driver;
    int device;
    const int devices = start_driver(&driver);
    const bool has_context = take_context(&driver, devices, &device);
    if (devices > 0 && prospects.dense) {
        load_library(CUBLAS_FILE);
        load_library(CUSOLVER_FILE);
    }
    if (has_context) {
        await_mpi(prospects.mpi_finalized);
        release_context(&driver, device);
    }
}

/* glibc hands constructors the arguments of main. */
__attribute__((constructor)) static void start_opening(int count, char **arguments)
{
    (void)count;
    if (read_prospects(arguments, &prospects))
        background_start(open_gpu);
}
