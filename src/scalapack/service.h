/* The interface between the drop-in's two libraries: the front, which programs load and which links
 * only libc, and the service, which the front opens and which links libhoist. */
#ifndef HOIST_SCALAPACK_SERVICE_H
#define HOIST_SCALAPACK_SERVICE_H

#include "call.h"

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
    const char *reason; /* NULL, or why this rank already wants to pass the call on */
};

struct service {
    /* Returns NULL, or what is wrong with the options. It opens no device. */
    const char *(*read_settings)(struct settings *settings);
    /* A grid's status is NULL until its ranks have agreed, then empty if its calls may be served,
     * or else the reason why none is. It lasts as long as the grid, and the string is not copied.
     */
    const char *(*grid_status)(const struct scalapack_library *scalapack, int context);
    void (*set_grid_status)(const struct scalapack_library *scalapack, int context,
                            const char *grid_status);
    /* Collective on the grid, with the same outcome on all its ranks. */
    void (*serve)(const struct service_request *request, struct service_reply *reply);
};

#define SERVICE_SYMBOL "hoist_scalapack_service"

#endif
