/* A multigrid cycle over stencils. */
#ifndef HOIST_SPARSE_GRID_STENCIL_CYCLE_H
#define HOIST_SPARSE_GRID_STENCIL_CYCLE_H

#include "sparse/grid/stencil.h"

enum { MOST_STENCIL_DEGREE = 8 };

struct stencil_cycle_shape {
    int degree;       /* steps of Jacobi before each coarse correction, and after it */
    int twice_levels; /* the finest so many run the next level's cycle twice */
};

/* The cycle over `count` + 1 stencils, finest first, where `coarse_solver` solves the last. It
 * takes over the stencils and retains the solver, which may be NULL after a fault. Collective. */
struct linear_operator *stencil_cycle_create(struct stencil *levels, int count,
                                             struct stencil_cycle_shape shape,
                                             struct linear_operator *coarse_solver);

#endif
