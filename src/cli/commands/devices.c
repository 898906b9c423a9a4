/* `hoist devices`: where each rank of this launch would run its solves. */
#include "commands/command.h"
#include "common/arguments.h"
#include "common/libraries.h"

#include <hoist/transports.h>
#include <stdlib.h>
#include <string.h>

enum { COLUMNS = 9, CELL_SIZE = sizeof((hoist_binding){0}.device_name) };

struct row {
    char cells[COLUMNS][CELL_SIZE];
};

static const struct row heading = {
    {"rank", "host", "role", "team", "device", "uuid", "pci", "memory", "transport"}};

static struct row describe(int rank, const hoist_binding *binding)
{
    struct row row = {0};
    snprintf(row.cells[0], CELL_SIZE, "%d", rank);
    snprintf(row.cells[1], CELL_SIZE, "%s", binding->host);
    snprintf(row.cells[2], CELL_SIZE, "%s", binding->owner == rank ? "owner" : "guest");
    snprintf(row.cells[3], CELL_SIZE, "%d", binding->team);
    snprintf(row.cells[4], CELL_SIZE, "%s", binding->device_name);
    snprintf(row.cells[5], CELL_SIZE, "%s", binding->device_uuid);
    snprintf(row.cells[6], CELL_SIZE, "%s", binding->device_pci);
    snprintf(row.cells[7], CELL_SIZE, "%.1fG", (double)binding->device_memory / 0x1p30);
    snprintf(row.cells[8], CELL_SIZE, "%s", binding->transport);
    return row;
}

static void print_table(const struct row *rows, int count)
{
    int widths[COLUMNS] = {0};
    for (int i = 0; i < count; i++) {
        for (int column = 0; column < COLUMNS; column++) {
            const int width = (int)strlen(rows[i].cells[column]);
            widths[column] = width > widths[column] ? width : widths[column];
        }
    }
    for (int i = 0; i < count; i++) {
        for (int column = 0; column < COLUMNS - 1; column++)
            printf("%-*s  ", widths[column], rows[i].cells[column]);
        puts(rows[i].cells[COLUMNS - 1]);
    }
}

static bool print_bindings(const hoist_context *context, MPI_Comm comm, struct failure *failure)
{
    int rank = 0, ranks = 0;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &ranks);
    hoist_binding binding = {.size = sizeof binding};
    struct row *const rows = calloc(rank == 0 ? (size_t)ranks + 1 : 1, sizeof *rows);
    const bool ready = rows ? succeeded(hoist_context_get_binding(context, &binding), NULL, failure)
                            : FAIL(failure, "no memory for a table of %d ranks", ranks);
    const bool ok = agree(comm, ready, failure);
    if (ok) {
        const struct row mine = describe(rank, &binding);
        rows[0] = heading;
        MPI_Gather(&mine, (int)sizeof mine, MPI_BYTE, rows + 1, (int)sizeof mine, MPI_BYTE, 0,
                   comm);
        if (rank == 0)
            print_table(rows, ranks + 1);
    }
    free(rows);
    return ok;
}

/* On standard error, so that standard output is the table alone. */
static bool print_transports(hoist_context *context, MPI_Comm comm, struct failure *failure)
{
    int rank = 0;
    hoist_transports found = {.size = sizeof found};
    MPI_Comm_rank(comm, &rank);
    if (!succeeded(hoist_context_measure_transports(context, &found), NULL, failure))
        return false;
    if (rank != 0 || found.staged == 0)
        return true;
    fflush(stdout);
    fprintf(stderr, "staged: %.3g GB/s from each owner\n", found.staged / 1e9);
    if (found.direct > 0)
        fprintf(stderr, "direct: %.3g GB/s from each owner\n", found.direct / 1e9);
    if (found.advice[0])
        fprintf(stderr, "direct transfers are off: %s\n", found.advice);
    return true;
}

static void print_libraries(hoist_context *context, MPI_Comm comm)
{
    static const struct {
        const char *name, *options;
    } libraries[] = {{"cuDSS", "direct_solver=cudss"}, {"MUMPS", "direct_solver=mumps"}};
    int rank = 0;
    MPI_Comm_rank(comm, &rank);
    fflush(stdout);
    for (size_t i = 0; i < sizeof libraries / sizeof *libraries; i++) {
        struct failure why;
        const bool found =
            probe_direct_solver(context, comm, libraries[i].options, &why) == HOIST_OK;
        if (rank == 0)
            fprintf(stderr, "sparse factorizations by %s: %s%s\n", libraries[i].name,
                    found ? "yes" : "no; ", found ? "" : why.message);
    }
}

static enum exit_status list_devices(int argc, char **argv, struct failure *failure)
{
    struct arguments arguments;
    const bool parsed =
        arguments_parse(&arguments, "O", argc, argv, failure) &&
        (arguments.file_count == 0 ||
         FAIL(failure, "unexpected argument '%s'; see hoist devices --help", arguments.files[0]));
    hoist_context *context = NULL;
    const bool ok = agree(MPI_COMM_WORLD, parsed, failure) &&
                    succeeded(hoist_context_create(MPI_COMM_WORLD, arguments.options, &context),
                              NULL, failure) &&
                    print_bindings(context, MPI_COMM_WORLD, failure) &&
                    print_transports(context, MPI_COMM_WORLD, failure);
    if (ok)
        print_libraries(context, MPI_COMM_WORLD);
    hoist_context_destroy(context);
    return ok ? STATUS_OK : STATUS_ERROR;
}

const struct command devices_command = {
    .name = "devices",
    .arguments = "[--options \"NAME=VALUE...\"]",
    .summary = "Show the device, team and transport of each rank",
    .details = "Launch it as you launch your program, for example: mpirun -n 16 hoist devices\n"
               "An owner drives its team's device, and guests hand their rows to it.\n"
               "With several owners it also times the transports between them.\n"
               "It ends with the libraries that it finds for sparse factorizations.\n\n"
               "  --options \"NAME=VALUE...\"  Any of those that `hoist options` lists\n",
    .collective = true,
    .run = list_devices};
