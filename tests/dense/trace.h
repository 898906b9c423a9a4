/* Records what a device's queues ask of the back end, so that a test can tell which path ran. */
#ifndef HOIST_TESTS_TRACE_H
#define HOIST_TESTS_TRACE_H

#include "gpu/gpu.h"

/* Kernels are counted for real double precision only. */
extern struct trace {
    int64_t factors, widest_factor, tallest_factor; /* blocks, by either routine */
    int64_t inner_panels, gram_steps;
    int64_t solves, largest_solve;
    int64_t deepest_product; /* the most columns of a */
    int64_t copy_entries, mirror_entries, secular_vectors, place_vectors, far_field, chase_step;
} trace;

/* What a traced device says of its library. */
extern bool pretend_newer_vendor;

/* Clears the record. One device is traced at a time. Stopping it also restores its tuning. */
void trace_start(struct gpu *gpu);
void trace_stop(struct gpu *gpu);

#endif
