/* The interface between the LAPACK drop-in's two libraries: the front, which programs load and
 * which links only libc, and the service, which the front opens and which links libhoist. */
#ifndef HOIST_LAPACK_SERVICE_H
#define HOIST_LAPACK_SERVICE_H

#include "call.h"

enum outcome {
    SERVED,
    DECLINED, /* the input is as it was, and the call is to be passed on */
    FACTORED  /* A and IPIV hold the factors, and the solve is left to LAPACK */
};

enum { TEXT_BYTES = 512 };

struct service_reply {
    enum outcome outcome;
    char text[TEXT_BYTES]; /* the path that was taken, or why none was */
};

struct settings {
    int64_t offload_min, log;
};

/* One thread at a time may open and serve. */
struct service {
    /* Returns NULL, or what is wrong with the options. It opens no device. */
    const char *(*read_settings)(struct settings *settings);
    /* Opens the process's context, and gives its CUDA device or -1. Returns NULL, or why it did not
     * open, in a string that lasts. */
    const char *(*open)(int *device);
    /* The arguments are legal, and no matrix is empty. The work arrays are not touched. */
    void (*serve)(const struct invocation *call, struct service_reply *reply);
};

#define SERVICE_SYMBOL "hoist_lapack_service"

#endif
