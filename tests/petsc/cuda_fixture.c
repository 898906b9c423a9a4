#include "cuda_fixture.h"

#include <string.h>

#if defined(PETSC_HAVE_CUDA)
#include <petscdevice.h>
#endif

PetscBool host_types;
static int rank, ranks;
static bool traffic_was_wrong;

/* A KSP without a matrix, whose view shows Hoist's counters and cannot itself move any data. */
static KSP observer;

PetscErrorCode read_counters(double *counters)
{
    static const char *const labels[] = {"PETSc so far: ", "through the host: "};
    char *view;

    PetscFunctionBeginUser;
    PetscCall(view_to_text(observer, &view));
    memset(counters, 0, COUNTERS * sizeof *counters);
    for (size_t i = 0; i < COUNT(labels); i++) {
        const char *at = strstr(view, labels[i]);
        counters[i] = at ? strtod(at + strlen(labels[i]), NULL) : 0;
    }
    free(view);
#if defined(PETSC_HAVE_CUDA) && defined(PETSC_USE_LOG)
    counters[UPLOADS] = petsc_ctog_ct;
    counters[DOWNLOADS] = petsc_gtoc_ct;
#endif
    PetscCallMPI(
        MPI_Allreduce(MPI_IN_PLACE, counters, COUNTERS, MPI_DOUBLE, MPI_SUM, PETSC_COMM_WORLD));
    PetscFunctionReturn(0);
}

PetscErrorCode expect_traffic(const double *before, bool through_host, const char *during)
{
    double growth[COUNTERS];

    PetscFunctionBeginUser;
    PetscCall(read_counters(growth));
    for (int i = 0; i < COUNTERS; i++)
        growth[i] -= before[i];
    const bool right = through_host || host_types
                           ? growth[THROUGH_HOST] > 0
                           : growth[THROUGH_HOST] + growth[UPLOADS] + growth[DOWNLOADS] == 0;
    if (right && growth[MOVED] >= growth[THROUGH_HOST])
        PetscFunctionReturn(0);
    traffic_was_wrong = true;
    PetscCall(PetscPrintf(PETSC_COMM_WORLD,
                          "  in %s, Hoist moved %g bytes, %g through the host; PETSc made %g "
                          "uploads and %g downloads\n",
                          during, growth[MOVED], growth[THROUGH_HOST], growth[UPLOADS],
                          growth[DOWNLOADS]));
    PetscFunctionReturn(0);
}

PetscErrorCode move_to_device(Mat *matrix, MatType type)
{
    return host_types ? 0 : MatConvert(*matrix, type, MAT_INPLACE_MATRIX, matrix);
}

/* PETSc sends a matrix to its device at the first product. */
PetscErrorCode copy_to_device(Mat source, bool dense, Mat *copy)
{
    Vec x, y;

    PetscFunctionBeginUser;
    PetscCall(MatConvert(source, dense ? MATDENSE : MATSAME, MAT_INITIAL_MATRIX, copy));
    PetscCall(move_to_device(copy, dense ? MATDENSECUDA : MATAIJCUSPARSE));
    PetscCall(MatCreateVecs(*copy, &x, &y));
    PetscCall(VecSet(x, 1));
    PetscCall(MatMult(*copy, x, y));
    PetscCall(VecDestroy(&x));
    PetscCall(VecDestroy(&y));
    PetscFunctionReturn(0);
}

PetscErrorCode every_rank_is_an_owner(void)
{
    char last[64];

    PetscFunctionBeginUser;
    snprintf(last, sizeof last, "ranks %d, owner %d on", ranks - 1, ranks - 1);
    if (!host_types) {
        PetscCall(expect_in_view(observer, last));
        PetscCall(expect_in_view(observer, "cuda device"));
    }
    PetscFunctionReturn(0);
}

static PetscErrorCode print_error(MPI_Comm comm, int line, const char *function, const char *file,
                                  PetscErrorCode error, PetscErrorType type, const char *message,
                                  void *user)
{
    (void)comm, (void)file, (void)user;
    printf("  [%d] %s, line %d: %s\n", rank, function, line,
           type == PETSC_ERROR_INITIAL && message ? message : "");
    fflush(stdout);
    return error;
}

static bool has_gpu(void)
{
#if defined(PETSC_HAVE_CUDA)
    return PetscDeviceInitialize(PETSC_DEVICE_CUDA) == 0;
#else
    return false;
#endif
}

/* The observer takes its options before PETSc has a device, as a program's solver may. */
static PetscErrorCode create_observer(void)
{
    PetscFunctionBeginUser;
    PetscCall(use_options(BOTH));
    PetscCall(KSPCreate(PETSC_COMM_WORLD, &observer));
    PetscCall(KSPSetFromOptions(observer));
#if defined(PETSC_HAVE_CUDA)
    EXPECT(!PetscDeviceInitialized(PETSC_DEVICE_CUDA));
#endif
    PetscFunctionReturn(0);
}

/* The verdict is the same on every rank, so that all go on to the next test. */
static int run_and_agree(const void *test)
{
    traffic_was_wrong = false;
    int failed = ((const struct test_case *)test)->run() != 0 || traffic_was_wrong;
    if (MPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD) != 0)
        failed = 1;
    return failed;
}

PetscErrorCode run_cuda_cases(const struct test_case *cases, struct selection selection,
                              int *status)
{
    const struct suite all[] = {{"cuda", cases}, {0}};
    const struct runner runner = {all, .test_size = sizeof *cases, .run = run_and_agree,
                                  .goes_on_after_failure = true};

    PetscFunctionBeginUser;
    PetscCallMPI(MPI_Comm_rank(PETSC_COMM_WORLD, &rank));
    PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
    PetscCall(PetscLogDefaultBegin());
    PetscCall(PetscOptionsHasName(NULL, NULL, "-host_types", &host_types));
    PetscCall(create_observer());
    PetscCall(PetscPushErrorHandler(print_error, NULL));
    *status =
        selection.list_only || host_types || has_gpu() ? run_tests(&runner, selection) : SKIPPED;
    PetscCall(PetscPopErrorHandler());
    PetscCall(KSPDestroy(&observer));
    PetscCall(PetscOptionsClear(NULL));
    PetscFunctionReturn(0);
}
