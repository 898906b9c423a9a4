#include "systems.h"

/* Cell c has the unknowns 3 c for its pressure, and 3 c + 1 and 3 c + 2 for the fluxes through its
 * faces towards higher x and y. The low walls are closed. */
struct model model_mixed(struct mixed p)
{
    const int64_t steps[] = {1, p.side}, cells = p.side * p.side;
    struct model m = model_new(3 * cells, 12 * cells);
    for (int64_t c = 0; c < cells; c++) {
        const int64_t at[] = {c % p.side, c / p.side};
        for (int d = 0; d < 2; d++) {
            if (at[d] + 1 < p.side || !p.closed)
                model_add(&m, 3 * c + 1 + d, p.sign);
            if (at[d] > 0)
                model_add(&m, 3 * (c - steps[d]) + 1 + d, -p.sign);
        }
        model_end_row(&m);
        for (int d = 0; d < 2; d++) {
            model_add(&m, 3 * c + 1 + d, p.mass * (double)(1 + (c + d) % 3));
            if (at[d] + 1 < p.side || !p.closed)
                model_add(&m, 3 * c, 1);
            if (at[d] + 1 < p.side)
                model_add(&m, 3 * (c + steps[d]), -1);
            model_end_row(&m);
        }
    }
    return m;
}

static void add_row(struct model *to, const struct model *from, int64_t row, int64_t offset)
{
    for (int64_t k = from->starts[row]; k < from->starts[row + 1]; k++)
        model_add(to, from->columns[k] + offset, from->values[k]);
    model_end_row(to);
}

struct model model_shuffle(struct model m, int64_t step)
{
    struct model shuffled = model_new(m.n, m.starts[m.n]);
    for (int64_t i = 0; i < m.n; i++)
        add_row(&shuffled, &m, i * step % m.n, 0);
    return shuffled;
}

struct model model_repeat(struct model m, int64_t copies)
{
    struct model repeated = model_new(copies * m.n, copies * m.starts[m.n]);
    for (int64_t i = 0; i < repeated.n; i++)
        add_row(&repeated, &m, i % m.n, i - i % m.n);
    return repeated;
}

int64_t grid_negative_eigenvalues(struct grid grid)
{
    const int64_t n = grid.side;
    int64_t count = 0;
    for (int64_t mode = 0; mode < n * n * n; mode++) {
        double eigenvalue = grid.shift;
        for (int64_t rest = mode, d = 0; d < 3; d++, rest /= n)
            eigenvalue += 2 - 2 * cos(M_PI * (double)(rest % n + 1) / (double)(n + 1));
        count += eigenvalue < 0;
    }
    return count;
}

hoist_direct *direct_open(const struct fixture *f, const char *options)
{
    hoist_direct *direct;
    if (f->context->owners)
        f->context->owners->gpu.tuning.direct.imitates_static_pivots = f->context->options.check;
    const hoist_status status = hoist_direct_create(f->matrix, options, &direct);
    if (status == HOIST_ERROR_UNSUPPORTED)
        skip("%s", hoist_error_message());
    OK(status);
    return direct;
}

hoist_direct_info direct_info(const hoist_direct *direct)
{
    hoist_direct_info info = {.size = sizeof info};
    OK(hoist_direct_get_info(direct, &info));
    return info;
}

void check_inertia(hoist_direct *direct, int64_t negative, int64_t zero, int64_t positive)
{
    int64_t got[3];
    char text[96];
    OK(hoist_direct_get_inertia(direct, &got[0], &got[1], &got[2]));
    snprintf(text, sizeof text, "%lld %lld %lld", (long long)got[0], (long long)got[1],
             (long long)got[2]);
    CHECK(direct_info(direct).negative_eigenvalues == got[0]);
    CHECK_WITH(got[0] == negative && got[1] == zero && got[2] == positive, text);
}

value *direct_run(const struct fixture *f, hoist_direct *direct, hoist_transpose op, const value *b,
                  hoist_status *status)
{
    void *x = fixture_part(f, b);
    *status = hoist_direct_solve(direct, op, HOIST_HOST, 1, x, 0, x, 0);
    if (*status == HOIST_OK)
        return fixture_whole(f, x);
    CHECK(memcmp(x, fixture_part(f, b), (size_t)(f->rows * scalar_bytes(f->type))) == 0);
    return NULL;
}

double direct_error(const struct fixture *f, hoist_direct *direct)
{
    const int64_t n = f->model.n;
    double worst = 0;
    for (hoist_transpose op = HOIST_NO_TRANSPOSE; op <= HOIST_TRANSPOSE; op++) {
        const value *exact = random_vector(n, f->type);
        hoist_status status;
        const value *x = direct_run(f, direct, op, model_apply(&f->model, op, exact), &status);
        OK(status);
        const double error = n > 0 ? distance(x, exact, n) / norm(exact, n) : 0;
        worst = error <= worst ? worst : error;
        AT_MOST(direct_info(direct).backward_error, 30 * scalar_epsilon(f->type));
    }
    return worst;
}

void check_stayed_static(const struct fixture *f, const hoist_direct *direct)
{
    const hoist_direct_info info = direct_info(direct);
    const bool on_host = strcmp(f->context->binding.backend, "host") == 0;
    hoist_direct *probe = NULL;
    if (on_host ? f->context->options.check
                : hoist_direct_create(f->matrix, "direct_solver=cudss", &probe) == HOIST_OK)
        CHECK_WITH(strcmp(info.solver, on_host ? "mumps-static" : "cudss") == 0, info.solver);
    OK(hoist_direct_destroy(probe));
}

void set_values(struct fixture *f)
{
    fixture_distribute(f);
    const hoist_csr csr = fixture_csr(f);
    OK(hoist_matrix_set_values(f->matrix, &csr));
}
