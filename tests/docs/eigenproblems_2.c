#include <hoist/hoist.h>
#include <math.h>

enum { ORDER = 200 };

static hoist_matrix *diagonal(hoist_context *context, double first, double step)
{
    int starts[ORDER + 1];
    double entries[ORDER];
    hoist_matrix *matrix;
    for (int i = 0; i <= ORDER; i++)
        starts[i] = i;
    for (int i = 0; i < ORDER; i++)
        entries[i] = first + step * i;
    const hoist_csr csr = {sizeof csr,       .index_bytes = sizeof(int), .rows = ORDER,
                           .entries = ORDER, .row_starts = starts,       .columns = starts,
                           .values = entries};
    hoist_matrix_create(context, HOIST_F64, &csr, &matrix);
    return matrix;
}

int main(void)
{
    static double values[20], z[20 * ORDER];
    const int64_t rows = ORDER;
    hoist_context *context;
    int64_t most;
    MPI_Init(NULL, NULL);
    if (hoist_context_create(MPI_COMM_WORLD, NULL, &context) ||
        hoist_modes_advise(context, 100000, 0, &most))
        return 1;
    hoist_matrix *stiffness = diagonal(context, 1, 1), *mass = diagonal(context, 4, 0);
    if (most > 0) {
#include "eigenproblems_2.snippet"
    }
    hoist_matrix_destroy(stiffness);
    hoist_matrix_destroy(mass);
    hoist_context_destroy(context);
    MPI_Finalize();
    return most == 0 ? 77 : !(fabs(values[19] - 5) < 1e-12 && fabs(fabs(z[0]) - 0.5) < 1e-12);
}
