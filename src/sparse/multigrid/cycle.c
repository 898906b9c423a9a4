/* The V-cycle, with one smoothing before each coarse correction and one after it. Levels may
 * visit the next one twice, which makes it a W-cycle there.
 *
 * A level keeps one vector of its own size and two of the next level's. With polynomial smoothers a
 * cycle costs 2 * degree products with each level's matrix and one with each transfer, each with
 * one halo exchange, and no reduction. Several columns share these, and take their further vectors
 * from the pool. */
#include "sparse/multigrid/cycle.h"

struct level {
    struct multigrid_level ops;
    void *work, *coarse_b, *coarse_x;
    void *residual; /* only for a smoother without `improve` */
};

struct v_cycle {
    struct linear_operator op;
    struct linear_operator *coarse_solver;
    int count;
    struct level levels[];
};

/* x[0] += S (b - A x[0]), as in `improve`. */
static void smooth(const struct level *level, const struct multivector *b, struct multivector x[2],
                   bool from_zero)
{
    const struct linear_operator *smoother = level->ops.smoother;
    if (smoother->improve) {
        operator_improve_many(smoother, b, x, from_zero);
    } else if (from_zero) {
        operator_apply_many(smoother, b, &x[0]);
    } else {
        struct scope scope = scope_open(smoother->scope.gpu);
        const struct multivector old = x[0];
        const struct multivector residual =
            multivector_extend(&smoother->range, level->residual, b->count, &scope);
        operator_residual_many(level->ops.matrix, b, &old, &residual);
        operator_apply_many(smoother, &residual, &x[1]);
        for (int j = 0; j < b->count; j++)
            vector_add(&smoother->range, x[1].column[j], 1, old.column[j]);
        x[0] = x[1];
        x[1] = old;
        scope_close(&scope);
    }
}

/* x += cycle (b - A x), where `from_zero` takes x as zero. */
static void run_level(const struct v_cycle *cycle, int depth, const struct multivector *b,
                      const struct multivector *x, bool from_zero)
{
    if (depth == cycle->count) {
        operator_apply_many(cycle->coarse_solver, b, x);
        return;
    }
    const struct level *level = &cycle->levels[depth];
    const struct multigrid_level *ops = &level->ops;
    struct scope scope = scope_open(cycle->op.scope.gpu);
    /* The smoothers here swap the pair an odd number of times from zero, and otherwise an even
     * number, so the result lands in x. */
    const struct multivector work =
        multivector_extend(&ops->matrix->range, level->work, b->count, &scope);
    struct multivector pair[2] = {from_zero ? work : *x, from_zero ? *x : work};

    /* x += S (b - A x) */
    smooth(level, b, pair, from_zero);
    if (ops->restriction) {
        const struct vector_space *coarse = &ops->restriction->range;
        const struct multivector coarse_b =
            multivector_extend(coarse, level->coarse_b, b->count, &scope);
        const struct multivector coarse_x =
            multivector_extend(coarse, level->coarse_x, b->count, &scope);
        /* b_c = R (b - A x) */
        operator_residual_many(ops->matrix, b, &pair[0], &pair[1]);
        operator_apply_many(ops->restriction, &pair[1], &coarse_b);
        /* x += P cycle(b_c) */
        run_level(cycle, depth + 1, &coarse_b, &coarse_x, true);
        if (ops->corrects_twice && depth + 1 < cycle->count)
            run_level(cycle, depth + 1, &coarse_b, &coarse_x, false);
        operator_apply_add_many(ops->prolongation, &coarse_x, &pair[0], &pair[1]);
    }
    /* x += S (b - A x) */
    smooth(level, b, pair, false);
    for (int j = 0; j < b->count; j++)
        if (pair[0].column[j] != x->column[j])
            vector_copy(&ops->matrix->range, x->column[j], pair[0].column[j]);
    scope_close(&scope);
}

static void apply_many(const struct linear_operator *self, const struct multivector *x,
                       const struct multivector *y)
{
    run_level((const struct v_cycle *)self, 0, x, y, true);
}

void multigrid_level_release(const struct multigrid_level *level)
{
    operator_release(level->matrix);
    operator_release(level->smoother);
    operator_release(level->restriction);
    operator_release(level->prolongation);
}

static void release(struct linear_operator *self)
{
    struct v_cycle *cycle = (struct v_cycle *)self;
    for (int depth = 0; depth < cycle->count; depth++)
        multigrid_level_release(&cycle->levels[depth].ops);
    operator_release(cycle->coarse_solver);
}

static struct level open_level(const struct multigrid_level *ops, struct scope *scope)
{
    struct level level = {.ops = {operator_retain(ops->matrix), operator_retain(ops->smoother),
                                  operator_retain(ops->restriction),
                                  operator_retain(ops->prolongation), ops->corrects_twice}};
    level.work = vector_new(&ops->matrix->range, scope);
    if (!ops->smoother->improve)
        level.residual = vector_new(&ops->matrix->range, scope);
    if (ops->restriction) {
        level.coarse_b = vector_new(&ops->restriction->range, scope);
        level.coarse_x = vector_new(&ops->restriction->range, scope);
    }
    return level;
}

struct linear_operator *v_cycle_create(const struct multigrid_level *levels, int count,
                                       struct linear_operator *coarse_solver)
{
    if (count == 0)
        return operator_retain(coarse_solver);
    struct v_cycle *cycle = operator_begin(
        sizeof *cycle + (size_t)count * sizeof *cycle->levels,
        (struct linear_operator){levels[0].matrix->range, .apply = operator_apply_as_many,
                                 .release = release, .apply_many = apply_many,
                                 .variable = coarse_solver && coarse_solver->variable});
    if (!cycle)
        return NULL;
    cycle->coarse_solver = operator_retain(coarse_solver);
    cycle->count = count;
    for (int depth = 0; depth < count; depth++) {
        cycle->levels[depth] = open_level(&levels[depth], &cycle->op.scope);
        cycle->op.variable |= levels[depth].smoother->variable;
    }
    return operator_finish(&cycle->op);
}
