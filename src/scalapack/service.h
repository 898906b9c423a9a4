/* The interface between the drop-in's two libraries: the front, which programs load and which links
 * only libc, and the service, which the front opens and which links libhoist. */
#ifndef HOIST_SCALAPACK_SERVICE_H
#define HOIST_SCALAPACK_SERVICE_H

#include "call.h"

/* A communicator of any MPI. It is an int or a pointer, and travels in a register either way. */
typedef uintptr_t any_communicator;

/* Index 0 is for rows and 1 for columns. All are -1 on a rank outside the grid. */
struct grid {
    int shape[2], own[2];
};

/* The program's own ScaLAPACK. */
struct scalapack_library {
    void (*pass_on)(const struct invocation *call);
    any_function blacs_get, blacs_to_communicator;
};

enum outcome {
    SERVED,
    DECLINED, /* nothing was written, and the call is to be passed on */
    REJECTED  /* ScaLAPACK has already reported an illegal argument, and INFO is set */
};

enum { TEXT_BYTES = 512 };

struct service_reply {
    enum outcome outcome;
    char text[TEXT_BYTES]; /* the path that was taken, or why none was */
};

struct settings {
    int64_t offload_min, log;
};

struct service_request {
    const struct scalapack_library *scalapack;
    const struct invocation *call;
    struct grid grid;
};

/* A call of one of ELPA's solvers, whose matrices all have one block-cyclic layout. */
struct elpa_problem {
    hoist_type type;
    any_communicator comm;
    struct grid grid;
    int order, vectors, block, leading;
    void *a, *b, *q, *ev; /* b is NULL for a standard problem */
    bool b_is_inverse_factor;
};

struct grid_binding {
    int owners;
    bool is_owner;
    int device; /* the CUDA device that this rank drives, or -1 */
};

struct service {
    /* Returns NULL, or what is wrong with the options. It opens no device. */
    const char *(*read_settings)(struct settings *settings);
    /* Opens the grid's context. Collective. Returns NULL, or on all ranks why it did not open, in a
     * string that lasts. */
    const char *(*open)(any_communicator grid, struct grid_binding *binding);
    /* Collective on a grid that is open, with the same outcome on all its ranks. */
    void (*serve)(const struct service_request *request, struct service_reply *reply);
    void (*serve_elpa)(const struct elpa_problem *problem, struct service_reply *reply);
};

#define SERVICE_SYMBOL "hoist_scalapack_service"

#endif
