/* Describes the rows of a matrix that PETSc keeps on its CUDA device, without moving them to the
 * host. */
#include "mat/rows_device.h"

#include "common/contexts.h"
#include "common/device.h"

PetscErrorCode agree_on_device_work(Mat matrix, hoist_status status, struct rows *rows)
{
    bool everywhere = status == HOIST_OK;

    PetscFunctionBegin;
    PetscCall(reduce_and(comm_of(matrix), &everywhere));
    if (everywhere)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(rows_restore(rows));
    SETERRQ(comm_of(matrix), PETSC_ERR_LIB, "Hoist cannot put the matrix's rows on a device: %s",
            status == HOIST_OK ? "another rank failed, probably for lack of device memory"
                               : hoist_error_message());
}

/* The values of a dense matrix, row after row, are the columns of its transpose. */
static hoist_status transpose_values(hoist_queue *queue, const PetscScalar *values,
                                     PetscInt leading, PetscInt width, hoist_csr *csr)
{
    const PetscScalar one = 1, zero = 0;
    void *array = NULL;
    hoist_status status =
        hoist_queue_allocate(queue, HOIST_DEVICE, csr->entries * (int64_t)sizeof one, &array);
    csr->values = array;
    if (status == HOIST_OK)
        status =
            hoist_queue_add(queue, SCALAR_TYPE, HOIST_TRANSPOSE, HOIST_NO_TRANSPOSE, width,
                            csr->rows, &one, values, leading, &zero, NULL, width, array, width);
    return status == HOIST_OK ? hoist_queue_wait(queue) : status;
}

PetscErrorCode copy_within_device(Mat matrix, struct rows *rows, hoist_status *status)
{
    PetscInt count, width, leading;
    const PetscScalar *values;
    hoist_context *context;

    PetscFunctionBegin;
    PetscCall(context_of(comm_of(matrix), &context));
    PetscCall(MatGetLocalSize(matrix, &count, NULL));
    PetscCall(MatGetSize(matrix, NULL, &width));
    PetscCall(MatDenseGetLDA(matrix, &leading));
    PetscCall(PetscMalloc1(count + 1, &rows->row_starts));
    PetscCall(PetscMalloc1(width, &rows->columns));
    for (PetscInt i = 0; i <= count; i++)
        rows->row_starts[i] = i * width;
    for (PetscInt j = 0; j < width; j++)
        rows->columns[j] = j;
    rows->is_full = true;
    rows->own.row_starts = rows->row_starts;
    rows->own.csr = describe_rows(count, rows->row_starts, NULL, NULL);
    rows->own.csr.memory = HOIST_DEVICE;
    if (count == 0)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(dense_begin_read(matrix, HOIST_DEVICE, &values));
    *status = hoist_context_create_queue(context, &rows->queue);
    if (*status == HOIST_OK)
        *status = transpose_values(rows->queue, values, leading, width, &rows->own.csr);
    PetscCall(dense_end_read(matrix, HOIST_DEVICE, &values));
    PetscFunctionReturn(PETSC_SUCCESS);
}

void rows_use_host_pattern(struct rows *rows)
{
    if (rows->own.csr.memory == HOIST_DEVICE)
        rows->own.csr.columns = rows->own.columns;
    if (rows->others.csr.memory == HOIST_DEVICE)
        rows->others.csr.columns = rows->others.columns;
}

/* Makes an array of `copies` runs of the indices, which travel as real numbers of their width. */
static hoist_status upload_indices(hoist_queue *queue, const void *indices, int64_t count,
                                   int64_t copies, const void **uploaded)
{
    const hoist_type type = sizeof(PetscInt) == sizeof(float) ? HOIST_F32 : HOIST_F64;
    void *array = NULL;
    if (count == 0)
        return HOIST_OK;
    hoist_status status = hoist_queue_allocate(queue, HOIST_DEVICE,
                                               copies * count * (int64_t)sizeof(PetscInt), &array);
    *uploaded = array;
    if (status == HOIST_OK)
        status = hoist_queue_copy(queue, type, count, 1, HOIST_HOST, indices, count, HOIST_DEVICE,
                                  array, count);
    for (int64_t made = 1; made < copies && status == HOIST_OK; made *= 2)
        status =
            hoist_queue_copy(queue, type, count, PetscMin(made, copies - made), HOIST_DEVICE, array,
                             count, HOIST_DEVICE, (PetscInt *)array + made * count, count);
    return status;
}

/* PETSc's row starts on the device may leave out empty rows, and its column map is on the host. */
static hoist_status complete_block(const hoist_context *context, hoist_queue **queue,
                                   struct block *block)
{
    hoist_csr *csr = &block->csr;
    if (csr->memory == HOIST_HOST || csr->rows == 0)
        return HOIST_OK;
    hoist_status status = *queue ? HOIST_OK : hoist_context_create_queue(context, queue);
    if (status == HOIST_OK)
        status = upload_indices(*queue, block->row_starts, csr->rows + 1, 1, &csr->row_starts);
    if (status == HOIST_OK && !csr->columns)
        status = upload_indices(*queue, block->columns, csr->entries, 1, &csr->columns);
    if (status == HOIST_OK)
        status =
            upload_indices(*queue, csr->column_map, csr->column_map_length, 1, &csr->column_map);
    return status == HOIST_OK ? hoist_queue_wait(*queue) : status;
}

PetscErrorCode rows_complete_pattern(Mat matrix, struct rows *rows)
{
    hoist_csr *const own = &rows->own.csr;
    hoist_status status = HOIST_OK;
    hoist_context *context;

    PetscFunctionBegin;
    PetscCall(context_of(comm_of(matrix), &context));
    if (rows->is_full && own->rows > 0)
        status = upload_indices(rows->queue, rows->columns, own->entries / own->rows, own->rows,
                                &own->columns);
    if (status == HOIST_OK)
        status = complete_block(context, &rows->queue, &rows->own);
    if (status == HOIST_OK && own->plus)
        status = complete_block(context, &rows->queue, &rows->others);
    PetscCall(agree_on_device_work(matrix, status, rows));
    PetscFunctionReturn(PETSC_SUCCESS);
}
