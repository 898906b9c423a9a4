/* Times cuDSS alone on a folder of fe_problems.py: its defaults, its OpenMP layer, and the data on
 * the device. Start it without a launcher, which would bind the ordering's threads to one core.
 *
 * Usage: bench_cudss FOLDER general|symmetric|definite
 * The library is opened at run time, as Hoist opens it, so that loading it can be timed. */
#include <cudss.h>

#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <endian.h>
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MATRIX_CLASS = 1211216, VECTOR_CLASS = 1211214 };

#define FUNCTIONS(X)                                                                               \
    X(Create)                                                                                      \
    X(SetThreadingLayer)                                                                           \
    X(ConfigCreate)                                                                                \
    X(DataCreate)                                                                                  \
    X(MatrixCreateCsr)                                                                             \
    X(MatrixCreateDn)                                                                              \
    X(Execute)                                                                                     \
    X(MatrixDestroy)                                                                               \
    X(DataDestroy)                                                                                 \
    X(ConfigDestroy)                                                                               \
    X(Destroy)

static struct {
#define DECLARE(name) __typeof__(cudss##name) *(name);
    FUNCTIONS(DECLARE)
} cudss;

struct csr {
    int32_t rows, *starts, *columns;
    double *values;
};

struct solver {
    cudssHandle_t handle;
    cudssConfig_t config;
    cudssData_t data;
    cudssMatrix_t a, x, b;
};

static void require(bool condition, const char *message)
{
    if (condition)
        return;
    fprintf(stderr, "bench_cudss: %s\n", message);
    exit(1);
}

/* Both CUDA and cuDSS return 0 for success. */
#define CHECK(call) require((call) == 0, #call " failed")

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void *allocate(int64_t count, size_t size)
{
    void *array = calloc((size_t)count + 1, size);
    require(array != NULL, "out of host memory");
    return array;
}

static FILE *open_file(const char *folder, const char *name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "rb");
    require(file != NULL, "the folder needs A.bin and b.bin");
    return file;
}

/* PETSc's files are big-endian. */
static void read_integers(FILE *file, int32_t count, int32_t *integers)
{
    require(fread(integers, sizeof *integers, (size_t)count, file) == (size_t)count,
            "a file ends early");
    for (int32_t i = 0; i < count; i++)
        integers[i] = (int32_t)be32toh((uint32_t)integers[i]);
}

static double *read_reals(FILE *file, int32_t count)
{
    double *reals = allocate(count, sizeof *reals);
    require(fread(reals, sizeof *reals, (size_t)count, file) == (size_t)count, "a file ends early");
    for (int32_t i = 0; i < count; i++) {
        uint64_t bits;
        memcpy(&bits, &reals[i], sizeof bits);
        bits = be64toh(bits);
        memcpy(&reals[i], &bits, sizeof bits);
    }
    return reals;
}

static struct csr read_matrix(const char *folder)
{
    int32_t header[4];
    FILE *file = open_file(folder, "A.bin");
    read_integers(file, 4, header);
    const int32_t rows = header[1], entries = header[3];
    require(header[0] == MATRIX_CLASS && rows > 0 && header[2] == rows && entries > 0,
            "A.bin holds no square sparse matrix");
    struct csr a = {rows, allocate(rows, sizeof(int32_t)), allocate(entries, sizeof(int32_t)),
                    NULL};
    read_integers(file, rows, a.starts + 1);
    for (int32_t i = 0; i < rows; i++)
        a.starts[i + 1] += a.starts[i];
    read_integers(file, entries, a.columns);
    a.values = read_reals(file, entries);
    fclose(file);
    return a;
}

static double *read_rhs(const char *folder, int32_t rows)
{
    int32_t header[2];
    FILE *file = open_file(folder, "b.bin");
    read_integers(file, 2, header);
    require(header[0] == VECTOR_CLASS && header[1] == rows, "b.bin holds no vector that fits A");
    double *b = read_reals(file, rows);
    fclose(file);
    return b;
}

static void free_matrix(struct csr *a)
{
    free(a->starts);
    free(a->columns);
    free(a->values);
}

static void *upload(const void *array, int32_t count, size_t size)
{
    void *copy;
    CHECK(cudaMalloc(&copy, (size_t)count * size));
    CHECK(cudaMemcpy(copy, array, (size_t)count * size, cudaMemcpyHostToDevice));
    return copy;
}

/* A copy on the device of all entries, or of the upper triangle. */
static struct csr upload_matrix(const struct csr *a, bool upper)
{
    const int32_t rows = a->rows;
    struct csr kept = {rows, allocate(rows, sizeof(int32_t)),
                       allocate(a->starts[rows], sizeof(int32_t)),
                       allocate(a->starts[rows], sizeof(double))};
    int32_t entries = 0;
    for (int32_t i = 0; i < rows; i++) {
        for (int32_t k = a->starts[i]; k < a->starts[i + 1]; k++) {
            kept.columns[entries] = a->columns[k];
            kept.values[entries] = a->values[k];
            entries += !upper || a->columns[k] >= i;
        }
        kept.starts[i + 1] = entries;
    }
    const struct csr copy = {rows, upload(kept.starts, rows + 1, sizeof(int32_t)),
                             upload(kept.columns, entries, sizeof(int32_t)),
                             upload(kept.values, entries, sizeof(double))};
    free_matrix(&kept);
    return copy;
}

static void *open_library(const char *name, int version)
{
    char file[32];
    snprintf(file, sizeof file, "lib%s.so.%d", name, version);
    void *library = dlopen(file, RTLD_NOW);
    require(library != NULL, dlerror());
    return library;
}

