#include "rows.h"

#include "contexts.h"
#include "densify.h"
#include "device.h"

#include <petsc/private/petscimpl.h>

/* The sequential blocks of an AIJ matrix or of a type derived from it; NULL for other types. */
static PetscErrorCode find_blocks(Mat matrix, Mat *own, Mat *others, const PetscInt **column_map)
{
    PetscBool sequential, parallel;

    PetscFunctionBegin;
    PetscCall(PetscObjectBaseTypeCompare((PetscObject)matrix, MATSEQAIJ, &sequential));
    PetscCall(PetscObjectBaseTypeCompare((PetscObject)matrix, MATMPIAIJ, &parallel));
    *own = sequential ? matrix : NULL;
    *others = NULL;
    *column_map = NULL;
    if (parallel)
        PetscCall(MatMPIAIJGetSeqAIJ(matrix, own, others, column_map));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode rows_are_stored(Mat matrix, bool *stored)
{
    PetscBool match;

    PetscFunctionBegin;
    PetscCall(PetscObjectBaseTypeCompareAny((PetscObject)matrix, &match, MATSEQAIJ, MATMPIAIJ,
                                            MATSEQBAIJ, MATMPIBAIJ, MATSEQSBAIJ, MATMPISBAIJ,
                                            MATSEQSELL, MATMPISELL, MATSEQDENSE, MATMPIDENSE, ""));
    *stored = match;
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode rows_are_readable(Mat matrix, bool *readable)
{
    PetscBool composite, by_row;

    PetscFunctionBegin;
    PetscCall(rows_are_stored(matrix, readable));
    PetscCall(PetscObjectTypeCompareAny((PetscObject)matrix, &composite, MATNEST, MATIS, ""));
    PetscCall(MatHasOperation(matrix, MATOP_GET_ROW, &by_row));
    *readable = *readable || composite || by_row;
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* A program can write to the blocks of a parallel matrix without touching the state of the whole.
 */
PetscErrorCode rows_state(Mat matrix, PetscObjectState *state)
{
    Mat parts[3] = {matrix};
    const PetscInt *column_map;

    PetscFunctionBegin;
    PetscCall(find_blocks(matrix, &parts[1], &parts[2], &column_map));
    *state = 0;
    for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(parts) && parts[i]; i++) {
        PetscObjectState part;
        PetscCall(PetscObjectStateGet((PetscObject)parts[i], &part));
        *state += part;
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

static hoist_csr describe(PetscInt count, const PetscInt *row_starts, const PetscInt *columns,
                          const PetscScalar *values)
{
    return (hoist_csr){.size = sizeof(hoist_csr),
                       .memory = HOIST_HOST,
                       .index_bytes = sizeof(PetscInt),
                       .rows = count,
                       .entries = count > 0 ? row_starts[count] : 0,
                       .row_starts = row_starts,
                       .columns = columns,
                       .values = values};
}

static PetscErrorCode borrow_block(MPI_Comm comm, hoist_memory allowed, struct block *block)
{
    PetscInt count;
    PetscBool done;

    PetscFunctionBegin;
    PetscCall(MatGetRowIJ(block->matrix, 0, PETSC_FALSE, PETSC_FALSE, &count, &block->row_starts,
                          &block->columns, &done));
    PetscCheck(done, PETSC_COMM_SELF, PETSC_ERR_SUP, "The matrix does not give out its pattern");
    block->csr = describe(count, block->row_starts, block->columns, NULL);
    if (allowed == HOIST_DEVICE)
        PetscCall(memory_of_matrix(comm, block->matrix, &block->csr.memory));
    if (block->csr.memory == HOIST_HOST) {
        PetscCall(MatSeqAIJGetArrayRead(block->matrix, &block->values));
        block->csr.values = block->values;
    } else if (block->csr.entries > 0) {
        const PetscInt *columns;
        const PetscScalar *values;
        PetscCall(sparse_device_arrays(block->matrix, &columns, &values));
        block->csr.columns = columns;
        block->csr.values = values;
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode return_block(struct block *block)
{
    PetscInt count = (PetscInt)block->csr.rows;
    PetscBool done;

    PetscFunctionBegin;
    if (block->matrix) {
        if (block->csr.memory == HOIST_HOST)
            PetscCall(MatSeqAIJRestoreArrayRead(block->matrix, &block->values));
        PetscCall(MatRestoreRowIJ(block->matrix, 0, PETSC_FALSE, PETSC_FALSE, &count,
                                  &block->row_starts, &block->columns, &done));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Describes the blocks that `rows` names, which are those of `matrix` or copies of them. */
static PetscErrorCode borrow_blocks(Mat matrix, const PetscInt *column_map, hoist_memory allowed,
                                    struct rows *rows)
{
    PetscInt first, mapped;

    PetscFunctionBegin;
    PetscCall(MatGetOwnershipRangeColumn(matrix, &first, NULL));
    PetscCall(borrow_block(comm_of(matrix), allowed, &rows->own));
    rows->own.csr.column_offset = first;
    if (rows->others.matrix) {
        PetscCall(borrow_block(comm_of(matrix), allowed, &rows->others));
        PetscCall(MatGetLocalSize(rows->others.matrix, NULL, &mapped));
        rows->others.csr.column_map = column_map;
        rows->others.csr.column_map_length = mapped;
        if (rows->others.csr.entries > 0)
            rows->own.csr.plus = &rows->others.csr;
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode count_entries(Mat matrix, PetscInt first, PetscInt count,
                                    PetscInt *row_starts)
{
    PetscInt length;

    PetscFunctionBegin;
    row_starts[0] = 0;
    for (PetscInt i = 0; i < count; i++) {
        PetscCall(MatGetRow(matrix, first + i, &length, NULL, NULL));
        PetscCall(PetscIntSumError(row_starts[i], length, &row_starts[i + 1]));
        PetscCall(MatRestoreRow(matrix, first + i, &length, NULL, NULL));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* MatConvert would reassemble a parallel BAIJ matrix, which PCSetUp then takes for a new one. */
static PetscErrorCode copy_by_row(Mat matrix, struct rows *rows)
{
    PetscInt first, count;

    PetscFunctionBegin;
    PetscCall(MatGetOwnershipRange(matrix, &first, NULL));
    PetscCall(MatGetLocalSize(matrix, &count, NULL));
    PetscCall(PetscMalloc1(count + 1, &rows->row_starts));
    PetscCall(count_entries(matrix, first, count, rows->row_starts));
    PetscCall(PetscMalloc1(rows->row_starts[count], &rows->columns));
    PetscCall(PetscMalloc1(rows->row_starts[count], &rows->values));
    for (PetscInt i = 0; i < count; i++) {
        const PetscInt *columns;
        const PetscScalar *values;
        PetscInt length;
        PetscCall(MatGetRow(matrix, first + i, &length, &columns, &values));
        for (PetscInt k = 0; k < length; k++) {
            rows->columns[rows->row_starts[i] + k] = columns[k];
            rows->values[rows->row_starts[i] + k] = values[k];
        }
        PetscCall(MatRestoreRow(matrix, first + i, &length, &columns, &values));
    }
    rows->own.csr = describe(count, rows->row_starts, rows->columns, rows->values);
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode borrow_aij(Mat matrix, hoist_memory allowed, struct rows *rows)
{
    const PetscInt *column_map;

    PetscFunctionBegin;
    PetscCall(find_blocks(matrix, &rows->own.matrix, &rows->others.matrix, &column_map));
    PetscCall(borrow_blocks(matrix, column_map, allowed, rows));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Parallel SELL has no MatGetRow, and its MatConvert reads past the rows of a partly filled slice.
 * Its blocks have neither flaw. */
static PetscErrorCode copy_sell(Mat matrix, struct rows *rows)
{
    const PetscInt *column_map;
    Mat own, others;

    PetscFunctionBegin;
    PetscCall(MatMPISELLGetSeqSELL(matrix, &own, &others, &column_map));
    PetscCall(MatConvert(own, MATSEQAIJ, MAT_INITIAL_MATRIX, &rows->converted[0]));
    PetscCall(MatConvert(others, MATSEQAIJ, MAT_INITIAL_MATRIX, &rows->converted[1]));
    rows->own.matrix = rows->converted[0];
    rows->others.matrix = rows->converted[1];
    PetscCall(borrow_blocks(matrix, column_map, HOIST_HOST, rows));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Work on a queue is not collective, and may fail on one rank alone. */
static PetscErrorCode agree_on_device_work(Mat matrix, hoist_status status, struct rows *rows)
{
    int everywhere = status == HOIST_OK;

    PetscFunctionBegin;
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &everywhere, 1, MPI_INT, MPI_LAND, comm_of(matrix)));
    if (everywhere)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(rows_return(rows));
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

static PetscErrorCode copy_within_device(Mat matrix, struct rows *rows, hoist_status *status)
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
    rows->own.csr = describe(count, rows->row_starts, NULL, NULL);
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

static PetscErrorCode copy_dense(Mat matrix, struct rows *rows)
{
    hoist_status status = HOIST_OK;
    PetscInt count, width;
    hoist_memory memory;
    bool owns = false;

    PetscFunctionBegin;
    PetscCall(MatGetLocalSize(matrix, &count, NULL));
    PetscCall(MatGetSize(matrix, NULL, &width));
    PetscCall(memory_of_matrix(comm_of(matrix), matrix, &memory));
    if (memory == HOIST_DEVICE)
        PetscCall(owns_petsc_device(comm_of(matrix), &owns));
    int fits = count <= PETSC_MAX_INT / PetscMax(width, 1);
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &fits, 1, MPI_INT, MPI_LAND, comm_of(matrix)));
    PetscCheck(fits, comm_of(matrix), PETSC_ERR_SUP,
               "A rank has more entries of this dense matrix than a PetscInt can count. Use more "
               "ranks, or -pc_type lu -pc_factor_mat_solver_type hoist");
    PetscCall(owns ? copy_within_device(matrix, rows, &status) : copy_by_row(matrix, rows));
    PetscCall(agree_on_device_work(matrix, status, rows));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode rows_borrow(Mat matrix, hoist_memory allowed, struct rows *rows)
{
    PetscBool aij, sell, lacks_rows;
    bool dense = false;

    PetscFunctionBegin;
    PetscCall(is_dense(matrix, &dense));
    PetscCall(PetscObjectBaseTypeCompareAny((PetscObject)matrix, &aij, MATSEQAIJ, MATMPIAIJ, ""));
    PetscCall(PetscObjectBaseTypeCompare((PetscObject)matrix, MATMPISELL, &sell));
    PetscCall(PetscObjectBaseTypeCompareAny((PetscObject)matrix, &lacks_rows, MATSEQSBAIJ,
                                            MATMPISBAIJ, MATNEST, MATIS, ""));
    *rows = (struct rows){.is_copy = !aij};
    if (lacks_rows)
        PetscCall(MatConvert(matrix, MATAIJ, MAT_INITIAL_MATRIX, &rows->converted[0]));
    if (aij)
        PetscCall(borrow_aij(matrix, allowed, rows));
    else if (lacks_rows)
        PetscCall(borrow_aij(rows->converted[0], HOIST_HOST, rows));
    else if (sell)
        PetscCall(copy_sell(matrix, rows));
    else if (dense && allowed == HOIST_DEVICE)
        PetscCall(copy_dense(matrix, rows));
    else
        PetscCall(copy_by_row(matrix, rows));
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

static uint64_t hash_indices(uint64_t hash, const PetscInt *indices, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        hash = (hash + (uint64_t)indices[i] + 1) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 32;
    }
    return hash;
}

uint64_t rows_hash_pattern(const struct rows *rows)
{
    uint64_t hash = 0;
    if (rows->is_full)
        return hash;
    for (const hoist_csr *csr = &rows->own.csr; csr && csr->rows > 0; csr = csr->plus) {
        hash = hash_indices(hash, csr->row_starts, csr->rows + 1);
        hash = hash_indices(hash, csr->columns, csr->entries);
        hash = hash_indices(hash, csr->column_map, csr->column_map_length);
    }
    return hash;
}

PetscErrorCode rows_return(struct rows *rows)
{
    PetscFunctionBegin;
    PetscCall(return_block(&rows->own));
    PetscCall(return_block(&rows->others));
    PetscCall(MatDestroy(&rows->converted[0]));
    PetscCall(MatDestroy(&rows->converted[1]));
    PetscCall(PetscFree(rows->row_starts));
    PetscCall(PetscFree(rows->columns));
    PetscCall(PetscFree(rows->values));
    PetscCall(check_status(PETSC_COMM_SELF, hoist_queue_destroy(rows->queue)));
    PetscFunctionReturn(PETSC_SUCCESS);
}
