/* The owners' building blocks: matrix products, transposes, halos and collectives. */
#include "support.h"

#include "gpu/kernels/sparse/spgemm.h"
#include "sparse/api/matrix_api.h"

/* A band with a few full rows and columns, so that products need tables of every size. */
static struct model arrow_model(int64_t n, int64_t band, hoist_type type)
{
    struct model m = model_new(n, n * (band + 4));
    const value *values = random_vector(n * (band + 4), type);
    for (int64_t row = 0; row < n; row++) {
        const int64_t length = row == 1 ? n : (row == n - 2 ? n / 8 : row % band);
        for (int64_t k = 0; k < length; k++)
            model_add(&m, (row + k * 7) % n, *values++);
        if (row % 3 == 0)
            model_add(&m, n / 2, *values++);
        model_end_row(&m);
    }
    return m;
}

static void check_rows_are_sorted(const struct sparse_matrix *m)
{
    int64_t *starts = scratch(m->op.range.n + 1, sizeof *starts);
    int32_t *columns = scratch(m->entries, sizeof *columns);
    gpu_download(m->op.range.owners->queue, starts, m->csr.starts, (m->op.range.n + 1) * 8);
    gpu_download(m->op.range.owners->queue, columns, m->csr.columns, m->entries * 4);
    for (int64_t i = 0; i < m->op.range.n; i++)
        for (int64_t k = starts[i] + 1; k < starts[i + 1]; k++)
            CHECK(columns[k - 1] < columns[k]);
}

/* Forms A (A^T A) as multigrid forms R (A P), and compares its action with three products. */
static void check_triple_product(struct fixture *f)
{
    const int64_t n = f->model.n;
    const struct call call = call_enter(f->context, __func__);
    const struct sparse_matrix *a = f->matrix->values.matrix;
    struct sparse_matrix *transpose = sparse_transpose(a),
                         *inner = sparse_multiply(transpose, a, false);
    struct sparse_matrix *triple = sparse_pack(sparse_multiply(a, inner, true));
    if (f->context->owners) {
        CHECK(triple);
        check_rows_are_sorted(transpose);
        check_rows_are_sorted(triple);
    }
    const value *wanted = random_vector(n, f->type);
    void *y = fixture_part(f, wanted);
    struct caller caller = {.layout = &f->matrix->layout};
    caller_apply_to_arrays(&caller, sparse_operator(triple), 3 * f->matrix->values.scaling.exponent,
                           HOIST_HOST, y, y);
    OK(call_leave(call));
    for (int factor = 0; factor < 3; factor++)
        wanted = model_apply(&f->model, factor == 1, wanted);
    AT_MOST(distance(fixture_whole(f, y), wanted, n),
            100 * scalar_epsilon(f->type) * norm(wanted, n));
    sparse_release(transpose);
    sparse_release(inner);
    sparse_release(triple);
}

static void matrix_products_match_the_model(hoist_context *context)
{
    static const int shapes[][2] = {{5, 2}, {100, 3}, {200, 6}, {300, 20}, {150, 70}};
    for (int i = 0; i < COUNT(shapes) * SCALAR_TYPES; i++) {
        const int *shape = shapes[i / SCALAR_TYPES];
        struct fixture f = {context, .type = i % SCALAR_TYPES, .distribution = i % DISTRIBUTIONS};
        describe("n=%d type=%d distribution=%d", shape[0], f.type, f.distribution);
        f.model = arrow_model(shape[0], shape[1], f.type);
        fixture_open(&f);
        check_triple_product(&f);
        fixture_close(&f);
    }
}

/* Sets an owner's thresholds, and returns what they were. */
static struct sparse_tuning retune(hoist_context *context, int64_t spgemm_few_rows,
                                   int64_t resident_threads)
{
    if (!context->owners)
        return (struct sparse_tuning){0};
    struct sparse_tuning *tuning = &context->owners->gpu.tuning.sparse;
    const struct sparse_tuning before = *tuning;
    tuning->spgemm_few_rows = spgemm_few_rows;
    tuning->resident_threads = resident_threads;
    return before;
}

/* Row 0 reaches every 97th row, and those the rest, so only a few product rows are long. */
static void check_long_rows(hoist_context *context, int64_t n)
{
    struct fixture f = {context, model_new(n, 3 * n), .type = HOIST_C64};
    for (int64_t row = 0; row < n; row++) {
        model_add(&f.model, row, 1 + I * uniform());
        for (int64_t k = 0; row == 0 && k < n; k += 97)
            model_add(&f.model, k, uniform());
        for (int64_t k = 1; row % 97 == 0 && k < 97 && row + k < n; k++)
            model_add(&f.model, row + k, uniform());
        model_end_row(&f.model);
    }
    fixture_open(&f);
    check_triple_product(&f);
    fixture_close(&f);
}

