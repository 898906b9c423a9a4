/* The subcommands of `hoist`. */
#ifndef HOIST_CLI_COMMANDS_COMMAND_H
#define HOIST_CLI_COMMANDS_COMMAND_H

#include "common/status.h"

struct command {
    const char *name;
    const char *arguments;
    const char *summary;
    const char *details; /* the rest of its --help */
    bool collective;     /* runs between MPI_Init and MPI_Finalize, and fails on all ranks alike */
    bool wraps_program;  /* only its first argument can ask for help */
    /* argv[0] is the subcommand's name. Any status but STATUS_OK comes with a failure. */
    enum exit_status (*run)(int argc, char **argv, struct failure *failure);
};

extern const struct command devices_command, eig_command, options_command, run_command,
    solve_command, svd_command;

#endif
