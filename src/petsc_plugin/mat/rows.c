/* Gets a rank's rows in CSR form: in place from AIJ matrices, and from others by conversion or
 * MatGetRow. */
#include "mat/rows.h"

#include "common/device.h"
#include "mat/rows_device.h"

#include <petsc/private/petscimpl.h>
#include <string.h>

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

PetscErrorCode rows_are_in_place(Mat matrix, bool *in_place)
{
    PetscBool aij;

    PetscFunctionBegin;
    PetscCall(PetscObjectBaseTypeCompareAny((PetscObject)matrix, &aij, MATSEQAIJ, MATMPIAIJ, ""));
    *in_place = aij;
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc converts a nest by MatGetRow, without asking whether its blocks have that. */
static PetscErrorCode blocks_have_rows(Mat nest, bool *have)
{
    PetscInt rows, columns;
    Mat **blocks;

    PetscFunctionBegin;
    PetscCall(MatNestGetSubMats(nest, &rows, &columns, &blocks));
    for (PetscInt i = 0; *have && i < rows * columns; i++) {
        Mat block = blocks[i / columns][i % columns];
        PetscBool by_row, half;
        if (!block)
            continue;
        PetscCall(MatHasOperation(block, MATOP_GET_ROW, &by_row));
        PetscCall(
            PetscObjectBaseTypeCompareAny((PetscObject)block, &half, MATSEQSBAIJ, MATMPISBAIJ, ""));
        *have = by_row && !half;
    }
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
    PetscCall(PetscObjectTypeCompare((PetscObject)matrix, MATNEST, &composite));
    if (composite)
        PetscCall(blocks_have_rows(matrix, readable));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* A program can write to the blocks of a parallel matrix without touching the state of the
 * whole. */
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

static PetscErrorCode borrow_block(MPI_Comm comm, hoist_memory allowed, struct block *block)
{
    PetscInt count;
    PetscBool done;

    PetscFunctionBegin;
    PetscCall(MatGetRowIJ(block->matrix, 0, PETSC_FALSE, PETSC_FALSE, &count, &block->row_starts,
                          &block->columns, &done));
    PetscCheck(done, PETSC_COMM_SELF, PETSC_ERR_SUP, "The matrix does not give out its pattern");
    block->csr = describe_rows(count, block->row_starts, block->columns, NULL);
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
        const PetscInt *columns;
        const PetscScalar *values;
        PetscCall(MatGetRow(matrix, first + i, &length, &columns, &values));
        PetscCall(PetscIntSumError(row_starts[i], length, &row_starts[i + 1]));
        PetscCall(MatRestoreRow(matrix, first + i, &length, &columns, &values));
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
    rows->own.csr = describe_rows(count, rows->row_starts, rows->columns, rows->values);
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
    bool fits = count <= PETSC_MAX_INT / PetscMax(width, 1);
    PetscCall(reduce_and(comm_of(matrix), &fits));
    PetscCheck(fits, comm_of(matrix), PETSC_ERR_SUP,
               "A rank has more entries of this dense matrix than a PetscInt can count. Use more "
               "ranks, or -pc_type lu -pc_factor_mat_solver_type hoist");
    PetscCall(owns ? copy_within_device(matrix, rows, &status) : copy_by_row(matrix, rows));
    PetscCall(agree_on_device_work(matrix, status, rows));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode rows_get(Mat matrix, hoist_memory allowed, struct rows *rows)
{
    PetscBool sell, lacks_rows;
    bool aij = false, dense = false;

    PetscFunctionBegin;
    PetscCall(is_dense(matrix, &dense));
    PetscCall(rows_are_in_place(matrix, &aij));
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

PetscErrorCode rows_are_halved(Mat matrix, bool *halved)
{
    PetscBool match;

    PetscFunctionBegin;
    PetscCall(
        PetscObjectBaseTypeCompareAny((PetscObject)matrix, &match, MATSEQSBAIJ, MATMPISBAIJ, ""));
    *halved = match;
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode rows_get_upper(Mat matrix, struct rows *rows)
{
    bool halved = false;

    PetscFunctionBegin;
    PetscCall(rows_are_halved(matrix, &halved));
    if (!halved)
        PetscFunctionReturn(rows_get(matrix, HOIST_HOST, rows));
    *rows = (struct rows){.is_copy = true};
    PetscCall(MatGetRowUpperTriangular(matrix));
    PetscCall(copy_by_row(matrix, rows));
    PetscCall(MatRestoreRowUpperTriangular(matrix));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode rows_restore(struct rows *rows)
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
