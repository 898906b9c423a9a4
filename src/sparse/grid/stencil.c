/* Stencils from a sparse matrix and from each other, with no sparse product.
 *
 * Each box is coarsened by itself, and boxes that meet have the same extents along their seam on
 * every level. So a level's layout follows on the host from the finest boxes and the number of
 * halvings. A coarse link is the sum of the fine ones through its face, as in the Galerkin product
 * with a piecewise constant P, but scaled to the distance between the coarse centres.
 *
 * A level takes one pass over the finer one, a new halo, and one exchange for its diagonal. */
#include "sparse/grid/stencil.h"

#include <string.h>

struct stencil_items stencil_items(const struct stencil *s, const int cells[AXES])
{
    struct stencil_items items = {.n = s->box_count};
    for (int axis = 0; axis < AXES; axis++) {
        items.span.along[axis] = (uint32_t)ceil_div(s->longest[axis], cells[axis]);
        items.n *= items.span.along[axis];
    }
    return items;
}

/* The boxes of a level, in host memory. */
struct level_layout {
    struct global_box *all;
    struct local_box *own;
};

/* Extents are rounded to the nearest, which keeps a line's last cell between half and one and a
 * half times as long as the others. */
static struct level_layout lay_out(struct stencil *s, const struct boxes *boxes,
                                   struct scope *scratch)
{
    const int first_own = boxes->starts[boxes->owners->rank];
    s->box_count = own_box_count(boxes);
    const struct level_layout layout = {scope_host(scratch, boxes->count, sizeof *layout.all),
                                        scope_host(scratch, s->box_count, sizeof *layout.own)};
    for (int k = 0; layout.all && layout.own && k < boxes->count; k++) {
        struct global_box *box = &layout.all[k];
        const bool is_own = k >= first_own && k < first_own + s->box_count;
        box->first = s->global_rows;
        for (int axis = 0; axis < AXES; axis++) {
            const int shift = s->halvings[axis];
            const int32_t extent = (boxes->all[k].extent[axis] + (1 << shift >> 1)) >> shift;
            box->extent[axis] = extent;
            s->shortest[axis] = k == 0 || extent < s->shortest[axis] ? extent : s->shortest[axis];
            s->longest[axis] = is_own && extent > s->longest[axis] ? extent : s->longest[axis];
        }
        s->global_rows += box_cells(box->extent);
        if (!is_own)
            continue;
        layout.own[k - first_own].first = (int32_t)s->space.n;
        memcpy(layout.own[k - first_own].extent, box->extent, sizeof box->extent);
        s->space.n += box_cells(box->extent);
    }
    return layout;
}

static void allocate_rows(struct stencil *s)
{
    for (int axis = 0; axis < AXES; axis++)
        s->view.links[axis] = scope_device(&s->scope, s->space.n, sizeof(uint32_t));
    s->view.excess = scope_device(&s->scope, s->space.n, sizeof(float));
}

/* The cells of `beyond` that lie against a face of the box that it meets. */
static struct seam describe_seam(const struct global_box *beyond, int face)
{
    const int32_t *extent = beyond->extent;
    const int64_t strides[AXES] = {1, extent[0], (int64_t)extent[0] * extent[1]};
    const int axis = face / 2, u = axis == 0 ? 1 : 0, v = axis == 2 ? 1 : 2;
    const int64_t depth = face % 2 ? 0 : extent[axis] - 1;
    return (struct seam){
        beyond->first + depth * strides[axis], {strides[u], strides[v]}, extent[u]};
}

/* Gives each seam its slots, and returns the global rows beyond them, on the device. */
static int64_t *list_seams(struct stencil *s, const struct boxes *boxes, struct level_layout layout,
                           int64_t *slots, struct scope *scratch)
{
    struct seam *seams = scope_host(scratch, (int64_t)FACES * s->box_count, sizeof *seams);
    int64_t *starts = scope_host(scratch, (int64_t)FACES * s->box_count, sizeof *starts), count = 0;
    if (!layout.all || !layout.own || !seams || !starts)
        return NULL;
    s->entries = (1 + FACES) * s->space.n;
    for (int k = 0; k < FACES * s->box_count; k++) {
        struct local_box *box = &layout.own[k / FACES];
        const int face = k % FACES, beyond = boxes->beyond[k / FACES][face];
        const int64_t area = box_cells(box->extent) / box->extent[face / 2];
        box->slots[face] = beyond < 0 ? -1 : (int32_t)*slots;
        if (beyond < 0) {
            s->entries -= area;
            continue;
        }
        seams[count] = describe_seam(&layout.all[beyond], face);
        starts[count++] = *slots;
        *slots += area;
    }
    if (count == 0)
        return NULL;
    int64_t *global = scope_device(scratch, *slots, sizeof *global);
    GPU_RUN_GRID(s->space.owners->queue, s->space.type, list_seam_cells,
                 .seams = scope_upload(scratch, seams, count, sizeof *seams),
                 .starts = scope_upload(scratch, starts, count, sizeof *starts), .global = global,
                 .n = *slots, .seam_count = count);
    return global;
}

