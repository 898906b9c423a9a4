/* The block triangular preconditioner of Murphy, Golub and Wathen for K = [A B; B' C]:
 *
 *     M = [A B; 0 S]^-1,   S = C - B' A^-1 B,
 *
 * with one multigrid cycle for A^-1 or, if A is a mass matrix, a polynomial, and with S^-1 from
 * schur.c. A Hermitian K also gets the positive definite diag(|A|, |S|)^-1, which MINRES needs; it
 * shares both solvers. border.c adds the constraints that form no field. Where a caller's K has
 * declared constraints and lacks B or B', its C is taken for S.
 *
 * Vectors are split into their primal and dual parts on their owners. Beside the two solvers, an
 * application takes three launches and one halo exchange. */
#include "sparse/block/saddle.h"

#include "gpu/kernels/sparse/table.h"
#include "sparse/block/border.h"
#include "sparse/block/components.h"
#include "sparse/block/schur.h"
#include "sparse/precond/jacobi.h"

enum { MASS_DEGREE = 3 };

enum form { UPPER, LOWER, DIAGONAL };

struct parts {
    struct linear_operator *primal_solver;
    struct linear_operator *dual_solver; /* NULL without dual rows */
    struct sparse_matrix *coupling;
    double weight;       /* of the dual solver */
    int sign, dual_sign; /* of A and S, if they are Hermitian and definite */
    bool stands_alone;   /* as in struct constraints */
};

struct saddle {
    struct linear_operator op;
    struct parts parts; /* the coupling is B or, in the lower form, its transpose */
    enum form form;
    struct vector_space dual_space;
    struct split_vector_args in, out;
};

/* y -= factor B x */
static void subtract_product(const struct sparse_matrix *b, double factor,
                             const struct multivector *x, const struct multivector *y)
{
    sparse_spmm(
        b, (struct spmm_terms){.y = y, .x = x, .other = y, .of_product = -factor, .of_other = 1});
}

struct split_columns {
    struct multivector primal, dual;
};

/* Work space that begins with the vectors of `first`. */
static struct split_columns extend(const struct saddle *s, const struct split_vector_args *first,
                                   int count, struct scope *scope)
{
    const struct multivector primal =
        multivector_extend(&s->parts.primal_solver->range, first->primal, count, scope);
    return (struct split_columns){primal,
                                  multivector_extend(&s->dual_space, first->dual, count, scope)};
}

static void apply(const struct linear_operator *self, const struct multivector *x,
                  const struct multivector *y)
{
    const struct saddle *s = (const struct saddle *)self;
    const struct parts *parts = &s->parts;
    struct gpu_queue *queue = self->range.owners->queue;
    const struct gpu_sparse_kernels *kernels = queue->backend->sparse[self->range.type];
    struct scope scope = scope_open(self->scope.gpu);
    const struct split_columns in = extend(s, &s->in, x->count, &scope);
    const struct split_columns out = extend(s, &s->out, x->count, &scope);
    for (int j = 0; j < x->count; j++) {
        struct split_vector_args args = s->in;
        args.x = x->column[j];
        args.primal = in.primal.column[j];
        args.dual = in.dual.column[j];
        gpu_launch(queue, kernels->split_vector, &args);
    }
    if (parts->dual_solver && s->form == UPPER) {
        /* p = S^-1 g, f -= B p */
        operator_apply_many(parts->dual_solver, &in.dual, &out.dual);
        subtract_product(parts->coupling, parts->weight, &out.dual, &in.primal);
    }
    /* u = A^-1 f */
    operator_apply_many(parts->primal_solver, &in.primal, &out.primal);
    if (parts->dual_solver && s->form != UPPER) {
        /* g -= B^T u, p = S^-1 g */
        if (s->form == LOWER)
            subtract_product(parts->coupling, 1, &out.primal, &in.dual);
        operator_apply_many(parts->dual_solver, &in.dual, &out.dual);
    }
    for (int j = 0; j < x->count; j++) {
        struct split_vector_args args = s->out;
        args.y = y->column[j];
        args.primal = out.primal.column[j];
        args.dual = out.dual.column[j];
        gpu_launch(queue, kernels->merge_vector, &args);
    }
    scope_close(&scope);
}

