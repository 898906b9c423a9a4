#include <hoist/hoist.h>
#include <math.h>

int main(void)
{
    double entries[3][2] = {{3, 0}, {4, 0}, {0, 2}}, values[2];
    const hoist_layout layout = {sizeof layout, HOIST_ONE_RANK, HOIST_HOST, 2, 3, .leading = 2};
    const hoist_dense_shape left = {sizeof left, 2, .columns = 2},
                            right = {sizeof right, 3, .columns = 3};
    hoist_context *context;
    hoist_dense *a, *u, *vh;
    MPI_Init(NULL, NULL);
    if (hoist_context_create(MPI_COMM_WORLD, NULL, &context) ||
        hoist_dense_wrap(context, HOIST_F64, &layout, entries, &a) ||
        hoist_dense_create(context, HOIST_F64, &left, &u) ||
        hoist_dense_create(context, HOIST_F64, &right, &vh))
        return 1;
#include "svd_1.snippet"
    hoist_dense_destroy(a);
    hoist_dense_destroy(u);
    hoist_dense_destroy(vh);
    hoist_context_destroy(context);
    MPI_Finalize();
    return !(fabs(values[0] - 5) < 1e-14 && fabs(values[1] - 2) < 1e-14);
}
