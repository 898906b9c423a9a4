/* Restarted GMRES (Saad and Schultz), preconditioned from the right, and FGMRES, which stores each
 * M v. The Hessenberg matrix is reduced by Givens rotations on the device.
 *
 * Classical Gram-Schmidt takes two reductions however long the basis. One pass multiplies the
 * basis's loss of orthogonality by at most the factor by which it shortens the vector, and a second
 * pass follows whenever that bound would exceed the root of epsilon. Basis vectors are allocated as
 * they are needed. */
#include "sparse/krylov/cycle.h"

#include "gpu/kernels/sparse/table.h"

/* The Arnoldi process of one right-hand side. */
struct arnoldi {
    struct gmres_args args; /* `column` counts the finished iterations */
    const void **basis;
    const void **directions; /* M times the basis, in the flexible form; else NULL */
};

struct gmres {
    struct arnoldi *processes;
    struct gmres_scalars *s;
    struct multivector work[2]; /* none in the flexible form */
};

static const struct gpu_sparse_kernels *kernels_of(const struct krylov_cycle *cycle)
{
    return cycle->matrix->range.owners->queue->backend->sparse[cycle->matrix->range.type];
}

static void run(const struct krylov_cycle *cycle, const struct arnoldi *a, gpu_launcher *kernel)
{
    gpu_launch(cycle->matrix->range.owners->queue, kernel, &a->args);
}

/* y = R^-1 g, then x += M V y or, flexibly, x += Z y. x stands for the columns from `first` on. */
static void add_corrections(const struct krylov_cycle *cycle, int first,
                            const struct multivector *x)
{
    const struct vector_space *space = &cycle->matrix->range;
    const struct gmres *g = cycle->state;
    struct multivector combined = {0}, corrections = {0}, targets = {0};
    for (int i = 0; i < x->count; i++) {
        const struct arnoldi *a = &g->processes[first + i];
        const struct number *y = a->args.coefficients;
        if (a->args.column == 0)
            continue;
        run(cycle, a, kernels_of(cycle)->gmres_solve);
        if (cycle->flexible) {
            vector_combine(space,
                           (struct combination){x->column[i], x->column[i], .coefficients = y},
                           a->directions, a->args.column);
            continue;
        }
        vector_combine(space, (struct combination){g->work[0].column[i], .coefficients = y},
                       a->basis, a->args.column);
        multivector_append(&combined, g->work[0].column[i]);
        multivector_append(&corrections, g->work[1].column[i]);
        multivector_append(&targets, x->column[i]);
    }
    operator_apply_many(cycle->preconditioner, &combined, &corrections);
    for (int i = 0; i < targets.count; i++)
        vector_add(space, targets.column[i], 1, corrections.column[i]);
}

static void complete(const struct krylov_cycle *cycle, int column, void *x)
{
    const struct multivector copy = multivector_of(x);
    add_corrections(cycle, column, &copy);
}

static struct arnoldi allocate_process(const struct krylov_cycle *cycle, struct gmres_scalars *s,
                                       struct scope *scope)
{
    const int64_t m = cycle->restart, size = sizeof(struct number);
    struct arnoldi a = {.args = {.s = s, .n = 1}};
    struct number **const arrays[] = {&a.args.cosines, &a.args.sines,  &a.args.rhs,
                                      &a.args.first,   &a.args.second, &a.args.coefficients};
    for (size_t i = 0; i < sizeof arrays / sizeof(void *); i++)
        *arrays[i] = scope_device(scope, m + 1, size);
    a.args.triangle = scope_device(scope, m * (m + 1) / 2, size);
    a.basis = scope_host(scope, m + 1, sizeof(void *));
    if (cycle->flexible)
        a.directions = scope_host(scope, m, sizeof(void *));
    return a;
}

