/* One step of algebraic coarsening. A coarsener makes the transfers from a level's matrix, and
 * their Galerkin product is the next level's. */
#ifndef HOIST_SPARSE_MULTIGRID_COARSENER_H
#define HOIST_SPARSE_MULTIGRID_COARSENER_H

#include "sparse/multigrid/strength.h"

struct fine_level {
    const struct sparse_matrix *matrix;
    void *weights;     /* the smoother's W, with room for the ghosts */
    double radius;     /* of W A */
    const void *sizes; /* of the rows, as in drop_null_rows; NULL on the finest level */
    bool symmetric;    /* R = P^T, which `coarsen` conjugates if the matrix is only Hermitian */
    bool has_energy;   /* the matrix is real, and looks definite */
    bool oblique;      /* a finer level was; see couplings_are_oblique */
    struct strength_measure strength;
    int64_t coarse_size;
    int64_t most_entries; /* that the coarse matrix should have */
};

/* Both matrices are NULL if the level cannot be coarsened, or after a fault. */
struct transfers {
    struct sparse_matrix *prolongation, *restriction;
    bool oblique;
};

struct coarsener {
    /* Optional: whether it is to be tried for a level. The same on all owners. */
    bool (*suits)(const struct fine_level *fine);
    /* Collective. */
    struct transfers (*build)(const struct fine_level *fine, struct scope *scope);
    bool never_fills_in; /* R A P has no more entries than A, and so needs no limit */
};

/* The coarseners, in the order in which they are tried. A line names a struct coarsener that its
 * own file defines. */
// clang-format off
#define COARSENER_TABLE(X) \
    X(minimizing_aggregation) \
    X(smoothed_aggregation) \
    X(plain_aggregation)
// clang-format on

#define DECLARE_COARSENER(name) extern const struct coarsener name;
COARSENER_TABLE(DECLARE_COARSENER)
#undef DECLARE_COARSENER

/* All NULL if the level cannot be coarsened, or after a fault. */
struct coarse_level {
    struct transfers transfers;
    struct sparse_matrix *matrix;
    void *sizes;
};

/* Uses the first coarsener that suits the level and stays within its limit of entries. Collective.
 * The coarse sizes go to `scope`. */
struct coarse_level coarsen(const struct fine_level *fine, struct scope *scope);

#endif
