/* The state of one attempt at a call, and the matrices that it makes.
 *
 * A call is passed on after any failure that leaves its input as it was. So it is first tried
 * `staged`: what replaces an input is finished on the device, and only then copied over it. If the
 * device has no room for that, the second attempt writes straight to the caller's arrays. */
#ifndef HOIST_LAPACK_JOB_H
#define HOIST_LAPACK_JOB_H

#include "service.h"

#include <hoist/factor.h>

enum { MOST_MATRICES = 4 };

/* The steps below do nothing once `status` is an error, and then give NULL. */
struct job {
    const struct invocation *call;
    hoist_context *context;
    bool staged;
    void *list; /* room for a pivot or a value of each row or column */
    hoist_status status;
    const char *refusal; /* why a call that has not failed is passed on all the same */
    int64_t info;
    bool only_factored;
    int64_t harmless_bytes; /* of the context's bytes_out, those that have replaced no input */
    hoist_dense *matrices[MOST_MATRICES];
    int matrix_count;
};

enum part { WHOLE, LOWER, UPPER };

/* A part of a caller's array. A triangle is moved with the square blocks on its diagonal. */
struct array {
    void *data;
    int64_t leading, rows, columns;
    enum part part;
};

/* The call's A, or the triangle of it that UPLO names. */
struct array array_a(const struct invocation *call);

static inline hoist_triangle triangle_of(const struct invocation *call)
{
    return letter(call->uplo) == 'U' ? HOIST_UPPER : HOIST_LOWER;
}

hoist_dense *job_wrap(struct job *job, struct array array);
hoist_dense *job_upload(struct job *job, struct array array);

/* Where a result that replaces an input is computed: on the device if the job is staged, and else
 * in the array. job_deliver then completes the array. */
hoist_dense *job_output(struct job *job, struct array array);
hoist_dense *job_in_place(struct job *job, struct array array);
void job_deliver(struct job *job, const hoist_dense *matrix, struct array array);

/* Copies from the device, staged or not. */
void job_download(struct job *job, const hoist_dense *matrix, struct array array);

/* Declares that the input is still intact, whatever has been written so far. */
void job_mark_intact(struct job *job);
bool job_is_intact(const struct job *job);

/* Writes the first `count` doubles of `list` to W, in the call's precision. */
void job_store_values(const struct job *job, int64_t count);

void job_release(struct job *job);

/* The routines. */
void run_factorization(struct job *job);
void run_eigensolver(struct job *job);
void run_svd(struct job *job);

#endif
