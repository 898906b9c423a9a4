/* Every job's matrix is the Laplacian of a chain. Its eigenvalues are known, and A x = b has the
 * solution x = 1, 2, 3... if b is zero but for its last entry. */
#include "jobs.h"

enum { DENSE_ORDER = 24 };

#define THEN(call) (status = status ? status : (call))

struct share {
    int first, count;
};

static struct share share_of(const hoist_context *context, int n)
{
    const int first = n * context->rank / context->size;
    return (struct share){first, n * (context->rank + 1) / context->size - first};
}

static double entry(int i, int j)
{
    return i == j ? 2 : -(abs(i - j) == 1);
}

static void set_right_side(struct answer *answer, struct share own, int n)
{
    *answer = (struct answer){0};
    if (own.count > 0 && own.first + own.count == n)
        answer->values[own.count - 1] = n + 1;
}

static hoist_status judged(hoist_status status, const struct answer *answer, struct share own)
{
    for (int i = 0; status == HOIST_OK && i < own.count; i++)
        AT_MOST(fabs(answer->values[i] - (own.first + i + 1)), 1e-6);
    return status;
}

/* Solves with the Laplacian plus `shift` on the diagonal. */
static hoist_status iterate(hoist_context *context, struct answer *answer, double shift,
                            const char *options, hoist_transpose transpose, bool in_background)
{
    const struct share own = share_of(context, JOB_ROWS);
    int32_t starts[JOB_ROWS + 1] = {0}, columns[3 * JOB_ROWS], count = 0;
    double values[3 * JOB_ROWS], *x = answer->values;
    for (int k = 0, i = own.first; k < own.count; starts[++k] = count, i++) {
        for (int j = i > 0 ? i - 1 : 0; j <= i + 1 && j < JOB_ROWS; j++) {
            columns[count] = j;
            values[count++] = entry(i, j) + shift * (i == j);
        }
    }
    const hoist_csr csr = {sizeof csr, HOIST_HOST,      4, 0, own.count, count, starts,
                           columns,    .values = values};
    hoist_result result = {.size = sizeof result};
    hoist_matrix *a = NULL;
    hoist_solver *solver = NULL;
    hoist_task *task = NULL;
    set_right_side(answer, own, JOB_ROWS);
    for (int k = 0; k < own.count; k++)
        x[k] += shift * (own.first + k + 1);
    hoist_status status = hoist_matrix_create(context, HOIST_F64, &csr, &a);
    THEN(hoist_matrix_set_values(a, &csr));
    THEN(hoist_matrix_set_space(a, HOIST_NEAR_NULL_SPACE, transpose, 0, HOIST_HOST, NULL));
    THEN(hoist_solver_create(a, options, &solver));
    THEN(in_background ? hoist_solve_begin(solver, transpose, HOIST_HOST, x, x, &result, &task)
                       : hoist_solve(solver, transpose, HOIST_HOST, x, x, &result));
    THEN(hoist_task_end(task));
    hoist_solver_destroy(solver);
    hoist_matrix_destroy(a);
    return judged(status, answer, own);
}

static hoist_status multigrid(hoist_context *context, struct answer *answer)
{
    return iterate(context, answer, 0, "preconditioner=amg coarse_size=20 rtol=1e-11",
                   HOIST_NO_TRANSPOSE, false);
}

/* A sweep's cost is the square of the job's steps. The shift saves some 200 like iterations, and
 * the rest still span a restart. */
static hoist_status ilu_in_background(hoist_context *context, struct answer *answer)
{
    return iterate(context, answer, 4, "preconditioner=ilu krylov=gmres restart=4 rtol=1e-11",
                   HOIST_TRANSPOSE, true);
}

static hoist_status ilu_on_the_host(hoist_context *context, struct answer *answer)
{
    return iterate(context, answer, 40, "preconditioner=natural-ilu rtol=1e-11", HOIST_NO_TRANSPOSE,
                   false);
}

/* The Laplacian with its rows reversed, which needs a matching, or with free ends, which needs a
 * pin. Without a library that can factor, the job ends after the matrix is made. */
