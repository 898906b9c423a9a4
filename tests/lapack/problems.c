#include "problems.h"

#include <dlfcn.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

void find_real(const char *symbol, void *function)
{
    const void *const address = dlsym(dlopen(LAPACK_LIBRARY, RTLD_LAZY), symbol);
    CHECK_WITH(address, symbol);
    memcpy(function, &address, sizeof address);
}

static struct problem allocate(int n)
{
    struct problem p = {n, n + 1, .lwork = 1 + 6 * n + 2 * n * n, .liwork = 3 + 5 * n};
    const ptrdiff_t matrix = (ptrdiff_t)p.leading * n,
                    sides = (ptrdiff_t)p.leading * RIGHT_HAND_SIDES;
    p.bytes = (size_t)(2 * matrix + sides + n + p.lwork + p.liwork) * sizeof(double);
    p.a = calloc(1, p.bytes);
    CHECK(p.a);
    p.b = p.a + matrix;
    p.x = p.b + matrix;
    p.w = p.x + sides;
    p.work = p.w + n;
    p.integers = (void *)(p.work + p.lwork);
    return p;
}

struct problem new_problem(int n)
{
    const struct problem p = allocate(n);
    for (int j = 0; j < n; j++)
        for (int i = 0; i <= n; i++) {
            p.a[i + j * p.leading] = sin(1.0 + i * j) + (i == j) * (n + i);
            p.b[i + j * p.leading] = cos(2.0 + i * j) + (i == j) * 2 * n;
        }
    for (int k = 0; k < p.leading * RIGHT_HAND_SIDES; k++)
        p.x[k] = sin(k);
    return p;
}

struct problem copy_of(const struct problem *p)
{
    const struct problem copy = allocate(p->n);
    memcpy(copy.a, p->a, p->bytes);
    return copy;
}

void free_problem(struct problem *p)
{
    free(p->a);
}

void call_gesv(dgesv_routine *routine, struct problem *p)
{
    routine(&p->n, &(int){RIGHT_HAND_SIDES}, p->a, &p->leading, p->integers, p->x, &p->leading,
            &p->info);
}

void call_posv(dposv_routine *routine, const char *uplo, struct problem *p)
{
    routine(uplo, &p->n, &(int){RIGHT_HAND_SIDES}, p->a, &p->leading, p->x, &p->leading, &p->info,
            1);
}

void call_sygvd(dsygvd_routine *routine, const char *uplo, struct problem *p)
{
    routine(&(int){1}, "V", uplo, &p->n, p->a, &p->leading, p->b, &p->leading, p->w, p->work,
            &p->lwork, p->integers, &p->liwork, &p->info, 1, 1);
}

/* Row i of M times column j of X. */
static double product(const struct problem *p, const double *m, int i, const double *x, int j)
{
    double sum = 0;
    for (int k = 0; k < p->n; k++)
        sum += m[i + k * p->leading] * x[k + j * p->leading];
    return sum;
}

/* The matrices' norms are about 3 n. */
double solve_ratio(const struct problem *given, const struct problem *result)
{
    double misfit = 0, size = 0;
    for (int j = 0; j < RIGHT_HAND_SIDES; j++)
        for (int i = 0; i < given->n; i++) {
            misfit +=
                fabs(product(given, given->a, i, result->x, j) - given->x[i + j * given->leading]);
            size += fabs(result->x[i + j * given->leading]);
        }
    return misfit / (3.0 * given->n * size * given->n * DBL_EPSILON);
}

/* For a sample of the pairs, which must also have x^T B x = 1. */
double eigen_ratio(const struct problem *given, const struct problem *result)
{
    const int n = given->n;
    double ratio = 0;
    for (int j = 0; j < n; j += 1 + n / 4) {
        double misfit = 0, size = 0, weight = 0;
        for (int i = 0; i < n; i++) {
            const double x = result->a[i + j * given->leading],
                         bx = product(given, given->b, i, result->a, j);
            misfit += fabs(product(given, given->a, i, result->a, j) - result->w[j] * bx);
            size += fabs(x);
            weight += x * bx;
        }
        ratio += (misfit / (3.0 * n * size) + fabs(weight - 1)) / (n * DBL_EPSILON);
    }
    return ratio;
}

void solve_and_check(int n)
{
    struct problem given = new_problem(n), p = copy_of(&given);
    call_gesv(dgesv_, &p);
    CHECK(p.info == 0);
    AT_MOST(solve_ratio(&given, &p), 1);
    free_problem(&given);
    free_problem(&p);
}
