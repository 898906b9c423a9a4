/* Finite-element saddle points on squares and cubes of side 1 / cells. */
#ifndef HOIST_TESTS_SADDLE_MODELS_H
#define HOIST_TESTS_SADDLE_MODELS_H

#include "models.h"

/* Q2-Q1 elements or, if `stabilized`, Q1-Q1 with a pressure Laplacian. Zero is the usual case: a
 * square with an outlet, unit viscosity, and boundary rows and columns of the identity. */
struct flow {
    const char *name;
    double contrast;      /* the viscosity's logarithm varies by this much */
    double inertia;       /* times the velocity's mass matrix is added */
    double pressure_mass; /* times the pressure's takes the place of the zero block */
    int length;           /* of the channel, in widths; 0 for 1 */
    bool cube, stabilized, enclosed;
    bool keeps_columns;    /* boundary rows are replaced as by MatZeroRows */
    bool flipped;          /* the constraint rows have the other sign */
    bool strain;           /* the symmetric gradient, which couples the components */
    bool by_field;         /* numbered one component after another, not node by node */
    bool pinned, bordered; /* the pressure is fixed in a point, or its mean by a multiplier */
};

struct saddle {
    struct model model;
    int *fields; /* 0 for the velocity, 1 for the pressure, 2 for a multiplier */
};

struct saddle model_stokes(struct flow flow, int cells);

/* Lowest-order Raviart-Thomas elements, with a permeability whose logarithm varies by
 * `contrast`. */
struct saddle model_darcy(int cells, double contrast);

/* A Neumann Laplacian, and a multiplier for the mean over each of `count` parts of its rows. */
struct model model_bordered(int side, int count);

#endif
