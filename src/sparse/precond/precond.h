/* How a preconditioner is described and built on the owners. What comes out is an operator.
 *
 * A configuration is a tree: each node has a type and options of its own, and its children
 * configure the solvers inside it, such as a smoother or the solver of a block. */
#ifndef HOIST_SPARSE_PRECOND_PRECOND_H
#define HOIST_SPARSE_PRECOND_PRECOND_H

#include "core/options.h"
#include "sparse/matrix/properties.h"
#include "sparse/matrix/subspace.h"
#include "sparse/nodal/coordinates.h"

#include <hoist/preconditioner.h>

struct precond_config {
    const struct precond_type *type;
    const struct options *options;
    const struct precond_config *inner; /* the type says what each stands for */
    int inner_count;
};

/* Both matrices are packed, and have their CSR form. */
struct precond_input {
    struct sparse_matrix *matrix;
    struct sparse_matrix *applied; /* the matrix or, for the transposed operator, its transpose */
    struct matrix_properties properties;
    int spread; /* the largest row is about 2^spread times the smallest */
    int block_size;
    const struct subspace *near_null_space; /* may be NULL */
    /* A direct solver for the matrix's pattern, which outlasts the operator. Both orientations
     * share its factor. If it is NULL, a factorization makes one of its own. */
    struct direct *direct;
    struct coordinates *coordinates; /* of the rows; may be NULL */
    struct fields *fields;           /* likewise */
    struct subspace *null_space;     /* likewise */
    struct edge_spaces *edge_spaces; /* NULL unless the rows are edge elements */
};

struct precond_report {
    hoist_preconditioner_info *info; /* a hierarchy adds its levels */
    /* This owner's first row with a zero that the method would divide by, or -1. That is no fault,
     * since the caller may have another method to try. */
    int64_t zero_row;
    bool zero_is_pivot; /* it arose in a factorization, and is not the matrix's own */
};

struct precond_type {
    /* Optional: sets the fault or report->zero_row if the method cannot take this matrix. */
    void (*check)(const struct precond_input *input, struct precond_report *report);
    /* Collective. NULL on all owners after a fault, or if one has set report->zero_row. */
    struct linear_operator *(*create)(const struct precond_input *input,
                                      const struct precond_config *config,
                                      struct precond_report *report);
    bool definite; /* the operator is Hermitian and positive definite for every matrix */
};

/* Each line of the table in core/option_table.h names one, which its own file defines. */
#define DECLARE_PRECONDITIONER(CHOICE, name, word)                                                 \
    extern const struct precond_type name##_preconditioner;
PRECONDITIONER_TABLE(DECLARE_PRECONDITIONER)
#undef DECLARE_PRECONDITIONER

/* Checks and creates, with the result of `create`. */
struct linear_operator *precond_create(const struct precond_input *input,
                                       const struct precond_config *config,
                                       struct precond_report *report);

/* The same for a solver inside the one that is being built from `outer`. It packs the matrix and
 * finds its properties, and a zero pivot is a fault. The matrix may be NULL after a fault. */
struct linear_operator *precond_create_inner(const struct precond_input *outer,
                                             struct sparse_matrix *matrix,
                                             const struct precond_config *config);

typedef struct linear_operator *precond_constructor(const struct precond_input *input,
                                                    const struct precond_config *config,
                                                    struct precond_report *report);

/* Calls `create` with the input's matrix replaced by a changed one on the same rows, which this
 * takes over. That may be NULL after a fault. */
struct linear_operator *precond_create_for(const struct precond_input *input,
                                           struct sparse_matrix *matrix, int spread,
                                           const struct precond_config *config,
                                           struct precond_report *report,
                                           precond_constructor *create);

/* A child of a configuration, or NULL where there is none or it has no type. */
const struct precond_config *precond_inner(const struct precond_config *config, int index);

/* The `check` of a method that divides by every diagonal entry. */
void precond_check_diagonal(const struct precond_input *input, struct precond_report *report);

/* operator_finish after a factorization, in which this owner's first zero pivot was in
 * `zero_row`. */
struct linear_operator *precond_finish_factors(struct linear_operator *op, int64_t zero_row,
                                               struct precond_report *report);

/* Adds a level's sizes to the report. Collective. */
void precond_report_level(struct precond_report *report, const struct sparse_matrix *matrix);

#endif
