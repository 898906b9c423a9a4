/* Scaling by powers of two, which keeps a factorization in range and rounds nothing. */
#include "dense/factor/algorithms.h"

#include <math.h>

static int exponent_range(hoist_type type)
{
    return scalar_is_single(type) ? FLT_MAX_EXP : DBL_MAX_EXP;
}

int exponent_ceiling(hoist_type type, bool squares)
{
    enum { HEADROOM = 20 };
    return (squares ? exponent_range(type) / 2 : exponent_range(type)) - HEADROOM;
}

/* Norms and complex quotients form squares. */
int scaling_exponent(const struct dense_workspace *ws, double largest)
{
    const bool squares = scalar_is_complex(ws->type) || ws->needs & NEED_REFLECTORS;
    const int exponent = largest > 0 ? ilogb(largest) : 0,
              ceiling = exponent_ceiling(ws->type, squares);
    if (exponent < -exponent_range(ws->type) / 4)
        return exponent / 2 * 2;
    return exponent > ceiling ? (exponent - ceiling) / 2 * 2 : 0;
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
