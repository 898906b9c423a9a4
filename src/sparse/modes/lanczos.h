/* Block Lanczos at one shift, which adds the pairs that it finds to the locked ones. */
#ifndef HOIST_SPARSE_MODES_LANCZOS_H
#define HOIST_SPARSE_MODES_LANCZOS_H

#include "sparse/modes/orthogonal.h"
#include "sparse/modes/shift.h"

struct lanczos {
    struct shift_invert *op;
    struct locked *locked;
    struct orthogonalizer orthogonalizer;
    int64_t block, most_steps;
    int64_t yield;  /* the pairs that one run can be expected to find */
    int64_t solves; /* of blocks, so far */
    struct columns basis, ritz_block, purified;
    coefficient *projected, *ritz_vectors;
    struct band band;
    struct ritz *ritz;
    int64_t *chosen, *indices;
};

/* Takes the tuned block size and steps, or less if memory is short. Collective; false after a
 * fault. */
bool lanczos_create(struct lanczos *lanczos, struct shift_invert *op, struct locked *locked,
                    struct scope *scope);

/* The `count` new pairs between `low` and `high` that lie nearest to the shift. */
struct lanczos_goal {
    double low, high;
    int64_t count;
};

/* The nearest eigenvalue on one side of the shift that the run has seen but not locked. */
struct estimate {
    double value;  /* NaN if there is none */
    double before; /* between the shift and that eigenvalue, most likely, and near it */
};

struct lanczos_outcome {
    int64_t found; /* between `low` and `high`; it may lock others too */
    double span;   /* from the least of them to the greatest */
    /* It stopped early, and another run at this shift should go on: some pairs were too near for
     * the rest to be accurate, or `repeated` came as often as a block can show it. */
    bool interrupted;
    double repeated; /* or NaN */
    struct estimate next[2];
};

/* Collective. After a fault it finds nothing. */
struct lanczos_outcome lanczos_run(struct lanczos *lanczos, struct lanczos_goal goal);

#endif
