/* Cuppen's divide and conquer, with Gu and Eisenstat's vectors, for a Hermitian tridiagonal matrix.
 * Each owner works alone, with no communication.
 *
 * The eigenvalues come first, in O(n^2) operations, and leave a tree of O(n log n) numbers that
 * stands for all eigenvectors. Any k of them can then be formed from it, in at most 2 n^2 k flops,
 * and far fewer for a large n, and with no square workspace. The tree's layout is in
 * gpu/kernels/eigen/merge.h. */
#ifndef HOIST_EIGEN_TRIDIAGONAL_TRIDIAGONAL_H
#define HOIST_EIGEN_TRIDIAGONAL_TRIDIAGONAL_H

#include "gpu/blas.h"
#include "gpu/gpu.h"
#include "gpu/kernels/eigen/merge.h"

struct merge_tree {
    int64_t order;
    int levels;
    struct merge_entry *entries;
    struct merge_node *nodes, *host_nodes;
    struct eigenpair_ends *ends; /* eigenvalues with the ends of their vectors, for two levels */
    struct number *phases;       /* the diagonal that makes the matrix real */
    double *roots;               /* each level's eigenvalues, in host memory */
    int64_t *positions;          /* of the eigenvalues in ascending order, in host memory */
};

struct merge_tree reserve_merge_tree(struct workspace_plan *plan, int64_t order);

static inline struct merge_entry *level_entries(const struct merge_tree *tree, int level)
{
    return ELEMENT(tree->entries, level * tree->order);
}

static inline int64_t first_node(int level)
{
    return ((int64_t)1 << level) - 1;
}

/* Builds the tree and writes the eigenvalues, ascending. `pairs` holds each column's diagonal entry
 * and the one below, for a matrix with a norm near 1. Both arrays are on the host. */
void find_eigenvalues(struct gpu *gpu, struct merge_tree *tree, const struct number *pairs,
                      double *values);

/* Room for forming `chunk` vectors at a time. */
struct vector_buffers {
    void *x, *y, *tile;
    void *bottom;          /* the vectors of all nodes of one level, which are small */
    void *basis, *moments; /* C^T and C x of the far field; see merge.h */
    int64_t chunk, tile_width, cluster_order;
    int bottom_level, small_level; /* from the latter on, nodes are too small for a GEMM */
};

struct vector_buffers reserve_vector_buffers(struct workspace_plan *plan,
                                             const struct eigen_tuning *tuning, hoist_type type,
                                             int64_t order, int64_t block, int64_t vectors);

/* Fills x with the vectors at the positions in a list on the device. */
void form_vectors(struct gpu_queue *queue, hoist_type type, const struct merge_tree *tree,
                  const struct vector_buffers *buffers, const int64_t *list, struct block x);

#endif
