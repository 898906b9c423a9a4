/* The block-cyclic layout of a matrix that Hoist allocates. Guests compute it too, and have no
 * device, so its constants are not in the tuning tables. */
#ifndef HOIST_DENSE_LAYOUT_GRID_H
#define HOIST_DENSE_LAYOUT_GRID_H

#include "dist/context/context.h"

enum { DEFAULT_BLOCK = 512 };

static inline int64_t default_block(const hoist_context *context)
{
    return context->options.block > 0 ? context->options.block : DEFAULT_BLOCK;
}

/* The grid with the least perimeter per owner for a matrix of this shape. But a few owners form one
 * row unless it is tall: they send little more, and each panel and row swap then stays on one
 * device. */
void choose_grid(int owners, int64_t rows, int64_t columns, int grid[2]);

#endif
