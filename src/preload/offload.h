/* What the drop-ins share: whether a call pays on the GPU, and the record of what became of it.
 * It needs only libc, and takes no lock; a site that threads share needs one around offload_decide
 * and offload_open.
 *
 * A decision is a function of the call and the site alone. So ranks that start with the same site
 * and make the same calls decide alike with no message, and so does the next run. */
#ifndef HOIST_PRELOAD_OFFLOAD_H
#define HOIST_PRELOAD_OFFLOAD_H

#include "preload.h"

/* What offload_min reads as when it is not given. */
enum { OFFLOAD_AUTO = -1 };

enum work_kind {
    PRODUCT_WORK,       /* the level-3 BLAS, and solves with given factors */
    FACTORIZATION_WORK, /* LU, Cholesky, QR, inverses, and the reduction of a pencil */
    SPECTRUM_WORK       /* eigenproblems and the SVD */
};

struct offload_cost {
    enum work_kind kind;
    bool single;   /* in single precision */
    int64_t order; /* what offload_min is compared with, usually the least dimension */
    double flops;  /* real ones, so four times the usual count in a complex type */
    double bytes;  /* sent to the GPU plus fetched from it */
};

/* A card's peak rates in GFLOP/s, and how many cards the process sees. */
struct offload_card {
    int single_rate, double_rate, visible;
};

/* The processes that make calls together: a BLACS grid, or one process. */
struct offload_site {
    int64_t offload_min; /* or OFFLOAD_AUTO */
    int ranks;
    int threads;    /* of each rank's BLAS */
    int node_ranks; /* the job's on a node, which may all want its GPUs */
    int owners;     /* the ranks that drive a card; 0 until the GPU is open */
    struct offload_card card;
    double forgone; /* modelled seconds that an open GPU would have saved so far */
};

/* A site as this process sees it, with its GPU closed and taken to be fast. It reads the
 * environment, so ranks must then agree on the largest `threads` and `node_ranks`. */
struct offload_site offload_site(int ranks, int64_t offload_min);

/* Returns NULL if the call should be served, and else why not, in a string that lasts. If it is
 * passed on only because the GPU is closed, it counts toward opening it.
 *
 * After NULL at a site whose `owners` is 0, open the GPU, call offload_open, and decide again. */
const char *offload_decide(struct offload_site *site, const struct offload_cost *cost);

/* The rates of the CUDA device of that index, from its attributes. It starts the driver, so only an
 * owner should ask. For the host back end pass -1, which gives the rates that a closed site
 * assumes.
 */
struct offload_card offload_read_card(int device);

void offload_open(struct offload_site *site, int owners, struct offload_card card);

/* Whether the line at exit should name the call if it is passed on. */
bool offload_is_large(int64_t offload_min, const struct offload_cost *cost);

/* Hands a finished call to hoist_run_record, or outside `hoist run` does nothing. Any thread. */
void offload_record(const struct run_call *call);

/* How many calls that a drop-in has taken or passed on are running in this thread. Their own inner
 * calls reach the drop-ins too, and are passed on. */
int *offload_depth(void);

/* Seconds from a steady clock, for the record and the log only. */
double offload_clock(void);

#endif
