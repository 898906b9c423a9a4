/* Tries the cuda back end and then the host one, as far as the option `backend` allows. */
#include "dist/team/backend_choice.h"

#include <stdatomic.h>

#ifdef HOIST_HAVE_CUDA
static const struct gpu_backend *const card = &gpu_cuda_backend;
#else
static const struct gpu_backend *const card = NULL;
#endif

int backend_list(const struct gpu_backend *backend, const struct options *options,
                 struct gpu_device *devices, int most, struct fault *why)
{
    if (backend)
        return backend->runtime->discover(options->check, devices, most, why);
    fault_set(why, HOIST_ERROR_DEVICE, "Hoist was built without CUDA");
    return 0;
}

const struct gpu_backend *backend_choose(const struct options *options, backend_probe *probe,
                                         void *caller, bool notifies, struct fault *fault)
{
    static atomic_flag announced = ATOMIC_FLAG_INIT;
    struct fault why = {0};
    if (options->backend != BACKEND_HOST && probe(caller, card, &why))
        return card;
    if (options->backend == BACKEND_CUDA) {
        fault_set_verbatim(fault, why.status, "backend=cuda, but there is %s", why.message);
        return NULL;
    }
    if (options->backend == BACKEND_AUTO && notifies && !atomic_flag_test_and_set(&announced))
        notify("%s; running on the host", why.message);
    return probe(caller, &gpu_host_backend, fault) ? &gpu_host_backend : NULL;
}
