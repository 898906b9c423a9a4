/* The bodies of the kernels in cycle.h. Vectors keep their type, so a cycle is one linear map. */

enum relaxed_start { START_FROM_ZERO, START_FROM_X, START_CORRECTED };

/* b - A u in one row, from u at the cell and at its neighbours. */
BODY scalar row_residual(struct stencil_row row, scalar b, scalar own, const scalar *around)
{
    scalar sum = b - (real)row.diagonal * own;
    UNROLLED_FOR (face, 0, FACES)
        sum = sum + (real)unpack_link(row.pairs[face / 2], face) * around[face];
    return sum;
}

/* Without seams there are no ghosts, which spares each load a choice of array. */
BODY void load_around(const struct relax_args *a, const void *x, const struct cell *c, bool seams,
                      int32_t *index, scalar *around)
{
    const int32_t i = cell_index(c);
    UNROLLED_FOR (face, 0, FACES)
        index[face] =
            seams ? neighbour(&a->m, c, face) : i + (is_on_face(c, face) ? 0 : step_to(c, face));
    UNROLLED_FOR (face, 0, FACES)
        around[face] = seams ? owned_or_ghost(x, a->ghosts, a->owned, index[face])
                             : ((const scalar *)x)[index[face]];
}

BODY int32_t coarse_position(const struct relax_args *a, const struct cell *coarse, int axis,
                             int32_t position)
{
    const int32_t half = position >> a->halving.halved[axis];
    return half < coarse->extent[axis] ? half : coarse->extent[axis] - 1;
}

/* Adds e at the coarse cells of c's neighbours to `around`, and returns it at c's own. */
BODY scalar add_corrections(const struct relax_args *a, const struct cell *c, bool seams,
                            scalar *around)
{
    struct cell up = cell_in(a->coarse.boxes + (c->box - a->m.boxes), 0, 0, 0);
    UNROLLED_FOR (axis, 0, AXES)
        up.at[axis] = coarse_position(a, &up, axis, c->at[axis]);
    const int32_t i = cell_index(&up);
    UNROLLED_FOR (face, 0, FACES) {
        const int axis = face / 2;
        const bool on_face = is_on_face(c, face);
        const int32_t next = c->at[axis] + (on_face ? 0 : face % 2 ? 1 : -1);
        int32_t j = coarse_position(a, &up, axis, next) == up.at[axis] ? i : i + step_to(&up, face);
        if (seams && on_face)
            j = cell_beyond(&a->coarse, &up, face);
        around[face] =
            around[face] + (seams ? owned_or_ghost(a->e, a->coarse_ghosts, a->coarse_owned, j)
                                  : ((const scalar *)a->e)[j]);
    }
    return ((const scalar *)a->e)[i];
}

BODY void relax_cell(const struct relax_args *a, const struct cell *c, enum relaxed_start start,
                     bool seams)
{
    const int32_t i = cell_index(c);
    const struct stencil_row row = load_row(&a->m, i);
    const void *x = start == START_FROM_ZERO ? a->b : a->x;
    const scalar b = (real)a->sign * ((const scalar *)a->b)[i];
    const real weight = rough_inverse(row.diagonal);
    scalar own = ((const scalar *)x)[i], around[FACES];
    int32_t index[FACES];
    load_around(a, x, c, seams, index, around);
    if (start == START_FROM_ZERO) {
        const real gain = (real)(a->sign * a->first_gain);
        own = gain * weight * own;
        UNROLLED_FOR (face, 0, FACES)
            around[face] = gain * (real)rough_inverse(a->m.diagonal[index[face]]) * around[face];
    }
    if (start == START_CORRECTED) {
        const scalar correction = add_corrections(a, c, seams, around);
        own = is_isolated(row) ? own : own + correction;
    }
    ((scalar *)a->y)[i] = own + (real)a->gain * weight * row_residual(row, b, own, around);
}

BODY void relax_run(const struct relax_args *a, int64_t item, enum relaxed_start start)
{
    struct cell c = cell_of_item(a->m.boxes, a->span, item);
    c.at[2] *= RELAXED_RUN;
    if (!is_inside(&c))
        return;
    const int32_t end = c.extent[2] - c.at[2] < RELAXED_RUN ? c.extent[2] : c.at[2] + RELAXED_RUN;
    if (a->m.across) {
        NO_UNROLL
        for (; c.at[2] < end; c.at[2]++)
            relax_cell(a, &c, start, true);
    } else {
        NO_UNROLL
        for (; c.at[2] < end; c.at[2]++)
            relax_cell(a, &c, start, false);
    }
}

BODY void relax_from_zero_body(const struct relax_args *a, int64_t item)
{
    relax_run(a, item, START_FROM_ZERO);
}

BODY void relax_body(const struct relax_args *a, int64_t item)
{
    relax_run(a, item, START_FROM_X);
}

BODY void correct_and_relax_body(const struct relax_args *a, int64_t item)
{
    relax_run(a, item, START_CORRECTED);
}

BODY scalar sum_residuals(const struct relax_args *a, const struct aggregate *g, bool seams)
{
    struct cell c = g->begin;
    scalar sum = from_real(0);
    do {
        const int32_t i = cell_index(&c);
        const struct stencil_row row = load_row(&a->m, i);
        scalar around[FACES];
        int32_t index[FACES];
        load_around(a, a->x, &c, seams, index, around);
        const scalar residual = row_residual(row, (real)a->sign * ((const scalar *)a->b)[i],
                                             ((const scalar *)a->x)[i], around);
        sum = sum + (real)!is_isolated(row) * residual;
    } while (advance_within(g, &c));
    return sum;
}

BODY void restrict_residual_body(const struct relax_args *a, int64_t item)
{
    const struct cell up = cell_of_item(a->coarse.boxes, a->span, item);
    if (!is_inside(&up))
        return;
    const struct aggregate g =
        aggregate_of(&up, a->m.boxes + (up.box - a->coarse.boxes), a->halving);
    ((scalar *)a->y)[cell_index(&up)] =
        a->m.across ? sum_residuals(a, &g, true) : sum_residuals(a, &g, false);
}