static void release_parts(const struct parts *parts)
{
    operator_release(parts->primal_solver);
    operator_release(parts->dual_solver);
    sparse_release(parts->coupling);
}

static void release(struct linear_operator *self)
{
    release_parts(&((struct saddle *)self)->parts);
}

static struct linear_operator *combine(const struct splitting *splitting, const struct parts *parts,
                                       enum form form)
{
    const struct vector_space *whole = &splitting->matrix->op.range, *spaces = splitting->spaces;
    struct saddle *s = operator_begin(
        sizeof *s, (struct linear_operator){*whole, .apply = operator_apply_as_many,
                                            .apply_many = apply, .release = release});
    if (!s)
        return NULL;
    s->parts =
        (struct parts){operator_retain(parts->primal_solver), operator_retain(parts->dual_solver),
                       sparse_retain(parts->coupling), .weight = parts->weight};
    s->form = form;
    s->dual_space = spaces[BLOCK_DUAL];
    double *labels = scope_device(&s->op.scope, whole->n, sizeof *labels);
    gpu_copy(whole->owners->queue, labels, splitting->labels, whole->n * (int64_t)sizeof *labels,
             GPU_WITHIN);
    struct split_vector_args *const ends[] = {&s->in, &s->out};
    for (int i = 0; i < 2; i++)
        *ends[i] = (struct split_vector_args){
            .labels = labels,
            .primal = vector_new(&spaces[BLOCK_PRIMAL], &s->op.scope),
            .dual = vector_new(&spaces[BLOCK_DUAL], &s->op.scope),
            .n = whole->n,
            .first_primal = spaces[BLOCK_PRIMAL].first,
            .first_dual = spaces[BLOCK_DUAL].first,
            .of_primal = form == DIAGONAL ? parts->sign : 1,
            .of_dual = (form == DIAGONAL ? parts->dual_sign : 1) * parts->weight};
    return operator_finish(&s->op);
}

static struct sparse_matrix *create_coupling(const struct splitting *splitting, bool transposed)
{
    struct sparse_matrix *b =
        splitting_extract(splitting, (struct block_request){BLOCK_PRIMAL, .columns = BLOCK_DUAL});
    if (transposed) {
        struct sparse_matrix *transpose = sparse_transpose(b);
        sparse_release(b);
        b = transpose;
    }
    b = sparse_pack(b);
    sparse_drop_csr(b);
    return b;
}

/* The Schur complement is measured with the untransposed solver of A in both orientations, so that
 * they are exact transposes. */
static struct linear_operator *create_dual_solver(const struct block_setup *setup,
                                                  const struct constraints *c,
                                                  const struct precond_input *a,
                                                  struct linear_operator *stiff_solver)
{
    if (!stiff_solver || !setup->transposed)
        return schur_create(setup, c, stiff_solver);
    struct block_setup plain = *setup;
    plain.transposed = false;
    struct linear_operator *solver = block_solver_create(&plain, a, &amg_preconditioner, 0);
    struct linear_operator *schur = solver ? schur_create(setup, c, solver) : NULL;
    operator_release(solver);
    return schur;
}

static bool is_stiff(const struct precond_input *block, double smooth_share)
{
    return !(smooth_share < 0.05) || block->properties.zero_diagonal;
}

static struct linear_operator *create_solver(const struct block_setup *setup,
                                             const struct precond_input *block, bool stiff)
{
    return stiff ? block_solver_create(setup, block, &amg_preconditioner, 0)
                 : block_solver_create(setup, block, &chebyshev_preconditioner, MASS_DEGREE);
}

/* S = C */
static void solve_with_dual_block(const struct block_setup *setup,
                                  const struct splitting *splitting, struct parts *parts)
{
    struct precond_input c = block_input_open(
        setup,
        splitting_extract(splitting, (struct block_request){BLOCK_DUAL, .columns = BLOCK_DUAL}));
    parts->dual_solver = create_solver(setup, &c, is_stiff(&c, block_smooth_share(setup, &c)));
    parts->dual_sign = c.properties.sign;
    parts->weight = 1;
    parts->stands_alone = true;
    block_input_close(&c);
}

static void decouple_if_scattered(const struct block_setup *setup, struct precond_input *a)
{
    struct sparse_matrix *decoupled = components_decouple(setup, a);
    if (!decoupled)
        return;
    block_input_close(a);
    *a = block_input_open(setup, decoupled);
}

