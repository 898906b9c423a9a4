/* The routines of src/local on a bare struct gpu: no context, and MPI is never started. They run on
 * the host back end and, if there is one, on a GPU. */
#include "gpu/panel.h"
#include "held.h"
#include "local/factor.h"
#include "local/products.h"
#include "local/reflectors.h"
#include "local/triangular.h"
#include "trace.h"

enum { ORDER = 70, ROWS = 400, COLUMNS = 170 };

static struct gpu gpu;
static struct gpu_queue *const queue = &gpu.queue;
static struct scope scope;

static struct block upload(hoist_type type, struct whole w)
{
    return block_in(
        scope_upload(&scope, to_type(type, w.at, w.m * w.n), w.m * w.n, scalar_bytes(type)), w.m,
        w.n);
}

static struct whole download(hoist_type type, struct block b)
{
    const struct whole w = whole_zero(b.rows, b.columns);
    void *array = scratch(w.m * w.n, sizeof(value));
    gpu_download(queue, array, b.data, w.m * w.n * scalar_bytes(type));
    CHECK_WITH(!faulted(queue->fault), queue->fault->message);
    from_type(type, array, w.at, w.m * w.n);
    return w;
}

static void check_close(hoist_type type, struct whole got, struct whole wanted, double scale)
{
    AT_MOST(error_ratio(type, got, wanted, ORDER, scale), RATIO_LIMIT);
}

static struct factor_space factor(hoist_type type, enum factorization kind, struct block a)
{
    const struct factor_space space =
        reserve_factor_space(&(struct workspace_plan){.scope = &scope}, type, a.columns,
                             block_factor_bytes(&gpu, queue, type, kind, a));
    int32_t info = 0;
    trace_start(&gpu);
    block_factor(&gpu, queue, type, kind, a, space);
    if (kind != FACTOR_QR)
        gpu_download(queue, &info, space.info, sizeof info);
    CHECK(info == 0);
    return space;
}

static void try_products(hoist_type type)
{
    const struct whole a = whole_random(ORDER, 9, type), c = whole_definite(ORDER, type),
                       sum = whole_sum(2, whole_product(a, whole_op(a, HOIST_CONJUGATE_TRANSPOSE)),
                                       1, c);
    const struct block x = upload(type, a), all = upload(type, c),
                       lower = upload(type, whole_triangle(c, HOIST_LOWER, false, 7));
    block_multiply(queue, type, NUMBER(2), x, block_adjoint(x), NUMBER(1), all);
    check_close(type, download(type, all), sum, one_norm(sum));
    block_add_lower(queue, type, NUMBER(2), (struct product){x, block_adjoint(x), lower}, 8,
                    upload(type, whole_zero(16, 16)), true);
    check_close(type, download(type, lower), whole_triangle(sum, HOIST_LOWER, false, 7),
                one_norm(sum));
}

/* A solve is split into triangles of the leaf's order once it has enough right-hand sides. */
static void try_cholesky_and_solves(hoist_type type)
{
    const struct whole a = whole_definite(ORDER, type);
    const struct block l = upload(type, a);
    factor(type, FACTOR_CHOLESKY, l);
    gpu.tuning.dense.triangle_leaf = 10;
    gpu.tuning.dense.split_right_sides = 4;
    for (int64_t columns = 3; columns <= 4; columns++) {
        const struct whole b = whole_random(ORDER, columns, type);
        const struct block x = upload(type, b);
        trace_start(&gpu);
        block_solve(&gpu, queue, type, false, (struct triangle){.lower = true}, l, x);
        block_solve(&gpu, queue, type, false, (struct triangle){0}, block_adjoint(l), x);
        CHECK(trace.largest_solve == (columns < 4 ? ORDER : scalar_is_complex(type) ? 5 : 10));
        const struct whole solution = download(type, x);
        check_close(type, whole_product(a, solution), b, one_norm(a) * one_norm(solution));
    }
}

/* The rows take several thread blocks, and the columns several inner panels. */
static void try_local_lu(hoist_type type)
{
    const struct whole a = whole_random(ROWS, COLUMNS, type);
    const struct block x = upload(type, a);
    int64_t pivots[COLUMNS];
    gpu_download(queue, pivots, factor(type, FACTOR_LU, x).list, sizeof pivots);
    CHECK(trace.inner_panels == ceil_div(COLUMNS, inner_panel_width(type, FACTOR_LU)));
    check_lu(type, a, download(type, x), pivots);
}

/* Q^H A = R. The Gram matrices must serve up to the inner panel of the column `dependent`, if there
 * is one, which is nearly the same as its neighbour. */
static void check_local_qr(hoist_type type, int64_t dependent)
{
    const struct whole a = whole_random(ROWS, COLUMNS, type);
    for (int64_t i = 0; dependent < COLUMNS && i < ROWS; i++)
        a.at[i + dependent * ROWS] = (i > 0) * a.at[i + (dependent - 1) * ROWS];
    const struct block x = upload(type, a), c = upload(type, a);
    const struct factor_space space = factor(type, FACTOR_QR, x);
    const int64_t accepted = dependent < COLUMNS ? dependent - dependent % GRAM_WIDTH : COLUMNS;
    CHECK(trace.gram_steps == (accepted > 0 ? ceil_div(COLUMNS, GRAM_WIDTH) : 1));
    CHECK(trace.inner_panels == ceil_div(COLUMNS - accepted, HOUSEHOLDER_WIDTH));
    const struct whole factors = download(type, x);
    const struct reflectors h = block_form_reflectors(queue, type, x, space.list,
                                                      upload(type, a).data, upload(type, a).data);
    block_apply_reflectors(&gpu, queue, type, h, true, c, upload(type, a).data);
    check_close(type, download(type, c), whole_triangle(factors, HOIST_UPPER, false, 0),
                one_norm(a));
}

static void try_local_qr(hoist_type type)
{
    check_local_qr(type, COLUMNS);
    check_local_qr(type, 5);
    check_local_qr(type, GRAM_WIDTH + 5);
}

/* Returns false if the back end has no device. */
static bool run_on(const struct gpu_backend *backend)
{
    void (*const trials[])(hoist_type) = {try_products, try_cholesky_and_solves, try_local_lu,
                                          try_local_qr};
    struct fault fault = {0};
    struct gpu_device device;
    if (backend->runtime->discover(true, &device, 1, &fault) == 0)
        return false;
    struct gpu_queue pattern = {backend, device.index, true, .fault = &fault};
    const struct gpu_selection selection = gpu_select(&pattern);
    gpu_start(&gpu, &pattern, 0);
    for (int i = 0; i < COUNT(trials) * SCALAR_TYPES; i++) {
        describe("backend=%s trial=%d type=%d", backend->name, i / SCALAR_TYPES, i % SCALAR_TYPES);
        scope = scope_open(&gpu);
        trace_start(&gpu);
        trials[i / SCALAR_TYPES]((hoist_type)(i % SCALAR_TYPES));
        trace_stop(&gpu);
        scope_close(&scope);
        free_scratch();
    }
    gpu_stop(&gpu);
    gpu_restore(selection);
    CHECK_WITH(!faulted(&fault), fault.message);
    printf("passed on %s\n", device.name);
    return true;
}

int main(void)
{
    seed(first_seed());
    CHECK(run_on(&gpu_host_backend));
#ifdef HOIST_HAVE_CUDA
    run_on(&gpu_cuda_backend);
#endif
    return 0;
}
