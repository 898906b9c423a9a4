/* The libraries that `hoist run` puts into a program. */
#ifndef HOIST_CLI_COMMANDS_RUN_LIBRARIES_H
#define HOIST_CLI_COMMANDS_RUN_LIBRARIES_H

#include "common/failure.h"

#include <limits.h>

struct run_libraries {
    char folder[PATH_MAX];
    char plugin[PATH_MAX];          /* PETSc's; empty if this build has none */
    bool has_scalapack, has_lapack; /* the drop-ins */
};

/* Fails if there is nothing to offer a program, or no PETSc plug-in although one is needed. */
bool run_libraries_find(struct run_libraries *libraries, bool needs_plugin,
                        struct failure *failure);

/* Adds libhoist_preload and the drop-ins to LD_PRELOAD. */
bool run_libraries_preload(const struct run_libraries *libraries, struct failure *failure);

#endif
