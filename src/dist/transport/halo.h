/* The halo of a vector on the owners: the entries that an owner reads but does not hold, its
 * ghosts, and their split-phase exchange, as in PETSc's MatMult for MPIAIJ. Owners exchange only
 * with their neighbours. Local numbers run through the owned entries and then the ghosts. */
#ifndef HOIST_DIST_TRANSPORT_HALO_H
#define HOIST_DIST_TRANSPORT_HALO_H

#include "dist/transport/partition.h"

/* Local numbers are 32-bit, so an owner's own entries and ghosts together stay below this. */
#define LOCAL_LIMIT ((int64_t)INT32_MAX - 1)

struct halo {
    struct scope scope;
    int references;
    struct owners *owners;
    hoist_type type;
    struct partition *partition;
    int64_t first, owned, ghosts;
    struct peers sources; /* the owners that hold this one's ghosts */
    struct peers readers; /* the owners that have its entries as ghosts */
    /* On the device: */
    int64_t *ghost_ids;  /* ascending */
    int32_t *sent_index; /* the local numbers that each reader wants */
    void *outgoing, *ghost_values;
    struct transfer transfer;
    /* The same for COLUMNS_AT_ONCE vectors, from the first exchange of several on. */
    struct wide_halo {
        bool reserved;
        void *outgoing, *ghost_values;
        struct transfer transfer;
    } wide;
};

/* Makes the halo for `count` global numbers in device memory, and writes their local numbers.
 * Collective; returns NULL on all owners after a fault. */
struct halo *halo_create(struct owners *owners, hoist_type type, struct partition *partition,
                         const int64_t *global, int64_t count, int32_t *local);
struct halo *halo_retain(struct halo *halo);
void halo_release(struct halo *halo);

/* Fetches the ghosts of x into ghost_values. Kernels launched in between overlap the exchange. */
void halo_begin(const struct halo *halo, const void *x);
void halo_end(const struct halo *halo);

/* The same for up to COLUMNS_AT_ONCE vectors, in one message to each reader. Ghost i of vector j
 * arrives at wide.ghost_values[count * i + j]. The first such exchange agrees on its memory. */
void halo_begin_many(struct halo *halo, void *const *x, int count);
void halo_end_many(const struct halo *halo);

/* The whole exchange, into x[owned] up to x[owned + ghosts]. */
void halo_extend(const struct halo *halo, void *x);

#endif
