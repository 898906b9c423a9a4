/* Copies, products and sums of single matrices on a queue. */
#include "batch/queue.h"

#include "gpu/blas.h"
#include "gpu/kernels/batch/table.h"

#include <stdio.h>

static struct queue_call enter(hoist_queue *queue, hoist_type type)
{
    const struct queue_call call = queue_enter(queue);
    check_type(call.fault, "type", type);
    return call;
}

/* Checks a matrix that is `rows` by `columns` after its op. */
static struct block check_matrix(struct queue_call call, const char *name, hoist_type type,
                                 struct block b, hoist_memory memory, bool used)
{
    char field[32];
    const int64_t height = b.op ? b.columns : b.rows, width = b.op ? b.rows : b.columns;
    if (b.leading < height || b.leading > LONGEST_SPAN / larger(width, 1)) {
        snprintf(field, sizeof field, "%s_leading", name);
        check_extent(call.fault, field, b.leading, height, LONGEST_SPAN / larger(width, 1));
    }
    check_array(call, name, b.data, used && height > 0 && width > 0, memory, scalar_bytes(type));
    return b;
}

static struct block input(const void *data, int64_t rows, int64_t columns, int64_t leading,
                          hoist_transpose op)
{
    return (struct block){drop_const(data), rows, columns, leading, op};
}

hoist_status hoist_queue_copy(hoist_queue *queue, hoist_type type, int64_t rows, int64_t columns,
                              hoist_memory from_memory, const void *from, int64_t from_leading,
                              hoist_memory to_memory, void *to, int64_t to_leading)
{
    if (!queue)
        return report_null(__func__, "queue");
    const struct queue_call call = enter(queue, type);
    check_extent(call.fault, "rows", rows, 0, LONGEST_SPAN);
    check_extent(call.fault, "columns", columns, 0, LONGEST_SPAN);
    check_choice(call.fault, "from_memory", (int)from_memory, HOIST_DEVICE);
    check_choice(call.fault, "to_memory", (int)to_memory, HOIST_DEVICE);
    if (from_memory == HOIST_HOST && to_memory == HOIST_HOST)
        fault_set(call.fault, HOIST_ERROR_ARGUMENT,
                  "from_memory and to_memory are both HOIST_HOST");
    check_matrix(call, "from", type, input(from, rows, columns, from_leading, 0), from_memory,
                 true);
    check_matrix(call, "to", type, input(to, rows, columns, to_leading, 0), to_memory, true);
    const int64_t size = scalar_bytes(type);
    if (!faulted(call.fault))
        gpu_copy_2d(
            call.main, to, to_leading * size, from, from_leading * size, rows * size, columns,
            from_memory == HOIST_HOST ? GPU_UPLOAD
                                      : (to_memory == HOIST_HOST ? GPU_DOWNLOAD : GPU_WITHIN));
    return queue_leave(call);
}

static void add(struct gpu_queue *queue, hoist_type type, struct number alpha, struct block a,
                struct number beta, struct block b, struct block c)
{
    GPU_RUN_BATCH(
        queue, type, add_entries, c.data,
        {number_is_zero(alpha) ? NULL : a.data, number_is_zero(beta) ? NULL : b.data},
        .n = c.rows * c.columns, .rows = c.rows, .c_strides = {1, c.leading},
        .strides = {{a.op ? a.leading : 1, a.op ? 1 : a.leading},
                    {b.op ? b.leading : 1, b.op ? 1 : b.leading}},
        .factors = {alpha, beta},
        .conjugate = {a.op == HOIST_CONJUGATE_TRANSPOSE, b.op == HOIST_CONJUGATE_TRANSPOSE});
}

static void check_sum(struct fault *fault, hoist_transpose op_a, hoist_transpose op_b, int64_t m,
                      int64_t n)
{
    check_choice(fault, "op_a", (int)op_a, HOIST_CONJUGATE_TRANSPOSE);
    check_choice(fault, "op_b", (int)op_b, HOIST_CONJUGATE_TRANSPOSE);
    check_extent(fault, "m", m, 0, LONGEST_SPAN);
    check_extent(fault, "n", n, 0, LONGEST_SPAN);
}