static void rows_may_outgrow_shared_memory(hoist_context *context)
{
    check_long_rows(context, 8 * (int64_t)SHARED_SLOTS);
}

static void bitmaps_may_outgrow_shared_memory(hoist_context *context)
{
    const struct sparse_tuning before = retune(context, 16, 1 << 19);
    check_long_rows(context, 2 * (int64_t)SHARED_SLOTS);
    retune(context, before.spgemm_few_rows, before.resident_threads);
}

/* Diagonals two apart, with every `gap`-th entry missing and, if `stray`, a few entries off them.
 */
static struct model banded_model(int64_t n, int diagonals, int gap, bool stray, hoist_type type)
{
    struct model m = model_new(n, n * (diagonals + 4));
    const value *values = random_vector(n * (diagonals + 4), type);
    for (int64_t row = 0; row < n; row++) {
        for (int64_t k = 0, column = row - diagonals; k < diagonals; k++, column += 2)
            if (column >= 0 && column < n && (row + 3 * k) % gap != 0)
                model_add(&m, column, *values++);
        for (int64_t k = 0; stray && row / 40 % 3 == 1 && k < 4; k++)
            model_add(&m, (row * row + 17 * k) % n, *values++);
        model_end_row(&m);
    }
    return m;
}

static void check_product(struct fixture *f, struct sparse_matrix *a, double epsilon)
{
    const int64_t n = f->model.n;
    const value *x = random_vector(n, f->type), *wanted = model_apply(&f->model, 0, x);
    void *y = fixture_part(f, x);
    struct caller caller = {.layout = &f->matrix->layout};
    caller_apply_to_arrays(&caller, sparse_operator(a), f->matrix->values.scaling.exponent,
                           HOIST_HOST, y, y);
    AT_MOST(distance(fixture_whole(f, y), wanted, n), 10 * epsilon * norm(wanted, n));
}

static void stencils_are_packed_without_columns(hoist_context *context)
{
    static const int widths[] = {3, 4, 7, 13, 15};
    for (int i = 0; i < COUNT(widths) * SCALAR_TYPES * 2; i++) {
        const bool stray = i % 2;
        struct fixture f = {context, .type = i / 2 % SCALAR_TYPES};
        describe("case %d", i);
        f.model = banded_model(3001, widths[i / 2 / SCALAR_TYPES], 11, stray, f.type);
        fixture_open(&f);
        const struct call call = call_enter(context, __func__);
        struct sparse_matrix *a = f.matrix->values.matrix;
        check_product(&f, a, scalar_epsilon(f.type));
        if (a && !stray)
            AT_MOST(
                gpu_read_integer(context->owners->queue, a->slices.column_starts + a->slice_count),
                (double)a->packed_entries / 3);
        if (f.type == HOIST_F64) {
            struct sparse_matrix *twin = a ? sparse_single_copy(a) : NULL;
            check_product(&f, twin, scalar_epsilon(HOIST_F32));
            sparse_release(twin);
        }
        OK(call_leave(call));
        fixture_close(&f);
    }
}

/* One row in eight is long, as a vertex's is among the edges' of quadratic elements. */
static struct model uneven_model(int64_t n, hoist_type type)
{
    struct model m = model_new(n, 60 * n);
    const value *values = random_vector(60 * n, type);
    for (int64_t row = 0; row < n; row++) {
        for (int64_t k = 0; k < (row % 8 == 3 ? 60 : 5 + row % 3); k++)
            model_add(&m, (row * row + 7 * k) % n, *values++);
        model_end_row(&m);
    }
    return m;
}

static void uneven_rows_are_packed_with_little_padding(hoist_context *context)
{
    const struct sparse_tuning before = retune(context, 1 << 15, 64);
    for (int type = 0; type < SCALAR_TYPES; type++) {
        struct fixture f = {context, uneven_model(3001, type), .type = type};
        fixture_open(&f);
        const struct call call = call_enter(context, __func__);
        struct sparse_matrix *a = f.matrix->values.matrix;
        check_product(&f, a, scalar_epsilon(type));
        if (a)
            AT_MOST(a->packed_entries, 1.2 * (double)a->entries + 60 * SLICE);
        OK(call_leave(call));
        check_triple_product(&f);
        fixture_close(&f);
    }
    retune(context, before.spgemm_few_rows, before.resident_threads);
}

