/* Vector problems on a box of bilinear or trilinear finite elements. */
#ifndef HOIST_TESTS_SOLIDS_H
#define HOIST_TESTS_SOLIDS_H

#include "models.h"

/* How the face x = 0 is held. */
enum support {
    HELD_BY_ELIMINATION, /* its nodes are left out */
    HELD_BY_UNIT_ROWS,   /* as MatZeroRows leaves them */
    HELD_BY_PENALTY,
    HELD_BY_ROLLERS, /* a penalty on the normal component only, there and on y = 0 and z = 0 */
    NOT_HELD
};

/* Linear elasticity with Poisson's ratio 0.3, on unit cells. */
struct solid {
    int64_t cells[3]; /* the last is 0 in two dimensions */
    enum support support;
    double thinnest;  /* if not 0, cells shrink to this along the last axis */
    double inclusion; /* if not 0, the stiffness of some separate blocks of cells */
    double wind;      /* of a convective term along x */
    double mass;      /* of the first component alone */
    bool uncoupled;   /* a Laplacian for each component instead */
};

static inline int solid_dimensions(const struct solid *solid)
{
    return solid->cells[2] ? 3 : 2;
}

/* A node's rows are consecutive. Zeros are not stored. */
struct model solid_model(const struct solid *solid);

/* The nodes' positions, one after another, in scratch memory. */
double *solid_points(const struct solid *solid);

#endif