/* Returns whether all parts could be made. */
static bool create_parts(const struct block_setup *setup, struct constraints *c,
                         struct parts *parts)
{
    const double indefinite_share = 100;
    const struct splitting *splitting = &c->splitting;
    const bool has_dual = splitting->orders[BLOCK_DUAL] > 0;
    const int components =
        has_dual ? components_interleave(&c->splitting, setup->outer->fields) : 0;
    struct precond_input a = block_input_open(
        setup, splitting_extract(splitting,
                                 (struct block_request){BLOCK_PRIMAL, .columns = BLOCK_PRIMAL}));
    const double share = block_smooth_share(setup, &a);
    const bool stiff = is_stiff(&a, share) || !has_dual;
    parts->sign = a.properties.sign;
    parts->dual_sign = -parts->sign;
    /* The diagonal of a stiff A misses its smooth part, so S is about twice its estimate. */
    parts->weight = stiff ? 0.5 : 1;
    if (a.matrix && (share < indefinite_share || !a.properties.hermitian)) {
        if (stiff)
            block_input_inherit(&a, setup, splitting, components);
        if (stiff && has_dual)
            decouple_if_scattered(setup, &a);
        parts->primal_solver = create_solver(setup, &a, stiff);
    }
    if (parts->primal_solver && c->stands_alone)
        solve_with_dual_block(setup, splitting, parts);
    else if (parts->primal_solver && has_dual)
        parts->dual_solver = create_dual_solver(setup, c, &a, stiff ? parts->primal_solver : NULL);
    if (parts->dual_solver)
        parts->coupling = create_coupling(splitting, setup->transposed);
    block_input_close(&a);
    return has_dual ? parts->coupling != NULL : parts->primal_solver != NULL;
}

static struct linear_operator *assemble(const struct precond_input *input,
                                        const struct splitting *splitting,
                                        const struct parts *parts)
{
    const bool transposed = input->applied != input->matrix;
    const bool hermitian = input->properties.hermitian;
    struct sparse_matrix *transpose = NULL;
    if (!hermitian && splitting->orders[BLOCK_BORDER] > 0)
        transpose = transposed ? sparse_retain(input->matrix)
                               : sparse_pack(sparse_transpose(input->matrix));
    struct linear_operator *op =
        border_create(splitting, input->applied, transpose,
                      combine(splitting, parts, transposed ? LOWER : UPPER), false);
    sparse_release(transpose);
    if (op && hermitian)
        op->definite_form = parts->sign * parts->dual_sign == 0
                                ? jacobi_create(input->matrix, WEIGHT_L1_PLAIN)
                                : border_create(splitting, input->applied, NULL,
                                                combine(splitting, parts, DIAGONAL), true);
    if (op)
        op->prefers_definite_form = op->definite_form && parts->stands_alone;
    return operator_finish(op);
}

struct linear_operator *saddle_try(const struct precond_input *input, const struct options *options,
                                   struct precond_report *report)
{
    if (!constraints_are_possible(input))
        return NULL;
    const struct block_setup setup = {input, options, report, input->applied != input->matrix};
    const hoist_preconditioner_info before = *report->info;
    struct constraints constraints;
    struct parts parts = {0};
    struct linear_operator *op = NULL;
    if (constraints_find(input, &constraints)) {
        precond_report_level(report, input->matrix);
        if (create_parts(&setup, &constraints, &parts))
            op = assemble(input, &constraints.splitting, &parts);
    }
    release_parts(&parts);
    splitting_close(&constraints.splitting);
    if (!op)
        *report->info = before;
    return op;
}

static struct linear_operator *create(const struct precond_input *input,
                                      const struct precond_config *config,
                                      struct precond_report *report)
{
    struct owners *owners = input->matrix->op.range.owners;
    struct linear_operator *op = saddle_try(input, config->options, report);
    if (!op && owners_agree(owners))
        fault_set_verbatim(owners->fault, HOIST_ERROR_UNSUPPORTED,
                           "preconditioner=saddle found no constraint rows on a definite block; "
                           "preconditioner=auto takes any matrix");
    return op;
}

const struct precond_type saddle_preconditioner = {.create = create};
