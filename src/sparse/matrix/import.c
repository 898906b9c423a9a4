/* Assembles the owners' CSR matrix from the callers' arrays. A team's ranks hand those over as they
 * are, and kernels check, merge and renumber them. So the host does nothing per entry but copy, and
 * device arrays take the same path.
 *
 * The matrix leaves out zeros, so its structure depends on the values. New values mostly have their
 * zeros where the last had, and then share that structure: starts, columns and the layout of the
 * slices. One pass copies them and checks that. The result is the same as without it. */
#include "sparse/matrix/import.h"

#include "gpu/kernels/common/table.h"
#include "gpu/kernels/sparse/table.h"

enum array_kind { ROW_STARTS, COLUMNS, COLUMN_MAP, VALUES, INDEX_ARRAYS = VALUES };

/* One part of one rank. */
struct part_shape {
    int64_t lengths[VALUES + 1];
    int64_t column_offset;
    int index_bytes, index_base;
    bool mapped;
};

static const hoist_csr *part_of(const hoist_csr *csr, int part)
{
    static const hoist_csr none = {0};
    if (part == 0)
        return csr;
    return csr->plus ? csr->plus : &none;
}

static struct part_shape shape_of(const hoist_csr *csr)
{
    if (csr->rows == 0)
        return (struct part_shape){0};
    return (struct part_shape){
        {csr->rows + 1, csr->entries, csr->column_map ? csr->column_map_length : 0, csr->entries},
        csr->column_offset,
        csr->index_bytes,
        csr->index_base,
        csr->column_map != NULL};
}

static void check_indices(hoist_context *context, const hoist_csr *csr)
{
    struct fault *fault = &context->fault;
    const int64_t most = csr->index_bytes == 4 ? INT32_MAX : INT64_MAX / 64;
    if (csr->rows > 0 && csr->index_bytes != 4 && csr->index_bytes != 8)
        fault_set(fault, HOIST_ERROR_ARGUMENT, "index_bytes is %d, not 4 or 8", csr->index_bytes);
    if (csr->index_base != 0 && csr->index_base != 1)
        fault_set(fault, HOIST_ERROR_ARGUMENT, "index_base is %d, not 0 or 1", csr->index_base);
    if (csr->entries < 0 || csr->entries > most || (csr->rows == 0 && csr->entries > 0))
        fault_set(fault, HOIST_ERROR_ARGUMENT, "entries is %lld, for %lld rows and %d-byte indices",
                  (long long)csr->entries, (long long)csr->rows, csr->index_bytes);
    if (csr->column_map && (csr->column_map_length < 0 || csr->column_map_length > most))
        fault_set(fault, HOIST_ERROR_ARGUMENT, "column_map_length is %lld",
                  (long long)csr->column_map_length);
    team_check_array(&context->team, "row_starts", csr->row_starts, csr->rows, csr->memory);
    team_check_array(&context->team, "columns", csr->columns, csr->entries, csr->memory);
    if (csr->column_map)
        team_check_array(&context->team, "column_map", csr->column_map, csr->column_map_length,
                         csr->memory);
}

void import_check(hoist_context *context, const hoist_csr *csr, const struct pattern *pattern)
{
    struct fault *fault = &context->fault;
    if (!check_struct(fault, "csr", csr, sizeof *csr) ||
        (csr->plus && !check_struct(fault, "csr->plus", csr->plus, sizeof *csr)))
        return;
    if (csr->plus && csr->plus->plus)
        fault_set(fault, HOIST_ERROR_ARGUMENT, "csr->plus has a plus of its own");
    if (!pattern && csr->plus && csr->plus->rows != csr->rows)
        fault_set(fault, HOIST_ERROR_ARGUMENT, "csr has %lld rows, but csr->plus has %lld",
                  (long long)csr->rows, (long long)csr->plus->rows);
    for (int p = 0; p < IMPORT_PARTS; p++) {
        const hoist_csr *part = part_of(csr, p);
        if (!pattern)
            check_indices(context, part);
        else if (part->entries != pattern->entries[p])
            fault_set(fault, HOIST_ERROR_ARGUMENT,
                      "%s has %lld entries, but the matrix was created with %lld; a new pattern "
                      "needs a new matrix",
                      p ? "csr->plus" : "csr", (long long)part->entries,
                      (long long)pattern->entries[p]);
        team_check_array(&context->team, "values", part->values, part->entries, part->memory);
    }
}

/* Gathers one index array of one part into an allocation per team, and notes each rank's place in
 * it. Places are aligned, because ranks may differ in index width. */
