/* The first stage, from a dense matrix to a band, and its back-transformation. All of these are
 * collective on the owners. */
#ifndef HOIST_EIGEN_REDUCTION_BAND_H
#define HOIST_EIGEN_REDUCTION_BAND_H

#include "eigen/reduction/hermitian.h"
#include "gpu/kernels/eigen/band.h"

/* The bandwidth, and how the sweeps will be kept, for a workspace that holds A. */
struct sweep_layout plan_band(const struct dense_workspace *ws);

static inline int64_t band_entries(struct sweep_layout layout)
{
    return 2 * layout.width * layout.order;
}

/* Reduces the work matrix, of which both triangles are filled, and gives every owner the band. The
 * reflectors stay under the band in LAPACK's form, with their n values of tau in host memory. */
void reduce_to_band(struct hermitian_workspace *h, int64_t width, void *tau, void *band);
/* What that allocates, for a workspace that need only have been counted. */
int64_t reduce_to_band_bytes(const struct dense_workspace *ws, int64_t width);

/* Applies those reflectors to x, which is another workspace's work matrix. */
void back_transform_band(struct dense_workspace *ws, const struct reflector_buffers *buffers,
                         const struct tiles *reduced, int64_t width, const void *tau,
                         const struct tiles *x);

#endif
