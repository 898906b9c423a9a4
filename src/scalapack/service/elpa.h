/* ELPA's solvers. */
#ifndef HOIST_SCALAPACK_SERVICE_ELPA_H
#define HOIST_SCALAPACK_SERVICE_ELPA_H

#include "service.h"

void serve_elpa(const struct elpa_problem *problem, struct service_reply *reply);

#endif