static struct gmres allocate(const struct krylov_cycle *cycle, struct scope *scope)
{
    struct gmres g = {.s = scope_zeros(scope, cycle->x.count, sizeof *g.s)};
    g.processes = scope_host(scope, cycle->x.count, sizeof *g.processes);
    for (int j = 0; g.processes && j < cycle->x.count; j++)
        g.processes[j] = allocate_process(cycle, ELEMENT(g.s, j), scope);
    for (int i = 0; i < 2 && !cycle->flexible; i++)
        g.work[i] = cycle_vectors(cycle, scope);
    return g;
}

/* v = w / |w| joins the basis, and a new w = A M v */
static void extend_bases(const struct krylov_cycle *cycle, const struct gmres *g,
                         struct multivector *w, struct scope *scope)
{
    const struct vector_space *space = &cycle->matrix->range;
    const struct multivector v = *w;
    struct multivector z = g->work[0];
    FOR_RUNNING (j, cycle) {
        const struct arnoldi *a = &g->processes[j];
        vector_combine(space, (struct combination){v.column[j], .coefficients = &g->s[j].scale},
                       VECTORS(v.column[j]));
        a->basis[a->args.column] = v.column[j];
        if (cycle->flexible)
            a->directions[a->args.column] = z.column[j] = vector_new(space, scope);
        w->column[j] = vector_new(space, scope);
    }
    cycle_apply(cycle, cycle->preconditioner, &v, &z);
    cycle_apply(cycle, cycle->matrix, &z, w);
}

/* h = V^H w, w -= V h, and h goes into the Hessenberg matrix */
static void project(const struct krylov_cycle *cycle, struct arnoldi *a, void *w, bool twice)
{
    const struct vector_space *space = &cycle->matrix->range;
    struct number *h = twice ? a->args.second : a->args.first, *ww = &a->args.s->ww;
    a->args.twice = twice;
    vector_dots(space, h, w, a->basis, a->args.column + 1);
    vector_combine(space, (struct combination){w, w, h, true, .sums = ww}, a->basis,
                   a->args.column + 1);
    owners_sum(space->owners, ww, 1);
    run(cycle, a, kernels_of(cycle)->gmres_rotate);
}

/* Makes each w orthogonal to its basis, and fetches the scalars. */
static void orthogonalize(struct krylov_cycle *cycle, const struct gmres *g,
                          const struct multivector *w, struct gmres_scalars *now)
{
    bool again = false;
    FOR_RUNNING (j, cycle)
        project(cycle, &g->processes[j], w->column[j], false);
    cycle_fetch(cycle, now, g->s, sizeof *now);
    FOR_RUNNING (j, cycle) {
        if (now[j].again)
            project(cycle, &g->processes[j], w->column[j], true);
        again |= now[j].again;
    }
    if (again)
        cycle_fetch(cycle, now, g->s, sizeof *now);
}

void gmres_cycle(struct krylov_cycle *cycle, struct scope *scope)
{
    const struct vector_space *space = &cycle->matrix->range;
    struct gmres g = allocate(cycle, scope);
    if (!owners_agree(space->owners))
        return;
    cycle->complete = complete;
    cycle->state = &g;

    /* w = r, g = |w| e_1 */
    struct multivector w = cycle->r;
    FOR_RUNNING (j, cycle) {
        vector_dots(space, &g.s[j].ww, w.column[j], VECTORS(w.column[j]));
        run(cycle, &g.processes[j], kernels_of(cycle)->gmres_start);
    }
    while (cycle_is_running(cycle)) {
        struct gmres_scalars now[COLUMNS_AT_ONCE];
        extend_bases(cycle, &g, &w, scope);
        orthogonalize(cycle, &g, &w, now);
        FOR_RUNNING (j, cycle) {
            struct gmres_args *args = &g.processes[j].args;
            args->column += !now[j].stop;
            if (cycle_step(cycle, j, now[j].stop, now[j].norm))
                cycle->columns[j].ended = now[j].exhausted || args->column == cycle->restart;
        }
    }
    add_corrections(cycle, 0, &cycle->x);
    cycle->complete = NULL;
    cycle->state = NULL;
}