/* Gives the path of the OpenMP layer, which lies beside the library. */
static void load_cudss(char layer[PATH_MAX])
{
    /* cuDSS does not search this program's run path for what it needs. */
    open_library("cublas", CUDART_VERSION / 1000);
    open_library("nvrtc", CUDART_VERSION / 1000);
    void *library = open_library("cudss", CUDSS_VERSION_MAJOR);
#define FIND(name)                                                                                 \
    *(void **)&cudss.name = dlsym(library, "cudss" #name);                                         \
    require(cudss.name != NULL, "the library lacks cudss" #name);
    FUNCTIONS(FIND)
    CHECK(dlinfo(library, RTLD_DI_ORIGIN, layer));
    const size_t length = strlen(layer);
    snprintf(layer + length, PATH_MAX - length, "/libcudss_mtlayer_gomp.so.1");
}

static void start(struct solver *s)
{
    char layer[PATH_MAX];
    const double begin = now();
    CHECK(cudaFree(NULL));
    const double opened = now();
    load_cudss(layer);
    const double loaded = now();
    CHECK(cudss.Create(&s->handle));
    CHECK(cudss.SetThreadingLayer(s->handle, layer));
    CHECK(cudss.ConfigCreate(&s->config));
    CHECK(cudss.DataCreate(s->handle, &s->data));
    printf("opening: %.4f s\nloading: %.4f s\ncreating: %.4f s\n", opened - begin, loaded - opened,
           now() - loaded);
}

static void time_phase(const struct solver *s, const char *name, cudssPhase_t phase)
{
    CHECK(cudaDeviceSynchronize());
    const double begin = now();
    CHECK(cudss.Execute(s->handle, (int)phase, s->config, s->data, s->a, s->x, s->b));
    CHECK(cudaDeviceSynchronize());
    printf("%s: %.4f s\n", name, now() - begin);
}

static double relative_residual(const struct csr *a, const double *b, const double *device_x)
{
    double *x = allocate(a->rows, sizeof *x), r_squares = 0, b_squares = 0;
    CHECK(cudaMemcpy(x, device_x, (size_t)a->rows * sizeof *x, cudaMemcpyDeviceToHost));
    for (int32_t i = 0; i < a->rows; i++) {
        double r = b[i];
        for (int32_t k = a->starts[i]; k < a->starts[i + 1]; k++)
            r -= a->values[k] * x[a->columns[k]];
        r_squares += r * r;
        b_squares += b[i] * b[i];
    }
    free(x);
    return sqrt(r_squares / b_squares);
}

static void measure(struct solver *s, const struct csr *a, const double *b, cudssMatrixType_t kind)
{
    const bool upper = kind != CUDSS_MTYPE_GENERAL;
    const int32_t n = a->rows;
    const struct csr copy = upload_matrix(a, upper);
    double *device_b = upload(b, n, sizeof *b), *device_x = upload(b, n, sizeof *b);
    int32_t entries;
    CHECK(cudaMemcpy(&entries, copy.starts + n, sizeof entries, cudaMemcpyDeviceToHost));
    CHECK(cudss.MatrixCreateCsr(&s->a, n, n, entries, copy.starts, NULL, copy.columns, copy.values,
                                CUDA_R_32I, CUDA_R_32I, CUDA_R_64F, kind,
                                upper ? CUDSS_MVIEW_UPPER : CUDSS_MVIEW_FULL, CUDSS_BASE_ZERO));
    CHECK(cudss.MatrixCreateDn(&s->b, n, 1, n, device_b, CUDA_R_64F, CUDSS_LAYOUT_COL_MAJOR));
    CHECK(cudss.MatrixCreateDn(&s->x, n, 1, n, device_x, CUDA_R_64F, CUDSS_LAYOUT_COL_MAJOR));
    time_phase(s, "ordering", CUDSS_PHASE_REORDERING);
    time_phase(s, "symbolic", CUDSS_PHASE_SYMBOLIC_FACTORIZATION);
    time_phase(s, "factor", CUDSS_PHASE_FACTORIZATION);
    time_phase(s, "solve", CUDSS_PHASE_SOLVE);
    printf("residual %.1e\n", relative_residual(a, b, device_x));
    time_phase(s, "second factor", CUDSS_PHASE_REFACTORIZATION);
    time_phase(s, "second solve", CUDSS_PHASE_SOLVE);
    CHECK(cudss.MatrixDestroy(s->a));
    CHECK(cudss.MatrixDestroy(s->b));
    CHECK(cudss.MatrixDestroy(s->x));
    void *const arrays[] = {copy.starts, copy.columns, copy.values, device_b, device_x};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        CHECK(cudaFree(arrays[i]));
}

static cudssMatrixType_t kind_named(const char *name)
{
    if (strcmp(name, "definite") == 0)
        return CUDSS_MTYPE_SPD;
    if (strcmp(name, "symmetric") == 0)
        return CUDSS_MTYPE_SYMMETRIC;
    require(strcmp(name, "general") == 0, "the kinds are general, symmetric and definite");
    return CUDSS_MTYPE_GENERAL;
}

int main(int argc, char **argv)
{
    require(argc == 3, "usage: bench_cudss FOLDER general|symmetric|definite");
    const cudssMatrixType_t kind = kind_named(argv[2]);
    struct csr a = read_matrix(argv[1]);
    double *b = read_rhs(argv[1], a.rows);
    struct solver s;
    start(&s);
    measure(&s, &a, b, kind);
    CHECK(cudss.DataDestroy(s.handle, s.data));
    CHECK(cudss.ConfigDestroy(s.config));
    CHECK(cudss.Destroy(s.handle));
    free_matrix(&a);
    free(b);
    return 0;
}
