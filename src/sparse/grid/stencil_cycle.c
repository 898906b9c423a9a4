/* The V-cycle or W-cycle on stencils, with its steps fused.
 *
 * The smoother is a Chebyshev polynomial in D^-1 A, applied as Jacobi steps whose gains are the
 * inverses of its roots, so that no step reads an older iterate. The first two steps from zero are
 * one pass, as are the residual with its restriction, and the correction with the step after it.
 * So degree 2 takes four passes and 146 bytes for a cell of doubles, and each further degree two
 * passes and 80 bytes. A pass has one halo exchange, and there is no reduction. */
#include "sparse/grid/stencil_cycle.h"

#include <math.h>

struct level {
    struct stencil stencil;
    void *work, *b, *x; /* the finest has only the first, and the last only the other two */
};

struct stencil_cycle {
    struct linear_operator op;
    struct linear_operator *coarse_solver;
    struct stencil_cycle_shape shape;
    double gains[MOST_STENCIL_DEGREE];
    int count;
    struct level levels[];
};

/* Where a level's iterate lies, and where the next step writes. */
struct iterate {
    void *now, *next;
};

static void exchange(const struct stencil *s, const void *x)
{
    halo_begin(s->halo, x);
    halo_end(s->halo);
}

static struct relax_args level_args(const struct level *level, const void *b)
{
    const struct stencil *s = &level[0].stencil, *coarse = &level[1].stencil;
    const struct stencil_items runs = stencil_items(s, (const int[]){1, 1, RELAXED_RUN});
    struct relax_args args = {.m = s->view,
                              .coarse = coarse->view,
                              .b = b,
                              .ghosts = s->halo->ghost_values,
                              .e = level[1].x,
                              .coarse_ghosts = coarse->halo->ghost_values,
                              .n = runs.n,
                              .sign = s->sign,
                              .span = runs.span,
                              .owned = (int32_t)s->space.n,
                              .coarse_owned = (int32_t)coarse->space.n};
    for (int axis = 0; axis < AXES; axis++)
        args.halving.halved[axis] = coarse->halvings[axis] - s->halvings[axis];
    return args;
}

static void take_step(const struct stencil *s, gpu_launcher *kernel, struct relax_args args,
                      double gain, struct iterate *x)
{
    args.x = x->now;
    args.y = x->next;
    args.gain = gain;
    gpu_launch(s->space.owners->queue, kernel, &args);
    *x = (struct iterate){x->next, x->now};
}

/* x += cycle (b - A x), where `from_zero` takes x as zero. */
static void run_level(const struct stencil_cycle *cycle, int depth, const void *b, void *x,
                      bool from_zero)
{
    if (depth == cycle->count) {
        operator_apply(cycle->coarse_solver, b, x);
        return;
    }
    const struct level *level = &cycle->levels[depth], *below = level + 1;
    const struct stencil *s = &level->stencil;
    struct gpu_queue *queue = s->space.owners->queue;
    const struct gpu_grid_kernels *kernels = queue->backend->grid[s->space.type];
    const int degree = cycle->shape.degree;
    struct relax_args args = level_args(level, b);
    /* The last pass must write x. */
    const bool odd = from_zero && degree > 1;
    struct iterate iterate = {odd ? level->work : x, odd ? x : level->work};

    /* x += gain_k D^-1 (b - A x), for each k */
    if (from_zero) {
        args.first_gain = cycle->gains[0];
        exchange(s, b);
        take_step(s, kernels->relax_from_zero, args, degree > 1 ? cycle->gains[1] : 0, &iterate);
    }
    for (int k = from_zero ? 2 : 0; k < degree; k++) {
        exchange(s, iterate.now);
        take_step(s, kernels->relax, args, cycle->gains[k], &iterate);
    }

    /* e = cycle(P^T (b - A x)) */
    const struct stencil_items coarse_cells = stencil_cells(&below->stencil);
    struct relax_args restriction = args;
    restriction.x = iterate.now;
    restriction.y = below->b;
    restriction.n = coarse_cells.n;
    restriction.span = coarse_cells.span;
    exchange(s, iterate.now);
    gpu_launch(queue, kernels->restrict_residual, &restriction);
    run_level(cycle, depth + 1, below->b, below->x, true);
    if (depth < cycle->shape.twice_levels && depth + 1 < cycle->count)
        run_level(cycle, depth + 1, below->b, below->x, false);

    /* x += P e, and the same steps backwards. The halo still holds the ghosts of x. */
    exchange(&below->stencil, below->x);
    take_step(s, kernels->correct_and_relax, args, cycle->gains[degree - 1], &iterate);
    for (int k = degree - 2; k >= 0; k--) {
        exchange(s, iterate.now);
        take_step(s, kernels->relax, args, cycle->gains[k], &iterate);
    }
}

static void apply(const struct linear_operator *self, const void *x, void *y)
{
    run_level((const struct stencil_cycle *)self, 0, x, y, true);
}

static void release(struct linear_operator *self)
{
    struct stencil_cycle *cycle = (struct stencil_cycle *)self;
    for (int depth = 0; depth <= cycle->count; depth++)
        stencil_close(&cycle->levels[depth].stencil);
    operator_release(cycle->coarse_solver);
}

/* No eigenvalue of D^-1 A lies further than one from one. Those of a symmetric stencil that the
 * coarse level cannot see lie from about a third up. A flow's fill the disc, where equal gains do
 * best. */
static void choose_gains(struct stencil_cycle *cycle, bool symmetric)
{
    const double lowest = 1. / 3, pi = acos(-1);
    const int degree = cycle->shape.degree;
    for (int k = 0; k < degree; k++) {
        const double root = 1 + lowest / 2 + (1 - lowest / 2) * cos(pi * (k + 0.5) / degree);
        cycle->gains[k] = symmetric ? 1 / root : 0.95;
    }
}

struct linear_operator *stencil_cycle_create(struct stencil *levels, int count,
                                             struct stencil_cycle_shape shape,
                                             struct linear_operator *coarse_solver)
{
    struct stencil_cycle *cycle = NULL;
    if (coarse_solver)
        cycle = operator_begin(sizeof *cycle + (size_t)(count + 1) * sizeof *cycle->levels,
                               (struct linear_operator){levels[0].space, .apply = apply,
                                                        .release = release,
                                                        .variable = coarse_solver->variable});
    if (!cycle) {
        for (int depth = 0; depth <= count; depth++)
            stencil_close(&levels[depth]);
        return NULL;
    }
    cycle->coarse_solver = operator_retain(coarse_solver);
    cycle->shape = shape;
    cycle->count = count;
    choose_gains(cycle, levels[0].symmetric);
    for (int depth = 0; depth <= count; depth++) {
        struct level *level = &cycle->levels[depth];
        const struct vector_space *space = &levels[depth].space;
        level->stencil = levels[depth];
        level->work = depth < count ? vector_new(space, &cycle->op.scope) : NULL;
        level->b = depth > 0 ? vector_new(space, &cycle->op.scope) : NULL;
        level->x = depth > 0 ? vector_new(space, &cycle->op.scope) : NULL;
    }
    return operator_finish(&cycle->op);
}