/* Each owner holds 3,000 entries, numbered from past 2^40, and reads all of its successor's. */
static void exchange_far_numbers(struct owners *owners)
{
    enum { OWN = 3000 };
    CHECK(owners->size > 0);
    struct scope scope = scope_open(&owners->gpu);
    struct partition *partition = partition_create(owners);
    CHECK(partition && owners->size > 0);
    int64_t *wanted = scratch(OWN, 8);
    double *values = scratch(2 * (int64_t)OWN, 8);
    int32_t *local = scratch(OWN, 4);
    for (int rank = 0; rank <= owners->size; rank++)
        partition->starts[rank] = ((int64_t)1 << 40) + rank * (int64_t)OWN;
    for (int i = 0; i < OWN; i++) {
        wanted[i] = partition->starts[(owners->rank + 1) % owners->size] + i * 7 % OWN;
        values[i] = (double)(partition->starts[owners->rank] + i);
    }
    int32_t *numbers = scope_device(&scope, OWN, 4);
    void *x = scope_upload(&scope, values, 2 * (int64_t)OWN, 8);
    struct halo *halo = halo_create(owners, HOIST_F64, partition,
                                    scope_upload(&scope, wanted, OWN, 8), OWN, numbers);
    CHECK(halo);
    const int64_t before = owners->channel.bytes_sent;
    halo_extend(halo, x);
    CHECK(owners->channel.bytes_sent - before == (owners->size > 1 ? 8 * OWN : 0));
    gpu_download(owners->queue, local, numbers, 4 * (int64_t)OWN);
    gpu_download(owners->queue, values, x, 16 * (int64_t)OWN);
    for (int i = 0; i < OWN; i++)
        CHECK(values[local[i]] == (double)wanted[i]);
    halo_release(halo);
    partition_release(partition);
    scope_close(&scope);
}

static void halos_take_64_bit_numbers(hoist_context *context)
{
    const struct call call = call_enter(context, __func__);
    if (context->owners)
        exchange_far_numbers(context->owners);
    OK(call_leave(call));
}

static int rank_from_last(const void *owners, int index)
{
    return ((const struct owners *)owners)->size - 1 - index;
}

/* Terms whose sum rounds differently in each order of addition. */
static double term_of(int index, int i)
{
    return 1.0 / (3 + i + 7 * index);
}

/* The sum of the terms from `first` on, in a subtree of a power of two `span` of them. */
static double tree_sum(int first, int span, int size, int i)
{
    if (span == 1)
        return term_of(first, i);
    const double left = tree_sum(first, span / 2, size, i);
    return first + span / 2 < size ? left + tree_sum(first + span / 2, span / 2, size, i) : left;
}

/* Broadcasts from each root and then reduces, on the owners in reverse order. */
static void run_collectives(struct owners *owners)
{
    enum { N = 1500, BYTES = N * sizeof(double) };
    const struct rank_group group = {owners->size, rank_from_last(owners, owners->rank),
                                     rank_from_last, owners};
    struct scope scope = scope_open(&owners->gpu);
    struct transfer transfer = transfer_reserve(&owners->channel, &scope, BYTES, BYTES, 1);
    double *own = scratch(N, 8), *got = scratch(N, 8);
    for (int i = 0; i < N; i++)
        own[i] = term_of(group.own, i);
    for (int root = 0; root < group.size; root++) {
        void *data = scope_upload(&scope, own, N, 8);
        transfer_broadcast(&transfer, owners->queue, &group, root, data, BYTES);
        gpu_download(owners->queue, got, data, BYTES);
        for (int i = 0; i < N; i++)
            CHECK(got[i] == term_of(root, i));
    }
    const struct transfer_sum sum = {HOIST_F64, scope_upload(&scope, own, N, 8),
                                     scope_device(&scope, N, 8), N};
    transfer_reduce(&transfer, owners->queue, &group, &sum);
    gpu_download(owners->queue, got, sum.data, BYTES);
    for (int i = 0; i < N; i++)
        CHECK(got[i] == tree_sum(0, 1 << 20, group.size, i));
    scope_close(&scope);
}

static void collectives_follow_the_binomial_tree(hoist_context *context)
{
    const struct call call = call_enter(context, __func__);
    if (context->owners && context->owners->size > 1)
        run_collectives(context->owners);
    OK(call_leave(call));
}

const struct test algebra_tests[] = {
    TEST(matrix_products_match_the_model),      TEST(rows_may_outgrow_shared_memory),
    TEST(bitmaps_may_outgrow_shared_memory),    TEST(uneven_rows_are_packed_with_little_padding),
    TEST(stencils_are_packed_without_columns),  TEST(halos_take_64_bit_numbers),
    TEST(collectives_follow_the_binomial_tree), {0}};
