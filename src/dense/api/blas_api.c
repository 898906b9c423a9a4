/* The public copies, products, triangular solves and norms. */
#include "core/hash.h"
#include "dense/api/call.h"
#include "dense/blas/norm.h"
#include "dense/blas/products.h"
#include "dense/blas/symmetric.h"
#include "dense/blas/triangular.h"

/* Has the ranks compare a number's bits. */
static void compare_number(struct dense_call *d, struct number x)
{
    d->hash = HASH_OF((int64_t)d->hash, bits_of(x.re), bits_of(x.im));
}

static struct number read_scalar(struct dense_call *d, const char *name, const void *value)
{
    const struct number x = read_coefficient(d->fault, name, d->operands.tiles[0].type, value);
    compare_number(d, x);
    return x;
}

static void copy_on_owners(const struct operands *operands, const struct tiles *to,
                           const struct tiles *from)
{
    struct owners *owners = operands->context->owners;
    struct scope scope = scope_open(&owners->gpu);
    const int64_t available = owners_reduce(owners, pool_available(&owners->gpu.memory), MPI_MIN);
    struct redistributor r = redistributor_create(operands, &scope, owners->queue,
                                                  redistributor_capacity(operands, available));
    if (owners_agree(owners))
        redistribute(&r, to, from);
    scope_close(&scope);
}

hoist_status hoist_dense_copy(hoist_transpose op, const hoist_dense *a, hoist_dense *b)
{
    struct dense_call d;
    if (!dense_enter(&d, __func__, "ab", (const hoist_dense *const[]){a, b}))
        return HOIST_ERROR_ARGUMENT;
    const struct tiles from = tiles_op(d.operands.tiles[0], op), *to = &d.operands.tiles[1];
    dense_check_choice(&d, "op", (int)op, HOIST_CONJUGATE_TRANSPOSE);
    dense_check_length(&d, "b's rows", tiles_rows(to), tiles_rows(&from));
    dense_check_length(&d, "b's columns", tiles_columns(to), tiles_columns(&from));
    if (dense_start(&d))
        copy_on_owners(&d.operands, to, &from);
    return dense_leave(&d);
}

static hoist_status move_range(const char *function, const hoist_dense *matrix, hoist_range range,
                               int root, hoist_memory memory, void *array, int64_t leading,
                               bool set)
{
    if (!matrix)
        return report_null(function, "matrix");
    const hoist_layout layout = {sizeof layout, HOIST_ONE_RANK, memory,      range.rows,
                                 range.columns, leading,        .root = root};
    hoist_dense *wrapped;
    struct dense_call d;
    hoist_status status =
        hoist_dense_wrap(matrix->context, matrix->tiles.type, &layout, array, &wrapped);
    if (status != HOIST_OK ||
        !dense_enter(&d, function, "ab", (const hoist_dense *const[]){matrix, wrapped}))
        return status;
    d.hash = dense_check_range(d.fault, matrix, range);
    if (dense_start(&d)) {
        const struct tiles part = dense_range(matrix, range), *whole = &d.operands.tiles[1];
        copy_on_owners(&d.operands, set ? &part : whole, set ? whole : &part);
    }
    status = dense_leave(&d);
    hoist_dense_destroy(wrapped);
    return status;
}

hoist_status hoist_dense_set(hoist_dense *matrix, hoist_range range, int root, hoist_memory memory,
                             const void *array, int64_t leading)
{
    return move_range(__func__, matrix, range, root, memory, drop_const(array), leading, true);
}

hoist_status hoist_dense_get(const hoist_dense *matrix, hoist_range range, int root,
                             hoist_memory memory, void *array, int64_t leading)
{
    return move_range(__func__, matrix, range, root, memory, array, leading, false);
}

hoist_status hoist_dense_multiply(hoist_transpose op_a, hoist_transpose op_b, const void *alpha,
                                  const hoist_dense *a, const hoist_dense *b, const void *beta,
                                  hoist_dense *c)
{
    struct dense_call d;
    if (!dense_enter(&d, __func__, "abc", (const hoist_dense *const[]){a, b, c}))
        return HOIST_ERROR_ARGUMENT;
    const struct tiles x = tiles_op(d.operands.tiles[0], op_a),
                       y = tiles_op(d.operands.tiles[1], op_b), z = d.operands.tiles[2];
    const struct number of_product = read_scalar(&d, "alpha", alpha),
                        of_c = read_scalar(&d, "beta", beta);
    dense_check_choice(&d, "op_a", (int)op_a, HOIST_CONJUGATE_TRANSPOSE);
    dense_check_choice(&d, "op_b", (int)op_b, HOIST_CONJUGATE_TRANSPOSE);
    dense_check_length(&d, "op(b)'s rows", tiles_rows(&y), tiles_columns(&x));
    dense_check_length(&d, "c's rows", tiles_rows(&z), tiles_rows(&x));
    dense_check_length(&d, "c's columns", tiles_columns(&z), tiles_columns(&y));
    if (dense_start(&d))
        dense_multiply(&d.operands, of_product, x, y, of_c, z);
    return dense_leave(&d);
}

