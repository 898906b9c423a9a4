/* The two stages from a dense matrix to a tridiagonal one, and the way back. All are collective on
 * the owners. Each *_bytes gives what its routine allocates, for a workspace that need only be
 * planned. */
#ifndef HOIST_EIGEN_BAND_H
#define HOIST_EIGEN_BAND_H

#include "dense/factor/algorithms.h"
#include "gpu/kernels/eigen/band.h"

/* The bandwidth, and how the sweeps will be kept, for a workspace that holds A. */
struct sweep_layout plan_band(const struct dense_workspace *ws);

static inline int64_t band_entries(struct sweep_layout layout)
{
    return 2 * layout.width * layout.order;
}

/* Reduces the work matrix, of which both triangles are filled, and gives every owner the band. The
 * reflectors stay under the band in LAPACK's form, with their n values of tau in host memory. */
void reduce_to_band(struct dense_workspace *ws, int64_t width, void *tau, void *band);
int64_t reduce_to_band_bytes(const struct dense_workspace *ws, int64_t width);

/* Applies those reflectors to x, which is another workspace's work matrix. */
void restore_band(struct dense_workspace *ws, const struct tiles *reduced, int64_t width,
                  const void *tau, const struct tiles *x);

/* The entries of the reflectors that any one owner keeps, at most. */
int64_t kept_sweep_entries(struct sweep_layout layout);

/* Makes the band tridiagonal, and writes each column's diagonal entry and the one below to `pairs`
 * in host memory. `kept` may be NULL. */
void chase_bulges(struct dense_workspace *ws, struct sweep_layout layout, void *band, void *kept,
                  struct number *pairs);
int64_t chase_bulges_bytes(hoist_type type, struct sweep_layout layout);

/* Room for applying the chase's reflectors, two groups at a time. */
struct sweep_space {
    void *stored, *overlaps, *v[2], *u[2], *projected;
    int64_t columns; /* of `projected` */
};

struct sweep_space reserve_sweep_space(struct workspace_plan *plan, hoist_type type,
                                       struct sweep_layout layout, int64_t vectors);

/* Applies them to x, this owner's whole columns, on a workspace whose grid has one row. */
void restore_chase(struct dense_workspace *ws, struct sweep_layout layout, void *kept,
                   const struct sweep_space *space, struct block x);

#endif
