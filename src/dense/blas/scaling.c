/* Scaling is by powers of two, which rounds nothing. Finding the power takes one pass over the
 * target and one reduction. */
#include "dense/blas/scaling.h"

#include "dense/blas/norm.h"
#include "local/factor.h"

#include <math.h>

void tiles_update(struct dense_workspace *ws, const struct tiles *t, struct region_args args)
{
    args.places[0] = tiles_index_map(t, 0);
    const int64_t shift = args.places[1].shift;
    args.places[1] = tiles_index_map(t, 1);
    args.places[1].shift += shift;
    block_update(ws->main, ws->type, tiles_local(t), args);
}

void rescale(struct dense_workspace *ws, const struct tiles *t, enum region region, int exponent)
{
    tiles_update(ws, t,
                 (struct region_args){.factor = NUMBER(1), .region = region, .exponent = exponent});
    order_queues(ws, ws->main, ws->panel_queue);
}

void rescale_upper(struct dense_workspace *ws, const struct tiles *window, int64_t left,
                   int exponent)
{
    tiles_update(ws, window,
                 (struct region_args){.places[1].shift = left,
                                      .factor = NUMBER(1),
                                      .region = REGION_UPPER,
                                      .exponent = exponent});
}

/* Complex quotients form squares too. */
static int scaling_exponent(hoist_type type, bool squares, double largest)
{
    const int exponent = largest > 0 ? ilogb(largest) : 0,
              ceiling = exponent_ceiling(type, squares || scalar_is_complex(type));
    if (exponent < -exponent_range(type) / 4)
        return exponent / 2 * 2;
    return exponent > ceiling ? (exponent - ceiling) / 2 * 2 : 0;
}

bool find_scaling(struct dense_workspace *ws, enum region region, bool squares, const char *name,
                  int *exponent)
{
    const double largest = largest_in_target(ws, region, true);
    if (isfinite(largest))
        *exponent = scaling_exponent(ws->type, squares, largest);
    else
        fault_set_verbatim(ws->owners->fault, HOIST_ERROR_NOT_FINITE, "%s holds NaN or infinity",
                           name);
    return owners_agree(ws->owners);
}
