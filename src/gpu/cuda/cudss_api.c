/* Opens cuDSS, once for the process. */
#include "gpu/cuda/cudss_api.h"

#include <dlfcn.h>
#include <pthread.h>

enum { TOOLKIT = CUDART_VERSION / 1000 };

static struct dss_api api;
static struct fault loading;

static void refuse(const char *cause)
{
    fault_set_verbatim(&loading, HOIST_ERROR_UNSUPPORTED,
                       "for a factorization on the GPU install cuDSS %d, such as the wheel "
                       "nvidia-cudss-cu%d, and put its folder lib on LD_LIBRARY_PATH (%s)",
                       DSS_VERSION_MAJOR, TOOLKIT, cause);
}

static void load(void)
{
    /* cuDSS needs these two, and does not look for them in the toolkit. */
    cuda_open_library("cublas", TOOLKIT, "");
    cuda_open_library("nvrtc", TOOLKIT, "");
    void *library = cuda_open_library("cudss", DSS_VERSION_MAJOR, HOIST_CUDSS_LIBRARIES);
#define FIND(name, parameters)                                                                     \
    if (library && !(*(void **)&api.name = dlsym(library, "cudss" #name)))                         \
        library = NULL;
    DSS_FUNCTIONS(FIND)
    if (!library)
        refuse(dlerror());
}

const struct dss_api *dss_open(struct fault *why)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (faulted(&loading) && !faulted(why))
        *why = loading;
    return faulted(&loading) ? NULL : &api;
}
