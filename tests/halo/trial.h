/* Random halos that every rank knows whole, and exchanges on them that are judged bit for bit. */
#ifndef HOIST_TESTS_HALO_TRIAL_H
#define HOIST_TESTS_HALO_TRIAL_H

#include "support.h"

enum shape {
    SCATTERED, /* any entries, with repeats and the rank's own */
    HOLES,     /* the same, but even ranks own nothing unless last, and every third has no ghosts */
    CHAIN,     /* only entries of the next rank, and none on the last */
    CROWDED,   /* all name the same three entries, many times */
    NOTHING,   /* no entries at all */
    SHAPES
};

enum direction { FORWARD, REVERSE };

/* Set the leading fields, then call trial_deal or trial_open. */
struct trial {
    hoist_context *context;
    hoist_queue *queue;
    hoist_type type;
    int components, index_base;
    enum shape shape;
    int64_t size;                         /* about the entries of a rank */
    int64_t *owned_starts, *ghost_starts; /* for each rank, and the totals */
    int64_t *indices;                     /* of all ranks' ghosts, from 0 */
    hoist_halo_layout layout;
    hoist_halo *halo;
};

void trial_deal(struct trial *t);
void trial_open(struct trial *t);

/* This rank's part of an array: before an exchange, as it should be after it, and for Hoist. */
struct array {
    int64_t bytes;
    const void *before, *after;
    void *data;
};

struct run {
    const struct trial *trial;
    enum direction direction;
    hoist_memory memory;
    struct array owned, ghosts;
};

/* Draws new values. On a device, the copies that bring them may still be on the queue. */
struct run run_prepare(const struct trial *t, enum direction direction, hoist_memory memory);
hoist_status run_begin(const struct run *r);
/* Checks both arrays, which must be unchanged unless `delivered`, and frees them. */
void run_judge(const struct run *r, bool delivered);
/* Prepares, begins, ends and judges. */
void run_whole(const struct trial *t, enum direction direction, hoist_memory memory);

hoist_queue *open_queue(const hoist_context *context);
hoist_queue_state state_of(const hoist_queue *queue);

#endif
