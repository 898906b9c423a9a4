/* PETSc passes each PCHYPRESet... call, and PCSetCoordinates, to the method that a PC has composed
 * under a certain name, and drops it if there is none. The methods here take those names, record
 * what they are given, and call the ones that they displaced. */
#include "pc/edges.h"

#include "common/contexts.h"
#include "pc/coordinates.h"

#include <petsc/private/pcimpl.h>

#define KEY "hoist_edges"
#define GRADIENT "PCHYPRESetDiscreteGradient_C"
#define CURL "PCHYPRESetDiscreteCurl_C"
#define CONSTANTS "PCHYPRESetEdgeConstantVectors_C"
#define INTERPOLATIONS "PCHYPRESetInterpolations_C"
#define POISSON "PCHYPRESetPoissonMatrix_C"
#define COORDINATES "PCSetCoordinates_C"
/* The name under which a displaced method is kept. */
#define DISPLACED "Hoist"

enum { MOST_DIMENSIONS = 3 };

/* As in hypre, interpolations go before constant fields, and those before coordinates. */
struct edges {
    uint64_t serial; /* different after each call that this process records */
    Mat gradient;
    Mat interpolations[MOST_DIMENSIONS]; /* one for each dimension, or one for all */
    PetscInt dimensions, count;          /* of those */
    Vec constants[MOST_DIMENSIONS];
    struct coordinates coordinates;
    bool zero_mass;
    bool sent_whole; /* a set-up has had a gradient and some geometry */
    bool has_curl;   /* the program is setting up ADS, and its matrix is one of faces */
};