/* Makes the halo, puts the boxes on the device, and allocates the diagonal. */
static bool connect_boxes(struct stencil *s, const struct boxes *boxes, struct level_layout layout,
                          struct scope *scratch)
{
    struct owners *owners = s->space.owners;
    struct partition *partition = partition_create(owners);
    int64_t slots = 0;
    const int64_t *global = list_seams(s, boxes, layout, &slots, scratch);
    int32_t *across = slots > 0 ? scope_device(&s->scope, slots, sizeof *across) : NULL;
    if (owners_agree(owners)) {
        for (int rank = 0; rank <= owners->size; rank++) {
            const int box = boxes->starts[rank];
            partition->starts[rank] = box < boxes->count ? layout.all[box].first : s->global_rows;
        }
        s->halo = halo_create(owners, s->space.type, partition, global, slots, across);
    }
    partition_release(partition);
    if (!s->halo)
        return false;
    s->space.first = s->halo->first;
    s->view.across = across;
    s->view.boxes = scope_upload(&s->scope, layout.own, s->box_count, sizeof *layout.own);
    s->view.diagonal = scope_device(&s->scope, s->space.n + s->halo->ghosts, sizeof(float));
    return true;
}

/* Puts the links at a face, or for FACES the diagonal, in `vector` and in the halo's ghosts. */
static void share_coefficients(const struct stencil *s, int face, void *vector)
{
    GPU_RUN_GRID(s->space.owners->queue, s->space.type, copy_coefficients, .m = s->view,
                 .vector = vector, .n = s->space.n, .face = face);
    halo_begin(s->halo, vector);
    halo_end(s->halo);
}

static bool finish(struct stencil *s, bool made, struct scope *scratch)
{
    struct owners *owners = s->space.owners;
    if (made && !owners->alone) {
        share_coefficients(s, FACES, vector_new(&s->space, scratch));
        GPU_RUN_GRID(owners->queue, s->space.type, store_ghost_diagonal, .m = s->view,
                     .ghosts = s->halo->ghost_values, .n = s->halo->ghosts,
                     .owned = (int32_t)s->space.n);
    }
    scope_close(scratch);
    made = owners_agree(owners) && made;
    if (!made)
        stencil_close(s);
    return made;
}

/* Returns whether each face has met one box at most. */
static bool note_neighbours(struct boxes *boxes, const int64_t *met, struct scope *scratch)
{
    const int64_t faces = (int64_t)FACES * own_box_count(boxes);
    int64_t *pairs = scope_host(scratch, 2 * faces, sizeof *pairs);
    bool single = true;
    gpu_download(boxes->owners->queue, pairs, met, 2 * faces * (int64_t)sizeof *pairs);
    for (int64_t k = 0; pairs && k < faces; k++) {
        const int64_t last = pairs[2 * k] - 1, first = boxes->count - pairs[2 * k + 1];
        boxes->beyond[k / FACES][k % FACES] = (int)last;
        single &= last < 0 || first == last;
    }
    return owners_reduce(boxes->owners, single, MPI_MIN);
}

/* Reads the rows while the seams are still unknown, and so finds them. */
static bool read_rows(struct stencil *s, const struct sparse_matrix *a, struct boxes *boxes,
                      struct level_layout layout, struct scope *scratch)
{
    struct owners *owners = s->space.owners;
    const struct stencil_items cells = stencil_cells(s);
    struct number found[ROW_VERDICTS], *sums = scope_device(scratch, ROW_VERDICTS, sizeof *sums);
    int64_t *met = scope_zeros(scratch, 2 * (int64_t)FACES * s->box_count, sizeof *met);
    s->view.boxes = scope_upload(scratch, layout.own, s->box_count, sizeof *layout.own);
    s->view.diagonal = scope_device(scratch, s->space.n, sizeof(float));
    GPU_RUN_GRID(owners->queue, s->space.type, read_stencil, .from = a->csr, .to = s->view,
                 .all = scope_upload(scratch, boxes->all, boxes->count, sizeof *boxes->all),
                 .ghost_ids = a->halo->ghost_ids, .met = met, .sums = sums, .n = cells.n,
                 .first = a->op.range.first, .owned = s->space.n, .span = cells.span,
                 .box_count = boxes->count, .sum_count = ROW_VERDICTS);
    owners_sum(owners, sums, ROW_VERDICTS);
    if (!owners_fetch(owners, found, sums, sizeof found) || found[ROWS_IRREGULAR].re > 0)
        return false;
    const int64_t negative = (int64_t)found[ROWS_OF_NEGATIVE_SIGN].re;
    s->sign = negative > 0 ? -1 : 1;
    return (negative == 0 || negative == s->global_rows) && note_neighbours(boxes, met, scratch);
}

