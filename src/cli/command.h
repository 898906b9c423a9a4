/* The subcommands of `hoist`. */
#ifndef HOIST_CLI_COMMAND_H
#define HOIST_CLI_COMMAND_H

#include "files/failure.h"

#include <hoist/base.h>

enum exit_status {
    STATUS_OK = 0,
    STATUS_NOT_SOLVED = 1,
    STATUS_ERROR = 2,
    STATUS_CANNOT_EXECUTE = 126,
    STATUS_NOT_FOUND = 127
};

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
    solve_command;

/* Whether a library call succeeded. If not, takes its message, with `subject` in front if given. */
static inline bool succeeded(hoist_status status, const char *subject, struct failure *failure)
{
    return status == HOIST_OK || FAIL(failure, "%s%s%s", subject ? subject : "",
                                      subject ? ": " : "", hoist_error_message());
}

#endif
