/* A grid finds its context through an attribute of its communicator, since the BLACS reuse their
 * context numbers.
 *
 * Destroying a context waits for all its ranks, and they may leave their grids in different orders:
 * blacs_exit goes by each rank's own numbers. So the end of a grid only gives back the device
 * memory. The context serves any other grid of the same ranks, and lasts until MPI_Finalize. */
#include "contexts.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

struct entry {
    MPI_Group group;
    hoist_context *context; /* NULL if it did not open, and after MPI_Finalize has begun */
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
    int everywhere = entry != NULL, rank;
    MPI_Allreduce(MPI_IN_PLACE, &everywhere, 1, MPI_INT, MPI_LAND, grid);
    if (!entry || !everywhere) {
        free(entry);
        return NULL;
    }
    *entry = (struct entry){.older = newest};
    newest = entry;
    MPI_Comm_group(grid, &entry->group);
    MPI_Comm_rank(grid, &rank);
    /* The drop-in writes the one line of each call itself. */
    if (hoist_context_create(grid, "log=0", &entry->context) != HOIST_OK && rank == 0)
        fprintf(stderr, "hoist: this grid's ScaLAPACK calls are passed on: %s\n",
                hoist_error_message());
    return entry;
}

hoist_context *context_of(MPI_Comm grid)
{
    struct entry *entry = NULL;
    int attached;
    if (grid_key == MPI_KEYVAL_INVALID)
        create_keys();
    MPI_Comm_get_attr(grid, grid_key, &entry, &attached);
    if (!attached) {
        entry = find_entry(grid);
        entry = entry ? entry : open_entry(grid);
        if (!entry)
            return NULL;
        MPI_Comm_set_attr(grid, grid_key, entry);
    }
    /* Contexts share the cards, so one at rest must not sit on their memory. */
    if (entry != last_used)
        trim(last_used);
    last_used = entry;
    return entry->context;
}
