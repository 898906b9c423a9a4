/* The part of cuDSS 1's interface that Hoist uses. It is declared here, so that a build made
 * without cuDSS can use one that is installed later. The test api.cudss compares it with NVIDIA's
 * header. */
#ifndef HOIST_GPU_CUDA_CUDSS_API_H
#define HOIST_GPU_CUDA_CUDSS_API_H

#include "gpu/cuda/cuda.h"
#include "gpu/factorizer.h"

#include <library_types.h>

/* X(NAME, value) for cuDSS's CUDSS_NAME, which is DSS_NAME here. */
// clang-format off
#define DSS_CONSTANTS(X) \
    X(VERSION_MAJOR, 1) \
    X(STATUS_SUCCESS, 0) X(STATUS_ALLOC_FAILED, 2) X(STATUS_EXECUTION_FAILED, 5) \
    X(CONFIG_MATCHING_ALG, 3) X(CONFIG_SOLVE_MODE, 4) X(CONFIG_PIVOT_TYPE, 7) \
    X(CONFIG_PIVOT_EPSILON, 9) X(CONFIG_HYBRID_MEMORY_MODE, 11) \
    X(CONFIG_HYBRID_DEVICE_MEMORY_LIMIT, 12) X(CONFIG_ND_NLEVELS, 17) \
    X(CONFIG_DETERMINISTIC_MODE, 24) \
    X(DATA_INFO, 0) X(DATA_NPIVOTS, 2) X(DATA_INERTIA, 3) X(DATA_USER_PERM, 9) \
    X(DATA_COMM_DEVICE, 11) X(DATA_COMM_HOST, 12) X(DATA_MEMORY_ESTIMATES, 13) \
    X(DATA_USER_ND_PARTITION_TREE, 21) \
    X(PHASE_ANALYSIS, 3) X(PHASE_FACTORIZATION, 4) X(PHASE_SOLVE, 1008) \
    X(MTYPE_GENERAL, 0) X(MTYPE_SYMMETRIC, 1) X(MTYPE_HERMITIAN, 2) \
    X(MTYPE_SPD, 3) X(MTYPE_HPD, 4) \
    X(MVIEW_FULL, 0) X(MVIEW_UPPER, 2) X(BASE_ZERO, 0) X(LAYOUT_COL_MAJOR, 0) \
    X(MATCHING_ALG_NONE, 0) X(PIVOT_DIAGONAL, 4) \
    X(SOLVE_MODE_NORMAL, 0) X(SOLVE_MODE_TRANSPOSE, 1) \
    X(SUM, 0) X(MAX, 1) X(MIN, 2)

/* X(name, parameters) for the function cudssName, which returns a status. Handles are pointers, and
 * enumerations int. */
#define DSS_FUNCTIONS(X) \
    X(Create, (void **)) X(Destroy, (void *)) \
    X(SetStream, (void *, cudaStream_t)) X(SetCommLayer, (void *, const char *)) \
    X(SetDeviceMemHandler, (void *, const struct dss_allocator *)) \
    X(ConfigCreate, (void **)) X(ConfigDestroy, (void *)) \
    X(ConfigSet, (void *, int, const void *, size_t)) \
    X(DataCreate, (void *, void **)) X(DataDestroy, (void *, void *)) \
    X(DataSet, (void *, void *, int, const void *, size_t)) \
    X(DataGet, (void *, void *, int, void *, size_t, size_t *)) \
    X(MatrixCreateCsr, (void **, int64_t, int64_t, int64_t, const void *, const void *, \
                        const void *, const void *, cudaDataType, cudaDataType, cudaDataType, int, \
                        int, int)) \
    X(MatrixCreateDn, (void **, int64_t, int64_t, int64_t, const void *, cudaDataType, int)) \
    X(MatrixDestroy, (void *)) \
    X(Execute, (void *, int, void *, void *, void *, void *, void *))
// clang-format on

#define DSS_ENUMERATOR(name, value) DSS_##name = (value),
enum { DSS_CONSTANTS(DSS_ENUMERATOR) };
#undef DSS_ENUMERATOR

/* cudssDeviceMemHandler_t */
struct dss_allocator {
    void *self;
    int (*allocate)(void *self, void **memory, size_t bytes, cudaStream_t stream);
    int (*release)(void *self, void *memory, size_t bytes, cudaStream_t stream);
    char name[64];
};

/* Half of cudssDistributedInterface_t. A `comm` points to a word that holds a communicator. */
struct dss_messages {
    int (*rank)(void *comm, int *rank);
    int (*size)(void *comm, int *size);
    int (*send)(const void *data, int count, cudaDataType type, int to, int tag, void *comm,
                cudaStream_t stream);
    int (*receive)(void *data, int count, cudaDataType type, int from, int tag, void *comm,
                   cudaStream_t stream);
    int (*broadcast)(void *data, int count, cudaDataType type, int root, void *comm,
                     cudaStream_t stream);
    int (*reduce)(const void *data, void *result, int count, cudaDataType type, int op, int root,
                  void *comm, cudaStream_t stream);
    int (*all_reduce)(const void *data, void *result, int count, cudaDataType type, int op,
                      void *comm, cudaStream_t stream);
    int (*scatter)(const void *data, const int *counts, const int *starts, cudaDataType type,
                   void *part, int count, cudaDataType part_type, int root, void *comm,
                   cudaStream_t stream);
    int (*split)(const void *comm, int colour, int key, void *new_comm);
    int (*release)(void *comm);
};

struct dss_layer {
    struct dss_messages device, host;
    int (*get_version)(libraryPropertyType part, int *value);
};

#define DSS_SLOT(name, parameters) int(*name) parameters; /* NOLINT(bugprone-macro-parentheses) */
struct dss_api {
    DSS_FUNCTIONS(DSS_SLOT)
};
#undef DSS_SLOT

/* The library's functions, or NULL, and then `why` says what to install. */
const struct dss_api *dss_open(struct fault *why);

/* A communicator of the layer in cudss_layer.c. Its first word points to itself, so its address
 * serves as a `comm`. */
struct dss_group {
    struct dss_group *self;
    const struct factor_owners *owners;
    MPI_Comm comm;
};

/* Makes the layer ready, and writes the path that cuDSS must open. Returns false with the fault
 * set.
 */
bool dss_open_layer(char *path, struct fault *fault);

#endif
