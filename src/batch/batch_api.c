/* The public batched routines: their arguments become a job. */
#include "batch/job.h"

#include <stdio.h>

/* Kernels count a member's rows and columns in 32 bits. */
enum { LONGEST_SIDE = 1 << 24 };
#define MOST_MEMBERS ((int64_t)1 << 36)

struct batch_call {
    struct queue_call call;
    struct batch_job job;
    hoist_memory memory;
};

/* The name of a batch's field, for a message. */
struct field_name {
    char text[24];
};

static struct field_name field(char batch, const char *name)
{
    struct field_name f = {{batch, '.'}};
    for (size_t i = 0; name[i] && i + 3 < sizeof f.text; i++)
        f.text[i + 2] = name[i];
    return f;
}

/* Strided members may follow each other, or stand one above the other in a tall matrix. */
static bool members_overlap(const hoist_batch *b)
{
    if (b->count < 2 || b->rows == 0 || b->columns == 0)
        return false;
    const bool stacked = b->stride >= b->rows && (b->count - 1) * b->stride + b->rows <= b->leading;
    return !stacked && b->stride < (b->columns - 1) * b->leading + b->rows;
}

static void check_layout(struct batch_call *c, char name, const hoist_batch *b, bool written)
{
    struct fault *fault = c->call.fault;
    const bool pointers = b->kind == HOIST_POINTERS, some = b->count > 0;
    const int64_t word = sizeof(int64_t);
    if (!pointers || !b->member_leading)
        check_extent(fault, field(name, "leading").text, b->leading, b->rows,
                     LONGEST_SPAN / larger(b->columns, 1));
    if (faulted(fault))
        return;
    if (pointers) {
        const int64_t *const sizes[] = {b->member_rows, b->member_columns, b->member_leading};
        static const char *const names[] = {"member_rows", "member_columns", "member_leading"};
        check_array(c->call, field(name, "pointers").text, b->pointers, some, b->memory, word);
        for (int i = 0; i < 3; i++)
            check_array(c->call, field(name, names[i]).text, sizes[i], some && sizes[i], b->memory,
                        word);
        return;
    }
    const bool interleaved = b->kind == HOIST_INTERLEAVED;
    check_extent(fault, field(name, "stride").text, b->stride, interleaved ? b->count : 0,
                 LONGEST_SPAN / larger(interleaved ? b->leading * b->columns : b->count, 1));
    if (!faulted(fault) && !interleaved && written && members_overlap(b))
        fault_set(fault, HOIST_ERROR_ARGUMENT,
                  "%c.stride is %lld, so members that are written overlap", name,
                  (long long)b->stride);
    check_array(c->call, field(name, "data").text, b->data, some && b->rows > 0 && b->columns > 0,
                b->memory, scalar_bytes(b->type));
}

/* Operands are called a, b and c in turn. */
static void add_operand(struct batch_call *c, const hoist_batch *b, bool written)
{
    struct fault *fault = c->call.fault;
    struct batch_args *a = &c->job.args;
    const int operand = a->operands++;
    const char name = "abc"[operand];
    if (!check_struct(fault, (const char[]){name, '\0'}, b, sizeof *b) || faulted(fault))
        return;
    check_choice(fault, field(name, "kind").text, (int)b->kind, HOIST_INTERLEAVED);
    check_choice(fault, field(name, "type").text, (int)b->type, SCALAR_TYPES - 1);
    check_choice(fault, field(name, "memory").text, (int)b->memory, HOIST_DEVICE);
    check_extent(fault, field(name, "count").text, b->count, 0, MOST_MEMBERS);
    check_extent(fault, field(name, "rows").text, b->rows, 0, LONGEST_SIDE);
    check_extent(fault, field(name, "columns").text, b->columns, 0, LONGEST_SIDE);
    if (operand == 0) {
        c->job.type = b->type;
        c->memory = b->memory;
        a->n = a->count = b->count;
    } else if (b->type != c->job.type || b->memory != c->memory || b->count != a->count) {
        fault_set(fault, HOIST_ERROR_ARGUMENT, "a and %c differ in their %s", name,
                  b->type != c->job.type ? "type" : (b->count != a->count ? "count" : "memory"));
    }
    if (!faulted(fault) && b->rows * b->columns > LONGEST_SPAN / larger(b->count, 1))
        fault_set(fault, HOIST_ERROR_ARGUMENT, "%c has more entries than any memory holds", name);
    if (!faulted(fault))
        check_layout(c, name, b, written);
    const bool filled = b->rows > 0 && b->columns > 0;
    if (b->kind == HOIST_POINTERS)
        a->arrays[operand] = (struct batch_arrays){NULL, b->pointers, b->member_rows,
                                                   b->member_columns, b->member_leading};
    else
        a->arrays[operand].data = filled ? b->data : NULL;
    a->shapes[operand] = (struct batch_shape){b->rows, b->columns, b->leading, b->stride, b->kind};
    c->job.written[operand] = written;
}