static void gather_indices(const struct pattern *pattern, struct team *team, struct scope *scratch,
                           const hoist_csr *csr, int part, enum array_kind kind, void **places)
{
    const hoist_csr *own = part_of(csr, part);
    const void *const arrays[] = {own->row_starts, own->columns, own->column_map};
    int64_t words = 0;
    for (int m = 0; team_is_owner(team) && m < team->size; m++) {
        const struct part_shape *shape = &pattern->shapes[m * IMPORT_PARTS + part];
        team->parts[m].bytes = shape->lengths[kind] * shape->index_bytes;
        words += ceil_div(team->parts[m].bytes, sizeof(int64_t));
    }
    int64_t *next = team_is_owner(team) ? scope_device(scratch, words, sizeof *next) : NULL;
    for (int m = 0; team_is_owner(team) && m < team->size; m++) {
        places[(m * IMPORT_PARTS + part) * INDEX_ARRAYS + (int)kind] = team->parts[m].at = next;
        next = ELEMENT(next, ceil_div(team->parts[m].bytes, sizeof *next));
    }
    team_gather(team, arrays[kind], shape_of(own).lengths[kind] * own->index_bytes, own->memory);
}

/* Runs a kernel on every part of every rank, in the order in which their values will lie, and
 * returns the first row that it marked, as the caller numbers it, or -1. */
static int64_t run_on_parts(const struct pattern *pattern, const struct layout *layout,
                            void *const *places, gpu_launcher *kernel, struct import_args args)
{
    const hoist_context *context = layout->context;
    for (int p = 0; p < IMPORT_PARTS; p++) {
        for (int m = 0; m < context->team.size; m++) {
            const struct part_shape *shape = &pattern->shapes[m * IMPORT_PARTS + p];
            void *const *arrays = &places[(int64_t)(m * IMPORT_PARTS + p) * INDEX_ARRAYS];
            args.row_starts = arrays[ROW_STARTS];
            args.columns = arrays[COLUMNS];
            args.column_map = shape->mapped ? arrays[COLUMN_MAP] : NULL;
            args.n = larger(shape->lengths[ROW_STARTS] - 1, 0);
            args.first_row = layout->team_starts[m];
            args.entries = shape->lengths[COLUMNS];
            args.column_offset = shape->column_offset;
            args.map_length = shape->lengths[COLUMN_MAP];
            args.index_bytes = shape->index_bytes;
            args.index_base = shape->index_base;
            args.lanes = lanes_for_rows(&context->owners->gpu, args.n, args.entries, 1);
            gpu_launch(context->owners->queue, kernel, &args);
            args.first_value += args.entries;
        }
    }
    const int64_t row = marked_row(gpu_read_integer(context->owners->queue, args.mark));
    return row < 0 ? -1 : layout_caller_row(layout, row) + pattern->index_base;
}

/* One part of one rank, with sorted rows, leaves every value where its entry is. */
static void drop_identity_permutation(struct sparse_matrix *m, struct scope *scratch)
{
    struct gpu_queue *queue = m->op.range.owners->queue;
    int64_t *found = scope_zeros(scratch, 1, sizeof *found);
    GPU_RUN_UNTYPED(queue, find_permuted_values, .sources = m->csr.values, .found = found,
                    .n = m->entries);
    if (gpu_read_integer(queue, found))
        return;
    scope_free(&m->csr_scope, m->csr.values);
    m->csr.values = NULL;
}

static struct sparse_matrix *merge_parts(const struct pattern *pattern, const struct layout *layout,
                                         const struct layout *columns, void *const *places,
                                         struct scope *scratch)
{
    struct owners *owners = layout->context->owners;
    const struct gpu_sparse_kernels *kernels = owners->queue->backend->sparse[HOIST_F64];
    const int64_t word = sizeof(int64_t), base = pattern->index_base;
    /* The positions travel through the sort as eight-byte values. */
    struct sparse_matrix *m = sparse_begin(owners, HOIST_F64, layout->partition);
    if (!m)
        return NULL;
    struct import_args args = {
        .cursors = m->csr.starts, .order = columns->order, .runs = columns->runs};
    args.run_starts = scope_upload(scratch, columns->run_starts, columns->runs, word);
    args.run_targets = scope_upload(scratch, columns->run_targets, columns->runs, word);
    args.mark = scope_zeros(scratch, 1, word);
    gpu_fill(owners->queue, args.cursors, 0, layout->owned * word);
    int64_t row = run_on_parts(pattern, layout, places, kernels->import_lengths, args);
    if (row >= 0)
        fault_set_verbatim(owners->fault, HOIST_ERROR_ARGUMENT,
                           "row %lld has wrong bounds: a rank's row_starts must rise from %lld to "
                           "entries + %lld",
                           (long long)row, (long long)base, (long long)base);
    sparse_reserve(m);

