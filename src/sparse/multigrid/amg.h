/* Smoothed-aggregation multigrid for real matrices, set up on the devices. */
#ifndef HOIST_SPARSE_MULTIGRID_AMG_H
#define HOIST_SPARSE_MULTIGRID_AMG_H

#include "core/options.h"
#include "sparse/matrix/properties.h"
#include "sparse/matrix/subspace.h"
#include "sparse/precond/precond.h"

#include <hoist/preconditioner.h>

struct amg_problem {
    struct sparse_matrix *matrix;
    struct sparse_matrix *transpose; /* if given, the cycle is the transposed one */
    struct matrix_properties properties;
    int spread; /* the largest row is about 2^spread times the smallest */
    int block_size;
    const struct subspace *modes; /* near-null vectors, or NULL */
};

/* Collective; NULL on all owners after a fault. Fills in the levels of `info`. */
struct precond *amg_create(const struct amg_problem *problem, const struct options *options,
                           hoist_preconditioner_info *info);

/* The same for the rows as they are scaled. */
struct precond *amg_create_hierarchy(const struct amg_problem *problem,
                                     const struct options *options,
                                     hoist_preconditioner_info *info);

/* Adds a level's sizes to `info`. Collective. */
void describe_level(hoist_preconditioner_info *info, const struct sparse_matrix *matrix);

#endif
