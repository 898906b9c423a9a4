/* `hoist svd`: checks the command line and the file's header, and starts the decomposition. */
#include "commands/command.h"
#include "files/dense_output.h"
#include "files/output_file.h"
#include "svd/decomposition.h"

#include <stdlib.h>

/* Whether standard output is open, and the results would harm neither the input nor each other. */
static bool check_outputs(const struct arguments *arguments, struct failure *failure)
{
    const char *const left = arguments->left, *const right = arguments->right;
    return output_file_check(NULL, failure) &&
           output_file_check_vectors("--left", left, arguments->files, 1, failure) &&
           output_file_check_vectors("--right", right, arguments->files, 1, failure) &&
           (!left || !right || !output_files_collide(left, right) ||
            FAIL(failure, "--left %s and --right %s are the same file", left, right));
}

static bool parse_count(const char *word, int64_t *count, struct failure *failure)
{
    char *end;
    *count = strtoll(word, &end, 10);
    return (!*end && *count > 0) ||
           FAIL(failure, "--count takes a whole number of 1 or more, not '%s'", word);
}

static bool parse(struct decomposition *d, int argc, char **argv, struct failure *failure)
{
    struct arguments *const arguments = &d->arguments;
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (!arguments_parse(arguments, "Oclr", argc, argv, failure) ||
        (arguments->count && !parse_count(arguments->count, &d->count, failure)))
        return false;
    if (arguments->file_count != 1)
        return FAIL(failure, "svd takes one file, not %d; see hoist svd --help",
                    arguments->file_count);
    return rank != 0 || check_outputs(arguments, failure);
}

static bool settle_count(struct decomposition *d, struct failure *failure)
{
    const int64_t most = singular_value_count(&d->file.header);
    if (!d->arguments.count)
        d->count = most;
    return d->count <= most ||
           FAIL(failure, "--count is %s, but %s has %" PRId64 " singular values",
                d->arguments.count, d->file.path, most);
}

static bool prepare(struct decomposition *d, struct failure *failure)
{
    const struct arguments *const arguments = &d->arguments;
    return (!arguments->left || dense_output_check(MPI_COMM_WORLD, arguments->left, failure)) &&
           (!arguments->right || dense_output_check(MPI_COMM_WORLD, arguments->right, failure)) &&
           matrix_input_open(&d->file, MPI_COMM_WORLD, arguments->files[0], failure) &&
           settle_count(d, failure) &&
           succeeded(hoist_context_create(MPI_COMM_WORLD, arguments->options, &d->context), NULL,
                     failure);
}

static enum exit_status svd(int argc, char **argv, struct failure *failure)
{
    struct decomposition d = {0};
    enum exit_status status = STATUS_ERROR;
    if (agree(MPI_COMM_WORLD, parse(&d, argc, argv, failure), failure) && prepare(&d, failure))
        status = decompose_file(&d, failure);
    decomposition_free(&d);
    return status;
}

const struct command svd_command = {
    .name = "svd",
    .arguments = "A.mtx [--count K] [--left U.mtx] [--right V.mtx]",
    .summary = "Find A = U Sigma V^H, given as a Matrix Market or .npy file",
    .details = "It runs alone or under mpirun. A is real or complex, of any shape and rank, and\n"
               "is made dense. The singular values go to standard output, descending, one a\n"
               "line, and a report goes to standard error.\n\n"
               "  --count K                  Only the K largest\n"
               "  --left U.mtx               Write their left vectors there, one in each column;\n"
               "                             as .npy if the name ends so\n"
               "  --right V.mtx              The same for their right vectors\n"
               "  --options \"NAME=VALUE...\"  Any of those that `hoist options` lists\n\n"
               "The exit status is 0 if solved, 1 if a value overflows, and 2 after an error.\n",
    .collective = true,
    .run = svd};
