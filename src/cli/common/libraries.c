/* Asks for a direct solver of a matrix of order 1. */
#include "common/libraries.h"

#include "common/status.h"

#include <hoist/direct.h>

hoist_status probe_direct_solver(hoist_context *context, MPI_Comm comm, const char *options,
                                 struct failure *why)
{
    static const int32_t row_starts[] = {0, 1}, column = 0;
    static const double value = 1;
    int rank = 0;
    MPI_Comm_rank(comm, &rank);
    const hoist_csr csr = {.size = sizeof csr,
                           .memory = HOIST_HOST,
                           .index_bytes = sizeof column,
                           .rows = rank == 0,
                           .entries = rank == 0,
                           .row_starts = row_starts,
                           .columns = &column,
                           .values = &value};
    hoist_matrix *matrix = NULL;
    hoist_direct *direct = NULL;
    hoist_status status = hoist_matrix_create(context, HOIST_F64, &csr, &matrix);
    if (status == HOIST_OK)
        status = hoist_direct_create(matrix, options, &direct);
    (void)succeeded(status, NULL, why);
    hoist_direct_destroy(direct);
    hoist_matrix_destroy(matrix);
    return status;
}
