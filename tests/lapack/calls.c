/* Usage: test_lapack TEST...
 * What LAPACK's testers leave out. calls.sh and processes.sh choose the options for each test, and
 * check in the log who has run its calls. */
#include "problems.h"

#include <dlfcn.h>
#include <fenv.h>
#include <limits.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>

enum { N = 40 };

static int reported_argument;

/* LAPACK's own would stop the program. */
__attribute__((visibility("default"))) void xerbla_(const char *name, const int *argument,
                                                    size_t length);
void xerbla_(const char *name, const int *argument, size_t length)
{
    (void)name, (void)length;
    reported_argument = *argument;
}

static struct {
    dgesv_routine *gesv;
    dposv_routine *posv;
    dsygvd_routine *sygvd;
} real;

enum routine { GESV, POSV, SYGVD };

static void call(enum routine routine, bool on_lapack, const char *uplo, struct problem *p)
{
    if (routine == GESV)
        call_gesv(on_lapack ? real.gesv : dgesv_, p);
    else if (routine == POSV)
        call_posv(on_lapack ? real.posv : dposv_, uplo, p);
    else
        call_sygvd(on_lapack ? real.sygvd : dsygvd_, uplo, p);
}

/* LAPACK's inner calls would reach the drop-in, unless it takes them for those of a running call.
 */
static void call_without_hoist(enum routine routine, struct problem *p)
{
    int *(*find_depth)(void);
    const void *const address = dlsym(RTLD_DEFAULT, "hoist_run_depth");
    CHECK(address);
    memcpy(&find_depth, &address, sizeof address);
    ++*find_depth();
    call(routine, true, "L", p);
    --*find_depth();
}

/* Every array ends with the bits that LAPACK gives it. Frees the problem, and returns INFO. */
static int check_as_lapack(enum routine routine, struct problem p)
{
    struct problem alone = copy_of(&p);
    alone.lwork = p.lwork;
    call_without_hoist(routine, &alone);
    call(routine, false, "L", &p);
    CHECK(p.info == alone.info && memcmp(p.a, alone.a, p.bytes) == 0);
    free_problem(&alone);
    free_problem(&p);
    return p.info;
}

static void bad_values(void)
{
    for (enum routine routine = GESV; routine <= SYGVD; routine++) {
        struct problem p = new_problem(N);
        p.a[N - 1] = NAN;
        check_as_lapack(routine, p);
        p = new_problem(N);
        (routine == SYGVD ? p.b : p.x)[N / 2] = INFINITY;
        check_as_lapack(routine, p);
    }
    struct problem p = new_problem(N);
    p.a[7 + 7 * p.leading] = -1;
    CHECK(check_as_lapack(POSV, p) == 8);
    p = new_problem(N);
    p.b[7 + 7 * p.leading] = -1;
    CHECK(check_as_lapack(SYGVD, p) == N + 8);
}

static void passed_on(void)
{
    for (enum routine routine = GESV; routine <= SYGVD; routine++)
        CHECK(check_as_lapack(routine, new_problem(N)) == 0);
}

static bool is_outside(const char *uplo, int n, int i, int j)
{
    return i == n || (*uplo == 'L' ? i < j : i > j);
}

/* What lies outside the triangle is NaN, and stays so. */
static void check_triangle(enum routine routine, const char *uplo, int n)
{
    struct problem given = new_problem(n), p = copy_of(&given);
    for (int k = 0; k < n * p.leading; k++)
        if (is_outside(uplo, n, k % p.leading, k / p.leading))
            p.a[k] = p.b[k] = NAN;
    call(routine, false, uplo, &p);
    CHECK(p.info == 0);
    AT_MOST(routine == POSV ? solve_ratio(&given, &p) : eigen_ratio(&given, &p), 3);
    const double *const factor = routine == POSV ? p.a : p.b;
    for (int k = 0; k < n * p.leading; k++)
        CHECK(isnan(factor[k]) == is_outside(uplo, n, k % p.leading, k / p.leading));
    /* The last diagonal entry is the sum of the squares in the factor's last row or column. */
    double squares = 0;
    for (int k = 0; k < n; k++)
        squares += pow(factor[*uplo == 'L' ? n - 1 + k * p.leading : k + (n - 1) * p.leading], 2);
    AT_MOST(fabs(squares / (routine == POSV ? given.a : given.b)[(ptrdiff_t)(n - 1) * (n + 2)] - 1),
            1e-13);
    free_problem(&given);
    free_problem(&p);
}

