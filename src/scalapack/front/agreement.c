/* One max-reduction over the grid finds whether every rank has the service and the same
 * offload_min. It goes through the program's BLACS, so that a rank without the service takes part.
 * Only the service can cache the result with the grid, so if any rank lacks it, all reduce again at
 * each call. */
#include "agreement.h"

#include <stdio.h>

/* Cigamx2d, which takes the largest magnitude. */
typedef void maximum_function(int context, const char *scope, const char *topology, int m, int n,
                              int *a, int leading, int *rows, int *columns, int locations, int row,
                              int column);

enum { FIRST_FAILED_RANK, LACKS_SERVICE, MAX_THRESHOLD, MIN_THRESHOLD_REVERSED, WORDS };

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
    int most[WORDS] = {[FIRST_FAILED_RANK] = *setup->problem ? INT_MAX - own : 0,
                       [LACKS_SERVICE] = !setup->service,
                       [MAX_THRESHOLD] = threshold,
                       [MIN_THRESHOLD_REVERSED] = INT_MAX - threshold};
    ((maximum_function *)setup->blacs_maximum)(context, "All", " ", WORDS, 1, most, WORDS, NULL,
                                               NULL, -1, -1, -1);
    const char *status = "";
    if (most[FIRST_FAILED_RANK] > 0) {
        status = "Hoist is not available";
        if (most[FIRST_FAILED_RANK] == INT_MAX - own)
            warn(setup->problem);
    } else if (most[MAX_THRESHOLD] != INT_MAX - most[MIN_THRESHOLD_REVERSED]) {
        status = "the ranks differ in offload_min";
        if (own == 0)
            warn("the ranks differ in offload_min; give all of them the same HOIST_OPTIONS");
    }
    if (setup->service && !most[LACKS_SERVICE])
        setup->service->set_grid_status(&setup->scalapack, context, status);
    return status;
}

const char *grid_refusal(const struct setup *setup, int context, struct grid grid)
{
    const char *status =
        setup->service ? setup->service->grid_status(&setup->scalapack, context) : NULL;
    if (!status)
        status = agree(setup, context, grid);
    return *status ? status : NULL;
}
