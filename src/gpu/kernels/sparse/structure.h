/* Kernels that build, renumber, move and inspect sparse rows. Items are rows unless stated. */
#ifndef HOIST_GPU_KERNELS_SPARSE_STRUCTURE_H
#define HOIST_GPU_KERNELS_SPARSE_STRUCTURE_H

#include "gpu/kernels/sparse/csr.h"

#define STRUCTURE_KERNELS(EACH, ROWS, SUM, CUSTOM)                                                 \
    EACH(import_lengths)                                                                           \
    ROWS(import_columns)                                                                           \
    EACH(find_permuted_values)                                                                     \
    ROWS(count_values)                                                                             \
    ROWS(copy_values)                                                                              \
    EACH(sequence)                                                                                 \
    EACH(list_foreign)                                                                             \
    EACH(list_distinct)                                                                            \
    EACH(localize)                                                                                 \
    EACH(renumber)                                                                                 \
    EACH(sort_rows)                                                                                \
    EACH(select_lengths)                                                                           \
    EACH(select_rows)                                                                              \
    EACH(add_lengths)                                                                              \
    ROWS(append_rows)                                                                              \
    ROWS(transpose_keys)                                                                           \
    EACH(key_starts)                                                                               \
    EACH(transpose_entries)                                                                        \
    EACH(mark_inconsistent_rows)                                                                   \
    ROWS(find_row_properties)                                                                      \
    SUM(count_properties, PROPERTY_COUNTS)

/* One part of a caller's rows, as in hoist_csr.
 * import_lengths adds each row's length to `cursors`, and marks rows whose bounds are wrong.
 * import_columns appends each entry at its row's cursor: its column in the owners' numbering, and
 * where its value lies, counted from `first_value`. It marks rows with a column out of range.
 * The caller's rows from run_starts[r] on have the owners' numbers from run_targets[r] on. */
struct import_args {
    const void *row_starts, *columns, *column_map;
    const int64_t *run_starts, *run_targets;
    int64_t *cursors, *global_columns, *sources, *mark;
    int64_t n, first_row, first_value, entries, column_offset, map_length, order, runs;
    int index_bytes, index_base, lanes;
};
#define import_lengths_args import_args
#define import_columns_args import_args

/* Items are entries. Raises *found unless each value lies at its entry's own position. */
struct find_permuted_values_args {
    const int64_t *sources;
    int64_t *found;
    int64_t n;
};

/* What count_values learns; all start as zero. The exponents are those of the rows' largest
 * entries, shifted as in vector.h; the lowest is kept as EXPONENT_NOT_FINITE less its value. */
struct value_range {
    int64_t highest, lowest, not_finite_mark;
    int64_t differs; /* not zero if copy_values has found other entries than it was given */
};

/* Joins a sorted pattern with the values in `raw`. The pattern's `values` are their positions, or
 * NULL if they lie in its order. Repeated columns are added and zeros dropped. count_values writes
 * lengths to to.starts; copy_values fills the values of `to`, scaling by 2^exponent, and its
 * columns unless they are the pattern's. Given a `range`, copy_values fills that in too, and only
 * checks the columns, which are those of earlier values. */
struct values_args {
    struct csr pattern, to;
    const void *raw;
    struct value_range *range;
    int64_t n;
    int exponent, lanes;
};
#define count_values_args values_args
#define copy_values_args values_args

/* to_i = first + step * i. */
struct sequence_args {
    int64_t *to;
    int64_t n, first, step;
};

/* Items are global numbers. Those outside [first, first + owned) are counted in *count and, given
 * `foreign`, listed there in any order. */
struct list_foreign_args {
    const int64_t *global;
    int64_t *foreign, *count;
    int64_t n, first, owned;
};

/* Items are sorted numbers. `places` gets 1 for the first of equal ones, and otherwise 0. After a
 * scan of that, a launch with `distinct` lists them there. */
struct list_distinct_args {
    const int64_t *sorted;
    int64_t *places, *distinct;
    int64_t n;
};

/* Items are global numbers, which become local ones. */
struct localize_args {
    const int64_t *global, *ghost_ids;
    int32_t *local;
    int64_t n, first, owned, ghosts;
};

