/* Hoist's own libraries that are opened at run time, from the folder `hoist` beside libhoist. */
#ifndef HOIST_CORE_MODULE_H
#define HOIST_CORE_MODULE_H

#include <limits.h>

/* Writes what to pass to dlopen for the module `name`. */
void module_path(const char *name, char path[PATH_MAX]);

#endif
