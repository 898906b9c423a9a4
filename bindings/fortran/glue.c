/* What the module cannot do in Fortran without the module files of one MPI, or without BLACS. */
#include <hoist/context.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Only a program that has descriptors links BLACS. */
void blacs_gridinfo_(const int *grid, int *rows, int *columns, int *row, int *column)
    __attribute__((weak, visibility("default")));

/* These are called from c/calls_glue.f90, and are described there. */
hoist_status hoist_glue_open(int comm, const char *options, hoist_context **context, int *copy,
                             int *rank);
void hoist_glue_close(int copy);
void hoist_glue_maximum(int copy, int *numbers, int count);
int hoist_glue_grid(int grid, int place[4]);
void hoist_glue_copy(char *to, const int64_t to_steps[2], const char *from,
                     const int64_t from_steps[2], const int64_t extents[2], int64_t entry_bytes);
void hoist_glue_stop(void);

static bool mpi_is_running(void)
{
    int started, ended;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    return started && !ended;
}

hoist_status hoist_glue_open(int comm, const char *options, hoist_context **context, int *copy,
                             int *rank)
{
    MPI_Comm given = mpi_is_running() ? MPI_Comm_f2c(comm) : MPI_COMM_NULL, own;
    const hoist_status status = hoist_context_create(given, options, context);
    if (status != HOIST_OK)
        return status;
    MPI_Comm_dup(given, &own);
    MPI_Comm_rank(own, rank);
    *copy = MPI_Comm_c2f(own);
    return HOIST_OK;
}

void hoist_glue_close(int copy)
{
    MPI_Comm own = MPI_Comm_f2c(copy);
    MPI_Comm_free(&own);
}

void hoist_glue_maximum(int copy, int *numbers, int count)
{
    MPI_Allreduce(MPI_IN_PLACE, numbers, count, MPI_INT, MPI_MAX, MPI_Comm_f2c(copy));
}

int hoist_glue_grid(int grid, int place[4])
{
    if (!blacs_gridinfo_)
        return 0;
    blacs_gridinfo_(&grid, &place[0], &place[1], &place[2], &place[3]);
    return 1;
}

void hoist_glue_copy(char *to, const int64_t to_steps[2], const char *from,
                     const int64_t from_steps[2], const int64_t extents[2], int64_t entry_bytes)
{
    for (int64_t j = 0; j < extents[1]; j++)
        for (int64_t i = 0; i < extents[0]; i++)
            memcpy(to + i * to_steps[0] + j * to_steps[1],
                   from + i * from_steps[0] + j * from_steps[1], (size_t)entry_bytes);
}

void hoist_glue_stop(void)
{
    int size = 1;
    if (mpi_is_running())
        MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size > 1)
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    exit(EXIT_FAILURE);
}
