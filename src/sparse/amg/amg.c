/* The hierarchy and its V-cycle. A cycle costs 2 * degree products with each level's matrix and one
 * with each transfer, each with one halo exchange, and no global communication. */
#include "sparse/amg/amg.h"

#include "gpu/run.h"
#include "sparse/amg/coarsen.h"

#include <math.h>

struct level {
    struct sparse_matrix *matrix, *restriction, *prolongation;
    struct smoother smoother;
    void *b, *x, *spare; /* the finest level uses the caller's b and x */
};

struct amg {
    struct precond base;
    bool narrow; /* the matrices hold floats */
    int count;
    struct level levels[HOIST_MAX_LEVELS];
    struct precond *bottom; /* solves the last level; without it, that level is only smoothed */
};

static void cycle(const struct amg *amg, int depth, const void *b, void *x)
{
    const struct level *level = &amg->levels[depth], *next = level + 1;
    const bool last = depth == amg->count - 1;
    if (last && amg->bottom) {
        amg->bottom->apply(amg->bottom, b, x);
        return;
    }
    /* The two smoothings trade the pair an odd number of times, so the result lands in x. */
    void *pair[2] = {level->spare, x};
    smooth(&level->smoother, b, pair, true);
    if (!last) {
        sparse_residual(level->matrix, b, pair[0], pair[1]);
        sparse_apply(level->restriction, pair[1], next->b);
        cycle(amg, depth + 1, next->b, next->x);
        sparse_product(
            level->prolongation,
            (struct product_args){
                .y = pair[0], .x = next->x, .other = pair[0], .of_product = 1, .of_other = 1});
    }
    smooth(&level->smoother, b, pair, false);
}

static void apply(void *self, const void *x, void *y)
{
    cycle(self, 0, x, y);
}

static void release(struct precond *self)
{
    struct amg *amg = (struct amg *)self;
    for (int depth = 0; depth < amg->count; depth++) {
        sparse_release(amg->levels[depth].matrix);
        sparse_release(amg->levels[depth].restriction);
        sparse_release(amg->levels[depth].prolongation);
    }
    precond_destroy(amg->bottom);
}

void describe_level(hoist_preconditioner_info *info, const struct sparse_matrix *matrix)
{
    const struct owners *owners = matrix->range.owners;
    info->rows[info->levels] = sparse_global_rows(matrix);
    info->entries[info->levels] = sparse_global_entries(matrix);
    info->owners[info->levels] = (int)owners_reduce(owners, matrix->range.n > 0, MPI_SUM);
    info->levels++;
}

/* The given modes, else a translation for each row of a block, else none. */
static struct modes finest_modes(const struct amg_problem *problem, struct scope *scope)
{
    const struct vectors *space = &problem->matrix->range;
    const int block = problem->block_size;
    if (problem->modes)
        return (struct modes){problem->modes->storage, problem->modes->count, block};
    if (block == 1)
        return (struct modes){.block = 1};
    const struct modes modes = {scope_device(scope, space->n * block, scalar_bytes(space->type)),
                                block, block};
    GPU_RUN(space->owners->queue, space->type, translations, .modes = modes.vectors,
            .n = space->n * block, .rows = space->n, .block = block);
    return modes;
}

/* With l1 weights no eigenvalue exceeds one. For a diagonally dominant matrix that bound is close.
 * For others it would damp too much, so they use the diagonal and an estimate, unless the estimate
 * shows that some diagonal entry is far too small. */
static struct smoother make_smoother(const struct amg_problem *problem,
                                     const struct options *options, const struct sparse_matrix *a,
                                     bool has_modes, struct scope *scope)
{
    const double largest_sound_radius = 30;
    struct smoother smoother = {.degree = options->degree ? (int)options->degree : 2,
                                .chebyshev = problem->survey.sign != 0};
    if (smoother.chebyshev && (has_modes || !problem->survey.dominant)) {
        smoother.weights = row_weights(a, scope, WEIGHT_DIAGONAL);
        smoother.radius = 1.1 * estimate_radius(a, smoother.weights);
        if (smoother.radius > 0 && smoother.radius <= largest_sound_radius)
            return smoother;
        scope_free(scope, smoother.weights);
    }
    smoother.weights = row_weights(a, scope, WEIGHT_L1);
    smoother.radius = 1;
    return smoother;
}

/* The cycle's time goes into reading its matrices, so they are rounded to floats where the smooth
 * vectors can bear it. The vectors and the bottom's inverse stay doubles, which keeps the cycle a
 * fixed linear operator. */
static bool can_narrow(const struct amg_problem *problem, const struct options *options)
{
    enum { WIDEST_SPREAD = 20 };
    return options->cycle_precision == CYCLE_PRECISION_AUTO &&
           problem->matrix->range.type == HOIST_F64 && problem->survey.dominant &&
           !problem->modes && problem->block_size == 1 && problem->spread <= WIDEST_SPREAD;
}

