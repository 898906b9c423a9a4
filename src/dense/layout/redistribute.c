/* Redistribution by pack, exchange and unpack; each entry passes between owners at most once.
 *
 * A chunk is a rectangle, of which each rank holds one packed local rectangle in either layout. It
 * takes three hops: the holders give their rectangles to their owners; the owners exchange, with
 * one message for each pair; and they hand the new rectangles to their holders. A hop is skipped
 * where the data is already there. What goes from one holder to another is a set of rows times a
 * set of columns, so two short lists describe it, and one kernel packs or unpacks it. An owner
 * lists only what touches its own team, so no table or loop covers all pairs of processes. */
#include "dense/layout/redistribute.h"

#include "gpu/kernels/dense/table.h"

#include <stdlib.h>
#include <string.h>

/* In checking mode chunks are tiny, so that small tests have many. */
enum {
    LONGEST_ROUTE = 1 << 17,

    CHECKING_CHUNK = 8192,
    FEWEST_ENTRIES = 256
};

int64_t redistributor_capacity(const struct operands *operands, int64_t available)
{
    const int64_t largest = operands->context->owners->gpu.tuning.dense.chunk_bytes;
    int64_t entries = 0;
    for (int i = 0; i < operands->count; i++)
        entries = larger(entries, smaller(tiles_rows(&operands->tiles[i]), largest) *
                                      smaller(tiles_columns(&operands->tiles[i]), largest));
    const int64_t bytes =
        smaller(operands->context->options.check ? CHECKING_CHUNK : largest, available / 64);
    return larger(FEWEST_ENTRIES,
                  smaller(8 * entries, bytes / scalar_bytes(operands->tiles[0].type)));
}

/* The lists of a route are cleared at every call, so they are no longer than the operands. */
static int64_t route_capacity(const struct operands *operands, int64_t capacity)
{
    int64_t longest = FEWEST_ENTRIES;
    for (int i = 0; i < operands->count; i++)
        longest = larger(
            longest, larger(tiles_rows(&operands->tiles[i]), tiles_columns(&operands->tiles[i])));
    return smaller(ceil_div(capacity, 8), smaller(longest, LONGEST_ROUTE));
}

static bool all_resident(const struct operands *operands)
{
    bool resident = true;
    for (int i = 0; i < operands->count; i++)
        resident &= operands->tiles[i].resident;
    return resident;
}

int64_t redistributor_bytes(const struct operands *operands, int64_t capacity)
{
    const int64_t buffers =
        2 * (int64_t)(!all_resident(operands) + (operands->context->owners->size > 1));
    return buffers * pool_block_bytes(capacity * scalar_bytes(operands->tiles[0].type)) +
           2 * pool_block_bytes(2 * route_capacity(operands, capacity) * (int64_t)sizeof(int64_t));
}

struct redistributor redistributor_create(const struct operands *operands, struct scope *scope,
                                          struct gpu_queue *queue, int64_t capacity)
{
    struct owners *owners = operands->context->owners;
    const int64_t bytes = capacity * scalar_bytes(operands->tiles[0].type), word = sizeof(int64_t);
    struct redistributor r = {.operands = operands, .queue = queue, .capacity = capacity};
    const int team_size = operands->context->team.size;
    for (int dim = 0; dim < 2; dim++) {
        r.routes[dim].links =
            scope_host(scope, route_capacity(operands, capacity), sizeof(struct link));
        r.routes[dim].on_host = scope_host(scope, 2 * route_capacity(operands, capacity), word);
        r.routes[dim].on_device = scope_device(scope, 2 * route_capacity(operands, capacity), word);
    }
    r.cursors = scope_host(scope, 2 * (int64_t)owners->size, word);
    r.rank_offsets = scope_host(scope, 2 * (int64_t)team_size, word);
    r.sources.list = scope_host(scope, team_size, sizeof(struct position));
    r.targets.list = scope_host(scope, team_size, sizeof(struct position));
    if (!all_resident(operands)) {
        r.from_team = scope_device(scope, bytes, 1);
        r.to_team = scope_device(scope, bytes, 1);
    }
    if (owners->size > 1) {
        r.outgoing = scope_device(scope, bytes, 1);
        r.incoming = scope_device(scope, bytes, 1);
        r.transfer = transfer_reserve(&owners->channel, scope, bytes, bytes, owners->size);
    }
    return r;
}

