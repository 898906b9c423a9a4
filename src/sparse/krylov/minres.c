/* MINRES (Paige and Saunders), for a Hermitian matrix and a definite preconditioner. It
 * minimizes the natural norm; for the others a recurrence carries the residual, or M times it, in
 * r. It keeps seven vectors beside x and r. An iteration has one product and three reductions. */
#include "sparse/krylov/cycle.h"

#include "gpu/kernels/sparse/table.h"

#include <math.h>

/* Iterations between looks at the progress. */
enum { REVIEW = 100 };

struct minres {
    /* Each pair holds the present vectors and those before them. */
    struct multivector u[2], z[2], w[2], q;
    struct minres_scalars *s;
    double earlier[COLUMNS_AT_ONCE]; /* phi_bar at the last review */
};

static void swap(struct multivector pair[2])
{
    const struct multivector first = pair[0];
    pair[0] = pair[1];
    pair[1] = first;
}

/* u = r, z = M u, beta^2 = u^H z */
static void start(const struct krylov_cycle *cycle, struct minres *m)
{
    const struct vector_space *space = &cycle->matrix->range;
    FOR_RUNNING (j, cycle) {
        vector_copy(space, m->u[0].column[j], cycle->r.column[j]);
        vector_zero(space, m->u[1].column[j]);
        vector_zero(space, m->w[0].column[j]);
        vector_zero(space, m->w[1].column[j]);
        m->earlier[j] = INFINITY;
    }
    cycle_apply(cycle, cycle->preconditioner, &m->u[0], &m->z[0]);
    FOR_RUNNING (j, cycle) {
        vector_dots(space, &m->s[j].uz, m->z[0].column[j], VECTORS(m->u[0].column[j]));
        GPU_RUN_SPARSE(space->owners->queue, space->type, minres_start, .s = &m->s[j], .n = 1);
        if (cycle->norm == NORM_PRECONDITIONED)
            vector_copy(space, cycle->r.column[j], m->z[0].column[j]);
    }
}

/* u_next = (A z - alpha u) / beta - (beta / last beta) u_last, z_next = M u_next */
static void take_lanczos_step(const struct krylov_cycle *cycle, const struct minres *m)
{
    const struct vector_space *space = &cycle->matrix->range;
    cycle_multiply_and_dot(cycle, &m->z[0], &m->q, &m->s->zq, sizeof *m->s);
    FOR_RUNNING (j, cycle) {
        void *next = m->u[1].column[j];
        GPU_RUN_SPARSE(space->owners->queue, space->type, minres_lanczos, .s = &m->s[j], .n = 1);
        vector_combine(space, (struct combination){next, .coefficients = m->s[j].lanczos},
                       VECTORS(m->q.column[j], m->u[0].column[j], next));
    }
    cycle_apply(cycle, cycle->preconditioner, &m->u[1], &m->z[1]);
}

/* Givens: w_next = (z / beta - delta w - epsilon w_last) / gamma, x += phi w_next */
static void update_solution(const struct krylov_cycle *cycle, const struct minres *m, int j)
{
    const struct vector_space *space = &cycle->matrix->range;
    struct minres_scalars *s = &m->s[j];
    void *x = cycle->x.column[j], *r = cycle->r.column[j], *w_next = m->w[1].column[j];
    const void *u_next = m->u[1].column[j], *z_next = m->z[1].column[j];
    vector_dots(space, &s->uz, z_next, VECTORS(u_next));
    GPU_RUN_SPARSE(space->owners->queue, space->type, minres_rotate, .s = s, .n = 1);
    vector_combine(space, (struct combination){w_next, .coefficients = s->direction},
                   VECTORS(m->z[0].column[j], m->w[0].column[j], w_next));
    vector_combine(space, (struct combination){r, .coefficients = s->residual, .sums = &s->tt},
                   VECTORS(r, cycle->norm == NORM_PRECONDITIONED ? z_next : u_next));
    owners_sum_begin(space->owners, &s->tt, 1);
    vector_combine(space, (struct combination){x, x, .coefficients = &s->phi}, VECTORS(w_next));
    owners_sum_end(space->owners, &s->tt, 1);
}

static void test_column(struct krylov_cycle *cycle, struct minres *m, int j,
                        const struct minres_scalars *now, int64_t step)
{
    struct cycle_column *column = &cycle->columns[j];
    const double norm = cycle->norm == NORM_NATURAL ? now->phi_bar : sqrt(now->tt.re);
    if (!cycle_step(cycle, j, now->stop, norm))
        return;
    /* On an inconsistent system the norm levels off, and later falls again only because rounding in
     * a huge correction has detached it from x. Either sign hands over to the driver. */
    const double rounding =
        scalar_epsilon(cycle->matrix->range.type) * now->matrix_size * now->correction_size;
    column->ended = now->beta == 0 || (cycle->true_norm && 30 * rounding > now->phi_bar);
    if (column->ended || !cycle->true_norm || step % REVIEW != 0)
        return;
    if (now->phi_bar > 0.999 * m->earlier[j] ||
        cycle->true_norm(column->driver, m->q.column[j]) > 2 * norm) {
        column->ended = true;
        column->breakdown = HOIST_DIVERGED_BREAKDOWN;
    }
    m->earlier[j] = now->phi_bar;
}

void minres_cycle(struct krylov_cycle *cycle, struct scope *scope)
{
    struct minres m = {.q = cycle_vectors(cycle, scope)};
    for (int i = 0; i < 2; i++) {
        m.u[i] = cycle_vectors(cycle, scope);
        m.w[i] = cycle_vectors(cycle, scope);
        m.z[i] = cycle_vectors(cycle, scope);
    }
    m.s = scope_zeros(scope, cycle->x.count, sizeof *m.s);
    if (!owners_agree(cycle->matrix->range.owners))
        return;

    start(cycle, &m);
    for (int64_t step = 1; cycle_is_running(cycle); step++) {
        take_lanczos_step(cycle, &m);
        FOR_RUNNING (j, cycle)
            update_solution(cycle, &m, j);
        swap(m.u);
        swap(m.z);
        swap(m.w);

        struct minres_scalars now[COLUMNS_AT_ONCE];
        cycle_fetch(cycle, now, m.s, sizeof *now);
        FOR_RUNNING (j, cycle)
            test_column(cycle, &m, j, &now[j], step);
    }
}
