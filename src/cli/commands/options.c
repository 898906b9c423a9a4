/* `hoist options`: the library's option table. */
#include "commands/command.h"

static enum exit_status list_options(int argc, char **argv, struct failure *failure)
{
    static const char *const headings[] = {[HOIST_SCOPE_CONTEXT] = "Devices and teams",
                                           [HOIST_SCOPE_PRECONDITIONER] = "Preconditioner",
                                           [HOIST_SCOPE_SOLVER] = "Solver"};
    if (argc > 1) {
        (void)FAIL(failure, "options takes no arguments, but got '%s'", argv[1]);
        return STATUS_ERROR;
    }
    hoist_option_scope scope = HOIST_SCOPE_CONTEXT;
    for (int index = 0; index < hoist_option_count(); index++) {
        hoist_option option = {.size = sizeof option};
        if (!succeeded(hoist_option_describe(index, &option), NULL, failure))
            return STATUS_ERROR;
        if (index == 0 || option.scope != scope)
            printf("%s%s:\n", index == 0 ? "" : "\n", headings[option.scope]);
        scope = option.scope;
        printf("  %s=%s (default: %s)\n      %s\n", option.name, option.values,
               option.default_value, option.help);
    }
    return STATUS_OK;
}

const struct command options_command = {
    .name = "options",
    .arguments = "",
    .summary = "List the options, with their values and defaults",
    .details = "Set them as name=value, separated by spaces, in the environment variable\n"
               "HOIST_OPTIONS or with --options. A PETSc program also takes -hoist_name value.\n",
    .run = list_options};
