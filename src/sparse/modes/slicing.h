/* Spectrum slicing: finds a run of consecutive eigenvalues, and proves by inertia that none is
 * missing. */
#ifndef HOIST_SPARSE_MODES_SLICING_H
#define HOIST_SPARSE_MODES_SLICING_H

#include "sparse/modes/probes.h"

/* The `count` eigenvalues in [low, high] that are nearest to `target`, which may be infinite. */
struct slice_goal {
    double target, low, high;
    int64_t count;
    bool by_counts; /* the limits are probes; otherwise a value within rounding of one is inside */
};

/* The locked modes from `begin` up to `end`. */
struct mode_range {
    int64_t begin, end;
};

/* Works outwards from `origin`, a probe that lies at the target, or between it and all that is
 * wanted. The range is short if there are no more. Collective. Returns false after a fault, and if
 * the counts and the pairs cannot be made to agree. */
bool slicer_find(struct slicer *slicer, struct slice_goal goal, struct probe origin,
                 struct mode_range *range);

#endif
