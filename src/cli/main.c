/* The `hoist` command: picks the subcommand, starts MPI if it needs that, and prints its failure.
 */
#include "commands/command.h"
#include "files/output_file.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static const struct command *const commands[] = {&run_command, &solve_command,   &eig_command,
                                                 &svd_command, &devices_command, &options_command,
                                                 NULL};

static void print_help(FILE *file)
{
    fputs("Usage: hoist COMMAND [ARGUMENT...]\n"
          "Runs the linear solves and eigenproblems of an MPI program on its nodes' GPUs.\n\n",
          file);
    for (const struct command *const *command = commands; *command; command++)
        fprintf(file, "  %-10s %s\n", (*command)->name, (*command)->summary);
    fputs("\n  --help     Print this, or after a command, that command's help\n"
          "  --version  Print the version\n",
          file);
}

static bool is_help(const char *argument)
{
    return strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0;
}

static bool asks_for_help(const struct command *command, int argc, char *const *argv)
{
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++) {
        if (is_help(argv[i]))
            return true;
        if (command->wraps_program)
            break;
    }
    return false;
}

/* Fails a run whose standard output was lost, and prints the failure if there is one. */
static enum exit_status conclude(enum exit_status status, struct failure *failure)
{
    struct output_file output;
    if (status == STATUS_OK &&
        !(output_file_open(&output, NULL, failure) && output_file_close(&output, failure)))
        status = STATUS_ERROR;
    if (status != STATUS_OK)
        fprintf(stderr, "hoist: %s\n", failure->message);
    return status;
}

/* MPI would take the number of a closed stream for a file of its own, and be sent our output. A
 * file that is open only for reading holds the place, and writes to it fail as they should. */
static void guard_streams(void)
{
    int descriptor = STDIN_FILENO;
    while (descriptor >= 0 && descriptor <= STDERR_FILENO)
        descriptor = open("/", O_RDONLY);
    if (descriptor >= 0)
        close(descriptor);
    /* A pipe without a reader is a failed write like any other, not the death of one rank. */
    signal(SIGPIPE, SIG_IGN);
}

static enum exit_status execute(const struct command *command, int argc, char **argv,
                                struct failure *failure)
{
    if (asks_for_help(command, argc, argv)) {
        printf("Usage: hoist %s%s%s\n%s.\n\n%s", command->name, *command->arguments ? " " : "",
               command->arguments, command->summary, command->details);
        return conclude(STATUS_OK, failure);
    }
    if (!command->collective)
        return conclude(command->run(argc, argv, failure), failure);

    int rank = 0;
    guard_streams();
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    enum exit_status status = command->run(argc, argv, failure);
    if (rank == 0)
        status = conclude(status, failure);
    /* A launcher ends the job when the first rank fails, so rank 0 must print its message first. */
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return status;
}

int main(int argc, char **argv)
{
    struct failure failure = {""};
    if (argc < 2) {
        print_help(stderr);
        return STATUS_ERROR;
    }
    if (is_help(argv[1])) {
        print_help(stdout);
        return (int)conclude(STATUS_OK, &failure);
    }
    if (strcmp(argv[1], "--version") == 0) {
        printf("hoist %s\n", hoist_version());
        return (int)conclude(STATUS_OK, &failure);
    }
    for (const struct command *const *command = commands; *command; command++) {
        if (strcmp(argv[1], (*command)->name) == 0)
            return (int)execute(*command, argc - 1, argv + 1, &failure);
    }
    fprintf(stderr, "hoist: '%s' is not a command; see hoist --help\n", argv[1]);
    return STATUS_ERROR;
}
