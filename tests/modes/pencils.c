#include "pencils.h"

enum { MOST_ENTRIES = 40000, MOST_ROWS = 4000 };

void require_direct_solver(hoist_context *context)
{
    int64_t most;
    OK(hoist_modes_advise(context, 1000000, 0, &most));
    if (most == 0)
        skip("no sparse direct solver is installed");
}

struct model_pencil model_begin(hoist_context *context, hoist_type type)
{
    require_direct_solver(context);
    return (struct model_pencil){.context = context,
                                 .type = type,
                                 .a.list = scratch(MOST_ENTRIES, sizeof(struct triplet)),
                                 .b.list = scratch(MOST_ENTRIES, sizeof(struct triplet)),
                                 .spectrum = scratch(MOST_ROWS, sizeof(double))};
}

void model_couple(struct triplets *m, int64_t row, int64_t column, value entry)
{
    CHECK(m->count + 2 <= MOST_ENTRIES);
    m->list[m->count++] = (struct triplet){row, column, entry};
    if (row != column)
        m->list[m->count++] = (struct triplet){column, row, conj(entry)};
}

void add_point(struct model_pencil *p, double a, double b)
{
    model_couple(&p->a, p->order, p->order, a);
    model_couple(&p->b, p->order, p->order, b);
    p->order++;
    if (b != 0)
        p->spectrum[p->finite++] = a / b;
}

double chain_eigenvalue(int k, int length)
{
    return 4 * pow(sin(M_PI * k / (2 * (length + 1))), 2);
}

void add_membrane(struct model_pencil *p, int width, int height, double mass, double shift)
{
    /* In one dimension K = (-1, 2, -1) and M = (1, 4, 1), with the same eigenvectors. */
    static const double k[] = {2, -1}, m[] = {4, 1};
    for (int i = 0; i < width * height; i++) {
        const double x = chain_eigenvalue(i % width + 1, width),
                     y = chain_eigenvalue(i / width + 1, height);
        p->spectrum[p->finite++] = (x / (6 - x) + y / (6 - y)) / mass + shift;
        for (int j = (int)larger(i - width - 1, 0); j <= i; j++) {
            const int dx = abs(i % width - j % width), dy = i / width - j / width;
            if (dx > 1 || dy > 1)
                continue;
            const double b = mass * m[dx] * m[dy];
            model_couple(&p->a, p->order + i, p->order + j,
                         k[dx] * m[dy] + m[dx] * k[dy] + shift * b);
            model_couple(&p->b, p->order + i, p->order + j, b);
        }
    }
    p->order += (int64_t)width * height;
}

void add_chain(struct model_pencil *p, int length, bool is_free)
{
    for (int i = 0; i < length; i++, p->order++) {
        model_couple(&p->a, p->order, p->order, is_free && i % (length - 1) == 0 ? 1 : 2);
        model_couple(&p->b, p->order, p->order, 1);
        if (i > 0)
            model_couple(&p->a, p->order, p->order - 1, -1);
        p->spectrum[p->finite++] =
            is_free ? chain_eigenvalue(i, length - 1) : chain_eigenvalue(i + 1, length);
    }
}

static int ascending(const void *x, const void *y)
{
    return (*(const double *)x > *(const double *)y) - (*(const double *)x < *(const double *)y);
}

static hoist_matrix *create(const struct model_pencil *p, struct triplets m)
{
    int64_t *starts = scratch(p->rows + 2, sizeof *starts),
            *columns = scratch(m.count + 1, sizeof *columns);
    value *entries = scratch(m.count + 1, sizeof *entries);
    for (int64_t k = 0; k < m.count; k++)
        if (m.list[k].row >= p->first && m.list[k].row < p->first + p->rows)
            starts[m.list[k].row - p->first + 2]++;
    for (int64_t i = 0; i < p->rows; i++)
        starts[i + 2] += starts[i + 1];
    for (int64_t k = 0; k < m.count; k++) {
        if (m.list[k].row >= p->first && m.list[k].row < p->first + p->rows) {
            const int64_t at = starts[m.list[k].row - p->first + 1]++;
            columns[at] = m.list[k].column;
            entries[at] = m.list[k].entry;
        }
    }
    const hoist_csr csr = {.size = sizeof csr,
                           .index_bytes = sizeof *columns,
                           .rows = p->rows,
                           .entries = starts[p->rows],
                           .row_starts = starts,
                           .columns = columns,
                           .values = to_type(p->type, entries, m.count + 1)};
    hoist_matrix *matrix;
    OK(hoist_matrix_create(p->context, p->type, &csr, &matrix));
    return matrix;
}

void model_open(struct model_pencil *p)
{
    static const value phases[] = {1, I, -1, -I};
    const int idle = p->context->size > 2, rank = p->context->rank - idle,
              ranks = p->context->size - idle;
    p->first = rank < 0 ? 0 : p->order * rank / ranks;
    p->rows = rank < 0 ? 0 : p->order * (rank + 1) / ranks - p->first;
    qsort(p->spectrum, (size_t)p->finite, sizeof *p->spectrum, ascending);
    for (int which = 0; which < 2; which++) {
        const struct triplets m = which ? p->b : p->a;
        for (int64_t k = 0; k < m.count && scalar_is_complex(p->type); k++)
            m.list[k].entry *= phases[m.list[k].row * m.list[k].row / 3 % 4] *
                               conj(phases[m.list[k].column * m.list[k].column / 3 % 4]);
        p->matrices[which] = which && p->standard ? NULL : create(p, m);
    }
}

void model_close(struct model_pencil *p)
{
    OK(hoist_matrix_destroy(p->matrices[0]));
    OK(hoist_matrix_destroy(p->matrices[1]));
}

