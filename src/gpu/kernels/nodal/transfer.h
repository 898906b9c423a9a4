/* Kernels that make the transfers of nodal aggregation.
 *
 * A node has `block` rows. The `width` near-null vectors B are stored by rows, so node i has a
 * block B_i of block x width, and an aggregate one of width x width. Weights are as in bsr.h. */
#ifndef HOIST_GPU_KERNELS_NODAL_TRANSFER_H
#define HOIST_GPU_KERNELS_NODAL_TRANSFER_H

#include "gpu/kernels/nodal/bsr.h"

#define TRANSFER_KERNELS(EACH, ROWS, SUM, CUSTOM)                                                  \
    ROWS(condense_blocks)                                                                          \
    ROWS(filter_nodes)                                                                             \
    EACH(membership_lengths)                                                                       \
    EACH(membership_entries)                                                                       \
    ROWS(orthonormalize_aggregates)                                                                \
    EACH(mask_modes)                                                                               \
    EACH(place_tentative)                                                                          \
    EACH(constraint_grams)                                                                         \
    EACH(constraint_defects)                                                                       \
    EACH(constraint_multipliers)                                                                   \
    EACH(relax_prolongator)

/* Items are the entries of m. couplings_ij = -Re trace(B_i^H S_i A_ij B_j), with S the signs of the
 * weights' diagonals. The modes continue over the ghosts. */
struct condense_blocks_args {
    struct csr m;
    const int32_t *rows;
    const void *modes, *weights;
    double *couplings;
    int64_t n, nodes;
    int block, width, lanes;
};

/* For doubles only: the values of m are couplings, which are averaged with their transposes unless
 * they are `symmetric`. Items are nodes. A coupling's `strength` is its share of the row's largest
 * if that reaches the row's threshold, and otherwise 0. `kept` is 1 for those and for the diagonal.
 *
 * Stretched cells couple nodes across their long side by entries that those of the wrong sign
 * cancel. So the threshold is raised to `cancellation` times the largest of the wrong sign.
 * Couplings count by their size if the threshold is 0, or if the wrong sign prevails, as where one
 * component has a large mass term and another still needs the coarse levels. A row longer than
 * `longest` keeps none.
 */
struct filter_nodes_args {
    struct csr m;
    struct global_csr remote;
    float *strength, *kept;
    int64_t n, first, longest;
    double threshold, cancellation;
    int lanes;
    bool symmetric;
};

/* Items are nodes. The graph `to` links each to its aggregate, if it has one, counted from
 * `first_column`. membership_entries also writes the keys (aggregate + 1) << 32 | node. */
struct membership_args {
    struct global_csr to;
    const int32_t *aggregates;
    int64_t *keys;
    int64_t n, first_column;
};
#define membership_lengths_args membership_args
#define membership_entries_args membership_args

/* Items are aggregates, whose nodes are in the sorted `keys` from starts[aggregate + 1] on. The
 * rows of `basis` there hold B, and become Q, where B = Q R. A column that depends on earlier ones
 * becomes zero. R is added to `coarse_modes`.
 *
 * A coarse row's size says how large the terms of its diagonal entry are, and so what counts as
 * rounding noise. It is the sum of |q|^2 times the fine `sizes` or, without, the fine diagonal. */
struct orthonormalize_aggregates_args {
    const int64_t *keys, *starts;
    const void *sizes, *weights;
    void *basis, *coarse_modes, *coarse_sizes;
    int64_t n, nodes;
    int block, width, lanes;
};

/* All of the following take these arguments, and have one scalar of their result as an item. With
 * `adjoint` they use W^H for W, and S Q and S B for Q and B, with S as above.
 *
 *   mask_modes              masked = B on the aggregated nodes, and zero on the others
 *   place_tentative         P_iJ = Q_i for the node's own aggregate J, and zero for the others
 *   constraint_grams        G_i = sum over row i of P of C_J^H C_J, with C the coarse modes
 *   constraint_defects      D_i = sum over J of U_iJ C_J, less (A masked)_i if there is `masked`
 *   constraint_multipliers  Y_i = D_i G_i^-1, with the inverses stored like weights
 *   relax_prolongator       P_iJ -= omega W_i (U_iJ - Y_i C_J^H), where Y may be NULL
 *
 * U has the pattern of P. `masked` continues over the ghosts of A, and C over those of P. */
struct prolongator_args {
    struct csr a, p;
    const int32_t *p_rows, *aggregates;
    const int64_t *p_ghost_ids;
    const void *modes, *basis, *coarse_modes, *weights, *update;
    void *masked, *grams, *defects, *multipliers;
    int64_t n, nodes, first_column;
    struct numbering p_columns;
    double omega;
    int block, width;
    bool adjoint;
};
#define mask_modes_args prolongator_args
#define place_tentative_args prolongator_args
#define constraint_grams_args prolongator_args
#define constraint_defects_args prolongator_args
#define constraint_multipliers_args prolongator_args
#define relax_prolongator_args prolongator_args

#endif
