/* Makes the ranks of a grid agree on whether Hoist may take its calls at all. */
#ifndef HOIST_SCALAPACK_AGREEMENT_H
#define HOIST_SCALAPACK_AGREEMENT_H

#include "service.h"

/* What a process has found out at its first call. */
struct setup {
    struct scalapack_library scalapack;
    any_function blacs_maximum;
    const struct service *service; /* NULL if it does not load */
    struct settings settings;
    char problem[TEXT_BYTES]; /* why this process can serve no call, or empty */
};

/* Returns why all of the grid's calls are passed on, or NULL. If NULL, all its ranks have the
 * service and the same offload_min. Collective the first time, and free after that. */
const char *grid_refusal(const struct setup *setup, int context, struct grid grid);

#endif
