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

/* Probes the back ends that the options allow, the card's first, and returns the first that has
 * devices, or NULL after a fault. If the host stands in for a GPU, a caller that `speaks` says so,
 * once in a process. */
const struct gpu_backend *backend_choose(const struct options *options, backend_probe *probe,
                                         void *caller, bool speaks, struct fault *fault);

#endif
