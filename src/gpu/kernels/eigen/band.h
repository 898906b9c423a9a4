/* Kernels of the two-stage tridiagonalization: on Hermitian and band matrices, and on the
 * reflectors of bulge chasing.
 *
 * The lower half of a band of width b is stored by columns of 2 b entries, from the diagonal down;
 * the extra room takes the bulges. Sweep s reduces column s to tridiagonal form. Its step j is the
 * reflector I - v v^H on the b rows from s + 1 + j b on, where |v|^2 is 2 or 0. A group of sweeps
 * is stored as a matrix: each column holds one sweep's steps end to end, and the first sweep fills
 * its column. */
#ifndef HOIST_GPU_KERNELS_EIGEN_BAND_H
#define HOIST_GPU_KERNELS_EIGEN_BAND_H

#include "core/scalar.h"
#include "gpu/kernels/dense/region.h"

#define BAND_KERNELS(EACH, THREAD_BLOCK)                                                           \
    EACH(mirror_entries)                                                                           \
    EACH(pack_and_flag_tiny)                                                                       \
    EACH(scale_both_sides)                                                                         \
    EACH(measure_columns)                                                                          \
    EACH(extract_band)                                                                             \
    THREAD_BLOCK(chase_step)                                                                       \
    EACH(extract_tridiagonal)                                                                      \
    EACH(expand_sweeps)                                                                            \
    EACH(overlap_sweeps)                                                                           \
    EACH(solve_sweep_factor)                                                                       \
    EACH(place_vectors)

/* A square of the band must fit the 48 KB of shared memory that every card gives a block. */
#define WIDEST_BAND(entry_bytes) ((entry_bytes) > 8 ? 32 : 64)

/* Kernels that transpose take their entries patch by patch, so that both sides use whole cache
 * lines. This is the number of items for a rectangle. */
enum { PATCH = 16 };

static inline int64_t patch_items(int64_t rows, int64_t columns)
{
    return ceil_div(rows, PATCH) * ceil_div(columns, PATCH) * PATCH * PATCH;
}

/* Replaces the upper triangle of a square, or the lower one, by the adjoint of the other. The
 * diagonal is made real, or else conjugated. An item is a run of entries in a row. */
enum { MIRRORED_RUN = 8 };

struct mirror_entries_args {
    void *a;
    int64_t n, order, leading;
    bool from_upper, real_diagonal;
};

/* Packs a square into `spare`, and sets the mark if an entry is not zero but below the floor. */
struct pack_and_flag_tiny_args {
    const void *a;
    void *spare;
    int64_t *mark;
    int64_t n, order, leading;
    double floor;
};

/* factor 2^exponent, which may lie outside the range of a double. */
struct wide_factor {
    double factor;
    int64_t exponent;
};

/* a(i, j) *= row_factors[i] column_factors[j], by global indices. A factor of 0 leaves the
 * entry unread, and on the diagonal sets it to `vacant`. With `lower`, entries above it become 0.
 */
struct scale_both_sides_args {
    void *a;
    const struct wide_factor *row_factors, *column_factors;
    int64_t n, rows, leading;
    struct index_map places[2];
    double vacant;
    bool lower;
};

/* Finds the largest and the sum of weights[i] |a(i, j)| down each column, where |x| is the larger
 * of x's two parts and NaN is the largest of all. Each column is split among `parts` items, and
 * item t of column j writes measures[t + parts * j]. */
struct column_measure {
    double largest, sum;
};

struct measure_columns_args {
    const void *a;
    const double *weights;
    struct column_measure *measures;
    int64_t n, parts, rows, leading;
    struct index_map row_places;
};

/* Copies those of a block's entries that lie in the band. Global indices count from the diagonal
 * entry that `band` points to. */
struct extract_band_args {
    const void *a;
    void *band;
    int64_t n, rows, leading, width;
    struct index_map places[2];
};

/* Where the sweeps of a matrix lie. Groups go to the owners cyclically, and each packs its own. */
struct sweep_layout {
    int64_t order, width, group, owners, owner;
};

/* The entries before this owner's group number `own`. */
#define SWEEPS_BEFORE(layout, own)                                                                 \
    ((layout).group * (own) * ((layout).order - 1 - (layout).group * (layout).owner) -             \
     (layout).group * (layout).group * (layout).owners * ((own) * ((own)-1) / 2))

/* One wavefront of bulge chasing. Step j of sweep s runs at time 2 s + j. It must follow step j + 1
 * of the sweep before, and shares no row with step j + 2. Items are the sweeps from `first` on.
 * Sweep s passes its reflector to its next step in slot s % slots of `carried`. Unless `kept` is
 * NULL, it gets this owner's reflectors for the back-transformation. */
struct chase_step_args {
    void *band, *carried, *kept;
    int64_t n, time, first, slots;
    struct sweep_layout layout;
};

/* Kernels whose blocks pass scalars to each other take slots of this size, which start as zeros. */
#define MESSAGE_BYTES(entry_bytes) ((entry_bytes) > 8 ? 32 : 16)

/* All the sweeps from `first` on, once those before have ended, for the widest band. Items are the
 * steps of the first of them, and each takes twice CHASE_MESSAGES slots. Only the two diagonals of
 * the result are written. */
#define CHASE_MESSAGES(width) (2 * (width) + 1)

struct systolic_chase_args {
    void *band, *kept, *messages;
    int64_t n, first;
    struct sweep_layout layout;
};

/* Reduces a square of order n > 1, with both triangles filled, to a band of width 1, as LAPACK's
 * hetrd from the lower triangle. The messages start as zeros, so many for each column. */
enum { TRIDIAGONAL_MESSAGE_BYTES = 64 };

struct tridiagonalize_args {
    void *a, *tau, *messages;
    int64_t n, leading;
};

/* Items are columns. Each writes its diagonal entry, and the one below. */
struct extract_tridiagonal_args {
    const void *band;
    struct number *pairs;
    int64_t n, width;
};

/* Joins the reflectors of each step of a group into the WY form I - U V^H, with U = V T. Each
 * step's V and U have width + group rows, from the row above its first reflector on, and `group`
 * columns.
 *
 * expand_sweeps, whose items are V's entries, reads the stored group, which has `length` rows.
 * overlap_sweeps forms T^-1, the upper triangle of V^H V with its diagonal halved; it has `width`
 * items for each column. solve_sweep_factor, whose items are rows, solves U T^-1 = V. */
struct sweep_block_args {
    const void *stored;
    void *v, *u, *overlaps;
    int64_t n, width, group, length;
};
#define expand_sweeps_args sweep_block_args
#define overlap_sweeps_args sweep_block_args
#define solve_sweep_factor_args sweep_block_args

/* For the widest band, in groups of twice its width. `pack` turns the n steps of a stored group
 * into a form of its own, in the room that V and U would take. `apply` applies that to x, which has
 * length + 1 rows. */
struct fused_sweeps_args {
    const void *stored;
    void *v, *u, *x;
    int64_t n, length, columns, leading;
};

/* x(i, j) = phases[i] real_rows(j, i), in patches. */
struct place_vectors_args {
    void *x;
    const void *real_rows;
    const struct number *phases;
    int64_t n, rows, columns, leading, real_leading;
};

#endif
