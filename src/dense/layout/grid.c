/* The choice of a P by Q grid, which minimizes m / P + n / Q. */
#include "dense/layout/grid.h"

void choose_grid(int owners, int64_t rows, int64_t columns, int grid[2])
{
    const bool one_row = owners <= 4 && rows <= 2 * columns;
    grid[0] = 1;
    for (int p = 2; p <= owners && !one_row; p++) {
        const double best = (double)rows / grid[0] + (double)columns * grid[0] / owners;
        if (owners % p == 0 && (double)rows / p + (double)columns * p / owners < 0.999 * best)
            grid[0] = p;
    }
    grid[1] = owners / grid[0];
}
