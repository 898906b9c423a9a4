/* Ends a test program that has failed a check or that cannot run here. */
#include "harness.h"

#include <mpi.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static char description[512];

static bool mpi_is_running(void)
{
    int started, ended;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    return started && !ended;
}

bool is_first_rank(void)
{
    int rank = 0;
    if (mpi_is_running())
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank == 0;
}

void describe(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    vsnprintf(description, sizeof description, format, values);
    va_end(values);
}

void fail_check(const char *file, int line, const char *format, ...)
{
    char text[1024];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    fprintf(stderr, "%s:%d: FAILED: %s [%s]\n", file, line, text, description);
    if (mpi_is_running())
        MPI_Abort(MPI_COMM_WORLD, 1);
    exit(1);
}

void check_limit(const char *file, int line, const char *name, double got, double limit)
{
    if (!(got <= limit))
        fail_check(file, line, "%s is %g, above %g", name, got, limit);
}

void skip(const char *format, ...)
{
    char reason[512];
    va_list values;
    va_start(values, format);
    vsnprintf(reason, sizeof reason, format, values);
    va_end(values);
    if (is_first_rank())
        printf("skipped: %s\n", reason);
    if (mpi_is_running())
        MPI_Finalize();
    exit(SKIPPED);
}
