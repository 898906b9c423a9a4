/* A grid finds its context through an attribute of its communicator, since the BLACS reuse their
 * context numbers.
 *
 * Destroying a context waits for all its ranks, and they may leave their grids in different orders:
 * blacs_exit goes by each rank's own numbers. So the end of a grid only gives back the device
 * memory. The context serves any other grid of the same ranks, and lasts until MPI_Finalize. */
#include "contexts.h"

#include "../../preload/preload.h"
#include "service.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

struct entry {
    MPI_Group group;
    hoist_context *context;   /* NULL if it did not open, and after MPI_Finalize has begun */
    char refusal[TEXT_BYTES]; /* why it did not open */
    struct entry *older;
};

static struct entry *newest, *last_used;
static int grid_key = MPI_KEYVAL_INVALID;

static void trim(const struct entry *entry)
{
    if (entry && entry->context)
        hoist_context_trim(entry->context);
}

static int leave_grid(MPI_Comm comm, int key, void *entry, void *unused)
{
    (void)comm, (void)key, (void)unused;
    trim(entry);
    return MPI_SUCCESS;
}

/* Newest first is the same order on all ranks that share two contexts. The entries stay, for the
 * grids that still point to them. */
static int close_contexts(MPI_Comm comm, int key, void *value, void *unused)
{
    (void)comm, (void)key, (void)value, (void)unused;
    for (struct entry *entry = newest; entry; entry = entry->older) {
        hoist_context_destroy(entry->context);
        entry->context = NULL;
        MPI_Group_free(&entry->group);
    }
    return MPI_SUCCESS;
}

/* MPI_Finalize deletes the attributes of MPI_COMM_SELF while MPI still works. */
static void create_keys(void)
{
    int final_key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, leave_grid, &grid_key, NULL);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, close_contexts, &final_key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, final_key, NULL);
    MPI_Comm_free_keyval(&final_key);
}

/* The host back end is slower than ScaLAPACK, so it is used only if the user has chosen a back end,
 * or has set offload_min to 0. */
static bool serves_only_on_gpus(void)
{
    enum { AUTO };
    int64_t backend, offload_min;
    return hoist_options_get(NULL, "backend", &backend) == HOIST_OK && backend == AUTO &&
           hoist_options_get(NULL, "offload_min", &offload_min) == HOIST_OK && offload_min != 0;
}

/* The library's log is off, since the drop-in logs each call itself. The lack of a GPU is no error,
 * and under `hoist run` the line at exit reports it. */
static void open_context(struct entry *entry, MPI_Comm grid)
{
    const bool only_gpus = serves_only_on_gpus();
    if (hoist_context_create(grid, only_gpus ? "log=0 backend=cuda" : "log=0", &entry->context) ==
        HOIST_OK)
        return;
    const char *message = hoist_error_message();
    const char *no_gpu = only_gpus ? strstr(message, "no usable GPU") : NULL;
    int rank;
    MPI_Comm_rank(grid, &rank);
    snprintf(entry->refusal, sizeof entry->refusal, "%s",
             no_gpu ? no_gpu : "Hoist did not open on this grid");
    if (rank == 0 && !(no_gpu && find_global(RUN_RECORD_SYMBOL)))
        fprintf(stderr, "hoist: this grid's ScaLAPACK calls are passed on: %s\n",
                no_gpu ? no_gpu : message);
}

static struct entry *find_entry(MPI_Comm grid)
{
    MPI_Group group;
    struct entry *entry = newest;
    MPI_Comm_group(grid, &group);
    for (int likeness; entry; entry = entry->older) {
        MPI_Group_compare(group, entry->group, &likeness);
        if (likeness != MPI_UNEQUAL)
            break;
    }
    MPI_Group_free(&group);
    return entry;
}

static struct entry *open_entry(MPI_Comm grid)
{
    struct entry *entry = malloc(sizeof *entry);
    int everywhere = entry != NULL;
    MPI_Allreduce(MPI_IN_PLACE, &everywhere, 1, MPI_INT, MPI_LAND, grid);
    if (!entry || !everywhere) {
        free(entry);
        return NULL;
    }
    *entry = (struct entry){.older = newest};
    newest = entry;
    MPI_Comm_group(grid, &entry->group);
    open_context(entry, grid);
    return entry;
}

hoist_context *context_of(MPI_Comm grid, const char **refusal)
{
    struct entry *entry = NULL;
    int attached;
    if (grid_key == MPI_KEYVAL_INVALID)
        create_keys();
    MPI_Comm_get_attr(grid, grid_key, &entry, &attached);
    if (!attached) {
        entry = find_entry(grid);
        entry = entry ? entry : open_entry(grid);
        if (!entry) {
            *refusal = "out of host memory";
            return NULL;
        }
        MPI_Comm_set_attr(grid, grid_key, entry);
    }
    if (!entry->context) {
        *refusal = *entry->refusal ? entry->refusal : "MPI is being finalized";
        return NULL;
    }
    /* Contexts share the GPUs, so the one that was used last frees its cached device memory. */
    if (entry != last_used)
        trim(last_used);
    last_used = entry;
    return entry->context;
}

int rank_in_context(const hoist_context *context)
{
    const struct entry *entry = newest;
    int rank;
    while (entry->context != context)
        entry = entry->older;
    MPI_Group_rank(entry->group, &rank);
    return rank;
}
