/* Builds graphs from lists of edges. */
#include "graphs.h"

#include "harness.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void add_edge(struct edges *edges, int32_t u, int32_t v)
{
    if (edges->count == edges->room) {
        edges->room = 2 * edges->room + 64;
        void *ends = scratch(edges->room, sizeof *edges->ends);
        if (edges->count > 0)
            memcpy(ends, edges->ends, (size_t)edges->count * sizeof *edges->ends);
        edges->ends = ends;
    }
    edges->ends[edges->count][0] = u;
    edges->ends[edges->count++][1] = v;
}

int32_t add_vertices(struct edges *edges, int32_t count)
{
    edges->n += count;
    return edges->n - count;
}

int32_t add_grid(struct edges *edges, int32_t nx, int32_t ny, int32_t nz, bool box)
{
    const int32_t first = add_vertices(edges, nx * ny * nz);
    for (int32_t v = 0; v < nx * ny * nz; v++)
        for (int step = 14; step < 27; step++) {
            const int dx = step % 3 - 1, dy = step / 3 % 3 - 1, dz = step / 9 - 1;
            const int32_t x = v % nx + dx, y = v / nx % ny + dy, z = v / nx / ny + dz;
            const bool inside = x >= 0 && x < nx && y >= 0 && y < ny && z < nz;
            if (inside && (box || abs(dx) + abs(dy) + abs(dz) == 1))
                add_edge(edges, first + v, first + x + nx * (y + ny * z));
        }
    return first;
}

int32_t add_clique(struct edges *edges, int32_t count)
{
    const int32_t first = add_vertices(edges, count);
    for (int32_t v = 0; v < count; v++)
        for (int32_t u = 0; u < v; u++)
            add_edge(edges, first + u, first + v);
    return first;
}

int32_t add_random(struct edges *edges, int32_t count, int picks, double skew)
{
    const int32_t first = add_vertices(edges, count);
    for (int32_t v = 1; v < count; v++)
        for (int k = 0; k < picks; k++)
            add_edge(edges, first + v, first + (int32_t)(v * pow(random_fraction(), skew)));
    return first;
}

int32_t *random_permutation(int32_t n)
{
    int32_t *permutation = scratch(n, sizeof *permutation);
    for (int32_t i = 0; i < n; i++) {
        const int64_t j = draw(i + 1);
        permutation[i] = permutation[j];
        permutation[j] = i;
    }
    return permutation;
}

void shuffle_vertices(struct edges *edges)
{
    const int32_t *names = random_permutation(edges->n);
    for (int64_t e = 0; e < edges->count; e++)
        for (int end = 0; end < 2; end++)
            edges->ends[e][end] = names[edges->ends[e][end]];
}

struct graph graph_of(const struct edges *edges, int32_t heaviest)
{
    const int32_t n = edges->n;
    int64_t *starts = scratch(n + 2, sizeof *starts);
    int32_t *neighbours = scratch(2 * edges->count, sizeof *neighbours);
    int32_t *weights = scratch(n, sizeof *weights), *marks = scratch(n, sizeof *marks);
    for (int64_t k = 0; k < 2 * edges->count; k++)
        starts[edges->ends[k / 2][k % 2] + 2]++;
    for (int32_t v = 0; v < n; v++)
        starts[v + 2] += starts[v + 1];
    for (int64_t k = 0; k < 2 * edges->count; k++)
        neighbours[starts[edges->ends[k / 2][k % 2] + 1]++] = edges->ends[k / 2][1 - k % 2];
    int64_t from = 0, to = 0;
    for (int32_t v = 0; v < n; starts[++v] = to) {
        weights[v] = 1 + (int32_t)draw(heaviest);
        for (marks[v] = v + 1; from < starts[v + 1]; from++)
            if (marks[neighbours[from]] != v + 1) {
                marks[neighbours[from]] = v + 1;
                neighbours[to++] = neighbours[from];
            }
    }
    return (struct graph){n, starts, neighbours, weights};
}
