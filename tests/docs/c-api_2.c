#include <hoist/hoist.h>
#include <math.h>
#include <stdio.h>

int main(void)
{
    const int32_t rows = 2, count = 2, row_starts[] = {0, 1, 3}, columns[] = {1, 0, 1};
    const double values[] = {1, 1, 3}, b[] = {2, 7, 4, 15};
    const hoist_csr csr = {.size = sizeof csr,
                           .index_bytes = 4,
                           .rows = rows,
                           .entries = row_starts[rows],
                           .row_starts = row_starts,
                           .columns = columns,
                           .values = values};
    double x[4] = {0}, error = 0;
    hoist_context *context = NULL;
    hoist_matrix *matrix = NULL;
    hoist_direct *probe = NULL;
    MPI_Init(NULL, NULL);
    if (hoist_context_create(MPI_COMM_WORLD, NULL, &context) ||
        hoist_matrix_create(context, HOIST_F64, &csr, &matrix))
        return 1;
    const int lacks_library = hoist_direct_create(matrix, NULL, &probe) == HOIST_ERROR_UNSUPPORTED;
    hoist_direct_destroy(probe);
#include "c-api_2.snippet"
    hoist_matrix_destroy(matrix);
    hoist_context_destroy(context);
    MPI_Finalize();
    for (int i = 0; i < 4; i++)
        error += fabs(x[i] - (i + 1));
    return lacks_library ? 77 : !(error < 1e-13);
}
