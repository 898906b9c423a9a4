/* Scaling by powers of two, which keeps a factorization in range and rounds nothing. */
#include "dense/algorithms.h"

#include <math.h>

int taming_exponent(const struct engine *e, double largest)
{
    /* Room is left for sums and growth, and for squares where norms or complex quotients are
     * formed. */
    enum { HEADROOM = 20 };
    const int range = scalar_is_single(e->type) ? FLT_MAX_EXP : DBL_MAX_EXP;
    const bool squares = scalar_is_complex(e->type) || e->needs & NEED_REFLECTORS;
    const int exponent = largest > 0 ? ilogb(largest) : 0,
              ceiling = (squares ? range / 2 : range) - HEADROOM;
    if (exponent < -range / 4)
        return exponent / 2 * 2;
    return exponent > ceiling ? (exponent - ceiling) / 2 * 2 : 0;
}

void rescale(struct engine *e, const struct tiles *t, enum region region, int exponent)
{
    tiles_update(e, t,
                 (struct region_args){.factor = NUMBER(1), .region = region, .exponent = exponent});
    engine_order(e, e->main, e->urgent);
}

void rescale_upper(struct engine *e, const struct tiles *slab, int64_t left, int exponent)
{
    tiles_update(e, slab,
                 (struct region_args){.places[1].shift = left,
                                      .factor = NUMBER(1),
                                      .region = REGION_UPPER,
                                      .exponent = exponent});
}
