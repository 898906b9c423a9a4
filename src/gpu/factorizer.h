/* The contract of a library that factors sparse matrices in an order that it is given.
 *
 * The first owner holds the matrix and the vectors, in device memory. All owners of the problem's
 * communicator make every call, and the library spreads the factor over them. A call does nothing
 * after a fault, so the owners must agree before each. */
#ifndef HOIST_GPU_FACTORIZER_H
#define HOIST_GPU_FACTORIZER_H

#include "gpu/gpu.h"

#include <mpi.h>

/* The owners that share a factor. */
struct factor_owners {
    MPI_Comm comm;
    int rank, size;
    /* Sends device memory to the owner `peer` or, unless `out`, receives from it. It has ended when
     * it returns. */
    void (*transfer)(void *self, bool out, int peer, void *data, int64_t bytes);
    void *self;
};

/* Of a Hermitian matrix only the upper triangle is given. LU has a symmetric pattern. */
enum factor_form { SPARSE_LU, SPARSE_LDL, SPARSE_CHOLESKY, FACTOR_FORMS };

/* The device arrays are the first owner's, and must last as long as the factor. */
struct factor_problem {
    hoist_type type;
    enum factor_form form;
    bool repeatable; /* the same values must give the same bits */
    int64_t n, entries;
    const int64_t *starts; /* on the device, in CSR form with sorted rows and a full diagonal */
    const int32_t *columns;
    const void *values;
    /* On every owner's host: the unknowns as they are eliminated, and the sizes of the nodes of
     * their dissection tree, by level from the leaves to the root. */
    const int32_t *order, *tree;
    int levels;
    int64_t factor_bytes;               /* that the factor's entries alone take */
    int64_t spare_bytes;                /* of the device, which the factor must leave free */
    const struct factor_owners *owners; /* NULL for one; it must last as long as the factor */
};

/* What a factorization found. The matrix's entries are taken to lie around one. */
struct factor_outcome {
    bool done;           /* false if it broke down, as Cholesky may; that is no fault */
    bool in_host_memory; /* all or some of the factor */
    int64_t negative;    /* pivots, of a Hermitian matrix */
    int64_t small;       /* pivots below the threshold, which were replaced */
    int64_t small_row;   /* one of them, or -1 if that is not known */
};

struct factor_pivots {
    double threshold;
    bool fixes; /* a small pivot becomes about one, not the threshold; needs `searches` */
};

struct library_factor;

struct factorizer {
    const char *name;
    bool searches; /* for pivots in the whole remaining matrix, so it is stable in any order */
    bool spreads;  /* over several owners */
    /* Opens the library. If it cannot, `why` says what to install. Any thread may call it. */
    bool (*load)(struct fault *why);
    /* Optional: does now what would slow a process's first such factorization down. It does not
     * communicate. */
    void (*warm_up)(struct gpu *gpu, hoist_type type, enum factor_form form);
    /* The symbolic phase. It returns NULL with the fault set or, with `refusal` set instead, if the
     * factor is beyond the memory or the limits of this library. */
    struct library_factor *(*analyse)(struct gpu *gpu, const struct factor_problem *problem,
                                      struct fault *refusal);
    /* Of the present values. The outcome is the first owner's. */
    struct factor_outcome (*factor)(struct library_factor *factor, struct factor_pivots pivots);
    /* X = A^-1 B or, for a matrix that is not Hermitian, the same with its transpose. The `count`
     * columns lie one after another, and b is overwritten. */
    void (*solve)(struct library_factor *factor, bool transposed, int64_t count, void *b, void *x);
    void (*destroy)(struct library_factor *factor);
};

#endif
