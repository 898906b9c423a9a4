/* LU, Cholesky and QR of a block on one device: LAPACK's getrf, lower potrf and geqrf. */
#ifndef HOIST_LOCAL_FACTOR_H
#define HOIST_LOCAL_FACTOR_H

#include "local/block.h"

/* The workspace for a block of this shape, whose data is not used. A smaller block may need more.
 */
int64_t block_factor_bytes(const struct gpu *gpu, struct gpu_queue *queue, hoist_type type,
                           enum factorization kind, struct block a);

/* Reserves `info`, a list for the pivots or tau of so many columns, and the workspace. */
struct factor_space reserve_factor_space(struct workspace_plan *plan, hoist_type type,
                                         int64_t columns, int64_t workspace_bytes);

/* Factors a block that is not empty, in place. LU and Cholesky write LAPACK's info. */
void block_factor(const struct gpu *gpu, struct gpu_queue *queue, hoist_type type,
                  enum factorization kind, struct block a, struct factor_space space);

/* The exponents of the type's numbers lie below this. */
int exponent_range(hoist_type type);

/* The largest exponent of an entry that leaves a factorization room for sums and growth and, if
 * asked, for squares. */
int exponent_ceiling(hoist_type type, bool squares);

#endif