static struct position position_at(const struct tiles *t, int row, int column)
{
    return (struct position){{row, column}, tiles_holder(t, row, column)};
}

static void find_positions(struct team_positions *own, const struct tiles *t, int team)
{
    own->count = 0;
    for (int column = 0; column < tiles_axis(t, 1)->count; column++)
        for (int row = 0; row < tiles_axis(t, 0)->count; row++)
            if (tiles_holder(t, row, column).team == team)
                own->list[own->count++] = position_at(t, row, column);
}

static bool has_process(const struct team_positions *own, int dim, int process)
{
    for (int i = 0; i < own->count; i++)
        if (own->list[i].at[dim] == process)
            return true;
    return false;
}

static int compare_ends(const struct link *a, const struct link *b)
{
    return a->source != b->source ? a->source - b->source : a->target - b->target;
}

static int compare_links(const void *left, const void *right)
{
    const struct link *a = left, *b = right;
    const int order = compare_ends(a, b);
    return order ? order : (a->start > b->start) - (a->start < b->start);
}

/* Makes a link of each run of consecutive indices, sorts them, and returns how many there are. */
static int64_t list_runs(struct redistributor *r, int dim, const struct axis *to,
                         const struct axis *from)
{
    struct route *route = &r->routes[dim];
    int64_t runs = 0;
    route->length = 0;
    for (int64_t i = 0; i < to->length;) {
        const struct link run = {axis_holder(from, i), axis_holder(to, i), i,
                                 smaller(axis_run(from, i), axis_run(to, i))};
        if (has_process(&r->sources, dim, run.source) ||
            has_process(&r->targets, dim, run.target)) {
            route->links[runs++] = run;
            route->length += run.count;
        }
        i += run.count;
    }
    qsort(route->links, (size_t)runs, sizeof *route->links, compare_links);
    return runs;
}

/* Writes the runs' local numbers into the lists, and joins the runs that have the same ends. */
static void plan_route(struct redistributor *r, int dim, const struct axis *to,
                       const struct axis *from)
{
    struct route *route = &r->routes[dim];
    struct link *links = route->links;
    route->trivial = from->count == 1 && to->count == 1;
    if (route->trivial) {
        links[0] = (struct link){.count = to->length};
        route->link_count = 1;
        return;
    }
    const int64_t runs = list_runs(r, dim, to, from);
    int64_t count = 0;
    for (int64_t i = 0, next = 0; i < runs; i++) {
        const struct link run = links[i];
        const int64_t at_source = axis_before(from, run.source, run.start),
                      at_target = axis_before(to, run.target, run.start);
        if (count == 0 || compare_ends(&links[count - 1], &run) != 0)
            links[count++] = (struct link){run.source, run.target, .start = next};
        links[count - 1].count += run.count;
        for (int64_t k = 0; k < run.count; k++, next++) {
            route->on_host[next] = at_source + k;
            route->on_host[route->length + next] = at_target + k;
        }
    }
    route->link_count = count;
    gpu_upload(r->queue, route->on_device, route->on_host,
               2 * route->length * (int64_t)sizeof(int64_t));
}

static int64_t held(const struct tiles *t, struct position p, int dim)
{
    return axis_before(tiles_axis(t, dim), p.at[dim], tiles_axis(t, dim)->length);
}

static int64_t held_bytes(const struct tiles *t, struct position p)
{
    return held(t, p, 0) * held(t, p, 1) * scalar_bytes(t->type);
}

