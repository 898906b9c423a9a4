/* What the preloaded front and the service that it opens know of each other. */
#ifndef HOIST_SCALAPACK_SERVICE_H
#define HOIST_SCALAPACK_SERVICE_H

#include "call.h"

/* Index 0 is for rows and 1 for columns. All are -1 on a rank outside the grid. */
struct grid {
    int shape[2], own[2];
};

/* The program's own ScaLAPACK. */
struct stock {
    void (*pass_on)(const struct invocation *call);
    any_function blacs_get, blacs_to_communicator;
};

enum outcome {
    SERVED,
    DECLINED, /* nothing was written, and the call is to be passed on */
    REJECTED  /* ScaLAPACK has already reported an illegal argument, and INFO is set */
};

enum { TEXT_BYTES = 512 };

struct verdict {
    enum outcome outcome;
    char text[TEXT_BYTES]; /* the path that was taken, or why none was */
};

struct settings {
    int64_t offload_min, log;
};

struct offer {
    const struct stock *stock;
    const struct invocation *call;
    struct grid grid;
    const char *reason; /* NULL, or why this rank already wants to pass the call on */
};

struct service {
    /* Returns NULL, or what is wrong with the options. It opens no device. */
    const char *(*read_settings)(struct settings *settings);
    /* A grid's standing is NULL until its ranks have agreed, then empty if its calls may be
     * served, or else the reason why none is. It ends with the grid, and is not copied. */
    const char *(*standing)(const struct stock *stock, int context);
    void (*set_standing)(const struct stock *stock, int context, const char *standing);
    /* Collective on the grid, with the same outcome on all its ranks. */
    void (*serve)(const struct offer *offer, struct verdict *verdict);
};

#define SERVICE_SYMBOL "hoist_scalapack_service"

#endif
