/* Block elimination of Dirichlet rows. MatZeroRows leaves their columns in, so that
 *
 *     A = [K  B]   is unsymmetric even if K is not.  With C ~ K^-1,   M = [C  -C B D^-1]
 *         [0  D]                                                         [0      D^-1  ].
 *
 * C is built for diag(K, +-|D|), which keeps the numbering, the nodes and the pattern of A. With Z
 * the projection on the rows of K and L = [I, -B D^-1; 0, 0], M = Z C L + diag(0, D^-1).
 *
 * Applying it adds to C one product with L, which is little more than a copy. */
#include "sparse/multigrid/dirichlet.h"

#include "gpu/kernels/sparse/table.h"

struct dirichlet {
    struct linear_operator op;
    struct linear_operator *inner; /* C L or, if transposed, L^T C^T */
    void *inverses;                /* of D, and zero in the rows of K */
    void *work;                    /* only if transposed */
};

/* `b` may be NULL. */
static void solve_rows(const struct dirichlet *d, const struct multivector *b,
                       const struct multivector *y, bool adds)
{
    const struct vector_space *space = &d->op.range;
    for (int j = 0; j < y->count; j++)
        GPU_RUN_SPARSE(space->owners->queue, space->type, solve_dirichlet_rows, .y = y->column[j],
                       .b = b ? b->column[j] : NULL, .inverses = d->inverses, .n = space->n,
                       .adds = adds);
}

/* y = Z C L x + D^-1 x */
static void apply(const struct linear_operator *self, const struct multivector *x,
                  const struct multivector *y)
{
    const struct dirichlet *d = (const struct dirichlet *)self;
    operator_apply_many(d->inner, x, y);
    solve_rows(d, x, y, false);
}

/* y = L^T C^T Z x + D^-1 x */
static void apply_transposed(const struct linear_operator *self, const struct multivector *x,
                             const struct multivector *y)
{
    const struct dirichlet *d = (const struct dirichlet *)self;
    struct scope scope = scope_open(self->scope.gpu);
    const struct multivector projected =
        multivector_extend(&self->range, d->work, x->count, &scope);
    for (int j = 0; j < x->count; j++)
        vector_copy(&self->range, projected.column[j], x->column[j]);
    solve_rows(d, NULL, &projected, false);
    operator_apply_many(d->inner, &projected, y);
    solve_rows(d, x, y, true);
    scope_close(&scope);
}

static void release(struct linear_operator *self)
{
    operator_release(((struct dirichlet *)self)->inner);
}

/* Writes the inverses, also of the ghosts, and returns the sign of most other rows' diagonals. */
static int find_rows(const struct sparse_matrix *a, void *inverses)
{
    struct owners *owners = a->op.range.owners;
    struct scope scope = scope_open(&owners->gpu);
    struct number signs, *sum = scope_device(&scope, 1, sizeof *sum);
    GPU_RUN_SPARSE(owners->queue, a->op.range.type, find_dirichlet_rows, .m = a->csr,
                   .inverses = inverses, .sums = sum, .n = a->op.range.n, .sum_count = 1);
    halo_extend(a->halo, inverses);
    owners_sum(owners, sum, 1);
    owners_fetch(owners, &signs, sum, sizeof signs);
    scope_close(&scope);
    return signs.re < 0 ? -1 : 1;
}

/* Returns diag(K, +-|D|), and L in *lifting. */
static struct sparse_matrix *split(struct sparse_matrix *a, void *inverses,
                                   struct sparse_matrix **lifting)
{
    const struct vector_space *space = &a->op.range;
    const int sign = find_rows(a, inverses);
    struct sparse_matrix *decoupled = sparse_with_pattern_of(a),
                         *padded = sparse_with_pattern_of(a);
    if (decoupled && padded)
        GPU_RUN_SPARSE(space->owners->queue, space->type, split_dirichlet_rows, .m = a->csr,
                       .inverses = inverses, .decoupled = decoupled->csr.values,
                       .lifting = padded->csr.values, .n = space->n, .sign = sign,
                       .lanes = sparse_lanes(a, 2));
    /* A product drops the zeros of its left factor. */
    struct sparse_matrix *identity =
        sparse_identity(space->owners, space->type, a->partition, a->partition);
    *lifting = sparse_multiply(padded, identity, true);
    sparse_release(identity);
    sparse_release(padded);
    return decoupled;
}

/* C L, or L^T C^T */
static struct linear_operator *create_inner(const struct precond_input *input, void *inverses,
                                            const struct precond_config *config,
                                            struct precond_report *report,
                                            precond_constructor *create)
{
    const bool transposed = input->applied != input->matrix;
    struct sparse_matrix *lifting;
    struct linear_operator *c = precond_create_for(input, split(input->matrix, inverses, &lifting),
                                                   input->spread, config, report, create);
    struct sparse_matrix *l = transposed ? sparse_transpose(lifting) : sparse_retain(lifting);
    sparse_release(lifting);
    l = sparse_pack(l);
    sparse_drop_csr(l);
    struct linear_operator *inner = transposed ? operator_compose(sparse_operator(l), c)
                                               : operator_compose(c, sparse_operator(l));
    sparse_release(l);
    operator_release(c);
    return inner;
}

struct linear_operator *dirichlet_create(const struct precond_input *input,
                                         const struct precond_config *config,
                                         struct precond_report *report, precond_constructor *create)
{
    const struct sparse_matrix *a = input->matrix;
    const bool transposed = input->applied != a;
    struct dirichlet *d = operator_begin(
        sizeof *d, (struct linear_operator){a->op.range, .apply = operator_apply_as_many,
                                            .apply_many = transposed ? apply_transposed : apply,
                                            .release = release});
    if (!d)
        return NULL;
    d->inverses =
        scope_device(&d->op.scope, a->op.range.n + a->halo->ghosts, scalar_bytes(a->op.range.type));
    if (transposed)
        d->work = vector_new(&a->op.range, &d->op.scope);
    d->inner = create_inner(input, d->inverses, config, report, create);
    if (!d->inner) {
        operator_release(&d->op);
        return NULL;
    }
    d->op.variable = d->inner->variable;
    return operator_finish(&d->op);
}
