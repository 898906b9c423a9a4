/* What lies behind a hoist_dense. */
#ifndef HOIST_DENSE_API_HANDLE_H
#define HOIST_DENSE_API_HANDLE_H

#include "dense/layout/tiles.h"
#include "dist/context/context.h"

struct hoist_dense {
    int references;
    hoist_context *context;
    struct scope scope;
    hoist_dense *parent; /* of a view */
    struct tiles tiles;
    uint64_t hash; /* of what all ranks know about it */
};

/* Sets the fault unless the range lies in the matrix, and returns a hash of both. */
uint64_t dense_check_range(struct fault *fault, const hoist_dense *matrix, hoist_range range);
struct tiles dense_range(const hoist_dense *matrix, hoist_range range);

#endif
