/* Preconditioned conjugate gradients (Hestenes and Stiefel), and flexible CG (Notay), which
 * tolerates a varying preconditioner. It keeps three vectors beside x and r. An iteration has one
 * product, three vector kernels and three reductions. */
#include "sparse/krylov/cycle.h"

#include "gpu/kernels/sparse/table.h"

#include <math.h>

static void test_norms(struct krylov_cycle *cycle, const struct cg_scalars *on_device)
{
    struct cg_scalars now[COLUMNS_AT_ONCE];
    cycle_fetch(cycle, now, on_device, sizeof *now);
    FOR_RUNNING (j, cycle) {
        const struct cg_scalars *s = &now[j];
        const struct number square = cycle->norm == NORM_UNPRECONDITIONED ? s->rr
                                     : cycle->norm == NORM_NATURAL        ? s->rz
                                                                          : s->zz;
        cycle_step(cycle, j, s->stop, sqrt(fabs(square.re)));
    }
}

/* alpha = r^H z / p^H q, r -= alpha q, x += alpha p */
static void take_step(const struct krylov_cycle *cycle, int j, struct cg_scalars *s, const void *p,
                      const void *q)
{
    const struct vector_space *space = &cycle->matrix->range;
    void *x = cycle->x.column[j], *r = cycle->r.column[j];
    GPU_RUN_UNTYPED(space->owners->queue, cg_step_length, .s = s, .n = 1);
    vector_combine(space, (struct combination){r, r, &s->alpha, .subtract = true, .sums = &s->rr},
                   VECTORS(q));
    owners_sum_begin(space->owners, &s->rr, 1);
    vector_combine(space, (struct combination){x, x, .coefficients = &s->alpha}, VECTORS(p));
    owners_sum_end(space->owners, &s->rr, 1);
}

void cg_cycle(struct krylov_cycle *cycle, struct scope *scope)
{
    const struct vector_space *space = &cycle->matrix->range;
    struct gpu_queue *queue = space->owners->queue;
    const bool flexible = cycle->flexible, needs_z = cycle->norm != NORM_UNPRECONDITIONED;
    const struct multivector r = cycle->r, z = cycle_vectors(cycle, scope);
    const struct multivector p = cycle_vectors(cycle, scope), q = cycle_vectors(cycle, scope);
    struct cg_scalars *s = scope_zeros(scope, r.count, sizeof *s);
    if (!owners_agree(space->owners))
        return;

    /* p = M r */
    cycle_apply(cycle, cycle->preconditioner, &r, &p);
    FOR_RUNNING (j, cycle)
        vector_dots(space, &s[j].rz, p.column[j], VECTORS(r.column[j]));
    while (cycle_is_running(cycle)) {
        /* q = A p */
        cycle_multiply_and_dot(cycle, &p, &q, &s->pq, sizeof *s);
        FOR_RUNNING (j, cycle)
            take_step(cycle, j, &s[j], p.column[j], q.column[j]);
        if (!needs_z)
            test_norms(cycle, s);

        /* z = M r, beta = r^H z / (the last r^H z) or, flexibly, -q^H z / p^H q, p = z + beta p */
        cycle_apply(cycle, cycle->preconditioner, &r, &z);
        FOR_RUNNING (j, cycle)
            vector_dots(space, &s[j].rz, z.column[j],
                        (const void *const[]){r.column[j], z.column[j], q.column[j]},
                        1 + (needs_z || flexible) + flexible);
        if (needs_z)
            test_norms(cycle, s);
        FOR_RUNNING (j, cycle) {
            GPU_RUN_UNTYPED(queue, cg_direction, .s = &s[j], .n = 1, .flexible = flexible,
                            .epsilon = scalar_epsilon(space->type));
            vector_combine(
                space, (struct combination){p.column[j], z.column[j], .coefficients = &s[j].beta},
                VECTORS(p.column[j]));
        }
    }
}
