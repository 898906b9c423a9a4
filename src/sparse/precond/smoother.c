/* The smoother, and the two preconditioners that are made of it. */
#include "sparse/precond/smoother.h"

#include "gpu/kernels/sparse/table.h"

void *row_weights(const struct sparse_matrix *matrix, struct scope *scope, enum row_weight kind)
{
    const struct vectors *space = &matrix->range;
    void *weights = scope_device(scope, space->n + matrix->halo->ghosts, scalar_bytes(space->type));
    GPU_RUN_SPARSE(space->owners->queue, space->type, row_weights, .m = matrix->csr,
                   .weights = weights, .n = space->n, .kind = kind,
                   .lanes = sparse_lanes(matrix, 4));
    return weights;
}

double estimate_radius(const struct sparse_matrix *matrix, const void *weights)
{
    enum { STEPS = 15 };
    const struct vectors *space = &matrix->range;
    struct scope scratch = scope_open(matrix->scope.gpu);
    void *v[2] = {vector_new(space, &scratch), vector_new(space, &scratch)};
    vector_fill(space, v[0], 0, 1);
    for (int step = 0; step < STEPS; step++)
        sparse_spmv(matrix, (struct spmv_args){.y = v[1 - step % 2],
                                               .x = v[step % 2],
                                               .weights = weights,
                                               .of_product = 1});
    const double after = vector_norm(space, v[STEPS % 2]);
    const double before = vector_norm(space, v[1 - STEPS % 2]);
    scope_close(&scratch);
    return after / before;
}

/* x_k = x_{k-1} + momentum (x_{k-1} - x_{k-2}) + gain W (b - A x_{k-1}) */
void smooth(const struct smoother *smoother, const void *b, void *x[2], bool from_zero)
{
    for (int k = 1; k <= smoother->degree; k++) {
        const double momentum = smoother->chebyshev && k > 1 ? (2.0 * k - 3) / (2 * k + 1) : 0;
        const double gain =
            (smoother->chebyshev ? (8.0 * k - 4) / (2 * k + 1) : 1.6) / smoother->radius;
        if (k == 1 && from_zero) {
            vector_weigh(&smoother->matrix->range, x[0], smoother->weights, gain, b);
            continue;
        }
        const bool has_older = momentum != 0 && !(k == 2 && from_zero);
        void *next = x[1];
        sparse_spmv(smoother->matrix, (struct spmv_args){.y = next,
                                                         .x = x[0],
                                                         .b = b,
                                                         .weights = smoother->weights,
                                                         .other = has_older ? next : NULL,
                                                         .of_product = -gain,
                                                         .of_x = 1 + momentum,
                                                         .of_other = -momentum});
        x[1] = x[0];
        x[0] = next;
    }
}

struct jacobi {
    struct precond base;
    struct vectors space;
    void *weights;
};

static void apply_jacobi(void *self, const void *x, void *y)
{
    const struct jacobi *jacobi = self;
    vector_weigh(&jacobi->space, y, jacobi->weights, 1, x);
}

struct precond *jacobi_create(const struct sparse_matrix *matrix, enum row_weight kind)
{
    struct owners *owners = matrix->range.owners;
    struct jacobi *jacobi =
        precond_begin(owners, sizeof *jacobi, (struct precond){.apply = apply_jacobi});
    if (!jacobi)
        return NULL;
    jacobi->space = matrix->range;
    jacobi->weights = row_weights(matrix, &jacobi->base.scope, kind);
    return precond_finish(owners, &jacobi->base);
}

struct chebyshev {
    struct precond base;
    struct sparse_matrix *applied;
    struct smoother smoother;
    void *spare;
};

static void apply_chebyshev(void *self, const void *x, void *y)
{
    const struct chebyshev *chebyshev = self;
    const bool odd = chebyshev->smoother.degree % 2;
    void *pair[2] = {odd ? y : chebyshev->spare, odd ? chebyshev->spare : y};
    smooth(&chebyshev->smoother, x, pair, true);
}

static void release_chebyshev(struct precond *self)
{
    sparse_release(((struct chebyshev *)self)->applied);
}

struct precond *chebyshev_create(const struct sparse_matrix *matrix, struct sparse_matrix *applied,
                                 int degree)
{
    struct owners *owners = matrix->range.owners;
    struct chebyshev *chebyshev =
        precond_begin(owners, sizeof *chebyshev,
                      (struct precond){.apply = apply_chebyshev, .release = release_chebyshev});
    if (!chebyshev)
        return NULL;
    struct scope *scope = &chebyshev->base.scope;
    chebyshev->applied = sparse_retain(applied);
    /* With l1 weights no eigenvalue exceeds one. */
    chebyshev->smoother =
        (struct smoother){applied, row_weights(matrix, scope, WEIGHT_L1), 1, degree, true};
    chebyshev->spare = vector_new(&matrix->range, scope);
    return precond_finish(owners, &chebyshev->base);
}
