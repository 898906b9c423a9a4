/* Allocates a factor on the devices or, if they lack the memory, as row slabs on the host. */
#include "factor/store.h"

#include "common/contexts.h"
#include "mat/densify.h"

#include <stdlib.h>
#include <unistd.h>

/* The kernel overcommits, so calloc may succeed on each rank although the node cannot hold their
 * sum. */
static PetscErrorCode node_has_memory(MPI_Comm comm, double bytes, bool *fits)
{
    MPI_Comm node;

    PetscFunctionBegin;
    PetscCallMPI(MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &bytes, 1, MPI_DOUBLE, MPI_SUM, node));
    PetscCallMPI(MPI_Comm_free(&node));
    *fits = bytes <= (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* PetscMalloc would raise its error on some ranks only. */
static PetscErrorCode allocate_rows(Mat model, const char *advice, struct row_slab *slab)
{
    char message[2 * CAUSE_SIZE];
    bool fits = false;

    PetscFunctionBegin;
    PetscCall(MatGetSize(model, NULL, &slab->columns));
    PetscCall(MatGetLocalSize(model, &slab->leading, NULL));
    const double row_bytes = (double)slab->columns * sizeof(PetscScalar);
    PetscCall(node_has_memory(comm_of(model), (double)slab->leading * row_bytes, &fits));
    const size_t count = (size_t)slab->leading * (size_t)slab->columns;
    slab->values = fits ? calloc(count + 1, sizeof(PetscScalar)) : NULL;
    bool everywhere = slab->values != NULL;
    PetscCall(reduce_and(comm_of(model), &everywhere));
    if (everywhere)
        PetscFunctionReturn(PETSC_SUCCESS);
    free(slab->values);
    snprintf(message, sizeof message,
             "a dense factor of order %" PetscInt_FMT " takes %.3g GiB, which fits neither the "
             "devices nor the nodes' memory. %s",
             slab->columns, (double)slab->columns * row_bytes / 0x1p30,
             advice ? advice : "Use more nodes, or -pc_type hoist");
    PetscFunctionReturn(raise_status(comm_of(model), HOIST_ERROR_MEMORY, message));
}

PetscErrorCode factor_store_restart_on_host(struct factor_store *store, Mat model)
{
    hoist_status status;
    struct row_slab slab = {.memory = HOIST_HOST};

    PetscFunctionBegin;
    PetscCall(PetscInfo(model, "Hoist keeps the factor on the host: %s\n", hoist_error_message()));
    PetscCall(factor_store_clear(store));
    PetscCall(allocate_rows(model, store->advice, &slab));
    store->host_rows = slab.values;
    PetscCall(wrap_slab(model, slab, &store->matrix, &status));
    PetscCall(check_status(comm_of(model), status));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode factor_store_create(struct factor_store *store, Mat model)
{
    hoist_context *context;
    PetscInt order;

    PetscFunctionBegin;
    PetscCall(context_of(comm_of(model), &context));
    PetscCall(MatGetSize(model, &order, NULL));
    const hoist_dense_shape shape = {.size = sizeof shape, .rows = order, .columns = order};
    const hoist_status status = hoist_dense_create(context, SCALAR_TYPE, &shape, &store->matrix);
    if (status == HOIST_ERROR_MEMORY)
        PetscCall(factor_store_restart_on_host(store, model));
    else
        PetscCall(check_status(comm_of(model), status));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode factor_store_move_to_host(struct factor_store *store, Mat model,
                                         hoist_status *status)
{
    struct factor_store host = {.advice = store->advice};

    PetscFunctionBegin;
    PetscCall(factor_store_restart_on_host(&host, model));
    *status = hoist_dense_copy(HOIST_NO_TRANSPOSE, store->matrix, host.matrix);
    PetscCall(factor_store_clear(*status == HOIST_OK ? store : &host));
    if (*status == HOIST_OK)
        *store = host;
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode factor_store_clear(struct factor_store *store)
{
    const hoist_status status = hoist_dense_destroy(store->matrix);

    PetscFunctionBegin;
    free(store->host_rows);
    *store = (struct factor_store){.advice = store->advice};
    PetscCall(check_status(PETSC_COMM_SELF, status));
    PetscFunctionReturn(PETSC_SUCCESS);
}