static hoist_modes *find(const struct model_pencil *p, hoist_modes_request request,
                         hoist_modes_info *info)
{
    hoist_modes *modes;
    request.size = sizeof request;
    *info = (hoist_modes_info){.size = sizeof *info};
    describe("type %d, choice %d, first %lld, count %lld, target %g, interval %g %g", p->type,
             request.choice, (long long)request.first, (long long)request.count, request.target,
             request.low, request.high);
    OK(hoist_modes_find(p->matrices[0], p->matrices[1], &request, NULL, &modes));
    OK(hoist_modes_get_info(modes, info));
    return modes;
}

hoist_modes_info model_ask(const struct model_pencil *p, hoist_modes_request request)
{
    hoist_modes_info info;
    OK(hoist_modes_destroy(find(p, request, &info)));
    return info;
}

/* The eigenvalues that a request names, ascending. Returns their number. */
static int64_t select_expected(const struct model_pencil *p, hoist_modes_request request,
                               double *expected)
{
    const bool limited = request.bounded || request.choice == HOIST_MODES_BY_VALUE;
    int64_t low = request.first, high = p->finite, count = 0;
    while (limited && low < high && p->spectrum[low] < request.low)
        low++;
    while (limited && low < high && p->spectrum[high - 1] > request.high)
        high--;
    const double *s = p->spectrum, target = request.target;
    if (request.choice == HOIST_MODES_BY_INDEX)
        high = smaller(high, low + request.count);
    while (request.choice == HOIST_MODES_NEAREST && high - low > request.count) {
        if (target >= s[high - 1] || (target > s[low] && target - s[low] > s[high - 1] - target))
            low++;
        else
            high--;
    }
    const int64_t most = request.choice == HOIST_MODES_LARGEST ? request.count : INT64_MAX;
    while (low < high && count < most)
        expected[count++] = -s[low] > s[high - 1] ? s[low++] : s[--high];
    qsort(expected, (size_t)count, sizeof *expected, ascending);
    return count;
}

/* y = M x, and bound += factor |M| |x|. */
static void multiply(struct triplets m, const value *x, value *y, double factor, double *bound)
{
    for (const struct triplet *t = m.list; t < m.list + m.count; t++) {
        y[t->row] += t->entry * x[t->column];
        bound[t->row] += factor * cabs(t->entry) * cabs(x[t->column]);
    }
}

/* Rows are weighed by the square root of their size, so that penalties do not hide the others. */
static void check_vectors(const struct model_pencil *p, const double *values, const value *z,
                          int64_t count, bool constrained)
{
    const int64_t n = p->order;
    const double limit = scalar_is_single(p->type) ? 2e-4 : 1e-10;
    for (int64_t j = 0; j < count; j++) {
        value *ax = scratch(n, sizeof *ax), *bx = scratch(n, sizeof *bx);
        double *bound = scratch(n, sizeof *bound), *sizes = scratch(n, sizeof *sizes);
        double residual = 0, scale = 0;
        multiply(p->a, z + j * n, ax, 1, bound);
        multiply(p->b, z + j * n, bx, fabs(values[j]), bound);
        for (int64_t k = 0; k < p->a.count + p->b.count; k++) {
            const bool of_a = k < p->a.count;
            const struct triplet *t = of_a ? &p->a.list[k] : &p->b.list[k - p->a.count];
            sizes[t->row] += cabs(t->entry) * (of_a ? 1 : fabs(values[j]));
        }
        for (int64_t i = 0; i < n; i++) {
            const double weight = sizes[i] > 0 ? 1 / sqrt(sizes[i]) : 0;
            residual = hypot(residual, weight * cabs(ax[i] - values[j] * bx[i]));
            scale = hypot(scale, weight * bound[i]);
        }
        if (!constrained)
            AT_MOST(residual, limit * scale);
        for (int64_t k = 0; k <= j; k++) {
            value product = 0;
            for (int64_t i = 0; i < n; i++)
                product += conj(z[i + k * n]) * bx[i];
            AT_MOST(fabs(cabs(product) - (k == j)), limit);
        }
    }
}

hoist_modes_info expect_modes(const struct model_pencil *p, hoist_modes_request request)
{
    hoist_modes_info info;
    hoist_modes *modes = find(p, request, &info);
    double *expected = scratch(p->finite + 1, sizeof *expected),
           *values = scratch(p->finite + 1, sizeof *values);
    const int64_t count = select_expected(p, request, expected), leading = p->rows + 1;
    CHECK(info.outcome == HOIST_MODES_COMPLETE);
    AT_MOST(llabs(info.count - count), 0);
    CHECK(info.first < 0 || count == 0 || p->spectrum[info.first] == expected[0]);
    OK(hoist_modes_get_values(modes, 0, count, values));
    for (int64_t j = 0; j < count; j++)
        AT_MOST(fabs(values[j] - expected[j]),
                (scalar_is_single(p->type) ? 2e-5 : 1e-12) * fmax(fabs(expected[j]), p->floor));

    const int64_t bytes = scalar_bytes(p->type);
    char *part = scratch(leading * count + 1, (size_t)bytes);
    value *z = scratch(p->order * count + 1, sizeof *z);
    OK(hoist_modes_get_vectors(modes, 0, count, HOIST_HOST, part, leading));
    OK(hoist_modes_destroy(modes));
    for (int64_t j = 0; j < count; j++)
        from_type(p->type, part + j * leading * bytes, z + j * p->order + p->first, p->rows);
    MPI_Allreduce(MPI_IN_PLACE, z, (int)(2 * p->order * count), MPI_DOUBLE, MPI_SUM,
                  p->context->comm);
    check_vectors(p, values, z, count, request.constraint_count > 0);
    return info;
}
