/* What the subcommands' reports on standard error have in common. Not collective. */
#ifndef HOIST_CLI_COMMON_REPORT_H
#define HOIST_CLI_COMMON_REPORT_H

#include <hoist/context.h>

/* Prints the line that says where the work ran. */
void report_device(const hoist_context *context, int ranks);

/* Returns the seconds since *mark, and sets *mark to the present time. */
double lap_seconds(double *mark);

#endif