/* Lays the rectangles of the team's ranks one after another. */
static void place_team_parts(const struct team_positions *own, const struct tiles *t,
                             int64_t *places)
{
    int64_t next = 0;
    for (int i = 0; i < own->count; i++) {
        places[own->list[i].holder.team_rank] = next;
        next += held_bytes(t, own->list[i]);
    }
}

static void move_team_parts(const struct redistributor *r, const struct tiles *t,
                            const int64_t *places, void *buffer, bool up)
{
    const struct team *team = &r->operands->context->team;
    const struct team_positions *own = up ? &r->sources : &r->targets;
    bool any = false;
    memset(team->parts, 0, (size_t)team->size * sizeof *team->parts);
    for (int i = 0; i < own->count; i++) {
        const int rank = own->list[i].holder.team_rank;
        const int64_t bytes = held_bytes(t, own->list[i]);
        if (bytes > 0) {
            team->parts[rank] = (struct team_part){advance(buffer, places[rank]), bytes};
            any = true;
        }
    }
    if (any)
        operands_move(r->operands, t, up, r->queue);
}

struct chunk {
    struct redistributor *r;
    const struct tiles *to, *from;
    int own;                  /* this owner's team */
    int64_t *sent, *received; /* bytes, by owner */
};

/* Points one end of a copy at a holder's rectangle on this device. */
static void *locate_holder(const struct chunk *c, bool target, struct position p,
                           int64_t strides[2])
{
    const struct tiles *t = target ? c->to : c->from;
    strides[t->transposed] = 1;
    strides[!t->transposed] = t->resident ? t->leading : held(t, p, t->transposed);
    if (t->resident)
        return t->data;
    const int64_t *places = c->r->rank_offsets + (target ? c->r->operands->context->team.size : 0);
    return advance(target ? c->r->to_team : c->r->from_team, places[p.holder.team_rank]);
}

enum pass { COUNT, PACK, UNPACK };

/* Handles the rows of links[0] in the columns of links[1], which go from one holder to another. */
static void copy_pair(const struct chunk *c, enum pass pass, const struct link links[2])
{
    const struct position source = position_at(c->from, links[0].source, links[1].source),
                          target = position_at(c->to, links[0].target, links[1].target);
    const bool sends = source.holder.team == c->own, receives = target.holder.team == c->own;
    if (!(sends || receives) || (pass != COUNT && sends != (pass == PACK)))
        return;
    struct copy_entries_args args = {0};
    for (int dim = 0; dim < 2; dim++) {
        const struct route *route = &c->r->routes[dim];
        const int64_t start = links[dim].start;
        args.from_lists[dim] = sends && !route->trivial ? route->on_device + start : NULL;
        args.to_lists[dim] =
            receives && !route->trivial ? route->on_device + route->length + start : NULL;
    }
    args.n = links[0].count * links[1].count;
    args.rows = args.to_strides[1] = args.from_strides[1] = links[0].count;
    args.to_strides[0] = args.from_strides[0] = 1;
    int64_t *cursor = sends ? &c->sent[target.holder.team] : &c->received[source.holder.team];
    args.from = sends ? locate_holder(c, false, source, args.from_strides)
                      : advance(c->r->incoming, *cursor);
    args.to = receives ? locate_holder(c, true, target, args.to_strides)
                       : advance(c->r->outgoing, *cursor);
    args.conjugate = sends && c->to->conjugated != c->from->conjugated;
    if (sends != receives)
        *cursor += args.n * scalar_bytes(c->to->type);
    if (pass != COUNT)
        gpu_launch(c->r->queue, c->r->queue->backend->dense[c->to->type]->copy_entries, &args);
}

/* Both ends of a message take its pairs in this order. */
static void for_each_pair(const struct chunk *c, enum pass pass)
{
    const struct route *rows = &c->r->routes[0], *columns = &c->r->routes[1];
    for (int64_t j = 0; j < columns->link_count; j++)
        for (int64_t i = 0; i < rows->link_count; i++)
            copy_pair(c, pass, (const struct link[]){rows->links[i], columns->links[j]});
}