    args.cursors = scope_device(scratch, layout->owned, word);
    args.global_columns = scope_device(scratch, m->entries, word);
    args.sources = m->csr.values;
    gpu_copy(owners->queue, args.cursors, m->csr.starts, layout->owned * word, GPU_WITHIN);
    row = run_on_parts(pattern, layout, places, kernels->import_columns, args);
    if (row >= 0)
        fault_set_verbatim(owners->fault, HOIST_ERROR_ARGUMENT,
                           "row %lld has a column out of range: columns run from %lld to %lld",
                           (long long)row, (long long)base, (long long)columns->order - 1 + base);
    m->halo = halo_create(owners, layout->type, columns->partition, args.global_columns, m->entries,
                          m->csr.columns);
    GPU_RUN_UNTYPED(owners->queue, sort_rows, .m = m->csr, .n = m->op.range.n);
    drop_identity_permutation(m, scratch);
    return sparse_finish(m);
}

bool import_pattern(struct pattern *pattern, const struct layout *layout,
                    const struct layout *columns, struct scope *scope, const hoist_csr *csr)
{
    hoist_context *context = layout->context;
    struct team *team = &context->team;
    const int64_t parts = context->owners ? (int64_t)team->size * IMPORT_PARTS : 0;
    struct scope scratch = context_scope(context);
    void **places = scope_host(&scratch, parts * INDEX_ARRAYS, sizeof *places);
    *pattern = (struct pattern){.entries = {csr->entries, part_of(csr, 1)->entries},
                                .index_base = csr->index_base,
                                .shapes = scope_host(scope, parts, sizeof *pattern->shapes)};
    if (context_agree(context)) {
        const struct part_shape own[IMPORT_PARTS] = {shape_of(csr), shape_of(part_of(csr, 1))};
        team_gather_messages(team, own, sizeof own, pattern->shapes);
        for (int p = 0; p < IMPORT_PARTS; p++)
            for (enum array_kind kind = 0; kind < INDEX_ARRAYS; kind++)
                gather_indices(pattern, team, &scratch, csr, p, kind, places);
        if (context_agree(context) && context->owners)
            pattern->sorted = merge_parts(pattern, layout, columns, places, &scratch);
    }
    scope_close(&scratch);
    return context_agree(context);
}

static void gather_values(const struct pattern *pattern, const struct layout *layout,
                          const hoist_csr *csr, void *next)
{
    struct team *team = &layout->context->team;
    const int64_t bytes = scalar_bytes(layout->type);
    for (int p = 0; p < IMPORT_PARTS; p++) {
        for (int m = 0; team_is_owner(team) && m < team->size; m++) {
            const struct part_shape *shape = &pattern->shapes[m * IMPORT_PARTS + p];
            team->parts[m] = (struct team_part){next, shape->lengths[VALUES] * bytes};
            next = advance(next, team->parts[m].bytes);
        }
        team_gather(team, part_of(csr, p)->values, pattern->entries[p] * bytes,
                    part_of(csr, p)->memory);
    }
}

/* Midway between the largest row and the smallest, so that both stay far from the ends. */
static struct scaling choose_scaling(const struct owners *owners, struct value_range range)
{
    const int64_t highest = owners_reduce(owners, range.highest, MPI_MAX);
    const int64_t lowest = EXPONENT_NOT_FINITE - owners_reduce(owners, range.lowest, MPI_MAX);
    if (highest == 0)
        return (struct scaling){0};
    return (struct scaling){(int)((highest + lowest) / 2) - EXPONENT_SHIFT,
                            (int)(highest - lowest)};
}

/* Values that have arrived on an owner, in the order of the ranks' arrays. */
struct arrival {
    const struct pattern *pattern;
    const struct layout *layout;
    const void *raw;
    struct value_range *range; /* on the device */
};

static struct values_args arguments_for(const struct arrival *arrival, struct csr to)
{
    const struct sparse_matrix *sorted = arrival->pattern->sorted;
    gpu_fill(sorted->op.range.owners->queue, arrival->range, 0, sizeof *arrival->range);
    return (struct values_args){.pattern = sorted->csr,
                                .to = to,
                                .raw = arrival->raw,
                                .range = arrival->range,
                                .n = arrival->layout->owned,
                                .lanes = sparse_lanes(sorted, 4)};
}

