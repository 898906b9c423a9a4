/* Conjugate gradients, and the flexible form that tolerates a varying preconditioner.
 * An iteration has one product, three vector kernels and three reductions. */
#include "sparse/krylov/krylov.h"

#include "gpu/run.h"

#include <math.h>

/* Fetches the scalars, and returns whether to go on. */
static bool step(struct krylov *k, const struct cg_scalars *on_device, hoist_reason *breakdown)
{
    struct cg_scalars s;
    if (!owners_fetch(k->space.owners, &s, on_device, sizeof s))
        return false;
    *breakdown = (hoist_reason)s.stop;
    const struct number square =
        k->norm_kind == NORM_UNPRECONDITIONED ? s.rr : (k->norm_kind == NORM_NATURAL ? s.rz : s.zz);
    return !s.stop && krylov_step(k, sqrt(fabs(square.re)));
}

hoist_reason cg_cycle(struct krylov *k, struct scope *scope)
{
    const struct vectors *space = &k->space;
    struct gpu_queue *queue = space->owners->queue;
    const bool flexible = k->method == KRYLOV_FCG, needs_z = k->norm_kind != NORM_UNPRECONDITIONED;
    void *r = k->r, *z = vector_new(space, scope), *p = vector_new(space, scope);
    void *q = vector_new(space, scope);
    struct cg_scalars *s = scope_zeros(scope, 1, sizeof *s);
    hoist_reason breakdown = HOIST_ITERATING;
    if (!owners_agree(space->owners))
        return breakdown;

    krylov_precondition(k, r, p);
    vector_dots(space, &s->rz, p, VECTORS(r));
    for (;;) {
        /* q = A p, alpha = r^H z / p^H q, r -= alpha q, x += alpha p */
        krylov_apply(k, p, q, &s->pq);
        GPU_RUN_UNTYPED(queue, cg_step_length, .s = s, .n = 1);
        vector_combine(space,
                       (struct combination){r, r, &s->alpha, .subtract = true, .sums = &s->rr},
                       VECTORS(q));
        owners_sum_begin(space->owners, &s->rr, 1);
        vector_combine(space, (struct combination){k->x, k->x, .coefficients = &s->alpha},
                       VECTORS(p));
        owners_sum_end(space->owners, &s->rr, 1);
        if (!needs_z && !step(k, s, &breakdown))
            return breakdown;

        /* z = M r, beta = r^H z / (the last r^H z) or, flexibly, -q^H z / p^H q, p = z + beta p */
        krylov_precondition(k, r, z);
        vector_dots(space, &s->rz, z, (const void *const[]){r, z, q},
                    1 + (needs_z || flexible) + flexible);
        if (needs_z && !step(k, s, &breakdown))
            return breakdown;
        GPU_RUN_UNTYPED(queue, cg_direction, .s = s, .n = 1, .flexible = flexible,
                        .epsilon = scalar_epsilon(space->type));
        vector_combine(space, (struct combination){p, z, .coefficients = &s->beta}, VECTORS(p));
    }
}
