/* Restarted GMRES (Saad and Schultz), preconditioned from the right, and FGMRES, which stores each
 * M v. The Hessenberg matrix is reduced by Givens rotations on the device.
 *
 * Classical Gram-Schmidt takes two reductions however long the basis. One pass multiplies the
 * basis's loss of orthogonality by at most the factor by which it shortens the vector, and a second
 * pass follows whenever that bound would exceed the root of epsilon. Basis vectors are allocated as
 * they are needed. */
#include "sparse/krylov/cycle.h"

#include "gpu/kernels/sparse/table.h"

struct gmres {
    struct gmres_args args; /* `column` counts the finished iterations */
    const void **basis;
    const void **directions; /* M times the basis, in the flexible form; else NULL */
    void *work[2];
};

static void run(const struct krylov_cycle *cycle, const struct gmres *g, gpu_launcher *kernel)
{
    gpu_launch(cycle->matrix->range.owners->queue, kernel, &g->args);
}

/* y = R^-1 g, then x += M V y or, flexibly, x += Z y */
static void complete(const struct krylov_cycle *cycle, void *x)
{
    const struct gmres *g = cycle->state;
    const int count = g->args.column;
    const struct number *y = g->args.coefficients;
    if (count == 0)
        return;
    run(cycle, g,
        cycle->matrix->range.owners->queue->backend->sparse[cycle->matrix->range.type]
            ->gmres_solve);
    if (g->directions) {
        vector_combine(&cycle->matrix->range, (struct combination){x, x, .coefficients = y},
                       g->directions, count);
        return;
    }
    vector_combine(&cycle->matrix->range, (struct combination){g->work[0], .coefficients = y},
                   g->basis, count);
    operator_apply(cycle->preconditioner, g->work[0], g->work[1]);
    vector_add(&cycle->matrix->range, x, 1, g->work[1]);
}

static struct gmres allocate(const struct krylov_cycle *cycle, struct scope *scope)
{
    const int64_t m = cycle->restart, size = sizeof(struct number);
    struct gmres g = {.args = {.s = scope_zeros(scope, 1, sizeof *g.args.s), .n = 1}};
    struct number **const arrays[] = {&g.args.cosines, &g.args.sines,  &g.args.rhs,
                                      &g.args.first,   &g.args.second, &g.args.coefficients};
    for (size_t i = 0; i < sizeof arrays / sizeof(void *); i++)
        *arrays[i] = scope_device(scope, m + 1, size);
    g.args.triangle = scope_device(scope, m * (m + 1) / 2, size);
    g.basis = scope_host(scope, m + 1, sizeof(void *));
    if (cycle->flexible)
        g.directions = scope_host(scope, m, sizeof(void *));
    for (int i = 0; i < 2 && !g.directions; i++)
        g.work[i] = vector_new(&cycle->matrix->range, scope);
    return g;
}

/* Makes w orthogonal to the basis so far, takes in its column, and fetches the scalars. */
static bool orthogonalize(const struct krylov_cycle *cycle, struct gmres *g, void *w,
                          struct gmres_scalars *now)
{
    struct owners *owners = cycle->matrix->range.owners;
    struct gmres_scalars *s = g->args.s;
    const int count = g->args.column + 1;
    for (g->args.twice = false;; g->args.twice = true) {
        struct number *h = g->args.twice ? g->args.second : g->args.first;
        /* h = V^H w, w -= V h */
        vector_dots(&cycle->matrix->range, h, w, g->basis, count);
        vector_combine(&cycle->matrix->range, (struct combination){w, w, h, true, .sums = &s->ww},
                       g->basis, count);
        owners_sum(owners, &s->ww, 1);
        run(cycle, g, owners->queue->backend->sparse[cycle->matrix->range.type]->gmres_rotate);
        if (!owners_fetch(owners, now, s, sizeof *now))
            return false;
        if (g->args.twice || !now->again)
            return true;
    }
}

hoist_reason gmres_cycle(struct krylov_cycle *cycle, struct scope *scope)
{
    const struct vector_space *space = &cycle->matrix->range;
    const struct gpu_sparse_kernels *kernels = space->owners->queue->backend->sparse[space->type];
    struct gmres g = allocate(cycle, scope);
    struct gmres_scalars now = {0}, *s = g.args.s;
    if (!owners_agree(space->owners))
        return HOIST_ITERATING;
    cycle->complete = complete;
    cycle->state = &g;

    /* w = r, g = |w| e_1 */
    void *w = cycle->r;
    vector_dots(space, &s->ww, w, VECTORS(w));
    run(cycle, &g, kernels->gmres_start);
    for (bool more = true; more;) {
        /* v_j = w / |w|, w = A M v_j */
        const int j = g.args.column;
        vector_combine(space, (struct combination){w, .coefficients = &s->scale}, VECTORS(w));
        g.basis[j] = w;
        void *z = g.directions ? vector_new(space, scope) : g.work[0];
        if (g.directions)
            g.directions[j] = z;
        w = vector_new(space, scope);
        operator_apply(cycle->preconditioner, g.basis[j], z);
        operator_apply(cycle->matrix, z, w);
        if (!orthogonalize(cycle, &g, w, &now) || now.stop)
            break;
        g.args.column++;
        more = cycle->step(cycle->driver, now.norm) && !now.exhausted &&
               g.args.column < cycle->restart;
    }
    complete(cycle, cycle->x);
    cycle->complete = NULL;
    cycle->state = NULL;
    return owners_agree(space->owners) ? (hoist_reason)now.stop : HOIST_ITERATING;
}
