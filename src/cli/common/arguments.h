/* The command lines of the subcommands that open devices. */
#ifndef HOIST_CLI_COMMON_ARGUMENTS_H
#define HOIST_CLI_COMMON_ARGUMENTS_H

#include "common/failure.h"

/* The strings are argv's. What was not given is NULL. */
struct arguments {
    const char *options;
    const char *method;
    const char *output;
    const char *index;
    const char *interval;
    const char *vectors;
    const char *count, *left, *right;
    const char *transpose, *adjoint; /* empty if given */
    char *const *files;
    int file_count;
};

/* Reads the flags, which may stand anywhere, and checks the library's options. `flags` has the
 * letters of those allowed: 'O' for --options, 'm' for --method, 'o' for -o and --output, 'i'
 * for --index, 'I' for --interval, 'v' for --vectors, 'T' for --transpose, 'H' for --adjoint, 'c'
 * for --count, 'l' for --left, 'r' for --right. */
bool arguments_parse(struct arguments *arguments, const char *flags, int argc, char **argv,
                     struct failure *failure);

#endif
