/* Sends a Mat's rows to its hoist_matrix, and its block size and null spaces when they change. */
#include "mat/device_matrix.h"

#include "common/contexts.h"
#include "common/device.h"
#include "mat/null_function.h"
#include "mat/rows_device.h"

#include <petsc/private/petscimpl.h>

static uint64_t made;

void device_matrix_note_values(struct device_matrix *copy)
{
    copy->values = ++made;
}

void device_matrix_adopt(struct device_matrix *copy, hoist_matrix *matrix)
{
    *copy = (struct device_matrix){.matrix = matrix, .serial = ++made, .block_size = 1};
}

PetscErrorCode device_matrix_clear(struct device_matrix *copy)
{
    const hoist_status status = hoist_matrix_destroy(copy->matrix);

    PetscFunctionBegin;
    *copy = (struct device_matrix){0};
    PetscCall(check_status(PETSC_COMM_SELF, status));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode device_matrix_send(struct device_matrix *copy, Mat source, struct rows *rows,
                                  bool new_pattern, hoist_status *status)
{
    const PetscLogEvent event = new_pattern ? events.matrix : events.values;
    hoist_context *context;

    PetscFunctionBegin;
    PetscCall(context_of(comm_of(source), &context));
    PetscCall(PetscLogEventBegin(event, source, 0, 0, 0));
    if (new_pattern) {
        hoist_matrix *created;
        PetscCall(device_matrix_clear(copy));
        PetscCall(rows_complete_pattern(source, rows));
        *status = hoist_matrix_create(context, SCALAR_TYPE, &rows->own.csr, &created);
        if (created)
            device_matrix_adopt(copy, created);
    } else {
        *status = hoist_matrix_set_values(copy->matrix, &rows->own.csr);
    }
    PetscCall(PetscLogEventEnd(event, source, 0, 0, 0));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* A MatNullSpace cannot change: its vectors are locked for as long as it exists. */
static PetscErrorCode space_of(MatNullSpace source, struct space *space)
{
    PetscFunctionBegin;
    *space = (struct space){0};
    if (source) {
        PetscCall(PetscObjectGetId((PetscObject)source, &space->id));
        PetscCall(MatNullSpaceGetVecs(source, &space->constant, &space->count, &space->vectors));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode check_lengths(Mat source, const struct space *space)
{
    PetscInt rows, length;
    bool fits = 1;

    PetscFunctionBegin;
    PetscCall(MatGetLocalSize(source, &rows, NULL));
    for (PetscInt i = 0; i < space->count; i++) {
        PetscCall(VecGetLocalSize(space->vectors[i], &length));
        fits = fits && length == rows;
    }
    PetscCall(reduce_and(comm_of(source), &fits));
    PetscCheck(fits, comm_of(source), PETSC_ERR_ARG_SIZ,
               "A null or near-null vector is not distributed like the rows of its matrix");
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode send_space(struct device_matrix *copy, Mat source, hoist_space which,
                                 const struct space *space)
{
    const void **arrays;
    hoist_memory memory;

    PetscFunctionBegin;
    if (copy->spaces[which] == space->id)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(check_lengths(source, space));
    PetscCall(memory_of_vectors(comm_of(source), space->count, space->vectors, &memory));
    PetscCall(PetscMalloc1(space->count, &arrays));
    for (PetscInt i = 0; i < space->count; i++) {
        const PetscScalar *array;
        PetscCall(vector_begin_read(space->vectors[i], memory, &array));
        arrays[i] = array;
    }
    const hoist_status status = hoist_matrix_set_space(copy->matrix, which, space->constant,
                                                       (int)space->count, memory, arrays);
    for (PetscInt i = 0; i < space->count; i++) {
        const PetscScalar *array = arrays[i];
        PetscCall(vector_end_read(space->vectors[i], memory, &array));
    }
    PetscCall(PetscFree(arrays));
    PetscCall(check_status(comm_of(source), status));
    copy->spaces[which] = space->id;
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode send_attached(struct device_matrix *copy, Mat source, hoist_space which,
                                    PetscErrorCode (*get)(Mat, MatNullSpace *))
{
    MatNullSpace attached;
    struct samples samples;
    struct space space;

    PetscFunctionBegin;
    PetscCall(get(source, &attached));
    PetscCall(space_of(attached, &space));
    if (copy->spaces[which] == space.id)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(samples_create(source, attached, &samples));
    if (samples.count > 0)
        space = (struct space){space.id, PETSC_FALSE, samples.count, samples.vectors};
    PetscCall(send_space(copy, source, which, &space));
    PetscCall(samples_clear(&samples));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode device_matrix_set_null_spaces(struct device_matrix *copy, Mat source)
{
    PetscFunctionBegin;
    PetscCall(send_attached(copy, source, HOIST_NULL_SPACE, MatGetNullSpace));
    PetscCall(send_attached(copy, source, HOIST_TRANSPOSE_NULL_SPACE, MatGetTransposeNullSpace));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode device_matrix_set_structure(struct device_matrix *copy, Mat source,
                                           const struct space *modes, PetscInt block_size)
{
    const bool own = block_size == 0;

    PetscFunctionBegin;
    if (own)
        PetscCall(MatGetBlockSize(source, &block_size));
    if (block_size != copy->block_size) {
        PetscCall(check_status(comm_of(source),
                               hoist_matrix_set_block_size(copy->matrix, (int)block_size)));
        copy->block_size = block_size;
    }
    if (own)
        PetscCall(send_attached(copy, source, HOIST_NEAR_NULL_SPACE, MatGetNearNullSpace));
    else
        PetscCall(send_space(copy, source, HOIST_NEAR_NULL_SPACE, modes));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode check_square(Mat matrix)
{
    PetscBool congruent;

    PetscFunctionBegin;
    PetscCall(MatHasCongruentLayouts(matrix, &congruent));
    PetscCheck(congruent, comm_of(matrix), PETSC_ERR_SUP,
               "Hoist needs a square matrix whose rows and columns are distributed alike");
    PetscFunctionReturn(PETSC_SUCCESS);
}
