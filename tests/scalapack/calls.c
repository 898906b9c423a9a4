/* Usage: scalapack_calls ROUTINE ORDER REPEATS [MEBIBYTES]
 * An ordinary program that calls pdgemm, pdsyrk, pdtrtrs, pdgesv, pdgesvx, pdposvx, pdgetri,
 * pdsyevd, pdsyevx or pdgehrd on a grid of one row, with the least workspace that the manual gives
 * for the eigensolvers. A is 2 I and B is 4 I. It checks the result, and prints how many reductions
 * the last call made. The calls may map only so many more mebibytes, if that is given. */
#include "../support/address_limit.h"

#include <math.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void Cblacs_get(int context, int what, int *value);
void Cblacs_gridinit(int *context, const char *order, int rows, int columns);
void Cblacs_gridexit(int context);

#define MATRIX double *, const int *, const int *, const int *
#define EXPERT_TAIL                                                                                \
    MATRIX, MATRIX, double *, double *, double *, double *, const int *, int *, const int *,       \
        int *, size_t, size_t, size_t
void pdlaset_(const char *, const int *, const int *, const double *, const double *, MATRIX,
              size_t);
void pdgemm_(const char *, const char *, const int *, const int *, const int *, const double *,
             MATRIX, MATRIX, const double *, MATRIX);
void pdsyrk_(const char *, const char *, const int *, const int *, const double *, MATRIX,
             const double *, MATRIX);
void pdtrtrs_(const char *, const char *, const char *, const int *, const int *, MATRIX, MATRIX,
              int *, size_t, size_t, size_t);
void pdgesv_(const int *, const int *, MATRIX, int *, MATRIX, int *);
void pdgesvx_(const char *, const char *, const int *, const int *, MATRIX, MATRIX, int *, char *,
              double *, double *, EXPERT_TAIL);
void pdposvx_(const char *, const char *, const int *, const int *, MATRIX, MATRIX, char *,
              double *, double *, EXPERT_TAIL);
void pdgetri_(const int *, MATRIX, int *, double *, const int *, int *, const int *, int *);
void pdgehrd_(const int *, const int *, const int *, MATRIX, double *, double *, const int *,
              int *);
#define WORKSPACE double *, const int *, int *, const int *
void pdsyevd_(const char *, const char *, const int *, MATRIX, double *, MATRIX, WORKSPACE, int *,
              size_t, size_t);
void pdsyevx_(const char *, const char *, const char *, const int *, MATRIX, const double *,
              const double *, const int *, const int *, const double *, int *, int *, double *,
              const double *, MATRIX, WORKSPACE, int *, int *, double *, int *, size_t, size_t,
              size_t);
void pdpotrf_(const char *, const int64_t *, double *, const int64_t *, const int64_t *,
              const int64_t *, int64_t *, size_t);
int numroc_(const int *, const int *, const int *, const int *, const int *);

enum { BLOCK = 8 };
enum { A, B, C, FACTORS, WORK, ROW_SCALES, COLUMN_SCALES, FORWARD, BACKWARD, ARRAYS };
static const int one = 1;
static const double zero = 0, unit = 1;
static int n, room, descriptor[9], *pivots, *integers, reductions;
static double *arrays[ARRAYS];
#define WHOLE(x) arrays[x], &one, &one, descriptor

int MPI_Allreduce(const void *from, void *to, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm)
{
    reductions++;
    return PMPI_Allreduce(from, to, count, type, op, comm);
}

/* The result is this multiple of I, in that array. */
struct result {
    int array;
    double diagonal;
};

static struct result solve_expertly(bool definite, int *info)
{
    char scaled = 'N';
    double condition;
#define TAIL                                                                                       \
    &scaled, arrays[ROW_SCALES], arrays[COLUMN_SCALES], WHOLE(B), WHOLE(C), &condition,            \
        arrays[FORWARD], arrays[BACKWARD], arrays[WORK], &room, integers, &room, info, 1, 1, 1
    if (definite)
        pdposvx_("N", "L", &n, &n, WHOLE(A), WHOLE(FACTORS), TAIL);
    else
        pdgesvx_("N", "N", &n, &n, WHOLE(A), WHOLE(FACTORS), pivots, TAIL);
    return (struct result){C, 2};
}

/* The eigenvalues of A are stored on the diagonal of C. */
static struct result find_eigenvalues(bool expert, int *info)
{
    const int block = BLOCK, first = 0;
    int rank, ranks, found, vectors;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    double *const values = arrays[FORWARD];
    if (expert)
        pdsyevx_("N", "A", "L", &n, WHOLE(A), &zero, &unit, &one, &n, &zero, &found, &vectors,
                 values, &zero, WHOLE(C), arrays[WORK], &(int){5 * n + BLOCK * (n + 1)}, integers,
                 &(int){6 * n}, pivots, pivots, arrays[BACKWARD], info, 1, 1, 1);
    else
        pdsyevd_("V", "L", &n, WHOLE(A), values, WHOLE(C), arrays[WORK],
                 &(int){1 + 8 * n + 2 * n * numroc_(&n, &block, &rank, &first, &ranks)}, integers,
                 &(int){7 * n + 8 * ranks + 2}, info, 1, 1);
    pdlaset_("A", &n, &n, &zero, &(double){(values[0] + values[n - 1]) / 2}, WHOLE(C), 1);
    return (struct result){C, 2};
}

