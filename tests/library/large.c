/* A matrix of more than 2^31 entries on one owner. It needs a GPU with 72 GB, and 12 GB of host
 * memory; without such a GPU the test is skipped. */
#include "support.h"

enum { HALF_BAND = 64, ROWS = (1 << 24) + (1 << 18) };

static int32_t first_column(int64_t row)
{
    return (int32_t)smaller(row, ROWS - 2 * HALF_BAND);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    hoist_context *context;
    OK(hoist_context_create(MPI_COMM_SELF, "check=0", &context));
    const bool fits =
        !strcmp(context->binding.backend, "cuda") && context->binding.device_memory > 72000000000;
    if (fits) {
        /* Two parts share their arrays, and differ in their column offset. */
        const int64_t entries = (int64_t)ROWS * HALF_BAND;
        int32_t *starts = scratch(ROWS + 1, sizeof *starts),
                *columns = scratch(entries, sizeof *columns);
        float *values = scratch(entries, sizeof *values), *x = scratch(ROWS, sizeof *x);
        float *y = scratch(ROWS, sizeof *y);
        for (int64_t row = 0, k = 0; row < ROWS; row++) {
            for (int j = 0; j < HALF_BAND; j++, k++) {
                columns[k] = first_column(row) + j;
                values[k] = (float)(1 + (row + j) % 4);
            }
            starts[row + 1] = (int32_t)k;
            x[row] = (float)(row % 11);
        }
        hoist_csr left = {sizeof left, HOIST_HOST,      4, 0, ROWS, entries, starts,
                          columns,     .values = values};
        hoist_csr right = left;
        right.column_offset = HALF_BAND;
        left.plus = &right;
        CHECK(2 * entries > INT32_MAX);
        hoist_matrix *matrix;
        OK(hoist_matrix_create(context, HOIST_F32, &left, &matrix));
        OK(hoist_matrix_multiply(matrix, HOIST_NO_TRANSPOSE, HOIST_HOST, x, y));
        for (int64_t row = 0; row < ROWS; row++) {
            float sum = 0;
            for (int j = 0; j < 2 * HALF_BAND; j++)
                sum += values[starts[row] + j % HALF_BAND] * x[first_column(row) + j];
            CHECK(y[row] == sum);
        }
        OK(hoist_matrix_destroy(matrix));
    }
    OK(hoist_context_destroy(context));
    free_scratch();
    if (!fits)
        skip("there is no GPU with 72 GB");
    MPI_Finalize();
    return 0;
}
