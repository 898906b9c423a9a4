/* What the parts of bench_batch share. */
#ifndef HOIST_BENCH_BATCH_BENCH_H
#define HOIST_BENCH_BATCH_BENCH_H

#include "gpu/blas.h"

#include <complex.h>
#include <hoist/batch.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_REPEATS = 99, RATIO_LIMIT = 30 };

struct settings {
    const char *options;
    int repeats;     /* after one run to warm up */
    int64_t divisor; /* of every count */
    bool on_gpu;
    bool brief; /* for the sweep: smaller samples, fewer repeats of long runs, and no details */
};

/* measure.c */

/* These end the program; unlike those of require.h, they need no MPI. */
void demand(bool condition, const char *message);
void succeed(hoist_status status);
void *host_zeros(int64_t count, size_t size);
void *device_array(hoist_queue *queue, int64_t bytes);
/* Copies a multiple of 4 bytes, and waits. */
void copy_bytes(hoist_queue *queue, hoist_memory from_memory, const void *from,
                hoist_memory to_memory, void *to, int64_t bytes);
int64_t number_within(const char *text, int64_t least, int64_t most);
hoist_queue_state state_of(const hoist_queue *queue);
double wall_seconds(void);
double median(double *samples, int count);
/* The larger of the two, or NaN if either is. */
double worse(double x, double y);

/* One contender's result. `seconds` is 0 if it could not run. */
struct score {
    const char *name;
    double seconds, residual, orthogonality;
    int64_t workspace;
};

void print_score(struct score score);
bool is_accurate(struct score hoist, struct score baseline);
/* Prints Hoist's speed-up over the baseline, and returns whether its accuracy is within limits. */
bool print_verdict(struct score hoist, struct score baseline);
/* The faster of those that ran. */
struct score faster(struct score x, struct score y);

/* batches.c */

enum task {
    LU_FACTORS,
    LU_SOLVES,
    CHOLESKY_FACTORS,
    CHOLESKY_SOLVES,
    QR_FACTORS,
    FITS,
    MIXED_FITS,
    EIGENPAIRS,
    PENCILS,
    PRODUCTS,
    THREAD_QUEUES
};

/* A is m by n. Solves, fits and products have `sides` columns in B. */
struct row {
    const char *name;
    enum task task;
    hoist_type type;
    int64_t count, m, n, sides;
};

static inline bool is_solve(const enum task task)
{
    return task == LU_SOLVES || task == CHOLESKY_SOLVES;
}

/* A row's batch on the device. Mixed sizes are padded unless the kind is HOIST_POINTERS. */
struct batches {
    const struct settings *settings;
    struct row row;
    hoist_queue *queue; /* owns the arrays */
    hoist_batch_kind kind;
    int operands;
    struct operand {
        hoist_batch batch;
        void *pristine, *entries;
        int64_t bytes, period_entries, *starts; /* the last two, of the members that differ */
    } operand[3];
    void *list;         /* the pivots, values or tau */
    void *info, *zeros; /* an int64_t for each member */
};

struct batches batches_create(const struct settings *settings, struct row row,
                              hoist_batch_kind kind);
void batches_destroy(struct batches *b);
/* Puts the inputs back from operand `first` on, and zeros into `info`. */
void batches_reset(const struct batches *b, int first);
/* Device pointers to `count` arrays that lie `bytes` apart. */
void *pointer_array(hoist_queue *queue, void *first, int64_t bytes, int64_t count);

/* A matrix in host memory, which the caller frees. */
struct matrix {
    int64_t m, n;
    double complex *at;
};
#define AT(a, i, j) ((a).at[(i) + (j) * (a).m])

struct matrix matrix_zeros(int64_t m, int64_t n);
/* One member's matrices as they were made and as they are now, without padding. */
struct matrix member_input(const struct batches *b, int operand, int64_t k);
struct matrix member_output(const struct batches *b, int operand, int64_t k);
struct matrix member_list(const struct batches *b, int64_t k);
/* Counted from 0. The vendor's are `narrow`, with 32 bits. The caller frees them. */
int64_t *member_pivots(const struct batches *b, int64_t k, bool narrow);

/* accuracy.c */

/* Sets the worst ratios of a sample of the members. The residual is NaN if any member failed. */
void judge_sample(const struct batches *b, bool narrow_pivots, struct score *score);

/* timing.c */

typedef void batch_call(const struct batches *b, void *state);
/* Times the call, which works on the batches' queue or its stream, and judges its results. */
struct score time_call(const char *name, const struct batches *b, batch_call *call,
                       void *vendor_state);
struct score time_hoist(const char *name, const struct batches *b);
/* The best of the vendor's routines for the task, if there is a GPU. */
struct score time_best_vendor(const struct batches *b);

/* sweep.c */

/* Takes triples of lists: routines, types and orders. Returns whether all were accurate. */
bool run_sweep(const struct settings *settings, int count, char *const *lists);

/* threads.c */

bool run_thread_row(const struct settings *settings, struct row row);

/* One thread's view of a queue or a stream. The matrices are square, of doubles. */
struct arithmetic {
    void *state;
    void (*multiply)(void *state, int n, const double *a, const double *b, double *c);
    void (*add)(void *state, int n, double alpha, const double *a, double *b); /* B = alpha A + B */
    void (*axpy)(void *state, int n, double alpha, const double *x, double *y);
};

/* vendor.c, in builds with CUDA */

struct score time_vendor(const struct batches *b);
void print_vendor_versions(void);
/* The seconds between events before and after the call. */
double time_on_stream(const struct batches *b, batch_call *call, void *state);
struct arithmetic cublas_open(hoist_queue *queue);
void cublas_close(struct arithmetic arithmetic);

#endif
