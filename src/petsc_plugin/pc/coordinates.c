/* Builds the translations and rotations of a solid, as the near-null space for multigrid. */
#include "pc/coordinates.h"

#include <petsc/private/petscimpl.h>

PetscErrorCode coordinates_set(struct coordinates *coordinates, PetscInt dimensions,
                               PetscInt points, const PetscReal *values)
{
    static uint64_t given;
    const size_t count = (size_t)dimensions * (size_t)points;

    PetscFunctionBegin;
    PetscCall(coordinates_clear(coordinates));
    PetscCall(PetscMalloc1(count, &coordinates->values));
    PetscCall(PetscArraycpy(coordinates->values, values, count));
    coordinates->dimensions = dimensions;
    coordinates->points = points;
    coordinates->serial = ++given;
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode coordinates_clear(struct coordinates *coordinates)
{
    PetscFunctionBegin;
    PetscCall(PetscFree(coordinates->values));
    *coordinates = (struct coordinates){0};
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Programs give a point for each node or, as PCFIELDSPLIT does, for each row. Other points, such
 * as the vertices that a solver for edge elements wants, give 0. */
static PetscErrorCode count_rows_per_point(const struct coordinates *coordinates, Mat matrix,
                                           PetscInt *rows_per_point)
{
    PetscInt rows, order, points = coordinates->points;

    PetscFunctionBegin;
    PetscCall(MatGetLocalSize(matrix, &rows, NULL));
    PetscCall(MatGetSize(matrix, &order, NULL));
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &points, 1, MPIU_INT, MPI_SUM, comm_of(matrix)));
    *rows_per_point = points > 0 ? order / points : 0;
    bool fits = rows == *rows_per_point * coordinates->points && order >= points;
    PetscCall(reduce_and(comm_of(matrix), &fits));
    if (!fits)
        *rows_per_point = 0;
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode coordinates_send(const struct coordinates *coordinates, Mat matrix,
                                struct device_matrix *copy)
{
    const size_t count = (size_t)coordinates->dimensions * (size_t)coordinates->points;
    PetscInt rows_per_point;
    double *points;

    PetscFunctionBegin;
    if (copy->coordinates == coordinates->serial)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(count_rows_per_point(coordinates, matrix, &rows_per_point));
    PetscCall(PetscMalloc1(count, &points));
    for (size_t k = 0; k < count; k++)
        points[k] = (double)coordinates->values[k];
    const hoist_status status = hoist_matrix_set_coordinates(
        copy->matrix, rows_per_point ? (int)coordinates->dimensions : 0, (int)rows_per_point,
        points);
    PetscCall(PetscFree(points));
    PetscCall(check_status(comm_of(matrix), status));
    copy->coordinates = coordinates->serial;
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Modes from block_size on turn the planes (x, y), (y, z) and (z, x). */
static PetscErrorCode fill_mode(const struct coordinates *coordinates, PetscInt rows_per_point,
                                const struct modes *modes, PetscInt mode)
{
    const PetscInt size = modes->block_size, dimensions = coordinates->dimensions;
    PetscScalar *values;
    PetscInt rows;

    PetscFunctionBegin;
    PetscCall(VecZeroEntries(modes->vectors[mode]));
    PetscCall(VecGetLocalSize(modes->vectors[mode], &rows));
    PetscCall(VecGetArray(modes->vectors[mode], &values));
    for (PetscInt row = 0; row < rows; row += size) {
        const PetscReal *point = &coordinates->values[(int64_t)(row / rows_per_point) * dimensions];
        if (mode < size) {
            values[row + mode] = 1;
        } else {
            const PetscInt from = mode - size, to = (from + 1) % dimensions;
            values[row + from] = -point[to];
            values[row + to] = point[from];
        }
    }
    PetscCall(VecRestoreArray(modes->vectors[mode], &values));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode modes_create(const struct coordinates *coordinates, Mat matrix, struct modes *modes)
{
    PetscInt rows_per_point, block_size;
    Vec model;

    PetscFunctionBegin;
    *modes = (struct modes){0};
    if (coordinates->dimensions < 2)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(count_rows_per_point(coordinates, matrix, &rows_per_point));
    PetscCall(MatGetBlockSize(matrix, &block_size));
    if (rows_per_point != 1)
        block_size = rows_per_point;
    if (block_size < coordinates->dimensions)
        PetscFunctionReturn(PETSC_SUCCESS);

    modes->block_size = block_size;
    modes->count = block_size + (coordinates->dimensions == 2 ? 1 : 3);
    PetscCall(MatCreateVecs(matrix, &model, NULL));
    PetscCall(VecDuplicateVecs(model, modes->count, &modes->vectors));
    PetscCall(VecDestroy(&model));
    for (PetscInt mode = 0; mode < modes->count; mode++)
        PetscCall(fill_mode(coordinates, rows_per_point, modes, mode));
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
