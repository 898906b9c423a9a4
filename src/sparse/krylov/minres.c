/* MINRES (Paige and Saunders), for a Hermitian matrix and a definite preconditioner. It
 * minimizes the natural norm; for the others a recurrence carries the residual, or M times it, in
 * r. It keeps seven vectors beside x and r. An iteration has one product and three reductions. */
#include "sparse/krylov/cycle.h"

#include "gpu/kernels/sparse/table.h"

#include <math.h>

/* Iterations between looks at the progress. */
enum { REVIEW = 100 };

static void swap(void *pair[2])
{
    void *first = pair[0];
    pair[0] = pair[1];
    pair[1] = first;
}

hoist_reason minres_cycle(struct krylov_cycle *cycle, struct scope *scope)
{
    const struct vector_space *space = &cycle->matrix->range;
    struct gpu_queue *queue = space->owners->queue;
    /* Each pair holds the present vector and the one before it. */
    void *u[2], *z[2], *w[2], *q = vector_new(space, scope);
    for (int i = 0; i < 2; i++) {
        u[i] = scope_zeros(scope, space->n, scalar_bytes(space->type));
        w[i] = scope_zeros(scope, space->n, scalar_bytes(space->type));
        z[i] = vector_new(space, scope);
    }
    struct minres_scalars now, *s = scope_zeros(scope, 1, sizeof *s);
    if (!owners_agree(space->owners))
        return HOIST_ITERATING;

    /* u = r, z = M u, beta^2 = u^H z */
    vector_copy(space, u[0], cycle->r);
    operator_apply(cycle->preconditioner, u[0], z[0]);
    vector_dots(space, &s->uz, z[0], VECTORS(u[0]));
    GPU_RUN_SPARSE(queue, space->type, minres_start, .s = s, .n = 1);
    if (cycle->norm == NORM_PRECONDITIONED)
        vector_copy(space, cycle->r, z[0]);
    double earlier = INFINITY;
    for (int64_t step = 1;; step++) {
        /* Lanczos: u_next = (A z - alpha u) / beta - (beta / last beta) u_last, z_next = M u_next
         */
        operator_apply_dot(cycle->matrix, z[0], q, &s->zq);
        GPU_RUN_SPARSE(queue, space->type, minres_lanczos, .s = s, .n = 1);
        vector_combine(space, (struct combination){u[1], .coefficients = s->lanczos},
                       VECTORS(q, u[0], u[1]));
        operator_apply(cycle->preconditioner, u[1], z[1]);
        vector_dots(space, &s->uz, z[1], VECTORS(u[1]));

        /* Givens: w_next = (z / beta - delta w - epsilon w_last) / gamma, x += phi w_next */
        GPU_RUN_SPARSE(queue, space->type, minres_rotate, .s = s, .n = 1);
        vector_combine(space, (struct combination){w[1], .coefficients = s->direction},
                       VECTORS(z[0], w[0], w[1]));
        swap(u);
        swap(z);
        swap(w);
        vector_combine(space,
                       (struct combination){cycle->r, .coefficients = s->residual, .sums = &s->tt},
                       VECTORS(cycle->r, cycle->norm == NORM_PRECONDITIONED ? z[0] : u[0]));
        owners_sum_begin(space->owners, &s->tt, 1);
        vector_combine(space, (struct combination){cycle->x, cycle->x, .coefficients = &s->phi},
                       VECTORS(w[0]));
        owners_sum_end(space->owners, &s->tt, 1);

        if (!owners_fetch(space->owners, &now, s, sizeof now))
            return HOIST_ITERATING;
        const double norm = cycle->norm == NORM_NATURAL ? now.phi_bar : sqrt(now.tt.re);
        if (now.stop || !cycle->step(cycle->driver, norm) || now.beta == 0)
            return (hoist_reason)now.stop;
        /* On an inconsistent system the norm levels off, and later falls again only because
         * rounding in a huge correction has detached it from x. Either sign hands over to the
         * driver. */
        const double rounding = scalar_epsilon(space->type) * now.matrix_size * now.correction_size;
        if (cycle->true_norm && 30 * rounding > now.phi_bar)
            return HOIST_ITERATING;
        if (!cycle->true_norm || step % REVIEW != 0)
            continue;
        if (now.phi_bar > 0.999 * earlier || cycle->true_norm(cycle->driver, q) > 2 * norm)
            return HOIST_DIVERGED_BREAKDOWN;
        earlier = now.phi_bar;
    }
}
