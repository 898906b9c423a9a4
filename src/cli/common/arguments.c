/* Parses flags with getopt_long, from one table for all subcommands. */
#include "common/arguments.h"

#include "common/status.h"

#include <getopt.h>
#include <string.h>

static const struct option known[] = {
    {"options", required_argument, NULL, 'O'},  {"method", required_argument, NULL, 'm'},
    {"output", required_argument, NULL, 'o'},   {"index", required_argument, NULL, 'i'},
    {"interval", required_argument, NULL, 'I'}, {"vectors", required_argument, NULL, 'v'},
    {"count", required_argument, NULL, 'c'},    {"left", required_argument, NULL, 'l'},
    {"right", required_argument, NULL, 'r'},    {"transpose", no_argument, NULL, 'T'},
    {"adjoint", no_argument, NULL, 'H'},        {NULL, 0, NULL, 0}};

static const char *long_name(int letter)
{
    const struct option *flag = known;
    while (flag->val != letter)
        flag++;
    return flag->name;
}

static const char **find_slot(struct arguments *arguments, int letter)
{
    switch (letter) {
    case 'O':
        return &arguments->options;
    case 'm':
        return &arguments->method;
    case 'i':
        return &arguments->index;
    case 'I':
        return &arguments->interval;
    case 'v':
        return &arguments->vectors;
    case 'c':
        return &arguments->count;
    case 'l':
        return &arguments->left;
    case 'r':
        return &arguments->right;
    case 'T':
        return &arguments->transpose;
    case 'H':
        return &arguments->adjoint;
    default:
        return &arguments->output;
    }
}

static bool take_flag(struct arguments *arguments, int letter, const char *flags, char *const *argv,
                      struct failure *failure)
{
    const char *const command = argv[0];
    if (letter == '?' && (optopt == 'T' || optopt == 'H') && strchr(argv[optind - 1], '='))
        return FAIL(failure, "--%s takes no value", long_name(optopt));
    if (letter == '?' && optopt != 0)
        return FAIL(failure, "unknown flag '-%c'; see hoist %s --help", optopt, command);
    if (letter == '?')
        return FAIL(failure, "unknown flag '%s'; see hoist %s --help", argv[optind - 1], command);
    if (letter == ':')
        return FAIL(failure, "%s needs a value; see hoist %s --help", argv[optind - 1], command);
    if (!strchr(flags, letter))
        return FAIL(failure, "%s takes no --%s", command, long_name(letter));
    const char **const slot = find_slot(arguments, letter);
    if (*slot)
        return FAIL(failure, "--%s is given twice", long_name(letter));
    *slot = optarg ? optarg : "";
    return true;
}

bool arguments_parse(struct arguments *arguments, const char *flags, int argc, char **argv,
                     struct failure *failure)
{
    *arguments = (struct arguments){0};
    for (int letter; (letter = getopt_long(argc, argv, ":o:", known, NULL)) != -1;) {
        if (!take_flag(arguments, letter, flags, argv, failure))
            return false;
    }
    arguments->files = argv + optind;
    arguments->file_count = argc - optind;
    return succeeded(hoist_options_check(arguments->options), NULL, failure);
}
