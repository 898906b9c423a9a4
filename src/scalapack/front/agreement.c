/* The reduction goes through the program's BLACS, so that a rank without the service takes part.
 * Only the service can keep the result with the grid, so if any rank lacks it, all ask again at
 * each call. */
#include "agreement.h"

#include <stdio.h>

/* Cigamx2d, which takes the largest magnitude. */
typedef void maximum_function(int context, const char *scope, const char *topology, int m, int n,
                              int *a, int leading, int *rows, int *columns, int locations, int row,
                              int column);

enum { FIRST_TROUBLED, LACKS_SERVICE, MOST, LEAST_REVERSED, WORDS };

static void warn(const char *why)
{
    static bool warned;
    if (!warned)
        fprintf(stderr, "hoist: all ScaLAPACK calls are passed on: %s\n", why);
    warned = true;
}

static const char *agree(const struct setup *setup, int context, struct grid grid)
{
    const int64_t wanted = setup->settings.offload_min;
    const int own = grid.own[0] * grid.shape[1] + grid.own[1];
    const int threshold = wanted < INT_MAX ? (int)wanted : INT_MAX;
    int most[WORDS] = {[FIRST_TROUBLED] = *setup->problem ? INT_MAX - own : 0,
                       [LACKS_SERVICE] = !setup->service,
                       [MOST] = threshold,
                       [LEAST_REVERSED] = INT_MAX - threshold};
    ((maximum_function *)setup->blacs_maximum)(context, "All", " ", WORDS, 1, most, WORDS, NULL,
                                               NULL, -1, -1, -1);
    const char *standing = "";
    if (most[FIRST_TROUBLED] > 0) {
        standing = "Hoist is not available";
        if (most[FIRST_TROUBLED] == INT_MAX - own)
            warn(setup->problem);
    } else if (most[MOST] != INT_MAX - most[LEAST_REVERSED]) {
        standing = "the ranks differ in offload_min";
        if (own == 0)
            warn("the ranks differ in offload_min; give all of them the same HOIST_OPTIONS");
    }
    if (setup->service && !most[LACKS_SERVICE])
        setup->service->set_standing(&setup->stock, context, standing);
    return standing;
}

const char *grid_refusal(const struct setup *setup, int context, struct grid grid)
{
    const char *standing = setup->service ? setup->service->standing(&setup->stock, context) : NULL;
    if (!standing)
        standing = agree(setup, context, grid);
    return *standing ? standing : NULL;
}