bool stencil_read(const struct sparse_matrix *a, bool symmetric, struct boxes *boxes,
                  struct stencil *s)
{
    struct owners *owners = boxes->owners;
    struct scope scratch = scope_open(&owners->gpu);
    *s = (struct stencil){scratch, {owners, a->op.range.type, 0, 0}, .symmetric = symmetric};
    const struct level_layout layout = lay_out(s, boxes, &scratch);
    allocate_rows(s);
    bool made = read_rows(s, a, boxes, layout, &scratch);
    const float *diagonal = s->view.diagonal;
    made = made && connect_boxes(s, boxes, layout, &scratch);
    if (made)
        gpu_copy(owners->queue, s->view.diagonal, diagonal, s->space.n * (int64_t)sizeof *diagonal,
                 GPU_WITHIN);
    return finish(s, made, &scratch);
}

bool stencil_coarsen(struct stencil *fine, const struct boxes *boxes, struct halving halving,
                     struct stencil *coarse)
{
    struct owners *owners = boxes->owners;
    struct scope scratch = scope_open(&owners->gpu);
    *coarse = (struct stencil){
        scratch, {owners, fine->space.type, 0, 0}, .sign = 1, .symmetric = fine->symmetric};
    for (int axis = 0; axis < AXES; axis++)
        coarse->halvings[axis] = fine->halvings[axis] + halving.halved[axis];
    const struct level_layout layout = lay_out(coarse, boxes, &scratch);
    allocate_rows(coarse);
    const bool made = connect_boxes(coarse, boxes, layout, &scratch);
    const struct stencil_items cells = stencil_cells(coarse);
    GPU_RUN_GRID(owners->queue, fine->space.type, coarsen_stencil, .m = fine->view,
                 .coarse = coarse->view, .n = cells.n, .span = cells.span, .halving = halving,
                 .symmetric = fine->symmetric);
    scope_free(&fine->scope, fine->view.excess);
    fine->view.excess = NULL;
    return finish(coarse, made, &scratch);
}

void stencil_transpose(struct stencil *s)
{
    struct scope scratch = scope_open(s->scope.gpu);
    const struct stencil_items cells = stencil_cells(s);
    void *vector = vector_new(&s->space, &scratch);
    for (int axis = 0; axis < AXES; axis++) {
        uint32_t *links = scope_device(&s->scope, s->space.n, sizeof *links);
        for (int face = 2 * axis; face < 2 * axis + 2; face++) {
            share_coefficients(s, face ^ 1, vector);
            GPU_RUN_GRID(s->space.owners->queue, s->space.type, mirror_links, .m = s->view,
                         .vector = vector, .ghosts = s->halo->ghost_values, .links_to = links,
                         .n = cells.n, .span = cells.span, .owned = (int32_t)s->space.n,
                         .face = face);
        }
        scope_free(&s->scope, s->view.links[axis]);
        s->view.links[axis] = links;
    }
    scope_close(&scratch);
}

struct sparse_matrix *stencil_to_matrix(const struct stencil *s)
{
    struct owners *owners = s->space.owners;
    struct sparse_matrix *m = sparse_begin(owners, s->space.type, s->halo->partition);
    if (!m)
        return NULL;
    struct scope scratch = scope_open(&owners->gpu);
    const struct gpu_grid_kernels *kernels = owners->queue->backend->grid[s->space.type];
    const struct stencil_items cells = stencil_cells(s);
    struct stencil_export_args args = {.m = s->view,
                                       .to.starts = m->csr.starts,
                                       .ghost_ids = s->halo->ghost_ids,
                                       .n = cells.n,
                                       .first = s->space.first,
                                       .owned = s->space.n,
                                       .span = cells.span};
    gpu_launch(owners->queue, kernels->stencil_lengths, &args);
    sparse_reserve(m);
    args.to.columns = scope_device(&scratch, m->entries, sizeof *args.to.columns);
    args.to.values = m->csr.values;
    gpu_launch(owners->queue, kernels->stencil_entries, &args);
    m = sparse_localize(m, s->halo->partition, args.to.columns);
    scope_close(&scratch);
    return m;
}

void stencil_close(struct stencil *s)
{
    halo_release(s->halo);
    s->halo = NULL;
    scope_close(&s->scope);
}
