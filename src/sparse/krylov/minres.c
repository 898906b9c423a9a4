/* MINRES after Paige and Saunders, for a Hermitian matrix and a definite preconditioner. It
 * minimizes the natural norm; for the others a recurrence carries the residual, or M times it, in
 * r. An iteration has one product and three reductions. */
#include "sparse/krylov/krylov.h"

#include "gpu/kernels/sparse/table.h"

#include <math.h>

/* Iterations between looks at the progress. */
enum { REVIEW = 100 };

static bool has_drifted(struct krylov *k, void *scratch, double norm)
{
    krylov_multiply(k, k->x, scratch);
    vector_add(&k->space, scratch, -1, k->b);
    subspace_project(k->unreachable, scratch);
    return vector_norm(&k->space, scratch) > 2 * norm;
}

static void trade(void *pair[2])
{
    void *first = pair[0];
    pair[0] = pair[1];
    pair[1] = first;
}

hoist_reason minres_cycle(struct krylov *k, struct scope *scope)
{
    const struct vectors *space = &k->space;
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

    vector_copy(space, u[0], k->r);
    krylov_precondition(k, u[0], z[0]);
    vector_dots(space, &s->uz, z[0], VECTORS(u[0]));
    GPU_RUN_SPARSE(queue, space->type, minres_start, .s = s, .n = 1);
    if (k->norm_kind == NORM_PRECONDITIONED)
        vector_copy(space, k->r, z[0]);
    double earlier = INFINITY;
    for (int64_t step = 1;; step++) {
        /* The next Lanczos vectors: u from A z and the last two, and z = M u. */
        krylov_apply(k, z[0], q, &s->zq);
        GPU_RUN_SPARSE(queue, space->type, minres_lanczos, .s = s, .n = 1);
        vector_combine(space, (struct combination){u[1], .coefficients = s->lanczos},
                       VECTORS(q, u[0], u[1]));
        krylov_precondition(k, u[1], z[1]);
        vector_dots(space, &s->uz, z[1], VECTORS(u[1]));

        /* One more rotation gives the next direction w, and x += phi w. */
        GPU_RUN_SPARSE(queue, space->type, minres_rotate, .s = s, .n = 1);
        vector_combine(space, (struct combination){w[1], .coefficients = s->direction},
                       VECTORS(z[0], w[0], w[1]));
        trade(u);
        trade(z);
        trade(w);
        vector_combine(space,
                       (struct combination){k->r, .coefficients = s->residual, .sums = &s->tt},
                       VECTORS(k->r, k->norm_kind == NORM_PRECONDITIONED ? z[0] : u[0]));
        owners_sum_begin(space->owners, &s->tt, 1);
        vector_combine(space, (struct combination){k->x, k->x, .coefficients = &s->phi},
                       VECTORS(w[0]));
        owners_sum_end(space->owners, &s->tt, 1);

        if (!owners_fetch(space->owners, &now, s, sizeof now))
            return HOIST_ITERATING;
        const double norm = k->norm_kind == NORM_NATURAL ? now.phi_bar : sqrt(now.tt.re);
        if (now.stop || !krylov_step(k, norm) || now.beta == 0)
            return (hoist_reason)now.stop;
        /* On an inconsistent system the norm levels off, and later falls again only because
         * rounding in a huge correction has detached it from x. Either sign hands over to the
         * driver. */
        const double rounding = scalar_epsilon(space->type) * now.matrix_size * now.correction_size;
        if (k->confirms && 30 * rounding > now.phi_bar)
            return HOIST_ITERATING;
        if (!k->confirms || step % REVIEW != 0)
            continue;
        if (now.phi_bar > 0.999 * earlier || has_drifted(k, q, norm))
            return HOIST_DIVERGED_BREAKDOWN;
        earlier = now.phi_bar;
    }
}
