/* Backward errors of single members, in 1-norms and in units of the type's epsilon. A 1-norm is the
 * largest of a matrix's columns', so a large member is judged by a sample of its columns. */
#include "bench.h"

/* One member's matrices. The others are as they were given, or as they are now. */
struct member {
    enum task task;
    struct matrix a, b, result, solution, list;
    int64_t *pivots;
    double a_norm, b_norm, result_norm;
};

static double column_norm(const double complex *const x, const int64_t length)
{
    double sum = 0;
    for (int64_t i = 0; i < length; i++)
        sum += sqrt(creal(x[i]) * creal(x[i]) + cimag(x[i]) * cimag(x[i]));
    return sum;
}

static double norm(const struct matrix a)
{
    double largest = 0;
    for (int64_t j = 0; j < a.n; j++)
        largest = worse(column_norm(&AT(a, 0, j), a.m), largest);
    return largest;
}

/* y += factor A x */
static void add_product(double complex *const y, const double factor, const struct matrix a,
                        const double complex *const x)
{
    for (int64_t k = 0; k < a.n; k++) {
        const double complex weight = factor * x[k];
        for (int64_t i = 0; i < a.m; i++)
            y[i] += AT(a, i, k) * weight;
    }
}

/* |A^H x - e_j|, or without e_j if j is negative. */
static double inner_norm(const struct matrix a, const double complex *const x, const int64_t j)
{
    double sum = 0;
    for (int64_t i = 0; i < a.n; i++) {
        double complex entry = i == j ? -1 : 0;
        for (int64_t k = 0; k < a.m; k++)
            entry += conj(AT(a, k, i)) * x[k];
        sum += cabs(entry);
    }
    return sum;
}

/* These set y, which starts as zero, to column j of the product of the factors. */
static void multiply_lu(const struct member *const m, const int64_t j, double complex *const y)
{
    const struct matrix f = m->result;
    for (int64_t k = 0; k <= j; k++)
        for (int64_t i = k; i < f.m; i++)
            y[i] += (i == k ? 1 : AT(f, i, k)) * AT(f, k, j);
    for (int64_t i = f.m - 1; i >= 0; i--) {
        const int64_t pivot = m->pivots[i] >= 0 && m->pivots[i] < f.m ? m->pivots[i] : i;
        const double complex x = y[i];
        y[i] = y[pivot];
        y[pivot] = x;
    }
}

static void multiply_cholesky(const struct member *const m, const int64_t j,
                              double complex *const y)
{
    for (int64_t k = 0; k <= j; k++)
        for (int64_t i = k; i < m->result.m; i++)
            y[i] += AT(m->result, i, k) * conj(AT(m->result, j, k));
}

static void multiply_qr(const struct member *const m, const int64_t j, double complex *const y)
{
    const struct matrix v = m->result;
    memcpy(y, &AT(v, 0, j), (size_t)(j + 1) * sizeof *y);
    for (int64_t step = j; step >= 0; step--) {
        double complex weight = y[step];
        for (int64_t i = step + 1; i < v.m; i++)
            weight += conj(AT(v, i, step)) * y[i];
        weight *= m->list.at[step];
        y[step] -= weight;
        for (int64_t i = step + 1; i < v.m; i++)
            y[i] -= weight * AT(v, i, step);
    }
}

/* These give the ratios of column j, times epsilon. Their y starts as zero. */
static double factor_error(const struct member *const m, const int64_t j, double complex *const y)
{
    (m->task == LU_FACTORS ? multiply_lu
                           : (m->task == QR_FACTORS ? multiply_qr : multiply_cholesky))(m, j, y);
    for (int64_t i = 0; i < m->a.m; i++)
        y[i] -= AT(m->a, i, j);
    return column_norm(y, m->a.m) / ((double)m->a.n * m->a_norm);
}

static double solution_error(const struct member *const m, const int64_t j, double complex *const y)
{
    const double complex *const x = &AT(m->solution, 0, j), *const b = &AT(m->b, 0, j);
    const bool product = m->task == PRODUCTS;
    const double rows = (double)m->a.m, scale = m->a_norm * column_norm(product ? b : x, m->a.n);
    memcpy(y, product ? x : b, (size_t)m->a.m * sizeof *y);
    add_product(y, -1, m->a, product ? b : x);
    if (product || is_solve(m->task))
        return column_norm(y, m->a.m) / ((product ? rows : sqrt(rows)) * scale);
    return inner_norm(m->a, y, -1) / (rows * m->a_norm * (scale + column_norm(b, m->a.m)));
}

