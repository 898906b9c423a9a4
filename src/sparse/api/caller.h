/* The caller's callbacks, which owners can invoke in the middle of an algorithm. */
#ifndef HOIST_SPARSE_API_CALLER_H
#define HOIST_SPARSE_API_CALLER_H

#include "dist/context/callbacks.h"
#include "dist/context/layout.h"
#include "sparse/matrix/vectors.h"

#include <hoist/solver.h>

struct callback {
    hoist_apply_function apply; /* NULL if there is none */
    void *user;
    void *x, *y; /* this rank's rows, in host memory */
};

struct monitor {
    hoist_monitor_function call; /* NULL if there is none */
    void *user;
    bool decides;
};

/* Sets the fault if `apply` is NULL or memory is short. */
struct callback callback_create(const struct layout *layout, struct scope *scope,
                                hoist_apply_function apply, void *user);

/* The callbacks that one call of the API may need. */
struct caller {
    const struct layout *layout;
    hoist_transpose op;
    struct callback matrix, preconditioner;
    struct monitor monitor;
    bool monitoring; /* the monitor is running */
};

/* On owners. The first two have the form of linear_map's `apply`, with a caller as `self`. */
void caller_apply_matrix(void *caller, const void *x, void *y);
void caller_apply_preconditioner(void *caller, const void *x, void *y);
hoist_reason caller_monitor(struct caller *caller, int64_t iteration, double norm);

/* On all ranks, once the owners need no more callbacks. */
void caller_attend(struct caller *caller);

/* The shape of the layout's vectors on an owner. */
struct vectors layout_vectors(const struct layout *layout);

/* Does the whole of a call that computes y = 2^exponent map(x) for the caller's arrays. `map` is
 * read on owners only, and is the identity if it has no `apply`. */
void caller_map_arrays(struct caller *caller, struct linear_map map, int exponent,
                       hoist_memory memory, const void *x, void *y);

/* Sets the fault unless `op` is one of the two that sparse routines take. */
void check_transpose(struct fault *fault, hoist_transpose op);

#endif
