/* Loads the part of a drop-in that links libhoist. */
#ifndef HOIST_PRELOAD_SERVICES_H
#define HOIST_PRELOAD_SERVICES_H

#include <stddef.h>

/* Why the process has no room to load a service or to open a context, or NULL. */
const char *lack_of_headroom(void);

/* Opens `file` in the folder `hoist` beside the drop-in, for good, and returns the address of its
 * `symbol`. On failure it returns NULL, and says why in `problem`. */
const void *load_service(const char *file, const char *symbol, char *problem, size_t room);

#endif
