#include <hoist/hoist.h>

static void update_interior(const double *u, double *next)
{
    next[0] = u[0];
}

static void update_boundary(const double *u, double *next)
{
    next[1] = u[8];
}

int main(void)
{
    const int64_t n = 2, m = 1, indices[] = {1};
    double u[9] = {1, 2, 3, 4, 5, 6}, next[2];
    hoist_context *context;
    hoist_halo *halo;
    MPI_Init(NULL, NULL);
    if (hoist_context_create(MPI_COMM_WORLD, NULL, &context))
        return 1;
#include "halos_1.snippet"
    hoist_halo_destroy(halo);
    hoist_context_destroy(context);
    MPI_Finalize();
    return !(next[0] == 1 && next[1] == 6);
}
