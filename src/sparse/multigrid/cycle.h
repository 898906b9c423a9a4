/* A multigrid cycle over levels of operators. It does not know how they were made. */
#ifndef HOIST_SPARSE_MULTIGRID_CYCLE_H
#define HOIST_SPARSE_MULTIGRID_CYCLE_H

#include "sparse/matrix/operator.h"

struct multigrid_level {
    struct linear_operator *matrix, *smoother;
    /* To and from the next level; NULL on a last level that is only smoothed. */
    struct linear_operator *restriction, *prolongation;
    bool
        corrects_twice; /* it runs the next level's cycle twice, unless that is the coarse solver */
};

void multigrid_level_release(const struct multigrid_level *level);

/* The V-cycle over `count` levels, finest first. `coarse_solver` solves below the last one, if that
 * has transfers. It retains all the operators. Collective. */
struct linear_operator *v_cycle_create(const struct multigrid_level *levels, int count,
                                       struct linear_operator *coarse_solver);

#endif
