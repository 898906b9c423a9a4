/* BiCGStab (van der Vorst), preconditioned from the right. It keeps six vectors beside x and r. An
 * iteration has two products and three reductions. */
#include "sparse/krylov/cycle.h"

#include "gpu/kernels/sparse/table.h"

#include <math.h>

struct bicgstab {
    struct multivector shadow, p, y, v, z, t;
    struct bicgstab_scalars *s;
};

/* alpha = rho / shadow^H v, r -= alpha v */
static void take_half_step(const struct krylov_cycle *cycle, const struct bicgstab *b, int j)
{
    const struct vector_space *space = &cycle->matrix->range;
    struct bicgstab_scalars *s = &b->s[j];
    void *r = cycle->r.column[j], *v = b->v.column[j];
    vector_dots(space, &s->shadow_v, v, VECTORS(b->shadow.column[j]));
    GPU_RUN_UNTYPED(space->owners->queue, bicgstab_alpha, .s = s, .n = 1);
    vector_combine(space, (struct combination){r, r, &s->alpha, .subtract = true}, VECTORS(v));
}

/* omega = t^H r / t^H t, r -= omega t, x += alpha y + omega z */
static void stabilize(const struct krylov_cycle *cycle, const struct bicgstab *b, int j)
{
    const struct vector_space *space = &cycle->matrix->range;
    struct bicgstab_scalars *s = &b->s[j];
    void *x = cycle->x.column[j], *r = cycle->r.column[j], *t = b->t.column[j];
    vector_dots(space, &s->rt, t, VECTORS(r, t));
    GPU_RUN_UNTYPED(space->owners->queue, bicgstab_omega, .s = s, .n = 1);
    vector_combine(
        space, (struct combination){r, r, &s->omega, true, &s->rr, .other = b->shadow.column[j]},
        VECTORS(t));
    owners_sum_begin(space->owners, &s->rr, 2);
    vector_combine(space, (struct combination){x, x, .coefficients = &s->alpha},
                   VECTORS(b->y.column[j], b->z.column[j]));
    owners_sum_end(space->owners, &s->rr, 2);
}

/* p = r + beta (p - omega v) */
static void update_direction(const struct krylov_cycle *cycle, const struct bicgstab *b, int j)
{
    const struct vector_space *space = &cycle->matrix->range;
    void *p = b->p.column[j];
    GPU_RUN_UNTYPED(space->owners->queue, bicgstab_direction, .s = &b->s[j], .n = 1);
    vector_combine(space,
                   (struct combination){p, cycle->r.column[j], .coefficients = &b->s[j].of_p},
                   VECTORS(p, b->v.column[j]));
}

void bicgstab_cycle(struct krylov_cycle *cycle, struct scope *scope)
{
    const struct vector_space *space = &cycle->matrix->range;
    struct bicgstab b;
    struct multivector *const vectors[] = {&b.shadow, &b.p, &b.y, &b.v, &b.z, &b.t};
    for (size_t i = 0; i < sizeof vectors / sizeof(void *); i++)
        *vectors[i] = cycle_vectors(cycle, scope);
    b.s = scope_zeros(scope, cycle->x.count, sizeof *b.s);
    if (!owners_agree(space->owners))
        return;

    /* shadow = p = r, rho = shadow^H r */
    FOR_RUNNING (j, cycle) {
        const void *r = cycle->r.column[j];
        vector_copy(space, b.shadow.column[j], r);
        vector_copy(space, b.p.column[j], r);
        vector_dots(space, &b.s[j].rho, r, VECTORS(r));
    }
    while (cycle_is_running(cycle)) {
        /* y = M p, v = A y */
        cycle_apply(cycle, cycle->preconditioner, &b.p, &b.y);
        cycle_apply(cycle, cycle->matrix, &b.y, &b.v);
        FOR_RUNNING (j, cycle)
            take_half_step(cycle, &b, j);

        /* z = M r, t = A z */
        cycle_apply(cycle, cycle->preconditioner, &cycle->r, &b.z);
        cycle_apply(cycle, cycle->matrix, &b.z, &b.t);
        FOR_RUNNING (j, cycle)
            stabilize(cycle, &b, j);

        struct bicgstab_scalars now[COLUMNS_AT_ONCE];
        cycle_fetch(cycle, now, b.s, sizeof *now);
        FOR_RUNNING (j, cycle)
            if (cycle_step(cycle, j, now[j].stop, sqrt(now[j].rr.re)))
                update_direction(cycle, &b, j);
    }
}
