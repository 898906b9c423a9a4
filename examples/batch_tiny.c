/* Solves 10,000 standard and as many generalized symmetric eigenproblems, of order 3 and of order
 * 5. They are interleaved: the same entry of all members lies side by side. */
#include <hoist/batch.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 10000, LARGEST = 5 };

static double stiffness[LARGEST * LARGEST][COUNT], mass[LARGEST * LARGEST][COUNT];
static double values[LARGEST][COUNT];
static int64_t info[COUNT];

static void check(const hoist_status status)
{
    if (status != HOIST_OK) {
        fprintf(stderr, "%s\n", hoist_error_message());
        exit(1);
    }
}

/* Member k is a string of tension k + 1, in linear finite elements. */
static void assemble(const int n)
{
    for (int entry = 0; entry < n * n; entry++) {
        const int apart = abs(entry % n - entry / n);
        for (int k = 0; k < COUNT; k++) {
            stiffness[entry][k] = (k + 1) * (apart == 0 ? 2 : apart == 1 ? -1 : 0);
            mass[entry][k] = apart == 0 ? 4.0 / 6 : apart == 1 ? 1.0 / 6 : 0;
        }
    }
}

/* Returns the number of wrong eigenvalues. */
static int solve(hoist_queue *const queue, const int n, const bool generalized)
{
    assemble(n);
    const hoist_batch a = {.size = sizeof a,
                           .kind = HOIST_INTERLEAVED,
                           .type = HOIST_F64,
                           .memory = HOIST_HOST,
                           .count = COUNT,
                           .rows = n,
                           .columns = n,
                           .leading = n,
                           .data = stiffness,
                           .stride = COUNT};
    hoist_batch b = a;
    b.data = mass;
    check(hoist_batch_eigh(queue, HOIST_VALUES_AND_VECTORS, HOIST_LOWER, HOIST_AX_BX, &a,
                           generalized ? &b : NULL, values, info));
    int wrong = 0;
    for (int i = 0; i < n; i++) {
        const double c = cos(acos(-1) * (i + 1) / (n + 1));
        const double exact = (2 - 2 * c) / (generalized ? (2 + c) / 3 : 1);
        for (int k = 0; k < COUNT; k++)
            wrong += info[k] != 0 || !(fabs(values[i][k] / (k + 1) - exact) < 1e-13);
    }
    printf("%d %s problems of order %d, %d wrong values\n", COUNT,
           generalized ? "generalized" : "standard", n, wrong);
    return wrong;
}

int main(void)
{
    hoist_queue *queue;
    check(hoist_queue_create(0, NULL, &queue));
    int wrong = 0;
    for (int n = 3; n <= LARGEST; n += 2) {
        wrong += solve(queue, n, false);
        wrong += solve(queue, n, true);
    }
    check(hoist_queue_destroy(queue));
    return wrong != 0;
}
