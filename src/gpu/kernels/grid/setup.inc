/* The bodies of the kernels in setup.h. */

BODY void measure_edge_body(const struct measure_edge_args *a, int64_t step)
{
    int64_t stride = 1;
    for (int axis = 0; axis < a->axis; axis++)
        stride *= INT64_MAX - a->marks[axis] + 1;
    const int64_t row = a->first + step * stride, next = row + stride;
    if (step + 1 == a->n || next >= a->rows ||
        (find_entry(&a->m, row, (int32_t)next) < 0 && find_entry(&a->m, next, (int32_t)row) < 0))
        mark_row(&a->marks[a->axis], step);
}

BODY void sample_strides_body(const struct sample_strides_args *a, int64_t item)
{
    const int64_t row = a->first + item, k = find_entry(&a->m, row, (int32_t)row + 1);
    const int64_t end = k < 0 ? 0 : a->m.starts[row + 1];
    if (k < 0 || k + 1 >= end || a->m.columns[k + 1] >= a->rows)
        return;
    const int64_t z = k + 2 < end && a->m.columns[k + 2] < a->rows ? a->m.columns[k + 2] - row : 0;
    atomic_max(a->strides, z << 32 | (a->m.columns[k + 1] - row));
}

/* Rounds the links, and forms the diagonal from them. */
BODY void store_row(const struct stencil_view *m, int32_t i, const float *links, float excess)
{
    double diagonal = excess;
    UNROLLED_FOR (axis, 0, AXES) {
        const int face = 2 * axis;
        const uint32_t pair = pack_link(links[face], 0) | pack_link(links[face + 1], 1);
        m->links[axis][i] = pair;
        diagonal += (double)unpack_link(pair, 0) + (double)unpack_link(pair, 1);
    }
    m->diagonal[i] = (float)diagonal;
    m->excess[i] = excess;
}

/* The face of c's box beyond which a column lies, in a box that fits there, or -1. */
BODY int meet_across_seam(const struct read_stencil_args *a, const struct cell *c, int32_t column)
{
    const int64_t row = column < a->owned ? a->first + column : a->ghost_ids[column - a->owned];
    int box = 0;
    for (int end = a->box_count; end - box > 1;) {
        const int middle = (box + end) / 2;
        if (a->all[middle].first <= row)
            box = middle;
        else
            end = middle;
    }
    const int32_t *extent = a->all[box].extent, i = (int32_t)(row - a->all[box].first);
    const int32_t at[AXES] = {i % extent[0], i / extent[0] % extent[1], i / extent[0] / extent[1]};
    int found = -1;
    UNROLLED_FOR (face, 0, FACES) {
        const int axis = face / 2, u = (axis + 1) % AXES, v = (axis + 2) % AXES;
        if (is_on_face(c, face) && c->extent[axis] > 1 &&
            at[axis] == (face % 2 ? 0 : extent[axis] - 1) && at[u] == c->at[u] &&
            at[v] == c->at[v] && extent[u] == c->extent[u] && extent[v] == c->extent[v])
            found = face;
    }
    if (found >= 0) {
        int64_t *met = a->met + 2 * (FACES * (c->box - a->to.boxes) + found);
        atomic_max(met, box + 1);
        atomic_max(met + 1, a->box_count - box);
    }
    return found;
}

