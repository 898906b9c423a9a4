/* Keeps a PC's coordinates, and sends them with each matrix whose nodes they are. */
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

static size_t count_values(const struct coordinates *coordinates)
{
    return (size_t)coordinates->dimensions * (size_t)coordinates->points;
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
    for (size_t k = 0; k < count_values(coordinates); k++)
        fits = fits && !PetscIsInfOrNanReal(coordinates->values[k]);
    PetscCall(reduce_and(comm_of(matrix), &fits));
    if (!fits)
        *rows_per_point = 0;
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode send_points(const struct coordinates *coordinates, PetscInt rows_per_point,
                                  Mat matrix, struct device_matrix *copy)
{
    const int dimensions = rows_per_point > 0 ? (int)coordinates->dimensions : 0;
    double *points;

    PetscFunctionBegin;
    PetscCall(PetscMalloc1(count_values(coordinates), &points));
    for (size_t k = 0; k < count_values(coordinates); k++)
        points[k] = (double)coordinates->values[k];
    const hoist_status status =
        hoist_matrix_set_coordinates(copy->matrix, dimensions, (int)rows_per_point, points);
    PetscCall(PetscFree(points));
    PetscCall(check_status(comm_of(matrix), status));
    copy->coordinates = coordinates->serial;
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* A problem with fewer unknowns a node than dimensions has no rotations. */
PetscErrorCode coordinates_send(struct coordinates *coordinates, Mat matrix,
                                struct device_matrix *copy)
{
    const PetscInt dimensions = coordinates->dimensions;
    PetscInt rows_per_point = 0, block_size;

    PetscFunctionBegin;
    if (dimensions > 0)
        PetscCall(count_rows_per_point(coordinates, matrix, &rows_per_point));
    if (copy->coordinates != coordinates->serial)
        PetscCall(send_points(coordinates, rows_per_point, matrix, copy));
    PetscCall(MatGetBlockSize(matrix, &block_size));
    const PetscInt node_size = rows_per_point == 1 ? block_size : rows_per_point;
    const bool rotates = dimensions >= 2 && node_size >= dimensions;
    coordinates->modes = rotates ? node_size + (dimensions == 2 ? 1 : 3) : 0;
    coordinates->block_size = rotates ? node_size : 0;
    PetscFunctionReturn(PETSC_SUCCESS);
}
