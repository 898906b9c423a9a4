/* Fields are hints, so whatever does not fit the matrix is ignored. They are looked up once for
 * each pattern, on the host. */
#include "pc/fields.h"

#include <petsc/private/matimpl.h>
#include <petsc/private/pcimpl.h>
#include <petscdmda.h>

PetscErrorCode splits_add(struct splits *splits, IS rows)
{
    static uint64_t given;

    PetscFunctionBegin;
    if (splits->count < MOST_SPLITS) {
        PetscCall(PetscObjectReference((PetscObject)rows));
        splits->rows[splits->count] = rows;
    }
    splits->count++;
    splits->serial = ++given;
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode splits_clear(struct splits *splits)
{
    PetscFunctionBegin;
    for (int i = 0; i < MOST_SPLITS; i++)
        PetscCall(ISDestroy(&splits->rows[i]));
    *splits = (struct splits){0};
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* The unknowns of a grid's node are a field each. */
static PetscErrorCode add_strides(Mat matrix, PetscInt count, struct splits *splits)
{
    PetscInt begin, end;

    PetscFunctionBegin;
    PetscCall(MatGetOwnershipRange(matrix, &begin, &end));
    for (PetscInt field = 0; count > 1 && count <= MOST_SPLITS && field < count; field++) {
        IS rows;
        PetscCall(
            ISCreateStride(comm_of(matrix), (end - begin) / count, begin + field, count, &rows));
        PetscCall(splits_add(splits, rows));
        PetscCall(ISDestroy(&rows));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode add_fields_of_dm(DM dm, Mat matrix, struct splits *splits)
{
    PetscBool grid, composite;
    PetscInt count = 0;
    IS *rows = NULL;

    PetscFunctionBegin;
    PetscCall(PetscObjectTypeCompare((PetscObject)dm, DMDA, &grid));
    PetscCall(PetscObjectTypeCompare((PetscObject)dm, DMCOMPOSITE, &composite));
    if (grid) {
        PetscCall(DMDAGetDof(dm, &count));
        PetscCall(add_strides(matrix, count, splits));
        PetscFunctionReturn(PETSC_SUCCESS);
    }
    PetscCall(DMGetNumFields(dm, &count));
    if (count < 2 && !composite)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(DMCreateFieldIS(dm, &count, NULL, &rows));
    for (PetscInt field = 0; field < count; field++) {
        PetscCall(splits_add(splits, rows[field]));
        PetscCall(ISDestroy(&rows[field]));
    }
    PetscCall(PetscFree(rows));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode add_fields_of_nest(Mat nest, struct splits *splits)
{
    IS rows[MOST_SPLITS];
    PetscInt count;

    PetscFunctionBegin;
    PetscCall(MatNestGetSize(nest, &count, NULL));
    if (count > MOST_SPLITS)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(MatNestGetISs(nest, rows, NULL));
    for (PetscInt field = 0; field < count; field++)
        PetscCall(splits_add(splits, rows[field]));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode find_splits(PC pc, struct splits *splits)
{
    PetscBool nest;

    PetscFunctionBegin;
    PetscCall(PetscObjectTypeCompare((PetscObject)pc->pmat, MATNEST, &nest));
    if (nest)
        PetscCall(add_fields_of_nest(pc->pmat, splits));
    else if (pc->dm)
        PetscCall(add_fields_of_dm(pc->dm, pc->pmat, splits));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Rows in no split form one more field, as under PCFIELDSPLIT. *fits is false, and all numbers are
 * zero, if a split has rows of another rank. */
static PetscErrorCode number_rows(Mat matrix, const struct splits *splits, int *numbers, bool *fits)
{
    PetscInt begin, end;

    PetscFunctionBegin;
    *fits = splits->count > 0 && splits->count <= MOST_SPLITS;
    if (!*fits)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(MatGetOwnershipRange(matrix, &begin, &end));
    for (PetscInt row = 0; row < end - begin; row++)
        numbers[row] = (int)splits->count;
    for (PetscInt field = 0; field < splits->count; field++) {
        const PetscInt *rows;
        PetscInt length;
        PetscCall(ISGetLocalSize(splits->rows[field], &length));
        PetscCall(ISGetIndices(splits->rows[field], &rows));
        for (PetscInt k = 0; k < length && *fits; k++) {
            *fits = rows[k] >= begin && rows[k] < end;
            if (*fits)
                numbers[rows[k] - begin] = (int)field;
        }
        PetscCall(ISRestoreIndices(splits->rows[field], &rows));
    }
    PetscCall(reduce_and(comm_of(matrix), fits));
    if (!*fits)
        PetscCall(PetscArrayzero(numbers, end - begin));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* NULL unless the matrix has stored entries, in the rows of `model`. */
static PetscErrorCode get_diagonal(Mat matrix, Mat model, Vec *diagonal)
{
    PetscBool stored, assembled, has_operation, congruent;

    PetscFunctionBegin;
    *diagonal = NULL;
    PetscCall(PetscObjectBaseTypeCompareAny((PetscObject)matrix, &stored, MATSEQAIJ, MATMPIAIJ,
                                            MATSEQBAIJ, MATMPIBAIJ, MATSEQSBAIJ, MATMPISBAIJ, ""));
    PetscCall(PetscObjectTypeCompare((PetscObject)matrix, MATNEST, &has_operation));
    if (has_operation) {
        bool readable;
        PetscCall(rows_are_readable(matrix, &readable));
        stored = readable ? PETSC_TRUE : PETSC_FALSE;
    }
    PetscCall(MatAssembled(matrix, &assembled));
    PetscCall(MatHasOperation(matrix, MATOP_GET_DIAGONAL, &has_operation));
    if (!stored || !assembled || !has_operation)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(PetscLayoutCompare(matrix->rmap, model->rmap, &congruent));
    if (congruent) {
        PetscCall(MatCreateVecs(matrix, NULL, diagonal));
        PetscCall(MatGetDiagonal(matrix, *diagonal));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Gives -1 to the rows whose diagonal is zero in the operator, if that is not the PC's matrix. */
static PetscErrorCode mark_constraints(PC pc, int *numbers, bool *found)
{
    const PetscScalar *values;
    Vec diagonal;
    bool none = true;

    PetscFunctionBegin;
    *found = false;
    PetscCall(get_diagonal(pc->mat, pc->pmat, &diagonal));
    if (!diagonal)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(VecGetArrayRead(diagonal, &values));
    for (PetscInt row = 0; row < pc->pmat->rmap->n; row++) {
        none = none && values[row] != 0;
        if (values[row] == 0 && pc->mat != pc->pmat)
            numbers[row] = -1;
    }
    PetscCall(VecRestoreArrayRead(diagonal, &values));
    PetscCall(VecDestroy(&diagonal));
    PetscCall(reduce_and(comm_of(pc), &none));
    *found = !none;
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* PCFIELDSPLIT finds a field's near-null space on its index set, or on a nest's block. */
static PetscErrorCode find_near_null_space(Mat matrix, IS rows, MatNullSpace *space)
{
    PetscBool nest, same = PETSC_FALSE;
    struct splits own = {0};
    Mat block = NULL;

    PetscFunctionBegin;
    PetscCall(PetscObjectQuery((PetscObject)rows, "nearnullspace", (PetscObject *)space));
    PetscCall(PetscObjectTypeCompare((PetscObject)matrix, MATNEST, &nest));
    if (*space || !nest)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(add_fields_of_nest(matrix, &own));
    if (own.count > 0)
        PetscCall(ISEqual(rows, own.rows[0], &same));
    PetscCall(splits_clear(&own));
    if (same)
        PetscCall(MatNestGetSubMat(matrix, 0, 0, &block));
    if (block)
        PetscCall(MatGetNearNullSpace(block, space));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Extends the first field's near-null vectors by zeros, unless the whole matrix has its own. */
static PetscErrorCode extend_modes(Mat matrix, IS rows, struct modes *modes)
{
    MatNullSpace whole, space;
    PetscBool constant;
    PetscInt count = 0, length, own;
    const Vec *vectors;
    Vec model;

    PetscFunctionBegin;
    PetscCall(MatGetNearNullSpace(matrix, &whole));
    PetscCall(find_near_null_space(matrix, rows, &space));
    if (space && !whole)
        PetscCall(MatNullSpaceGetVecs(space, &constant, &count, &vectors));
    if (count == 0)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(ISGetLocalSize(rows, &length));
    PetscCall(VecGetLocalSize(vectors[0], &own));
    bool fits = own == length;
    PetscCall(reduce_and(comm_of(matrix), &fits));
    if (!fits)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(MatGetBlockSize(matrix, &modes->block_size));
    PetscCall(MatCreateVecs(matrix, &model, NULL));
    PetscCall(VecDuplicateVecs(model, count, &modes->vectors));
    PetscCall(VecDestroy(&model));
    modes->count = count;
    for (PetscInt j = 0; j < count; j++) {
        Vec part;
        PetscCall(VecZeroEntries(modes->vectors[j]));
        PetscCall(VecGetSubVector(modes->vectors[j], rows, &part));
        PetscCall(VecCopy(vectors[j], part));
        PetscCall(VecRestoreSubVector(modes->vectors[j], rows, &part));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode find_sources(PC pc, const struct splits *splits,
                                   struct field_sources *sources)
{
    PetscFunctionBegin;
    *sources = (struct field_sources){.splits = splits->serial, .known = true};
    if (pc->dm)
        PetscCall(PetscObjectGetId((PetscObject)pc->dm, &sources->dm));
    if (pc->mat != pc->pmat)
        PetscCall(PetscObjectGetId((PetscObject)pc->mat, &sources->matrix));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode fields_send(PC pc, const struct splits *splits, struct device_matrix *copy,
                           struct modes *modes)
{
    const struct field_sources had = copy->field_sources;
    struct field_sources now;
    struct splits found = {0};
    bool fits = false, has_zeros = false;
    int *numbers = NULL;

    PetscFunctionBegin;
    PetscCall(find_sources(pc, splits, &now));
    if (had.known && had.splits == now.splits && had.dm == now.dm && had.matrix == now.matrix)
        PetscFunctionReturn(PETSC_SUCCESS);
    if (splits->count == 0) {
        PetscCall(find_splits(pc, &found));
        splits = &found;
    }
    if (splits->count > 0 || now.matrix) {
        PetscCall(PetscCalloc1(pc->pmat->rmap->n, &numbers));
        PetscCall(number_rows(pc->pmat, splits, numbers, &fits));
        PetscCall(mark_constraints(pc, numbers, &has_zeros));
    }
    if (fits && has_zeros && modes->count == 0)
        PetscCall(extend_modes(pc->pmat, splits->rows[0], modes));
    now.sent = fits || has_zeros;
    const hoist_status status =
        now.sent || had.sent ? hoist_matrix_set_fields(copy->matrix, numbers) : HOIST_OK;
    PetscCall(PetscFree(numbers));
    PetscCall(splits_clear(&found));
    PetscCall(check_status(comm_of(pc), status));
    copy->field_sources = now;
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode modes_as_space(const struct modes *modes, struct space *space)
{
    PetscFunctionBegin;
    *space = (struct space){.count = modes->count, .vectors = modes->vectors};
    if (modes->count > 0)
        PetscCall(PetscObjectGetId((PetscObject)modes->vectors[0], &space->id));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode modes_clear(struct modes *modes)
{
    PetscFunctionBegin;
    if (modes->vectors)
        PetscCall(VecDestroyVecs(modes->count, &modes->vectors));
    *modes = (struct modes){0};
    PetscFunctionReturn(PETSC_SUCCESS);
}
