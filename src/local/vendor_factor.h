/* The vendor's own LU, Cholesky and QR, with the arguments of local/factor.h, and their limits. */
#ifndef HOIST_LOCAL_VENDOR_FACTOR_H
#define HOIST_LOCAL_VENDOR_FACTOR_H

#include "local/block.h"

int64_t vendor_factor_bytes(struct gpu_queue *queue, hoist_type type, enum factorization kind,
                            struct block a);
void vendor_factor(struct gpu_queue *queue, hoist_type type, enum factorization kind,
                   struct block a, struct factor_space space);

/* Whether an order lies below a threshold of the tuning table that depends on the vendor's release.
 * The library is loaded only if the answer does. */
bool below_vendor_threshold(const struct gpu_queue *queue, int64_t order,
                            const int64_t thresholds[VENDOR_RELEASES]);

/* The exponents of the type's numbers lie below this. */
int exponent_range(hoist_type type);

/* The largest exponent of an entry that leaves a factorization room for sums and growth and, if
 * asked, for squares. */
int exponent_ceiling(hoist_type type, bool squares);

#endif
