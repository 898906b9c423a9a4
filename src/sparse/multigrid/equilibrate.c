/* Multigrid for a matrix whose rows have been scaled.
 *
 * Couplings and Galerkin products add entries of different rows, so they need rows in common units.
 * Symmetry shows which units those are. If D^-1 A, with D the diagonal, is clearly nearer to
 * symmetric than A, the hierarchy is built for that, and M = cycle(D^-1 A) D^-1. */
#include "sparse/multigrid/amg.h"

#include "gpu/kernels/sparse/table.h"
#include "sparse/matrix/remote_rows.h"
#include "sparse/precond/smoother.h"

struct equilibrated {
    struct precond base;
    struct vectors space;
    struct precond *cycle;
    void *weights, *scaled;
    bool transposed;
};

static void apply(void *self, const void *x, void *y)
{
    const struct equilibrated *e = self;
    if (e->transposed) {
        e->cycle->apply(e->cycle, x, y);
        vector_weigh(&e->space, y, e->weights, 1, y);
    } else {
        vector_weigh(&e->space, e->scaled, e->weights, 1, x);
        e->cycle->apply(e->cycle, e->scaled, y);
    }
}

static void release(struct precond *self)
{
    precond_destroy(((struct equilibrated *)self)->cycle);
}

static bool scaling_restores_symmetry(const struct sparse_matrix *a)
{
    struct owners *owners = a->range.owners;
    struct scope scope = scope_open(&owners->gpu);
    struct number skews[2], *sums = scope_device(&scope, 2, sizeof *sums);
    void *weights = row_weights(a, &scope, WEIGHT_DIAGONAL);
    halo_extend(a->halo, weights);
    const struct remote_rows remote = fetch_ghost_rows(a->halo, a, &scope);
    GPU_RUN_SPARSE(owners->queue, a->range.type, measure_skew, .m = a->csr, .remote = remote.csr,
                   .weights = weights, .sums = sums, .n = a->range.n, .first = a->range.first,
                   .sum_count = 2);
    owners_sum(owners, sums, 2);
    owners_fetch(owners, skews, sums, sizeof skews);
    scope_close(&scope);
    return skews[1].re < 0.75 * skews[0].re;
}

static struct precond *create_equilibrated(struct amg_problem problem,
                                           const struct options *options,
                                           hoist_preconditioner_info *info)
{
    const struct sparse_matrix *a = problem.matrix;
    struct owners *owners = a->range.owners;
    struct equilibrated *e =
        precond_begin(owners, sizeof *e, (struct precond){.apply = apply, .release = release});
    if (!e)
        return NULL;
    e->space = a->range;
    e->transposed = problem.transpose != NULL;
    e->weights = row_weights(a, &e->base.scope, WEIGHT_DIAGONAL);
    e->scaled = vector_new(&e->space, &e->base.scope);

    struct sparse_matrix *diagonal = sparse_diagonal(a, e->weights);
    problem.matrix = sparse_pack(sparse_multiply(diagonal, a, true));
    sparse_release(diagonal);
    problem.transpose = e->transposed ? sparse_pack(sparse_transpose(problem.matrix)) : NULL;
    if (owners_agree(owners)) {
        problem.properties = sparse_find_properties(problem.matrix);
        problem.spread = 0;
        e->cycle = amg_create_hierarchy(&problem, options, info);
    }
    sparse_release(problem.transpose);
    sparse_release(problem.matrix);
    return precond_finish(owners, &e->base);
}

struct precond *amg_create(const struct amg_problem *problem, const struct options *options,
                           hoist_preconditioner_info *info)
{
    const bool scaled = !problem->properties.hermitian && problem->spread >= UNEVEN_SPREAD &&
                        scaling_restores_symmetry(problem->matrix);
    return scaled ? create_equilibrated(*problem, options, info)
                  : amg_create_hierarchy(problem, options, info);
}