static void check_mirror(struct dense_call *d, hoist_transpose mirror)
{
    dense_check_choice(d, "mirror", (int)mirror, HOIST_CONJUGATE_TRANSPOSE);
    if (mirror == HOIST_NO_TRANSPOSE)
        fault_set(d->fault, HOIST_ERROR_ARGUMENT,
                  "mirror is HOIST_NO_TRANSPOSE; a symmetric matrix needs HOIST_TRANSPOSE, and a "
                  "Hermitian one HOIST_CONJUGATE_TRANSPOSE");
}

/* From the right, X A is (A^T X^T)^T. */
static hoist_transpose turn_of(hoist_side side)
{
    return side == HOIST_RIGHT ? HOIST_TRANSPOSE : HOIST_NO_TRANSPOSE;
}

/* The shapes of a square a, and of a b that it multiplies from that side. */
static void check_side(struct dense_call *d, hoist_side side, hoist_triangle triangle)
{
    const struct tiles *a = &d->operands.tiles[0], *b = &d->operands.tiles[1];
    dense_check_choice(d, "side", (int)side, HOIST_RIGHT);
    dense_check_choice(d, "triangle", (int)triangle, HOIST_UPPER);
    dense_check_length(d, "a's columns", tiles_columns(a), tiles_rows(a));
    dense_check_length(d, side == HOIST_RIGHT ? "b's columns" : "b's rows",
                       tiles_axis(b, side == HOIST_RIGHT)->length, tiles_rows(a));
}

hoist_status hoist_dense_multiply_symmetric(hoist_side side, hoist_triangle triangle,
                                            hoist_transpose mirror, const void *alpha,
                                            const hoist_dense *a, const hoist_dense *b,
                                            const void *beta, hoist_dense *c)
{
    struct dense_call d;
    if (!dense_enter(&d, __func__, "abc", (const hoist_dense *const[]){a, b, c}))
        return HOIST_ERROR_ARGUMENT;
    const struct tiles *t = d.operands.tiles, x = tiles_op(t[0], turn_of(side));
    const struct number of_product = read_scalar(&d, "alpha", alpha),
                        of_c = read_scalar(&d, "beta", beta);
    check_side(&d, side, triangle);
    check_mirror(&d, mirror);
    dense_check_length(&d, "c's rows", tiles_rows(&t[2]), tiles_rows(&t[1]));
    dense_check_length(&d, "c's columns", tiles_columns(&t[2]), tiles_columns(&t[1]));
    if (dense_start(&d))
        dense_multiply_symmetric(
            &d.operands, mirror, of_product,
            (triangle == HOIST_LOWER) != x.transposed ? x : tiles_op(x, mirror),
            tiles_op(t[1], turn_of(side)), of_c, tiles_op(t[2], turn_of(side)));
    return dense_leave(&d);
}

/* The operands are a and c, or a, b and c. */
static hoist_status update_and_leave(struct dense_call *d, hoist_triangle triangle,
                                     hoist_transpose mirror, hoist_transpose op,
                                     struct number alpha, struct number beta)
{
    const bool has_b = d->operands.count == 3, hermitian = mirror == HOIST_CONJUGATE_TRANSPOSE;
    const struct tiles *t = d->operands.tiles, *c = &t[1 + has_b];
    const struct tiles a = tiles_op(t[0], op), b = tiles_op(t[has_b], op);
    dense_check_choice(d, "triangle", (int)triangle, HOIST_UPPER);
    if (hermitian)
        dense_check_adjoint(d, op);
    else
        dense_check_choice(d, "op", (int)op,
                           scalar_is_complex(c->type) ? HOIST_TRANSPOSE
                                                      : HOIST_CONJUGATE_TRANSPOSE);
    dense_check_length(d, "op(b)'s rows", tiles_rows(&b), tiles_rows(&a));
    dense_check_length(d, "op(b)'s columns", tiles_columns(&b), tiles_columns(&a));
    dense_check_length(d, "c's rows", tiles_rows(c), tiles_rows(&a));
    dense_check_length(d, "c's columns", tiles_columns(c), tiles_rows(&a));
    if (hermitian && (beta.im != 0 || (!has_b && alpha.im != 0)))
        fault_set(d->fault, HOIST_ERROR_ARGUMENT, "%s must be real for a Hermitian result",
                  beta.im != 0 ? "beta" : "alpha");
    if (dense_start(d))
        dense_update_symmetric(&d->operands,
                               (struct rank_update){mirror, alpha, &a, has_b ? &b : NULL}, beta,
                               triangle == HOIST_UPPER ? tiles_op(*c, mirror) : *c);
    return dense_leave(d);
}