BODY void read_stencil_body(const struct read_stencil_args *a, int64_t item, struct number *sums)
{
    const struct cell c = cell_of_item(a->to.boxes, a->span, item);
    if (!is_inside(&c))
        return;
    const int32_t i = cell_index(&c);
    float links[FACES] = {0, 0, 0, 0, 0, 0};
    double diagonal = 0, sum = 0;
    bool irregular = false;
    for (int64_t k = a->from.starts[i], end = a->from.starts[i + 1]; k < end && !irregular; k++) {
        const int32_t column = a->from.columns[k];
        const scalar entry = ((const scalar *)a->from.values)[k];
        int found = -1;
        UNROLLED_FOR (face, 0, FACES)
            found = column - i == step_to(&c, face) && !is_on_face(&c, face) ? face : found;
        if (column == i)
            diagonal = real_part(entry);
        else if (found < 0)
            found = meet_across_seam(a, &c, column);
        UNROLLED_FOR (face, 0, FACES)
            links[face] = face == found ? (float)real_part(entry) : links[face];
        irregular |= imaginary_part(entry) != 0 || (found < 0 && column != i && !is_zero(entry));
        sum += real_part(entry);
    }
    const double sign = diagonal < 0 ? -1 : 1, size = fabs(diagonal);
    const double excess = fabs(sum) <= 4 * REAL_EPSILON * size ? 0 : sign * sum;
    UNROLLED_FOR (face, 0, FACES) {
        irregular |= (float)sign * links[face] > 0;
        links[face] = fabsf(links[face]);
    }
    /* Entries that were stored with seven digits leave such a sum. Floats must hold all levels. */
    irregular |= !(excess >= -1e-6 * size && size > 1e-20 && size < 1e20);
    store_row(&a->to, i, links, (float)excess);
    sums[ROWS_IRREGULAR].re += irregular;
    sums[ROWS_OF_NEGATIVE_SIGN].re += diagonal < 0;
}

BODY void list_seam_cells_body(const struct list_seam_cells_args *a, int64_t slot)
{
    const int64_t k = lower_bound(a->starts, a->seam_count, slot + 1) - 1;
    const struct seam seam = a->seams[k];
    const int64_t place = slot - a->starts[k];
    a->global[slot] =
        seam.origin + place % seam.width * seam.strides[0] + place / seam.width * seam.strides[1];
}

/* The link back over a seam is not at hand, and the cell's opposite one stands in for it. */
BODY float conductance(const struct stencil_view *m, const struct cell *c, int face, bool symmetric)
{
    const int32_t i = cell_index(c);
    const float link = link_at(m, i, face);
    if (symmetric)
        return link;
    return fminf(link, link_at(m, is_on_face(c, face) ? i : i + step_to(c, face), face ^ 1));
}

BODY void count_weak_axes_body(const struct count_weak_axes_args *a, int64_t item,
                               struct number *sums)
{
    const struct cell c = cell_of_item(a->m.boxes, a->span, item);
    if (!is_inside(&c))
        return;
    const float excess = a->m.excess[cell_index(&c)];
    float along[AXES], least = a->symmetric ? 0 : a->flow_share * a->m.diagonal[cell_index(&c)];
    UNROLLED_FOR (axis, 0, AXES) {
        along[axis] = fmaxf(conductance(&a->m, &c, 2 * axis, a->symmetric),
                            conductance(&a->m, &c, 2 * axis + 1, a->symmetric));
        least = fmaxf(least, a->share * along[axis]);
    }
    UNROLLED_FOR (axis, 0, AXES)
        sums[axis].re += fmaxf(along[axis], excess) < least;
}

enum { CORNERS = 1 << AXES };

/* The cells of an aggregate, as the corners of a cube. Along an axis that is not halved they
 * coincide, and are joined by an infinite conductance. */
struct cube {
    float largest[CORNERS], excess[CORNERS];
    float edges[AXES][CORNERS]; /* from each corner that is low on the axis */
};

BODY void load_cube(const struct count_loose_aggregates_args *a, const struct cell *low,
                    struct cube *cube)
{
    UNROLLED_FOR (k, 0, CORNERS) {
        struct cell c = *low;
        UNROLLED_FOR (axis, 0, AXES)
            c.at[axis] += k >> axis & a->halving.halved[axis];
        cube->excess[k] = a->m.excess[cell_index(&c)];
        cube->largest[k] = 0;
        UNROLLED_FOR (face, 0, FACES) {
            const float g = conductance(&a->m, &c, face, a->symmetric);
            cube->largest[k] = fmaxf(cube->largest[k], g);
            if (face % 2)
                cube->edges[face / 2][k] = a->halving.halved[face / 2] ? g : INFINITY;
        }
    }
}

