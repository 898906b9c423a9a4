/* The frame of every dense call: dense_enter, checks of the arguments, dense_start, the owners'
 * work, and dense_leave. A call with results for all ranks ends with dense_finish and call_leave
 * instead. */
#ifndef HOIST_DENSE_API_CALL_H
#define HOIST_DENSE_API_CALL_H

#include "core/checks.h"
#include "dense/api/handle.h"
#include "dense/layout/operands.h"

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
