/* One level of multigrid by nodes, and the steps that lead to the next. All are collective. */
#ifndef HOIST_SPARSE_NODAL_LEVEL_H
#define HOIST_SPARSE_NODAL_LEVEL_H

#include "sparse/nodal/bsr.h"

/* The near-null vectors B of a level, and the sizes of its rows; see
 * gpu/kernels/nodal/transfer.h. */
struct nodal_modes {
    const void *vectors; /* stored by rows */
    const void *sizes;   /* NULL on the finest level */
    int count;
};

struct nodal_level {
    const struct bsr_matrix *matrix;
    struct nodal_modes modes;
    const void *weights; /* the smoother's W */
    double radius;       /* of W A */
    bool hermitian;      /* and its diagonal has one sign, so R = P^H */
};

/* A body with no support can shrink to one coarse node, whose block holds only rounding noise. This
 * zeroes such rows, so that nothing inverts them. It does not communicate. */
void drop_lost_rows(const struct bsr_matrix *a, const void *sizes);

/* The inverses of the diagonal blocks of m or, if it has no starts, of its n blocks. The arguments
 * are those of the kernel invert_blocks. It does not communicate. */
void *invert_blocks(const struct bsr_matrix *model, struct csr m, int block, const void *sizes,
                    bool regular, struct scope *scope);

/* Sets the level's weights, which go to `scope`, and their radius. `packed` is its matrix. Returns
 * whether the spectrum suits a Chebyshev polynomial. */
bool find_node_weights(struct nodal_level *level, const struct linear_operator *packed,
                       struct scope *scope);

/* For each entry of the level's graph; see the kernel filter_nodes. */
struct node_links {
    float *strength, *kept;
};

struct link_filter {
    double threshold, cancellation;
};

struct node_links find_node_links(const struct nodal_level *level, struct link_filter filter,
                                  struct scope *scope);

/* This owner's aggregates are the coarse nodes from `first` on, which `partition` may give to
 * another. */
struct node_aggregates {
    const int32_t *of_node; /* -1 for a node that is left to the smoother */
    int64_t count, first;
    struct partition *partition;
};

/* How far the tentative prolongator is relaxed, on the pattern that the kept links give it. */
struct relaxation {
    const float *kept;
    int steps;
    bool constrained; /* may be false for one step in which no link is dropped */
};

/* Both matrices are NULL after a fault. The caller destroys them. */
struct nodal_transfers {
    struct bsr_matrix *prolongation, *restriction;
    struct nodal_modes modes; /* on the coarse level, in `scope` */
};

struct nodal_transfers build_nodal_transfers(const struct nodal_level *level,
                                             const struct node_aggregates *aggregates,
                                             struct relaxation relaxation, struct scope *scope);

#endif
