/* Usage: test_drivers OPTIONS [own_mpi|small_device|give_up]
 * What only C can do with the drivers: NULL arrays, leading dimensions, threads, and MPI's start
 * and end. tests/fortran judges their arithmetic in all four types. With give_up the last
 * rank exits with status 3, while the others go on to the next call. */
#include "drivers/session.h"
#include "support.h"

#include <pthread.h>

/* A matrix of this order goes to the other ranks in two chunks, and does not fit a megabyte. */
enum { N = 370, PADDING = -77 };
static int rank, ranks;

/* Rank 1 passes no arrays. The others have leading dimensions of their own. */
struct array {
    double *data;
    int64_t rows, columns, leading;
};

typedef double entry_function(int64_t i, int64_t j);

static double general(int64_t i, int64_t j)
{
    return sin((double)(3 * i * i + 7 * j * j + i * j)) + 30 * (i == (j + 5) % N);
}

static double definite(int64_t i, int64_t j)
{
    return 1 / (1 + fabs((double)(i - j))) + 20 * (i == j);
}

static double definite_lower(int64_t i, int64_t j)
{
    return i >= j ? definite(i, j) : NAN;
}

static double weights(int64_t i, int64_t j)
{
    return i == j ? 1 + (double)i / 100 : 0;
}

static double transposed(int64_t i, int64_t j)
{
    return general(j, i);
}

static double right_side(int64_t i, int64_t j)
{
    return cos((double)(i + 10 * j));
}

static double *at(struct array x, int64_t i, int64_t j)
{
    return &x.data[i + j * x.leading];
}

/* Only rank 0 has the input. */
static struct array make(int64_t rows, int64_t columns, entry_function *entry)
{
    struct array x = {NULL, rows, columns, rows + 1 + rank};
    if (rank == 1)
        return x;
    x.data = scratch(x.leading * columns, sizeof *x.data);
    for (int64_t j = 0; j < columns; j++)
        for (int64_t i = 0; i < x.leading; i++)
            *at(x, i, j) = i < rows && rank == 0 ? entry(i, j) : PADDING;
    return x;
}

static void check_padding(struct array x)
{
    for (int64_t j = 0; x.data && j < x.columns; j++)
        for (int64_t i = x.rows; i < x.leading; i++)
            CHECK(*at(x, i, j) == PADDING);
}

static void check_solution(entry_function *a, int64_t equations, struct array x)
{
    check_padding(x);
    for (int64_t k = 0; x.data && k < x.columns; k++) {
        for (int64_t i = 0; i < equations; i++) {
            double residual = right_side(i, k);
            for (int64_t j = 0; j < x.rows; j++)
                residual -= a(i, j) * *at(x, j, k);
            AT_MOST(fabs(residual), 1e-11);
        }
    }
}

