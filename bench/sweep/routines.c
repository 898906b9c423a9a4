/* What each routine of the sweep takes, and Hoist's public call for it. */
#include "sweep.h"

static const struct routine {
    const char *name;
    enum structure a;
    enum { NO_B, ONE_SIDE, SQUARE_B, PENCIL } b;
    enum { A_IS_WRITTEN, A_IS_READ, A_IS_FACTORED } use;
    enum routine_id factorization;
} routines[ROUTINES] = {
    [LU] = {"lu", .a = GENERAL},
    [CHOLESKY] = {"cholesky", .a = DEFINITE},
    [QR] = {"qr", .a = GENERAL},
    [LU_SOLVE] = {"lu_solve", GENERAL, ONE_SIDE, A_IS_FACTORED, LU},
    [CHOLESKY_SOLVE] = {"cholesky_solve", DEFINITE, ONE_SIDE, A_IS_FACTORED, CHOLESKY},
    [QR_APPLY] = {"qr_apply", GENERAL, SQUARE_B, A_IS_FACTORED, QR},
    [LEAST_SQUARES] = {"least_squares", GENERAL, .b = ONE_SIDE},
    [PRODUCT] = {"product", GENERAL, SQUARE_B, .use = A_IS_READ},
    [RANK_UPDATE] = {"rank_update", GENERAL, .use = A_IS_READ},
    [TRIANGULAR_SOLVE] = {"triangular_solve", TRIANGULAR, SQUARE_B, .use = A_IS_READ},
    [SVD] = {"svd", GENERAL, .b = SQUARE_B},
    [SVD_GRADED] = {"svd_graded", GRADED, .b = SQUARE_B},
    [SINGULAR_VALUES] = {"singular_values", .a = GENERAL},
    [EIGEN] = {"eigen", .a = HERMITIAN},
    [EIGENVALUES] = {"eigenvalues", .a = HERMITIAN},
    [GENERALIZED] = {"generalized", HERMITIAN, .b = PENCIL},
    [EIGEN_TENTH] = {"eigen_tenth", .a = HERMITIAN},
    [ASYMMETRY] = {"asymmetry", DEFINITE, .use = A_IS_READ},
    [ASYMMETRY_DEFINITE] = {"asymmetry_definite", DEFINITE, .use = A_IS_READ}};

const char *routine_name(enum routine_id routine)
{
    return routines[routine].name;
}

static int64_t result_columns(const struct point *p)
{
    if (p->routine == PRODUCT)
        return columns_of(p->b);
    if (p->routine == SVD || p->routine == SVD_GRADED)
        return p->n;
    if (p->routine == EIGEN_TENTH)
        return ceil_div(p->n, 10);
    return p->routine == RANK_UPDATE || p->routine == EIGEN || p->routine == GENERALIZED ? p->n : 0;
}

void point_open(struct point *p)
{
    const struct routine *routine = &routines[p->routine];
    const int64_t n = p->n, rows = p->routine == LEAST_SQUARES ? 2 * n : n,
                  sides = p->right_sides ? p->right_sides : (routine->b == ONE_SIDE ? 1 : n);
    p->pivots = calloc((size_t)n, sizeof *p->pivots);
    p->tau = calloc((size_t)n, (size_t)scalar_bytes(p->type));
    p->values = calloc((size_t)n, sizeof *p->values);
    require(p->pivots && p->tau && p->values, "out of host memory");
    p->a = matrix_create(p, rows, p->routine == RANK_UPDATE ? sides : n, routine->a, 0);
    if (routine->b == PENCIL)
        p->b = matrix_create(p, n, n, DEFINITE, 1);
    else if (routine->b != NO_B)
        p->b = matrix_create(p, rows, sides, GENERAL, 1);
    if (result_columns(p) > 0)
        p->c = matrix_create(p, n, result_columns(p), ZEROS, 0);
    if (routine->use == A_IS_FACTORED)
        call_hoist(p, routine->factorization);
}

void point_close(struct point *p)
{
    matrix_destroy(&p->a);
    matrix_destroy(&p->b);
    matrix_destroy(&p->c);
    free(p->pivots);
    free(p->tau);
    free(p->values);
}

void point_reset(const struct point *p)
{
    if (routines[p->routine].use == A_IS_WRITTEN)
        generate(p->a);
    generate(p->b);
}

static hoist_status solve_eigenproblem(struct point *p)
{
    const bool some = p->routine == EIGEN_TENTH;
    const hoist_eigen_request request = {sizeof request,
                                         .subset = some ? HOIST_BY_INDEX : HOIST_ALL_PAIRS,
                                         .count = some ? columns_of(p->c) : 0};
    p->stages = (hoist_eigen_result){.size = sizeof p->stages};
    return hoist_eigh(p->a.dense, p->b.dense, &request, p->values, p->c.dense, &p->stages);
}

static hoist_status dispatch(struct point *p, enum routine_id routine, int64_t *info)
{
    const union scalar_value one = scalar_value(p->type, NUMBER(1)),
                             zero = scalar_value(p->type, NUMBER(0));
    hoist_dense *a = p->a.dense, *b = p->b.dense, *c = p->c.dense;
    switch (routine) {
    case LU:
        return hoist_lu(a, p->pivots, info);
    case CHOLESKY:
        return hoist_cholesky(HOIST_LOWER, a, info);
    case QR:
        return hoist_qr(a, p->tau);
    case LU_SOLVE:
        return hoist_lu_solve(HOIST_NO_TRANSPOSE, a, p->pivots, b);
    case CHOLESKY_SOLVE:
        return hoist_cholesky_solve(HOIST_LOWER, a, b);
    case QR_APPLY:
        return hoist_qr_apply(HOIST_LEFT, HOIST_CONJUGATE_TRANSPOSE, a, p->tau, b);
    case LEAST_SQUARES:
        return hoist_least_squares(HOIST_NO_TRANSPOSE, a, b, info);
    case PRODUCT:
        return hoist_dense_multiply(HOIST_NO_TRANSPOSE, HOIST_NO_TRANSPOSE, &one, a, b, &zero, c);
    case RANK_UPDATE:
        return hoist_dense_rank_update(HOIST_LOWER, HOIST_NO_TRANSPOSE, 1, a, 0, c);
    case TRIANGULAR_SOLVE:
        return hoist_dense_solve_triangular(HOIST_LEFT, HOIST_LOWER, HOIST_NO_TRANSPOSE,
                                            HOIST_STORED_DIAGONAL, &one, a, b);
    case SVD:
    case SVD_GRADED:
    case SINGULAR_VALUES:
        return hoist_svd(a, p->values, c, b);
    case ASYMMETRY:
    case ASYMMETRY_DEFINITE:
        return hoist_dense_asymmetry(a, routine == ASYMMETRY_DEFINITE, scalar_epsilon(p->type),
                                     p->values, NULL, NULL);
    default:
        return solve_eigenproblem(p);
    }
}

void call_hoist(struct point *p, enum routine_id routine)
{
    int64_t info = 0;
    check(dispatch(p, routine, &info));
    require(info == 0, "the factorization failed");
}
