/* Algebraic multigrid as a preconditioner: its check, and the equilibration of its matrix.
 *
 * Couplings and Galerkin products add entries of different rows, so they need rows in common units.
 * Symmetry shows which units those are. If D^-1 A, with D the diagonal, is clearly nearer to
 * symmetric than A, the hierarchy is built for that. */
#include "sparse/multigrid/amg.h"

#include "gpu/kernels/sparse/table.h"
#include "sparse/matrix/remote_rows.h"
#include "sparse/precond/jacobi.h"

static bool scaling_restores_symmetry(const struct sparse_matrix *a)
{
    struct owners *owners = a->op.range.owners;
    struct scope scope = scope_open(&owners->gpu);
    struct number skews[2], *sums = scope_device(&scope, 2, sizeof *sums);
    void *weights = row_weights(a, &scope, WEIGHT_DIAGONAL);
    halo_extend(a->halo, weights);
    const struct remote_rows remote = fetch_ghost_rows(a->halo, a, &scope);
    GPU_RUN_SPARSE(owners->queue, a->op.range.type, measure_skew, .m = a->csr, .remote = remote.csr,
                   .weights = weights, .sums = sums, .n = a->op.range.n, .first = a->op.range.first,
                   .sum_count = 2);
    owners_sum(owners, sums, 2);
    owners_fetch(owners, skews, sums, sizeof skews);
    scope_close(&scope);
    return skews[1].re < 0.75 * skews[0].re;
}

/* D^-1 A */
static struct sparse_matrix *divide_rows(const struct sparse_matrix *a)
{
    struct scope scope = scope_open(a->op.scope.gpu);
    struct sparse_matrix *scaling = sparse_diagonal(a, row_weights(a, &scope, WEIGHT_DIAGONAL));
    scope_close(&scope);
    struct sparse_matrix *scaled = sparse_pack(sparse_multiply(scaling, a, true));
    sparse_release(scaling);
    return scaled;
}

/* M = cycle(D^-1 A) D^-1, and M^T = D^-1 cycle(D^-1 A)^T */
static struct linear_operator *create_equilibrated(const struct precond_input *input,
                                                   const struct precond_config *config,
                                                   struct precond_report *report)
{
    const bool transposed = input->applied != input->matrix;
    struct precond_input scaled = *input;
    struct linear_operator *cycle = NULL;
    scaled.matrix = divide_rows(input->matrix);
    scaled.applied =
        transposed ? sparse_pack(sparse_transpose(scaled.matrix)) : sparse_retain(scaled.matrix);
    if (scaled.applied) {
        scaled.properties = sparse_find_properties(scaled.matrix);
        scaled.spread = 0;
        cycle = amg_create_hierarchy(&scaled, config, report);
    }
    sparse_release(scaled.applied);
    sparse_release(scaled.matrix);

    struct linear_operator *scaling = jacobi_create(input->matrix, WEIGHT_DIAGONAL);
    struct linear_operator *m =
        transposed ? operator_compose(scaling, cycle) : operator_compose(cycle, scaling);
    operator_release(scaling);
    operator_release(cycle);
    return m;
}

static struct linear_operator *create(const struct precond_input *input,
                                      const struct precond_config *config,
                                      struct precond_report *report)
{
    const bool equilibrates = !input->properties.hermitian && input->spread >= UNEVEN_SPREAD &&
                              scaling_restores_symmetry(input->matrix);
    return equilibrates ? create_equilibrated(input, config, report)
                        : amg_create_hierarchy(input, config, report);
}

static void check(const struct precond_input *input, struct precond_report *report)
{
    const struct linear_operator *a = &input->matrix->op;
    if (scalar_is_complex(a->range.type))
        fault_set_verbatim(a->scope.fault, HOIST_ERROR_UNSUPPORTED,
                           "preconditioner=amg takes real matrices only; use ilu or chebyshev");
    else
        report->zero_row = input->properties.nonempty_zero_row;
}

const struct precond_type amg_preconditioner = {check, .create = create};
