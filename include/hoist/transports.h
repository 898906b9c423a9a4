/* How fast a context's owners exchange device data. */
#ifndef HOIST_TRANSPORTS_H
#define HOIST_TRANSPORTS_H

#include <hoist/context.h>

typedef struct hoist_transports {
    size_t size;
    /* Bytes a second that the slowest owner sends while all pass a message of up to 8 MiB to the
     * next. 0 for a transport that is not available, and for both with one owner. */
    double staged, direct;
    char advice[256]; /* if several owners stage: why, and how to turn direct transfers on */
} hoist_transports;

/* Times both transports, and changes nothing. Collective. */
HOIST_API hoist_status hoist_context_measure_transports(hoist_context *context,
                                                        hoist_transports *transports);

#endif
