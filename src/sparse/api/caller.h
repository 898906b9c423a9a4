/* The caller's callbacks, which owners can have all ranks run in the middle of an algorithm. */
#ifndef HOIST_SPARSE_API_CALLER_H
#define HOIST_SPARSE_API_CALLER_H

#include "dist/context/callbacks.h"
#include "dist/context/layout.h"
#include "sparse/matrix/operator.h"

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

enum callback_role { CALLBACK_MATRIX, CALLBACK_PRECONDITIONER, CALLBACK_ROLES };

/* The callbacks that one call of the API may need. */
struct caller {
    const struct layout *layout;
    hoist_transpose op;
    struct callback callbacks[CALLBACK_ROLES];
    struct monitor monitor;
    const struct layout *domain; /* of x in caller_apply_to_arrays; NULL stands for `layout` */
    bool monitoring;             /* the monitor is running */
    struct callback_operator {
        struct linear_operator op;
        struct caller *caller;
        enum callback_role role;
    } operators[CALLBACK_ROLES];
};

/* On owners: a callback as an operator, which lasts as long as the caller; NULL on guests. */
const struct linear_operator *caller_operator(struct caller *caller, enum callback_role role);

/* On owners: runs the monitor on all ranks, and returns what it says. */
hoist_reason caller_monitor(struct caller *caller, int64_t iteration, double norm);

/* On all ranks, once the owners need no more callbacks. Guests run the callbacks in here. */
void caller_serve(struct caller *caller);

/* The space of the layout's vectors on an owner. */
struct vector_space layout_vector_space(const struct layout *layout);

/* A vector of that space on an owner, and NULL on a guest. */
void *layout_new_vector(const struct layout *layout, struct scope *scope);

/* The caller's inputs and outputs: `count` columns of each, whose starts are a pitch of bytes
 * apart. */
struct caller_columns {
    hoist_memory memory;
    int64_t count;
    const void *in;
    void *out;
    int64_t in_pitch, out_pitch;
};

/* Sets the fault if the arguments cannot be such columns of the layout. Messages use the names. */
struct caller_columns caller_check_columns(const struct layout *layout, hoist_memory memory,
                                           int64_t count, const char *in_name, const void *in,
                                           int64_t in_leading, const char *out_name, void *out,
                                           int64_t out_leading);

/* Up to `most` of them, from `first` on. */
struct caller_columns caller_some_columns(struct caller_columns all, int64_t first, int64_t most);

/* How many of `count` columns the owners have room for, if each takes `vectors` vectors; at least
 * one. Collective on the context. */
int64_t layout_columns_at_once(const struct layout *layout, int64_t count, int64_t vectors);

/* As layout_new_vector: on a guest the columns are NULL. */
struct multivector layout_new_columns(const struct layout *layout, int64_t count,
                                      struct scope *scope);

/* Does the whole of a call that computes y = 2^exponent op x for the caller's arrays. `op` is read
 * on owners only, and NULL is the identity. */
void caller_apply_to_arrays(struct caller *caller, const struct linear_operator *op, int exponent,
                            hoist_memory memory, const void *x, void *y);
void caller_apply_to_columns(struct caller *caller, const struct linear_operator *op, int exponent,
                             struct caller_columns columns);

/* Sets the fault unless `op` is one of the two that sparse routines take. */
void check_transpose(struct fault *fault, hoist_transpose op);

#endif
