/* ELPA's autotuning reads the time of each solve from a timer that only ELPA's solvers start, and
 * crashes without it. So those solves are left to ELPA. */
#ifndef HOIST_SCALAPACK_ELPA_TUNING_H
#define HOIST_SCALAPACK_ELPA_TUNING_H

#include <stdbool.h>

/* Whether the object's latest step of autotuning was not its last. */
bool elpa_is_tuning(const void *handle);

#endif
