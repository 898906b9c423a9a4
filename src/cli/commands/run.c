/* `hoist run`: replaces this process by the user's program, with the drop-ins and the
 * PETSc plug-in loaded. The plug-in's loader adds the SLEPc plug-in if the program has SLEPc.
 *
 * PETSc loads the comma-separated libraries of -dll_prepend. It keeps only the last value that it
 * reads, from PETSC_OPTIONS and then the command line, so the plug-in is added to the user's lists.
 */
#include "../../preload/preload.h"
#include "commands/command.h"
#include "commands/run_libraries.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static const char flag[] = "-dll_prepend";

struct word {
    const char *text;
    int length;
};

/* Splits off a word as PETSc does: it ends at a space or, if it starts with ", at the next. */
static struct word next_word(const char **rest)
{
    const char *const start = *rest + strspn(*rest, " ");
    const bool quoted = *start == '"';
    const char *const end = strchrnul(start + quoted, quoted ? '"' : ' ');
    *rest = *end ? end + 1 : end;
    return (struct word){start + quoted, (int)(end - start - quoted)};
}

/* Whether the word after an option is its value, and not the next option. */
static bool is_value(const char *word)
{
    return *word != '\0' && *word != '-';
}

/* The value of the last -dll_prepend in an option string; empty if there is none. */
static struct word last_libraries(const char *options)
{
    struct word libraries = {"", 0};
    bool after_flag = false;
    while (*options) {
        const struct word word = next_word(&options);
        if (after_flag && is_value(word.text))
            libraries = word;
        after_flag =
            word.length == sizeof flag - 1 && strncasecmp(word.text, flag, sizeof flag - 1) == 0;
    }
    return libraries;
}

static bool join_environment(const char *plugin)
{
    const char *const set = getenv("PETSC_OPTIONS");
    const char *const options = set ? set : "";
    const struct word theirs = last_libraries(options);
    const char *const quote =
        strchr(plugin, ' ') || memchr(theirs.text, ' ', (size_t)theirs.length) ? "\"" : "";
    char *joined = NULL;
    if (asprintf(&joined, "%s%s%s %s%s%s%.*s%s", options, *options ? " " : "", flag, quote, plugin,
                 theirs.length ? "," : "", theirs.length, theirs.text, quote) < 0)
        return false;
    const bool ok = setenv("PETSC_OPTIONS", joined, 1) == 0;
    free(joined);
    return ok;
}

/* The place of the value of the last -dll_prepend among a program's arguments, or NULL. */
static char **last_libraries_argument(char **program)
{
    char **place = NULL;
    for (char **argument = program + 1; *argument; argument++) {
        if (strcasecmp(*argument, flag) == 0 && argument[1] && is_value(argument[1]))
            place = argument + 1;
    }
    return place;
}

/* Returns only if it fails. */
static enum exit_status exec_program(char **program, const char *plugin, struct failure *failure)
{
    char **const libraries = *plugin ? last_libraries_argument(program) : NULL;
    char *joined = NULL, process[24];
    snprintf(process, sizeof process, "%ld", (long)getpid());
    if (setenv(RUN_PROCESS_VARIABLE, process, 1) != 0 || (*plugin && !join_environment(plugin)) ||
        (libraries && asprintf(&joined, "%s,%s", plugin, *libraries) < 0)) {
        (void)FAIL(failure, "no memory for the program's options");
        return STATUS_ERROR;
    }
    if (libraries)
        *libraries = joined;
    execvp(program[0], program);

    const int error = errno;
    free(joined);
    const bool only_here =
        error == ENOENT && !strchr(program[0], '/') && access(program[0], X_OK) == 0;
    (void)FAIL(failure, "cannot run '%s': %s%s", program[0], strerror(error),
               only_here ? "; put ./ before the name of a program in this folder" : "");
    return error == ENOENT || error == ENOTDIR ? STATUS_NOT_FOUND : STATUS_CANNOT_EXECUTE;
}

