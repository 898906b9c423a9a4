/* Whole small jobs through the public API, which allocate nothing themselves. */
#ifndef HOIST_TESTS_FAULTS_JOBS_H
#define HOIST_TESTS_FAULTS_JOBS_H

#include "support.h"

enum { JOB_ROWS = 96 };

/* This rank's part of a job's result. */
struct answer {
    double values[JOB_ROWS];
};

/* A job destroys what it made, and returns its first failure. With HOIST_OK it has checked the
 * answer's residual. */
struct job {
    const char *name;
    hoist_status (*run)(hoist_context *context, struct answer *answer);
};

/* The lists end with zeros. The second has jobs of so many steps that only slow tests run them. */
extern const struct job jobs[], long_jobs[];

#endif
