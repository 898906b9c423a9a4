/* The device line and the timer of the subcommands' reports. */
#include "common/report.h"

#include <stdio.h>

void report_device(const hoist_context *context, int ranks)
{
    hoist_binding binding = {.size = sizeof binding};
    if (hoist_context_get_binding(context, &binding) == HOIST_OK)
        fprintf(stderr, "device:            %s (%s back end, %d of %d ranks driving a device)\n",
                binding.device_name, binding.backend, binding.teams, ranks);
}

double lap_seconds(double *mark)
{
    const double start = *mark;
    *mark = MPI_Wtime();
    return *mark - start;
}