static void add_list(struct batch_call *c, const char *name, const void *list, int64_t entry_bytes,
                     bool written)
{
    struct batch_args *a = &c->job.args;
    const bool interleaved = a->shapes[0].kind == HOIST_INTERLEAVED;
    c->job.list_length = smaller(a->shapes[0].rows, a->shapes[0].columns);
    c->job.list_entry_bytes = entry_bytes;
    c->job.list_written = written;
    a->list = c->job.list_length > 0 ? drop_const(list) : NULL;
    a->list_step = interleaved ? a->shapes[0].stride : 1;
    a->list_stride = interleaved ? 1 : c->job.list_length;
    check_array(c->call, name, list, a->count > 0 && c->job.list_length > 0, c->memory,
                entry_bytes);
}

/* Where members have their own sizes, the kernels compare those. */
static void check_shapes(const struct batch_call *c)
{
    static const char *const rules[] = {
        [BATCH_LU_SOLVE] = "a must be square, and b must have as many rows",
        [BATCH_CHOLESKY] = "a must be square",
        [BATCH_CHOLESKY_SOLVE] = "a must be square, and b must have as many rows",
        [BATCH_LEAST_SQUARES] = "b's rows must be the larger of a's rows and columns",
        [BATCH_EIGH] = "a must be square, and b of the same order",
        [BATCH_MULTIPLY] = "op(a) must be m by k, op(b) k by n, and c m by n"};
    const struct batch_args *a = &c->job.args;
    struct extent e[BATCH_OPERANDS] = {{0}};
    bool vary = false;
    for (int operand = 0; operand < a->operands; operand++) {
        const struct batch_arrays *own = &a->arrays[operand];
        vary |= own->rows || own->columns;
        e[operand] = (struct extent){a->shapes[operand].rows, a->shapes[operand].columns, 0};
        for (int other = 0; other < operand && a->count > 0; other++)
            if ((c->job.written[operand] || c->job.written[other]) &&
                ((own->data && own->data == a->arrays[other].data) ||
                 (own->pointers && own->pointers == a->arrays[other].pointers)))
                fault_set(c->call.fault, HOIST_ERROR_ARGUMENT, "%c and %c are the same array",
                          "abc"[other], "abc"[operand]);
    }
    if (vary || extents_agree(a, a->routine, e))
        return;
    char shapes[128] = "";
    for (int operand = 0, length = 0; operand < a->operands; operand++)
        length += snprintf(shapes + length, sizeof shapes - (size_t)length, "%s%c is %d by %d",
                           operand ? ", " : "", "abc"[operand], (int)e[operand].rows,
                           (int)e[operand].columns);
    fault_set(c->call.fault, HOIST_ERROR_ARGUMENT, "the shapes do not fit: %s; %s", shapes,
              rules[a->routine]);
}

static struct batch_call begin(hoist_queue *queue, enum batch_routine routine)
{
    return (struct batch_call){queue_enter(queue), .job.args.routine = routine};
}

static hoist_status finish(struct batch_call *c, int64_t *info)
{
    struct batch_args *a = &c->job.args;
    const struct gpu_queue *main = c->call.main;
    bool needs_info = a->routine != BATCH_MULTIPLY || info;
    for (int operand = 0; operand < a->operands; operand++)
        needs_info |= a->shapes[operand].kind == HOIST_POINTERS;
    check_array(c->call, "info", info, needs_info && a->count > 0, c->memory, sizeof *info);
    a->info = info;
    if (!faulted(c->call.fault))
        check_shapes(c);
    if (faulted(c->call.fault) || a->count == 0)
        return queue_leave(c->call);
    /* Earlier work may be filling the host's arrays. */
    if (c->memory == HOIST_HOST)
        queue_wait(c->call.queue);
    if (c->memory == HOIST_DEVICE || (main->backend->is_host && !main->checking))
        launch_job(c->call.queue, &c->job);
    else
        pipeline_job(c->call.queue, &c->job);
    return queue_leave(c->call);
}

static void set_triangle(struct batch_call *c, hoist_triangle triangle)
{
    check_choice(c->call.fault, "triangle", (int)triangle, HOIST_UPPER);
    c->job.args.upper = triangle == HOIST_UPPER;
}

