/* Finds the program's libraries, and opens Hoist's. */
#ifndef HOIST_SCALAPACK_LOOKUP_H
#define HOIST_SCALAPACK_LOOKUP_H

#include "service.h"

/* A function of any loaded library but this one, which then stays loaded; or NULL. Of libraries
 * that are not global, only those count that also lead to the symbol `anchor`. */
any_function find_beside(const char *anchor, const char *symbol);

/* The same beside the BLACS, since Hoist's own MPI may have been loaded before the program's. */
any_function find_elsewhere(const char *symbol);

/* The same for a routine that the program has called. If no library has it, this ends the process
 * as the dynamic linker would. */
any_function find_routine(const char *symbol);

/* Returns NULL, and says why in `problem`, if the service does not load or suit the program. */
const struct service *open_service(char problem[TEXT_BYTES]);

#endif
