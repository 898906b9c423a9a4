#include "systems.h"

#include <string.h>

enum { RUN_BITS = 15, RUN = 1 << RUN_BITS };

/* Scatters the cells of each whole run of RUN, and is its own inverse. */
static int64_t shuffle(const struct problem *problem, int64_t cell)
{
    const int64_t first = cell - cell % RUN;
    if (first + RUN > problem->n * problem->n * problem->n)
        return cell;
    uint32_t x = (uint32_t)(cell - first);
    /* Rounds that undo themselves, in an order that reads the same backwards. */
    for (int round = -3; round <= 3; round++) {
        const uint32_t changed = round % 2 ? 0x00ffU : 0x7f00U;
        x ^=
            ((x & ~changed) + (uint32_t)(round * round)) * 0x9e3779b1U >> (32 - RUN_BITS) & changed;
    }
    return first + x;
}

/* Neighbours are near in memory but follow no pattern, as in a mesh. The rows are not sorted. */
static int shuffled_row(const struct problem *problem, int64_t row, int64_t *columns,
                        double *values)
{
    const int length = problem_row(problem, shuffle(problem, row), columns, values);
    for (int k = 0; k < length; k++)
        columns[k] = shuffle(problem, columns[k]);
    return length;
}

/* The k-th of the 27 cells around one, and the step to it; -1 if it is outside. */
static int64_t neighbour(int64_t n, int64_t cell, int k, int step[3])
{
    int64_t found = 0;
    for (int64_t axis = 0, stride = 1; axis < 3; axis++, stride *= n, k /= 3) {
        step[axis] = k % 3 - 1;
        const int64_t at = cell / stride % n + step[axis];
        found = found < 0 || at < 0 || at >= n ? -1 : found + at * stride;
    }
    return found;
}

/* The 27-point Laplacian. */
static int box_row(const struct problem *problem, int64_t row, int64_t *columns, double *values)
{
    int length = 0, step[3];
    for (int k = 0; k < 27; k++) {
        const int64_t column = neighbour(problem->n, row, k, step);
        if (column < 0)
            continue;
        columns[length] = column;
        values[length++] = column == row ? 26 : -1;
    }
    return length;
}

/* A solid whose nodes are joined by springs to their 26 neighbours, and to a wall below. */
static int elastic_row(const struct problem *problem, int64_t row, int64_t *columns, double *values)
{
    const int64_t node = row / 3, n = problem->n;
    double own[3] = {0, 0, 0};
    int length = 0, diagonal = 0, step[3];
    for (int k = 0; k < 27; k++) {
        const int64_t other = neighbour(n, node, k, step);
        const int square = step[0] * step[0] + step[1] * step[1] + step[2] * step[2];
        const bool held = node < n * n && step[2] < 0;
        diagonal = other == node ? length : diagonal;
        for (int axis = 0; axis < 3 && (other >= 0 || held); axis++) {
            const double stiffness =
                square ? (double)(step[row % 3] * step[axis]) / (square * square) : 0;
            own[axis] += stiffness;
            if (held)
                continue;
            columns[length] = 3 * other + axis;
            values[length++] = -stiffness;
        }
    }
    memcpy(values + diagonal, own, sizeof own);
    return length;
}

double rigid_motion(const struct problem *problem, int motion, int64_t row)
{
    const int64_t n = problem->n, node = row / 3, at[3] = {node % n, node / n % n, node / (n * n)};
    const int first = motion % 3, second = (motion + 1) % 3;
    if (motion < 3)
        return row % 3 == motion;
    return row % 3 == first ? (double)at[second] : (row % 3 == second ? (double)-at[first] : 0);
}

const struct system_kind *system_named(const char *name)
{
    static const struct system_kind kinds[] = {{"poisson", POISSON, 1, STENCIL, problem_row},
                                               {"bubbles", BUBBLES, 1, STENCIL, problem_row},
                                               {"aniso", ANISO, 1, STENCIL, problem_row},
                                               {"convect", CONVECT, 1, STENCIL, problem_row},
                                               {"shuffled", BUBBLES, 1, STENCIL, shuffled_row},
                                               {"box", POISSON, 1, 27, box_row},
                                               {"elastic", POISSON, 3, LONGEST_ROW, elastic_row}};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (strcmp(name, kinds[i].name) == 0)
            return &kinds[i];
    return NULL;
}
