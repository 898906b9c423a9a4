/* The second stage, from a band to a tridiagonal matrix, and its back-transformation. A sweep
 * clears one column and chases the bulge off the end. All of these are collective on the owners. */
#ifndef HOIST_EIGEN_REDUCTION_CHASE_H
#define HOIST_EIGEN_REDUCTION_CHASE_H

#include "dense/workspace/workspace.h"
#include "gpu/kernels/eigen/band.h"

/* The entries of the reflectors that any one owner keeps, at most. */
int64_t kept_sweep_entries(struct sweep_layout layout);

/* Makes the band tridiagonal, and writes each column's diagonal entry and the one below to `pairs`
 * in host memory. This owner's share of the reflectors goes to `kept`, unless that is NULL. */
void chase_bulges(struct dense_workspace *ws, struct sweep_layout layout, void *band, void *kept,
                  struct number *pairs);
/* What that allocates. */
int64_t chase_bulges_bytes(const struct dense_workspace *ws, struct sweep_layout layout);

/* Room for applying the chase's reflectors, two groups at a time. */
struct sweep_buffers {
    void *stored, *overlaps, *v[2], *u[2], *projected;
    int64_t columns; /* of `projected` */
};

struct sweep_buffers reserve_sweep_buffers(struct workspace_plan *plan, hoist_type type,
                                           struct sweep_layout layout, int64_t vectors);

/* Applies them to x, this owner's whole columns, on a workspace whose grid has one row. */
void back_transform_chase(struct dense_workspace *ws, struct sweep_layout layout, void *kept,
                          const struct sweep_buffers *buffers, struct block x);

#endif
