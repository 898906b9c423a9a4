/* BiCGStab (van der Vorst), preconditioned from the right. It keeps six vectors beside x and r. An
 * iteration has two products and three reductions. */
#include "sparse/krylov/cycle.h"

#include "gpu/kernels/sparse/table.h"

#include <math.h>

hoist_reason bicgstab_cycle(struct krylov_cycle *cycle, struct scope *scope)
{
    const struct vector_space *space = &cycle->matrix->range;
    struct gpu_queue *queue = space->owners->queue;
    void *r = cycle->r, *shadow = vector_new(space, scope), *p = vector_new(space, scope);
    void *y = vector_new(space, scope), *v = vector_new(space, scope);
    void *z = vector_new(space, scope), *t = vector_new(space, scope);
    struct bicgstab_scalars now, *s = scope_zeros(scope, 1, sizeof *s);
    if (!owners_agree(space->owners))
        return HOIST_ITERATING;

    /* shadow = p = r, rho = shadow^H r */
    vector_copy(space, shadow, r);
    vector_copy(space, p, r);
    vector_dots(space, &s->rho, r, VECTORS(r));
    for (;;) {
        /* v = A M p, alpha = rho / shadow^H v, r -= alpha v */
        operator_apply(cycle->preconditioner, p, y);
        operator_apply(cycle->matrix, y, v);
        vector_dots(space, &s->shadow_v, v, VECTORS(shadow));
        GPU_RUN_UNTYPED(queue, bicgstab_alpha, .s = s, .n = 1);
        vector_combine(space, (struct combination){r, r, &s->alpha, .subtract = true}, VECTORS(v));

        /* t = A M r, omega = t^H r / t^H t, r -= omega t, x += alpha M p + omega M r */
        operator_apply(cycle->preconditioner, r, z);
        operator_apply(cycle->matrix, z, t);
        vector_dots(space, &s->rt, t, VECTORS(r, t));
        GPU_RUN_UNTYPED(queue, bicgstab_omega, .s = s, .n = 1);
        vector_combine(space, (struct combination){r, r, &s->omega, true, &s->rr, .other = shadow},
                       VECTORS(t));
        owners_sum_begin(space->owners, &s->rr, 2);
        vector_combine(space, (struct combination){cycle->x, cycle->x, .coefficients = &s->alpha},
                       VECTORS(y, z));
        owners_sum_end(space->owners, &s->rr, 2);
        if (!owners_fetch(space->owners, &now, s, sizeof now))
            return HOIST_ITERATING;
        if (now.stop || !cycle->step(cycle->driver, sqrt(now.rr.re)))
            return (hoist_reason)now.stop;

        /* p = r + beta (p - omega v) */
        GPU_RUN_UNTYPED(queue, bicgstab_direction, .s = s, .n = 1);
        vector_combine(space, (struct combination){p, r, .coefficients = &s->of_p}, VECTORS(p, v));
    }
}