static struct score eigen_errors(const struct member *const m, const int64_t j,
                                 double complex *const y)
{
    const double complex *const z = &AT(m->result, 0, j), *const values = m->list.at;
    const double n = (double)m->a.n, largest = worse(cabs(values[0]), cabs(values[m->a.n - 1]));
    double scale = m->a_norm;
    if (m->task == PENCILS) {
        add_product(y, 1, m->b, z);
        scale = (m->a_norm + largest * m->b_norm) * m->result_norm;
    } else {
        memcpy(y, z, (size_t)m->a.n * sizeof *y);
    }
    const double orthogonality = inner_norm(m->result, y, j) / n;
    for (int64_t i = 0; i < m->a.n; i++)
        y[i] *= values[j];
    add_product(y, -1, m->a, z);
    return (struct score){.residual = column_norm(y, m->a.n) / (n * scale),
                          .orthogonality = orthogonality};
}

static struct member fetch_member(const struct batches *const b, const int64_t k,
                                  const bool narrow_pivots)
{
    const enum task task = b->row.task;
    struct member m = {.task = task, .a = member_input(b, 0, k)};
    if (b->operands > 1)
        m.b = member_input(b, 1, k);
    if (b->row.sides > 0)
        m.solution = member_output(b, b->operands - 1, k);
    else
        m.result = member_output(b, 0, k);
    if (task == LU_FACTORS)
        m.pivots = member_pivots(b, k, narrow_pivots);
    if (task == QR_FACTORS || task == EIGENPAIRS || task == PENCILS)
        m.list = member_list(b, k);
    m.a_norm = norm(m.a);
    if (task == PENCILS) {
        m.b_norm = norm(m.b);
        m.result_norm = norm(m.result);
    }
    return m;
}

/* Item i of a sample that has the first of `all` and the last. */
static int64_t sampled(const int64_t i, const int64_t sample, const int64_t all)
{
    return sample > 1 ? i * (all - 1) / (sample - 1) : all - 1;
}

static void judge_member(const struct member m, const int64_t sample, const double epsilon,
                         struct score *const score)
{
    const int64_t all = m.solution.at ? m.solution.n : m.a.n, columns = smaller(sample, all);
    for (int64_t i = 0; i < columns; i++) {
        const int64_t j = sampled(i, columns, all);
        double complex *const y = host_zeros(m.a.m, sizeof *y);
        struct score errors = {0};
        if (m.task == EIGENPAIRS || m.task == PENCILS)
            errors = eigen_errors(&m, j, y);
        else
            errors.residual = m.solution.at ? solution_error(&m, j, y) : factor_error(&m, j, y);
        score->residual = worse(score->residual, errors.residual / epsilon);
        score->orthogonality = worse(score->orthogonality, errors.orthogonality / epsilon);
        free(y);
    }
    void *const arrays[] = {m.a.at, m.b.at, m.result.at, m.solution.at, m.list.at, m.pivots};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        free(arrays[i]);
}

static int64_t count_failures(const struct batches *const b)
{
    int64_t *const info = host_zeros(b->row.count, sizeof *info);
    int64_t failures = 0;
    copy_bytes(b->queue, HOIST_DEVICE, b->info, HOIST_HOST, info,
               b->row.count * (int64_t)sizeof *info);
    for (int64_t k = 0; k < b->row.count; k++)
        failures += info[k] != 0;
    free(info);
    return failures;
}

void judge_sample(const struct batches *const b, const bool narrow_pivots,
                  struct score *const score)
{
    const struct row *const row = &b->row;
    const bool brief = b->settings->brief;
    const int64_t affordable = (brief ? 1 << 18 : 1 << 25) / (row->m * row->n);
    const int64_t columns = smaller(larger(affordable, 3), row->n);
    const int64_t members =
        smaller(row->count, smaller(larger(affordable / columns, brief ? 1 : 2), brief ? 8 : 200));
    for (int64_t i = 0; i < members; i++)
        judge_member(fetch_member(b, sampled(i, members, row->count), narrow_pivots), columns,
                     scalar_epsilon(row->type), score);
    if (count_failures(b) > 0) {
        printf("# %s left an info that is not 0\n", score->name);
        score->residual = NAN;
    }
}
