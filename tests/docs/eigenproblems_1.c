#include <hoist/hoist.h>
#include <math.h>

enum { ORDER = 120 };

int main(void)
{
    static double entries[ORDER][ORDER], values[ORDER];
    const hoist_layout layout = {sizeof layout, HOIST_ONE_RANK, HOIST_HOST,
                                 ORDER,         ORDER,          .leading = ORDER};
    const hoist_dense_shape shape = {sizeof shape, ORDER, .columns = 100};
    hoist_context *context;
    hoist_dense *a, *z;
    for (int i = 0; i < ORDER; i++)
        entries[i][i] = ORDER - i;
    MPI_Init(NULL, NULL);
    if (hoist_context_create(MPI_COMM_WORLD, NULL, &context) ||
        hoist_dense_wrap(context, HOIST_F64, &layout, entries, &a) ||
        hoist_dense_create(context, HOIST_F64, &shape, &z))
        return 1;
#include "eigenproblems_1.snippet"
    hoist_dense_destroy(a);
    hoist_dense_destroy(z);
    hoist_context_destroy(context);
    MPI_Finalize();
    return !(result.count == 100 && fabs(values[99] - 100) < 1e-11);
}
