/* Moves a coarse level to fewer owners, once it has too few rows to be worth their messages.
 *
 * Nothing is sent for that. A coarsener gives its prolongator's columns the partition from here,
 * and the Galerkin product then delivers the coarse matrix to those owners. */
#ifndef HOIST_SPARSE_MULTIGRID_AGGLOMERATE_H
#define HOIST_SPARSE_MULTIGRID_AGGLOMERATE_H

#include "sparse/matrix/matrix.h"

/* Returns the partition of a coarse level to which this owner adds `rows` rows,
 * and the first of those rows. NULL means that coarsening has stalled, or a fault. Collective. */
struct partition *partition_coarse_level(const struct sparse_matrix *fine, int64_t coarse_size,
                                         int64_t rows, int64_t *first_row);

#endif
