/* Restarted GMRES, preconditioned from the right, and the flexible form that stores each M v.
 *
 * Classical Gram-Schmidt takes two reductions however long the basis. One pass multiplies the
 * basis's loss of orthogonality by at most the factor by which it shortens the vector, and a second
 * pass follows whenever that bound would exceed the root of epsilon. Basis vectors are allocated as
 * they are needed. */
#include "sparse/krylov/krylov.h"

#include "gpu/kernels/sparse/table.h"

struct gmres {
    struct gmres_args args; /* `column` counts the finished iterations */
    const void **basis;
    const void **directions; /* M times the basis, in the flexible form; else NULL */
    void *work[2];
};

static void run(struct krylov *k, const struct gmres *g, gpu_launcher *kernel)
{
    gpu_launch(k->space.owners->queue, kernel, &g->args);
}

/* Adds the correction that the finished iterations give. */
static void complete(struct krylov *k, void *state, void *x)
{
    const struct gmres *g = state;
    const int count = g->args.column;
    const struct number *y = g->args.coefficients;
    if (count == 0)
        return;
    run(k, g, k->space.owners->queue->backend->sparse[k->space.type]->gmres_solve);
    if (g->directions) {
        vector_combine(&k->space, (struct combination){x, x, .coefficients = y}, g->directions,
                       count);
        return;
    }
    vector_combine(&k->space, (struct combination){g->work[0], .coefficients = y}, g->basis, count);
    krylov_precondition(k, g->work[0], g->work[1]);
    vector_add(&k->space, x, 1, g->work[1]);
}

static struct gmres allocate(const struct krylov *k, struct scope *scope)
{
    const int64_t m = k->restart, size = sizeof(struct number);
    struct gmres g = {.args = {.s = scope_zeros(scope, 1, sizeof *g.args.s), .n = 1}};
    struct number **const arrays[] = {&g.args.cosines, &g.args.sines,  &g.args.rhs,
                                      &g.args.first,   &g.args.second, &g.args.coefficients};
    for (size_t i = 0; i < sizeof arrays / sizeof(void *); i++)
        *arrays[i] = scope_device(scope, m + 1, size);
    g.args.triangle = scope_device(scope, m * (m + 1) / 2, size);
    g.basis = scope_host(scope, m + 1, sizeof(void *));
    if (k->method == KRYLOV_FGMRES)
        g.directions = scope_host(scope, m, sizeof(void *));
    for (int i = 0; i < 2 && !g.directions; i++)
        g.work[i] = vector_new(&k->space, scope);
    return g;
}

/* Makes w orthogonal to the basis so far, takes in its column, and fetches the scalars. */
static bool orthogonalize(struct krylov *k, struct gmres *g, void *w, struct gmres_scalars *now)
{
    struct owners *owners = k->space.owners;
    struct gmres_scalars *s = g->args.s;
    const int count = g->args.column + 1;
    for (g->args.twice = false;; g->args.twice = true) {
        struct number *h = g->args.twice ? g->args.second : g->args.first;
        vector_dots(&k->space, h, w, g->basis, count);
        vector_combine(&k->space, (struct combination){w, w, h, true, .sums = &s->ww}, g->basis,
                       count);
        owners_sum(owners, &s->ww, 1);
        run(k, g, owners->queue->backend->sparse[k->space.type]->gmres_rotate);
        if (!owners_fetch(owners, now, s, sizeof *now))
            return false;
        if (g->args.twice || !now->again)
            return true;
    }
}

hoist_reason gmres_cycle(struct krylov *k, struct scope *scope)
{
    const struct vectors *space = &k->space;
    const struct gpu_sparse_kernels *kernels = space->owners->queue->backend->sparse[space->type];
    struct gmres g = allocate(k, scope);
    struct gmres_scalars now = {0}, *s = g.args.s;
    if (!owners_agree(space->owners))
        return HOIST_ITERATING;
    k->complete = complete;
    k->state = &g;

    void *w = k->r;
    vector_dots(space, &s->ww, w, VECTORS(w));
    run(k, &g, kernels->gmres_start);
    for (bool more = true; more;) {
        /* v_j = w / |w|, w = A M v_j */
        const int j = g.args.column;
        vector_combine(space, (struct combination){w, .coefficients = &s->scale}, VECTORS(w));
        g.basis[j] = w;
        void *z = g.directions ? vector_new(space, scope) : g.work[0];
        if (g.directions)
            g.directions[j] = z;
        w = vector_new(space, scope);
        krylov_precondition(k, g.basis[j], z);
        krylov_apply(k, z, w, NULL);
        if (!orthogonalize(k, &g, w, &now) || now.stop)
            break;
        g.args.column++;
        more = krylov_step(k, now.norm) && !now.exhausted && g.args.column < k->restart;
    }
    complete(k, &g, k->x);
    k->complete = NULL;
    k->state = NULL;
    return owners_agree(space->owners) ? (hoist_reason)now.stop : HOIST_ITERATING;
}
