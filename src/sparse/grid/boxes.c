/* Recovers the boxes of a structured grid from a matrix's pattern.
 *
 * From a box's first row, the pattern links each row to the next as far as the end of a line. It
 * links lines as far as the end of a plane, and planes as far as the end of the box, after which
 * the next box starts. So one box is found for each rank of a DMDA, and for each block of a mesh.
 * Where the boundary's rows have lost their links, the strides of an inner row give a single box.
 *
 * The host waits once for each box, and the owners' lists are joined by two all-gathers. */
#include "sparse/grid/boxes.h"

#include "gpu/kernels/grid/table.h"

#include <string.h>

enum { MOST_BOXES = 256, LONGEST_EDGE = 1 << 16, SAMPLED_ROWS = 1 << 18 };

/* A plane is laid along x and z, where the kernels' items run. */
static struct global_box make_box(int64_t first, int64_t x, int64_t y, int64_t z)
{
    return (struct global_box){first,
                               {(int32_t)x, z > 1 ? (int32_t)y : 1, (int32_t)(z > 1 ? z : y)}};
}

static struct global_box measure_box(const struct sparse_matrix *a, int64_t first, int64_t *marks)
{
    const struct vector_space *rows = &a->op.range;
    struct gpu_queue *queue = rows->owners->queue;
    int64_t last[AXES];
    gpu_fill(queue, marks, 0, sizeof last);
    for (int axis = 0; axis < AXES; axis++)
        GPU_RUN_GRID(queue, rows->type, measure_edge, .m = a->csr, .marks = marks,
                     .n = smaller(LONGEST_EDGE, rows->n - first), .first = first, .rows = rows->n,
                     .axis = axis);
    gpu_download(queue, last, marks, sizeof last);
    return make_box(rows->first + first, marked_row(last[0]) + 1, marked_row(last[1]) + 1,
                    marked_row(last[2]) + 1);
}

/* Returns the number of boxes, or -1. Each must be a fair part of the rows, so that any other
 * pattern is given up at once. */
static int follow_edges(const struct sparse_matrix *a, int64_t *marks, struct global_box *own)
{
    const int64_t rows = a->op.range.n;
    int count = 0;
    for (int64_t first = 0; first < rows; first += box_cells(own[count++].extent)) {
        if (count == MOST_BOXES)
            return -1;
        const struct global_box box = own[count] = measure_box(a, first, marks);
        const int64_t cells = box_cells(box.extent);
        if (box.extent[0] < 2 || box.extent[2] < 2 || cells > rows - first ||
            2 * cells * MOST_BOXES < rows)
            return -1;
    }
    return count;
}

static int guess_from_strides(const struct sparse_matrix *a, int64_t *word, struct global_box *own)
{
    const struct vector_space *rows = &a->op.range;
    struct gpu_queue *queue = rows->owners->queue;
    const int64_t sampled = smaller(SAMPLED_ROWS, rows->n);
    gpu_fill(queue, word, 0, sizeof *word);
    GPU_RUN_GRID(queue, rows->type, sample_strides, .m = a->csr, .strides = word, .n = sampled,
                 .first = (rows->n - sampled) / 2, .rows = rows->n);
    const int64_t strides = gpu_read_integer(queue, word), line = strides & UINT32_MAX;
    const int64_t plane = strides >> 32 ? strides >> 32 : rows->n;
    if (line < 2 || plane <= line || plane % line != 0 || rows->n % plane != 0)
        return -1;
    *own = make_box(rows->first, line, plane / line, rows->n / plane);
    return 1;
}

/* Kernels give each box the items of the largest, of which at least half should have a cell. */
static bool are_alike(const struct global_box *own, int count, int64_t rows)
{
    double items = count;
    for (int axis = 0; axis < AXES; axis++) {
        int64_t longest = 0;
        for (int k = 0; k < count; k++)
            longest = larger(longest, own[k].extent[axis]);
        items *= (double)longest;
    }
    return items <= 2 * (double)rows;
}

static bool gather_boxes(const struct global_box *own, int count, struct scope *scope,
                         struct boxes *boxes)
{
    struct owners *owners = boxes->owners;
    boxes->count = (int)owners_reduce(owners, count, MPI_SUM);
    boxes->all = scope_host(scope, boxes->count, sizeof *boxes->all);
    boxes->starts = scope_host(scope, owners->size + 1, sizeof *boxes->starts);
    boxes->beyond = scope_host(scope, count, sizeof *boxes->beyond);
    int *counts = scope_host(scope, owners->size, sizeof *counts);
    if (!owners_agree(owners))
        return false;
    counts[0] = count;
    if (!owners->alone)
        MPI_Allgather(&count, 1, MPI_INT, counts, 1, MPI_INT, owners->comm);
    for (int rank = 0; rank < owners->size; rank++)
        boxes->starts[rank + 1] = boxes->starts[rank] + counts[rank];
    memcpy(boxes->all + boxes->starts[owners->rank], own, (size_t)count * sizeof *own);
    if (!owners->alone) {
        MPI_Datatype box;
        MPI_Type_contiguous(sizeof *own, MPI_BYTE, &box);
        MPI_Type_commit(&box);
        MPI_Allgatherv(MPI_IN_PLACE, 0, box, boxes->all, counts, boxes->starts, box, owners->comm);
        MPI_Type_free(&box);
    }
    return true;
}

bool boxes_find(const struct sparse_matrix *a, struct scope *scope, struct boxes *boxes)
{
    struct owners *owners = a->op.range.owners;
    struct scope scratch = scope_open(&owners->gpu);
    struct global_box own[MOST_BOXES] = {{0}};
    int64_t *marks = scope_device(&scratch, AXES, sizeof *marks);
    int count = follow_edges(a, marks, own);
    if (count < 0 || !are_alike(own, count, a->op.range.n))
        count = guess_from_strides(a, marks, own);
    scope_close(&scratch);
    *boxes = (struct boxes){.owners = owners};
    return owners_reduce(owners, count, MPI_MIN) >= 0 && gather_boxes(own, count, scope, boxes);
}