static struct sparse_matrix *pack(const struct amg *amg, struct sparse_matrix *m)
{
    return amg->narrow ? sparse_pack_narrow(m) : sparse_pack(m);
}

/* Takes a matrix and returns it, or its transpose, ready for products only. */
static struct sparse_matrix *prepare(const struct amg *amg, struct sparse_matrix *m,
                                     bool transposed)
{
    if (transposed) {
        struct sparse_matrix *transpose = sparse_transpose(m);
        sparse_release(m);
        m = transpose;
    }
    m = pack(amg, m);
    sparse_drop_csr(m);
    return m;
}

static void finish_level(struct amg *amg, const struct amg_problem *problem,
                         struct sparse_matrix *a, struct coarse_level coarse)
{
    struct level *level = &amg->levels[amg->count];
    struct scope *scope = &amg->base.scope;
    const bool transposed = problem->transpose != NULL, finest = amg->count++ == 0;
    level->spare = vector_new(&a->range, scope);
    level->b = finest ? NULL : vector_new(&a->range, scope);
    level->x = finest ? NULL : vector_new(&a->range, scope);
    level->restriction =
        prepare(amg, transposed ? coarse.prolongation : coarse.restriction, transposed);
    level->prolongation =
        prepare(amg, transposed ? coarse.restriction : coarse.prolongation, transposed);
    struct sparse_matrix *given = transposed ? problem->transpose : problem->matrix;
    if (finest)
        level->matrix = amg->narrow ? sparse_narrow_twin(given) : sparse_retain(given);
    else
        level->matrix = prepare(amg, a, transposed);
    level->smoother.matrix = level->matrix;
}

static struct precond *invert_bottom(const struct amg_problem *problem, struct sparse_matrix *a,
                                     const void *sizes)
{
    struct sparse_matrix *applied = problem->transpose ? sparse_transpose(a) : sparse_retain(a);
    struct precond *bottom = applied ? inverse_create(applied, problem->survey.sign, sizes) : NULL;
    sparse_release(applied);
    return bottom;
}

/* Elasticity needs its weak couplings, so nodes are filtered only on request. */
static double choose_threshold(const struct amg_problem *problem, const struct options *options)
{
    if (!isnan(options->strength))
        return options->strength;
    return problem->modes || problem->block_size > 1 ? 0 : 0.25;
}

/* How many times the matrix's entries the second level may have. On a partitioned mesh it comes
 * nowhere near 2. Where most neighbours are on other owners, aggregates are small and it needs
 * more. */
static int64_t allowed_growth(const struct sparse_matrix *a)
{
    const int64_t ghosts = owners_reduce(a->range.owners, a->halo->ghosts, MPI_SUM);
    return 2 * ghosts > sparse_global_rows(a) ? 8 : 2;
}

/* The entries that the next level may have, which bounds the whole hierarchy by a multiple of the
 * matrix. The last level is dense in any case. */
static int64_t entry_budget(int64_t growth, const hoist_preconditioner_info *info,
                            const struct options *options)
{
    return larger(growth * info->entries[0] / info->levels,
                  options->coarse_size * options->coarse_size);
}

struct precond *amg_create_hierarchy(const struct amg_problem *problem,
                                     const struct options *options, hoist_preconditioner_info *info)
{
    struct owners *owners = problem->matrix->range.owners;
    struct amg *amg =
        precond_begin(owners, sizeof *amg, (struct precond){.apply = apply, .release = release});
    if (!amg)
        return NULL;
    amg->narrow = can_narrow(problem, options);
    const int64_t growth = allowed_growth(problem->matrix);
    struct scope scratch = scope_open(&owners->gpu);
    struct fine_level fine = {.modes = finest_modes(problem, &scratch),
                              .symmetric = problem->survey.sign != 0,
                              .threshold = choose_threshold(problem, options),
                              .coarse_size = options->coarse_size};
    /* The finest matrix is borrowed; each coarser one is handed on to its level. */
    for (struct sparse_matrix *a = problem->matrix; a;) {
        struct smoother *smoother = &amg->levels[amg->count].smoother;
        struct coarse_level coarse = {0};
        describe_level(info, a);
        if (sparse_global_rows(a) <= options->coarse_size) {
            amg->bottom = invert_bottom(problem, a, fine.sizes);
        } else {
            *smoother = make_smoother(problem, options, a, fine.modes.count > 0, &amg->base.scope);
            fine.matrix = a;
            fine.weights = smoother->weights;
            fine.radius = smoother->radius;
            fine.most_entries = entry_budget(growth, info, options);
            if (amg->count + 1 < HOIST_MAX_LEVELS)
                coarse = coarsen(&fine, &scratch);
            fine.modes = coarse.modes;
            fine.sizes = coarse.sizes;
        }
        finish_level(amg, problem, a, coarse);
        a = pack(amg, coarse.matrix);
    }
    scope_close(&scratch);
    return precond_finish(owners, &amg->base);
}