static void set_op(struct batch_call *c, int operand, const char *name, hoist_transpose op)
{
    check_choice(c->call.fault, name, (int)op, HOIST_CONJUGATE_TRANSPOSE);
    c->job.args.ops[operand] = op;
}

hoist_status hoist_batch_lu(hoist_queue *queue, const hoist_batch *a, int64_t *pivots,
                            int64_t *info)
{
    if (!queue)
        return report_null(__func__, "queue");
    struct batch_call c = begin(queue, BATCH_LU);
    add_operand(&c, a, true);
    add_list(&c, "pivots", pivots, sizeof *pivots, true);
    return finish(&c, info);
}

hoist_status hoist_batch_lu_solve(hoist_queue *queue, hoist_transpose op, const hoist_batch *a,
                                  const int64_t *pivots, const hoist_batch *b, int64_t *info)
{
    if (!queue)
        return report_null(__func__, "queue");
    struct batch_call c = begin(queue, BATCH_LU_SOLVE);
    set_op(&c, 0, "op", op);
    add_operand(&c, a, false);
    add_operand(&c, b, true);
    add_list(&c, "pivots", pivots, sizeof *pivots, false);
    return finish(&c, info);
}

hoist_status hoist_batch_cholesky(hoist_queue *queue, hoist_triangle triangle, const hoist_batch *a,
                                  int64_t *info)
{
    if (!queue)
        return report_null(__func__, "queue");
    struct batch_call c = begin(queue, BATCH_CHOLESKY);
    set_triangle(&c, triangle);
    add_operand(&c, a, true);
    return finish(&c, info);
}

hoist_status hoist_batch_cholesky_solve(hoist_queue *queue, hoist_triangle triangle,
                                        const hoist_batch *a, const hoist_batch *b, int64_t *info)
{
    if (!queue)
        return report_null(__func__, "queue");
    struct batch_call c = begin(queue, BATCH_CHOLESKY_SOLVE);
    set_triangle(&c, triangle);
    add_operand(&c, a, false);
    add_operand(&c, b, true);
    return finish(&c, info);
}

hoist_status hoist_batch_qr(hoist_queue *queue, const hoist_batch *a, void *tau, int64_t *info)
{
    if (!queue)
        return report_null(__func__, "queue");
    struct batch_call c = begin(queue, BATCH_QR);
    add_operand(&c, a, true);
    add_list(&c, "tau", tau, scalar_bytes(c.job.type), true);
    return finish(&c, info);
}

hoist_status hoist_batch_least_squares(hoist_queue *queue, const hoist_batch *a,
                                       const hoist_batch *b, int64_t *info)
{
    if (!queue)
        return report_null(__func__, "queue");
    struct batch_call c = begin(queue, BATCH_LEAST_SQUARES);
    add_operand(&c, a, true);
    add_operand(&c, b, true);
    return finish(&c, info);
}

hoist_status hoist_batch_eigh(hoist_queue *queue, hoist_eigen_job job, hoist_triangle triangle,
                              hoist_pencil pencil, const hoist_batch *a, const hoist_batch *b,
                              void *values, int64_t *info)
{
    if (!queue)
        return report_null(__func__, "queue");
    struct batch_call c = begin(queue, BATCH_EIGH);
    check_choice(c.call.fault, "job", (int)job, HOIST_VALUES_AND_VECTORS);
    check_choice(c.call.fault, "pencil", (int)pencil, HOIST_BAX);
    set_triangle(&c, triangle);
    c.job.args.vectors = job == HOIST_VALUES_AND_VECTORS;
    c.job.args.pencil = pencil;
    add_operand(&c, a, true);
    if (b)
        add_operand(&c, b, true);
    add_list(&c, "values", values, scalar_bytes(scalar_real(c.job.type)), true);
    return finish(&c, info);
}

hoist_status hoist_batch_multiply(hoist_queue *queue, hoist_transpose op_a, hoist_transpose op_b,
                                  const void *alpha, const hoist_batch *a, const hoist_batch *b,
                                  const void *beta, const hoist_batch *c, int64_t *info)
{
    if (!queue)
        return report_null(__func__, "queue");
    struct batch_call call = begin(queue, BATCH_MULTIPLY);
    set_op(&call, 0, "op_a", op_a);
    set_op(&call, 1, "op_b", op_b);
    add_operand(&call, a, false);
    add_operand(&call, b, false);
    add_operand(&call, c, true);
    call.job.args.alpha = read_coefficient(call.call.fault, "alpha", call.job.type, alpha);
    call.job.args.beta = read_coefficient(call.call.fault, "beta", call.job.type, beta);
    return finish(&call, info);
}
