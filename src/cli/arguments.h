/* The command lines of the subcommands that open devices. */
#ifndef HOIST_CLI_ARGUMENTS_H
#define HOIST_CLI_ARGUMENTS_H

#include "files/failure.h"

/* The strings are argv's. What was not given is NULL. */
struct arguments {
    const char *options;
    const char *method;
    const char *output;
    const char *index;
    const char *interval;
    const char *vectors;
    char *const *files;
    int file_count;
};

/* Reads the flags, which may stand anywhere, and checks the library's options. `flags` has the
 * letters of those allowed: 'O' for --options, 'm' for --method, 'o' for -o and --output, 'i'
 * for --index, 'I' for --interval, 'v' for --vectors. */
bool arguments_parse(struct arguments *arguments, const char *flags, int argc, char **argv,
                     struct failure *failure);

/* Fails if `output`, the value of `flag` or NULL, is one of the files under any name. */
bool arguments_spare_inputs(const struct arguments *arguments, const char *flag, const char *output,
                            struct failure *failure);

#endif