static struct value_range read_range(const struct arrival *arrival)
{
    struct owners *owners = arrival->layout->context->owners;
    struct value_range range;
    gpu_download(owners->queue, &range, arrival->range, sizeof range);
    if (range.not_finite_mark)
        fault_set_verbatim(
            owners->fault, HOIST_ERROR_NOT_FINITE, "row %lld of the matrix holds NaN or infinity",
            (long long)layout_caller_row(arrival->layout, marked_row(range.not_finite_mark)) +
                arrival->pattern->index_base);
    return range;
}

/* Fills in the values of m and, unless they are `known`, its columns. */
static void copy_values(const struct arrival *arrival, struct sparse_matrix *m, int exponent,
                        bool known)
{
    struct gpu_queue *queue = m->op.range.owners->queue;
    struct values_args args = arguments_for(arrival, m->csr);
    args.exponent = -exponent;
    args.range = known ? args.range : NULL;
    gpu_launch(queue, queue->backend->sparse[m->op.range.type]->copy_values, &args);
}

/* A matrix without values, with room for the columns of those that have arrived. A stencil's rows
 * are too short for a record of the mirror images to pay. */
static struct sparse_matrix *begin_structure(const struct arrival *arrival, struct scaling *scaling)
{
    enum { SHORT_ROW = 9 };
    const struct layout *layout = arrival->layout;
    struct owners *owners = layout->context->owners;
    struct sparse_matrix *sorted = arrival->pattern->sorted;
    struct sparse_matrix *s = sparse_begin(owners, layout->type, layout->partition);
    if (!s)
        return NULL;
    const struct values_args args = arguments_for(arrival, s->csr);
    gpu_launch(owners->queue, owners->queue->backend->sparse[layout->type]->count_values, &args);
    *scaling = choose_scaling(owners, read_range(arrival));
    sparse_reserve_within(s, sorted);
    s->halo = halo_retain(sorted->halo);
    if (s->entries > SHORT_ROW * layout->owned)
        s->mirrors = scope_zeros(&s->csr_scope, s->entries, sizeof *s->mirrors);
    return sparse_finish(s);
}

static struct sparse_matrix *join_anew(const struct arrival *arrival, struct scaling *scaling)
{
    struct sparse_matrix *structure = begin_structure(arrival, scaling);
    struct sparse_matrix *m = sparse_with_pattern_of(structure);
    if (m)
        copy_values(arrival, m, scaling->exponent, false);
    sparse_release(structure);
    return m;
}

/* On entry `scaling` is that of the last values. Returns NULL if the structure does not fit. */
static struct sparse_matrix *join_as_before(const struct arrival *arrival,
                                            struct sparse_matrix *structure,
                                            struct scaling *scaling)
{
    struct owners *owners = structure->op.range.owners;
    struct sparse_matrix *m = sparse_with_pattern_of(structure);
    if (!m)
        return NULL;
    const int guess = scaling->exponent;
    copy_values(arrival, m, guess, true);
    const struct value_range range = read_range(arrival);
    *scaling = choose_scaling(owners, range);
    if (owners_reduce(owners, range.differs, MPI_MAX)) {
        sparse_release(m);
        return NULL;
    }
    if (scaling->exponent != guess)
        copy_values(arrival, m, scaling->exponent, true);
    return m;
}

struct sparse_matrix *import_values(const struct pattern *pattern, const struct layout *layout,
                                    const hoist_csr *csr, const struct sparse_matrix *last,
                                    struct scaling *scaling)
{
    hoist_context *context = layout->context;
    struct scope scratch = context_scope(context);
    void *raw = context->owners
                    ? scope_device(&scratch, pattern->sorted->entries, scalar_bytes(layout->type))
                    : NULL;
    gather_values(pattern, layout, csr, raw);
    struct sparse_matrix *m = NULL;
    if (context->owners) {
        const struct arrival arrival = {pattern, layout, raw,
                                        scope_device(&scratch, 1, sizeof *arrival.range)};
        m = last ? join_as_before(&arrival, last->parent, scaling) : NULL;
        m = m ? m : join_anew(&arrival, scaling);
    }
    scope_close(&scratch);
    if (m && !m->parent->slices.starts)
        sparse_lay_out(m->parent);
    return sparse_pack(m);
}