hoist_status hoist_dense_rank_update(hoist_triangle triangle, hoist_transpose op, double alpha,
                                     const hoist_dense *a, double beta, hoist_dense *c)
{
    struct dense_call d;
    if (!dense_enter(&d, __func__, "ac", (const hoist_dense *const[]){a, c}))
        return HOIST_ERROR_ARGUMENT;
    compare_number(&d, (struct number){alpha, beta});
    return update_and_leave(&d, triangle, HOIST_CONJUGATE_TRANSPOSE, op, NUMBER(alpha),
                            NUMBER(beta));
}

hoist_status hoist_dense_update_symmetric(hoist_triangle triangle, hoist_transpose mirror,
                                          hoist_transpose op, const void *alpha,
                                          const hoist_dense *a, const hoist_dense *b,
                                          const void *beta, hoist_dense *c)
{
    struct dense_call d;
    if (!dense_enter(&d, __func__, b ? "abc" : "ac", (const hoist_dense *const[]){a, b ? b : c, c}))
        return HOIST_ERROR_ARGUMENT;
    const struct number of_product = read_scalar(&d, "alpha", alpha),
                        of_c = read_scalar(&d, "beta", beta);
    check_mirror(&d, mirror);
    return update_and_leave(&d, triangle, mirror, op, of_product, of_c);
}

static hoist_status apply_triangular(const char *function, bool inverse, hoist_side side,
                                     hoist_triangle triangle, hoist_transpose op,
                                     hoist_diagonal diagonal, const void *alpha,
                                     const hoist_dense *a, hoist_dense *b)
{
    struct dense_call d;
    if (!dense_enter(&d, function, "ab", (const hoist_dense *const[]){a, b}))
        return HOIST_ERROR_ARGUMENT;
    const struct tiles x = tiles_op(tiles_op(d.operands.tiles[0], op), turn_of(side));
    const struct number factor = read_scalar(&d, "alpha", alpha);
    check_side(&d, side, triangle);
    dense_check_choice(&d, "op", (int)op, HOIST_CONJUGATE_TRANSPOSE);
    dense_check_choice(&d, "diagonal", (int)diagonal, HOIST_UNIT_DIAGONAL);
    if (dense_start(&d))
        dense_apply_triangular(&d.operands,
                               (struct triangle){(triangle == HOIST_LOWER) != x.transposed,
                                                 diagonal == HOIST_UNIT_DIAGONAL},
                               inverse, factor, x, tiles_op(d.operands.tiles[1], turn_of(side)));
    return dense_leave(&d);
}

hoist_status hoist_dense_multiply_triangular(hoist_side side, hoist_triangle triangle,
                                             hoist_transpose op, hoist_diagonal diagonal,
                                             const void *alpha, const hoist_dense *a,
                                             hoist_dense *b)
{
    return apply_triangular(__func__, false, side, triangle, op, diagonal, alpha, a, b);
}

hoist_status hoist_dense_solve_triangular(hoist_side side, hoist_triangle triangle,
                                          hoist_transpose op, hoist_diagonal diagonal,
                                          const void *alpha, const hoist_dense *a, hoist_dense *b)
{
    return apply_triangular(__func__, true, side, triangle, op, diagonal, alpha, a, b);
}

hoist_status hoist_dense_norm(hoist_norm norm, const hoist_dense *a, double *value)
{
    struct dense_call d;
    if (!dense_enter(&d, __func__, "a", &a))
        return HOIST_ERROR_ARGUMENT;
    double result = 0;
    dense_check_choice(&d, "norm", (int)norm, HOIST_NORM_FROBENIUS);
    check_pointer(d.fault, "value", value);
    if (dense_start(&d))
        result = dense_norm(&d.operands, d.operands.tiles[0], norm);
    if (dense_finish(&d) && value) {
        context_broadcast(d.call.context, &result, sizeof result);
        *value = result;
    }
    return call_leave(d.call);
}