static hoist_status factor_sparse(hoist_context *context, struct answer *answer, bool reversed)
{
    const struct share own = share_of(context, JOB_ROWS);
    int32_t starts[JOB_ROWS + 1] = {0}, columns[3 * JOB_ROWS], count = 0;
    double values[3 * JOB_ROWS], *x = answer->values;
    *answer = (struct answer){0};
    for (int k = 0; k < own.count; starts[++k] = count) {
        const int i = reversed ? JOB_ROWS - 1 - own.first - k : own.first + k;
        for (int j = i > 0 ? i - 1 : 0; j <= i + 1 && j < JOB_ROWS; j++, count++) {
            columns[count] = j;
            values[count] = entry(i, j) * (reversed ? 1 + i % 2 : 1) -
                            (!reversed && i == j && (i == 0 || i == JOB_ROWS - 1));
            x[k] += values[count] * (j + 1);
        }
    }
    const hoist_csr csr = {sizeof csr, HOIST_HOST,      4, 0, own.count, count, starts,
                           columns,    .values = values};
    hoist_matrix *a = NULL;
    hoist_direct *direct = NULL;
    int64_t inertia[3] = {0, 1, JOB_ROWS - 1};
    if (context->owners)
        context->owners->gpu.tuning.direct.imitates_static_pivots = true;
    hoist_status status = hoist_matrix_create(context, HOIST_F64, &csr, &a);
    THEN(hoist_matrix_set_space(a, HOIST_NULL_SPACE, !reversed, 0, HOIST_HOST, NULL));
    THEN(hoist_direct_create(a, "repeatable=1", &direct));
    THEN(hoist_direct_factor(direct));
    THEN(hoist_direct_solve(direct, HOIST_NO_TRANSPOSE, HOIST_HOST, 1, x, 0, x, 0));
    if (!reversed)
        THEN(hoist_direct_get_inertia(direct, &inertia[0], &inertia[1], &inertia[2]));
    CHECK(inertia[0] == 0 && inertia[1] == 1);
    for (int k = 0; !reversed && k < own.count; k++)
        x[k] += (JOB_ROWS + 1) / 2.;
    hoist_direct_destroy(direct);
    hoist_matrix_destroy(a);
    return status == HOIST_ERROR_UNSUPPORTED ? HOIST_OK : judged(status, answer, own);
}

static hoist_status sparse_lu(hoist_context *context, struct answer *answer)
{
    return factor_sparse(context, answer, true);
}

static hoist_status singular_sparse_ldl(hoist_context *context, struct answer *answer)
{
    return factor_sparse(context, answer, false);
}

static hoist_status wrap(hoist_context *context, int columns, double *local, hoist_dense **matrix)
{
    const hoist_layout layout = {sizeof layout,
                                 HOIST_ROW_SLABS,
                                 HOIST_HOST,
                                 DENSE_ORDER,
                                 columns,
                                 .leading = DENSE_ORDER,
                                 .slab = share_of(context, DENSE_ORDER).count};
    return hoist_dense_wrap(context, HOIST_F64, &layout, local, matrix);
}

typedef double square[DENSE_ORDER * DENSE_ORDER];

/* The Laplacian times `weight`, plus `shift` on the diagonal. */
static void fill(square local, struct share own, double weight, double shift)
{
    for (int j = 0; j < DENSE_ORDER; j++)
        for (int i = 0; i < own.count; i++)
            local[i + j * DENSE_ORDER] =
                weight * entry(own.first + i, j) + shift * (own.first + i == j);
}

enum factors { LU, CHOLESKY, QR };

static hoist_status factor(hoist_context *context, struct answer *answer, enum factors kind)
{
    const struct share own = share_of(context, DENSE_ORDER);
    square local;
    int64_t pivots[DENSE_ORDER], info = 0;
    hoist_dense *a = NULL, *b = NULL;
    fill(local, own, 1, 0);
    set_right_side(answer, own, DENSE_ORDER);
    hoist_status status = wrap(context, DENSE_ORDER, local, &a);
    THEN(wrap(context, 1, answer->values, &b));
    if (kind == LU) {
        THEN(hoist_lu(a, pivots, &info));
        THEN(hoist_lu_solve(HOIST_NO_TRANSPOSE, a, pivots, b));
    } else if (kind == CHOLESKY) {
        THEN(hoist_cholesky(HOIST_UPPER, a, &info));
        THEN(hoist_cholesky_solve(HOIST_UPPER, a, b));
    } else {
        THEN(hoist_least_squares(HOIST_NO_TRANSPOSE, a, b, &info));
    }
    CHECK(status != HOIST_OK || info == 0);
    hoist_dense_destroy(a);
    hoist_dense_destroy(b);
    return judged(status, answer, own);
}

static hoist_status lu(hoist_context *context, struct answer *answer)
{
    return factor(context, answer, LU);
}

static hoist_status cholesky(hoist_context *context, struct answer *answer)
{
    return factor(context, answer, CHOLESKY);
}

static hoist_status least_squares(hoist_context *context, struct answer *answer)
{
    return factor(context, answer, QR);
}

