/* Helpers of the grid kernels: the places, neighbours and links of cells. Arrays are indexed by
 * constants once loops over axes and faces are unrolled. */

struct cell {
    const struct local_box *box;
    int32_t first, extent[AXES], at[AXES];
};

BODY struct cell cell_in(const struct local_box *box, int32_t x, int32_t y, int32_t z)
{
    const struct cell c = {
        box, box->first, {box->extent[0], box->extent[1], box->extent[2]}, {x, y, z}};
    return c;
}

/* The position of an item, which may lie outside its box. */
BODY struct cell cell_of_item(const struct local_box *boxes, struct box_span span, int64_t item)
{
    const uint32_t line = (uint32_t)item / span.along[0], plane = line / span.along[1];
    const uint32_t box = plane / span.along[2];
    return cell_in(boxes + box, (int32_t)((uint32_t)item - line * span.along[0]),
                   (int32_t)(line - plane * span.along[1]), (int32_t)(plane - box * span.along[2]));
}

BODY bool is_inside(const struct cell *c)
{
    return c->at[0] < c->extent[0] && c->at[1] < c->extent[1] && c->at[2] < c->extent[2];
}

BODY int32_t cell_index(const struct cell *c)
{
    return c->first + c->at[0] + c->extent[0] * (c->at[1] + c->extent[1] * c->at[2]);
}

/* From a cell's index to that of its neighbour within the box. */
BODY int32_t step_to(const struct cell *c, int face)
{
    const int32_t stride = face < 2 ? 1 : face < 4 ? c->extent[0] : c->extent[0] * c->extent[1];
    return face % 2 ? stride : -stride;
}

BODY bool is_on_face(const struct cell *c, int face)
{
    return c->at[face / 2] == (face % 2 ? c->extent[face / 2] - 1 : 0);
}

/* The local number of the cell beyond a face of the box. A wall mirrors the cell itself. */
BODY int32_t cell_beyond(const struct stencil_view *m, const struct cell *c, int face)
{
    const int u = face < 2 ? 1 : 0, v = face < 4 ? 2 : 1;
    const int32_t slots = m->across ? c->box->slots[face] : -1;
    return slots < 0 ? cell_index(c) : m->across[slots + c->at[u] + c->extent[u] * c->at[v]];
}

BODY int32_t neighbour(const struct stencil_view *m, const struct cell *c, int face)
{
    return is_on_face(c, face) ? cell_beyond(m, c, face) : cell_index(c) + step_to(c, face);
}

BODY float unpack_link(uint32_t pair, int face)
{
    const uint32_t bits = face % 2 ? pair & 0xffff0000U : pair << 16;
    float link;
    memcpy(&link, &bits, sizeof link);
    return link;
}

/* Rounds to the nearest, and puts the result in its face's half of a word. */
BODY uint32_t pack_link(float link, int face)
{
    uint32_t bits;
    memcpy(&bits, &link, sizeof bits);
    bits += 0x7fffU + (bits >> 16 & 1);
    return face % 2 ? bits & 0xffff0000U : bits >> 16;
}

BODY float link_at(const struct stencil_view *m, int32_t i, int face)
{
    return unpack_link(m->links[face / 2][i], face);
}

struct stencil_row {
    uint32_t pairs[AXES];
    float diagonal;
};

BODY struct stencil_row load_row(const struct stencil_view *m, int32_t i)
{
    const struct stencil_row row = {{m->links[0][i], m->links[1][i], m->links[2][i]},
                                    m->diagonal[i]};
    return row;
}

BODY bool is_isolated(struct stencil_row row)
{
    return (row.pairs[0] | row.pairs[1] | row.pairs[2]) == 0;
}

/* The fine cells of a coarse one lie from `begin` up to `end` along each axis. */
struct aggregate {
    struct cell begin;
    int32_t end[AXES];
};

BODY struct aggregate aggregate_of(const struct cell *coarse, const struct local_box *fine_box,
                                   struct halving h)
{
    struct aggregate g = {cell_in(fine_box, 0, 0, 0), {0, 0, 0}};
    UNROLLED_FOR (axis, 0, AXES) {
        const int32_t next = coarse->at[axis] + 1;
        g.begin.at[axis] = coarse->at[axis] << h.halved[axis];
        g.end[axis] = next < coarse->extent[axis] ? next << h.halved[axis] : g.begin.extent[axis];
    }
    return g;
}

/* Moves c to the aggregate's next cell, and returns whether there was one. */
BODY bool advance_within(const struct aggregate *g, struct cell *c)
{
    UNROLLED_FOR (axis, 0, AXES) {
        if (++c->at[axis] < g->end[axis])
            return true;
        c->at[axis] = g->begin.at[axis];
    }
    return false;
}
