/* One step of coarsening: from a level's matrix to its transfer operators and the next matrix. */
#ifndef HOIST_SPARSE_MULTIGRID_COARSEN_H
#define HOIST_SPARSE_MULTIGRID_COARSEN_H

#include "sparse/precond/smoother.h"

/* The vectors that the coarse level must represent. With none, it is the constant. */
struct modes {
    void *vectors; /* `count` of them, one after another */
    int count;
    int block; /* rows per node */
};

struct fine_level {
    const struct sparse_matrix *matrix;
    void *weights; /* the smoother's, with room for the ghosts */
    double radius;
    const void *sizes; /* of the rows, as in drop_null_rows; NULL on the finest level */
    struct modes modes;
    bool symmetric;
    double threshold;
    int64_t coarse_size;
    int64_t most_entries; /* that smoothing may give the coarse matrix */
};

/* All NULL if the level cannot be coarsened, or after a fault. */
struct coarse_level {
    struct sparse_matrix *prolongation, *restriction, *matrix;
    struct modes modes;
    void *sizes;
};

/* Collective. The coarse modes and sizes go to `scope`. */
struct coarse_level coarsen(const struct fine_level *fine, struct scope *scope);

#endif
