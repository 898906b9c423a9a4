/* Algebraic multigrid as a preconditioner: which matrices suit it, and how they are prepared.
 *
 * Dirichlet rows are taken out where they may be all that keeps the matrix from being definite.
 *
 * Couplings and Galerkin products add entries of different rows, so they need rows in common units.
 * Symmetry shows which units those are. If D^-1 A, with D the diagonal, is clearly nearer to
 * symmetric than A, the hierarchy is built for that. */
#include "sparse/multigrid/amg.h"

#include "gpu/kernels/sparse/table.h"
#include "sparse/matrix/remote_rows.h"
#include "sparse/multigrid/dirichlet.h"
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
    struct sparse_matrix *scaled = sparse_multiply(scaling, a, true);
    sparse_release(scaling);
    return scaled;
}

/* M = cycle(D^-1 A) D^-1, and M^T = D^-1 cycle(D^-1 A)^T */
static struct linear_operator *create_equilibrated(const struct precond_input *input,
                                                   const struct precond_config *config,
                                                   struct precond_report *report)
{
    const bool transposed = input->applied != input->matrix;
    struct linear_operator *cycle = precond_create_for(input, divide_rows(input->matrix), 0, config,
                                                       report, amg_create_hierarchy);
    struct linear_operator *scaling = jacobi_create(input->matrix, WEIGHT_DIAGONAL);
    struct linear_operator *m =
        transposed ? operator_compose(scaling, cycle) : operator_compose(cycle, scaling);
    operator_release(scaling);
    operator_release(cycle);
    return m;
}

static struct linear_operator *create_scaled(const struct precond_input *input,
                                             const struct precond_config *config,
                                             struct precond_report *report)
{
    const struct matrix_properties *properties = &input->properties;
    const bool equilibrates = !properties->hermitian && !properties->symmetric &&
                              input->spread >= UNEVEN_SPREAD &&
                              scaling_restores_symmetry(input->matrix);
    return equilibrates ? create_equilibrated(input, config, report)
                        : amg_create_hierarchy(input, config, report);
}

static struct linear_operator *create(const struct precond_input *input,
                                      const struct precond_config *config,
                                      struct precond_report *report)
{
    const bool eliminates = input->properties.diagonal_rows && input->properties.sign == 0 &&
                            sparse_global_rows(input->matrix) > config->options->coarse_size;
    return eliminates ? dirichlet_create(input, config, report, create_scaled)
                      : create_scaled(input, config, report);
}

static void check(const struct precond_input *input, struct precond_report *report)
{
    report->zero_row = input->properties.nonempty_zero_row;
}

/* A strong magnetic field lifts the lowest eigenvalue, which no single row shows. Then a few steps
 * of l1-Jacobi go on gaining; for a Laplacian the gain of step k falls like 3 / (4 k). */
static bool relaxation_stalls(const struct sparse_matrix *a)
{
    struct scope scope = scope_open(a->op.scope.gpu);
    const double factor = estimate_jacobi_factor(a, row_weights(a, &scope, WEIGHT_L1), 1, 16);
    scope_close(&scope);
    return factor > 0.93;
}

/* The wave number's sum is about (k L)^2 / 4 in two dimensions, and more in three. Up to the limit,
 * the coarsest level resolves the waves. */
bool amg_finds_elliptic(const struct precond_input *input)
{
    const double least_share = 0.3, most_wave_number = 50;
    const struct sparse_matrix *a = input->matrix;
    struct owners *owners = a->op.range.owners;
    struct scope scope = scope_open(&owners->gpu);
    struct number found[ROW_CLASSES], *sums = scope_device(&scope, ROW_CLASSES, sizeof *sums);
    GPU_RUN_SPARSE(owners->queue, a->op.range.type, classify_rows, .m = a->csr, .sums = sums,
                   .n = a->op.range.n, .sum_count = ROW_CLASSES,
                   .magnetic = !input->properties.symmetric);
    owners_sum(owners, sums, ROW_CLASSES);
    owners_fetch(owners, found, sums, sizeof found);
    scope_close(&scope);
    return found[ROWS_ELLIPTIC].re > least_share * (double)sparse_global_rows(a) &&
           found[ROWS_WAVE_NUMBER].re < most_wave_number &&
           (input->properties.symmetric || !input->properties.hermitian || relaxation_stalls(a));
}

const struct precond_type amg_preconditioner = {check, .create = create};
