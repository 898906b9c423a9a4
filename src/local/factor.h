/* LU, Cholesky and QR of a block on one device: LAPACK's getrf, lower potrf and geqrf. */
#ifndef HOIST_LOCAL_FACTOR_H
#define HOIST_LOCAL_FACTOR_H

#include "local/vendor_factor.h"

/* The workspace for a block of this shape, whose data is not used. A smaller block may need more.
 */
int64_t block_factor_bytes(const struct gpu *gpu, struct gpu_queue *queue, hoist_type type,
                           enum factorization kind, struct block a);

/* Reserves `info`, a list for the pivots or tau of so many columns, and the workspace. */
struct factor_space reserve_factor_space(struct workspace_plan *plan, hoist_type type,
                                         int64_t columns, int64_t workspace_bytes);

/* Factors a block that is not empty, in place. LU and Cholesky write LAPACK's info. QR
 * waits for the queue. */
void block_factor(const struct gpu *gpu, struct gpu_queue *queue, hoist_type type,
                  enum factorization kind, struct block a, struct factor_space space);

#endif
