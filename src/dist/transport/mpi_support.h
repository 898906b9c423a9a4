/* Whether device pointers may go to MPI. An MPI that cannot take one crashes or aborts, which no
 * error handler catches, so this is found out without sending any. */
#ifndef HOIST_DIST_TRANSPORT_MPI_SUPPORT_H
#define HOIST_DIST_TRANSPORT_MPI_SUPPORT_H

#include "dist/transport/transport.h"

/* Why device pointers should not go to MPI, the most certain cause first. Those up to
 * SUPPORT_SWITCHED_OFF also refuse an explicit transport=direct. */
enum support {
    SUPPORT_DENIED,
    SUPPORT_NOT_IN_UCX,
    SUPPORT_SWITCHED_OFF,
    SUPPORT_NOT_STATED,
    SUPPORT_NOT_THROUGH_UCX,
    SUPPORT_HIDDEN_DEVICES,
    SUPPORT_KNOWN
};

/* The running MPI: its MPI_Get_library_version, and its or UCX's symbols by name, or NULL. */
struct mpi_library {
    const char *version;
    void *(*find)(const char *symbol);
};

/* `peers_visible` says that this process sees the devices of the other owners on its node. */
enum support library_support(const struct mpi_library *mpi, bool peers_visible);

/* The least support that any rank of the channel has. Collective. */
enum support channel_support(const struct channel *channel);

/* The cause in words, and what to do about it. */
const char *support_advice(enum support support);

#endif
