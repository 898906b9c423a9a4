/* Each face of a cell has a weight, which goes on the diagonal and, negated, on the neighbour. */
#include "problems.h"

#include <math.h>
#include <string.h>

static const char *const problem_names[PROBLEM_KINDS] = {"poisson", "bubbles", "aniso", "convect"};

bool problem_named(const char *name, struct problem *problem)
{
    for (problem->kind = 0; problem->kind < PROBLEM_KINDS; problem->kind++)
        if (strcmp(name, problem_names[problem->kind]) == 0)
            return true;
    return false;
}

static double centre(const struct problem *problem, int64_t index)
{
    return ((double)index + 0.5) / (double)problem->n;
}

/* Light within 0.1 of the 27 points whose coordinates are 0.2, 0.5 or 0.8. */
static double density(const struct problem *problem, const int64_t cell[3])
{
    double square = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double x = centre(problem, cell[axis]) - (axis == 2 ? problem->drift : 0);
        const double distance = x - (x < 0.35 ? 0.2 : (x < 0.65 ? 0.5 : 0.8));
        square += distance * distance;
    }
    return square <= 0.01 ? 1 : 1000;
}

static double face_weight(const struct problem *problem, const int64_t cell[3], int axis, int side)
{
    int64_t next[3] = {cell[0], cell[1], cell[2]};
    next[axis] += side;
    const double x = 2 * centre(problem, cell[0]) - 1, y = 2 * centre(problem, cell[1]) - 1;
    const double velocity[3] = {20 * y * (1 - x * x), -20 * x * (1 - y * y), 1};
    switch (problem->kind) {
    case BUBBLES:
        if (next[axis] >= 0 && next[axis] < problem->n)
            return 2 / (density(problem, cell) + density(problem, next));
        return axis == 2 && side > 0 ? 1 / density(problem, cell) : 0;
    case ANISO:
        return axis == 2 ? 100 : 1;
    case CONVECT:
        return 1 + fmax(0, -velocity[axis] * side);
    default:
        return 1;
    }
}

int problem_row(const struct problem *problem, int64_t row, int64_t columns[STENCIL],
                double values[STENCIL])
{
    const int64_t n = problem->n, strides[3] = {1, n, n * n};
    const int64_t cell[3] = {row % n, row / n % n, row / (n * n)};
    int length = 0, diagonal = 0;
    double sum = 0;
    for (int face = -3; face <= 3; face++) {
        if (face == 0) {
            columns[diagonal = length++] = row;
            continue;
        }
        const int side = face < 0 ? -1 : 1, axis = side * face - 1;
        const double weight = face_weight(problem, cell, axis, side);
        sum += weight;
        if (cell[axis] + side >= 0 && cell[axis] + side < n) {
            columns[length] = row + side * strides[axis];
            values[length++] = -weight;
        }
    }
    values[diagonal] = sum;
    return length;
}

double problem_rhs(int64_t row)
{
    uint64_t bits = ((uint64_t)row + 1) * 0x9e3779b97f4a7c15U;
    for (int round = 0; round < 2; round++)
        bits = (bits ^ bits >> 31) * 0xd6e8feb86659fd93U;
    return ldexp((double)((bits ^ bits >> 32) >> 11), -53) - 0.5;
}