/* A triangle moves in strips of 512 columns. */
static void triangles(void)
{
    check_triangle(POSV, "L", 530);
    check_triangle(POSV, "U", 530);
    check_triangle(SYGVD, "L", N);
    check_triangle(SYGVD, "U", 530);
}

static void streamed(void)
{
    enum { ORDER = 200 };
    solve_and_check(ORDER);
    check_triangle(POSV, "U", ORDER);
    for (enum routine routine = GESV; routine <= POSV; routine++) {
        struct problem given = new_problem(ORDER), p = copy_of(&given);
        p.x[0] = NAN;
        call(routine, false, "L", &p);
        CHECK(p.info == 0 && isnan(p.x[0]));
        /* The other right-hand sides are solved all the same. */
        memset(p.x, 0, ORDER * sizeof *p.x);
        memset(given.x, 0, ORDER * sizeof *p.x);
        AT_MOST(solve_ratio(&given, &p), 1);
        free_problem(&given);
        free_problem(&p);
    }
}

static void workspace(void)
{
    struct problem p = new_problem(N);
    p.lwork--;
    CHECK(check_as_lapack(SYGVD, p) == -11 && reported_argument == 11);
    p = new_problem(N);
    p.lwork = -1;
    CHECK(check_as_lapack(SYGVD, p) == 0);

    p = new_problem(N);
    call_sygvd(dsygvd_, "L", &p);
    CHECK(p.info == 0 && p.work[0] == p.lwork && p.integers[0] == p.liwork);
    free_problem(&p);
}

/* 2 n^2 is negative in 32 bits at the first order, and wraps to a positive number at the second.
 * The device is too small, so no matrix is read. */
static void huge_orders(void)
{
    static const int orders[] = {40000, 50000};
    for (int i = 0; i < COUNT(orders); i++) {
        struct problem p = new_problem(1);
        p.n = p.leading = orders[i];
        p.lwork = p.liwork = -1;
        call_sygvd(dsygvd_, "L", &p);
        CHECK(p.info == 0 && p.work[0] >= 1 && p.work[0] <= INT_MAX);
        p.lwork = (int)p.work[0];
        p.liwork = p.integers[0];
        call_sygvd(dsygvd_, "L", &p);
        CHECK(p.info == -11);
        free_problem(&p);
    }
}

/* The last columns lie more than 2^31 entries into the array, of which little is touched. */
static void far_columns(void)
{
    enum { ORDER = 520, LEADING = 4200000 };
    const size_t bytes = (size_t)ORDER * LEADING * sizeof(double), column = ORDER * sizeof(double);
    double *const far = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (far == MAP_FAILED)
        skip("%zu bytes cannot be mapped", bytes);
    madvise(far, bytes, MADV_NOHUGEPAGE);
    struct problem given = new_problem(ORDER), p = copy_of(&given);
    for (ptrdiff_t j = 0; j < ORDER; j++)
        memcpy(far + j * LEADING, p.a + j * p.leading, column);
    dsygvd_(&(int){1}, "V", "L", &p.n, far, &(int){LEADING}, p.b, &p.leading, p.w, p.work, &p.lwork,
            p.integers, &p.liwork, &p.info, 1, 1);
    for (ptrdiff_t j = 0; j < ORDER; j++)
        memcpy(p.a + j * p.leading, far + j * LEADING, column);
    CHECK(p.info == 0);
    AT_MOST(eigen_ratio(&given, &p), 3);
    munmap(far, bytes);
    free_problem(&given);
    free_problem(&p);
}

static void trapping(void)
{
    struct problem p = new_problem(N);
    const int traps = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW;
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(traps);
    const int enabled = fegetexcept(); /* some processors have no traps */
    call_sygvd(dsygvd_, "L", &p);
    CHECK(p.info == 0 && fegetexcept() == enabled && !fetestexcept(traps));
    fedisableexcept(traps);
    free_problem(&p);
}

extern const struct plain_test process_tests[];

int main(int argc, char **argv)
{
    static const struct plain_test tests[] = {TEST(bad_values),  TEST(passed_on), TEST(triangles),
                                              TEST(streamed),    TEST(workspace), TEST(huge_orders),
                                              TEST(far_columns), TEST(trapping),  {0}};
    find_real("dgesv_", &real.gesv);
    find_real("dposv_", &real.posv);
    find_real("dsygvd_", &real.sygvd);
    run_plain_tests((const struct suite[]){{"calls", tests}, {"processes", process_tests}, {0}},
                    read_selection(argc - 1, argv + 1));
    return 0;
}
