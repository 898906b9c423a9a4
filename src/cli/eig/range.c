/* Parses --index and --interval into a hoist_eigen_request. */
#include "eig/range.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* Reads two numbers with a colon between them. */
static bool parse_ends(const char *text, double ends[2])
{
    for (int side = 0; side < 2; side++) {
        char *rest = NULL;
        ends[side] = strtod(text, &rest);
        if (rest == text || *rest != (side == 0 ? ':' : '\0') || isnan(ends[side]))
            return false;
        text = rest + 1;
    }
    return true;
}

static bool is_whole(double number)
{
    return number == floor(number) && fabs(number) < 0x1p53;
}

static bool parse_index(hoist_eigen_request *request, const char *text, struct failure *failure)
{
    double ends[2];
    if (!parse_ends(text, ends) || !is_whole(ends[0]) || !is_whole(ends[1]))
        return FAIL(failure, "--index takes two whole numbers, as in 1:10, not '%s'", text);
    if (ends[0] < 1 || ends[1] < 1)
        return FAIL(failure, "--index %s goes below 1, which is the lowest eigenvalue", text);
    if (ends[0] > ends[1])
        return FAIL(failure, "--index %s is reversed; put the lower end first", text);
    request->subset = HOIST_BY_INDEX;
    request->first = (int64_t)ends[0] - 1;
    request->count = (int64_t)ends[1] - request->first;
    return true;
}

static bool parse_interval(hoist_eigen_request *request, const char *text, struct failure *failure)
{
    double ends[2];
    if (!parse_ends(text, ends))
        return FAIL(failure, "--interval takes two numbers, as in -0.5:2 or -inf:0, not '%s'",
                    text);
    if (ends[0] > ends[1])
        return FAIL(failure, "--interval %s is reversed; put the lower end first", text);
    request->subset = HOIST_BY_VALUE;
    request->low = ends[0];
    request->high = ends[1];
    return true;
}

bool eigen_range_parse(hoist_eigen_request *request, const struct arguments *arguments,
                       struct failure *failure)
{
    *request = (hoist_eigen_request){.size = sizeof *request};
    if (arguments->index && arguments->interval)
        return FAIL(failure, "give --index or --interval, not both");
    if (arguments->index)
        return parse_index(request, arguments->index, failure);
    return !arguments->interval || parse_interval(request, arguments->interval, failure);
}

bool eigen_range_check(const hoist_eigen_request *request, const struct arguments *arguments,
                       int64_t order, struct failure *failure)
{
    return request->subset != HOIST_BY_INDEX || request->first + request->count <= order ||
           FAIL(failure, "--index %s goes past the order of the matrix, which is %" PRId64,
                arguments->index, order);
}
