/* Reads a context's counters, and sums counts over its ranks. */
#include "support.h"

hoist_counters counters_of(const hoist_context *context)
{
    hoist_counters counters = {.size = sizeof counters};
    OK(hoist_context_get_counters(context, &counters));
    return counters;
}

int64_t sum_over_ranks(const hoist_context *context, int64_t own)
{
    MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_INT64_T, MPI_SUM, context->comm);
    return own;
}