/* x = A^-1 b, with the inverse formed. */
static hoist_status lu_inverse(hoist_context *context, struct answer *answer)
{
    const struct share own = share_of(context, DENSE_ORDER);
    square local;
    double side[DENSE_ORDER];
    int64_t pivots[DENSE_ORDER], info = 0;
    hoist_dense *a = NULL, *b = NULL, *x = NULL;
    fill(local, own, 1, 0);
    set_right_side(answer, own, DENSE_ORDER);
    memcpy(side, answer->values, (size_t)own.count * sizeof *side);
    hoist_status status = wrap(context, DENSE_ORDER, local, &a);
    THEN(wrap(context, 1, side, &b));
    THEN(wrap(context, 1, answer->values, &x));
    THEN(hoist_lu(a, pivots, &info));
    THEN(hoist_lu_invert(a, pivots, &info));
    THEN(hoist_dense_multiply_symmetric(HOIST_LEFT, HOIST_LOWER, HOIST_TRANSPOSE, &(double){1}, a,
                                        b, &(double){0}, x));
    CHECK(status != HOIST_OK || info == 0);
    hoist_dense_destroy(a);
    hoist_dense_destroy(b);
    hoist_dense_destroy(x);
    return judged(status, answer, own);
}

/* With B = 4 I. The answer is the values, and then the lowest vector, which is half a sine wave. */
static hoist_status eigenpairs(hoist_context *context, struct answer *answer)
{
    const struct share own = share_of(context, DENSE_ORDER);
    const double step = M_PI / (DENSE_ORDER + 1), height = sqrt(0.5 / (DENSE_ORDER + 1));
    square local[3] = {{0}};
    hoist_dense *m[3] = {0};
    hoist_eigen_result result = {.size = sizeof result};
    hoist_status status = HOIST_OK;
    fill(local[0], own, 1, 0);
    fill(local[1], own, 0, 4);
    *answer = (struct answer){0};
    for (int i = 0; i < 3; i++)
        THEN(wrap(context, DENSE_ORDER, local[i], &m[i]));
    THEN(hoist_eigh(m[0], m[1], NULL, answer->values, m[2], &result));
    for (int i = 0; i < 3; i++)
        hoist_dense_destroy(m[i]);
    for (int i = 0; status == HOIST_OK && i < DENSE_ORDER; i++)
        AT_MOST(fabs(answer->values[i] - (1 - cos((i + 1) * step)) / 2), 1e-13);
    for (int i = 0; status == HOIST_OK && i < own.count; i++) {
        AT_MOST(fabs(fabs(local[2][i]) - height * sin((own.first + i + 1) * step)), 1e-11);
        answer->values[DENSE_ORDER + i] = local[2][i];
    }
    return status;
}

/* Of a small Laplacian, whose least value takes a second stage. The answer is the values, and then
 * the last left vector, which is half a sine wave. */
static hoist_status singular_triplets(hoist_context *context, struct answer *answer)
{
    enum { ORDER = 6 };
    const struct share own = share_of(context, ORDER);
    const double step = M_PI / (ORDER + 1);
    double local[3][ORDER * ORDER] = {{0}};
    const hoist_layout layout = {sizeof layout, HOIST_ROW_SLABS, HOIST_HOST,       ORDER,
                                 ORDER,         ORDER,           .slab = own.count};
    hoist_dense *m[3] = {0};
    hoist_status status = HOIST_OK;
    for (int k = 0; k < own.count * ORDER; k++)
        local[0][k / ORDER + k % ORDER * ORDER] = entry(own.first + k / ORDER, k % ORDER);
    *answer = (struct answer){0};
    for (int i = 0; i < 3; i++)
        THEN(hoist_dense_wrap(context, HOIST_F64, &layout, local[i], &m[i]));
    THEN(hoist_svd(m[0], answer->values, m[1], m[2]));
    for (int i = 0; i < 3; i++)
        hoist_dense_destroy(m[i]);
    for (int i = 0; status == HOIST_OK && i < ORDER; i++)
        AT_MOST(fabs(answer->values[i] - 2 - 2 * cos((i + 1) * step)), 1e-13);
    for (int i = 0; status == HOIST_OK && i < own.count; i++) {
        const double u = answer->values[ORDER + i] = local[1][i + (ORDER - 1) * ORDER];
        AT_MOST(fabs(fabs(u) - sqrt(2.0 / (ORDER + 1)) * sin((own.first + i + 1) * step)), 1e-13);
    }
    return status;
}

const struct job jobs[] = {TEST(multigrid),
                           TEST(ilu_in_background),
                           TEST(ilu_on_the_host),
                           TEST(sparse_lu),
                           TEST(singular_sparse_ldl),
                           TEST(lu),
                           TEST(cholesky),
                           TEST(least_squares),
                           TEST(lu_inverse),
                           TEST(eigenpairs),
                           {0}};

const struct job long_jobs[] = {TEST(singular_triplets), {0}};
