/* Chebyshev iteration of the fourth kind (Lottes), which needs no lower bound on the spectrum, and
 * damped Jacobi iteration. A step is one fused product with one halo exchange, and no reduction. */
#include "sparse/precond/polynomial.h"

#include "sparse/nodal/bsr_spmv.h"
#include "sparse/precond/precond.h"

struct polynomial_operator {
    struct linear_operator op;
    struct linear_operator *matrix;
    struct polynomial polynomial;
};

/* x = gain W b */
static void weigh(const struct linear_operator *matrix, const void *weights, double gain,
                  const struct multivector *b, const struct multivector *x)
{
    if (!operator_as_sparse(matrix)) {
        bsr_weigh(matrix,
                  &(struct spmm_terms){.y = x, .b = b, .weights = weights, .of_product = -gain});
        return;
    }
    for (int j = 0; j < b->count; j++)
        vector_weigh(&matrix->range, x->column[j], weights, gain, b->column[j]);
}

/* The two vectors are swapped in every step but a first one from zero. */
static void improve_many(const struct linear_operator *self, const struct multivector *b,
                         struct multivector x[2], bool from_zero)
{
    const struct linear_operator *matrix = ((const struct polynomial_operator *)self)->matrix;
    const struct polynomial *p = &((const struct polynomial_operator *)self)->polynomial;
    for (int k = 1; k <= p->degree; k++) {
        const double momentum = p->chebyshev && k > 1 ? (2.0 * k - 3) / (2 * k + 1) : 0;
        const double gain = (p->chebyshev ? (8.0 * k - 4) / (2 * k + 1) : 1.6) / p->radius;
        if (k == 1 && from_zero) {
            /* x_1 = gain W b */
            weigh(matrix, p->weights, gain, b, &x[0]);
            continue;
        }
        /* x_k = x_{k-1} + momentum (x_{k-1} - x_{k-2}) + gain W (b - A x_{k-1}) */
        const bool has_older = momentum != 0 && !(k == 2 && from_zero);
        const struct multivector next = x[1];
        matrix->multiply(matrix, &(struct spmm_terms){.y = &next,
                                                      .x = &x[0],
                                                      .b = b,
                                                      .weights = p->weights,
                                                      .other = has_older ? &next : NULL,
                                                      .of_product = -gain,
                                                      .of_x = 1 + momentum,
                                                      .of_other = -momentum});
        x[1] = x[0];
        x[0] = next;
    }
}

static void apply_many(const struct linear_operator *self, const struct multivector *x,
                       const struct multivector *y)
{
    struct scope scope = scope_open(self->scope.gpu);
    const struct multivector work = multivector_new(&self->range, x->count, &scope);
    const bool odd = ((const struct polynomial_operator *)self)->polynomial.degree % 2;
    struct multivector pair[2] = {odd ? *y : work, odd ? work : *y};
    improve_many(self, x, pair, true);
    scope_close(&scope);
}

static void release(struct linear_operator *self)
{
    struct polynomial_operator *p = (struct polynomial_operator *)self;
    operator_release(p->matrix);
    scope_close(&p->polynomial.scope);
}

struct linear_operator *block_polynomial_create(struct linear_operator *matrix,
                                                struct polynomial polynomial)
{
    struct polynomial_operator *p = NULL;
    if (matrix)
        p = operator_begin(sizeof *p, (struct linear_operator){
                                          matrix->range, .apply = operator_apply_as_many,
                                          .improve = operator_improve_as_many, .release = release,
                                          .apply_many = apply_many, .improve_many = improve_many});
    if (!p) {
        scope_close(&polynomial.scope);
        return NULL;
    }
    p->matrix = operator_retain(matrix);
    p->polynomial = polynomial;
    return &p->op;
}

struct linear_operator *polynomial_create(struct sparse_matrix *matrix,
                                          struct polynomial polynomial)
{
    return block_polynomial_create(sparse_operator(matrix), polynomial);
}

static struct linear_operator *create_chebyshev(const struct precond_input *input,
                                                const struct precond_config *config,
                                                struct precond_report *report)
{
    (void)report;
    const int degree = (int)config->options->degree;
    /* With l1 weights no eigenvalue exceeds one. */
    struct polynomial p = {scope_open(input->matrix->op.scope.gpu), .radius = 1,
                           .degree = degree ? degree : 4, .chebyshev = true};
    p.weights = row_weights(input->matrix, &p.scope, WEIGHT_L1);
    return polynomial_create(input->applied, p);
}

const struct precond_type chebyshev_preconditioner = {precond_check_diagonal,
                                                      .create = create_chebyshev};