static void test_lu(void)
{
    describe("lu");
    const struct array a = make(N, N, general), b = make(N, 2, right_side);
    int32_t *pivots = a.data ? scratch(N, sizeof *pivots) : NULL;
    int64_t info = -1;
    OK(hoist_gesv(HOIST_F64, rank == 1 ? 0 : N, 2, a.data, a.leading, pivots, b.data, b.leading,
                  &info));
    CHECK(info == 0);
    check_solution(general, N, b);
    check_padding(a);

    /* The last rank's copy of the factors must serve as well as the first's. */
    if (ranks > 2 && rank == 2) {
        for (int64_t j = 0; j < N; j++)
            MPI_Send(at(a, 0, j), N, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
        MPI_Send(pivots, N, MPI_INT32_T, 0, 0, MPI_COMM_WORLD);
    } else if (ranks > 2 && rank == 0) {
        for (int64_t j = 0; j < N; j++)
            MPI_Recv(at(a, 0, j), N, MPI_DOUBLE, 2, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Recv(pivots, N, MPI_INT32_T, 2, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    const struct array c = make(N, 1, right_side);
    OK(hoist_getrs(HOIST_F64, HOIST_TRANSPOSE, N, 1, a.data, a.leading, pivots, c.data, c.leading));
    check_solution(transposed, N, c);
}

static void test_cholesky(void)
{
    describe("cholesky");
    const struct array a = make(N, N, definite_lower), b = make(N, 1, right_side);
    int64_t info = -1;
    OK(hoist_posv(HOIST_F64, HOIST_LOWER, N, 1, a.data, a.leading, b.data, b.leading, &info));
    CHECK(info == 0);
    check_solution(definite, N, b);
    check_padding(a);
    for (int64_t j = 0; a.data && j < N; j++) {
        double product = 0;
        for (int64_t k = 0; k <= j; k++)
            product += *at(a, N - 1, k) * *at(a, j, k);
        AT_MOST(fabs(product - definite(N - 1, j)), 1e-12);
        for (int64_t i = 0; i < j; i++)
            CHECK(rank == 0 ? isnan(*at(a, i, j)) : *at(a, i, j) == PADDING);
    }
}

static void test_least_norm(void)
{
    describe("least norm");
    const struct array a = make(N, N - 9, general), b = make(N, 1, right_side);
    int64_t info = -1;
    OK(hoist_gels(HOIST_F64, HOIST_TRANSPOSE, N, N - 9, 1, a.data, a.leading, b.data, b.leading,
                  &info));
    CHECK(info == 0);
    check_solution(transposed, N - 9, b);
}

/* definite_lower z = w B z, with B diagonal. The order spans several blocks. */
static void test_eigenproblem(void)
{
    describe("eigenproblem");
    enum { ORDER = 150 };
    const struct array a = make(ORDER, ORDER, definite_lower), b = make(ORDER, ORDER, weights);
    double w[ORDER];
    int64_t info = -1;
    OK(hoist_hegv(HOIST_F64, HOIST_AX_BX, HOIST_VALUES_AND_VECTORS, HOIST_LOWER, ORDER, a.data,
                  a.leading, b.data, b.leading, w, &info));
    CHECK(info == 0);
    check_padding(a);
    check_padding(b);
    for (int64_t k = 0; k < ORDER; k++)
        CHECK(w[k] > (k ? w[k - 1] : 0));
    for (int64_t k = 0; a.data && k < ORDER; k++) {
        double length = 0;
        for (int64_t i = 0; i < ORDER; i++) {
            double residual = w[k] * weights(i, i) * *at(a, i, k);
            for (int64_t j = 0; j < ORDER; j++)
                residual -= definite(i, j) * *at(a, j, k);
            AT_MOST(fabs(residual), 1e-11);
            length += weights(i, i) * *at(a, i, k) * *at(a, i, k);
        }
        AT_MOST(fabs(length - 1), 1e-12);
        AT_MOST(fabs(*at(b, k, k) - sqrt(weights(k, k))), 1e-14);
    }
}

/* Every owner has held a share of the matrices, and none keeps memory between calls. */
static void test_spread(void)
{
    describe("spread");
    struct fault fault = {0};
    const struct session *session = session_enter(&fault);
    CHECK(session);
    const hoist_binding binding = session->context->binding;
    const hoist_counters counters = counters_of(session->context);
    session_leave();
    if (binding.owner == rank)
        AT_MOST(0.5 * sizeof(double) * N * N / binding.teams, counters.device_bytes_peak);
    CHECK(counters.device_bytes == 0);
}

static void test_outcomes(void)
{
    describe("outcomes");
    double zeros[4] = {0}, indefinite[4] = {1, 2, 2, 1}, a[4] = {1, 0, 0, 1}, b[2] = {5, 6}, w[2];
    int64_t info = -1;
    OK(hoist_gesv(HOIST_F64, 0, 0, NULL, 1, NULL, NULL, 1, &info));
    CHECK(info == 0);
    OK(hoist_gesv(HOIST_F64, 2, 1, (double[]){1, 2, 2, 4}, 2, NULL, b, 2, &info));
    CHECK(info == 2 && b[0] == 5 && b[1] == 6);
    OK(hoist_hegv(HOIST_F64, HOIST_AX_BX, HOIST_VALUES_AND_VECTORS, HOIST_UPPER, 2, a, 2,
                  indefinite, 2, w, &info));
    CHECK(info == 4 && a[0] == 1 && a[1] == 0);
    OK(hoist_gels(HOIST_F64, HOIST_NO_TRANSPOSE, 2, 2, 1, zeros, 2, b, 2, &info));
    CHECK(info == 0 && b[0] == 0 && b[1] == 0);
}

static void test_refusals(void)
{
    describe("refusals");
    const bool last = rank == ranks - 1;
    double a[4] = {4, 1, 1, 3}, b[2] = {1, NAN}, w[2];
    int64_t info;
    FAILS(hoist_potrf(HOIST_F64, HOIST_LOWER, 2, a, last ? 1 : 2, &info), HOIST_ERROR_ARGUMENT,
          "lda is 1");
    FAILS(hoist_potrf(HOIST_F64, HOIST_LOWER, -1, a, 2, &info), HOIST_ERROR_ARGUMENT, "n is -1");
    FAILS(hoist_potrf(HOIST_F64, HOIST_LOWER, 2, NULL, 2, &info), HOIST_ERROR_ARGUMENT,
          "a is NULL");
    FAILS(hoist_potrf(HOIST_F64, HOIST_LOWER, 2, a, 2, last ? NULL : &info), HOIST_ERROR_ARGUMENT,
          "info is NULL");
    FAILS(hoist_posv(HOIST_F64, HOIST_LOWER, 2, 1, a, 2, b, 2, &info), HOIST_ERROR_NOT_FINITE,
          "right-hand side");
    FAILS(hoist_heev(HOIST_F64, HOIST_VALUES_ONLY, HOIST_LOWER, 2, (double[]){1, NAN, 0, 1}, 2, w),
          HOIST_ERROR_NOT_FINITE, "NaN");
    FAILS(hoist_getrs(HOIST_F64, HOIST_NO_TRANSPOSE, 2, 1, a, 2, (int32_t[]){1, 3}, w, 2),
          HOIST_ERROR_ARGUMENT, "is 3");
    if (last)
        OK(hoist_explain_refusal("100%s my own words"));
    FAILS(hoist_potrf(HOIST_F64, HOIST_LOWER, last ? -1 : 2, a, 2, &info), HOIST_ERROR_ARGUMENT,
          "100%s my own words");
    OK(hoist_explain_refusal("taken back"));
    OK(hoist_explain_refusal(NULL));
    FAILS(hoist_potrf(HOIST_F64, HOIST_LOWER, -1, a, 2, &info), HOIST_ERROR_ARGUMENT, "n is -1");
    if (ranks > 1) {
        FAILS(hoist_potrf(HOIST_F64, HOIST_LOWER, last ? 1 : 2, a, 2, &info), HOIST_ERROR_ARGUMENT,
              "rank 0 has 2 by 2");
        FAILS(last ? hoist_heev(HOIST_F64, HOIST_VALUES_ONLY, HOIST_LOWER, 2, a, 2, w)
                   : hoist_potrf(HOIST_F64, HOIST_LOWER, 2, a, 2, &info),
              HOIST_ERROR_ARGUMENT, "rank 0 called hoist_potrf");
    }
    CHECK(a[0] == 4 && a[1] == 1 && a[3] == 3);
}

static void *divide(void *number)
{
    double a = 4;
    int64_t info;
    const hoist_status status = hoist_gesv(HOIST_F64, 1, 1, &a, 1, NULL, number, 1, &info);
    if (ranks == 1)
        OK(status);
    else
        FAILS(status, HOIST_ERROR_UNSUPPORTED, "only the thread that started MPI");
    return NULL;
}

static void test_threads(void)
{
    describe("threads");
    pthread_t threads[3];
    double numbers[3] = {4, 8, 12};
    for (int i = 0; i < 3; i++)
        CHECK(pthread_create(&threads[i], NULL, divide, &numbers[i]) == 0);
    for (int i = 0; i < 3; i++) {
        CHECK(pthread_join(threads[i], NULL) == 0);
        CHECK(numbers[i] == (i + 1) * (ranks == 1 ? 1 : 4));
    }
}

static void test_eigenproblem_too_large(void)
{
    describe("too large");
    const struct array a = make(N, N, definite);
    FAILS(hoist_heev(HOIST_F64, HOIST_VALUES_AND_VECTORS, HOIST_LOWER, N, a.data, a.leading,
                     scratch(N, sizeof(double))),
          HOIST_ERROR_MEMORY, "bytes");
    CHECK(!a.data || *at(a, 1, 0) == definite(1, 0));
}

int main(int argc, char **argv)
{
    CHECK(argc >= 2);
    const char *mode = argc > 2 ? argv[2] : "", *inherited = getenv("HOIST_OPTIONS");
    char options[1024];
    snprintf(options, sizeof options, "%s %s", inherited ? inherited : "", argv[1]);
    CHECK(setenv("HOIST_OPTIONS", options, 1) == 0);
    const bool own_mpi = strcmp(mode, "own_mpi") == 0;
    int level;
    if (own_mpi)
        MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &level);

    test_outcomes();
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (strcmp(mode, "give_up") == 0 && rank == ranks - 1)
        return 3;
    test_refusals();
    test_lu();
    test_spread();
    if (strcmp(mode, "small_device") == 0)
        test_eigenproblem_too_large();
    else
        test_eigenproblem();
    test_cholesky();
    test_least_norm();
    test_threads();
    free_scratch();

    if (own_mpi) {
        MPI_Finalize();
        FAILS(hoist_potrf(HOIST_F64, HOIST_LOWER, 1, &(double){1}, 1, &(int64_t){0}),
              HOIST_ERROR_UNSUPPORTED, "finalized");
    }
    return 0;
}