/* The largest ratio of a cell's largest conductance to its tie. The widest paths are found as by
 * Bellman and Ford. */
BODY float looseness(const struct cube *cube)
{
    float ties[CORNERS], strongest = -1, worst = 0;
    int root = 0;
    UNROLLED_FOR (k, 0, CORNERS) {
        root = cube->largest[k] > strongest ? k : root;
        strongest = fmaxf(strongest, cube->largest[k]);
    }
    UNROLLED_FOR (k, 0, CORNERS)
        ties[k] = k == root ? INFINITY : 0;
    for (int round = 0; round < 3; round++)
        UNROLLED_FOR (axis, 0, AXES)
            UNROLLED_FOR (k, 0, CORNERS) {
                const int other = k ^ 1 << axis;
                ties[k] = fmaxf(ties[k], fminf(ties[other], cube->edges[axis][k & other]));
            }
    UNROLLED_FOR (k, 0, CORNERS) {
        const float tie = fmaxf(ties[k], cube->excess[k]);
        worst = cube->largest[k] > worst * tie ? cube->largest[k] / fmaxf(tie, 1e-30F) : worst;
    }
    return worst;
}

BODY void count_loose_aggregates_body(const struct count_loose_aggregates_args *a, int64_t item,
                                      struct number *sums)
{
    struct cell low = cell_of_item(a->m.boxes, a->span, item);
    UNROLLED_FOR (axis, 0, AXES)
        low.at[axis] <<= a->halving.halved[axis];
    if (!is_inside(&low))
        return;
    UNROLLED_FOR (axis, 0, AXES)
        low.at[axis] -= low.at[axis] + a->halving.halved[axis] == low.extent[axis];
    struct cube cube;
    load_cube(a, &low, &cube);
    const float worst = looseness(&cube);
    UNROLLED_FOR (k, 0, TIE_LIMITS)
        sums[k].re += worst > a->limits[k];
}

/* What a fine link adds to the coarse one, along a halved axis. The centres are twice as far apart
 * there, so half of the link behind each end lies in series with it. Neither counts as weaker than
 * the link itself, or a strong cell would come loose from its neighbour. A flow keeps its size. */
BODY float lengthened_link(const struct stencil_view *m, const struct cell *c, int face,
                           bool symmetric)
{
    const int32_t i = cell_index(c);
    const float link = link_at(m, i, face);
    if (link == 0 || !symmetric || is_on_face(c, face))
        return link - conductance(m, c, face, symmetric) / 2;
    const float behind = link / fmaxf(link, link_at(m, i, face ^ 1));
    const float beyond = link / fmaxf(link, link_at(m, i + step_to(c, face), face));
    return 2 * link / (2 + (behind + beyond));
}

/* The row sum that all cells of an aggregate share is a mass term, and adds up. What a cell has
 * beyond that ties it to a wall, which is half a cell further from the coarse centre. */
BODY float lengthened_excess(const struct coarsen_stencil_args *a, const struct cell *c, float mass)
{
    const float excess = a->m.excess[cell_index(c)];
    float half_cell = 0;
    if (excess == mass)
        return excess;
    UNROLLED_FOR (face, 0, FACES)
        if (a->halving.halved[face / 2])
            half_cell = fmaxf(half_cell, 2 * conductance(&a->m, c, face, a->symmetric));
    const float wall = fminf(excess - mass, half_cell);
    return wall > 0 ? excess - wall * (wall / (wall + half_cell)) : excess;
}

