/* Thresholds that were tuned on one card. Each back end has a table of them, and an open device has
 * a copy, which tests lower to reach every path at small sizes. */
#ifndef HOIST_GPU_TUNING_H
#define HOIST_GPU_TUNING_H

#include <stdbool.h>
#include <stdint.h>

/* None of these changes a member's bits. */
struct batch_tuning {
    int64_t most_blocks;      /* in one launch; with more members, each block loops over several */
    int64_t block_overhead;   /* shared memory that each further block on a multiprocessor costs */
    int staged_classes;       /* size classes in shared memory: class c fits 2^c blocks at once */
    int64_t qr_warp_bytes;    /* a warp takes as many small members as fit this shared memory */
    int64_t eigh_warp_bytes;  /* the same for eigenproblems; neither may be above 47 KB */
    int64_t filling_threads;  /* with fewer threads than this, a small member gets more lanes */
    int64_t small_product[4]; /* by type: a product with no longer side does not go to the vendor */
    int64_t gemm_items;       /* in one launch; with more tiles, each item loops over several */
    int64_t slot_bytes;       /* the most of a batch in host memory that is uploaded at a time */
};

struct sparse_tuning {
    int64_t resident_threads;   /* with fewer rows than this, each row gets more lanes */
    int64_t spgemm_few_rows;    /* with fewer than this, each row of a matrix product gets a warp */
    int64_t lanczos_block;      /* the columns that one step of block Lanczos solves for */
    int64_t lanczos_steps;      /* the most at one shift */
    int64_t inner_product_rows; /* the fewest that one gemm of a block's inner product sums over */
    int64_t grid_rows;          /* the fewest on each owner for a level to follow its grid */
};

/* The costs are a model of the card and its host, in seconds. It decides from counts when a
 * factorization is the quicker way, and nothing is ever timed. */
struct direct_tuning {
    int64_t spread_rows; /* with fewer rows than this for each owner, the first factors alone */
    bool imitates_static_pivots; /* for tests: the host tries MUMPS without a search first */

    double level_cost;           /* of an iteration, for each level of its preconditioner, */
    double entry_cost, row_cost; /* for each pass over an entry, and for each row */
    double host_entry_cost;      /* of a preconditioner that runs on the host's core */
    double start_cost;           /* of loading the library, */
    double analysis_entry_cost, analysis_row_cost; /* and of the analysis */
    double flop_cost, hybrid_flop_cost,
        host_flop_cost; /* on the device, through it, and by MUMPS */
};

/* The order up to which a vendor's routine wins depends on its release. cuSOLVER's newer ones start
 * at 12.4. */
enum vendor_release { OLDER_VENDOR, NEWER_VENDOR, VENDOR_RELEASES };

/* The panels of a factorization on one owner. An update hides the next panel only if it is long
 * enough, so they are halved from `widest` to `narrowest` while fewer than `ratio` of them remain.
 * The last `tail` columns are one panel. */
struct panel_widths {
    int64_t widest, narrowest, ratio, tail;
};

/* Arrays have an entry for each hoist_type. */
struct dense_tuning {
    /* A triangular solve is split recursively down to triangles of order `triangle_leaf`, or half
     * that if complex, if it has at least `split_right_sides`. With fewer it is bound by reading
     * the triangle. */
    int64_t triangle_leaf, split_right_sides;

    /* Block sizes on one owner, which sends nothing and so gains from wide panels. */
    int64_t block, reflector_block; /* of products and solves; of products with a Q */
    int64_t factor_block;           /* of Cholesky */
    int64_t wide_factor_block, wide_factor_columns; /* the same, with more columns than these */
    struct panel_widths lu_panels[4], qr_panels;
    /* Beside the update of a panel at least this wide, LU's swaps take so many thread blocks. */
    int64_t hidden_swap_width[4], hidden_swap_blocks;

    /* On one owner, the vendor's routine for the whole matrix is faster below these orders. */
    int64_t vendor_lu_order[4][VENDOR_RELEASES], vendor_cholesky_order[4][VENDOR_RELEASES];
    /* With blocks of at least `cholesky_tail_block`, one owner factors a trailing matrix of up to
     * this order as one panel, since its updates would be too short to hide their panels. */
    int64_t cholesky_tail[4], cholesky_tail_block;
    int64_t gathered_qr_width; /* on two grid rows, one owner factors a panel up to this wide */

    /* Several owners copy a matrix whose blocks lie outside this range to blocks of their own. */
    int64_t least_block_in_place, most_block_in_place;
    /* Blocks above `narrowed_block` are halved until a window has `least_window_blocks`. */
    int64_t narrowed_block, least_window_blocks;
    int64_t chunk_bytes; /* the most that a redistribution moves at a time */
};

struct eigen_tuning {
    /* By hoist_type. Hoist's solver beats the vendor's from the first order on. Up to the second,
     * one owner takes a band of width 1, which leaves nothing to chase. */
    int64_t own_order[4], one_stage_order[4];
    int64_t systolic_rows;    /* the most that the chase keeps on the chip */
    int64_t deferred_columns; /* the most that the band reduction clears between two updates */
    int64_t bottom_order;     /* merges up to this order, at least, are multiplied together first */
    int64_t small_order;      /* and those up to this one need no GEMM */
    int64_t cluster_order;    /* the fewest roots whose far field is approximated together */
    int64_t vector_chunk;     /* the most tridiagonal eigenvectors that are formed at a time */
};

struct gpu_tuning {
    int64_t parallel_items; /* this many items of a kernel keep a device busy */
    struct batch_tuning batch;
    struct sparse_tuning sparse;
    struct direct_tuning direct;
    struct dense_tuning dense;
    struct eigen_tuning eigen;
};

#endif