/* Turns the byte counts into offsets, and makes a message of each. */
static void add_messages(struct transfer *transfer, bool out, int64_t *counts, int owners)
{
    int64_t offset = 0;
    for (int rank = 0; rank < owners; rank++) {
        const int64_t bytes = counts[rank];
        transfer_add(transfer, out, rank, offset, bytes);
        counts[rank] = offset;
        offset += bytes;
    }
}

static void copy_chunk(struct redistributor *r, const struct tiles *to, const struct tiles *from)
{
    const hoist_context *context = r->operands->context;
    const int owners = context->owners->size;
    const struct chunk c = {r, to, from, context->owners->rank, r->cursors, r->cursors + owners};
    int64_t *from_places = r->rank_offsets, *to_places = from_places + context->team.size;
    memset(r->cursors, 0, 2 * (size_t)owners * sizeof *r->cursors);
    place_team_parts(&r->sources, from, from_places);
    place_team_parts(&r->targets, to, to_places);
    if (!from->resident)
        move_team_parts(r, from, from_places, r->from_team, true);
    if (owners > 1) {
        for_each_pair(&c, COUNT);
        transfer_reset(&r->transfer, r->queue, r->outgoing, r->incoming);
        add_messages(&r->transfer, true, c.sent, owners);
        add_messages(&r->transfer, false, c.received, owners);
    }
    for_each_pair(&c, PACK);
    if (owners > 1) {
        transfer_begin(&r->transfer);
        transfer_end(&r->transfer);
        for_each_pair(&c, UNPACK);
    }
    /* Nothing of a faulted run may reach the caller's arrays. */
    if (!to->resident && owners_agree(context->owners))
        move_team_parts(r, to, to_places, r->to_team, false);
}

/* A bound on one team's entries in a chunk of this shape. */
static int64_t team_share(const struct tiles *t, const int64_t shape[2])
{
    const int64_t most =
        axis_most(tiles_axis(t, 0), shape[0]) * axis_most(tiles_axis(t, 1), shape[1]);
    return smaller(most * t->most_per_team, shape[0] * shape[1]);
}

/* Chunks are as long as they can be along the caller's columns, and then as wide as fits. */
static void choose_shape(const struct redistributor *r, const struct tiles *to,
                         const struct tiles *from, int64_t shape[2])
{
    const int along = from->resident ? to->transposed : from->transposed;
    const int64_t longest = route_capacity(r->operands, r->capacity),
                  width = tiles_axis(to, !along)->length;
    shape[along] = smaller(tiles_axis(to, along)->length, longest);
    for (shape[!along] = smaller(width, longest); shape[!along] > 1;
         shape[!along] -= ceil_div(shape[!along], 8))
        if (larger(team_share(to, shape), team_share(from, shape)) <= r->capacity)
            return;
}

void redistribute(struct redistributor *r, const struct tiles *to, const struct tiles *from)
{
    const int64_t lengths[2] = {tiles_rows(to), tiles_columns(to)};
    int64_t shape[2] = {lengths[0], lengths[1]};
    if (lengths[0] == 0 || lengths[1] == 0)
        return;
    if (r->operands->context->owners->size > 1 || !to->resident || !from->resident)
        choose_shape(r, to, from, shape);
    find_positions(&r->sources, from, r->operands->context->owners->rank);
    find_positions(&r->targets, to, r->operands->context->owners->rank);
    for (int64_t top = 0; top < lengths[0]; top += shape[0]) {
        const int64_t bottom = smaller(top + shape[0], lengths[0]);
        for (int64_t left = 0; left < lengths[1]; left += shape[1]) {
            const int64_t right = smaller(left + shape[1], lengths[1]);
            const struct tiles target = tiles_part(*to, top, bottom, left, right);
            const struct tiles source = tiles_part(*from, top, bottom, left, right);
            for (int dim = left > 0; dim < 2; dim++)
                plan_route(r, dim, tiles_axis(&target, dim), tiles_axis(&source, dim));
            copy_chunk(r, &target, &source);
        }
    }
}
