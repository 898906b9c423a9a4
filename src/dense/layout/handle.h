/* What lies behind a hoist_dense, and the checks that begin every dense call. */
#ifndef HOIST_DENSE_LAYOUT_HANDLE_H
#define HOIST_DENSE_LAYOUT_HANDLE_H

#include "core/checks.h"
#include "dense/factor/algorithms.h"

struct hoist_dense {
    int references;
    hoist_context *context;
    struct scope scope;
    hoist_dense *parent; /* of a view */
    struct tiles tiles;
    uint64_t hash; /* of what all ranks know about it */
};

/* Sets the fault unless the range lies in the matrix, and returns a hash of both. */
uint64_t dense_check_range(struct fault *fault, const hoist_dense *matrix, hoist_range range);
struct tiles dense_range(const hoist_dense *matrix, hoist_range range);

/* The upper triangle of a Hermitian matrix is the lower one of its adjoint. */
static inline struct tiles as_lower(struct tiles t, hoist_triangle triangle)
{
    return tiles_op(t, triangle == HOIST_UPPER ? HOIST_CONJUGATE_TRANSPOSE : HOIST_NO_TRANSPOSE);
}

struct dense_call {
    struct call call;
    struct operands operands;
    struct fault *fault;
    uint64_t hash;
};

/* Begins a call on the matrices named by the letters of `names`. Returns false, and has reported
 * why, if all are NULL. */
bool dense_enter(struct dense_call *d, const char *function, const char *names,
                 const hoist_dense *const *matrices);

/* These set the fault. The first also has the ranks compare the value. */
void dense_check_choice(struct dense_call *d, const char *name, int value, int last);
void dense_check_length(struct dense_call *d, const char *what, int64_t length, int64_t wanted);
/* A Hermitian or unitary matrix has no plain transpose that is of any use. */
void dense_check_adjoint(struct dense_call *d, hoist_transpose op);

/* Agrees on the arguments, and returns whether this rank is an owner that should now do the work.
 */
bool dense_start(struct dense_call *d);

/* Releases the guests, and returns whether all went well. */
bool dense_finish(struct dense_call *d);

/* Releases the guests, and leaves the call. */
hoist_status dense_leave(struct dense_call *d);

#endif
