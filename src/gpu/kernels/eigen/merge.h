/* Kernels of Cuppen's divide and conquer on a real tridiagonal matrix, as LAPACK's stedc, with Gu
 * and Eisenstat's recomputed weights.
 *
 * Level l cuts the positions into 2^l nodes of nearly equal size. Each node merges two of the level
 * below, by solving the eigenproblem of diag(pole) + weight weight^T. Its eigenvectors are its
 * children's times Givens rotations, a permutation, and a matrix U(i, j) = weight[i] scale[j] /
 * (pole[i] - root[j]) bordered by an identity. Its first `kept` positions are not deflated, and are
 * the roots of the secular equation. Then come `rotated` positions, deflated by a rotation, and
 * then those deflated because their weight is negligible.
 *
 * Sets of vectors are stored transposed, with all vectors' entries at one position side by side.
 * They have the real type of the table that the kernel is taken from. */
#ifndef HOIST_GPU_KERNELS_EIGEN_MERGE_H
#define HOIST_GPU_KERNELS_EIGEN_MERGE_H

#include "core/scalar.h"

#define MERGE_KERNELS(EACH, ROWS)                                                                  \
    ROWS(secular_roots)                                                                            \
    ROWS(secular_weights)                                                                          \
    ROWS(secular_ends)                                                                             \
    ROWS(secular_vectors)                                                                          \
    EACH(cluster_basis)                                                                            \
    EACH(far_field)                                                                                \
    EACH(stack_identities)                                                                         \
    EACH(merge_multiply)                                                                           \
    ROWS(merge_border)                                                                             \
    ROWS(merge_permute)                                                                            \
    EACH(merge_rotate)

#define NODE_START(order, level, node) ((node) * (order) >> (level))

struct merge_node {
    int32_t kept, rotated;
};

/* A root is origin + offset, where the origin is the nearest pole, so that its distance from every
 * pole is known to full precision. */
struct merge_entry {
    double pole, weight, origin, offset, scale;
    double cosine, sine;
    int32_t source, partner; /* positions in the level below */
};

/* An eigenvalue, with the first and the last entry of its vector: all that the next merge needs. */
struct eigenpair_ends {
    double value, first, last;
};

enum deflation { NOT_DEFLATED, DEFLATED_BY_ROTATION, DEFLATED_BY_SMALL_Z };

/* One eigenpair of a child, with its entry z of the rank-one update, as deflation sees it. */
struct candidate {
    struct eigenpair_ends ends;
    double z, cosine, sine;
    int32_t position, partner;
    enum deflation deflation;
};

/* Items are a level's positions; those that are not kept do nothing. In turn they find the roots of
 * 1 + sum weight^2 / (pole - x); replace the weights by those for which these roots are exact,
 * which makes U orthogonal; and find the scales, and `merged` as `ends` times U. */
struct secular_args {
    struct merge_entry *entries;
    const struct merge_node *nodes;
    const struct eigenpair_ends *ends;
    struct eigenpair_ends *merged;
    int64_t n;
    int level, lanes; /* several lanes need the table of doubles */
};
#define secular_roots_args secular_args
#define secular_weights_args secular_args
#define secular_ends_args secular_args

/* Writes `count` columns of one node's bordered U, as a set of vectors: those in the list or,
 * without one, those from `left` on. Items are the rows from `first` on. */
struct secular_vectors_args {
    void *x;
    const struct merge_entry *entries;
    const int64_t *list;
    int64_t n, count, leading, first, left, kept;
    int lanes;
};

/* A node's roots fall into clusters of nearly equal size. For a cluster with centre c and radius r,
 * a root c + r t, and a pole c + r z with |z| >= FAR_RADII,
 *
 *     1 / (z - t) = 2 q / (1 - q^2) (1 + 2 q T_1(t) + 2 q^2 T_2(t) + ...),   q + 1 / q = 2 z,
 *
 * with the Chebyshev polynomials T_k. So that block of U is F C, to the rounding of each entry, for
 * a C of FAR_TERMS rows. cluster_basis, whose items are roots, writes C^T for all clusters, one
 * below the other. far_field writes the rows of F from `first` on as a set of vectors, with zeros
 * for the clusters whose bit is set in `near`. Its items are those rows' clusters. */
#define FAR_RADII 2.5
#define FAR_TERMS(single) ((single) ? 12 : 24)
#define CLUSTER_START(kept, clusters, cluster) ((cluster) * (kept) / (clusters))
enum { MOST_CLUSTERS = 64 };

struct far_field_args {
    void *x;
    const struct merge_entry *entries;
    int64_t n, leading, first, kept, clusters;
    uint64_t near;
};
#define cluster_basis_args far_field_args

/* On `count` vectors. Items are their entries; or positions, for the kernels of the kind ROWS; or,
 * for merge_rotate, a vector's part in a node.
 *
 * stack_identities puts an identity in x for each node. merge_multiply sets y = U x at the kept
 * positions, and merge_border at the others. merge_permute sets x from y, and merge_rotate finishes
 * x in place. */
struct merge_args {
    void *x, *y;
    const struct merge_entry *entries;
    const struct merge_node *nodes;
    int64_t n, count, leading, order;
    int level, lanes;
};
#define stack_identities_args merge_args
#define merge_multiply_args merge_args
#define merge_border_args merge_args
#define merge_permute_args merge_args
#define merge_rotate_args merge_args

#endif
