/* What the methods share to keep their columns in lockstep. */
#include "sparse/krylov/cycle.h"

int cycle_next_running(const struct krylov_cycle *cycle, int j)
{
    while (j < cycle->x.count && cycle->columns[j].ended)
        j++;
    return j;
}

struct multivector cycle_vectors(const struct krylov_cycle *cycle, struct scope *scope)
{
    return multivector_new(&cycle->matrix->range, cycle->x.count, scope);
}

void cycle_apply(const struct krylov_cycle *cycle, const struct linear_operator *op,
                 const struct multivector *x, const struct multivector *y)
{
    struct multivector input = {0}, output = {0};
    FOR_RUNNING (j, cycle) {
        multivector_append(&input, x->column[j]);
        multivector_append(&output, y->column[j]);
    }
    operator_apply_many(op, &input, &output);
}

void cycle_multiply_and_dot(const struct krylov_cycle *cycle, const struct multivector *x,
                            const struct multivector *y, struct number *dots, int64_t pitch)
{
    if (cycle->x.count == 1) {
        operator_apply_dot(cycle->matrix, x->column[0], y->column[0], dots);
        return;
    }
    cycle_apply(cycle, cycle->matrix, x, y);
    FOR_RUNNING (j, cycle)
        vector_dots(&cycle->matrix->range, advance(dots, j * pitch), y->column[j],
                    VECTORS(x->column[j]));
}

void cycle_fetch(struct krylov_cycle *cycle, void *host, const void *device, int64_t size)
{
    if (!owners_fetch(cycle->matrix->range.owners, host, device, cycle->x.count * size))
        FOR_RUNNING (j, cycle)
            cycle->columns[j].ended = true;
}

bool cycle_step(struct krylov_cycle *cycle, int j, int stop, double norm)
{
    struct cycle_column *column = &cycle->columns[j];
    column->breakdown = (hoist_reason)stop;
    column->ended = stop || !cycle->step(column->driver, norm);
    return !column->ended;
}
