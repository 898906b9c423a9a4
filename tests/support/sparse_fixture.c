/* Puts a model into Hoist, and moves vectors between the two. */
#include "support.h"

#include <stdarg.h>

static bool holds_rows(enum distribution distribution, int rank, int size)
{
    if (size == 1 || distribution == EVEN)
        return true;
    if (distribution == ALL_BUT_ONE_EMPTY)
        return rank == size / 2;
    return rank != (distribution == FIRST_EMPTY  ? 0
                    : distribution == LAST_EMPTY ? size - 1
                                                 : size / 2);
}

void fixture_distribute(struct fixture *f)
{
    const int64_t block = larger(f->block, 1), blocks = f->model.n / block;
    const int64_t entries = f->model.starts[f->model.n];
    int before = 0, holders = 0;
    for (int rank = 0; rank < f->context->size; rank++) {
        before += rank < f->context->rank && holds_rows(f->distribution, rank, f->context->size);
        holders += holds_rows(f->distribution, rank, f->context->size);
    }
    CHECK(holders > 0);
    const int after = before + holds_rows(f->distribution, f->context->rank, f->context->size);
    f->first = blocks * before / holders * block;
    f->rows = blocks * after / holders * block - f->first;
    from_type(f->type, to_type(f->type, f->model.values, entries), f->model.values, entries);
}

hoist_csr fixture_csr(const struct fixture *f)
{
    const int64_t begin = f->model.starts[f->first];
    int64_t *starts = scratch(f->rows + 1, sizeof *starts);
    for (int64_t i = 0; i <= f->rows; i++)
        starts[i] = f->model.starts[f->first + i] - begin;
    return (hoist_csr){.size = sizeof(hoist_csr),
                       .index_bytes = 8,
                       .rows = f->rows,
                       .entries = starts[f->rows],
                       .row_starts = starts,
                       .columns = f->model.columns + begin,
                       .values = to_type(f->type, f->model.values + begin, starts[f->rows])};
}

void fixture_open(struct fixture *f)
{
    fixture_distribute(f);
    const hoist_csr csr = fixture_csr(f);
    OK(hoist_matrix_create(f->context, f->type, &csr, &f->matrix));
}

void fixture_close(struct fixture *f)
{
    OK(hoist_matrix_destroy(f->matrix));
}

void *fixture_part(const struct fixture *f, const value *x)
{
    return to_type(f->type, x + f->first, f->rows);
}

value *fixture_whole(const struct fixture *f, const void *part)
{
    value *x = scratch(f->model.n, sizeof *x);
    from_type(f->type, part, x + f->first, f->rows);
    MPI_Allreduce(MPI_IN_PLACE, x, 2 * (int)f->model.n, MPI_DOUBLE, MPI_SUM, f->context->comm);
    return x;
}

struct outcome fixture_run(const struct fixture *f, hoist_solver *solver, hoist_transpose transpose,
                           const value *b, const value *guess)
{
    const int64_t n = f->model.n;
    struct outcome outcome = {.result.size = sizeof outcome.result};
    void *x = fixture_part(f, guess ? guess : b);
    if (!guess)
        memset(x, 0xff, (size_t)(f->rows * scalar_bytes(f->type)));
    OK(hoist_solve(solver, transpose, HOIST_HOST, fixture_part(f, b), x, &outcome.result));
    outcome.x = fixture_whole(f, x);
    const double residual = distance(b, model_apply(&f->model, transpose, outcome.x), n);
    outcome.residual = residual == 0 ? 0 : residual / norm(b, n);

    int64_t lowest[] = {outcome.result.reason, outcome.result.iterations};
    MPI_Allreduce(MPI_IN_PLACE, lowest, 2, MPI_INT64_T, MPI_MIN, f->context->comm);
    CHECK(lowest[0] == outcome.result.reason && lowest[1] == outcome.result.iterations);
    if (getenv("HOIST_TEST_VERBOSE") && f->context->rank == 0)
        printf("  n=%lld %s+%s: %lld iterations, %d levels, residual %.1e, %s\n", (long long)n,
               outcome.result.krylov, outcome.result.preconditioner,
               (long long)outcome.result.iterations, outcome.result.levels, outcome.residual,
               hoist_reason_string(outcome.result.reason));
    return outcome;
}

struct outcome fixture_solve(const struct fixture *f, const value *b, const char *options, ...)
{
    char text[256];
    va_list values;
    va_start(values, options);
    vsnprintf(text, sizeof text, options, values);
    va_end(values);
    describe("n=%lld type=%d distribution=%d %s", (long long)f->model.n, f->type, f->distribution,
             text);
    hoist_solver *solver;
    OK(hoist_solver_create(f->matrix, text, &solver));
    const struct outcome outcome = fixture_run(f, solver, HOIST_NO_TRANSPOSE, b, NULL);
    OK(hoist_solver_destroy(solver));
    return outcome;
}