static PetscErrorCode destroy_edges(container_argument argument)
{
    struct edges *edges = container_contents(argument);

    PetscFunctionBegin;
    PetscCall(MatDestroy(&edges->gradient));
    for (int k = 0; k < MOST_DIMENSIONS; k++) {
        PetscCall(MatDestroy(&edges->interpolations[k]));
        PetscCall(VecDestroy(&edges->constants[k]));
    }
    PetscCall(coordinates_clear(&edges->coordinates));
    PetscCall(PetscFree(edges));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* A set-up that came before the description was whole is done again. Later changes wait for new
 * values, as in hypre, since a program may repeat its calls before each solve. */
static PetscErrorCode repeat_early_set_up(PC pc, const struct edges *edges)
{
    PetscBool ours;

    PetscFunctionBegin;
    PetscCall(PetscObjectTypeCompare((PetscObject)pc, TYPE_NAME, &ours));
    if (ours && edges->gradient && !edges->sent_whole)
        pc->matstate = -1;
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Finds or makes the record, for a change. */
static PetscErrorCode open_record(PC pc, struct edges **edges)
{
    static uint64_t changes;

    PetscFunctionBegin;
    PetscCall(find_attached((PetscObject)pc, KEY, (void **)edges));
    if (!*edges) {
        PetscCall(PetscNew(edges));
        PetscCall(attach_data((PetscObject)pc, KEY, *edges, destroy_edges));
    }
    (*edges)->serial = ++changes;
    PetscCall(repeat_early_set_up(pc, *edges));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode hold(Mat *place, Mat matrix)
{
    PetscFunctionBegin;
    PetscCall(PetscObjectReference((PetscObject)matrix));
    PetscCall(MatDestroy(place));
    *place = matrix;
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode set_gradient(PC pc, Mat gradient)
{
    struct edges *edges;

    PetscFunctionBegin;
    PetscCall(open_record(pc, &edges));
    PetscCall(hold(&edges->gradient, gradient));
    PetscCall(repeat_early_set_up(pc, edges));
    PetscTryMethod(pc, DISPLACED GRADIENT, (PC, Mat), (pc, gradient));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode set_curl(PC pc, Mat curl)
{
    struct edges *edges;

    PetscFunctionBegin;
    PetscCall(open_record(pc, &edges));
    edges->has_curl = true;
    PetscTryMethod(pc, DISPLACED CURL, (PC, Mat), (pc, curl));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode set_constants(PC pc, Vec x, Vec y, Vec z)
{
    const Vec given[] = {x, y, z};
    struct edges *edges;

    PetscFunctionBegin;
    PetscCall(open_record(pc, &edges));
    for (int k = 0; k < MOST_DIMENSIONS; k++) {
        PetscCall(VecDestroy(&edges->constants[k]));
        if (given[k]) {
            PetscCall(VecDuplicate(given[k], &edges->constants[k]));
            PetscCall(VecCopy(given[k], edges->constants[k]));
        }
    }
    PetscTryMethod(pc, DISPLACED CONSTANTS, (PC, Vec, Vec, Vec), (pc, x, y, z));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* The interpolations to the faces are for ADS. */
static PetscErrorCode set_interpolations(PC pc, PetscInt dimensions, Mat face_whole,
                                         Mat face_parts[], Mat whole, Mat parts[])
{
    bool has_parts = parts && dimensions >= 1 && dimensions <= MOST_DIMENSIONS;
    struct edges *edges;

    PetscFunctionBegin;
    for (int k = 0; has_parts && k < dimensions; k++)
        has_parts = parts[k] != NULL;
    PetscCall(open_record(pc, &edges));
    edges->dimensions = dimensions;
    edges->count = has_parts ? dimensions : whole != NULL;
    for (int k = 0; k < MOST_DIMENSIONS; k++)
        PetscCall(hold(&edges->interpolations[k], k >= edges->count ? NULL
                                                  : has_parts       ? parts[k]
                                                                    : whole));
    PetscTryMethod(pc, DISPLACED INTERPOLATIONS, (PC, PetscInt, Mat, Mat[], Mat, Mat[]),
                   (pc, dimensions, face_whole, face_parts, whole, parts));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Galerkin products take the place of both matrices, so only a missing one says something. */
static PetscErrorCode set_poisson(PC pc, Mat matrix, PetscBool is_alpha)
{
    struct edges *edges;

    PetscFunctionBegin;
    if (!is_alpha) {
        PetscCall(open_record(pc, &edges));
        edges->zero_mass = !matrix;
    }
    PetscTryMethod(pc, DISPLACED POISSON, (PC, Mat, PetscBool), (pc, matrix, is_alpha));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Any type may be given these, for its own purpose, so they are judged only beside a gradient. */
static PetscErrorCode set_coordinates(PC pc, PetscInt dimensions, PetscInt points,
                                      PetscReal *values)
{
    struct edges *edges;

    PetscFunctionBegin;
    PetscTryMethod(pc, DISPLACED COORDINATES, (PC, PetscInt, PetscInt, PetscReal *),
                   (pc, dimensions, points, values));
    PetscCall(open_record(pc, &edges));
    PetscCall(coordinates_set(&edges->coordinates, PetscMax(dimensions, 0),
                              values ? PetscMax(points, 0) : 0, values));
    PetscFunctionReturn(PETSC_SUCCESS);
}

typedef void (*method)(void);

static PetscErrorCode displace(PC pc, const char *name, const char *displaced_name, method own)
{
    method present = NULL;

    PetscFunctionBegin;
    PetscCall(PetscObjectQueryFunction((PetscObject)pc, name, &present));
    if (present == own)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(PetscObjectComposeFunction((PetscObject)pc, displaced_name, present));
    PetscCall(PetscObjectComposeFunction((PetscObject)pc, name, own));
    PetscFunctionReturn(PETSC_SUCCESS);
}

#define DISPLACE(pc, name, own) displace(pc, name, DISPLACED name, (method)(own))

PetscErrorCode edges_listen(PC pc)
{
    PetscFunctionBegin;
    PetscCall(DISPLACE(pc, GRADIENT, set_gradient));
    PetscCall(DISPLACE(pc, CURL, set_curl));
    PetscCall(DISPLACE(pc, CONSTANTS, set_constants));
    PetscCall(DISPLACE(pc, INTERPOLATIONS, set_interpolations));
    PetscCall(DISPLACE(pc, POISSON, set_poisson));
    PetscCall(DISPLACE(pc, COORDINATES, set_coordinates));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode (*create_plain_hypre)(PC);

static PetscErrorCode create_hypre(PC pc)
{
    PetscFunctionBegin;
    PetscCall(create_plain_hypre(pc));
    PetscCall(edges_listen(pc));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode register_edges(void)
{
    PetscErrorCode (*present)(PC) = NULL;

    PetscFunctionBegin;
    PetscCall(PetscFunctionListFind(PCList, PCHYPRE, &present));
    if (present && present != create_hypre) {
        create_plain_hypre = present;
        PetscCall(PCRegister(PCHYPRE, create_hypre));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode edges_share(PC from, PC to)
{
    PetscObject record;

    PetscFunctionBegin;
    PetscCall(PetscObjectQuery((PetscObject)from, KEY, &record));
    PetscCall(PetscObjectCompose((PetscObject)to, KEY, record));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode edges_forget(PC pc)
{
    return PetscObjectCompose((PetscObject)pc, KEY, NULL);
}

/* Does nothing for a NULL matrix, or once *status is a failure. */
static PetscErrorCode copy_to_device(hoist_context *context, Mat matrix, hoist_matrix **copy,
                                     hoist_status *status)
{
    PetscInt columns;
    struct rows rows;

    PetscFunctionBegin;
    if (!matrix || *status != HOIST_OK)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(MatGetLocalSize(matrix, NULL, &columns));
    PetscCall(rows_get(matrix, HOIST_HOST, &rows));
    *status = hoist_matrix_create_rectangular(context, SCALAR_TYPE, &rows.own.csr, columns, copy);
    PetscCall(rows_restore(&rows));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode check_entries(Mat matrix)
{
    bool readable = true;

    PetscFunctionBegin;
    if (matrix)
        PetscCall(rows_are_readable(matrix, &readable));
    PetscCheck(readable, comm_of(matrix), PETSC_ERR_SUP,
               "Hoist needs the entries of the discrete gradient and of the interpolations, but a "
               "matrix of type %s gives none",
               ((PetscObject)matrix)->type_name);
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* The numbers that hoist_matrix_set_gradient takes. */
struct geometry {
    int dimensions, flags;
    double *values;
};

static PetscErrorCode read_constants(const struct edges *edges, struct geometry *geometry)
{
    const int dimensions = edges->constants[2] ? 3 : 2;
    PetscInt rows, length;
    bool fits = true;

    PetscFunctionBegin;
    PetscCall(MatGetLocalSize(edges->gradient, &rows, NULL));
    for (int k = 0; k < dimensions; k++) {
        PetscCall(VecGetLocalSize(edges->constants[k], &length));
        fits = fits && length == rows;
    }
    PetscCall(reduce_and(comm_of(edges->gradient), &fits));
    PetscCheck(fits, comm_of(edges->gradient), PETSC_ERR_ARG_SIZ,
               "The vectors of PCHYPRESetEdgeConstantVectors() are not distributed like the rows "
               "of the discrete gradient");
    *geometry = (struct geometry){dimensions, .flags = HOIST_EDGE_VECTORS};
    PetscCall(PetscMalloc1((size_t)rows * (size_t)dimensions, &geometry->values));
    for (int k = 0; k < dimensions; k++) {
        const PetscScalar *values;
        PetscCall(VecGetArrayRead(edges->constants[k], &values));
        for (int64_t i = 0; i < rows; i++)
            geometry->values[i * dimensions + k] = (double)PetscRealPart(values[i]);
        PetscCall(VecRestoreArrayRead(edges->constants[k], &values));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_coordinates(const struct edges *edges, struct geometry *geometry)
{
    const struct coordinates *given = &edges->coordinates;
    const size_t count = (size_t)given->dimensions * (size_t)given->points;
    MPI_Comm comm = comm_of(edges->gradient);
    PetscInt columns, vertices, points = given->points;

    PetscFunctionBegin;
    PetscCall(MatGetLocalSize(edges->gradient, NULL, &columns));
    PetscCall(MatGetSize(edges->gradient, NULL, &vertices));
    bool fits = given->dimensions == 0 || points == columns;
    PetscCall(reduce_and(comm, &fits));
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &points, 1, MPIU_INT, MPI_SUM, comm));
    PetscCheck(fits, comm, PETSC_ERR_ARG_SIZ,
               "PCSetCoordinates() gave %" PetscInt_FMT
               " points, and the discrete gradient has %" PetscInt_FMT
               " columns. Each rank must give one point for each of its own columns",
               points, vertices);
    *geometry = (struct geometry){.dimensions = (int)given->dimensions};
    PetscCall(PetscMalloc1(count, &geometry->values));
    for (size_t i = 0; i < count; i++)
        geometry->values[i] = (double)given->values[i];
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode send_record(const struct edges *edges, MPI_Comm comm, hoist_matrix *matrix)
{
    hoist_matrix *gradient = NULL, *interpolations[MOST_DIMENSIONS] = {NULL};
    hoist_status status = HOIST_OK;
    struct geometry geometry = {0};
    hoist_context *context;

    PetscFunctionBegin;
    PetscCall(context_of(comm, &context));
    PetscCall(check_entries(edges->gradient));
    for (int k = 0; k < edges->count; k++)
        PetscCall(check_entries(edges->interpolations[k]));
    if (edges->count == 0)
        PetscCall(edges->constants[0] ? read_constants(edges, &geometry)
                                      : read_coordinates(edges, &geometry));
    PetscCall(copy_to_device(context, edges->gradient, &gradient, &status));
    for (int k = 0; k < edges->count; k++)
        PetscCall(copy_to_device(context, edges->interpolations[k], &interpolations[k], &status));
    if (status == HOIST_OK && edges->count > 0)
        status = hoist_matrix_set_interpolations(matrix, edges->zero_mass ? NULL : gradient,
                                                 (int)edges->dimensions, (int)edges->count,
                                                 interpolations);
    else if (status == HOIST_OK)
        status =
            hoist_matrix_set_gradient(matrix, gradient, geometry.dimensions, geometry.values,
                                      geometry.flags | (edges->zero_mass ? HOIST_ZERO_MASS : 0));
    (void)hoist_matrix_destroy(gradient);
    for (int k = 0; k < edges->count; k++)
        (void)hoist_matrix_destroy(interpolations[k]);
    PetscCall(PetscFree(geometry.values));
    PetscCall(check_status(comm, status));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode edges_send(PC pc, struct device_matrix *copy)
{
    struct edges *edges;

    PetscFunctionBegin;
    PetscCall(find_attached((PetscObject)pc, KEY, (void **)&edges));
    const uint64_t serial = edges && edges->gradient && !edges->has_curl ? edges->serial : 0;
    if (serial == copy->edges)
        PetscFunctionReturn(PETSC_SUCCESS);
    if (serial)
        PetscCall(send_record(edges, comm_of(pc->pmat), copy->matrix));
    else
        PetscCall(
            check_status(comm_of(pc), hoist_matrix_set_gradient(copy->matrix, NULL, 0, NULL, 0)));
    copy->edges = serial;
    if (serial)
        edges->sent_whole =
            edges->count > 0 || edges->constants[0] || edges->coordinates.dimensions > 0;
    PetscFunctionReturn(PETSC_SUCCESS);
}
