#include "support.h"

#include "testing_1.snippet"

int main(void)
{
    hoist_context *context;
    MPI_Init(NULL, NULL);
    OK(hoist_context_create(MPI_COMM_WORLD, NULL, &context));
    the_laplacian_is_solved(context);
    OK(hoist_context_destroy(context));
    return MPI_Finalize();
}