static bool request_take(const char *prefix, struct failure *failure)
{
    if (!prefix || *prefix == '-' || strpbrk(prefix, ", \t\n"))
        return FAIL(failure, "--take needs 'all' or one KSP's options prefix, such as p_, with no "
                             "dash before it; give --take again for another");
    const char *const earlier = getenv(RUN_TAKE_VARIABLE);
    char *list = NULL;
    if (asprintf(&list, "%s%s,", earlier ? earlier : "", prefix) < 0)
        return FAIL(failure, "no memory for --take");
    const bool set = setenv(RUN_TAKE_VARIABLE, list, 1) == 0;
    free(list);
    return set || FAIL(failure, "no memory for --take");
}

/* For a flag that takes no value; else NULL. */
static const char *variable_of(const char *word)
{
    if (strcmp(word, "--report") == 0)
        return RUN_REPORT_VARIABLE;
    return strcmp(word, "--lazy") == 0 ? RUN_LAZY_VARIABLE : NULL;
}

/* Moves *words past the command's own, to the program's name. */
static bool read_flags(char ***words, struct failure *failure)
{
    static const char take[] = "--take", take_joined[] = "--take=";
    char **word = *words;
    unsetenv(RUN_TAKE_VARIABLE);
    unsetenv(RUN_REPORT_VARIABLE);
    unsetenv(RUN_LAZY_VARIABLE);
    for (; *word && **word == '-' && strcmp(*word, "--") != 0; word++) {
        if (variable_of(*word)) {
            if (setenv(variable_of(*word), "1", 1) != 0)
                return FAIL(failure, "no memory for %s", *word);
            continue;
        }
        const bool joined = strncmp(*word, take_joined, sizeof take_joined - 1) == 0;
        if (!joined && strcmp(*word, take) != 0)
            return FAIL(failure, "run needs a program's name before '%s'; see hoist run --help",
                        *word);
        if (!request_take(joined ? *word + sizeof take_joined - 1 : *++word, failure))
            return false;
    }
    *words = word + (*word && strcmp(*word, "--") == 0);
    return **words || FAIL(failure, "run needs a program's name; see hoist run --help");
}

static enum exit_status run_program(int argc, char **argv, struct failure *failure)
{
    char **program = argv + 1;
    struct run_libraries libraries;
    (void)argc;
    return read_flags(&program, failure) &&
                   run_libraries_find(&libraries, getenv(RUN_TAKE_VARIABLE) != NULL, failure) &&
                   run_libraries_preload(&libraries, failure)
               ? exec_program(program, libraries.plugin, failure)
               : STATUS_ERROR;
}

const struct command run_command = {
    .name = "run",
    .arguments = "[--report] [--lazy] [--take all|PREFIX]... PROGRAM [ARGUMENT...]",
    .summary = "Run an unmodified PETSc, SLEPc or (Sca)LAPACK program with Hoist's solvers",
    .details = "Large calls of ScaLAPACK, ELPA and LAPACK go to Hoist by themselves. In PETSc\n"
               "and SLEPc, choose Hoist with their options:\n"
               "  mpirun -n 16 hoist run ./app -ksp_type hoist -pc_type hoist\n"
               "  mpirun -n 8 hoist run ./app -eps_type hoist\n\n"
               "For a program that sets its solver's types itself, or reads no options:\n"
               "  --take all      solve with Hoist in every KSP that is not inside a PC or a KSP\n"
               "  --take PREFIX   only in those with this options prefix; '' stands for none,\n"
               "                  and a * at its end for any rest\n"
               "The program's own solver keeps small systems, and takes over if Hoist fails.\n\n"
               "A line at exit says if Hoist served no call, or if large calls went past it.\n"
               "  --report        end with a table of each routine: its calls, largest size and\n"
               "                  time, and whether Hoist served them or why not\n"
               "HOIST_OPTIONS=log=1 prints a line for each call.\n\n"
               "The GPU is opened in the background while the program starts, where that is safe.\n"
               "  --lazy          open it only for the first call that is served\n\n"
               "Your PETSC_OPTIONS, -dll_prepend libraries and LD_PRELOAD are kept. The exit\n"
               "status is the program's, or 127 if it is not found and 126 if it cannot be run.\n",
    .wraps_program = true,
    .run = run_program};
