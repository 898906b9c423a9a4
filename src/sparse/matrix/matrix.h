/* A sparse matrix distributed by rows over the owners, possibly rectangular.
 *
 * Set-up works on its CSR form, whose rows are sorted and free of repeats. Once it is packed into
 * sliced ELL form it is an operator. A matrix does not change once it is made, so it can be shared.
 *
 * Functions that return a matrix are collective. After a fault, or given a NULL matrix, they return
 * NULL on all owners. */
#ifndef HOIST_SPARSE_MATRIX_MATRIX_H
#define HOIST_SPARSE_MATRIX_MATRIX_H

#include "dist/transport/halo.h"
#include "gpu/kernels/sparse/spmv.h"
#include "sparse/matrix/operator.h"

struct sparse_matrix {
    struct linear_operator op;
    struct partition *partition; /* of the rows */
    struct halo *halo;           /* of the columns */
    int64_t entries;             /* this owner's */
    struct scope csr_scope;
    struct csr csr;
    struct slices slices;
    int64_t slice_count, boundary_count, packed_entries;
    int lane_bits;
    bool single;                  /* the packed values are doubles rounded to floats */
    struct sparse_matrix *parent; /* holds the arrays that are not in the scopes, or NULL */
    uint8_t *mirrors;             /* see struct find_row_properties_args; may be NULL */
};

/* A matrix as an operator, and back. The first takes NULL; the second gives NULL for any other kind
 * of operator. */
static inline struct linear_operator *sparse_operator(struct sparse_matrix *m)
{
    return (struct linear_operator *)m;
}
const struct sparse_matrix *operator_as_sparse(const struct linear_operator *op);

static inline struct sparse_matrix *sparse_retain(struct sparse_matrix *m)
{
    operator_retain(sparse_operator(m));
    return m;
}

static inline void sparse_release(struct sparse_matrix *m)
{
    operator_release(sparse_operator(m));
}

/* A matrix is built in four steps: sparse_begin; row lengths written to csr.starts, then
 * sparse_reserve; the entries and `halo` filled in; sparse_finish. */
struct sparse_matrix *sparse_begin(struct owners *owners, hoist_type type,
                                   struct partition *partition);
void sparse_reserve(struct sparse_matrix *m);
/* Its two halves: the first sets `entries`, and the second takes the memory. */
void sparse_count_entries(struct sparse_matrix *m);
void sparse_reserve_entries(struct sparse_matrix *m);
struct sparse_matrix *sparse_finish(struct sparse_matrix *m);

/* sparse_reserve for a matrix whose entries are some of those of `pattern`. If they turn out to be
 * all, it borrows the starts and columns. It takes no memory for values. */
void sparse_reserve_within(struct sparse_matrix *m, struct sparse_matrix *pattern);

/* A matrix that borrows the pattern and halo of `model`, with room for its values. When packed, it
 * borrows the layout of the slices too, if the model has one. */
struct sparse_matrix *sparse_with_pattern_of(struct sparse_matrix *model);

/* Makes the halo and the local columns from global ones, sorts the rows, and finishes. */
struct sparse_matrix *sparse_localize(struct sparse_matrix *m, struct partition *column_partition,
                                      const int64_t *global_columns);

/* The matrix whose row i has a one in column stride * i + offset, and nothing else. */
struct sparse_matrix *sparse_injection(struct owners *owners, hoist_type type,
                                       struct partition *row_partition,
                                       struct partition *column_partition, int stride, int offset);

/* The identity, with rows and columns on different owners: it moves what it multiplies. */
static inline struct sparse_matrix *sparse_identity(struct owners *owners, hoist_type type,
                                                    struct partition *row_partition,
                                                    struct partition *column_partition)
{
    return sparse_injection(owners, type, row_partition, column_partition, 1, 0);
}

/* The diagonal matrix of `values`, a vector in the range of `model`. */
struct sparse_matrix *sparse_diagonal(const struct sparse_matrix *model, const void *values);

static inline int64_t sparse_global_rows(const struct sparse_matrix *m)
{
    return m->partition->starts[m->op.range.owners->size];
}

/* Collective. */
static inline int64_t sparse_global_entries(const struct sparse_matrix *m)
{
    return owners_reduce(m->op.range.owners, m->entries, MPI_SUM);
}

/* Adds the sliced ELL form. Like sparse_finish, it releases the matrix if it fails. */
struct sparse_matrix *sparse_pack(struct sparse_matrix *m);

/* Gives a model without values the layout of that form. It does not communicate. */
void sparse_lay_out(struct sparse_matrix *model);

/* sparse_pack for a matrix of doubles, rounding them to floats. Its products take and give doubles,
 * and no sums. */
struct sparse_matrix *sparse_pack_single(struct sparse_matrix *m);

/* A copy of a packed matrix with its values rounded to floats, for products only. */
struct sparse_matrix *sparse_single_copy(struct sparse_matrix *m);

/* The lanes that a kernel should give to a row, if each is to take about `per_lane` entries. */
int lanes_for_rows(const struct gpu *gpu, int64_t rows, int64_t entries, int per_lane);

static inline int sparse_lanes(const struct sparse_matrix *m, int per_lane)
{
    return lanes_for_rows(m->op.scope.gpu, m->op.range.n, m->entries, per_lane);
}

/* Frees the CSR form of a packed matrix that no one else holds. */
void sparse_drop_csr(struct sparse_matrix *m);

/* Runs the kernel `spmv` with the vectors and factors in `args`, interior rows overlapping the
 * halo exchange. The sum, if any, is this owner's. */
void sparse_spmv(const struct sparse_matrix *m, struct spmv_args args);

/* The same on each column, with one pass over the matrix and one exchange for all. */
void sparse_spmm(const struct sparse_matrix *m, struct spmm_terms terms);

/* A B, with each row sorted unless the result will only be the right factor of another product. */
struct sparse_matrix *sparse_multiply(const struct sparse_matrix *a, const struct sparse_matrix *b,
                                      bool sorted);

/* The same, but NULL without a fault if it would have over `most` entries on all owners
 * together. */
struct sparse_matrix *sparse_multiply_within(const struct sparse_matrix *a,
                                             const struct sparse_matrix *b, bool sorted,
                                             int64_t most);

/* The transpose, not conjugated. */
struct sparse_matrix *sparse_transpose(const struct sparse_matrix *a);

/* The transpose of this owner's rows alone, with a row for each own column and each ghost. */
struct csr sparse_transpose_local(const struct sparse_matrix *a, struct scope *scope);

#endif
