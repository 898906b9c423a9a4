/* Preconditioned conjugate gradients (Hestenes and Stiefel), and flexible CG (Notay), which
 * tolerates a varying preconditioner. It keeps three vectors beside x and r. An iteration has one
 * product, three vector kernels and three reductions. */
#include "sparse/krylov/cycle.h"

#include "gpu/kernels/sparse/table.h"

#include <math.h>

/* Fetches the scalars, and returns whether to go on. */
static bool step(const struct krylov_cycle *cycle, const struct cg_scalars *on_device,
                 hoist_reason *breakdown)
{
    struct cg_scalars s;
    if (!owners_fetch(cycle->matrix->range.owners, &s, on_device, sizeof s))
        return false;
    *breakdown = (hoist_reason)s.stop;
    const struct number square =
        cycle->norm == NORM_UNPRECONDITIONED ? s.rr : (cycle->norm == NORM_NATURAL ? s.rz : s.zz);
    return !s.stop && cycle->step(cycle->driver, sqrt(fabs(square.re)));
}

hoist_reason cg_cycle(struct krylov_cycle *cycle, struct scope *scope)
{
    const struct vector_space *space = &cycle->matrix->range;
    struct gpu_queue *queue = space->owners->queue;
    const bool flexible = cycle->flexible, needs_z = cycle->norm != NORM_UNPRECONDITIONED;
    void *r = cycle->r, *z = vector_new(space, scope), *p = vector_new(space, scope);
    void *q = vector_new(space, scope);
    struct cg_scalars *s = scope_zeros(scope, 1, sizeof *s);
    hoist_reason breakdown = HOIST_ITERATING;
    if (!owners_agree(space->owners))
        return breakdown;

    /* p = M r */
    operator_apply(cycle->preconditioner, r, p);
    vector_dots(space, &s->rz, p, VECTORS(r));
    for (;;) {
        /* q = A p, alpha = r^H z / p^H q, r -= alpha q, x += alpha p */
        operator_apply_dot(cycle->matrix, p, q, &s->pq);
        GPU_RUN_UNTYPED(queue, cg_step_length, .s = s, .n = 1);
        vector_combine(space,
                       (struct combination){r, r, &s->alpha, .subtract = true, .sums = &s->rr},
                       VECTORS(q));
        owners_sum_begin(space->owners, &s->rr, 1);
        vector_combine(space, (struct combination){cycle->x, cycle->x, .coefficients = &s->alpha},
                       VECTORS(p));
        owners_sum_end(space->owners, &s->rr, 1);
        if (!needs_z && !step(cycle, s, &breakdown))
            return breakdown;

        /* z = M r, beta = r^H z / (the last r^H z) or, flexibly, -q^H z / p^H q, p = z + beta p */
        operator_apply(cycle->preconditioner, r, z);
        vector_dots(space, &s->rz, z, (const void *const[]){r, z, q},
                    1 + (needs_z || flexible) + flexible);
        if (needs_z && !step(cycle, s, &breakdown))
            return breakdown;
        GPU_RUN_UNTYPED(queue, cg_direction, .s = s, .n = 1, .flexible = flexible,
                        .epsilon = scalar_epsilon(space->type));
        vector_combine(space, (struct combination){p, z, .coefficients = &s->beta}, VECTORS(p));
    }
}
