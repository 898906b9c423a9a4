/* A context binds the ranks of a communicator to devices, and owns their memory pools. */
#ifndef HOIST_CONTEXT_H
#define HOIST_CONTEXT_H

#include <hoist/queue.h>
#include <mpi.h>

typedef struct hoist_context hoist_context;

/* Divides the ranks of `comm` into teams, one owner each, and opens the owners' devices. Takes the
 * options of scope HOIST_SCOPE_CONTEXT; all but `devices` and `memory_limit` must be the same on
 * every rank. Collective. `comm` is duplicated. On failure *context is NULL. */
HOIST_API hoist_status hoist_context_create(MPI_Comm comm, const char *options,
                                            hoist_context **context);

/* Makes a context of this process alone, which never calls MPI: that need not be running, and may
 * start or end meanwhile. It does all that other contexts do, except halos. The ranks of a launcher
 * spread over their node's devices. Not collective. On failure *context is NULL. */
HOIST_API hoist_status hoist_context_create_serial(const char *options, hoist_context **context);

/* Gives up the handle; the context lives on until the last object made from it is destroyed, which
 * must be before MPI_Finalize. Collective. NULL is allowed. */
HOIST_API hoist_status hoist_context_destroy(hoist_context *context);

/* Gives back the device memory that this rank's pool holds but no object uses. Not collective. */
HOIST_API hoist_status hoist_context_trim(hoist_context *context);

/* Makes a queue on the device of this rank's team, with the context's options. A guest then opens
 * that device itself. The queue may outlive the context. Not collective. */
HOIST_API hoist_status hoist_context_create_queue(const hoist_context *context,
                                                  hoist_queue **queue);

/* Where one rank's work runs. It holds no pointers, so it can be sent as bytes. */
typedef struct hoist_binding {
    size_t size;
    int team;              /* the team's number, from 0 */
    int teams;             /* the number of teams in the context */
    int owner;             /* the rank that drives the team's device; other members are guests */
    int device;            /* the device's index, as the owner sees it */
    int64_t device_memory; /* bytes */
    char host[64];
    char backend[16];   /* "cuda" or "host" */
    char transport[16]; /* between owners: "direct", "staged", or "none" with one owner */
    char device_name[96];
    char device_uuid[48];
    char device_pci[24];
} hoist_binding;

/* Describes the calling rank. Not collective. */
HOIST_API hoist_status hoist_context_get_binding(const hoist_context *context,
                                                 hoist_binding *binding);

/* Totals for one rank since the context was made. They are zero on a guest. */
typedef struct hoist_counters {
    size_t size;
    int64_t bytes_in;           /* callers' arrays taken from the team */
    int64_t bytes_out;          /* callers' arrays delivered to the team */
    int64_t messages_sent;      /* point-to-point, to other owners */
    int64_t bytes_sent;         /* in those messages */
    int64_t device_allocations; /* times that the pool asked the device for memory */
    int64_t device_bytes;       /* held by the pool now */
    int64_t device_bytes_peak;  /* the most that it has held */
    int64_t device_bytes_used;  /* the part that objects occupy now */
    /* The part of bytes_in and bytes_out that passed through host memory: all but the arrays that
     * an owner holds on its own device. */
    int64_t bytes_through_host;
} hoist_counters;

/* Reads the calling rank's counters. Not collective. */
HOIST_API hoist_status hoist_context_get_counters(const hoist_context *context,
                                                  hoist_counters *counters);

#endif