/* Items are local numbers: to_i = from_i below `kept`, else map[from_i - kept]. */
struct renumber_args {
    const int32_t *from, *map;
    int32_t *to;
    int64_t n, kept;
};

struct sort_rows_args {
    struct csr m;
    int64_t n;
};

/* Takes the rows in `list`, or without one those from `first_row` on. select_lengths writes their
 * lengths to to.starts; select_rows fills `to`. */
struct select_args {
    struct csr from;
    struct global_csr to;
    const int32_t *list;
    const int64_t *ghost_ids;
    int64_t n, first_row, first_column, owned;
    int size; /* of an entry, in scalars */
};
#define select_lengths_args select_args
#define select_rows_args select_args

/* Row i of `from` goes to row targets[i], or without targets to row i; no two go to the same.
 * add_lengths adds its length to that row's cursor; append_rows copies it there and moves on. */
struct append_args {
    struct csr from, to;
    const int32_t *targets;
    int64_t *cursors;
    int64_t n;
    int lanes;
};
#define add_lengths_args append_args
#define append_rows_args append_args

/* A key is column << 32 | row. transpose_keys writes one per entry of `from`. Once they are sorted,
 * transpose_entries, whose items are keys, fills the columns and values of `to`. */
struct transpose_args {
    struct csr from, to;
    int64_t *keys;
    int64_t n;
    int lanes;
};
#define transpose_keys_args transpose_args
#define transpose_entries_args transpose_args

/* starts_i is the position of the first of `count` sorted keys with key >> 32 at least i. */
struct key_starts_args {
    const int64_t *keys;
    int64_t *starts;
    int64_t n, count;
};

/* Marks empty rows where b is not zero. */
struct mark_inconsistent_rows_args {
    struct csr m;
    const void *b;
    int64_t *mark;
    int64_t n;
};

enum { NARROW_BAND = 12 };

/* The numbers of rows of each kind. */
enum row_property {
    ROWS_POSITIVE, /* the diagonal has a positive real part */
    ROWS_NEGATIVE, /* a negative one */
    ROWS_EMPTY,
    ROWS_UNSYMMETRIC,    /* the row differs from the conjugated column by more than rounding */
    ROWS_NONZERO_SUM,    /* its sum is not zero to rounding */
    ROWS_NOT_DOMINANT,   /* its diagonal is smaller than the rest together */
    ROWS_WIDE,           /* it has an own column further than NARROW_BAND from the diagonal */
    ROWS_LEADING,        /* it has no column before the diagonal */
    ROWS_SMALL_DIAGONAL, /* its diagonal is not zero, but under a thousandth of its 1-norm */
    ROWS_SKEW,     /* it has an entry, above rounding, that is minus its conjugated mirror image */
    ROWS_DIAGONAL, /* its only entry that is not zero is the diagonal */
    ROWS_BALANCED, /* its sum is under a twentieth of its diagonal */
    ROWS_NOT_MIRRORED,      /* it differs from the column itself, unconjugated */
    ROWS_FAR_FROM_DOMINANT, /* the rest together is over 1.8 times its diagonal */
    /* Its entries exceed their mirror images by 0.2% of the diagonal in all, or by 85%. For upwind
     * differences that share is about P / (P + 2 dimensions), with P the cell's Peclet number. */
    ROWS_CONVECTIVE,
    ROWS_TRANSPORTED,
    PROPERTY_COUNTS
};

/* Sets a bit in kinds_i for each of those that row i of a square matrix has, and marks rows whose
 * diagonal is zero: in zero_marks[0] all, in zero_marks[1] those that are not empty.
 *
 * `mirrors`, which may be NULL, saves searching for transposed entries again in the same pattern.
 * For entry (i, j) it keeps one more than the place of (j, i) in its row, or zero. */
struct find_row_properties_args {
    struct csr m;
    struct global_csr remote;
    uint8_t *mirrors;
    uint16_t *kinds;
    int64_t *zero_marks;
    int64_t n, first;
    int lanes;
};

/* Counts the rows of each kind. */
struct count_properties_args {
    const uint16_t *kinds;
    struct number *sums;
    int64_t n;
    int sum_count;
};

#endif