BODY void coarsen_stencil_body(const struct coarsen_stencil_args *a, int64_t item)
{
    const struct cell up = cell_of_item(a->coarse.boxes, a->span, item);
    if (!is_inside(&up))
        return;
    const struct aggregate g =
        aggregate_of(&up, a->m.boxes + (up.box - a->coarse.boxes), a->halving);
    float links[FACES] = {0, 0, 0, 0, 0, 0}, mass = INFINITY, excess = 0, total = 0;
    struct cell c = g.begin;
    do
        if (!is_isolated(load_row(&a->m, cell_index(&c))))
            mass = fminf(mass, a->m.excess[cell_index(&c)]);
    while (advance_within(&g, &c));
    do {
        if (is_isolated(load_row(&a->m, cell_index(&c))))
            continue;
        excess += lengthened_excess(a, &c, mass);
        UNROLLED_FOR (face, 0, FACES) {
            const int axis = face / 2;
            if (c.at[axis] == (face % 2 ? g.end[axis] - 1 : g.begin.at[axis]))
                links[face] += a->halving.halved[axis]
                                   ? lengthened_link(&a->m, &c, face, a->symmetric)
                                   : link_at(&a->m, cell_index(&c), face);
        }
    } while (advance_within(&g, &c));
    UNROLLED_FOR (face, 0, FACES)
        total += links[face];
    /* A cell with nothing left to solve for still needs a diagonal. */
    const float own = a->m.diagonal[cell_index(&c)];
    if (total == 0 && excess <= 0)
        excess = own;
    store_row(&a->coarse, cell_index(&up), links, fmaxf(excess, -total / 1024));
}

BODY void copy_coefficients_body(const struct coefficient_args *a, int64_t i)
{
    const uint32_t *pairs = a->m.links[a->face < 2 ? 0 : a->face < 4 ? 1 : 2];
    ((scalar *)a->vector)[i] =
        from_real(a->face == FACES ? a->m.diagonal[i] : unpack_link(pairs[i], a->face));
}

BODY void store_ghost_diagonal_body(const struct coefficient_args *a, int64_t ghost)
{
    a->m.diagonal[a->owned + ghost] = (float)real_part(((const scalar *)a->ghosts)[ghost]);
}

BODY void mirror_links_body(const struct coefficient_args *a, int64_t item)
{
    const struct cell c = cell_of_item(a->m.boxes, a->span, item);
    if (!is_inside(&c))
        return;
    const int32_t i = cell_index(&c);
    int32_t j = i;
    UNROLLED_FOR (face, 0, FACES)
        j = face == a->face ? neighbour(&a->m, &c, face) : j;
    const real back = j == i ? 0 : real_part(owned_or_ghost(a->vector, a->ghosts, a->owned, j));
    a->links_to[i] = (a->face % 2 ? a->links_to[i] : 0) | pack_link((float)back, a->face);
}

BODY void stencil_lengths_body(const struct stencil_export_args *a, int64_t item)
{
    const struct cell c = cell_of_item(a->m.boxes, a->span, item);
    if (!is_inside(&c))
        return;
    int64_t length = 1;
    UNROLLED_FOR (face, 0, FACES)
        length += link_at(&a->m, cell_index(&c), face) != 0;
    a->to.starts[cell_index(&c)] = length;
}

BODY void stencil_entries_body(const struct stencil_export_args *a, int64_t item)
{
    const struct cell c = cell_of_item(a->m.boxes, a->span, item);
    if (!is_inside(&c))
        return;
    const int32_t i = cell_index(&c);
    int64_t k = a->to.starts[i];
    double diagonal = a->m.excess[i];
    UNROLLED_FOR (face, 0, FACES) {
        const double link = link_at(&a->m, i, face);
        const int32_t j = neighbour(&a->m, &c, face);
        if (link == 0)
            continue;
        a->to.columns[k] = j < a->owned ? a->first + j : a->ghost_ids[j - a->owned];
        ((scalar *)a->to.values)[k++] = from_real(-link);
        diagonal += link;
    }
    a->to.columns[k] = a->first + i;
    ((scalar *)a->to.values)[k] = from_real(diagonal);
}
