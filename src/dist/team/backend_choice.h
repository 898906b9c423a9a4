/* What the option `backend` means, for contexts and for queues. */
#ifndef HOIST_DIST_TEAM_BACKEND_CHOICE_H
#define HOIST_DIST_TEAM_BACKEND_CHOICE_H

#include "core/options.h"
#include "gpu/backend.h"

/* Whether `backend` has devices for the caller. If not, `why` starts with "no usable GPU". */
typedef bool backend_probe(void *caller, const struct gpu_backend *backend, struct fault *why);

/* Lists at most `most` devices and returns their number, or 0 with the reason in `why`. `backend`
 * is NULL for the cuda back end in a build without it. */
int backend_list(const struct gpu_backend *backend, const struct options *options,
                 struct gpu_device *devices, int most, struct fault *why);

/* Probes the back ends that the options allow, cuda first, and returns the first that has devices,
 * or NULL after a fault. If backend=auto falls back to the host, a caller that `notifies` prints
 * the reason, once per process. */
const struct gpu_backend *backend_choose(const struct options *options, backend_probe *probe,
                                         void *caller, bool notifies, struct fault *fault);

#endif