/* For the pdpotrf of other_build.c, from inside the grid and from outside. */
static struct result call_with_wide_integers(int *info)
{
    const int64_t order = n, first = 1;
    for (int64_t context = descriptor[1], i = 0; i < 2; context = -1, i++) {
        const int64_t wide[] = {1, context, n, n, BLOCK, BLOCK, 0, 0, n};
        int64_t column = -1;
        pdpotrf_("L", &order, arrays[A], &first, &first, wide, &column, 1);
        *info |= column != n;
    }
    return (struct result){A, 2};
}

static struct result call(const char *routine, int *info)
{
    if (strcmp(routine, "pdgemm") == 0) {
        pdgemm_("N", "N", &n, &n, &n, &unit, WHOLE(A), WHOLE(B), &zero, WHOLE(C));
        return (struct result){C, 8};
    }
    if (strcmp(routine, "pdsyrk") == 0) {
        pdsyrk_("L", "N", &n, &n, &unit, WHOLE(A), &zero, WHOLE(C));
        return (struct result){C, 4};
    }
    if (strcmp(routine, "pdgetri") == 0) {
        for (int i = 0; i < n; i++)
            pivots[i] = i + 1;
        pdgetri_(&n, WHOLE(A), pivots, arrays[WORK], &room, integers, &room, info);
        return (struct result){A, 0.5};
    }
    if (strcmp(routine, "pdgehrd") == 0) {
        pdgehrd_(&n, &one, &n, WHOLE(A), arrays[FORWARD], arrays[WORK], &(int){-1}, info);
        pdgehrd_(&n, &one, &n, WHOLE(A), arrays[FORWARD], arrays[WORK], &room, info);
        return (struct result){A, 2};
    }
    if (strcmp(routine, "wide_pdpotrf") == 0)
        return call_with_wide_integers(info);
    if (strncmp(routine, "pdsyev", strlen("pdsyev")) == 0)
        return find_eigenvalues(strcmp(routine, "pdsyevx") == 0, info);
    if (strcmp(routine, "pdtrtrs") == 0)
        pdtrtrs_("U", "N", "N", &n, &n, WHOLE(A), WHOLE(B), info, 1, 1, 1);
    else if (strcmp(routine, "pdgesv") == 0)
        pdgesv_(&n, &n, WHOLE(A), pivots, WHOLE(B), info);
    else
        return solve_expertly(strcmp(routine, "pdposvx") == 0, info);
    return (struct result){B, 2};
}

static bool is_right(struct result result, int rank, int ranks)
{
    bool right = true;
    for (int j = 0, local = 0; j < n; j++) {
        const bool own = j / BLOCK % ranks == rank;
        for (int i = 0; own && i < n; i++)
            right &= fabs(arrays[result.array][i + local * n] - (i == j) * result.diagonal) < 1e-14;
        local += own;
    }
    return right;
}

int main(int argc, char **argv)
{
    int rank, ranks, context, info = 0;
    if (argc < 4)
        return EXIT_FAILURE;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    Cblacs_get(-1, 0, &context);
    Cblacs_gridinit(&context, "R", 1, ranks);
    n = (int)strtol(argv[2], NULL, 10);
    room = 2 * n * n + 64 * (n + BLOCK);
    memcpy(descriptor, (const int[]){1, context, n, n, BLOCK, BLOCK, 0, 0, n}, sizeof descriptor);
    for (int i = 0; i < ARRAYS; i++)
        arrays[i] = calloc((size_t)(i <= WORK ? room : n + BLOCK), sizeof(double));
    pivots = calloc((size_t)n + BLOCK, sizeof *pivots);
    integers = calloc((size_t)room, sizeof *integers);
    bool right = argc < 5 || leave_address_space(strtol(argv[4], NULL, 10));
    for (long repeats = strtol(argv[3], NULL, 10); repeats > 0; repeats--) {
        pdlaset_("A", &n, &n, &zero, &(double){2}, WHOLE(A), 1);
        pdlaset_("A", &n, &n, &zero, &(double){4}, WHOLE(B), 1);
        reductions = 0;
        right &= is_right(call(argv[1], &info), rank, ranks) && info == 0;
    }
    if (rank == 0)
        printf("%d reductions\n", reductions);
    Cblacs_gridexit(context);
    MPI_Finalize();
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