hoist_status hoist_queue_multiply(hoist_queue *queue, hoist_type type, hoist_transpose op_a,
                                  hoist_transpose op_b, int64_t m, int64_t n, int64_t k,
                                  const void *alpha, const void *a, int64_t a_leading,
                                  const void *b, int64_t b_leading, const void *beta, void *c,
                                  int64_t c_leading)
{
    if (!queue)
        return report_null(__func__, "queue");
    const struct queue_call call = enter(queue, type);
    const struct number of_product = read_coefficient(call.fault, "alpha", type, alpha),
                        of_c = read_coefficient(call.fault, "beta", type, beta);
    const bool filled = m > 0 && n > 0, multiplies = filled && k > 0 && !number_is_zero(of_product);
    check_sum(call.fault, op_a, op_b, m, n);
    check_extent(call.fault, "k", k, 0, LONGEST_SPAN);
    const struct block x =
        check_matrix(call, "a", type, input(a, m, k, a_leading, op_a), HOIST_DEVICE, multiplies);
    const struct block y =
        check_matrix(call, "b", type, input(b, k, n, b_leading, op_b), HOIST_DEVICE, multiplies);
    const struct block z =
        check_matrix(call, "c", type, input(c, m, n, c_leading, 0), HOIST_DEVICE, true);
    if (multiplies && (a == c || b == c))
        fault_set(call.fault, HOIST_ERROR_ARGUMENT, "c is the same array as %c",
                  a == c ? 'a' : 'b');
    if (multiplies && !faulted(call.fault))
        call.main->backend->blas->multiply(call.main, type, of_product, x, y, of_c, z);
    else if (filled && !faulted(call.fault))
        add(call.main, type, (struct number){0, 0}, z, of_c, z, z);
    return queue_leave(call);
}

hoist_status hoist_queue_add(hoist_queue *queue, hoist_type type, hoist_transpose op_a,
                             hoist_transpose op_b, int64_t m, int64_t n, const void *alpha,
                             const void *a, int64_t a_leading, const void *beta, const void *b,
                             int64_t b_leading, void *c, int64_t c_leading)
{
    if (!queue)
        return report_null(__func__, "queue");
    const struct queue_call call = enter(queue, type);
    const struct number factors[] = {read_coefficient(call.fault, "alpha", type, alpha),
                                     read_coefficient(call.fault, "beta", type, beta)};
    const struct block terms[] = {input(a, m, n, a_leading, op_a), input(b, m, n, b_leading, op_b)};
    check_sum(call.fault, op_a, op_b, m, n);
    for (int t = 0; t < 2; t++) {
        const bool used = m > 0 && n > 0 && !number_is_zero(factors[t]);
        check_matrix(call, t ? "b" : "a", type, terms[t], HOIST_DEVICE, used);
        if (used && terms[t].data == c && (terms[t].op || terms[t].leading != c_leading))
            fault_set(
                call.fault, HOIST_ERROR_ARGUMENT,
                "c is the same array as %c, which is transposed or has another leading dimension",
                "ab"[t]);
    }
    const struct block z =
        check_matrix(call, "c", type, input(c, m, n, c_leading, 0), HOIST_DEVICE, true);
    if (m > 0 && n > 0 && !faulted(call.fault))
        add(call.main, type, factors[0], terms[0], factors[1], terms[1], z);
    return queue_leave(call);
}

hoist_status hoist_queue_axpy(hoist_queue *queue, hoist_type type, int64_t n, const void *alpha,
                              const void *x, int64_t x_step, void *y, int64_t y_step)
{
    if (!queue)
        return report_null(__func__, "queue");
    const struct queue_call call = enter(queue, type);
    const struct number factor = read_coefficient(call.fault, "alpha", type, alpha);
    const bool adds = n > 0 && !number_is_zero(factor);
    check_extent(call.fault, "n", n, 0, LONGEST_SPAN);
    check_extent(call.fault, "x_step", x_step, 1, LONGEST_SPAN / larger(n, 1));
    check_extent(call.fault, "y_step", y_step, 1, LONGEST_SPAN / larger(n, 1));
    check_array(call, "x", x, adds, HOIST_DEVICE, scalar_bytes(type));
    check_array(call, "y", y, n > 0, HOIST_DEVICE, scalar_bytes(type));
    if (adds && !faulted(call.fault))
        GPU_RUN_BATCH(call.main, type, add_entries, y, {x, y}, .n = n, .rows = n,
                      .c_strides = {y_step}, .strides = {{x_step}, {y_step}},
                      .factors = {factor, {1, 0}});
    return queue_leave(call);
}
